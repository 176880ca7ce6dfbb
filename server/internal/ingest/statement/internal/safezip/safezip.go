// Package safezip opens a zip archive in bounded memory.
package safezip

import (
	"archive/zip"
	"bytes"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// MaxEntries limits the files of an archive.
const MaxEntries = 10_000

// Open returns the entries of the archive in data. archive/zip fails the read of an entry that exceeds its declared size.
func Open(data []byte) ([]*zip.File, error) {
	// zip.NewReader allocates for every entry of the central directory, whatever count the archive declares.
	if bytes.Count(data, []byte("PK\x01\x02")) > MaxEntries {
		return nil, statement.NewTooLargeError("the archive holds more than %d files", MaxEntries)
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, statement.NewParseError(0, "the file is a damaged workbook or zip archive; download it again")
	}
	return reader.File, nil
}

// GetSize returns the declared size of entry, or MaxBytes+1 if it is larger than MaxBytes.
func GetSize(entry *zip.File) int64 {
	return int64(min(entry.UncompressedSize64, statement.MaxBytes+1))
}
