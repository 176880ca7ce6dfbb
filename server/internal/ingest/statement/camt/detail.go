package camt

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/shared/money"
)

// rowTypes is keyed by the sub-family, family and domain codes of the ISO 20022 bank transaction code set.
var rowTypes = map[string]statement.RowType{
	"CHRG": statement.TypeFee, "FEES": statement.TypeFee, "COMM": statement.TypeFee, "INTR": statement.TypeInterest,
	"TAXE": statement.TypeTax, "DVCA": statement.TypeDividend, "TRAD": statement.TypeTrade, "CWDL": statement.TypeATM,
	"POSD": statement.TypePurchase, "POSC": statement.TypePurchase, "RIMB": statement.TypeRefund,
	"RRTN": statement.TypeReversal, "UPDD": statement.TypeReversal,
	"ICDT": statement.TypeTransfer, "RCDT": statement.TypeTransfer, "IRCT": statement.TypeTransfer, "RRCT": statement.TypeTransfer,
	"FORX": statement.TypeConversion,
}

func (e *entryElement) isReversal() bool {
	flag := strings.TrimSpace(e.Reversal)
	return flag == "true" || flag == "1"
}

func (e *entryElement) getRowType() statement.RowType {
	if e.isReversal() {
		return statement.TypeReversal
	}
	return cmp.Or(rowTypes[e.Code.SubFamily], rowTypes[e.Code.Family], rowTypes[e.Code.Domain])
}

// buildDetail returns the Detail of e, an entry in currency whose transaction details are d.
func (e *entryElement) buildDetail(d *detailsElement, currency money.Currency, isInflow bool) statement.Detail {
	party, account := d.Creditor, d.CreditorAccount
	if isInflow {
		party, account = d.Debtor, d.DebtorAccount
	}
	detail := statement.Detail{
		Merchant:            statement.CleanText(cmp.Or(party.Name, party.PartyName)),
		CounterpartyAccount: statement.CleanText(cmp.Or(account.IBAN, account.OtherID)),
		CheckNumber:         statement.CleanText(d.Cheque),
	}
	charges := cmp.Or(e.Charges, d.Charges)
	if fee, feeCurrency := cmp.Or(charges.Total, charges.Amount).parse(); feeCurrency == currency && charges.IsIncluded != "false" {
		detail.Fee = fee
	}
	if amount, original := cmp.Or(e.Instructed, d.Instructed).parse(); original != "" && original != currency {
		detail.OriginalAmount = amount
		detail.OriginalCurrency = original
	}
	return detail
}

func (a currencyAmount) parse() (statement.Amount, money.Currency) {
	amount, _ := field.ParseDecimal(strings.TrimSpace(a.Value))
	return amount.Abs(), field.ParseCurrencyCode(a.Currency)
}
