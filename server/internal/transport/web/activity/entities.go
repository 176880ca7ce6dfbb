package activity

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// entityIndex maps an id to its entity's display name and page.
type entityIndex map[string]entityLink

type entityLink struct{ Name, Link string }

// loadEntities resolves the ids in changes and in texts, with a fixed number of queries.
func (p Pages) loadEntities(r *page.Request, changes []undo.Change, texts ...string) (entityIndex, error) {
	entities := entityIndex{}
	ids := map[string]bool{}
	for _, change := range changes {
		ids[change.TargetID] = true
		// A deleted entity is shown with its last name.
		var last struct{ Name string }
		if json.Unmarshal([]byte(change.OldState), &last) == nil && last.Name != "" {
			entities[change.TargetID] = entityLink{Name: last.Name}
		}
	}
	for _, text := range texts {
		for _, id := range uuidPattern.FindAllString(text, maxListItems) {
			ids[id] = true
		}
	}
	return entities, p.Ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error {
		for _, account := range v.Accounts() {
			entities[account.ID] = entityLink{account.Name, "/accounts/" + account.ID}
		}
		for _, category := range v.Categories() {
			entities[category.ID] = entityLink{category.Name, "/categories/" + category.ID}
		}
		goals, err := goal.ListAll(v)
		if err != nil {
			return err
		}
		for _, g := range goals {
			entities[g.ID] = entityLink{g.Name, "/goals/" + g.ID}
		}
		rows, err := v.TransactionsByID(slices.Collect(maps.Keys(ids))...)
		for id, t := range rows {
			name := cmp.Or(t.Merchant, t.Description, "Transaction") + ", " + page.Money(t.Amount, t.Account.Currency) + " on " + page.Date(t.Date)
			entities[id] = entityLink{name, "/transactions/" + id}
		}
		return err
	})
}
