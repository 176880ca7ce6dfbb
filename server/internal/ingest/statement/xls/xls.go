// Package xls reads the cell values of an Excel 97-2003 workbook (BIFF8), as specified in [MS-XLS].
package xls

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/richardlehane/mscfb"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
)

// maxDirectoryBytes limits what mscfb reads to list a file's streams. Its memory is quadratic in their nesting depth.
const maxDirectoryBytes = 256 << 10

// ReadSheets returns the visible, non-empty sheets of the workbook in data.
func ReadSheets(data []byte) ([]table.Source, error) {
	stream, err := readWorkbookStream(data)
	if err != nil {
		return nil, err
	}
	w, err := parseWorkbook(stream)
	if err != nil {
		return nil, err
	}
	var sources []table.Source
	for _, s := range w.sheets {
		if s.visible && len(s.cells) > 0 {
			sources = append(sources, s.toSource(w.epoch))
		}
	}
	return sources, nil
}

func newDamagedError() error {
	return statement.NewParseError(0, "the .xls workbook is damaged; download it again, or save it as .xlsx or CSV")
}

func newPasswordError() error {
	return statement.NewParseError(0, "the workbook has a password; save it without one")
}

func newVersionError() error {
	return statement.NewParseError(0, "the workbook is older than Excel 97; save it as .xlsx or CSV")
}

// limitedReaderAt fails once more than remainingBytes have been read.
type limitedReaderAt struct {
	io.ReaderAt
	remainingBytes int
}

func (r *limitedReaderAt) ReadAt(buffer []byte, offset int64) (int, error) {
	r.remainingBytes -= len(buffer)
	if r.remainingBytes < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return r.ReaderAt.ReadAt(buffer, offset)
}

// readWorkbookStream extracts the stream of BIFF records from the compound file in data.
func readWorkbookStream(data []byte) ([]byte, error) {
	input := &limitedReaderAt{bytes.NewReader(data), maxDirectoryBytes}
	container, err := mscfb.New(input)
	if err != nil {
		return nil, newDamagedError()
	}
	streams := map[string]*mscfb.File{}
	for _, entry := range container.File {
		if len(entry.Path) == 0 {
			streams[string(bytes.ToLower([]byte(entry.Name)))] = entry
		}
	}
	entry := cmp.Or(streams["workbook"], streams["book"])
	switch {
	case streams["encryptedpackage"] != nil: // an encrypted .xlsx is also a compound file
		return nil, newPasswordError()
	case entry == nil || entry.Size < 0 || entry.Size > int64(len(data)):
		return nil, newDamagedError()
	}
	input.remainingBytes = 2 * len(data)
	stream := make([]byte, entry.Size)
	if _, err := io.ReadFull(entry, stream); err != nil {
		return nil, newDamagedError()
	}
	return stream, nil
}

type sheet struct {
	name    string
	visible bool
	cells   []cell
}

type cell struct {
	row, column int32
	text        string
}

func (s *sheet) toSource(epoch time.Time) table.Source {
	slices.SortStableFunc(s.cells, func(a, b cell) int { return cmp.Compare(a.row, b.row) })
	records := func(yield func(table.Record) bool) {
		var texts []string
		for i, c := range s.cells {
			for len(texts) <= int(c.column) {
				texts = append(texts, "")
			}
			texts[c.column] = c.text
			if i+1 < len(s.cells) && s.cells[i+1].row == c.row {
				continue
			}
			if !yield(table.Record{Line: int(c.row) + 1, Cells: texts}) {
				return
			}
			texts = texts[:0]
		}
	}
	return table.Source{Format: statement.XLS, Name: s.name, Records: records, Delimiter: ',', Epoch: epoch, StoresNumbers: true}
}
