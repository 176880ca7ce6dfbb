package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// scopeLabels contains the label and hint of each scope.
var scopeLabels = map[api.Scope]page.Option{
	api.AccountsRead:     {Label: "Accounts", Hint: "Names, balances and bank links. Goals, Net worth and Reports show balances too, unless you hide Balances below."},
	api.TransactionsRead: {Label: "Transactions", Hint: "List and search them"},
	api.CategoriesRead:   {Label: "Categories", Hint: "Their names and groups"},
	api.BudgetsRead:      {Label: "Budgets", Hint: "With recurring and upcoming bills"},
	api.GoalsRead:        {Label: "Goals", Hint: "Targets, progress and balances they follow"},
	api.AssetsRead:       {Label: "Net worth", Hint: "With holdings and debts"},
	api.InsightsRead:     {Label: "Reports", Hint: "Spending, income and the forecast, which shows your account balances"},

	api.AnnotateWrite:     {Label: "Label transactions", Hint: "Set categories, tags and notes."},
	api.TransactionsWrite: {Label: "Add, edit and delete transactions"},
	api.SplitsWrite:       {Label: "Split transactions"},
	api.BulkWrite:         {Label: "Answer review items", Hint: "Combine duplicates, pair transfers and categorize whole merchants"},
	api.CategoriesWrite:   {Label: "Add, edit and delete categories"},
	api.BudgetsWrite:      {Label: "Switch your budgeting method"},
	api.GoalsWrite:        {Label: "Edit goals and record contributions"},
	api.PlansWrite:        {Label: "Set budget amounts and add goals", Hint: "It sees each one's spending, income or balance."},
	api.StatementsWrite:   {Label: "Import bank statements"},

	api.WalletRead:     {Label: "See your cards", Hint: "And which one suits a purchase. Never their numbers."},
	api.RewardsRead:    {Label: "Compare card rewards", Hint: "The best card to use, and rewards you missed"},
	api.CatalogRead:    {Label: "Browse shops and restaurants"},
	api.PurchasesRead:  {Label: "See purchases and bookings"},
	api.PurchasesWrite: {Label: "Make purchases", Hint: "Each needs your approval or a mandate."},
	api.RefundsWrite:   {Label: "Refund purchases"},
	api.BookingsWrite:  {Label: "Book and cancel tables"},
	api.CardsWrite:     {Label: "Freeze cards", Hint: "Only you can unfreeze one."},
}

// The scope groups of the form, other than api.LedgerReads.
var (
	changeScopes = api.Scopes{
		api.AnnotateWrite, api.TransactionsWrite, api.SplitsWrite, api.BulkWrite, api.CategoriesWrite,
		api.BudgetsWrite, api.GoalsWrite, api.PlansWrite, api.StatementsWrite,
	}
	shoppingScopes = api.Scopes{
		api.WalletRead, api.RewardsRead, api.CatalogRead, api.PurchasesRead,
		api.PurchasesWrite, api.RefundsWrite, api.BookingsWrite, api.CardsWrite,
	}
)

// buildScopeOptions returns an option for each scope in group that is offered.
func buildScopeOptions(group, offered api.Scopes) []page.Option {
	var options []page.Option
	for _, scope := range group {
		if offered.Allow(scope) {
			option := scopeLabels[scope]
			option.Value = string(scope)
			if implied := quoteScopes(api.AllScopes, func(other api.Scope) bool { return impliesScope(scope, other) }); implied != "" {
				option.Hint = strings.TrimSpace(option.Hint + " Includes " + implied + ".")
			}
			options = append(options, option)
		}
	}
	return options
}

func impliesScope(scope, other api.Scope) bool {
	return scope != other && api.Scopes{scope}.Allow(other)
}

// quoteScopes joins the quoted labels of the scopes that match.
func quoteScopes(scopes api.Scopes, matches func(api.Scope) bool) string {
	var labels []string
	for _, scope := range scopes {
		if matches(scope) {
			labels = append(labels, "“"+scopeLabels[scope].Label+"”")
		}
	}
	return strings.Join(labels, " and ")
}

// describeIneffectiveRemovals returns a message that names each scope which previous
// allows and selected omits but still implies. It returns "" if there is none.
func describeIneffectiveRemovals(previous, selected api.Scopes) string {
	var sentences []string
	for _, scope := range api.AllScopes {
		if previous.Allow(scope) && selected.Allow(scope) && !slices.Contains(selected, scope) {
			sources := quoteScopes(selected, func(other api.Scope) bool { return impliesScope(other, scope) })
			sentences = append(sentences, fmt.Sprintf("“%s” would stay allowed, because it is part of %s.", scopeLabels[scope].Label, sources))
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	return "Nothing was saved. " + strings.Join(sentences, " ") + " Tick it again, or untick what includes it."
}

// fieldOptions contains the label of each hideable field, and a hint on what is hidden with it.
var fieldOptions = []page.Option{
	{Value: string(api.FieldMerchant), Label: "Merchants", Hint: "Also descriptions, which repeat them"},
	{Value: string(api.FieldAmount), Label: "Amounts", Hint: "Also every total and forecast"},
	{Value: string(api.FieldDescription), Label: "Bank descriptions"},
	{Value: string(api.FieldMemo), Label: "Your notes"},
	{Value: string(api.FieldTags), Label: "Tags"},
	{Value: string(api.FieldLocation), Label: "Locations"},
	{Value: string(api.FieldBalance), Label: "Balances", Hint: "Also net worth and what you owe"},
	{Value: string(api.FieldMask), Label: "Account numbers", Hint: "Only the last four digits are ever shown"},
	{Value: string(api.FieldInstitution), Label: "Bank names"},
	{Value: string(api.FieldGoalName), Label: "Goal names"},
	{Value: string(api.FieldHoldingIdentity), Label: "Which investments you hold"},
	{Value: string(api.FieldHoldingValue), Label: "What investments are worth"},
}
