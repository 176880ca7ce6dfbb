package importer

import (
	"context"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Record is a stored import.
type Record struct {
	ID           string
	UserID       string
	BatchNum     int64
	ConnectionID string
	FileName     string
	Layout       string
	// CoveredFrom is the date of the first posted row, if there is one.
	CoveredFrom   money.Date
	Report        api.Import    `gorm:"serializer:json"`
	Reversal      reversal      `gorm:"serializer:json"`
	Corrections   corrections   `gorm:"serializer:json"`
	Cancellations cancellations `gorm:"serializer:json"`
	CreatedAt     time.Time
	UndoneAt      *time.Time
	// HasUnmarkedPairs indicates a version that paired transfers without setting Pair.IsCategoryInferred.
	HasUnmarkedPairs bool
}

// TableName implements gorm's Tabler.
func (Record) TableName() string { return "imports" }

// getResult returns the import's current report. It is empty if r is nil.
func (r *Record) getResult() (result api.Import) {
	if r != nil {
		result = r.Report
		result.Undone = r.UndoneAt != nil
	}
	return result
}

// ListRecords returns the latest limit imports, newest first.
func ListRecords(v *ledger.View, limit int) (records []Record, err error) {
	return records, v.DB.UserQuery().Omit("reversal").Order("created_at DESC, id DESC").Limit(limit).Find(&records).Error
}

// GetRecord returns the import with id.
func GetRecord(v *ledger.View, id string) (*Record, error) {
	return database.FindOne[*Record](v.DB.UserQuery().Where("id = ?", id), "import")
}

// findPreviousImport returns the import with req.ID, or nil.
func (im *Importer) findPreviousImport(ctx context.Context, req Request) (*Record, error) {
	if req.ID == "" {
		return nil, nil
	}
	var found []*Record
	if err := im.db.Query(ctx).Where("id = ? AND user_id = ?", req.ID, req.Viewer.UserID).Find(&found).Error; err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// saveRecord stores the import, in the transaction that publishes it.
func saveRecord(v *ledger.View, req Request, batchNum int64, file *statement.File, p *plan, report api.Import) error {
	for _, accountPlan := range p.accountPlans {
		if err := saveParseOptions(v, accountPlan.account.ID, req.ID, file); err != nil {
			return err
		}
	}
	record := &Record{
		ID: req.ID, UserID: v.UserID, BatchNum: batchNum, ConnectionID: req.Viewer.ConnectionID,
		FileName: p.maskText(cleanFileName(req.FileName)), Layout: hashLayout(file), CoveredFrom: p.firstPosted, Report: report, Reversal: p.reversal,
		Corrections: p.listCorrections(), Cancellations: p.listCancellations(),
	}
	if err := v.DB.Tx().Create(record).Error; err != nil {
		return err
	}
	// A connection's import is recorded as a change that its user can undo.
	asCaller := *v
	asCaller.Viewer = req.Viewer
	return asCaller.Record(ledger.Change{Kind: kindImport, ID: record.ID, After: record.getChangeState()})
}

func cleanFileName(name string) string { return money.MaskIBANsAndCards(statement.CleanText(name)) }
