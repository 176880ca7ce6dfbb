package statementtest

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
	"github.com/finfence/finfence/shared/money"
)

// CheckInvariants asserts what must be true for any data: no option is requested twice, and the result is either a
// *statement.ParseError or rows that are valid for storage. The bits of choices select the value of each option.
func CheckInvariants(t *testing.T, data []byte, choices byte) {
	var options statement.ParseOptions
	file, err := parser.Parse(data, options)
	for ambiguity := (*statement.AmbiguityError)(nil); errors.As(err, &ambiguity); choices >>= 2 {
		if ambiguity.Option == statement.OptionSkipLines {
			require.Greater(t, len(ambiguity.Choices[0].Value), len(options.SkipLines), "no further line is offered")
		} else {
			require.Empty(t, options.Get(ambiguity.Option), "option requested twice")
		}
		require.NotEmpty(t, ambiguity.Choices)
		options = options.With(ambiguity.Option, ambiguity.Choices[int(choices)%len(ambiguity.Choices)].Value)
		file, err = parser.Parse(data, options)
	}
	if err != nil {
		require.ErrorAs(t, err, new(*statement.ParseError))
		return
	}
	for _, account := range file.Accounts {
		texts := []string{account.BankID, account.Name, account.Institution}
		for _, row := range account.Rows {
			_, err := money.ParseDate(string(row.Date))
			require.NoError(t, err)
			detail := row.Details()
			rest := row.Amount
			texts = append(texts, row.Description, row.BankID, detail.Merchant, detail.CounterpartyAccount, detail.FundingSource, detail.Notes, detail.Category.Group, detail.Category.Name)
			for _, split := range detail.Splits {
				rest -= split.Amount
			}
			require.True(t, len(detail.Splits) == 0 || rest == 0, "split lines must sum to the amount")
		}
		text := strings.Join(texts, " ")
		require.True(t, utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\n"), "invalid text %q", text)
	}
}

// Fuzz runs CheckInvariants on mutations of seeds. Each input starts with prefix, so that no mutation changes its format.
func Fuzz(f *testing.F, prefix string, seeds ...string) {
	for i, seed := range seeds {
		f.Add(seed, byte(i))
	}
	f.Fuzz(func(t *testing.T, text string, choices byte) { CheckInvariants(t, []byte(prefix+text), choices) })
}
