package ledger

import (
	"context"
	"slices"
)

// RowVersion identifies a transaction as it was when it was read.
type RowVersion struct {
	ID      string
	Version int
}

// GetRowVersion returns the current RowVersion of t.
func (t *Transaction) GetRowVersion() RowVersion { return RowVersion{t.ID, t.Version} }

// VersionedEdit is a change to Rows that was computed from an earlier snapshot.
type VersionedEdit struct {
	Rows []RowVersion
	// Apply modifies the current transactions, which it receives in the order of Rows.
	Apply func(*View, []*Transaction)
}

// ApplyEdits saves edits in short transactions, so that a large ledger never blocks other writers. It skips
// an edit if any of its rows has changed since the snapshot, and returns the number of edits applied.
func (s *Store) ApplyEdits(ctx context.Context, userID string, edits []VersionedEdit) (appliedCount int, err error) {
	const editsPerWrite = 200
	for chunk := range slices.Chunk(edits, editsPerWrite) {
		err := s.Write(ctx, Owner(userID), func(v *View) error {
			var ids []string
			for _, edit := range chunk {
				for _, row := range edit.Rows {
					ids = append(ids, row.ID)
				}
			}
			current, err := v.TransactionsByID(ids...)
			if err != nil {
				return err
			}
			var changed []*Transaction
			for _, edit := range chunk {
				var rows []*Transaction
				for _, row := range edit.Rows {
					if t := current[row.ID]; t != nil && t.Version == row.Version {
						rows = append(rows, t)
					}
				}
				if len(rows) == len(edit.Rows) {
					edit.Apply(v, rows)
					changed = append(changed, rows...)
					appliedCount++
				}
			}
			return v.Save(changed...)
		})
		if err != nil {
			return 0, err
		}
	}
	return appliedCount, nil
}
