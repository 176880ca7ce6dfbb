// Package polarity contains the evidence and the errors that formats share when they infer the sign of amounts.
package polarity

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// Descriptions that imply a direction.
var (
	// CardPaymentTexts identify a payment to a credit card.
	CardPaymentTexts = keyword.NewList(`payment thank*, pymt thank*, payment received thank*, thank you for your payment, thankyou, paiement merci, paiement reçu, ihre zahlung,
		zahlung erhalten, überweisung erhalten, betaling bedankt, bedankt voor uw betaling, gracias por su pago, su pago gracias, pagamento recebido`)
	incomingTexts = keyword.NewList(`salary, payroll, paycheck, wages, direct dep*, deposit, interest paid, interest earned, interest payment, =interest, dividend*, refund*, cashback,
		statement credit, bank credit, transfer from, gehalt, lohn, *gutschrift*, salaris,
		salaire, reçu, remboursement, nómina, salario, abono, recibid*, recebid*, stipendio,
		accredito, lön, løn, lønn, palkka, wynagrodzenie, зарплата, *給与*, *工资*`)
	outgoingTexts = keyword.NewList(`atm, withdrawal, purchase, pos, fee, check, cheque, rent, grocer*, supermarket, restaurant*, coffee, cafe, transfer to, direct debit,
		*lastschrift*, *abbuchung*, kartenzahlung, miete, prélèvement, prlv, cotisation, retrait, achat, compra, pagamento pos, incasso, betaalautomaat, kortköp`)
)

// SampleSize is the number of descriptions that are searched for keywords.
const SampleSize = 2000

// Votes counts the rows whose sign agrees with other evidence of their direction (Keep), and those whose sign does not
// (Invert).
type Votes struct{ Keep, Invert int }

// Add counts a row with the given amount and expected direction: -1, +1, or 0 if unknown.
func (v *Votes) Add(direction int8, amount statement.Amount) {
	switch {
	case direction == 0 || amount == 0:
	case (direction > 0) == (amount > 0):
		v.Keep++
	default:
		v.Invert++
	}
}

// AddNumber counts a negative n as a vote to invert, and a positive one as a vote to keep.
func (v *Votes) AddNumber(n field.Number) {
	if n.Negative {
		v.Invert++
	} else if field.HasNonzeroDigit(n.Digits) {
		v.Keep++
	}
}

// IsTied reports whether there are votes and they are equally divided.
func (v Votes) IsTied() bool { return v.Keep > 0 && v.Keep == v.Invert }

// Resolve returns the sign with more than three quarters of the votes, or "".
func (v Votes) Resolve() statement.Sign {
	switch {
	case v.Keep > 3*v.Invert:
		return statement.Keep
	case v.Invert > 3*v.Keep:
		return statement.Invert
	}
	return ""
}

// InferDirection returns -1 if the folded description suggests an outflow, +1 for an inflow, and otherwise 0.
func InferDirection(folded string) int8 {
	switch {
	case incomingTexts.Match(folded):
		return 1
	case outgoingTexts.Match(folded):
		return -1
	}
	return 0
}

// NewUnsignedRowError reports an unsigned row whose direction cannot be inferred.
func NewUnsignedRowError(row *statement.Row) *statement.ParseError {
	return statement.NewParseError(int(row.Line), "amounts have no sign, and this row's type does not say whether money came in or went out")
}

// NewAmbiguityError asks for the sign option, with the first positive row of rows as the example.
func NewAmbiguityError(rows []statement.Row) *statement.AmbiguityError {
	index := slices.IndexFunc(rows, func(row statement.Row) bool { return row.Amount > 0 })
	row := rows[max(index, 0)]
	meanings := [2]string{"it is money received", "it is money spent"}
	if row.Amount < 0 {
		slices.Reverse(meanings[:])
	}
	return &statement.AmbiguityError{
		Option:  statement.OptionSign,
		Cause:   fmt.Sprintf("the file does not show whether %s on line %d (%.60s) was spent or received", row.Amount.Abs(), row.Line, row.Description),
		Choices: []statement.Choice{{Value: string(statement.Keep), Meaning: meanings[0]}, {Value: string(statement.Invert), Meaning: meanings[1]}},
	}
}

// InvertRows negates the amounts of rows.
func InvertRows(rows []statement.Row) {
	for i := range rows {
		rows[i].Invert()
	}
}
