package agents

import (
	"net/http"
	"slices"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// policyForm is the policy section of the consent, key and settings forms.
type policyForm struct {
	// Policy is the initial policy or, after submission, the submitted one.
	Policy connection.Policy
	// The options of each checkbox group.
	Reads, Changes, Shopping, Fields, Accounts, Categories []page.Option
	// IsSubmitted indicates that the form was submitted, in which case its collapsed sections are opened to show errors.
	IsSubmitted bool
	Sample      sampleTransaction
}

// readPolicyForm builds the form from initial and, if it was submitted, parses the policy from it. Only offered scopes can be selected.
func (p Pages) readPolicyForm(r *page.Request, initial connection.Policy, offered api.Scopes) (*policyForm, error) {
	form := &policyForm{
		Policy: initial, IsSubmitted: r.Request.Method == http.MethodPost && r.FullPath() != resumePath, Fields: fieldOptions,
		Reads: buildScopeOptions(api.LedgerReads, offered), Changes: buildScopeOptions(changeScopes, offered), Shopping: buildScopeOptions(shoppingScopes, offered),
	}
	err := p.Ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error {
		form.Accounts = page.AccountOptions(v.Accounts())
		parent := ""
		for _, category := range v.Categories() {
			option := page.Option{Value: category.ID, Label: category.Name}
			if category.ParentID == "" {
				parent = category.Name
			} else {
				option.Label = parent + " › " + category.Name
			}
			form.Categories = append(form.Categories, option)
		}
		return nil
	})
	form.Accounts = appendDeletedOptions(form.Accounts, initial.Privacy.ExcludedAccounts, "A deleted account")
	form.Categories = appendDeletedOptions(form.Categories, initial.Privacy.ExcludedCategories, "A deleted category")
	// A scope that another implies is in force, so it is shown as ticked.
	form.Policy.Scopes = slices.DeleteFunc(slices.Clone(api.AllScopes), func(scope api.Scope) bool { return !initial.Scopes.Allow(scope) })
	if form.IsSubmitted {
		form.parse(r)
		r.AddFieldError("", describeIneffectiveRemovals(initial.Scopes, form.Policy.Scopes))
	}
	return form, err
}

func (f *policyForm) parse(r *page.Request) {
	f.Policy = connection.Policy{
		Scopes:       readChecked[api.Scope](r, "scopes", slices.Concat(f.Reads, f.Changes, f.Shopping)),
		AllowChanges: r.Checked("allow_changes"),
		Privacy: privacy.Settings{
			Hidden:             readChecked[api.Field](r, "hidden", f.Fields),
			ExcludedAccounts:   readChecked[string](r, "excluded_accounts", f.Accounts),
			ExcludedCategories: readChecked[string](r, "excluded_categories", f.Categories),
			ShowBalances:       r.Checked("show_balances"),
			ShowUncategorized:  r.Checked("show_uncategorized"),
		},
		RateLimit: r.Int("rate_limit", 1, connection.MaxRateLimit),
		Spending:  f.Policy.Spending,
	}
	authorization.DropUnusedExceptions(&f.Policy.Privacy)
	if len(f.Policy.Scopes) == 0 {
		r.AddFieldError("", "Tick at least one thing that it may do.")
	}
	if currency := r.Currency("currency"); currency != "" {
		limit := func(name string) int64 {
			minor := r.Amount(name, currency)
			if minor < 0 {
				r.AddFieldError(name, "Enter zero or more.")
			}
			return minor
		}
		f.Policy.Spending = connection.SpendingLimits{
			Currency: currency, PerPurchase: limit("per_purchase"), PerDay: limit("per_day"), PerMonth: limit("per_month"),
		}
	}
}

func readChecked[T ~string](r *page.Request, name string, options []page.Option) []T {
	var values []T
	for _, option := range options {
		if slices.Contains(r.List(name), option.Value) {
			values = append(values, T(option.Value))
		}
	}
	return values
}

// appendDeletedOptions adds an option with label for each of excludedIDs that has none. Such an exclusion
// still hides uncategorized rows or new accounts, and applies again if the deletion is undone.
func appendDeletedOptions(options []page.Option, excludedIDs []string, label string) []page.Option {
	for _, id := range excludedIDs {
		if !hasOption(options, id) {
			options = append(options, page.Option{Value: id, Label: label})
		}
	}
	return options
}

func hasOption(options []page.Option, value string) bool {
	return slices.ContainsFunc(options, func(option page.Option) bool { return option.Value == value })
}

// HasSelection reports whether values contains the value of any of options.
func (*policyForm) HasSelection(options []page.Option, values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return hasOption(options, value) })
}

// OffersChanges reports whether the Allow changes switch could have any effect.
func (f *policyForm) OffersChanges() bool {
	return slices.ContainsFunc(slices.Concat(f.Changes, f.Shopping), func(option page.Option) bool { return api.Scope(option.Value).IsWrite() })
}

// buildPolicyForm is readPolicyForm plus the sample transaction, for rendering.
func (p Pages) buildPolicyForm(r *page.Request, initial connection.Policy, offered api.Scopes) (*policyForm, error) {
	form, err := p.readPolicyForm(r, initial, offered)
	if err == nil {
		form.Sample, err = p.loadSample(r, form.Policy)
	}
	return form, err
}

// isPreviewRequest reports whether the form was submitted only to update its preview.
func isPreviewRequest(r *page.Request) bool { return r.Request.PostForm.Get("decision") == "preview" }
