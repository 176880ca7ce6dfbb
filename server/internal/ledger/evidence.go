package ledger

import "github.com/finfence/finfence/shared/money"

// Evidence is what a row's source stated in addition to its text. It is stored so that a later import can find the other side
// of a transfer, and no operation returns it.
type Evidence struct {
	// Type is the name of a statement.RowType.
	Type string `json:"type,omitempty"`
	// Wallet is the payment service that the row's file came from, such as "Venmo".
	Wallet string `json:"wallet,omitempty"`
	// CounterpartyID is a prefix of the ExternalID that the other party's account would have.
	CounterpartyID string `json:"counterparty_id,omitempty"`
	// CounterpartyMask is the last four digits of the other party's account, or of the one that funded the row.
	CounterpartyMask string `json:"counterparty_mask,omitempty"`
	// IsExternallyFunded indicates a wallet's payment that a bank account or a card paid for. It did not change the wallet's balance.
	IsExternallyFunded bool `json:"is_externally_funded,omitempty"`
	// Fee is the positive part of the row's amount that the bank charged.
	Fee int64 `json:"fee,omitempty"`
	// OriginalAmount is the row's absolute amount in OriginalCurrency.
	OriginalAmount   int64          `json:"original_amount,omitempty"`
	OriginalCurrency money.Currency `json:"original_currency,omitempty"`
	// CategoryKey is the system category that the evidence gave the row, if its text alone would give another.
	CategoryKey string `json:"category_key,omitempty"`
	// IsCategoryGuessed indicates that CategoryKey was assigned only to net a refund against its purchase.
	IsCategoryGuessed bool `json:"is_category_guessed,omitempty"`
}

// GetPrincipalCategory returns the category of t or, for a transfer whose fee is a split line, that of the transferred amount.
func (t *Transaction) GetPrincipalCategory() *Category {
	if len(t.Splits) == 2 && t.Evidence.Fee != 0 && t.Splits[1].Amount == -t.Evidence.Fee && t.Splits[0].Category.IsTransfer() {
		return t.Splits[0].Category
	}
	return t.Category
}

// IsPairedTransfer reports whether t is a transfer with a known other side.
func (t *Transaction) IsPairedTransfer() bool { return t.Pair.ID != "" && !t.Pair.IsCounted }

// IsTransfer reports whether c, which may be nil, has the transfer type.
func (c *Category) IsTransfer() bool { return c != nil && c.Type == Transfer }
