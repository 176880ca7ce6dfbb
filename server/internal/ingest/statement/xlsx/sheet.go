package xlsx

import (
	"cmp"
	"encoding/csv"
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safexml"
)

const (
	maxSharedStrings = 4_000_000
	maxRowNumber     = 1 << 20 // the last row of a SpreadsheetML sheet
)

// escapedCharacter matches how SpreadsheetML encodes a character that XML disallows, such as _x000D_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// sharedStrings is a workbook's string table. It takes four bytes per string besides the text.
type sharedStrings struct {
	text    strings.Builder
	offsets []int32 // string i is text[offsets[i]:offsets[i+1]]
}

// readSharedStrings reads the string table in the part with the given name, which a workbook may omit.
func (a *archive) readSharedStrings(name string) (*sharedStrings, error) {
	shared := &sharedStrings{offsets: []int32{0}}
	if a.parts[name] == nil {
		return shared, nil
	}
	return shared, a.scanPart(name, func(tokens *safexml.Reader, element xml.StartElement) error {
		if element.Name.Local != "si" {
			return nil
		}
		if len(shared.offsets) > maxSharedStrings {
			return statement.NewTooLargeError("the workbook has more than %d texts; save it as CSV or export a shorter period", maxSharedStrings)
		}
		_, text, err := readContent(tokens)
		shared.text.WriteString(statement.CleanText(text))
		shared.offsets = append(shared.offsets, int32(shared.text.Len())) // at most 4,000,000 texts of 500 bytes
		return err
	})
}

// readContent consumes the rest of a cell or a shared string, and returns the content of its v element and of
// its t elements, each truncated to MaxRawTextBytes. Phonetic guides (rPh) are not part of the text.
func readContent(tokens *safexml.Reader) (value, text string, err error) {
	var valueBytes, textBytes []byte
	open := []string{"", ""} // the names of the open elements; the padding gives each a parent
	for len(open) > 1 {
		token, err := tokens.Token()
		if err != nil {
			return "", "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if name := open[len(open)-1]; name == "v" {
				valueBytes = append(valueBytes, token[:min(len(token), statement.MaxRawTextBytes-len(valueBytes))]...)
			} else if name == "t" && open[len(open)-2] != "rPh" {
				textBytes = append(textBytes, token[:min(len(token), statement.MaxRawTextBytes-len(textBytes))]...)
			}
		}
	}
	return string(valueBytes), escapedCharacter.ReplaceAllStringFunc(string(textBytes), unescapeCharacter), nil
}

func unescapeCharacter(escaped string) string {
	character, _ := strconv.Unquote(`"\u` + escaped[2:6] + `"`) // empty for a surrogate
	return character
}

// readCell consumes the cell that element starts and returns its stored value, with no number format applied.
func readCell(tokens *safexml.Reader, element xml.StartElement, shared *sharedStrings) (string, error) {
	value, text, err := readContent(tokens)
	if err != nil || value == "" || getAttribute(element, "t") != "s" {
		return statement.CleanText(cmp.Or(text, value)), err
	}
	index, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || index < 0 || index >= len(shared.offsets)-1 {
		return "", newDamagedError()
	}
	return shared.text.String()[shared.offsets[index]:shared.offsets[index+1]], nil
}

// parseColumnNumber returns the 1-based column of a cell reference such as "AB7", or 0 if it names none.
// Any column beyond MaxColumns is returned as MaxColumns+1.
func parseColumnNumber(reference string) (number int) {
	for _, letter := range strings.ToUpper(reference) {
		if 'A' <= letter && letter <= 'Z' {
			number = min(26*number+int(letter-'A')+1, statement.MaxColumns+1)
		}
	}
	return number
}

// convertSheet returns the sheet in the part with the given name as CSV of at most about maxBytes, which takes less
// memory than its cells would. Row n is on line n, so that line numbers in errors are row numbers.
func (a *archive) convertSheet(name string, shared *sharedStrings, maxBytes int64) (string, error) {
	var text strings.Builder
	var cells []string
	writer := csv.NewWriter(&text)
	rowNumber := 0
	columnNumber := 0
	endRow := func() {
		if rowNumber > 0 {
			_ = writer.Write(cells) // a strings.Builder cannot fail
		}
		rowNumber++
		columnNumber = 0
		cells = cells[:0]
	}
	err := a.scanPart(name, func(tokens *safexml.Reader, element xml.StartElement) error {
		switch element.Name.Local {
		case "row":
			declared, _ := strconv.Atoi(getAttribute(element, "r")) // optional
			if declared > maxRowNumber {
				return newDamagedError()
			}
			for endRow(); rowNumber < declared; {
				endRow()
			}
			if int64(text.Len()) > maxBytes {
				return newExpansionError(a.maxBytes)
			}
		case "c":
			columnNumber = cmp.Or(parseColumnNumber(getAttribute(element, "r")), columnNumber+1)
			cell, err := readCell(tokens, element, shared)
			if err != nil || cell == "" {
				return err
			}
			if err := statement.CheckColumnCount(columnNumber); err != nil {
				return err
			}
			for len(cells) < columnNumber {
				cells = append(cells, "")
			}
			cells[columnNumber-1] = cell
		}
		return nil
	})
	endRow()
	writer.Flush()
	return text.String(), err
}
