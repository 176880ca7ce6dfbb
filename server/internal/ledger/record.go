package ledger

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/finfence/finfence/shared/api"
)

// Values of category_num that refer to no category.
const (
	uncategorizedNum = 0
	splitNum         = -1
)

// record is a row of the transactions table.
type record struct {
	position, accountNum, categoryNum, amount, batchNum, version int64
	id, source, merchant, description, memo, externalID          string
	pending                                                      bool
	details, bankValues                                          string
	editLevel                                                    int64
}

const recordColumns = "position, id, account_num, category_num, amount, is_pending, source, batch_num, version, " +
	"merchant, description, memo, external_id, details, bank_values, edit_level"

// columnSet is a list of record columns and their scan targets.
type columnSet struct {
	names   string
	targets func(*record) []any
}

var allColumns = columnSet{recordColumns, func(r *record) []any {
	return []any{&r.position, &r.id, &r.accountNum, &r.categoryNum, &r.amount, &r.pending, &r.source, &r.batchNum, &r.version,
		&r.merchant, &r.description, &r.memo, &r.externalID, &r.details, &r.bankValues, &r.editLevel}
}}

var summaryColumns = columnSet{"position, id, account_num, category_num, amount, is_pending, batch_num, merchant, details", func(r *record) []any {
	return []any{&r.position, &r.id, &r.accountNum, &r.categoryNum, &r.amount, &r.pending, &r.batchNum, &r.merchant, &r.details}
}}

// differsInSummary reports whether r and other differ in a way that a SummaryColumnsOnly query can observe.
func (r *record) differsInSummary(other *record) bool {
	return r.position != other.position || r.accountNum != other.accountNum || r.categoryNum != other.categoryNum || r.amount != other.amount ||
		r.pending != other.pending || r.source != other.source || r.merchant != other.merchant || r.details != other.details
}

func (r *record) appendTo(values []any) []any {
	return append(values, r.position, r.id, r.accountNum, r.categoryNum, r.amount, r.pending, r.source, r.batchNum, r.version,
		r.merchant, r.description, r.memo, r.externalID, r.details, r.bankValues, r.editLevel)
}

// rowDetails is the JSON column for fields that few rows have. Storing them in the row avoids a join in lists.
type rowDetails struct {
	Splits        []storedSplitLine `json:"splits,omitempty"`
	Tags          []string          `json:"tags,omitempty"`
	Location      api.Location      `json:"location,omitzero"`
	CheckNumber   string            `json:"check_number,omitempty"`
	Pair          Pair              `json:"pair,omitzero"`
	Evidence      Evidence          `json:"evidence,omitzero"`
	VoidedAmounts []int64           `json:"voided_amounts,omitempty"`
}

type storedSplitLine struct {
	Amount      int64  `json:"amount"`
	CategoryNum int64  `json:"category_num"`
	Memo        string `json:"memo,omitempty"`
}

// decode converts r to a Transaction with all its split lines, ignoring exclusions.
func (v *View) decode(r record) (*Transaction, error) {
	t := &Transaction{
		ID: r.id, Account: v.snapshot.accountByNum[r.accountNum], Date: decodeDate(r.position), Amount: r.amount,
		Category: v.snapshot.categoryByNum[r.categoryNum], Merchant: r.merchant, Description: r.description, Memo: r.memo,
		Pending: r.pending, Source: Source(r.source), ExternalID: r.externalID, Version: int(r.version), BatchNum: r.batchNum, EditLevel: EditLevel(r.editLevel),
		stored: r, mergedCategory: v.snapshot.mergedCategoryByNum[r.categoryNum],
	}
	if r.details != "" {
		var d rowDetails
		if err := json.Unmarshal([]byte(r.details), &d); err != nil {
			return nil, fmt.Errorf("transaction %s: %w", r.id, err)
		}
		t.Tags, t.Location, t.CheckNumber, t.Pair = d.Tags, d.Location, d.CheckNumber, d.Pair
		t.Evidence = d.Evidence
		t.voidedAmounts = d.VoidedAmounts
		for _, line := range d.Splits {
			t.Splits = append(t.Splits, SplitLine{
				Amount: line.Amount, Category: v.snapshot.categoryByNum[line.CategoryNum], Memo: line.Memo,
				mergedCategory: v.snapshot.mergedCategoryByNum[line.CategoryNum],
			})
		}
	}
	if r.bankValues != "" {
		if err := json.Unmarshal([]byte(r.bankValues), &t.Bank); err != nil {
			return nil, fmt.Errorf("transaction %s: %w", r.id, err)
		}
	}
	return t, nil
}

// decodeVisible decodes r and removes split lines in excluded categories. It returns nil if r's account or all its categories are
// excluded, or its batch is unpublished. Queries apply the same rules for speed, but this is the check that every returned row
// passes.
func (v *View) decodeVisible(r record) (*Transaction, error) {
	if !v.isAccountVisible(v.snapshot.accountByNum[r.accountNum]) || r.batchNum != v.getStagingBatchNum() && slices.Contains(v.snapshot.unpublishedBatchNums, r.batchNum) {
		return nil, nil
	}
	t, err := v.decode(r)
	if err != nil {
		return nil, err
	}
	if !t.IsSplit() {
		if !v.isCategoryVisible(t.Category) {
			return nil, nil
		}
		return t, nil
	}
	t.Splits = slices.DeleteFunc(t.Splits, func(line SplitLine) bool {
		if v.isCategoryVisible(line.Category) {
			return false
		}
		t.Amount -= line.Amount
		t.hasHiddenLines = true
		return true
	})
	if !t.IsSplit() {
		return nil, nil
	}
	return t, nil
}

func (v *View) encode(t *Transaction, sequence int64) (record, error) {
	r := record{
		position: encodePosition(v.num, t.Date, sequence), id: t.ID, accountNum: v.snapshot.getStoredAccountNum(t), categoryNum: getCategoryNum(t.toLine().getStoredCategory()),
		amount: t.Amount, pending: t.Pending, source: string(t.Source), batchNum: t.BatchNum, version: int64(t.Version),
		merchant: t.Merchant, description: t.Description, memo: t.Memo, externalID: t.ExternalID, editLevel: int64(t.EditLevel),
	}
	d := rowDetails{Tags: t.Tags, Location: t.Location, CheckNumber: t.CheckNumber, Pair: t.Pair, Evidence: t.Evidence, VoidedAmounts: t.voidedAmounts}
	for _, line := range t.Splits {
		r.categoryNum = splitNum
		d.Splits = append(d.Splits, storedSplitLine{Amount: line.Amount, CategoryNum: getCategoryNum(line.getStoredCategory()), Memo: line.Memo})
	}
	var err error
	if !reflect.ValueOf(&d).Elem().IsZero() {
		r.details, err = toJSON(d)
	}
	if err == nil && t.Bank != nil {
		r.bankValues, err = toJSON(t.Bank)
	}
	return r, err
}

func getCategoryNum(category *Category) int64 {
	if category == nil {
		return uncategorizedNum
	}
	return category.Num
}

func toJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(data), err
}
