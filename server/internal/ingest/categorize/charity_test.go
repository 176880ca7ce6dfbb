package categorize_test

import (
	"testing"
	"time"
	"uuid"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/shared/api"
)

func TestCharity_IsExcludedWithGifts(t *testing.T) {
	u := apptest.Start(t).NewUser()
	key := u.NewKeyClient(apptest.WithoutCategories(u.GetCategory("gifts").ID))
	card := u.CreateAccount("Card", ledger.Credit)
	require.Equal(t, "charity", getSystemKey(importRow(u, card, -500, "AMERICAN RED CROSS")))
	importRow(u, card, -500, "SAFEWAY 0042")

	body := string(key.Send(api.ListTransactions.Operation, apptest.Args{"start_date": "2026-05-01", "end_date": "2026-05-31"}).Body)
	assert.Contains(t, body, "Safeway")
	assert.NotContains(t, body, "Red Cross")
}

func TestCharity_MigrationKeepsUserCategory(t *testing.T) {
	options := databasetest.Options(t)
	options.SchemaVersion = 112
	db, err := database.Open(t.Context(), options)
	require.NoError(t, err)
	giftsIDs := map[string]string{"plain": database.NewID(), "custom": database.NewID()}
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		const insertCategory = `INSERT INTO categories (id, user_id, parent_id, system_key, name, type, icon, color, batch_num)
			VALUES (?, ?, '', ?, ?, 'expense', '', '', 0)`
		for userID, giftsID := range giftsIDs {
			require.NoError(t, tx.Exec("INSERT INTO users VALUES (?, ?, '', 'UTC', 'USD', TRUE, FALSE, ?)", userID, userID, time.Now()).Error)
			require.NoError(t, tx.Exec(insertCategory, giftsID, userID, "gifts", "Gifts & Donations").Error)
		}
		return tx.Exec(insertCategory, database.NewID(), "custom", "", "CHARITY").Error
	}))
	require.NoError(t, db.Close())

	options.SchemaVersion = 0
	var categories []ledger.Category
	require.NoError(t, databasetest.OpenWith(t, options).Query(t.Context()).Find(&categories, "system_key <> 'gifts'").Error)
	var actual []string
	for _, category := range categories {
		actual = append(actual, category.UserID+"/"+category.SystemKey+"/"+category.Name)
		_, err := uuid.Parse(category.ID)
		require.NoError(t, err)
		if category.IsSystem() {
			assert.Equal(t, giftsIDs[category.UserID], category.ParentID)
		}
	}
	assert.ElementsMatch(t, []string{"plain/charity/Charity", "custom//CHARITY", "custom/charity/Charity (built-in)"}, actual)
}
