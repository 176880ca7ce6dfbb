package archive_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const (
	header   = "Date,Description,Debit,Credit\n"
	january  = header + "2024-01-14,Grocer,4.00,\n2024-01-29,Taxi,7.00,\n2024-01-30,Bus,2.00,\n"
	february = header + "2024-01-29,Taxi,7.00,\n2024-01-30,Bus,2.00,\n2024-02-15,Salary,,900.00\n"
	savings  = header + "2024-01-02,Interest,,1.00\n2024-01-31,Interest,,1.50\n"
	ofx      = "<OFX><STMTRS><ACCTID>1234<STMTTRN><DTPOSTED>20240114<TRNAMT>-4.00<NAME>GROCER 12</STMTTRN></STMTRS></OFX>"
)

// buildZip returns an archive of files, which alternates names and contents.
func buildZip(t testing.TB, files ...string) string {
	t.Helper()
	var data bytes.Buffer
	writer := zip.NewWriter(&data)
	for i := 0; i < len(files); i += 2 {
		entry, err := writer.Create(files[i])
		require.NoError(t, err)
		_, err = io.WriteString(entry, files[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return data.String()
}

func TestParse_MergesOverlappingFilesOfOneAccount(t *testing.T) {
	file := statementtest.Parse(t, buildZip(t, "2024/", "", "2024/export-jan.csv", january, "2024/export-feb.csv", february,
		"2024/export.pdf", "%PDF", "__MACOSX/._export-jan.csv", "\x00\x05", "README.txt", "Dear customer"))
	assert.Equal(t, statement.Zip, file.Format)
	require.Len(t, file.Accounts, 1)
	assert.Empty(t, file.Accounts[0].Name)
	assert.Equal(t, []string{"2024-01-14 -4.00", "2024-01-29 -7.00", "2024-01-30 -2.00", "2024-02-15 900.00"}, statementtest.FormatRows(file))
	assert.Equal(t, 2, file.Accounts[0].DuplicateCount)
	assert.Empty(t, file.Skipped)
}

func TestParse_ThreeOverlappingFiles(t *testing.T) {
	file := statementtest.Parse(t, buildZip(t, "1.csv", january, "2.csv", february, "3.csv", february+"2024-03-01,Rent,500.00,\n"))
	require.Len(t, file.Accounts, 1)
	assert.Equal(t, "-4.00 -7.00 -2.00 900.00 -500.00", statementtest.FormatAmounts(file))
}

func TestParse_OnlyTheLatestFileHasPendingRows(t *testing.T) {
	const header = "Date,Description,Amount,Status\n"
	file := statementtest.Parse(t, buildZip(t,
		"jan.csv", header+"2024-01-14,Grocer,-4.00,Posted\n2024-01-31,Fuel,-100.00,Pending\n",
		"feb.csv", header+"2024-02-01,Fuel,-43.00,Posted\n2024-02-28,Hotel,-90.00,Pending\n"))
	assert.Equal(t, "-4.00 -43.00 -90.00", statementtest.FormatAmounts(file))
	assert.Equal(t, 1, file.Accounts[0].DuplicateCount)
	assert.Empty(t, file.Skipped)
}

func TestParse_SeparatesAccounts(t *testing.T) {
	for _, names := range [][2]string{{"checking", "savings"}, {"export 1111", "export 2222"}} {
		file := statementtest.Parse(t, buildZip(t, names[0]+".csv", january, names[1]+".csv", savings))
		require.Len(t, file.Accounts, 2)
		assert.Equal(t, names, [2]string{file.Accounts[0].Name, file.Accounts[1].Name})
	}
}

func TestParse_RejectsArchive(t *testing.T) {
	for text, expected := range map[string]string{
		buildZip(t):                  "holds no statement",
		buildZip(t, "a.pdf", "%PDF"): "holds no statement",
		buildZip(t, "a.csv", january, "a.ofx", ofx):                                                        "list the same transactions",
		buildZip(t, "a.csv", january+"2024-01-31,Taxi,lots,\n"):                                            `in "a.csv", line 5`,
		buildZip(t, "old.csv", january, "recent.csv", february+"2024-02-16,A,1.00,\n2024-02-17,B,1.00,\n"): "list the same transactions",
		buildZip(t, "a.zip", buildZip(t, "a.csv", january)):                                                "within another",
		buildZip(t, "META-INF/manifest.xml", "", "content.xml", "<"):                                       "OpenDocument",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected)
	}
}

func TestParse_SignAppliesToOneLayoutOnly(t *testing.T) {
	const card = "Date,Text,Amount\n2024-03-14,Noodles,12.50\n"
	options := statement.ParseOptions{Sign: statement.Invert}
	file, err := parser.Parse([]byte(buildZip(t, "card.csv", card)), options)
	require.NoError(t, err)
	assert.Equal(t, "-12.50", statementtest.FormatAmounts(file))
	_, err = parser.Parse([]byte(buildZip(t, "card.csv", card, "checking.csv", january)), options)
	assert.ErrorContains(t, err, "different layouts")
}

func TestParse_BoundsMemory(t *testing.T) {
	statementtest.AssertBoundedMemory(t, buildZip(t, "a.csv", strings.Repeat("\n", 16<<20)), "unpacks to more than", 2)
	workbook := buildZip(t, "_rels/.rels", strings.Repeat(" ", 16<<20))
	nested := buildZip(t, "a.xlsx", workbook)
	statementtest.AssertBoundedMemory(t, nested, "unpacks to more than", 2)
	assert.Equal(t, statement.MaxExpandedBytes(int64(len(nested))), parser.GetUnpackedSize([]byte(nested)))
}

func FuzzZip(f *testing.F) {
	f.Add("1.csv", january, february, uint16(0), []byte{})
	f.Add("b.ofx", ofx, savings, uint16(0), []byte{})
	f.Fuzz(func(t *testing.T, name, first, second string, offset uint16, patch []byte) {
		data := []byte(buildZip(t, name[:min(len(name), 200)]+"v", first, "2.csv", second))
		copy(data[4+int(offset)%(len(data)-4):], patch)
		statementtest.CheckInvariants(t, data, byte(offset))
	})
}
