package ledger

import (
	"crypto/aes"
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// A position is a transaction's primary key: 22 bits of ledger, 16 of date and
// 25 of sequence. One ledger's rows for any dates are therefore one range of
// keys, in the table and in every index, already in the order that lists use.
const (
	sequenceBits = 25
	dayBits      = 16
	maxSequence  = 1<<sequenceBits - 1
	maxLedgerNum = 1<<(63-dayBits-sequenceBits) - 1
	// Shifting a position right by periodShift yields its ledger and 32-day period, the first column of some indexes.
	periodShift = sequenceBits + 5
)

var firstDay = money.MinDate.Time()

func encodePosition(ledgerNum int64, date money.Date, sequence int64) int64 {
	day := int64(date.Time().Sub(firstDay) / (24 * time.Hour))
	return ledgerNum<<(dayBits+sequenceBits) | day<<sequenceBits | sequence
}

func decodeDate(position int64) money.Date {
	day := position >> sequenceBits & (1<<dayBits - 1)
	return money.DateOf(firstDay.Add(time.Duration(day) * 24 * time.Hour))
}

// getPositionRange returns the lowest and highest position of the dates start to end. An empty date means no bound.
func (v *View) getPositionRange(start, end money.Date) (low, high int64) {
	if end == "" {
		end = money.MaxDate
	}
	if start > money.MaxDate || end < money.MinDate {
		return 1, 0
	}
	return encodePosition(v.num, max(start, money.MinDate), 0), encodePosition(v.num, min(end, money.MaxDate), maxSequence)
}

// Cursor returns the pagination cursor for the rows after t. It is encrypted, because gaps in the sequence would disclose the
// number of excluded rows.
func (v *View) Cursor(t *Transaction) string {
	var block [aes.BlockSize]byte
	binary.BigEndian.PutUint64(block[:], uint64(t.stored.position))
	binary.BigEndian.PutUint64(block[8:], uint64(v.num))
	v.store.cursors.Encrypt(block[:], block[:])
	return base64.RawURLEncoding.EncodeToString(block[:])
}

func (v *View) decodeCursor(cursor string) (int64, error) {
	block, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(block) != aes.BlockSize {
		return 0, api.InvalidCursor()
	}
	v.store.cursors.Decrypt(block, block)
	if int64(binary.BigEndian.Uint64(block[8:])) != v.num {
		return 0, api.InvalidCursor()
	}
	return int64(binary.BigEndian.Uint64(block)), nil
}
