package imports_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
)

func TestPreview_AsksToSkipLinesAndForTheCurrency(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	p := uploadFile(t, s, u.SignIn(), "bank.csv", "Date,Description,Amount\n2024-03-14,Noodles,-¥900\n2024-03-15,Taxi,lots\n2024-03-18,Bus,-¥200\n").OK()
	assert.Contains(t, p.Text(), `Line 3: "lots" is not an amount.`)
	p = p.Press("Continue", pagetest.Fields{"skip_lines": "3"}).OK()
	assert.Contains(t, p.Text(), "Which currency is the file in?")
	p.Press("Continue", pagetest.Fields{"currency": "JPY"}).OK().Press("Import this file").OK()
	assert.Equal(t, []string{"2024-03-18 -200", "2024-03-14 -900"}, listAmounts(u))
}

func TestPreview_ChecksOpeningAndClosingBalance(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	p := uploadFile(t, s, u.SignIn(), "bank.csv", "Date,Description,Debit,Credit\n2024-03-14,Noodles,9.00,\n").OK()
	p = p.Press("Preview again", pagetest.Fields{"opening_balance": "100", "closing_balance": "90"}).OK()
	assert.Contains(t, p.Text(), "a difference of -1.00")
	assert.NotContains(t, p.Text(), "Import this file")
	p.Press("Preview again", pagetest.Fields{"closing_balance": "91"}).OK().Press("Import this file").OK()
	assert.Contains(t, u.SignIn().Get("/accounts").Text(), "Reconciled through")
}
