package bookkeeping

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// uncategorized is the category filter value that selects rows with no category.
const uncategorized = "none"

var (
	moreFilters = []string{"start_date", "end_date", "min_amount", "max_amount", "tag", "source"}
	allFilters  = append([]string{"q", "account_id", "category_id"}, moreFilters...)
)

var transactionsPage = page.Parse[transactionsView](files, "transactions.html")

type transactionsView struct {
	api.TransactionPage
	Accounts, Categories, CategoryFilters []page.Option
	// Filters are the active filters, and Cursor is the start of this page.
	Filters  url.Values
	Cursor   string
	Selected []string
}

// Link returns the URL of path with the active filters, cursor, and the name-value pairs in extraParams.
func (v transactionsView) Link(path, cursor string, extraParams ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(append(extraParams, "cursor", cursor), 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	maps.Copy(query, v.Filters)
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// HasMoreFilters reports whether a filter in the collapsed section is active.
func (v transactionsView) HasMoreFilters() bool {
	return slices.ContainsFunc(moreFilters, v.Filters.Has)
}

// IsSelected reports whether row id was selected in the submitted form.
func (v transactionsView) IsSelected(id string) bool { return slices.Contains(v.Selected, id) }

func readFilters(r *page.Request) url.Values {
	filters := url.Values{}
	for _, name := range allFilters {
		if r.Has(name) {
			filters.Set(name, r.Text(name))
		}
	}
	return filters
}

func readSearch(r *page.Request) (in api.SearchTransactionsInput) {
	in.Query, in.AccountID, in.CategoryID = r.Text("q"), r.Text("account_id"), r.Text("category_id")
	in.Tag = r.Text("tag")
	in.Source = r.Text("source")
	in.Cursor = r.Text("cursor")
	in.IncludeTotals = r.Has("totals")
	if in.CategoryID == uncategorized {
		in.CategoryID = ""
		in.Uncategorized = new(true)
	}
	if r.Has("start_date") {
		in.StartDate = r.Date("start_date")
	}
	if r.Has("end_date") {
		in.EndDate = r.Date("end_date")
	}
	if r.Has("min_amount") {
		in.MinAmount = r.Decimal("min_amount")
	}
	if r.Has("max_amount") {
		in.MaxAmount = r.Decimal("max_amount")
	}
	if in.EndDate != "" && in.EndDate < in.StartDate {
		r.AddFieldError("end_date", "This is before the first date.")
	}
	if utf8.RuneCountInString(in.Query) > 200 {
		r.AddFieldError("q", "Search for at most 200 characters.")
	}
	return in
}

func (p pages) listTransactions(r *page.Request) error {
	hasFormError := r.Err() != nil // set by the bulk form, whose rows must be rendered again
	search := readSearch(r)
	return page.Show(r, p.ledgers, transactionsPage, func(v *ledger.View, view *transactionsView) (err error) {
		view.Accounts = page.AccountOptions(v.Accounts())
		view.Categories = page.CategoryOptions(v.Categories())
		view.CategoryFilters = append([]page.Option{{Value: uncategorized, Label: "Uncategorized"}}, view.Categories...)
		view.Filters = readFilters(r)
		view.Cursor = search.Cursor
		view.Selected = r.List("id")
		if r.Err() != nil && !hasFormError {
			return nil
		}
		view.TransactionPage, err = operations.SearchTransactions(v, search)
		return r.RecordValidationError(err)
	})
}

func (p pages) categorizeTransactions(r *page.Request) error {
	ids := r.List("id")
	if len(ids) == 0 {
		return api.Errorf(api.CodeValidation, "Tick the transactions to categorize.")
	}
	if !r.Has("assign") {
		return api.Invalid("assign", "Choose a category.")
	}
	var in api.CategorizeTransactionsInput
	for _, id := range ids {
		in.Items = append(in.Items, api.CategorizeItem{TransactionID: id, CategoryID: r.Text("assign")})
	}
	next := transactionsView{Filters: readFilters(r)}.Link("/transactions", r.Text("cursor"))
	return page.WriteAndRedirect(r, p.ledgers, next, func(v *ledger.View) (string, error) {
		out, err := operations.CategorizeTransactions(v, in)
		if err != nil {
			return "", err
		}
		message := "Categorized " + page.Count(out.Data.AppliedCount, "transaction") + "."
		if skippedCount := len(ids) - out.Data.AppliedCount; skippedCount > 0 {
			message += fmt.Sprintf(" Left %d alone, as split or no longer there.", skippedCount)
		}
		ruleMessage, err := learnRules(r, v, ids...)
		return message + ruleMessage, err
	})
}

// learnRules creates rules from the transactions ids if the form's teach box is checked, and returns a sentence for the flash message.
func learnRules(r *page.Request, v *ledger.View, ids ...string) (string, error) {
	if !r.Checked("teach") {
		return "", nil
	}
	rows, err := v.TransactionsByID(ids...)
	if err != nil {
		return "", err
	}
	// If two rows conflict, the newer one determines the rule.
	edited := slices.SortedFunc(maps.Values(rows), func(a, b *ledger.Transaction) int {
		return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.ID, b.ID))
	})
	isLearned, err := categorize.Learn(v, edited...)
	if !isLearned {
		return " No rule was made: that takes a merchant and one category.", err
	}
	return " A rule will do the same from now on.", err
}
