// Package archive parses a zip archive of statement files as one file.
package archive

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safezip"
)

// ignoredExtensions are those of the documents that banks pack with statements.
var ignoredExtensions = []string{".pdf", ".png", ".jpg", ".jpeg", ".md", ".xsl", ".xsd", ".css"}

// ParseFunc parses one file of an archive.
type ParseFunc func(data []byte, options statement.ParseOptions) (*statement.File, error)

// Parse parses each statement among entries with parse, and merges the results. maxBytes limits their total size once
// unpacked, which getUnpackedSize returns for the content of one entry.
func Parse(entries []*zip.File, maxBytes int64, getUnpackedSize func([]byte) int64, parse ParseFunc, options statement.ParseOptions) (*statement.File, error) {
	if options.SkipLines != "" {
		return nil, statement.NewParseError(0, "line numbers do not identify rows in a zip archive; unpack it and import that file alone")
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry *zip.File) bool { return !isStatementName(entry.Name) })
	if len(entries) == 0 {
		return nil, statement.NewParseError(0, "the zip archive holds no statement, and a PDF cannot be imported")
	}
	slices.SortStableFunc(entries, func(a, b *zip.File) int { return cmp.Compare(a.Name, b.Name) })
	tooLarge := statement.NewTooLargeError("the zip archive unpacks to more than %d MiB; unpack it and import its files", maxBytes>>20)
	m := newMerger(options)
	for _, entry := range entries {
		name := statement.CleanText(entry.Name)
		if safezip.GetSize(entry) > maxBytes {
			return nil, tooLarge
		}
		data, err := readEntry(entry)
		if err != nil {
			return nil, statement.NewParseError(0, "%.100q in the zip archive is damaged or has a password; unpack the archive and import its files", name)
		}
		maxBytes -= getUnpackedSize(data)
		if maxBytes < 0 {
			return nil, tooLarge
		}
		file, err := parse(data, options)
		if err != nil {
			return nil, addFileName(err, name)
		}
		if err := m.addFile(file, name); err != nil {
			return nil, err
		}
	}
	if err := m.addInactiveMembers(); err != nil {
		return nil, err
	}
	return m.finish(), nil
}

// isStatementName is false for directories, documents and the hidden files that operating systems add.
func isStatementName(name string) bool {
	base := strings.ToLower(path.Base(name))
	return !strings.HasSuffix(name, "/") && !strings.HasPrefix(base, ".") && !strings.HasPrefix(base, "readme") &&
		!slices.Contains(ignoredExtensions, path.Ext(base))
}

func readEntry(entry *zip.File) ([]byte, error) {
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }() // Read has already returned any error
	return io.ReadAll(content)
}

// addFileName returns err with the name of the entry that caused it. The result is not skippable.
func addFileName(err error, name string) error {
	cause := fmt.Sprintf("in %.100q, %v", name, err)
	if ambiguity, ok := errors.AsType[*statement.AmbiguityError](err); ok {
		return &statement.AmbiguityError{Option: ambiguity.Option, Cause: cause, Choices: ambiguity.Choices}
	}
	parseErr, ok := errors.AsType[*statement.ParseError](err)
	return &statement.ParseError{Cause: cause, TooLarge: ok && parseErr.TooLarge}
}
