// Package htmltable reads the tables of an HTML document, which many banks export with the extension .xls.
package htmltable

import (
	"encoding/csv"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/delimited"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
)

const maxTokenBytes = 1 << 20

// converter writes the rows of all tables as CSV, which takes less memory than their cells would.
type converter struct {
	output strings.Builder
	writer *csv.Writer
	cells  []string
	text   []byte // of the open cell
	isOpen bool   // a cell or a heading is open
	spans  [statement.MaxColumns + 1]rowSpan
	// columnSpan and rowSpan are the attributes of the open cell.
	columnSpan, rowSpan int
	inScript            bool
	hasTable            bool
}

// rowSpan is a cell that extends into the following rows.
type rowSpan struct {
	remainingRows int
	text          string
}

// ReadTables returns one source with the headings and the table rows of document, in order. Banks use separate tables
// for titles, pages and totals, which package table already distinguishes. Line numbers are row numbers.
func ReadTables(document string) ([]table.Source, error) {
	c := &converter{}
	c.writer = csv.NewWriter(&c.output)
	maxBytes := statement.MaxExpandedBytes(int64(len(document)))
	tokens := html.NewTokenizer(strings.NewReader(document))
	tokens.SetMaxBuf(maxTokenBytes)
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken && c.isOpen && !c.inScript {
			c.appendText(tokens.Text())
		} else if kind == html.StartTagToken || kind == html.EndTagToken || kind == html.SelfClosingTagToken {
			c.handleTag(tokens, kind != html.EndTagToken)
		}
		if err := statement.CheckColumnCount(len(c.cells)); err != nil {
			return nil, err
		}
		if int64(c.output.Len()) > maxBytes {
			return nil, statement.NewTooLargeError("the web page's tables have more than %d MiB of text; export a shorter period", maxBytes>>20)
		}
	}
	if errors.Is(tokens.Err(), html.ErrBufferExceeded) {
		return nil, statement.NewTooLargeError("the web page has a tag or a text of more than %d MiB", maxTokenBytes>>20)
	}
	if !c.hasTable {
		return nil, statement.NewParseError(0, "this is a web page with no table; download the statement itself")
	}
	c.endRow()
	c.writer.Flush()
	source := delimited.NewSource(c.output.String(), ',')
	source.Format = statement.HTML
	return []table.Source{source}, nil
}

func (c *converter) appendText(text []byte) {
	if len(c.text) == 0 || c.text[len(c.text)-1] == ' ' { // indentation must not fill the cell
		text = []byte(strings.TrimLeftFunc(string(text), statement.IsBlank))
	}
	c.text = append(c.text, text[:min(len(text), statement.MaxRawTextBytes-len(c.text))]...)
}

// handleTag needs no stack of elements, because the end tags of cells and rows are optional.
func (c *converter) handleTag(tokens *html.Tokenizer, isStart bool) {
	switch name, hasAttributes := tokens.TagName(); string(name) {
	case "table":
		c.hasTable = true
		c.endRow()
		clear(c.spans[:])
	case "tr":
		c.endRow()
	case "td", "th":
		c.endCell()
		c.isOpen = isStart
		for hasAttributes {
			var key, value []byte
			key, value, hasAttributes = tokens.TagAttr()
			count, _ := strconv.Atoi(string(value))
			switch string(key) {
			case "colspan":
				c.columnSpan = count
			case "rowspan":
				c.rowSpan = count
			}
		}
	case "caption", "h1", "h2", "h3", "h4":
		if len(c.cells) == 0 { // otherwise it is within a cell
			c.endRow()
			c.isOpen = isStart
		}
	case "script", "style":
		c.inScript = isStart
	case "br", "p", "div", "li":
		c.appendText([]byte(" "))
	}
}

func (c *converter) endCell() {
	if c.isOpen {
		c.appendSpannedCells()
		text := statement.CleanText(string(c.text))
		for range min(max(c.columnSpan, 1), max(statement.MaxColumns-len(c.cells), 1)) {
			span := rowSpan{remainingRows: max(c.rowSpan, 1) - 1}
			if span.remainingRows > 0 && field.IsDate(text) { // a date applies to each row, but an amount must count once
				span.text = text
			} else if span.remainingRows > 0 && field.IsMoney(text) { // the following rows only continue this one
				for column := range c.spans {
					c.spans[column].text = ""
				}
			}
			c.spans[min(len(c.cells), statement.MaxColumns)] = span
			c.cells = append(c.cells, text)
			text = ""
		}
	}
	c.text = c.text[:0]
	c.isOpen = false
	c.columnSpan, c.rowSpan = 0, 0
}

// appendSpannedCells appends the cells of earlier rows that extend into the next columns of this one.
func (c *converter) appendSpannedCells() {
	for len(c.cells) < statement.MaxColumns && c.spans[len(c.cells)].remainingRows > 0 {
		span := &c.spans[len(c.cells)]
		span.remainingRows--
		c.cells = append(c.cells, span.text)
	}
}

func (c *converter) endRow() {
	c.endCell()
	if len(c.cells) == 0 {
		return
	}
	for column := len(c.cells); column < len(c.spans); column++ {
		c.spans[column].remainingRows = max(c.spans[column].remainingRows-1, 0)
	}
	_ = c.writer.Write(c.cells) // a strings.Builder cannot fail
	c.cells = c.cells[:0]
}
