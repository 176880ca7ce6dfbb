package xlsx_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_RejectsWorkbookBeyondLimits(t *testing.T) {
	var oversized bytes.Buffer
	archive := zip.NewWriter(&oversized)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: statement.MaxBytes + 1})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	deep := strings.Repeat("<a>", 10_000)

	for name, data := range map[string][]byte{
		"workbook past limit":                oversized.Bytes(),
		"deep workbook":                      buildWorkbookWithSheet(t, deep),
		"deep sheet, renamed":                buildWorkbook(t, oneSheet, sharedText, "sheet1.bin", deep),
		"a sheet of any breadth":             buildWorkbookWithSheet(t, `<row><c r="XFD1"><v>1</v></c></row>`),
		"a workbook of any number of sheets": buildWorkbook(t, "<sheets>"+strings.Repeat(`<sheet name="a"/>`, 51)+"</sheets>", "", "sheet1.xml", ""),
	} {
		_, err := parser.Parse(data, statement.ParseOptions{})
		var parseErr *statement.ParseError
		require.ErrorAs(t, err, &parseErr, name)
		assert.True(t, parseErr.TooLarge, name)
	}
}

// A part is never decompressed beyond its declared size.
func TestParse_RejectsUnderstatedPartSize(t *testing.T) {
	var compressed, data bytes.Buffer
	compressor, err := flate.NewWriter(&compressed, flate.BestSpeed)
	require.NoError(t, err)
	_, err = compressor.Write(bytes.Repeat([]byte("<a/>"), 1<<20))
	require.NoError(t, errors.Join(err, compressor.Close()))
	archive := zip.NewWriter(&data)
	part, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, CompressedSize64: uint64(compressed.Len()), UncompressedSize64: 100})
	require.NoError(t, err)
	_, err = part.Write(compressed.Bytes())
	require.NoError(t, errors.Join(err, archive.Close()))

	_, err = parser.Parse(data.Bytes(), statement.ParseOptions{})
	assert.ErrorContains(t, err, "damaged workbook")
}

// buildWorkbookWithPart returns a compressed workbook with the given XML in one part, and padding bytes of
// incompressible data, which raise the size that it may expand to.
func buildWorkbookWithPart(t *testing.T, name, content string, padding int) string {
	parts := buildParts(oneSheet, sharedText, "sheet1.xml", sheetRows)
	parts[name] = content
	noise := make([]byte, padding)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	parts["xl/media/image1.png"] = string(noise)
	return string(zipParts(t, parts))
}

func TestParse_BoundsWorkbookMemory(t *testing.T) {
	const (
		mebibyte    = 1 << 20
		stringsPart = "xl/sharedStrings.xml"
		sheetPart   = "xl/worksheets/sheet1.xml"
		tooExpanded = "more than 100 times its size"
	)
	repeat := strings.Repeat
	for _, c := range []struct {
		name          string
		build         func() string
		expectedError string
		maxMebibytes  uint64
	}{
		{"8 million empty shared strings in 58 KiB", func() string {
			return buildWorkbookWithPart(t, stringsPart, "<sst>"+repeat("<si/>", 8_000_000)+"</sst>", 0)
		}, tooExpanded, 4},
		{"empty shared strings in a padded archive", func() string {
			return buildWorkbookWithPart(t, stringsPart, "<sst>"+repeat("<si/>", 4_000_001)+"</sst>", mebibyte/4)
		}, "more than 4000000 texts", 64},
		{"runs of one shared string", func() string {
			return buildWorkbookWithPart(t, stringsPart, "<sst>"+sharedText+"<si>"+repeat("<r/>", 500_000)+"</si></sst>", 0)
		}, "", 16},
		{"styles", func() string {
			return buildWorkbookWithPart(t, "xl/styles.xml", "<styleSheet><cellXfs>"+repeat("<xf/>", 2_000_000)+"</cellXfs></styleSheet>", 0)
		}, "", 4},
		{"empty rows and cells", func() string {
			return buildWorkbookWithPart(t, sheetPart, "<sheetData>"+sheetRows+repeat("<row/>", 200_000)+"<row>"+repeat("<c/>", 200_000)+"</row></sheetData>", 0)
		}, "", 16},
		{"one long string in every cell", func() string {
			return string(buildWorkbook(t, oneSheet, "<si><t>"+repeat("x", 500)+"</t></si>", "sheet1.xml", repeat(`<row><c t="s"><v>0</v></c></row>`, 50_000)))
		}, tooExpanded, 48},
		{"50 sheets that share a part", func() string {
			return string(buildWorkbook(t, repeat(`<sheet name="a" r:id="1"/>`, 50), "", "sheet1.xml", `<row r="1048576"/>`))
		}, tooExpanded, 32},
		{"relationships", func() string {
			var relationships strings.Builder
			for i := range 20_000 {
				fmt.Fprintf(&relationships, `<Relationship Id="%d"/>`, i)
			}
			return buildWorkbookWithPart(t, "xl/_rels/workbook.xml.rels", "<a>"+relationships.String()+"</a>", 0)
		}, "more than 10000 files", 16},
		{"zip entries", func() string {
			var data bytes.Buffer
			archive := zip.NewWriter(&data)
			for range 100_000 {
				_, err := archive.CreateRaw(&zip.FileHeader{Name: "a"})
				require.NoError(t, err)
			}
			require.NoError(t, archive.Close())
			return data.String()
		}, "more than 10000 files", 4},
	} {
		t.Run(c.name, func(t *testing.T) { statementtest.AssertBoundedMemory(t, c.build(), c.expectedError, c.maxMebibytes) })
	}
}

func TestGetUnpackedSize_SumsPartsWithinLimits(t *testing.T) {
	parts := map[string]string{"a": strings.Repeat("x", 5000), "b": "xyz"}
	assert.EqualValues(t, 5003, parser.GetUnpackedSize(zipParts(t, parts)))
	assert.EqualValues(t, 11, parser.GetUnpackedSize([]byte("Date,Amount")))

	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for range 10_001 {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 1})
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	assert.EqualValues(t, data.Len(), parser.GetUnpackedSize(data.Bytes()), "Parse rejects it without unpacking")
}
