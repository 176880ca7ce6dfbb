package xls

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

const recordHeaderBytes = 4

// recordReader reads the fields of BIFF records. A read proceeds into the Continue records that follow a record.
type recordReader struct {
	stream []byte
	offset int    // of the next record
	data   []byte // the unread part of the current record
	failed bool   // a read went beyond its record
}

// nextRecord advances to the next record and returns its type. It returns false if no complete record remains.
func (r *recordReader) nextRecord() (recordType int, ok bool) {
	rest := r.stream[r.offset:]
	if len(rest) < recordHeaderBytes {
		return 0, false
	}
	end := recordHeaderBytes + int(binary.LittleEndian.Uint16(rest[2:]))
	if end > len(rest) {
		return 0, false
	}
	r.data = rest[recordHeaderBytes:end]
	r.offset += end
	return int(binary.LittleEndian.Uint16(rest)), true
}

// hasData reports whether the record has unread bytes, advancing to a Continue record if necessary.
func (r *recordReader) hasData() bool {
	for len(r.data) == 0 {
		rest := r.stream[r.offset:]
		if len(rest) < recordHeaderBytes || binary.LittleEndian.Uint16(rest) != recordContinue {
			return false
		}
		if _, ok := r.nextRecord(); !ok {
			return false
		}
	}
	return true
}

// readBits reads a little-endian integer of size bytes.
func (r *recordReader) readBits(size int) (value uint64) {
	for i := range size {
		if !r.hasData() {
			r.failed = true
			return 0
		}
		value |= uint64(r.data[0]) << (8 * i)
		r.data = r.data[1:]
	}
	return value
}

// readUint is readBits for a size of at most 4.
func (r *recordReader) readUint(size int) int { return int(r.readBits(size) & 0x7FFF_FFFF) }

func (r *recordReader) skip(size int) {
	for ; size > 0 && !r.failed; size-- {
		r.readBits(1)
	}
}

// readString reads the flags and the length characters of an XLUnicodeRichExtendedString, of which the other string
// types are subsets.
func (r *recordReader) readString(length int) string {
	const isWide, hasPhonetics, hasRuns = 1, 4, 8
	flags := r.readUint(1)
	trailerBytes := 0
	if flags&hasRuns != 0 {
		trailerBytes += 4 * r.readUint(2)
	}
	if flags&hasPhonetics != 0 {
		trailerBytes += r.readUint(4)
	}
	var units []uint16
	for len(units) < length && !r.failed {
		if len(r.data) == 0 { // each Continue record states the width of its characters
			flags = r.readUint(1)
		}
		units = append(units, uint16(r.readBits(1+flags&isWide))) // at most two bytes
	}
	r.skip(trailerBytes)
	return statement.CleanText(string(utf16.Decode(units)))
}
