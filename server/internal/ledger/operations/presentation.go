package operations

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// PresentTransaction returns t in its API form. The pipeline removes hidden fields afterwards.
func PresentTransaction(v *ledger.View, t *ledger.Transaction) api.Transaction {
	currency := t.Account.Currency
	out := api.Transaction{
		ID: t.ID, Date: t.Date, Amount: api.NewMoney(t.Amount, currency), Merchant: t.Merchant, DisplayName: t.Merchant,
		Description: t.Description, AccountID: t.Account.ID, AccountName: t.Account.Name, IsPending: t.Pending,
		IsTransfer: t.IsTransfer(), IsTest: t.IsTest(), Source: string(t.Source), Tags: t.Tags, Memo: t.Memo,
		Location: t.Location, CheckNumber: t.CheckNumber, Version: t.Version, CategoryID: t.Category.GetID(), CategoryName: t.Category.GetName(),
	}
	if !v.Privacy.Hides(api.FieldDescription) {
		out.DisplayName = cmp.Or(t.Merchant, t.Description)
	}
	for _, line := range t.Splits {
		out.Splits = append(out.Splits, api.SplitLine{
			Amount: api.NewMoney(line.Amount, currency), CategoryID: line.Category.GetID(), CategoryName: line.Category.GetName(), Memo: line.Memo,
		})
	}
	if t.Pair.ID != "" && t.GetPrincipalCategory().IsTransfer() {
		if _, err := v.ResolveAccount(t.Pair.AccountID); err == nil {
			out.TransferPairID = t.Pair.ID
		}
	}
	return out
}

// presentCategory returns c in its API form. SortOrder is its index in visible, so no gap discloses an excluded category.
func presentCategory(c *ledger.Category, visible []*ledger.Category) api.Category {
	return api.Category{
		ID: c.ID, ParentID: c.ParentID, Name: c.Name, Icon: c.Icon, Color: c.Color, TypeTag: string(c.Type), IsSystem: c.IsSystem(),
		SortOrder: slices.IndexFunc(visible, func(other *ledger.Category) bool { return other.ID == c.ID }),
	}
}

// FilterReplayedResult applies the current privacy settings to result, the stored response of an earlier request.
func FilterReplayedResult(v *ledger.View, result *api.Result[api.Transaction]) error {
	out := &result.Data
	if v.Privacy.Hides(api.FieldDescription) {
		out.DisplayName = out.Merchant
	}
	if !v.Privacy.HasExclusions() {
		return nil
	}
	t, err := v.Transaction(out.ID)
	if err != nil {
		return err
	}
	current := PresentTransaction(v, t)
	if current.TransferPairID == "" {
		out.TransferPairID = ""
	}
	if len(out.Splits) > 0 || t.IsSplit() || out.CategoryID == "" {
		out.Amount, out.Splits = current.Amount, current.Splits
		out.CategoryID, out.CategoryName = current.CategoryID, current.CategoryName
	}
	return nil
}
