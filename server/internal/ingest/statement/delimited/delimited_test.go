package delimited_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/delimited"
)

func TestNewSource_SplitsRecords(t *testing.T) {
	for text, expected := range map[string]string{
		"a, b ,,\n\n,c":           `1["a" "b"] 3["" "c"]`,
		"\"a,\"\"b\"\"\nc\",d\ne": `1["a,\"b\"\nc" "d"] 3["e"]`,
		`"a "b" c" ,d`:            `1["a \"b\" c" "d"]`,
		"\"a,b\nc":                `1["\"a" "b"] 2["c"]`,
		`="007",'008`:             `1["007" "008"]`,
	} {
		var records []string
		for record := range delimited.NewSource(text, ',').Records {
			records = append(records, fmt.Sprintf("%d%q", record.Line, record.Cells))
		}
		assert.Equal(t, expected, strings.Join(records, " "), text)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add("a,\"b\nc\" ,=\"1\",'2'\n\"d\"e\",\n")
	f.Fuzz(func(t *testing.T, text string) {
		previousLine := 0
		for record := range delimited.NewSource(text, ',').Records {
			require.Greater(t, record.Line, previousLine)
			require.LessOrEqual(t, record.Line, strings.Count(text, "\n")+1)
			require.NotEmpty(t, record.Cells)
			require.LessOrEqual(t, len(record.Cells), statement.MaxColumns+1)
			previousLine = record.Line
		}
	})
}
