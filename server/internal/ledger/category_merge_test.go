package ledger_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

func createCategory(user *apptest.User, name string, kind ledger.CategoryType) (category *ledger.Category) {
	user.Write(func(v *ledger.View) (err error) {
		category, err = v.Metadata.CreateCategory(ledger.Category{Name: name, Type: kind})
		return err
	})
	return category
}

func undoRequest(t *testing.T, user *apptest.User, response apptest.Response) {
	t.Helper()
	require.Nil(t, response.Err)
	report, err := user.Server.Undo.UndoRequest(t.Context(), user.ID, response.Header.Get(api.HeaderRequestID))
	require.NoError(t, err)
	require.Empty(t, report.Skipped)
}

func TestDeleteCategory_StoresOneUndoRecordAndWritesNoRow(t *testing.T) {
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	account := user.CreateAccount("Checking", ledger.Checking)
	category := createCategory(user, "Boats 0", ledger.Expense)
	rows := make([]*ledger.Transaction, 5000)
	for i := range rows {
		rows[i] = &ledger.Transaction{Account: account, Date: money.Date("2026-01-01").AddDays(i % 300), Amount: -100, Category: category}
	}
	user.Write(func(v *ledger.View) error { return v.Insert(rows...) })

	for i := range 30 {
		target := createCategory(user, fmt.Sprint("Boats ", i+1), ledger.Expense)
		deleted := apptest.Call(client, api.DeleteCategory, apptest.Args{"id": category.ID, "merge_into_category_id": target.ID}).Data
		require.Equal(t, 5000, deleted.TransactionCount)
		category = target
	}

	var recordCount, editedRowCount int64
	require.NoError(t, user.Server.DB.Query(t.Context()).Table("changes").Count(&recordCount).Error)
	require.NoError(t, user.Server.DB.Query(t.Context()).Table("transactions").Where("version > 1").Count(&editedRowCount).Error)
	assert.EqualValues(t, 30, recordCount)
	assert.Zero(t, editedRowCount)
	assert.Equal(t, "Boats 30", apptest.Call(client, api.GetTransaction, apptest.Args{"id": rows[0].ID}).Data.CategoryName)
	requireTotalsEqualRows(t, user)
}

func TestDeleteCategory_DashboardUndoRestoresRowsRulesAndBudget(t *testing.T) {
	for _, target := range []string{"Shopping", "Uncategorized"} {
		t.Run(target, func(t *testing.T) {
			user := apptest.Start(t).NewUser()
			client := user.NewKeyClient()
			visitor := user.SignIn()
			account := user.CreateAccount("Checking", ledger.Checking)
			boats := createCategory(user, "Boats", ledger.Expense)
			annotated := &ledger.Transaction{Account: account, Date: user.Today(), Amount: -100, Category: boats}
			recategorized := &ledger.Transaction{Account: account, Date: user.Today(), Amount: -200, Category: boats}
			user.Write(func(v *ledger.View) error {
				require.NoError(t, categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByMerchant, Pattern: "Marina", CategoryID: boats.ID}))
				require.NoError(t, recurring.SaveRule(v, recurring.Rule{AccountID: account.ID, CategoryID: boats.ID, Amount: -900, Frequency: recurring.Monthly, FirstDue: v.Today()}))
				return v.Insert(annotated, recategorized)
			})
			apptest.Call(client, api.SwitchBudgetMethod, apptest.Args{"method": "custom", "confirm": true})
			budgetID := apptest.Call(client, api.ListBudgets, nil).Data[0].ID
			apptest.Call(client, api.SetBudgetAmounts, apptest.Args{"id": budgetID, "month": user.Today().Month(), "items": []apptest.Args{{"category_id": boats.ID, "amount": "40"}}})

			list := visitor.Get("/categories/"+boats.ID).Press("Delete this category", map[string]string{"merge_into_category_id": target}).OK()
			apptest.Call(client, api.AnnotateTransaction, apptest.Args{"id": annotated.ID, "memo": "oars"})
			apptest.Call(client, api.AnnotateTransaction, apptest.Args{"id": recategorized.ID, "category_id": user.GetCategory("pets").ID})
			list = list.Press("Undo deleting Boats").OK()

			assert.NotContains(t, list.Find("main").Text(), "Recently deleted")
			restored := apptest.Call(client, api.ListTransactions, apptest.Args{"category_id": boats.ID}).Data
			require.Len(t, restored, 1)
			assert.Equal(t, "oars", restored[0].Memo)
			assert.Equal(t, boats.ID, apptest.Call(client, api.ListRecurring, nil).Data[0].CategoryID)
			assert.Equal(t, "40.00", apptest.Call(client, api.GetBudgetProgress, apptest.Args{"id": budgetID}).Data.TotalAllocated)
			user.Read(func(v *ledger.View) error {
				rules, err := categorize.Rules(v)
				require.Len(t, rules, 1)
				assert.Equal(t, boats.ID, rules[0].CategoryID)
				return err
			})
			requireTotalsEqualRows(t, user)
		})
	}
}

