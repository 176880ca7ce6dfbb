package authorization_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

func (f fixture) addRule(pattern, categoryID string) *pagetest.Page {
	return f.browser.Get("/rules").Press("Add rule", fields{"kind": "text", "pattern": pattern, "category_id": categoryID}).OK()
}

// importPurchase imports a row that is newer than all others, and returns the name of its category.
func (f fixture) importPurchase(description string) string {
	day := len(listRows(f.agent)) + 1
	f.importFile(buildCSVFile(fmt.Sprintf("2024-03-%02d", day), description, fmt.Sprint(day, ".10")), "Checking")
	return listRows(f.agent)[0].CategoryName
}

func TestRule_OutranksAnExcludedCategoryOnlyOnceConfirmed(t *testing.T) {
	for name, requestConfirmation := range map[string]func(*pagetest.Page) *pagetest.Page{
		"confirmed": func(rules *pagetest.Page) *pagetest.Page { return rules.Press("Confirm") },
		"applied":   func(rules *pagetest.Page) *pagetest.Page { return rules.Follow("CORNER").Press("Apply it to them all") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			restricted := f.createKeyWithoutHealth()
			assert.Contains(t, f.addRule("CORNER", f.GetCategory("pets").ID).Text(), "Until you confirm it")
			assert.Equal(t, "Pharmacy", f.importPurchase("CVS PHARMACY CORNER"))
			assert.Equal(t, "Pets", f.importPurchase("SAFEWAY CORNER"))

			page := requestConfirmation(f.browser.Get("/rules"))
			f.requireConfirmation(page, restricted)
			assert.NotContains(t, f.confirm(page).OK().Text(), "Skips transactions")
			assert.Equal(t, "Pets", f.importPurchase("CVS PHARMACY CORNER"))
		})
	}
}

func TestRule_MadeBeforeAnyExclusionIsConfirmed(t *testing.T) {
	f := newFixture(t)
	assert.NotContains(t, f.addRule("CVS", f.GetCategory("pets").ID).Text(), "confirm")
	f.createKeyWithoutHealth()
	assert.Equal(t, "Pets", f.importPurchase("CVS PHARMACY"))
}

func TestRule_UnconfirmedDoesNotOutrankARuleForAnExcludedCategory(t *testing.T) {
	for _, categoryKey := range []string{"pets", "paycheck"} {
		f := newFixture(t)
		f.createKeyWithoutHealth()
		f.addRule("ZORBLAT", f.GetCategory("pharmacy").ID)
		f.addRule("ZORBLAT ROOM", f.GetCategory(categoryKey).ID)
		assert.Equal(t, "Pharmacy", f.importPurchase("ZORBLAT ROOM"))
	}
}

func TestRule_RemovingAnExclusionNeedsConfirmation(t *testing.T) {
	f := newFixture(t)
	therapyID := f.createCategory("Therapy", f.GetCategory("health").ID)
	f.addRule("ZORBLAT", therapyID)
	restricted := f.createKeyWithoutHealth()
	editRule := func(changes fields) *pagetest.Page {
		return f.browser.Get("/rules").Follow("ZORBLAT").Press("Save", changes)
	}

	f.requireConfirmation(f.browser.Get("/rules").Press("Remove"), restricted)
	f.requireConfirmation(editRule(fields{"category_id": "Pets"}), restricted)
	f.requireConfirmation(editRule(fields{"pattern": "OTHER"}), restricted)
	apptest.CallExpectingError(f.agent, api.DeleteCategory, apptest.Args{"id": therapyID}, api.CodeForbidden)
	editRule(fields{"rename": "Counsellor"}).OK()
	assert.Equal(t, "Therapy", f.importPurchase("ZORBLAT"))
}
