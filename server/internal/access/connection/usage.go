package connection

import (
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// RateWindow is the period of a rate limit. A window starts with the first call after the previous window ended.
const RateWindow = time.Minute

// Usage is a connection's call count in its latest window.
type Usage struct {
	WindowStart time.Time
	Calls       int
	LastUsedAt  *time.Time
}

// GetCallCount returns the call count at now, which is 0 once the window has ended.
func (u Usage) GetCallCount(now time.Time) int {
	if now.Sub(u.WindowStart) >= RateWindow {
		return 0
	}
	return u.Calls
}

// NewLimitError returns the error for a call over limit, with the seconds from now until the window ends.
func (u Usage) NewLimitError(limit int, now time.Time) *api.Error {
	retrySeconds := max(1, int((u.WindowStart.Add(RateWindow).Sub(now)+time.Second-1)/time.Second))
	return api.Errorf(api.CodeRateLimited, "This connection is limited to %d calls a minute. Try again in %d seconds.", limit, retrySeconds).
		With("retry_after_seconds", retrySeconds)
}

// IncrementCalls adds calls to the current window of connection id and returns the new usage. A single statement makes it atomic
// across replicas.
func IncrementCalls(tx *gorm.DB, id string, calls int) (Usage, error) {
	now := tx.NowFunc()
	expiredStart := now.Add(-RateWindow)
	usage := Usage{LastUsedAt: &now}
	err := tx.Raw(`
		UPDATE connection_usage SET
			calls = CASE WHEN window_start <= ? THEN 0 ELSE calls END + ?,
			window_start = CASE WHEN window_start <= ? THEN ? ELSE window_start END,
			last_used_at = ?
		WHERE connection_id = ? RETURNING calls, window_start`,
		expiredStart, calls, expiredStart, now, now, id).Row().Scan(&usage.Calls, &usage.WindowStart)
	return usage, err
}