func TestDeleteCategory_UndoOfLaterEditsReturnsRowsToTheCategory(t *testing.T) {
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	account := user.CreateAccount("Checking", ledger.Checking)
	boats := createCategory(user, "Boats", ledger.Expense)
	edited := &ledger.Transaction{Account: account, Date: "2026-03-01", Amount: -100, Category: boats}
	deleted := &ledger.Transaction{Account: account, Date: "2026-03-01", Amount: -200, Category: boats}
	user.Write(func(v *ledger.View) error { return v.Insert(edited, deleted) })

	merge := client.Send(api.DeleteCategory.Operation, apptest.Args{"id": boats.ID, "merge_into_category_id": user.GetCategory("shopping").ID})
	undoRequest(t, user, client.Send(api.AnnotateTransaction.Operation, apptest.Args{"id": edited.ID, "category_id": user.GetCategory("pets").ID}))
	undoRequest(t, user, client.Send(api.DeleteTransaction.Operation, apptest.Args{"id": deleted.ID}))
	undoRequest(t, user, merge)

	assert.Len(t, apptest.Call(client, api.ListTransactions, apptest.Args{"category_id": boats.ID}).Data, 2)
}

// Schema 112 rewrote the rows, deleted the category, and stored an undo record for each.
func TestDeleteCategory_UndoesPerRowRecords(t *testing.T) {
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	account := user.CreateAccount("Checking", ledger.Checking)
	row := user.AddTransaction(account, "2026-03-01", -100, "Marina", "shopping")
	const boatsID = "01900000-0000-7000-8000-000000000001"
	const rowState = `{"account_id":%q,"date":"2026-03-01","amount":"-1.00","currency":"USD","merchant":"Marina","description":"","category_id":%q,` +
		`"splits":null,"tags":null,"memo":"","location":{},"pair":{"id":"","account_id":""}}`
	for _, record := range [][4]string{
		{"transaction", row.ID, fmt.Sprintf(rowState, account.ID, boatsID), fmt.Sprintf(rowState, account.ID, row.Category.ID)},
		{"category", boatsID, `{"id":"` + boatsID + `","parent_id":"","name":"Boats","type":"expense","icon":"","color":""}`, "null"},
	} {
		require.NoError(t, user.Server.DB.Query(t.Context()).Exec(
			"INSERT INTO changes (user_id, connection_id, request_id, at, kind, target_id, old_state, new_state) VALUES (?, ?, 'stored', ?, ?, ?, ?, ?)",
			user.ID, client.Connection.ID, user.Server.DB.Now(), record[0], record[1], record[2], record[3]).Error)
	}

	report, err := user.Server.Undo.UndoRequest(t.Context(), user.ID, "stored")
	require.NoError(t, err)
	assert.Empty(t, report.Skipped)
	assert.Equal(t, "Boats", apptest.Call(client, api.GetTransaction, apptest.Args{"id": row.ID}).Data.CategoryName)
}

