package planning

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

const streamsPath = "/budgets/recurring"

var (
	streamsPage = page.Parse[streamsView](files, "streams.html", "stream_fields.html")
	streamPage  = page.Parse[streamView](files, "stream.html", "stream_fields.html")
)

type streamForm struct {
	recurring.Rule
	// AbsoluteAmount is the rule's amount without its sign.
	AbsoluteAmount                    string
	Accounts, Categories, Frequencies []page.Option
}

func newStreamForm(v *ledger.View, rule recurring.Rule) streamForm {
	form := streamForm{
		Rule: rule, Accounts: page.AccountOptions(v.Accounts()), Categories: page.CategoryOptions(v.Categories()),
		Frequencies: page.EnumOptions(recurring.Frequencies),
	}
	if account, err := v.Account(rule.AccountID); err == nil {
		form.AbsoluteAmount = account.Currency.Format(max(rule.Amount, -rule.Amount))
	}
	return form
}

type streamsView struct {
	Sections      []streamSection
	StaleAccounts []api.StaleAccount
	Form          streamForm
}

type streamSection struct {
	Title   string
	Streams []api.Recurring
}

func (p pages) listStreams(r *page.Request) error {
	return page.Show(r, p.ledgers, streamsPage, func(v *ledger.View, view *streamsView) error {
		streams, err := recurring.ListStreams(v)
		if err != nil {
			return err
		}
		byKind := map[string][]api.Recurring{}
		for _, s := range slices.DeleteFunc(streams, recurring.Stream.IsIncomingTransfer) {
			kind := string(s.Type)
			if s.Status != recurring.Active {
				kind = "inactive"
			}
			byKind[kind] = append(byKind[kind], recurring.ToAPI(v, s))
		}
		view.Sections = slices.DeleteFunc([]streamSection{
			{"Bills and subscriptions", byKind["expense"]}, {"Income", byKind["income"]},
			{"Transfers and card payments", byKind["transfer"]}, {"No longer expected", byKind["inactive"]},
		}, func(s streamSection) bool { return len(s.Streams) == 0 })
		view.Form = newStreamForm(v, recurring.Rule{Frequency: recurring.Monthly})
		view.StaleAccounts, err = freshness.ListStaleAccounts(v, v.Today())
		return err
	})
}

type streamView struct {
	api.Recurring
	Stored   bool
	Payments []recurring.Payment
	Form     streamForm
}

func findStream(v *ledger.View, id string) (recurring.Stream, error) {
	streams, err := recurring.ListStreams(v)
	if err != nil {
		return recurring.Stream{}, err
	}
	i := slices.IndexFunc(streams, func(s recurring.Stream) bool { return s.ID == id })
	if i < 0 {
		return recurring.Stream{}, api.NotFound("recurring payment")
	}
	return streams[i], nil
}

func (p pages) showStream(r *page.Request) error {
	const recent = 12
	return page.Show(r, p.ledgers, streamPage, func(v *ledger.View, view *streamView) error {
		s, err := findStream(v, r.Param("id"))
		if err != nil {
			return err
		}
		*view = streamView{recurring.ToAPI(v, s), s.Stored, s.Payments[max(0, len(s.Payments)-recent):], newStreamForm(v, s.ToRule())}
		slices.Reverse(view.Payments)
		return nil
	})
}

func (p pages) saveStream(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, streamsPath, func(v *ledger.View) (string, error) {
		account, err := readAccount(r, v)
		if err != nil {
			return "", err
		}
		amount := r.Amount("amount", account.Currency)
		rule := recurring.Rule{
			ID: r.Param("id"), AccountID: account.ID, CategoryID: r.Text("category_id"), Merchant: r.Required("merchant"),
			Amount: min(amount, -amount), Frequency: recurring.Frequency(r.Text("frequency")), FirstDue: r.Date("next"),
		}
		if r.Text("direction") == "in" {
			rule.Amount = -rule.Amount
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		if rule.ID != "" {
			s, err := findStream(v, rule.ID)
			if err != nil {
				return "", err
			}
			rule.FoundAs = s.ToRule().FoundAs
			rule.StreamID = s.ToRule().StreamID
		}
		return "Saved.", recurring.SaveRule(v, rule)
	})
}

func (p pages) dismissStream(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, streamsPath, func(v *ledger.View) (string, error) {
		s, err := findStream(v, r.Param("id"))
		if err != nil {
			return "", err
		}
		rule := s.ToRule()
		if r.Has("not_recurring") {
			rule.NotRecurring = true
			return "It now counts as ordinary spending or income.", recurring.SaveRule(v, rule)
		}
		rule.Ended = true
		return "It is no longer expected.", recurring.SaveRule(v, rule)
	})
}

func (p pages) deleteStreamRule(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, streamsPath, func(v *ledger.View) (string, error) {
		return "Removed what you had entered.", recurring.DeleteRule(v, r.Param("id"))
	})
}
