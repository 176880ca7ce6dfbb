package ledger

import (
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// accountMergeReversal lists what a merge moved besides transactions.
type accountMergeReversal struct {
	// InheritedFields are keys of listMetadataFields.
	InheritedFields []string `json:"inherited_fields,omitempty"`
	// References has the keys of the moved rows of other packages, by table name.
	References map[string][]string `json:"references,omitempty"`
}

// listMetadataFields returns the fields that identify account at its bank. A group is inherited together if its first field is empty.
func listMetadataFields(account *Account) map[string][]*string {
	return map[string][]*string{
		"external_id": {&account.ExternalID},
		"mask":        {&account.Mask},
		"institution": {&account.Institution},
		"bank_link":   {&account.BankLinkID, &account.Provider},
	}
}

// inheritMetadata fills the empty metadata of into with the values in from.
func (r *accountMergeReversal) inheritMetadata(into, from *Account) {
	r.InheritedFields = nil
	sources := listMetadataFields(from)
	for name, fields := range listMetadataFields(into) {
		if *fields[0] != "" || *sources[name][0] == "" {
			continue
		}
		r.InheritedFields = append(r.InheritedFields, name)
		for i, field := range fields {
			*field = *sources[name][i]
		}
	}
}

// returnMetadata moves the current values of the inherited fields from into back to from.
func (r *accountMergeReversal) returnMetadata(into, from *Account) {
	for _, name := range r.InheritedFields {
		for i, field := range listMetadataFields(into)[name] {
			*listMetadataFields(from)[name][i] = *field
			*field = ""
		}
	}
}

// listAccountReferenceTables returns the tables that have an account_id column.
func listAccountReferenceTables(tx *gorm.DB) ([]database.Table, error) {
	tables, err := database.ListTables(tx)
	return slices.DeleteFunc(tables, func(table database.Table) bool { return !hasColumn(table, "account_id") }), err
}

func hasColumn(table database.Table, name string) bool {
	return slices.ContainsFunc(table.Columns, func(column database.Column) bool { return column.Name == name })
}

// listReferenceKeys returns the ids of table's rows that refer to accountID. In a table
// with no id column, all of an account's rows move together, and the key is accountID.
func (s MergeService) listReferenceKeys(table database.Table, accountID string) (keys []string, err error) {
	keyColumn := "account_id"
	if hasColumn(table, "id") {
		keyColumn = "id"
	}
	err = s.view.tx.Table(table.Name).Where("account_id = ?", accountID).Distinct().Pluck(keyColumn, &keys).Error
	return keys, err
}

// moveAccountReferences runs the AccountRemoved hooks, and returns the keys of the rows in tables that they moved.
func (s MergeService) moveAccountReferences(tables []database.Table, from, into *Account) (movedKeys map[string][]string, err error) {
	movedKeys = map[string][]string{}
	for _, table := range tables {
		if movedKeys[table.Name], err = s.listReferenceKeys(table, from.ID); err != nil {
			return nil, err
		}
	}
	for _, hook := range s.view.store.hooks.AccountRemoved {
		if err := hook(s.view, from, into); err != nil {
			return nil, err
		}
	}
	for _, table := range tables {
		remainingKeys, err := s.listReferenceKeys(table, from.ID)
		if err != nil {
			return nil, err
		}
		movedKeys[table.Name] = slices.DeleteFunc(movedKeys[table.Name], func(key string) bool { return slices.Contains(remainingKeys, key) })
	}
	return movedKeys, nil
}

// restoreAccountReferences reverses moveAccountReferences, except for rows assigned to a third account since.
func (s MergeService) restoreAccountReferences(tables []database.Table, merge *AccountMerge) error {
	for _, table := range tables {
		for keys := range slices.Chunk(merge.Reversal.References[table.Name], initialChunkSize) {
			query := s.view.tx.Table(table.Name).Where("account_id = ?", merge.IntoID)
			if hasColumn(table, "id") {
				query = s.view.tx.Table(table.Name).Where("id IN ? AND (account_id = ? OR account_id IS NULL)", keys, merge.IntoID)
			}
			if err := query.Update("account_id", merge.FromID).Error; err != nil {
				return err
			}
		}
	}
	return nil
}
