package parser

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/archive"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safezip"
	"github.com/finfence/finfence/server/internal/ingest/statement/xlsx"
)

// isZip also matches an archive with no entries.
func isZip(data []byte) bool {
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06"))
}

// GetUnpackedSize returns the size of data or, if it is a zip archive or a workbook, the most that parsing may unpack.
func GetUnpackedSize(data []byte) int64 {
	size := int64(len(data))
	if !isZip(data) {
		return size
	}
	entries, _ := safezip.Open(data) // Parse reports the error
	var unpacked int64
	for _, entry := range entries {
		if startsWithZip(entry) {
			return max(size, statement.MaxExpandedBytes(size))
		}
		unpacked += safezip.GetSize(entry)
	}
	return max(size, min(unpacked, statement.MaxBytes))
}

// startsWithZip reports whether entry is itself a workbook, whose size is unknown until it is unpacked.
func startsWithZip(entry *zip.File) bool {
	content, err := entry.Open()
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }() // it is only read
	magic := make([]byte, 4)
	count, _ := content.Read(magic) // Parse reports the error
	return isZip(magic[:count])
}

// parseZip parses a workbook or, unless isNested, an archive of statements.
func parseZip(data []byte, options statement.ParseOptions, isNested bool) (*statement.File, error) {
	entries, err := safezip.Open(data)
	if err != nil {
		return nil, err
	}
	hasEntry := func(suffix string) bool {
		return slices.ContainsFunc(entries, func(entry *zip.File) bool { return strings.HasSuffix(strings.ToLower(entry.Name), suffix) })
	}
	switch {
	case hasEntry(".rels") || hasEntry("xl/workbook.xml"):
		return withTables(xlsx.ReadSheets)(data, options)
	case hasEntry("meta-inf/manifest.xml"):
		return nil, statement.NewParseError(0, "an OpenDocument file cannot be imported; save it as .xlsx or CSV")
	case isNested:
		return nil, statement.NewParseError(0, "a zip archive within another must be unpacked first")
	}
	parseEntry := func(content []byte, options statement.ParseOptions) (*statement.File, error) {
		if isZip(content) {
			return parseZip(content, options, true)
		}
		return parseFile(content, options)
	}
	return archive.Parse(entries, statement.MaxExpandedBytes(int64(len(data))), GetUnpackedSize, parseEntry, options)
}
