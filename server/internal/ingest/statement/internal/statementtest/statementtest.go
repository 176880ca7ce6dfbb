// Package statementtest contains the helpers that the tests of all statement formats share.
package statementtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// Parse parses text with default options, and fails the test on an error.
func Parse(t *testing.T, text string) *statement.File {
	t.Helper()
	file, err := parser.Parse([]byte(text), statement.ParseOptions{})
	require.NoError(t, err)
	return file
}

// FormatAmounts returns the amounts of all rows of file, separated by spaces.
func FormatAmounts(file *statement.File) string {
	var amounts []string
	for _, row := range FormatRows(file) {
		amounts = append(amounts, strings.Fields(row)[1])
	}
	return strings.Join(amounts, " ")
}

// FormatRows returns each row of file as "date amount".
func FormatRows(file *statement.File) []string {
	var lines []string
	for _, account := range file.Accounts {
		for _, row := range account.Rows {
			lines = append(lines, fmt.Sprint(row.Date, " ", row.Amount))
		}
	}
	return lines
}

// NewUSD returns an amount of minor US cents.
func NewUSD(minor int64) statement.Amount { return statement.NewAmount(minor, "USD") }

// BuildCAMTBalance returns a CAMT Bal element with a credit balance.
func BuildCAMTBalance(kind, amount, date string) string {
	return fmt.Sprintf("<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt>%s</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>%s</Dt></Dt></Bal>", kind, amount, date)
}
