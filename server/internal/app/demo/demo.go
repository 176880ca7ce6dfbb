// Package demo generates the fictional household of `finfence demo`: accounts, plans, and transactions up to today.
package demo

import (
	"cmp"
	"context"

	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// Months is the number of complete months of history before the current month.
const Months = 24

var accounts = []struct {
	ledger.Account
	opening int64
}{
	{ledger.Account{Name: Checking, Type: ledger.Checking, Institution: "Example Credit Union", Mask: "1042"}, 7_400_00},
	{ledger.Account{Name: Savings, Type: ledger.Savings, Institution: "Example Credit Union", Mask: "4417"}, 4_200_00},
	{ledger.Account{Name: Gold, Type: ledger.Credit, Institution: "American Express", Mask: "1007"}, -742_18},
	{ledger.Account{Name: Savor, Type: ledger.Credit, Institution: "Capital One", Mask: "5520"}, -318_40},
	{ledger.Account{Name: BlueCash, Type: ledger.Credit, Institution: "American Express", Mask: "3004"}, -506_75},
	{ledger.Account{Name: Quicksilver, Type: ledger.Credit, Institution: "Capital One", Mask: "8831"}, -5_600_00},
	{ledger.Account{Name: Chrome, Type: ledger.Credit, Institution: "Discover", Mask: "6290"}, -187_02},
	{ledger.Account{Name: CarLoan, Type: ledger.Loan, Subtype: "auto", Institution: "Toyota Financial", Mask: "7753"}, -21_080_00},
	{ledger.Account{Name: StudentLoan, Type: ledger.Loan, Subtype: "student", Institution: "Nelnet", Mask: "2968"}, -18_400_00},
	{ledger.Account{Name: Brokerage, Type: ledger.Investment, Subtype: "brokerage", Institution: "Vanguard", Mask: "9315"}, 23_500_00},
	{ledger.Account{Name: Euros, Type: ledger.Checking, Currency: "EUR", Institution: "Example Bank Europe", Mask: "0586"}, 180_00},
}

func getOpeningBalances() map[string]int64 {
	balances := map[string]int64{}
	for _, a := range accounts {
		balances[a.Name] = a.opening
	}
	return balances
}

// Seed fills userID's empty ledger with the household and its history. months is Months, or fewer in tests.
func Seed(ctx context.Context, store *ledger.Store, userID string, months int) error {
	var today money.Date
	err := store.Write(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		today = v.Today()
		for _, step := range []func(*ledger.View, int) error{seedHistory, seedBankLink, seedExchangeRates, seedBudget, seedGoals, seedDebtTerms, seedInvestments, seedWallet} {
			if err := step(v, months); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = transfer.PairRows(ctx, store, userID, today.Month().Add(-months).First(), today)
	return err
}

func seedHistory(v *ledger.View, months int) error {
	for _, a := range accounts {
		a.Currency = cmp.Or(a.Currency, "USD")
		if _, err := v.Metadata.CreateAccount(a.Account); err != nil {
			return err
		}
	}
	today := v.Today()
	entries, balances := generateHistory(today, months, getOpeningBalances())
	if err := insertEntries(v, entries); err != nil {
		return err
	}
	// Balances are recorded as of yesterday, so that a transaction added today changes them.
	for _, e := range entries {
		if e.date == today && !e.pending {
			balances[e.account] -= e.amount
		}
	}
	for _, account := range v.Accounts() {
		if err := v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: today.AddDays(-1), Amount: balances[account.Name], IsFromBank: true}); err != nil {
			return err
		}
	}
	return nil
}

// seedBankLink assigns the credit union's accounts to a sample bank link. The other accounts appear as imported from files.
func seedBankLink(v *ledger.View, _ int) error {
	return banksync.AddSample(v, v.FindAccountByName(Checking), v.FindAccountByName(Savings))
}

// insertEntries categorizes entries as an import would, and inserts them.
func insertEntries(v *ledger.View, entries []entry) error {
	classifier, err := categorize.Load(v)
	if err != nil {
		return err
	}
	rows := make([]*ledger.Transaction, len(entries))
	for i, e := range entries {
		t := &ledger.Transaction{
			Account: v.FindAccountByName(e.account), Date: e.date, Amount: e.amount, Description: e.description,
			Memo: e.memo, Tags: e.tags, Pending: e.pending, Source: ledger.FromImport,
		}
		if e.account == Checking || e.account == Savings {
			t.Source = ledger.FromBankSync
		}
		t.Merchant, t.Category = classifier.Classify(categorize.Row{Description: e.description, Amount: e.amount, Account: t.Account.Type})
		if len(e.splitShares) > 0 {
			t.Splits = []ledger.SplitLine{{Amount: e.amount, Category: t.Category}}
			t.Category = nil
		}
		for _, share := range e.splitShares {
			part := e.amount * share.percent / 100
			t.Splits[0].Amount -= part
			t.Splits = append(t.Splits, ledger.SplitLine{Amount: part, Category: v.SystemCategory(share.category)})
		}
		rows[i] = t
	}
	return v.Insert(rows...)
}
