// Package planningtest provides the household fixture that the planning tests share.
package planningtest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Household is a user with a checking account and a card, on 20 June 2026.
type Household struct {
	*apptest.User
	Client         *apptest.Client
	Checking, Card *ledger.Account
}

// StartServerOn starts a server whose clock is stopped at noon UTC on date.
func StartServerOn(t *testing.T, date money.Date) *apptest.Server {
	s := apptest.Start(t)
	s.Clock.Set(date.Time().Add(12 * time.Hour))
	return s
}

// NewHousehold creates a Household on a new server.
func NewHousehold(t *testing.T) Household {
	u := StartServerOn(t, "2026-06-20").NewUser()
	return Household{u, u.NewKeyClient(), u.CreateAccount("Checking", ledger.Checking), u.CreateAccount("Card", ledger.Credit)}
}

// AddMonthly adds months rows to account, a month apart, starting on first.
func (h Household) AddMonthly(account *ledger.Account, first money.Date, months int, minor int64, merchant, categoryKey string) {
	for month := range months {
		h.AddTransaction(account, first.AddMonths(month), minor, merchant, categoryKey)
	}
}

// AddTransfer adds a paired transfer of minor units between two accounts.
func (h Household) AddTransfer(from, to *ledger.Account, date money.Date, minor int64) {
	h.Write(func(v *ledger.View) error {
		out := &ledger.Transaction{Account: from, Date: date, Amount: -minor, Merchant: "To " + to.Name, Source: ledger.FromImport}
		in := &ledger.Transaction{Account: to, Date: date, Amount: minor, Merchant: "From " + from.Name, Source: ledger.FromImport}
		if err := v.Insert(out, in); err != nil {
			return err
		}
		out.PairWith(in, v.SystemCategory("transfer"))
		return v.Save(out, in)
	})
}

// SetEuroRate stores the USD price of one euro from date on.
func (h Household) SetEuroRate(date money.Date, rate string) {
	h.Write(func(v *ledger.View) error {
		return v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: date, Rate: rate})
	})
}

// UndoAll undoes every change that c made.
func (h Household) UndoAll(c *apptest.Client) undo.Report {
	report, err := h.Server.Undo.UndoSince(h.Server.T.Context(), h.ID, c.Connection.ID, time.Time{})
	require.NoError(h.Server.T, err)
	return report
}

// SwitchBudget starts a budget with method through c, and returns it.
func SwitchBudget(c *apptest.Client, method string) api.Budget {
	return apptest.Call(c, api.SwitchBudgetMethod, apptest.Args{"method": method, "confirm": true}).Data
}

// ParseCents converts a decimal USD amount to minor units.
func ParseCents(t *testing.T, decimal string) int64 {
	minor, err := money.Currency("USD").Parse(decimal)
	require.NoError(t, err)
	return minor
}
