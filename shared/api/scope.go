package api

import (
	"slices"
	"strings"
)

// Scope is a permission that a user grants to a connection.
type Scope string

// The scopes.
const (
	AccountsRead     Scope = "accounts:read"
	TransactionsRead Scope = "transactions:read"
	CategoriesRead   Scope = "categories:read"
	BudgetsRead      Scope = "budgets:read"
	GoalsRead        Scope = "goals:read"
	AssetsRead       Scope = "assets:read"
	InsightsRead     Scope = "insights:read"

	AnnotateWrite     Scope = "transactions.annotate:write"
	TransactionsWrite Scope = "transactions:write"
	CategoriesWrite   Scope = "categories:write"
	BudgetsWrite      Scope = "budgets:write"
	GoalsWrite        Scope = "goals:write"

	WalletRead     Scope = "wallet:read"
	CatalogRead    Scope = "catalog:read"
	PurchasesRead  Scope = "purchases:read"
	PurchasesWrite Scope = "purchases:write"
	RefundsWrite   Scope = "refunds:write"
	CardsWrite     Scope = "cards:write"
	BookingsWrite  Scope = "bookings:write"

	RewardsRead     Scope = "rewards:read"
	StatementsWrite Scope = "statements:write"
	PlansWrite      Scope = "plans:write"
	SplitsWrite     Scope = "splits:write"

	BulkWrite Scope = "transactions.bulk:write"
)

// Scopes is a set of scopes.
type Scopes []Scope

// The groups of scopes. LedgerReads is the default grant.
var (
	LedgerReads       = Scopes{AccountsRead, TransactionsRead, CategoriesRead, BudgetsRead, GoalsRead, AssetsRead, InsightsRead}
	LedgerWrites      = Scopes{AnnotateWrite, TransactionsWrite, CategoriesWrite, BudgetsWrite, GoalsWrite}
	PurchaseScopes    = Scopes{WalletRead, CatalogRead, PurchasesRead, PurchasesWrite, RefundsWrite, CardsWrite, BookingsWrite}
	ExtraScopes       = Scopes{RewardsRead, StatementsWrite, PlansWrite, SplitsWrite}
	MaintenanceScopes = Scopes{BulkWrite}
	AllScopes         = slices.Concat(LedgerReads, LedgerWrites, PurchaseScopes, ExtraScopes, MaintenanceScopes)
)

// impliedScopes maps a scope to all other scopes that it implies.
var impliedScopes = map[Scope]Scopes{
	AnnotateWrite:     {TransactionsRead},
	TransactionsWrite: {TransactionsRead, AnnotateWrite},
	CategoriesWrite:   {CategoriesRead},
	BudgetsWrite:      {BudgetsRead},
	GoalsWrite:        {GoalsRead},
	PurchasesWrite:    {PurchasesRead},
	RefundsWrite:      {PurchasesRead},
	BookingsWrite:     {PurchasesRead},
	SplitsWrite:       {TransactionsRead},
	BulkWrite:         {TransactionsRead},
}

// IsWrite reports whether the scope also requires the Allow changes setting.
func (s Scope) IsWrite() bool { return strings.HasSuffix(string(s), ":write") }

// ParseScopes splits text at white space. It returns the known scopes in the order of AllScopes, and the
// unknown words.
func ParseScopes(text string) (known Scopes, unknown []string) {
	words := strings.Fields(text)
	for _, scope := range AllScopes {
		if slices.Contains(words, string(scope)) {
			known = append(known, scope)
		}
	}
	return known, slices.DeleteFunc(words, func(word string) bool { return slices.Contains(known, Scope(word)) })
}

// Allow reports whether s contains required or a scope that implies it.
func (s Scopes) Allow(required Scope) bool {
	return slices.ContainsFunc(s, func(granted Scope) bool {
		return granted == required || slices.Contains(impliedScopes[granted], required)
	})
}

// Strings returns the scopes as strings.
func (s Scopes) Strings() []string {
	words := make([]string, len(s))
	for i, scope := range s {
		words[i] = string(scope)
	}
	return words
}

// String joins the scopes with spaces, as OAuth does.
func (s Scopes) String() string { return strings.Join(s.Strings(), " ") }
