package purchase

import (
	"context"
	"log/slog"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
)

// postToLedger writes to the ledger the amounts captured and refunded since before. It runs in the transaction that
// saves those amounts, so each charge and refund is posted exactly once.
func (s *Service) postToLedger(tx *gorm.DB, intent *Intent, before Progress) error {
	charged, refunded := intent.CapturedMinor-before.CapturedMinor, intent.RefundedMinor-before.RefundedMinor
	if charged == 0 && refunded == 0 {
		return nil
	}
	v, err := s.Ledger.Open(tx, ledger.Owner(intent.UserID))
	if err != nil {
		return err
	}
	if charged > 0 {
		err = postOrLogRejection(v, intent, func() error { return postCharge(v, intent, charged) })
	}
	if err == nil && refunded > 0 {
		err = postOrLogRejection(v, intent, func() error { return postRefund(v, intent, refunded) })
	}
	return err
}

// postOrLogRejection runs write in a savepoint. It logs a rejection by the ledger instead of returning it, so that
// the intent is still saved.
func postOrLogRejection(v *ledger.View, intent *Intent, write func() error) error {
	rejection, err := splitAPIError(v.WithSavepoint(write))
	if rejection != nil {
		slog.Warn("ledger rejected a purchase transaction", "intent", intent.ID, "code", rejection.Code)
	}
	return err
}

func postCharge(v *ledger.View, intent *Intent, amount int64) error {
	account, err := ensureAccount(v, intent)
	if err != nil {
		return err
	}
	row := &ledger.Transaction{
		Account: account, Date: v.Today(), Amount: -amount, Category: intent.findCategory(v), Source: ledger.FromPurchase,
		Merchant: intent.Quote.Merchant.Name, Description: intent.Items(), ExternalID: intent.PurchaseID,
	}
	if err := v.Insert(row); err != nil {
		return err
	}
	intent.AccountID = account.ID
	intent.TransactionID = row.ID
	return nil
}

// postRefund posts a refund with the current account and category of the charge's transaction, so that the two net
// to zero. It posts nothing if the user deleted that transaction.
func postRefund(v *ledger.View, intent *Intent, amount int64) error {
	rows, err := v.TransactionsByID(intent.TransactionID)
	charge := rows[intent.TransactionID]
	if charge == nil {
		return err
	}
	row := &ledger.Transaction{
		Account: charge.Account, Date: v.Today(), Amount: amount, Category: charge.Category, Source: ledger.FromPurchase,
		Merchant: charge.Merchant, Description: "Refund: " + intent.Items(), ExternalID: intent.PurchaseID + "/refund",
	}
	if amount == -charge.Amount {
		for _, line := range charge.Splits {
			row.Splits = append(row.Splits, ledger.SplitLine{Amount: -line.Amount, Category: line.Category})
		}
	}
	return v.Insert(row)
}

// findCategory returns the ledger category of the purchase, or nil. It depends only on the merchant category code,
// never on text from the merchant.
func (t Terms) findCategory(v *ledger.View) *ledger.Category {
	key := categorize.Describe(categorize.Row{MCC: t.Quote.Merchant.MCC, Amount: -t.AmountMinor, Account: ledger.Credit}).Category
	if key == "" {
		return nil
	}
	return v.SystemCategory(key)
}

// GetBudgetEffect returns the effect of intent on this month's budget, or nil if no budget covers it.
func (s *Service) GetBudgetEffect(ctx context.Context, intent *Intent) (effect *budget.PurchaseEffect, err error) {
	err = s.Ledger.Read(ctx, ledger.Owner(intent.UserID), func(v *ledger.View) error {
		effect, err = budget.ComputePurchaseEffect(v, intent.findCategory(v), intent.AmountMinor, intent.Currency)
		return err
	})
	return effect, err
}

// ensureAccount returns the card's linked account. If it has none in intent.Currency, it returns the test purchases
// account for that currency, which it creates on first use.
func ensureAccount(v *ledger.View, intent *Intent) (*ledger.Account, error) {
	if account, err := v.Account(intent.AccountID); err == nil && account.Currency == intent.Currency {
		return account, nil
	}
	name := "Test purchases (" + string(intent.Currency) + ")"
	if account := v.FindAccountByName(name); account != nil && account.Currency == intent.Currency {
		return account, nil
	}
	account, err := v.Metadata.CreateAccount(ledger.Account{Name: name, Type: ledger.Other, Currency: intent.Currency, Provider: ledger.TestPurchasesProvider})
	if err != nil {
		return nil, err
	}
	// Without a balance snapshot, every total would report the account as incomplete.
	return account, v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: v.Today().AddDays(-1)})
}

// FollowAccount moves the intents of account removed to the account that it was merged into, so that excluding
// that account hides them.
func FollowAccount(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil {
		return nil
	}
	return v.DB.UserQuery().Table("intents").Where("account_id = ?", removed.ID).Update("account_id", into.ID).Error
}