// TestDeleteCategory_RandomMergesMatchModel merges categories of every type and undoes
// the merges in random order. The model is a map from each deleted category to its target.
func TestDeleteCategory_RandomMergesMatchModel(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 1))
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	accounts := []*ledger.Account{user.CreateAccount("Checking", ledger.Checking), user.CreateAccount("Card", ledger.Credit)}
	var categories []*ledger.Category
	for i, kind := range []ledger.CategoryType{ledger.Expense, ledger.Expense, ledger.Income, ledger.Income, ledger.Transfer} {
		categories = append(categories, createCategory(user, fmt.Sprint("Custom ", i), kind))
	}
	pickCategory := func() *ledger.Category { return categories[random.IntN(len(categories))] }
	rows := make([]*ledger.Transaction, 80)
	for i := range rows {
		rows[i] = &ledger.Transaction{Account: accounts[i%2], Date: money.Date("2026-01-01").AddDays(i), Amount: random.Int64N(2000) - 1000}
		if i%4 == 0 {
			rows[i].Splits = []ledger.SplitLine{{Amount: 7, Category: pickCategory()}, {Amount: rows[i].Amount - 7, Category: pickCategory()}}
		} else {
			rows[i].Category = pickCategory()
		}
	}
	user.Write(func(v *ledger.View) error { return v.Insert(rows...) })

	targetIDs := map[string]string{}
	merges := map[string]apptest.Response{}
	resolveID := func(id string) string {
		for merges[id].Header != nil {
			id = targetIDs[id]
		}
		return id
	}
	for range 40 {
		id := pickCategory().ID
		if resolveID(id) != id {
			undoRequest(t, user, merges[id])
			delete(merges, id)
		} else {
			arguments := apptest.Args{"id": id}
			targetIDs[id] = ""
			if targetID := resolveID(pickCategory().ID); targetID != id && targetID != "" {
				targetIDs[id] = targetID
				arguments["merge_into_category_id"] = targetID
			}
			merges[id] = client.Send(api.DeleteCategory.Operation, arguments)
			require.Nil(t, merges[id].Err)
		}

		expectedCounts := map[string]int{}
		for _, row := range rows {
			rowCategoryIDs := map[string]bool{}
			for slice := range row.Lines() {
				rowCategoryIDs[resolveID(slice.Category.ID)] = true
			}
			for categoryID := range rowCategoryIDs {
				if categoryID != "" || !row.IsSplit() {
					expectedCounts[categoryID]++
				}
			}
		}
		for categoryID, expected := range expectedCounts {
			arguments := apptest.Args{"category_id": categoryID, "page_size": 100, "include_totals": true}
			if categoryID == "" {
				arguments = apptest.Args{"uncategorized": true, "page_size": 100, "include_totals": true}
			}
			listed := apptest.Call(client, api.ListTransactions, arguments)
			require.Len(t, listed.Data, expected)
			require.Equal(t, expected, listed.Totals.Count)
		}
		requireTotalsEqualRows(t, user)
	}
}

func TestDeleteCategory_UndoThatRevealsRowsNeedsReauthentication(t *testing.T) {
	user := apptest.Start(t).NewUser()
	boats := createCategory(user, "Boats", ledger.Expense)
	row := &ledger.Transaction{Account: user.CreateAccount("Checking", ledger.Checking), Date: "2026-03-01", Amount: -100, Category: boats}
	user.Write(func(v *ledger.View) error { return v.Insert(row) })
	restricted := user.NewKeyClient(apptest.WithoutCategories(user.GetCategory("health").ID))
	list := user.SignIn().Get("/categories/"+boats.ID).Press("Delete this category", map[string]string{"merge_into_category_id": "Health"}).OK()

	warning := list.Press("Undo deleting Boats")
	assert.Empty(t, apptest.Call(restricted, api.ListTransactions, nil).Data)
	warning.Press("Go ahead", map[string]string{"password": user.Password}).OK()
	assert.Len(t, apptest.Call(restricted, api.ListTransactions, nil).Data, 1)
}

func TestDeleteCategory_UndoChangesNothingIfTheNameIsInUse(t *testing.T) {
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	boats := createCategory(user, "Boats", ledger.Expense)
	apptest.Call(client, api.SwitchBudgetMethod, apptest.Args{"method": "custom", "confirm": true})
	budgetID := apptest.Call(client, api.ListBudgets, nil).Data[0].ID
	apptest.Call(client, api.SetBudgetAmounts, apptest.Args{"id": budgetID, "month": user.Today().Month(), "items": []apptest.Args{{"category_id": boats.ID, "amount": "40"}}})
	list := user.SignIn().Get("/categories/"+boats.ID).Press("Delete this category", map[string]string{"merge_into_category_id": "Shopping"}).OK()
	createCategory(user, "Boats", ledger.Expense)

	assert.Contains(t, list.Press("Undo deleting Boats").Text(), "already a category named Boats")
	assert.Equal(t, "40.00", apptest.Call(client, api.GetBudgetProgress, apptest.Args{"id": budgetID}).Data.TotalAllocated)
}
