package xlsx_test

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// FuzzWorkbook mutates the XML in the archive, because mutating the archive itself only invalidates its checksum.
func FuzzWorkbook(f *testing.F) {
	f.Add(oneSheet, sharedText, sheetRows, byte(0))
	f.Add(`<workbookPr date1904="1"/><sheets><sheet name="a" r:id="1" state="hidden"/><sheet name="b" r:id="1"/></sheets>`, "",
		`<row><c t="d"><v>2024-03-14T10:00:00</v></c><c t="b"><v>1</v></c><c t="e"><v>#REF!</v></c><c r="F1"><v>1.25E+3</v></c></row>`, byte(1))
	f.Fuzz(func(t *testing.T, book, shared, sheet string, choices byte) {
		statementtest.CheckInvariants(t, buildWorkbook(t, book, shared, "sheet1.xml", sheet), choices)
	})
}

func TestParse_BothDateSystems(t *testing.T) {
	for _, date1904 := range []bool{false, true} {
		book := excelize.NewFile()
		require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
		require.NoError(t, book.SetCellValue("Sheet1", "A1", "About this export"))
		_, err := book.NewSheet("Rows")
		require.NoError(t, err)
		for cell, values := range map[string][]any{
			"B3": {"Date", "Description", "Amount"},
			"B4": {time.Date(2024, 3, 14, 18, 0, 0, 0, time.UTC), "Shop, \"big\"", -42.1},
			"B5": {"15/03/2024", "Bus", "-7.00"},
		} {
			require.NoError(t, book.SetSheetRow("Rows", cell, &values))
		}
		data, err := book.WriteToBuffer()
		require.NoError(t, err)

		file := statementtest.Parse(t, data.String())
		assert.Equal(t, []string{"2024-03-14 -42.10", "2024-03-15 -7.00"}, statementtest.FormatRows(file))
		assert.Equal(t, `Shop, "big"`, file.Accounts[0].Rows[0].Description)
		assert.EqualValues(t, 4, file.Accounts[0].Rows[0].Line)
	}
}

// The parts of the smallest workbook, without their outer elements.
const (
	oneSheet   = `<sheets><sheet name="Rows" sheetId="1" r:id="1"/></sheets>`
	sharedText = `<si><t>Date</t></si><si><r><t>Pay</t></r><r><t>ee</t></r></si>`
	sheetRows  = `<row r="1"><c r="A1" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="inlineStr"><is><t>Amount</t></is></c></row>` +
		`<row r="3"><c s="1"><v>45365</v></c><c t="str"><f>A1</f><v>Shop</v></c><c><v>-42.1</v></c></row>`
)

// buildParts returns the parts of a minimal workbook by name, given the content of their root elements.
func buildParts(book, shared, sheetName, sheet string) map[string]string {
	const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const names = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="` + relations + `">`
	relation := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="1" Type="` + relations + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return map[string]string{
		"_rels/.rels":                relation("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/"+sheetName),
		"xl/workbook.xml":            "<workbook" + names + book + "</workbook>",
		"xl/sharedStrings.xml":       "<sst" + names + shared + "</sst>",
		"xl/worksheets/" + sheetName: "<worksheet><sheetData>" + sheet + "</sheetData></worksheet>",
	}
}

// zipParts returns a compressed archive of parts.
func zipParts(t testing.TB, parts map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		content, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(content, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

// buildWorkbook returns the archive of buildParts.
func buildWorkbook(t testing.TB, book, shared, sheetName, sheet string) []byte {
	return zipParts(t, buildParts(book, shared, sheetName, sheet))
}

func buildWorkbookWithSheet(t testing.TB, sheet string) []byte {
	return buildWorkbook(t, oneSheet, sharedText, "sheet1.xml", sheet)
}

func TestParse_CellTypes(t *testing.T) {
	file := statementtest.Parse(t, string(buildWorkbookWithSheet(t, sheetRows)))
	assert.Equal(t, []string{"2024-03-14 -42.10"}, statementtest.FormatRows(file))
	assert.Equal(t, "Shop", file.Accounts[0].Rows[0].Description)
}

func TestParse_DecodesCellText(t *testing.T) {
	for cell, expected := range map[string]string{
		`<c t="inlineStr"><is><t>東京</t><rPh><t>トウキョウ</t></rPh></is></c>`: "東京",
		`<c t="inlineStr"><is><t>A_x000D_B _x005F_x0041_</t></is></c>`:   "A B _x0041_",
		`<c r="$B$4" t="s"><v> 1 </v></c>`:                               "Payee",
	} {
		file := statementtest.Parse(t, string(buildWorkbookWithSheet(t, sheetRows+`<row><c><v>45366</v></c>`+cell+`<c><v>-7</v></c></row>`)))
		assert.Equal(t, expected, file.Accounts[0].Rows[1].Description)
		assert.EqualValues(t, 4, file.Accounts[0].Rows[1].Line)
	}
}

func TestParse_RejectsDamagedWorkbook(t *testing.T) {
	missingSheet := buildParts(oneSheet, sharedText, "sheet1.xml", sheetRows)
	delete(missingSheet, "xl/worksheets/sheet1.xml")
	for _, data := range [][]byte{
		zipParts(t, missingSheet),
		buildWorkbookWithSheet(t, "<row>"),
		buildWorkbookWithSheet(t, sheetRows+`<row><c t="s"><v>2</v></c></row>`),
		buildWorkbookWithSheet(t, sheetRows+`<row r="1048577"/>`),
	} {
		_, err := parser.Parse(data, statement.ParseOptions{})
		assert.ErrorContains(t, err, "damaged workbook")
	}
}

func TestParse_TextWithThousandsPointIsAmbiguous(t *testing.T) {
	buildWithRent := func(rent any) []byte {
		book := excelize.NewFile()
		require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Date", "Text", "Amount", "Currency"}))
		require.NoError(t, book.SetSheetRow("Sheet1", "A2", &[]any{"2024-03-14", "Rent", rent, "EUR"}))
		require.NoError(t, book.SetSheetRow("Sheet1", "A3", &[]any{"2024-03-15", "Shop", -450, "EUR"}))
		data, err := book.WriteToBuffer()
		require.NoError(t, err)
		return data.Bytes()
	}
	_, err := parser.Parse(buildWithRent("-2.500"), statement.ParseOptions{})
	assert.ErrorContains(t, err, "2.500 on line 2 can be read two ways")

	file, err := parser.Parse(buildWithRent("-2.500"), statement.ParseOptions{DecimalMark: statement.Comma})
	require.NoError(t, err)
	assert.Equal(t, []string{"2024-03-14 -2500.00", "2024-03-15 -450.00"}, statementtest.FormatRows(file))
	assert.Equal(t, []string{"2024-03-14 -2.125", "2024-03-15 -450.00"}, statementtest.FormatRows(statementtest.Parse(t, string(buildWithRent(-2.125)))))
}
