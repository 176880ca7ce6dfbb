package bookkeeping_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
)

func TestRules_DuplicateIsRejectedWithALink(t *testing.T) {
	u := apptest.Start(t).NewUser()
	visitor := u.SignIn()
	health, groceries := u.GetCategory("health").ID, u.GetCategory("groceries").ID
	addRule := func(pattern, categoryID string) *pagetest.Page {
		return visitor.Get("/rules").Press("Add rule", pagetest.Fields{"kind": "text", "pattern": pattern, "category_id": categoryID})
	}
	addRule("Café Lumen", health).OK()
	addRule("Yarn Barn", groceries).OK()

	rejected := addRule("CAFE  LUMEN!", groceries)
	assert.Contains(t, rejected.Text(), "There is already a rule for these words.")
	existing := rejected.Follow("Open the existing rule for Café Lumen").OK()
	assert.Contains(t, existing.Press("Save", pagetest.Fields{"pattern": "yarn barn"}).Text(), "Open the existing rule for Yarn Barn")
	existing.Press("Save", pagetest.Fields{"rename": "Lumen"}).OK()

	u.Read(func(v *ledger.View) error {
		rules, err := categorize.Rules(v)
		var actual []string
		for _, rule := range rules {
			actual = append(actual, rule.Pattern, rule.CategoryID, rule.Rename)
		}
		assert.Equal(t, []string{"Café Lumen", health, "Lumen", "Yarn Barn", groceries, ""}, actual)
		return err
	})
}
