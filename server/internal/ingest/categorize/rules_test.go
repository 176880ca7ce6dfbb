package categorize_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// importRow classifies and inserts a row as the importer does.
func importRow(u *apptest.User, account *ledger.Account, amount int64, description string) *ledger.Transaction {
	t := &ledger.Transaction{Account: account, Date: "2026-05-04", Amount: amount, Description: description, Source: ledger.FromImport}
	u.Write(func(v *ledger.View) error {
		c, err := categorize.Load(v)
		require.NoError(u.Server.T, err)
		t.Merchant, t.Category = c.Classify(categorize.Row{Description: description, Amount: amount, Account: account.Type})
		return v.Insert(t)
	})
	return t
}

func getSystemKey(t *ledger.Transaction) string {
	if t.Category == nil {
		return ""
	}
	return t.Category.SystemKey
}

func reloadRow(u *apptest.User, t *ledger.Transaction) (fresh *ledger.Transaction) {
	u.Read(func(v *ledger.View) (err error) {
		fresh, err = v.Transaction(t.ID)
		return err
	})
	return fresh
}

// editAndLearn edits t and calls Learn, as the dashboard does.
func editAndLearn(u *apptest.User, t *ledger.Transaction, key, merchant string) (learnt bool) {
	u.Write(func(v *ledger.View) (err error) {
		t.Category, t.Merchant = v.SystemCategory(key), merchant
		require.NoError(u.Server.T, v.Save(t))
		learnt, err = categorize.Learn(v, t)
		return err
	})
	return learnt
}

func listRules(u *apptest.User) (rules []categorize.Rule) {
	u.Read(func(v *ledger.View) (err error) {
		rules, err = categorize.Rules(v)
		return err
	})
	return rules
}

func TestRules_LearnApplyAndStayPerUser(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	checking, card := u.CreateAccount("Checking", ledger.Checking), u.CreateAccount("Card", ledger.Credit)

	first := importRow(u, card, -500, "SQ *QUUXCO 0042 AUSTIN TX")
	apptest.Call(u.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": first.ID, "category_id": u.GetCategory("pets").ID})
	assert.Empty(t, listRules(u), "an edit through the API creates no rule")

	require.True(t, editAndLearn(u, reloadRow(u, first), "coffee", "Quux Coffee"))
	second := importRow(u, card, -600, "QUUXCO 0077 DALLAS TX")
	assert.Equal(t, "coffee", getSystemKey(second))
	assert.Equal(t, "Quux Coffee", second.Merchant)

	require.True(t, editAndLearn(u, second, "restaurants", second.Merchant))
	assert.Equal(t, "restaurants", getSystemKey(importRow(u, card, -700, "QUUXCO")), "a renamed row corrects the rule that renamed it")
	require.Len(t, listRules(u), 1)
	changed, err := categorize.ApplyRule(t.Context(), s.Ledgers, u.ID, listRules(u)[0].ID)
	require.NoError(t, err)
	assert.Equal(t, 1, changed)
	assert.Equal(t, "restaurants", getSystemKey(reloadRow(u, first)))

	check := importRow(u, checking, -9000, "CHECK 1042")
	assert.False(t, editAndLearn(u, check, "rent", check.Merchant))

	require.True(t, editAndLearn(u, importRow(u, card, -100, "WALMART #12"), "groceries", "Walmart"))
	assert.Equal(t, "groceries", getSystemKey(importRow(u, card, -200, "WAL-MART #88")))
	assert.Equal(t, "paycheck", getSystemKey(importRow(u, checking, 90000, "WALMART PAYROLL")))

	waiting := importRow(u, checking, 5000, "ACME WIDGETS INV 12")
	u.Write(func(v *ledger.View) error {
		return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByText, Pattern: "acme widgets", CategoryID: v.SystemCategory("other_income").ID})
	})
	assert.Empty(t, getSystemKey(importRow(u, card, 5000, "ACME WIDGETS")), "a credit on a card is never income")
	changed, err = categorize.ApplyToUncategorized(t.Context(), s.Ledgers, u.ID)
	require.NoError(t, err)
	assert.Equal(t, 1, changed)
	assert.Equal(t, "other_income", getSystemKey(reloadRow(u, waiting)))

	stranger := s.NewUser()
	assert.Empty(t, getSystemKey(importRow(stranger, stranger.CreateAccount("Card", ledger.Credit), -1, "QUUXCO")))
	err = s.Ledgers.Write(t.Context(), ledger.Owner(stranger.ID), func(v *ledger.View) error { return categorize.DeleteRule(v, "none") })
	assert.Equal(t, api.CodeNotFound, api.CodeOf(err))
}

func TestMoveRules_FollowsMergedCategory(t *testing.T) {
	u := apptest.Start(t).NewUser()
	key := u.NewKeyClient()
	userDecision := apptest.Call(key, api.CreateCategory, apptest.Args{"name": "Hobby"}).Data.ID
	u.Write(func(v *ledger.View) error {
		return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByMerchant, Pattern: "Quuxco", CategoryID: userDecision})
	})
	apptest.Call(key, api.DeleteCategory, apptest.Args{"id": userDecision, "merge_into_category_id": u.GetCategory("shopping").ID})
	assert.Equal(t, "shopping", getSystemKey(importRow(u, u.CreateAccount("Card", ledger.Credit), -1, "QUUXCO")))
}

func TestClassifier_MerchantRuleWithAdjacentWordsApplies(t *testing.T) {
	u := apptest.Start(t).NewUser()
	checking := u.CreateAccount("Checking", ledger.Checking)
	u.Write(func(v *ledger.View) error {
		for _, pattern := range []string{"Zelle payment to Sam Roe", "Oaks Daycare Inv", "Uber", "In"} {
			require.NoError(t, categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByMerchant, Pattern: pattern, CategoryID: v.SystemCategory("health").ID}))
		}
		return nil
	})
	for description, expected := range map[string]string{
		"Zelle payment to Sam Roe 21998812": "health", "OAKS DAYCARE INV20391": "health",
		"UBER *EATS": "restaurants", "IN *NORTHGATE PLUMBING": "home",
	} {
		assert.Equal(t, expected, getSystemKey(importRow(u, checking, -500, description)), description)
	}
}
