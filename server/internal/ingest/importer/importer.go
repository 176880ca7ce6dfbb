// Package importer imports statements and bank feeds into a ledger. It finds their accounts, separates new rows from existing ones
// with package dedupe, and adds the new rows atomically.
package importer

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// ErrTooLarge rejects a file before all of it is read.
var ErrTooLarge = api.Errorf(api.CodeTooLarge, "Nothing was imported: the file is larger than %d MiB. Export a shorter period.", statement.MaxBytes>>20)

// Importer imports statements and feeds.
type Importer struct {
	db      *database.DB
	ledgers *ledger.Store
	keys    secret.Keys
	memory  MemoryBudget
	// loadFeedCoverage returns the date range that each bank feed has fetched, by account id.
	loadFeedCoverage func(*ledger.View) (map[string]dedupe.FeedCoverage, error)
}

// New returns an Importer.
func New(db *database.DB, ledgers *ledger.Store, keys secret.Keys, memory MemoryBudget, loadFeedCoverage func(*ledger.View) (map[string]dedupe.FeedCoverage, error)) *Importer {
	return &Importer{db: db, ledgers: ledgers, keys: keys, memory: memory, loadFeedCoverage: loadFeedCoverage}
}

// Options are the user's optional settings for one file.
type Options struct {
	statement.ParseOptions
	// Account is an account's id or name. A name that no account has creates one.
	Account string
	// Type and Currency describe a new account.
	Type     ledger.AccountType
	Currency string
	// Balance is a decimal, at the end of AsOf or else of today.
	Balance string
	AsOf    money.Date
	// OpeningBalance and ClosingBalance are decimals. If set, the file is rejected unless its posted rows lead from one to the other.
	OpeningBalance, ClosingBalance string
}

// Request describes one file to import.
type Request struct {
	Viewer ledger.Viewer
	// ID, if set, makes a repeated request return the first one's result.
	ID       string
	FileName string
	Data     []byte
	Options
	DryRun bool
	// Progress, if set, is called with the number of rows written so far, new or matched.
	Progress func(done, total int)
}

// Report describes what an import did or, in a dry run, would do.
type Report struct {
	api.Import
	// Sample contains the first rows as parsed.
	Sample []SampleRow
}

// Import imports a file. It returns a *statement.AmbiguityError if an option is required, and an *api.Error for any other
// rejection.
func (im *Importer) Import(ctx context.Context, req Request) (Report, error) {
	if earlier, err := im.findPreviousImport(ctx, req); earlier != nil || err != nil {
		return Report{Import: earlier.getResult()}, err
	}
	ctx, release, err := im.memory.Reserve(ctx, req.Viewer.UserID, parser.GetUnpackedSize(req.Data))
	if err != nil {
		return Report{}, err
	}
	defer release()
	file, err := im.parseFile(ctx, req)
	if err != nil {
		return Report{}, err
	}
	if req.Viewer.Privacy.Hides(api.FieldBalance) {
		removeBalances(file)
	}
	req.Data = nil // a large file's bytes can now be freed

	var p *plan
	makePlan := func(v *ledger.View) (err error) {
		p, err = im.planFile(v, file, req.Options)
		return err
	}
	if req.DryRun {
		if err := im.ledgers.Read(ctx, ledger.Owner(req.Viewer.UserID), makePlan); err != nil {
			return Report{}, err
		}
		report := p.buildReport(file)
		report.DryRun = true
		return report, nil
	}

	batch, err := im.ledgers.BeginBatch(ctx, req.Viewer.UserID)
	if err != nil {
		return Report{}, err
	}
	defer batch.Close(ctx)
	// A concurrent request with the same ID has finished by now.
	if earlier, err := im.findPreviousImport(ctx, req); earlier != nil || err != nil {
		return Report{Import: earlier.getResult()}, err
	}
	if err := batch.Read(ctx, makePlan); err != nil {
		return Report{}, err
	}
	var report Report
	req.ID = cmp.Or(req.ID, database.NewID())
	err = im.applyPlan(ctx, batch, p, req.Progress, func(v *ledger.View) error {
		report = p.buildReport(file)
		report.ID = req.ID
		return saveRecord(v, req, batch.Num, file, p, report.Import)
	})
	return report, err
}

// FeedMarginDays is the required overlap between a feed's consecutive requests. A row in the first days of a request may be one
// that a file dates earlier, so it is deferred to the request for the earlier dates.
const FeedMarginDays = dedupe.MaxShiftDays

// Feed is the result of one request to a bank feed, for an existing account.
type Feed struct {
	AccountID string
	Statement *statement.Account
	dedupe.FeedRequest
}

// ImportFeed imports a bank feed's rows, using the same matcher as Import.
func (im *Importer) ImportFeed(ctx context.Context, userID string, feed Feed) (api.ImportCounts, error) {
	ctx, release, err := im.memory.Reserve(ctx, userID, int64(len(feed.Statement.Rows))*feedRowBytes)
	if err != nil {
		return api.ImportCounts{}, err
	}
	defer release()
	batch, err := im.ledgers.BeginBatch(ctx, userID)
	if err != nil {
		return api.ImportCounts{}, err
	}
	defer batch.Close(ctx)
	var p *plan
	err = batch.Read(ctx, func(v *ledger.View) (err error) {
		p, err = im.planFeed(v, feed)
		return err
	})
	if err != nil {
		return api.ImportCounts{}, err
	}
	if err := im.applyPlan(ctx, batch, p, nil, func(*ledger.View) error { return nil }); err != nil {
		return api.ImportCounts{}, err
	}
	return p.sumCounts(), nil
}

// applyPlan stages the rows of p, then publishes them in one transaction that also makes p's other changes and runs finish.
func (im *Importer) applyPlan(ctx context.Context, batch *ledger.Batch, p *plan, progress func(done, total int), finish func(*ledger.View) error) error {
	if err := batch.Write(ctx, p.prepare); err != nil {
		return err
	}
	done, total := 0, p.sumCounts().Added
	for _, accountPlan := range p.accountPlans {
		total += len(accountPlan.matches)
	}
	write := func(rows int, fn func(*ledger.View) error) error {
		err := batch.Write(ctx, fn)
		done += rows
		if err == nil && progress != nil {
			progress(done, total)
		}
		return err
	}
	if err := p.stageSourceRecords(batch.Num, write); err != nil {
		return err
	}
	if err := p.stageRows(write); err != nil {
		return err
	}
	err := batch.Publish(ctx, func(v *ledger.View) error {
		if err := p.publish(v, batch.Num); err != nil {
			return err
		}
		return finish(v)
	})
	if err != nil || p.first == "" || p.sumCounts().Added+p.sumCounts().Updated == 0 {
		return err
	}
	// The rows are published, so a failure here is not a failed import. The next import pairs them.
	if _, err := transfer.PairRows(context.WithoutCancel(ctx), im.ledgers, p.userID, p.first, p.last); err != nil {
		slog.WarnContext(ctx, "pair transfers after an import", "error", err)
	}
	return nil
}
