package xls_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// pack concatenates the little-endian encodings of values.
func pack(values ...any) (data []byte) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			value = []byte(text)
		}
		data, _ = binary.Append(data, binary.LittleEndian, value) // every value has a fixed size
	}
	return data
}

func buildRecord(recordType uint16, values ...any) []byte {
	data := pack(values...)
	return pack(recordType, uint16(len(data)), data)
}

func buildCell(recordType, row, column uint16, values ...any) []byte {
	return buildRecord(recordType, row, column, uint16(0), pack(values...))
}

// buildStream returns a Workbook stream with the given global records and one sheet.
func buildStream(globals []byte, cells ...[]byte) []byte {
	start := buildRecord(0x0809, uint16(0x0600), uint16(0))
	end := buildRecord(0x000A)
	buildGlobals := func(offset int) []byte {
		return pack(start, buildRecord(0x0085, uint32(offset), uint16(0), "\x01\x00A"), globals, end)
	}
	return pack(buildGlobals(len(buildGlobals(0))), start, slices.Concat(cells...), end)
}

// buildContainer returns a compound file with one stream: a FAT sector, a directory sector, and then the data.
func buildContainer(name string, stream []byte) []byte {
	const sectorBytes, minStreamBytes, endOfChain, free = 512, 4096, 0xFFFFFFFE, 0xFFFFFFFF
	stream = append(stream[:min(len(stream), 100*sectorBytes):len(stream)], make([]byte, minStreamBytes)...)
	sectorCount := len(stream) / sectorBytes
	fat := slices.Repeat([]uint32{free}, sectorBytes/4)
	for i := range 2 + sectorCount {
		fat[i] = uint32(i + 1)
	}
	fat[0], fat[1], fat[1+sectorCount] = 0xFFFFFFFD, endOfChain, endOfChain
	buildEntry := func(name string, kind uint8, child, start uint32, size int) []byte {
		var units [32]uint16
		copy(units[:], utf16.Encode([]rune(name)))
		return pack(units, uint16(2*len(name)+2), kind, uint8(1), []uint32{free, free, child}, [36]byte{}, start, uint64(size))
	}
	header := pack("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", [16]byte{}, []uint16{0x3E, 3, 0xFFFE, 9, 6, 0, 0, 0},
		[]uint32{0, 1, 1, 0, minStreamBytes, endOfChain, 0, endOfChain, 0, 0}, slices.Repeat([]uint32{free}, 108))
	return pack(header, fat, buildEntry("Root Entry", 5, 1, endOfChain, 0), buildEntry(name, 2, free, 2, sectorCount*sectorBytes), [256]byte{}, stream)
}

// The last shared string has formatting runs, and continues in a second record with two-byte characters.
var sharedStrings = pack(
	buildRecord(0x00FC, uint32(4), uint32(4), "\x04\x00\x00Date", "\x04\x00\x00Text", "\x06\x00\x00Amount", "\x06\x00\x08\x01\x00Caf\xe9"),
	buildRecord(0x003C, uint8(1), utf16.Encode([]rune(" 円")), uint32(0)),
)

// Serial date 45365 is 2024-03-14.
var sheetCells = [][]byte{
	buildCell(0x00FD, 0, 0, uint32(0)), buildCell(0x00FD, 0, 1, uint32(2)), buildCell(0x00FD, 0, 2, uint32(1)),
	buildCell(0x0203, 1, 0, 45365.0), buildCell(0x0203, 1, 1, -15.489999999999998), buildCell(0x00FD, 1, 2, uint32(3)),
	buildCell(0x00BD, 4, 0, int32(45366<<2|2), uint16(0), int32(-4210<<2|3), uint16(1)), buildCell(0x0204, 4, 2, "\x03\x00\x00Bus"),
	buildCell(0x027E, 3, 0, uint32(math.Float64bits(45367)>>32)), buildCell(0x0006, 3, 1, -2.5),
	buildCell(0x0006, 3, 2, uint64(0xFFFF)<<48), buildRecord(0x0207, "\x04\x00\x00Taxi"),
}

func TestReadSheets_AllCellTypes(t *testing.T) {
	file := statementtest.Parse(t, string(buildContainer("Workbook", buildStream(sharedStrings, sheetCells...))))
	assert.Equal(t, statement.XLS, file.Format)
	assert.Equal(t, []statement.Row{
		{Line: 2, Date: "2024-03-14", Amount: statementtest.NewUSD(-1549), Description: "Café 円"},
		{Line: 4, Date: "2024-03-16", Amount: statementtest.NewUSD(-250), Description: "Taxi"},
		{Line: 5, Date: "2024-03-15", Amount: statementtest.NewUSD(-4210), Description: "Bus"},
	}, file.Accounts[0].Rows)
}

func TestReadSheets_1904DateSystem(t *testing.T) {
	file := statementtest.Parse(t, string(buildContainer("Workbook", buildStream(pack(buildRecord(0x0022, uint16(1)), sharedStrings), sheetCells...))))
	assert.EqualValues(t, "2028-03-15", file.Accounts[0].Rows[0].Date, "1462 days later")
}

func TestReadSheets_RejectsUnreadableWorkbook(t *testing.T) {
	valid := buildStream(sharedStrings, sheetCells...)
	for _, c := range []struct {
		data     []byte
		expected string
	}{
		{buildContainer("Workbook", buildStream(buildRecord(0x002F))), "password"},
		{buildContainer("EncryptedPackage", nil), "password"},
		{buildContainer("Book", buildRecord(0x0809, uint16(0x0500))), "older than Excel 97"},
		{buildContainer("WordDocument", nil), "damaged"},
		{buildContainer("Workbook", valid[:len(valid)-4]), "damaged"},
		{buildContainer("Workbook", valid)[:1500], "damaged"},
		{buildContainer("Workbook", buildStream(nil, sheetCells...)), "damaged"},
		{buildContainer("Workbook", buildStream(bytes.Repeat(buildRecord(0x0085, uint32(1), uint16(0), "\x01\x00A"), 50))), "more than 50 sheets"},
	} {
		_, err := parser.Parse(c.data, statement.ParseOptions{})
		require.ErrorContains(t, err, c.expected)
	}
}

func FuzzXLS(f *testing.F) {
	f.Add(buildStream(sharedStrings, sheetCells...), uint16(0), []byte{})
	f.Fuzz(func(t *testing.T, stream []byte, offset uint16, patch []byte) {
		data := buildContainer("Workbook", stream)
		copy(data[8+offset%1528:], patch) // damages the header, the FAT or the directory
		statementtest.CheckInvariants(t, data, byte(offset))
	})
}
