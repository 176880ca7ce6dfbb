package statement

import (
	"reflect"

	"github.com/finfence/finfence/shared/money"
)

// Row is one transaction. A file can contain millions, so rarely used fields are in Detail.
type Row struct {
	Date        money.Date // the posting date
	Description string     // the bank's text, on which a repeated import is matched
	BankID      string     // the bank's id for the row, which may repeat or change
	Amount      Amount     // negative for an outflow; includes Detail.Fee and Detail.Tax
	Balance     Amount     // the running balance after the row, if HasBalance; a debt is negative
	Detail      *Detail    // nil when there is none; rows may share one
	Line        int32
	Type        RowType
	Pending     bool
	HasBalance  bool
}

// RowType is the kind of transaction that a source states in a type column, code or element.
type RowType uint8

// The row types. Their numbers are not stable, so store the result of String.
const (
	TypeUnknown          RowType = iota
	TypePurchase                 // a card payment or a checkout
	TypeTransfer                 // a payment to or from another account, which may be anyone's
	TypeInternalTransfer         // between two of the holder's accounts
	TypeFunding                  // into a wallet or a brokerage account, from the holder's bank or card
	TypeCashOut                  // out of a wallet or a brokerage account, to the holder's bank or card
	TypeConversion               // one leg of an exchange between the holder's currencies
	TypeTrade                    // a purchase or a sale of a security
	TypeDividend
	TypeInterest
	TypeFee
	TypeTax
	TypeATM
	TypeRefund   // returned by a merchant
	TypeReversal // a posted row that offsets an earlier one
)

var rowTypeNames = [...]string{
	"", "purchase", "transfer", "internal_transfer", "funding", "cash_out", "conversion", "trade",
	"dividend", "interest", "fee", "tax", "atm", "refund", "reversal",
}

// String returns the name of t, which is empty for TypeUnknown.
func (t RowType) String() string { return rowTypeNames[t] }

// IsInternal reports whether a row of type t moves money between the holder's own assets, and so is neither income nor
// spending.
func (t RowType) IsInternal() bool { return TypeInternalTransfer <= t && t <= TypeTrade }

// Detail contains the optional fields of a Row.
type Detail struct {
	Merchant            string // the name of the counterparty: the payee of an outflow, or the payer of an inflow
	CounterpartyAccount string // its IBAN or account number, or a label such as "Example Bank *1234"
	// FundingSource is the bank account or card that paid for a wallet's row. The row then did not change the
	// wallet's balance. It is empty if that balance paid.
	FundingSource string
	Fee, Tax      Amount // positive when charged, and negative when refunded
	// OriginalAmount is the absolute amount in OriginalCurrency. For a TypeConversion it is the other leg.
	OriginalAmount   Amount
	OriginalCurrency money.Currency
	MCC              string
	CheckNumber      string
	Replaces         string // the bank id of the transaction that this one corrects
	Category         Category
	Notes            string // entered by the user
	Tags             []string
	Splits           []Split // their amounts sum to the row's
}

// Category is the category that a file assigns to a row or a split line.
type Category struct {
	Group, Name string
	Transfer    bool // a transfer between the user's own accounts
}

// Split is one line of a split transaction.
type Split struct {
	Amount   Amount
	Category Category
	Notes    string
}

// Details returns the row's Detail, or the zero value if it has none.
func (r *Row) Details() Detail {
	if r.Detail == nil {
		return Detail{}
	}
	return *r.Detail
}

// SetDetail sets r.Detail to a copy of d, unless d is empty.
func (r *Row) SetDetail(d Detail) {
	if !reflect.ValueOf(&d).Elem().IsZero() {
		r.Detail = new(d) // copied so that d does not escape when it is empty
	}
}

// Invert negates the amount of r and of its split lines.
func (r *Row) Invert() {
	r.Amount = -r.Amount
	for i := range r.Details().Splits {
		r.Detail.Splits[i].Amount *= -1
	}
}
