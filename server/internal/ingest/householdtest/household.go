// Package householdtest generates a household's statement files from a seed, with the ground truth of every row.
// It shares no code or word list with the importer, so that it can serve as an independent reference.
package householdtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// The date range of every household. A row can post a few days after LastDate.
const (
	FirstDate  money.Date = "2024-01-01"
	LastDate   money.Date = "2025-12-31"
	monthCount            = 24
)

// Household is the output of Generate.
type Household struct {
	Country  string
	Currency money.Currency
	Accounts []*Account
	// Files cover every entry at least once, and are in random order.
	Files []File
}

// Account is one of the household's accounts.
type Account struct {
	Name     string
	Type     string // a ledger account type
	Currency money.Currency
	Number   string
	// Entries are the posted rows, oldest first.
	Entries []*Entry

	openingBalance int64
	formats        []format
}

// Role is how an entry counts in the household's totals.
type Role int

// The roles. A refund is an Expense with a positive amount.
const (
	Expense Role = iota
	Income
	Transfer
)

// Entry is one posted row of an account.
type Entry struct {
	Account *Account
	Date    money.Date
	// Amount is in minor units, is negative for an outflow, and includes Fee.
	Amount      int64
	Fee         int64
	Description string
	Role        Role
	// Counterpart is the other row of a transfer, or the wallet payment that a bank row funded. It is nil for a trade and for
	// the rows of a loan.
	Counterpart *Entry

	id                 int
	kind               entryKind
	counterpartyNumber string
	// fundingSource labels the account that paid for a wallet's entry, which then leaves the wallet's balance unchanged.
	fundingSource string
	// holdAmount, unless zero, is the pending amount in the holdDays before Date.
	holdAmount int64
	// balance is the account's balance after the entry.
	balance int64
}

// entryKind is what the type column of a wallet's or broker's file states.
type entryKind int

const (
	kindPayment entryKind = iota
	kindFunding
	kindCashOut
	kindTrade
	kindDividend
)

// ComputeIncomeAndExpense returns the amounts that e adds to the household's totals.
func (e *Entry) ComputeIncomeAndExpense() (income, expense int64) {
	switch e.Role {
	case Income:
		return e.Amount, 0
	case Expense:
		return 0, -e.Amount
	default:
		return 0, e.Fee
	}
}

// File is one statement of Account.
type File struct {
	Name    string
	Account *Account
	Data    []byte
}

type generator struct {
	*rand.Rand
	locale
	holder string

	checking, savings, wallet, brokerage, loan, foreign *Account
	cards                                               []*Account

	isUsed map[entryKey]bool
	// templateIndex is the index of the description template that this household's banks use, by its list of alternatives.
	templateIndex map[string]int
}

type entryKey struct {
	account *Account
	date    money.Date
	amount  int64
}

// Generate returns the household for seed. No two entries of an account have both the same date and the same amount.
func Generate(seed uint64) *Household {
	g := &generator{
		Rand:          rand.New(rand.NewPCG(seed, 0)), // test data must be reproducible
		locale:        locales[seed%uint64(len(locales))],
		isUsed:        map[entryKey]bool{},
		templateIndex: map[string]int{},
	}
	g.holder = g.people[0]
	household := &Household{Country: g.country, Currency: g.currency, Accounts: g.createAccounts()}
	g.addActivity()
	for _, account := range household.Accounts {
		slices.SortStableFunc(account.Entries, func(a, b *Entry) int { return cmp.Compare(a.Date, b.Date) })
		balance := account.openingBalance
		for _, entry := range account.Entries {
			balance += entry.getBalanceChange()
			entry.balance = balance
		}
		household.Files = append(household.Files, g.renderFiles(account)...)
	}
	g.Shuffle(len(household.Files), func(i, j int) { household.Files[i], household.Files[j] = household.Files[j], household.Files[i] })
	return household
}

func (e *Entry) getBalanceChange() int64 {
	if e.fundingSource != "" {
		return 0
	}
	return e.Amount
}

func (g *generator) createAccounts() []*Account {
	create := func(name, accountType string, openingBalance int64, formats ...format) *Account {
		return &Account{Name: name, Type: accountType, Currency: g.currency, Number: g.generateDigits(10), openingBalance: openingBalance, formats: formats}
	}
	g.checking = create("Everyday", "checking", 9_000_00, g.bankFormats...)
	g.savings = create("Reserve", "savings", 15_000_00, choose(g, g.bankFormats))
	g.cards = []*Account{create("Blue card", "credit", 0, formatCSV, formatOFX), create("Red card", "credit", 0, formatCSV)}
	g.wallet = create("Wallet", "cash", 40_00, choose(g, g.walletFormats))
	g.brokerage = create("Stocks", "investment", 0, formatBroker)
	g.loan = create("Car loan", "loan", -18_000_00, formatCSV)
	g.foreign = create("Abroad", "checking", 300_00, choose(g, []format{formatRevolut, formatWise, formatCSV}))
	g.foreign.Currency = g.foreignCurrency
	return []*Account{g.checking, g.savings, g.cards[0], g.cards[1], g.wallet, g.brokerage, g.loan, g.foreign}
}

// addEntry adds entry to account, on the first date from entry.Date on which account has no entry of its amount.
func (g *generator) addEntry(account *Account, entry Entry) *Entry {
	for g.isUsed[entryKey{account, entry.Date, entry.Amount}] {
		entry.Date = entry.Date.AddDays(1)
	}
	g.isUsed[entryKey{account, entry.Date, entry.Amount}] = true
	entry.Account = account
	entry.id = 7_000_000 + len(g.isUsed)
	account.Entries = append(account.Entries, &entry)
	return &entry
}

// describe fills in the one of templates that this household's bank uses. {name} is name, {mask} the last digits of other,
// {holder} the account holder, and {ref} a random number.
func (g *generator) describe(templates []string, name string, other *Account) string {
	key := strings.Join(templates, "|")
	index, exists := g.templateIndex[key]
	if !exists {
		index = g.IntN(len(templates))
		g.templateIndex[key] = index
	}
	mask := ""
	if other != nil {
		mask = other.getMask()
	}
	return strings.NewReplacer("{name}", name, "{mask}", mask, "{holder}", g.holder, "{ref}", g.generateDigits(7)).Replace(templates[index])
}

func (a *Account) getMask() string { return a.Number[len(a.Number)-4:] }

func (g *generator) generateDigits(count int) string {
	return fmt.Sprint(1e17 + g.Int64N(9e17))[:count]
}

// generateAmount returns minor units between the whole amounts low and high.
func (g *generator) generateAmount(low, high int64) int64 { return 100*low + g.Int64N(100*(high-low)) }

func (g *generator) hasChance(probability float64) bool { return g.Float64() < probability }

func choose[T any](g *generator, values []T) T { return values[g.IntN(len(values))] }
