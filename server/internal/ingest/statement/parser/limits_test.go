package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_RejectsInputBeyondLimits(t *testing.T) {
	deep := strings.Repeat("<a>", 10_000)

	for name, data := range map[string][]byte{
		"oversize file":          make([]byte, statement.MaxBytes+1),
		"deep XML":               []byte(deep),
		"deep XML in an entry":   []byte("<Document><BkToCstmrStmt><Stmt><Ntry>" + deep),
		"deep OFX":               []byte("<OFX>" + deep),
		"a table of any breadth": []byte("2024-03-14,-1.00" + strings.Repeat(",x", 10_000)),
	} {
		_, err := parser.Parse(data, statement.ParseOptions{})
		var parseErr *statement.ParseError
		require.ErrorAs(t, err, &parseErr, name)
		assert.True(t, parseErr.TooLarge, name)
	}
}

func TestParse_BoundsMemory(t *testing.T) {
	const (
		mebibyte     = 1 << 20
		entryStart   = "<Document><BkToCstmrStmt><Ntry><Amt Ccy='EUR'>1</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2024-03-14</Dt></BookgDt><NtryDtls>"
		entryEnd     = "</NtryDtls></Ntry></BkToCstmrStmt></Document>"
		tableStart   = "Date,Text,Amount,Tags\n2024-03-14,Shop,-1.00,\n"
		tooManyItems = "more than 2000000 splits, tags"
	)
	repeat := strings.Repeat
	var tags strings.Builder
	for i := range 150 {
		fmt.Fprintf(&tags, "%02x;", i)
	}
	for _, c := range []struct {
		name          string
		build         func() string
		expectedError string
		maxMebibytes  uint64
	}{
		{"XML: one huge tag", func() string { return "<?xml?><a" + repeat(` b=""`, 2_000_000) + "/>" }, "more than 1 MiB", 64},
		{"XML: nested namespaces", func() string { return "<?xml?>" + repeat("<a"+repeat(` xmlns=""`, 20_000)+">", 60) }, "more than 256 attributes", 32},
		{"CAMT: details of one entry", func() string { return entryStart + repeat("<TxDtls/>", 400_000) + entryEnd }, "", 16},
		{"CAMT: remittance lines", func() string {
			return entryStart + "<TxDtls><RmtInf>" + repeat("<Ustrd/>", 400_000) + "</RmtInf></TxDtls>" + entryEnd
		}, "", 8},
		{"OFX: securities", func() string { return "<OFX>" + repeat("<MFINFO></X>", statement.MaxItems+2) }, tooManyItems, 48},
		{"QIF: split lines", func() string {
			return "!Type:Bank\n" + repeat("D3/14/2024\nT1\n"+repeat("$1\n", 99)+"^\n", statement.MaxItems/99)
		}, tooManyItems, 256},
		{"CSV: tags", func() string {
			var text strings.Builder
			for i := range statement.MaxItems / 150 {
				fmt.Fprintf(&text, "2024-03-14,Shop,-1.00,%sz%d\n", tags.String(), i)
			}
			return tableStart + text.String()
		}, tooManyItems, 128},
		{"CSV: one huge cell", func() string { return tableStart + repeat("a1", 4*mebibyte) + "\n" }, "", 24},
	} {
		t.Run(c.name, func(t *testing.T) { statementtest.AssertBoundedMemory(t, c.build(), c.expectedError, c.maxMebibytes) })
	}
}
