package importer

import (
	"cmp"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
)

// counterpartyIDLength is the number of hexadecimal digits of an account number's keyed hash that a row stores.
const counterpartyIDLength = 16

// isExternallyFunded reports whether row is a wallet's payment that a bank account or a card paid for, which did not change the
// wallet's balance.
func isExternallyFunded(row *statement.Row) bool {
	return row.Detail != nil && row.Detail.FundingSource != "" && row.Amount < 0 && !row.Type.IsInternal()
}

// buildEvidence returns what row states for the transfer matcher. It contains no account number, only a keyed hash and the last
// four digits.
func (p *plan) buildEvidence(row newRow) ledger.Evidence {
	detail := row.Details()
	evidence := ledger.Evidence{Type: row.Type.String()}
	if transfer.IsWallet(row.accountPlan.Institution) {
		evidence.Wallet = row.accountPlan.Institution
	}
	evidence.IsExternallyFunded = isExternallyFunded(row.Row)
	if number := cmp.Or(detail.CounterpartyAccount, detail.FundingSource); number != "" {
		externalID, mask := p.hashAccountNumber(number)
		evidence.CounterpartyID = externalID[:counterpartyIDLength]
		evidence.CounterpartyMask = mask
	}
	if fee, err := detail.Fee.Minor(row.accountPlan.account.Currency); err == nil && fee > 0 {
		evidence.Fee = fee
	}
	if detail.OriginalCurrency != "" {
		if amount, err := detail.OriginalAmount.Minor(detail.OriginalCurrency); err == nil {
			evidence.OriginalAmount = amount
			evidence.OriginalCurrency = detail.OriginalCurrency
		}
	}
	return evidence
}
