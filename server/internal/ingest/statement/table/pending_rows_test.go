package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
)

func listPendingLines(file *statement.File) (lines []int32) {
	for _, account := range file.Accounts {
		for _, row := range account.Rows {
			if row.Pending {
				lines = append(lines, row.Line)
			}
		}
	}
	return lines
}

func TestPayPal_SkipsMemoTypesWithoutBalanceImpactColumn(t *testing.T) {
	file := statementtest.Parse(t, `Date,Name,Type,Status,Currency,Amount,Receipt ID,Balance
2024-03-14,Games Ltd,Order,Pending,USD,-15.00,,40.00
2024-03-14,Games Ltd,General Authorization,Pending,USD,-15.00,,40.00
2024-03-15,Games Ltd,Express Checkout Payment,Completed,USD,-15.00,,25.00
2024-03-15,Games Ltd,Shopping Cart Item,Completed,USD,15.00,,25.00
2024-03-15,Games Ltd,General Authorization,Completed,USD,-15.00,,25.00
2024-03-16,Taxi,Void of Authorization,Completed,USD,-9.00,,25.00
2024-03-17,,Account Hold for Open Authorization,Pending,USD,-5.00,,20.00
2024-03-18,,Reversal of General Account Hold,Completed,USD,5.00,,25.00
`)
	assert.Equal(t, "-15.00 -5.00 5.00", statementtest.FormatAmounts(file))
	assert.Equal(t, []int{2, 3, 5, 6, 7}, file.Skipped)
	assert.Empty(t, listPendingLines(file))
}

func TestPayPal_PendingDepositIsPostedUnlessBalanceExcludesIt(t *testing.T) {
	file := statementtest.Parse(t, `Date,Name,Type,Status,Currency,Amount,Receipt ID,Balance
2024-03-14,Games Ltd,Express Checkout Payment,Completed,USD,-15.00,,-15.00
2024-03-14,,Bank Deposit to PP Account ,Pending,USD,15.00,,0.00
2024-03-15,,Bank Deposit to PP Account ,Pending,USD,70.00,,0.00
2024-03-16,Books Ltd,Express Checkout Payment,Pending,USD,-8.00,,0.00
`)
	assert.Equal(t, []int32{4, 5}, listPendingLines(file))
	assert.Equal(t, &statement.Balance{Date: "2024-03-14"}, file.Accounts[0].Balance)
}

func TestHolds_NewestRowsWithoutBalanceArePending(t *testing.T) {
	const (
		header      = "Date,Text,Amount,Balance,Status\n"
		oldestFirst = "2024-03-14,A,-1.00,99.00,\n2024-03-15,B,-2.00,97.00,\n"
		newestFirst = "2024-03-15,B,-2.00,97.00,\n2024-03-14,A,-1.00,99.00,\n"
		hold        = "2024-03-16,Hotel,-30.00, ,\n"
	)
	for name, c := range map[string]struct {
		rows            string
		expectedLines   []int32
		expectedBalance string
	}{
		"newest first":                  {hold + hold + newestFirst, []int32{2, 3}, "97.00"},
		"oldest first":                  {oldestFirst + hold, []int32{4}, "97.00"},
		"oldest row has no balance":     {newestFirst + "2024-03-13,C,-5.00,,\n", nil, "97.00"},
		"older row has no balance":      {"2024-03-14,C,-5.00,,\n" + oldestFirst + hold, nil, "67.00"},
		"only an opening balance":       {"2024-03-15,Opening balance,,97.00,\n" + hold, nil, "67.00"},
		"status is posted":              {oldestFirst + "2024-03-16,Hotel,-30.00,,Posted\n", nil, "67.00"},
		"closing balance includes it":   {oldestFirst + hold + "2024-03-16,Closing balance,67.00,,\n", nil, "67.00"},
		"range exceeds maxHoldSpanDays": {oldestFirst + hold + "2024-04-16,C,-7.00,,\n", nil, "60.00"},
	} {
		file := statementtest.Parse(t, header+c.rows)
		assert.Equal(t, c.expectedLines, listPendingLines(file), name)
		assert.Equal(t, c.expectedBalance, file.Accounts[0].Balance.Amount.String(), name)
	}
}
