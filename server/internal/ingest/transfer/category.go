package transfer

import (
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
)

const keyFees = "fees"

// SystemCategories contains a user's system categories by key.
type SystemCategories map[string]*ledger.Category

// LoadSystemCategories returns the system categories that v can see.
func LoadSystemCategories(v *ledger.View) SystemCategories {
	categories := SystemCategories{}
	for _, category := range v.Categories() {
		if category.IsSystem() {
			categories[category.SystemKey] = category
		}
	}
	return categories
}

// ApplyEvidence assigns to the new row t the category that rowType implies, if any. It replaces a category that came from the text,
// but that of a user's rule only for a trade, whose text names a security and not a merchant.
func (c SystemCategories) ApplyEvidence(t *ledger.Transaction, rowType statement.RowType, source categorize.Source) {
	key := getStatedCategoryKey(t, rowType)
	switch {
	case key != "" && (source != categorize.SourceUserRule || rowType == statement.TypeTrade):
		if !rowType.IsInternal() || !t.IsTransfer() { // the text can give a more specific transfer category
			t.Category = c[key]
		}
		t.Evidence.CategoryKey = t.Category.SystemKey
	case t.Category != nil && (source == categorize.SourceMCC || source == categorize.SourceBankLabel):
		t.Evidence.CategoryKey = t.Category.SystemKey
	}
	if t.IsTransfer() {
		setTransferCategory(t, t.Category, c[keyFees])
	}
}

func getStatedCategoryKey(t *ledger.Transaction, rowType statement.RowType) string {
	isInflow := t.Amount > 0
	isEarning := rowType == statement.TypeDividend || rowType == statement.TypeInterest
	switch {
	case t.Account.Type == ledger.Loan: // its payments count where they were paid from
		return ""
	case rowType == statement.TypeTrade, rowType.IsInternal() && t.Account.Type == ledger.Investment:
		return categorize.KeyInvestments
	case rowType.IsInternal():
		return categorize.KeyTransfer
	case isEarning && isInflow && t.Account.Type != ledger.Credit:
		return "interest"
	case rowType == statement.TypeFee, rowType == statement.TypeInterest:
		return keyFees
	case rowType == statement.TypeTax:
		return "taxes"
	case rowType == statement.TypeATM && !isInflow:
		return "cash"
	}
	return ""
}

// setTransferCategory gives t the transfer category. A fee that t states becomes a split line in fees, unless that is nil.
func setTransferCategory(t *ledger.Transaction, category, fees *ledger.Category) {
	t.Category = category
	t.Splits = nil
	if fee := t.Evidence.Fee; fee != 0 && fees != nil && t.Amount != -fee {
		t.Category = nil
		t.Splits = []ledger.SplitLine{{Amount: t.Amount + fee, Category: category}, {Amount: -fee, Category: fees}}
	}
}

// choosePairCategory returns the transfer category for a row of a pair into the account to.
func choosePairCategory(v *ledger.View, to *ledger.Account) *ledger.Category {
	switch to.Type {
	case ledger.Credit:
		return v.SystemCategory(categorize.KeyCardPayment)
	case ledger.Investment:
		return v.SystemCategory(categorize.KeyInvestments)
	default:
		return v.SystemCategory(categorize.KeyTransfer)
	}
}

// linkRow makes t one side of a pair with other, and gives it category unless it is a transfer already or remains spending.
func linkRow(v *ledger.View, t, other *ledger.Transaction, category *ledger.Category) {
	Unlink(v, t)
	t.Pair = ledger.Pair{ID: other.ID, AccountID: other.Account.ID, IsCounted: t.Evidence.IsExternallyFunded}
	if !t.Pair.IsCounted && !t.GetPrincipalCategory().IsTransfer() {
		t.Pair.IsCategoryInferred = true
		t.Pair.PreviousCategoryID = t.Category.GetID()
		setTransferCategory(t, category, v.SystemCategory(keyFees))
	}
}

// Unlink removes the pair from t, and restores the category that the pairing replaced. The caller saves t.
func Unlink(v *ledger.View, t *ledger.Transaction) {
	if t.Pair.IsCategoryInferred {
		t.Splits = nil
		t.Category, _ = v.OptionalCategory(t.Pair.PreviousCategoryID) // nil if it has been deleted
	}
	t.Pair = ledger.Pair{}
}
