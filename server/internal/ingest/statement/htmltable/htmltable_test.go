package htmltable_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const bankPage = `<!DOCTYPE html><html><head><style>td { color: red }</style></head><body>
<h1>Statement 2024-03-01 to 2024-03-31</h1>
<table><tr><td><table><tr><td colspan="2">Opening balance<td>100.00</table>
<TABLE><TR><TH>Date<TH>Description<TH>Amount
<tr><td rowspan=2>2024-03-14</td><td>B&amp;Q<br>Leeds<script>track("1,000.00")</script></td><td><b>-1,042</b>.10&nbsp;</td></tr>
<tr><td>"Bus", 5</td><td>-7.00</td></tr>
<tr><td>2024-03-15<td>Salary<td>900.00
<tr><td colspan=2>Total<td>-149.10</table></td></tr></table>`

func TestReadTables_NestedTablesAndSpans(t *testing.T) {
	file := statementtest.Parse(t, bankPage)
	account := file.Accounts[0]
	assert.Equal(t, statement.HTML, file.Format)
	require.Equal(t, []string{"2024-03-14 -1042.10", "2024-03-14 -7.00", "2024-03-15 900.00"}, statementtest.FormatRows(file))
	assert.Equal(t, "B&Q Leeds", account.Rows[0].Description)
	assert.Equal(t, `"Bus", 5`, account.Rows[1].Description)
	assert.Equal(t, []statement.Period{{Start: "2024-03-01", End: "2024-03-31", Opening: new(statementtest.NewUSD(10000))}}, account.Periods)
}

func TestReadTables_SpannedAmountCountsOnce(t *testing.T) {
	file := statementtest.Parse(t, "<table><tr><th>Date<th>Text<th>Amount<tr><td rowspan=2>2024-03-14<td>Shop<td rowspan=2>-4.00<tr><td>Leeds"+
		"<tr><td>2024-03-15<td>Bus<td>-2.00</table>")
	assert.Equal(t, "-4.00 -2.00", statementtest.FormatAmounts(file))
}

func TestReadTables_RejectsPageWithoutRows(t *testing.T) {
	_, err := parser.Parse([]byte("<html><table><tr><td>User name<td>Password</table>"), statement.ParseOptions{})
	assert.ErrorContains(t, err, "no row has")
}

func TestReadTables_BoundsMemory(t *testing.T) {
	const start = "<table><tr><th>Date<th>Text<th>Amount<tr><td>2024-03-14<td>Shop<td>-4.00"
	statementtest.AssertBoundedMemory(t, start+strings.Repeat("<b>", 500_000), "", 6)
	statementtest.AssertBoundedMemory(t, start+strings.Repeat("<td colspan=999999999>", 1000), "more than 256 columns", 4)
	statementtest.AssertBoundedMemory(t, start+"<td "+strings.Repeat("a ", 1<<20)+">", "more than 1 MiB", 64)
}

func FuzzHTML(f *testing.F) { statementtest.Fuzz(f, "<table>", bankPage) }
