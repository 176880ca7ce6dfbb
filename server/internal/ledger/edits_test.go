package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestInheritEdits_CopiesEditsAndScalesSplits(t *testing.T) {
	health, food := &ledger.Category{Num: 1}, &ledger.Category{Num: 2}
	replaced := &ledger.Transaction{
		Date: "2024-03-01", Amount: -3000, Merchant: "Dr Lee", Memo: "private", Tags: []string{"hsa"}, Location: api.Location{City: "Oslo"},
		Splits: []ledger.SplitLine{{Amount: -1000, Category: health}, {Amount: -2000, Category: food}},
		Bank:   &ledger.BankValues{Date: "2024-03-01", Amount: -3000, Merchant: "Clinic"}, EditLevel: ledger.CategoryEdited,
	}
	row := &ledger.Transaction{Date: "2024-03-03", Amount: -1000, Merchant: "Clinic 7", Memo: "paid", Tags: []string{"HSA", "trip"}, Category: food}

	assert.False(t, row.InheritEdits(replaced))
	assert.Equal(t, &ledger.Transaction{
		Date: "2024-03-03", Amount: -1000, Merchant: "Dr Lee", Memo: "paid\nprivate", Tags: []string{"HSA", "trip"}, Location: api.Location{City: "Oslo"},
		Splits: []ledger.SplitLine{{Amount: -333, Category: health}, {Amount: -667, Category: food}},
		Bank:   &ledger.BankValues{Date: "2024-03-03", Amount: -1000, Merchant: "Clinic 7"}, EditLevel: ledger.CategoryEdited,
	}, row)
}

func TestInheritEdits_ReportsTwoChosenCategories(t *testing.T) {
	chosen := ledger.CategoryEdited
	row := &ledger.Transaction{Category: &ledger.Category{Num: 1}, EditLevel: chosen}
	assert.True(t, row.InheritEdits(&ledger.Transaction{Category: &ledger.Category{Num: 2}, EditLevel: chosen}))
	assert.EqualValues(t, 1, row.Category.Num)
}
