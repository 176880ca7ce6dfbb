package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func listDescriptions(file *statement.File) (texts []string) {
	for _, row := range file.Accounts[0].Rows {
		texts = append(texts, row.Description)
	}
	return texts
}

const printedPages = `Titular: Ana Pop,,,,,,,,
,Data,,Detalii,,,Debit,,Credit
14 martie 2024,,Incasare,,,,,"1.250,00",
,,Ordonator: Acme,,,,,,
15 martie 2024,,Plata card,,,"42,10",,,
,Director,,,Casier,,,,
Titular: Ana Pop,,,,,,
,Data,,Detalii,,Debit,Credit
,,Magazin: Piata,,,,
18 martie 2024,,Bilet,,"7,00",,
19 martie 2024,,Retur,,,"3,00",
Sold final:,,"1.203,90",,,,
`

func TestPrintLayout_AlignsHeaderByDateColumn(t *testing.T) {
	file := statementtest.Parse(t, printedPages)
	assert.Equal(t, []string{"2024-03-14 1250.00", "2024-03-15 -42.10", "2024-03-18 -7.00", "2024-03-19 3.00"}, statementtest.FormatRows(file))
	assert.Equal(t, []string{"Incasare Ordonator: Acme", "Plata card Magazin: Piata", "Bilet", "Retur"}, listDescriptions(file))

	// Before alignment, this credit is in the column named Debit.
	assert.Equal(t, []string{"2024-03-14 9.00"}, statementtest.FormatRows(statementtest.Parse(t, ",Date,,Details,,Debit,Credit\n2024-03-14,,Acme,,,9.00\n")))
	// Only the date's name is misaligned, so the other names are not shifted.
	assert.Equal(t, []string{"2024-03-14 -9.00"}, statementtest.FormatRows(statementtest.Parse(t, ",Date,,Details,,Debit,Credit\n2024-03-14,,,Shop,,9.00\n")))
}

func TestContinuation_AppendsOnlyAdjacentLines(t *testing.T) {
	file := statementtest.Parse(t, "Date,Details,Amount\n2024-03-14,Card,-5.00\n,Bakery,\n,High Street,\n2024-03-15,Bus,-2.00\n,Subtotal,\n"+
		"2024-03-16,Tram,-3.00\n\n,Printed at the branch,\n")
	assert.Equal(t, []string{"Card Bakery High Street", "Bus", "Tram"}, listDescriptions(file))
}

func TestContinuation_SkipsBatchItemsThatSumToTotal(t *testing.T) {
	const batch = "Date;Text;Debit;Credit;Individual amount\n2024-03-14;Standing orders;90.00;;\n2024-03-14;Gym;;;30.00\n2024-03-14;Phone;;;"
	file := statementtest.Parse(t, batch+"60.00\n2024-03-15;Acme;;500.00;\n")
	assert.Equal(t, []string{"2024-03-14 -90.00", "2024-03-15 500.00"}, statementtest.FormatRows(file))
	assert.Equal(t, []int{3, 4}, file.Skipped)

	_, err := parser.Parse([]byte(batch+"61.00\n2024-03-15;Acme;;500.00;\n"), statement.ParseOptions{})
	assert.ErrorContains(t, err, "line 3: the row has no amount")
}
