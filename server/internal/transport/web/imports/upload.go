package imports

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// importWaitTimeout is how long a request waits for its import before it shows the progress page.
const importWaitTimeout = 3 * time.Second

// choiceFields are the form fields that carry the user's choices between preview steps.
var choiceFields = []string{
	statement.OptionDateOrder, statement.OptionDecimalMark, statement.OptionSign, statement.OptionSkipLines,
	importer.OptionAccount, "new_account", "type", importer.OptionCurrency, "opening_balance", "closing_balance",
}

var questionTitles = map[string]string{
	statement.OptionDateOrder:   "Which comes first in a date?",
	statement.OptionDecimalMark: "Is that mark a decimal point?",
	statement.OptionSign:        "Was that money spent or received?",
	statement.OptionSkipLines:   "Leave out what cannot be read?",
	importer.OptionCurrency:     "Which currency is the file in?",
	importer.OptionAccount:      "Which account is this file from?",
}

type previewView struct {
	*importer.Upload
	// Chosen contains the values of choiceFields.
	Chosen   map[string]string
	Accounts []page.Option
	Types    []page.Option

	// Exactly one of these three is set.
	Question     *questionView
	ErrorMessage string
	Report       *importer.Report
}

// MayMatchExistingAccount reports whether the file would create an account that the user did not name, although other accounts
// exist.
func (v previewView) MayMatchExistingAccount() bool {
	return v.Report != nil && len(v.Report.Accounts) == 1 && v.Report.Accounts[0].IsNew && len(v.Accounts) > 0 && v.Chosen["new_account"] == ""
}

type questionView struct {
	Field, Title, Cause string
	Options             []page.Option
}

var (
	previewPage  = page.Parse[previewView](files, "preview.html", "summary.html")
	progressPage = page.Parse[*importer.Upload](files, "progress.html")
)

func (p pages) saveUpload(r *page.Request) error {
	if r.Request.ContentLength > statement.MaxBytes+multipartOverheadBytes {
		return importer.ErrTooLarge
	}
	name, content, err := r.OpenUpload()
	if err != nil {
		return err
	}
	upload, err := p.importer.SaveUpload(r.Ctx(), r.User.ID, name, content)
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/import/"+upload.ID, "")
}

func readChoices(r *page.Request) importer.Options {
	choices := importer.Options{
		Account: cmp.Or(r.Text("new_account"), r.Text(importer.OptionAccount)), Type: ledger.AccountType(r.Text("type")), Currency: r.Text("currency"),
		OpeningBalance: r.Text("opening_balance"), ClosingBalance: r.Text("closing_balance"),
	}
	for _, field := range choiceFields {
		choices.ParseOptions = choices.With(field, r.Text(field))
	}
	return choices
}

func (p pages) showPreview(r *page.Request, upload *importer.Upload) error {
	if upload.Running {
		r.Header("Refresh", "1")
		return progressPage.Render(r, upload)
	}
	view := previewView{Upload: upload, Chosen: map[string]string{}, Types: page.AccountTypeOptions()}
	for _, field := range choiceFields {
		view.Chosen[field] = r.Text(field)
	}
	err := p.ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error {
		for _, account := range v.Accounts() {
			view.Accounts = append(view.Accounts, page.Option{Value: account.Name, Label: account.Name})
		}
		if chosen := view.Chosen[importer.OptionAccount]; chosen != "" && v.FindAccountByName(chosen) == nil {
			view.Chosen["new_account"] = chosen
			view.Chosen[importer.OptionAccount] = ""
		}
		return nil
	})
	if err != nil {
		return err
	}

	report, err := p.importer.PreviewUpload(r.Ctx(), upload, readChoices(r))
	if ambiguity, ok := errors.AsType[*statement.AmbiguityError](err); ok {
		view.Question = newQuestionView(ambiguity)
	} else if apiErr, ok := errors.AsType[*api.Error](err); ok {
		view.ErrorMessage = apiErr.Message
	} else if err != nil {
		return err
	} else {
		view.Report = &report
	}
	return previewPage.Render(r, view)
}

func newQuestionView(ambiguity *statement.AmbiguityError) *questionView {
	view := &questionView{Field: ambiguity.Option, Title: questionTitles[ambiguity.Option], Cause: page.FormatSentence(ambiguity.Cause)}
	for _, choice := range ambiguity.Choices {
		option := page.Option{Value: choice.Value, Label: page.FormatSentence(choice.Meaning)}
		if ambiguity.Option == importer.OptionAccount {
			option.Label, option.Hint = choice.Value, option.Label
		}
		if ambiguity.Option == statement.OptionSkipLines {
			option.Hint = "Lines: " + strings.ReplaceAll(choice.Value, ",", ", ")
		}
		view.Options = append(view.Options, option)
	}
	return view
}

func (p pages) startImport(r *page.Request) error {
	// The choices are kept in the URL, because a failed import redirects to the preview.
	choices := url.Values{}
	for _, field := range choiceFields {
		if r.Has(field) {
			choices.Set(field, r.Text(field))
		}
	}
	importURL := (&url.URL{Path: "/import/" + r.Param("id"), RawQuery: choices.Encode()}).String()
	upload, err := p.importer.GetUpload(r.Ctx(), r.User.ID, r.Param("id"))
	if api.CodeOf(err) == api.CodeNotFound || (err == nil && upload.Running) { // duplicate submission
		return r.RedirectWithFlash(importURL, "")
	}
	if err != nil {
		return err
	}
	done, err := p.importer.StartUpload(r.Ctx(), upload, readChoices(r))
	if err != nil {
		return err
	}
	select {
	case <-done:
	case <-time.After(importWaitTimeout):
	}
	return r.RedirectWithFlash(importURL, "")
}

func (p pages) discardUpload(r *page.Request) error {
	if err := p.importer.DiscardUpload(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/import", "The file was discarded.")
}
