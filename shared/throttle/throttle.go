// Package throttle limits attempts per subject in fixed time windows. The counters are database rows,
// so all replicas share them.
package throttle

import (
	"fmt"
	"net/netip"
	"time"

	"gorm.io/gorm"
)

// Table describes a table with one counter per subject. Its names are inserted into SQL and must be constants.
type Table struct {
	Name string
	// SubjectColumn is the primary key. ExpiryColumn stores the end of the subject's current window.
	SubjectColumn, CountColumn, ExpiryColumn string
	Window                                   time.Duration
}

// LimitError indicates that a subject has reached its limit for the current window.
type LimitError struct{ RetryAfter time.Duration }

func (e *LimitError) Error() string {
	return "attempt limit reached; retry after " + e.RetryAfter.String()
}

// Increment counts one attempt by subject. It returns a *LimitError if subject has already made limit
// attempts in its window. A rejected attempt changes no row, so it causes no disk write.
func (t Table) Increment(tx *gorm.DB, subject string, limit int) error {
	now := tx.NowFunc()
	result := tx.Exec(t.formatSQL(`
		INSERT INTO %[1]s AS t (%[2]s, %[3]s, %[4]s) VALUES (@subject, 1, @expiry)
		ON CONFLICT (%[2]s) DO UPDATE SET
			%[3]s = CASE WHEN t.%[4]s <= @now THEN 1 ELSE t.%[3]s + 1 END,
			%[4]s = CASE WHEN t.%[4]s <= @now THEN excluded.%[4]s ELSE t.%[4]s END
		WHERE t.%[4]s <= @now OR t.%[3]s < @limit`),
		map[string]any{"subject": subject, "now": now, "expiry": now.Add(t.Window), "limit": limit})
	if result.Error != nil || result.RowsAffected > 0 {
		return result.Error
	}
	var expiry time.Time
	if err := tx.Raw(t.formatSQL("SELECT %[4]s FROM %[1]s WHERE %[2]s = ?"), subject).Scan(&expiry).Error; err != nil {
		return err
	}
	return &LimitError{RetryAfter: expiry.Sub(now)}
}

// Decrement reverts one Increment of subject.
func (t Table) Decrement(tx *gorm.DB, subject string) error {
	return tx.Exec(t.formatSQL("UPDATE %[1]s SET %[3]s = %[3]s - 1 WHERE %[2]s = ? AND %[3]s > 0"), subject).Error
}

// DeleteExpired deletes the counters whose window has ended.
func (t Table) DeleteExpired(tx *gorm.DB) error {
	return tx.Exec(t.formatSQL("DELETE FROM %[1]s WHERE %[4]s <= ?"), tx.NowFunc()).Error
}

// formatSQL substitutes the table name and the subject, count and expiry columns for arguments 1 to 4 of format.
func (t Table) formatSQL(format string) string {
	return fmt.Sprintf(format, t.Name, t.SubjectColumn, t.CountColumn, t.ExpiryColumn)
}

// NetworkOf returns the subject under which the IP address is throttled: the /64 prefix for IPv6,
// because one host can use all of it, and otherwise address itself.
func NetworkOf(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil || ip.Unmap().Is4() {
		return address
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}
