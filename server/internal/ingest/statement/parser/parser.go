// Package parser detects the format of a statement file and dispatches to the package that parses it.
package parser

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/camt"
	"github.com/finfence/finfence/server/internal/ingest/statement/delimited"
	"github.com/finfence/finfence/server/internal/ingest/statement/htmltable"
	"github.com/finfence/finfence/server/internal/ingest/statement/mt940"
	"github.com/finfence/finfence/server/internal/ingest/statement/ofx"
	"github.com/finfence/finfence/server/internal/ingest/statement/qif"
	"github.com/finfence/finfence/server/internal/ingest/statement/xls"
)

// headBytes is the length of the prefix from which a text format is detected.
const headBytes = 4096

// format is one entry of a dispatch table. T is []byte for a binary format, and string for a text format.
type format[T []byte | string] struct {
	signature *regexp.Regexp
	parse     func(content T, options statement.ParseOptions) (*statement.File, error)
}

// binaryFormats are matched in order against the first bytes of the file, in upper-case hexadecimal.
var binaryFormats = []format[[]byte]{
	{regexp.MustCompile(`^D0CF11E0`), withTables(xls.ReadSheets)},
	{regexp.MustCompile(`^25504446`), rejectWith[[]byte]("a PDF cannot be imported; download the statement as CSV, OFX or CAMT.053")},
}

// textFormats are matched in order against the start of the decoded text, trimmed and in upper case.
var textFormats = []format[string]{
	{regexp.MustCompile(`^$`), rejectWith[string]("the file is empty")},
	{regexp.MustCompile(`OFXHEADER|<OFX[> ]`), ofx.Parse},
	{regexp.MustCompile(`^<(?s:.*)<(HTML|BODY|TR)[>\s]|^<(!DOCTYPE HTML|HTML|TABLE|META)`), withTables(htmltable.ReadTables)},
	{regexp.MustCompile(`^<(?:[?!]|[^>]*>\s*<)`), camt.Parse}, // XML, but not a table with a tag in its first cell
	{regexp.MustCompile(`(?m)^!(TYPE|ACCOUNT|OPTION)|^D\d.*\n(?s:.*)^\^`), qif.Parse},
	{regexp.MustCompile(`(?m)^:25[A-Z]?:(?s:.*)^:(60[FM]?|34F):`), mt940.Parse},
}

// Parse parses data in any supported format. The format is detected from the content, because banks name CSV files
// .xls and OFX files .txt. The error is a *statement.ParseError or a *statement.AmbiguityError.
func Parse(data []byte, options statement.ParseOptions) (*statement.File, error) {
	if len(data) > statement.MaxBytes {
		return nil, statement.NewTooLargeError("the file is larger than %d MiB; export a shorter period", statement.MaxBytes>>20)
	}
	if !options.IsValid() {
		return nil, statement.NewParseError(0, "the date order is dmy, mdy or ymd, the sign keep or invert, the decimal mark point or comma, and the lines to skip are numbers")
	}
	file, err := parseFile(data, options)
	if rowErr, ok := errors.AsType[*statement.ParseError](err); ok && rowErr.Skippable {
		return nil, offerSkipLines(data, options, rowErr)
	}
	return file, err
}

func parseFile(data []byte, options statement.ParseOptions) (*statement.File, error) {
	if isZip(data) {
		return parseZip(data, options, false)
	}
	magic := fmt.Sprintf("%.8X", data)
	for _, f := range binaryFormats {
		if f.signature.MatchString(magic) {
			return f.parse(data, options)
		}
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	head := strings.ToUpper(strings.TrimSpace(text[:min(len(text), headBytes)]))
	for _, f := range textFormats {
		if f.signature.MatchString(head) {
			return f.parse(text, options)
		}
	}
	return parseTable(delimited.DetectSource(text), options)
}

// rejectWith returns the parse function of a format that is recognized but not supported.
func rejectWith[T []byte | string](cause string) func(T, statement.ParseOptions) (*statement.File, error) {
	return func(T, statement.ParseOptions) (*statement.File, error) {
		return nil, &statement.ParseError{Cause: cause}
	}
}
