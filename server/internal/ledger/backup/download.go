package backup

import (
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"io"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/limit"
	"github.com/finfence/finfence/shared/api"
)

// downloadsPerUser bounds the memory that one user's unfinished downloads can hold.
const downloadsPerUser = 2

// Downloads prepares exports for clients that may read them slowly.
type Downloads struct {
	ledgers *ledger.Store
	slots   *limit.Semaphore
}

// NewDownloads returns a Downloads that reads from ledgers.
func NewDownloads(ledgers *ledger.Store) *Downloads {
	return &Downloads{ledgers: ledgers, slots: limit.NewSemaphore(downloadsPerUser, 0)}
}

// Send runs export on userID's ledger, then passes the result to send. The
// export is compressed in memory meanwhile, so a paused download holds no
// database connection and leaves no unencrypted file.
func (d *Downloads) Send(ctx context.Context, userID string, export func(*ledger.View, io.Writer) error, send func(io.Reader) error) error {
	release, err := d.slots.Acquire(ctx, userID)
	if errors.Is(err, limit.ErrTimeout) {
		return api.Errorf(api.CodeUnavailable, "You are already downloading %d exports. Finish or cancel one, then try again.", downloadsPerUser)
	} else if err != nil {
		return err
	}
	defer release()

	var compressed bytes.Buffer
	compressor, _ := flate.NewWriter(&compressed, flate.BestSpeed) // fails only for an unknown level
	err = d.ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error { return export(v, compressor) })
	if err := errors.Join(err, compressor.Close()); err != nil {
		return err
	}
	return send(flate.NewReader(&compressed))
}
