package review

import (
	"encoding/json"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/ledger"
)

// changeKind is the kind of the undo record of a resolution.
const changeKind = "review_item"

type itemRecord struct {
	ID         string
	UserID     string
	Kind       Kind
	Details    Item `gorm:"serializer:json"`
	Resolution string
}

func (itemRecord) TableName() string { return "review_items" }

// Add stores open items of kind, whose Source has no Compute function. It skips an item whose Key is already stored, open or resolved.
func Add(v *ledger.View, kind Kind, items ...Item) error {
	const recordsPerStatement = 100
	if len(items) == 0 {
		return nil
	}
	records := make([]itemRecord, len(items))
	for i, item := range items {
		records[i] = itemRecord{ID: deriveID(v.UserID, kind, item.Key), UserID: v.UserID, Kind: kind, Details: item}
	}
	return v.DB.Tx().Clauses(clause.OnConflict{DoNothing: true}).CreateInBatches(records, recordsPerStatement).Error
}

// loadStoredItems returns the open stored items of sources whose accounts and transactions v can see.
func loadStoredItems(v *ledger.View, sources map[Kind]Source) (items []Item, err error) {
	var records []itemRecord
	if err := v.DB.UserQuery().Where("resolution = ''").Find(&records).Error; err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(record itemRecord) bool {
		source, isListed := sources[record.Kind]
		return !isListed || source.Compute != nil
	})
	var transactionIDs []string
	for _, record := range records {
		transactionIDs = append(transactionIDs, record.Details.TransactionIDs...)
	}
	rowsByID, err := v.TransactionsByID(transactionIDs...)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		item := record.Details
		item.ID = record.ID
		item.Kind = record.Kind
		rows := selectRows(rowsByID, item.TransactionIDs)
		isOpen := sources[item.Kind].IsOpen
		if len(rows) == len(item.TransactionIDs) && resolveAccounts(v, item.AccountIDs) && (isOpen == nil || isOpen(item, rows)) {
			items = append(items, item)
		}
	}
	return items, nil
}

// selectRows returns the rows with ids that are in rowsByID, in the order of ids.
func selectRows(rowsByID map[string]*ledger.Transaction, ids []string) (rows []*ledger.Transaction) {
	for _, id := range ids {
		if row := rowsByID[id]; row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// resolveAccounts replaces each of ids with the id of the account that it was merged into. It reports whether v can see them all.
func resolveAccounts(v *ledger.View, ids []string) bool {
	for i, id := range ids {
		account, err := v.ResolveAccount(id)
		if err != nil {
			return false
		}
		ids[i] = account.ID
	}
	return true
}

// loadResolvedIDs returns the set of the ids of the user's resolved items.
func loadResolvedIDs(v *ledger.View) (map[string]bool, error) {
	var ids []string
	err := v.DB.UserQuery().Model(&itemRecord{}).Where("resolution <> ''").Pluck("id", &ids).Error
	isResolved := make(map[string]bool, len(ids))
	for _, id := range ids {
		isResolved[id] = true
	}
	return isResolved, err
}

// resolutionState is an item in an undo record.
type resolutionState struct {
	Resolution string `json:"resolution"`
}

func saveResolution(v *ledger.View, item Item, resolution string) error {
	upsert := clause.OnConflict{Columns: []clause.Column{{Name: "id"}}, DoUpdates: clause.AssignmentColumns([]string{"resolution"})}
	if err := v.DB.Tx().Clauses(upsert).Create(&itemRecord{ID: item.ID, UserID: v.UserID, Kind: item.Kind, Resolution: resolution}).Error; err != nil {
		return err
	}
	return v.Record(ledger.Change{Kind: changeKind, ID: item.ID, Before: resolutionState{}, After: resolutionState{resolution}})
}

// Restorers returns the restorer that reopens a resolved item. The changes that the resolution made have their own undo records.
func Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{changeKind: {GetState: getResolutionState, Restore: reopenItem}}
}

func getResolutionState(v *ledger.View, id string) (any, error) {
	var records []itemRecord
	if err := v.DB.UserQuery().Where("id = ?", id).Find(&records).Error; err != nil || len(records) == 0 {
		return nil, err
	}
	return resolutionState{records[0].Resolution}, nil
}

func reopenItem(v *ledger.View, id string, _ json.RawMessage) error {
	return v.DB.UserQuery().Model(&itemRecord{}).Where("id = ?", id).Update("resolution", "").Error
}
