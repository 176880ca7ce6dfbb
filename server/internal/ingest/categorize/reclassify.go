package categorize

import (
	"cmp"
	"context"
	"errors"

	"github.com/finfence/finfence/server/internal/ledger"
)

// ApplyToUncategorized applies the current rules to uncategorized rows and returns the number that received a category.
func ApplyToUncategorized(ctx context.Context, store *ledger.Store, userID string) (int, error) {
	return reclassify(ctx, store, userID, ledger.Filter{Uncategorized: new(true)}, (*Classifier).chooseCategory)
}

// ApplyRule sets the category and name of each stored row that the rule ruleID matches, and returns the number changed.
// If ctx has the user's confirmation for every affected connection, the rule becomes confirmed.
func ApplyRule(ctx context.Context, store *ledger.Store, userID, ruleID string) (int, error) {
	changedCount, err := reclassify(ctx, store, userID, ledger.Filter{}, func(c *Classifier, row Row, builtIn *analysis) Decision {
		if decision := c.matchUserRule(row, builtIn); decision.RuleID == ruleID {
			return decision
		}
		return Decision{}
	})
	if err != nil {
		return changedCount, err
	}
	err = store.Write(ctx, ledger.Owner(userID), func(v *ledger.View) error { return ConfirmRule(v, ruleID) })
	if errors.Is(err, ledger.ErrDisclosure) {
		err = nil
	}
	return changedCount, err
}

// reclassify applies the result of decide to the rows that match filter, except splits and paired transfers.
func reclassify(ctx context.Context, store *ledger.Store, userID string, filter ledger.Filter, decide func(*Classifier, Row, *analysis) Decision) (int, error) {
	var edits []ledger.VersionedEdit
	err := store.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		c, err := Load(v)
		if err != nil {
			return err
		}
		for t, err := range v.Transactions(filter) {
			if err != nil {
				return err
			}
			row, builtIn := c.describeStored(t)
			decided := decide(c, row, builtIn)
			category := decided.Category
			name := cmp.Or(decided.Merchant, t.Merchant)
			if category != nil && !t.IsSplit() && !t.IsPairedTransfer() && (t.Category != category || t.Merchant != name) {
				edits = append(edits, ledger.VersionedEdit{Rows: []ledger.RowVersion{t.GetRowVersion()}, Apply: func(_ *ledger.View, rows []*ledger.Transaction) {
					rows[0].Category = category
					rows[0].Merchant = name
				}})
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return store.ApplyEdits(ctx, userID, edits)
}

// describeStored returns t as a Row, and the result of the built-in rules for it.
func (c *Classifier) describeStored(t *ledger.Transaction) (Row, *analysis) {
	bank := t.GetBankValues()
	row := Row{Payee: bank.Merchant, Description: bank.Description, Amount: t.Amount, Account: t.Account.Type, Currency: t.Account.Currency}
	described := loadDictionary().describe(row, c.homeCountry)
	described.Merchant = cmp.Or(bank.Merchant, described.Merchant) // the stored name is already cleaned
	return row, &described
}

// IsChosen reports whether the category of t has another origin than the built-in rules. A category from a user rule counts as
// chosen, because it may be what excludes the row from a connection.
func (c *Classifier) IsChosen(t *ledger.Transaction) bool {
	if t.Category == nil || t.EditLevel == ledger.CategoryEdited {
		return t.IsSplit() || t.EditLevel == ledger.CategoryEdited
	}
	bank := t.GetBankValues()
	userDecision := c.matchUserRule(c.describeStored(t))
	guess := loadDictionary().describe(Row{Description: bank.Description, Amount: bank.Amount, Account: t.Account.Type, Currency: t.Account.Currency}, c.homeCountry)
	return t.IsPairedTransfer() || userDecision.Category != nil || guess.Category == "" || guess.Category != t.Category.SystemKey
}
