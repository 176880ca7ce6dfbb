package parser_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
	"github.com/finfence/finfence/shared/money"
)

// BenchmarkParse parses 100,000 rows in each text format.
func BenchmarkParse(b *testing.B) {
	const count = 100_000
	for _, c := range []struct{ name, start, row, end string }{
		{"csv", "Date,Description,Amount,Transaction ID\n", "%s,%s,%s,T%d\n", ""},
		{"debits", "Date,Description,Debit,Credit,Reference number\n", "%s,%s,%s,,T%d\n", ""},
		{"ofx", "<OFX><STMTRS>", "<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>%s<NAME>%s<TRNAMT>%s<FITID>%d</STMTTRN>\n", "</STMTRS></OFX>"},
		{"qif", "!Type:Bank\n", "D%s\nP%s\nT%s\nN%d\n^\n", ""},
	} {
		data := []byte(c.start)
		for i := range count {
			data = fmt.Appendf(data, c.row, money.Date("2020-01-01").AddDays(i/50), fmt.Sprintf("CORNER BOOKS #%d OAKLAND CA", i%9000),
				money.Currency("USD").Format(int64(-100-i%20_000)), i)
		}
		data = append(data, c.end...)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				file, err := parser.Parse(data, statement.ParseOptions{})
				require.NoError(b, err)
				require.Len(b, file.Accounts[0].Rows, count)
			}
		})
	}
}
