package xls

import (
	"math"
	"strconv"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
)

// The types of the records that are read.
const (
	recordFormula    = 0x0006
	recordEOF        = 0x000A
	recordDate1904   = 0x0022
	recordFilePass   = 0x002F
	recordContinue   = 0x003C
	recordBoundSheet = 0x0085
	recordMulRK      = 0x00BD
	recordRString    = 0x00D6
	recordSST        = 0x00FC
	recordLabelSST   = 0x00FD
	recordNumber     = 0x0203
	recordLabel      = 0x0204
	recordString     = 0x0207
	recordRK         = 0x027E
	recordBOF        = 0x0809
)

const (
	versionBIFF8 = 0x0600
	maxCells     = 4_000_000 // cells and shared strings in total
)

// workbook accumulates the content of a stream of records.
type workbook struct {
	recordReader
	epoch         time.Time
	sharedStrings []string
	sheets        []*sheet
	sheetAt       map[int]*sheet // by the offset of its BOF record
	current       *sheet
	depth         int  // of BOF records; a chart is nested in its sheet
	formula       cell // the position of the last formula, whose text follows in a String record
	cellCount     int
}

func parseWorkbook(stream []byte) (*workbook, error) {
	w := &workbook{recordReader: recordReader{stream: stream}, epoch: field.SpreadsheetEpoch, sheetAt: map[int]*sheet{}}
	for {
		offset := w.offset
		recordType, ok := w.nextRecord()
		if !ok || (w.depth == 0 && recordType != recordBOF) { // the stream is padded after the last sheet
			break
		}
		if err := w.handleRecord(recordType, offset); err != nil {
			return nil, err
		}
		switch {
		case w.failed:
			return nil, newDamagedError()
		case w.cellCount > maxCells:
			return nil, statement.NewTooLargeError("the workbook has more than %d cells; save it as CSV or export a shorter period", maxCells)
		}
	}
	if w.depth > 0 || len(w.sheets) == 0 || len(w.sheetAt) > 0 {
		return nil, newDamagedError()
	}
	return w, nil
}

func (w *workbook) handleRecord(recordType, offset int) error {
	switch recordType {
	case recordBOF:
		if w.readUint(2) != versionBIFF8 && offset == 0 {
			return newVersionError()
		}
		w.depth++
		if w.depth == 1 {
			w.current = w.sheetAt[offset]
			delete(w.sheetAt, offset)
		}
	case recordEOF:
		w.depth--
	case recordFilePass:
		return newPasswordError()
	case recordDate1904:
		if w.readUint(2) == 1 {
			w.epoch = field.SpreadsheetEpoch1904
		}
	case recordBoundSheet:
		start := w.readUint(4)
		s := &sheet{visible: w.readUint(1)&3 == 0}
		isWorksheet := w.readUint(1) == 0
		s.name = w.readString(w.readUint(1))
		if isWorksheet {
			w.sheets = append(w.sheets, s)
			w.sheetAt[start] = s
		}
		return statement.CheckSheetCount(len(w.sheets))
	case recordSST:
		w.skip(4) // the number of references
		for count := w.readUint(4); count > 0 && w.hasData() && !w.failed && w.cellCount <= maxCells; count-- {
			w.sharedStrings = append(w.sharedStrings, w.readString(w.readUint(2)))
			w.cellCount++
		}
	case recordString:
		w.addCell(w.formula, w.readString(w.readUint(2)))
	case recordLabelSST, recordLabel, recordRString, recordNumber, recordRK, recordMulRK, recordFormula:
		w.readCell(recordType)
	}
	return nil
}

func (w *workbook) readCell(recordType int) {
	position := cell{row: int32(w.readUint(2)), column: int32(w.readUint(2))} // 16-bit values
	w.skip(2)                                                                 // the cell's format
	switch recordType {
	case recordLabelSST:
		index := w.readUint(4)
		if index >= len(w.sharedStrings) {
			w.failed = true
			return
		}
		w.addCell(position, w.sharedStrings[index])
	case recordLabel, recordRString:
		w.addCell(position, w.readString(w.readUint(2)))
	case recordNumber, recordFormula:
		bits := w.readBits(8)
		w.formula = position
		if bits>>48 != 0xFFFF { // otherwise the result is a text, a Boolean or an error
			w.addCell(position, formatNumber(math.Float64frombits(bits)))
		}
	case recordRK, recordMulRK:
		w.addCell(position, formatNumber(decodeRK(w.readBits(4))))
		for recordType == recordMulRK && len(w.data) >= 6 {
			w.skip(2)
			position.column++
			w.addCell(position, formatNumber(decodeRK(w.readBits(4))))
		}
	}
}

func (w *workbook) addCell(position cell, text string) {
	if position.column >= statement.MaxColumns { // also the limit of the format
		w.failed = true
	} else if text != "" && w.current != nil && w.depth == 1 {
		w.cellCount++
		position.text = text
		w.current.cells = append(w.current.cells, position)
	}
}

// decodeRK decodes an RkNumber. Its upper 30 bits are a signed integer if bit 1 is set, and otherwise the upper bits of
// a float64. Bit 0 divides the value by 100.
func decodeRK(bits uint64) float64 {
	value := math.Float64frombits(bits &^ 3 << 32)
	if bits&2 != 0 {
		value = float64(int32(bits) >> 2) // the conversion extends the sign
	}
	if bits&1 != 0 {
		value /= 100
	}
	return value
}

func formatNumber(value float64) string {
	if magnitude := math.Abs(value); magnitude > 1e20 || (magnitude < 1e-10 && magnitude != 0) { // these have hundreds of digits
		return strconv.FormatFloat(value, 'E', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
