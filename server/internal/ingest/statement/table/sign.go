package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
)

// normalizeSigns makes every outflow negative and every inflow positive, or returns an error if the signs are ambiguous.
func (r *reader) normalizeSigns(option statement.Sign, c balanceStats) error {
	e := &r.signs
	if r.signsTied && (c.agreeCount == 0 || c.opposeCount > 0) {
		return statement.NewParseError(r.header.Line,
			"half the debits or credits have a minus, and nothing shows which half are reversals; download a longer period")
	}
	if r.amount != noColumn && e.minusCount == 0 {
		if resolved, err := r.signEachRow(c, option); resolved || err != nil {
			return err
		}
	}
	if r.amount != noColumn && e.minusCount > 0 && e.flagsDetermineSigns() {
		return r.signByFlags()
	}
	typesDiffer := r.signedBySection || (e.types.Invert > 0 && (e.types.Keep > 0 || r.hasTrades))
	hasBothDirections := (e.flagged[0] > 0 && e.flagged[2] > 0) ||
		(option == "" && typesDiffer) || directionWords.Match(r.foldColumnName(r.transactionType))
	if r.amount != noColumn && e.minusCount == 0 && hasBothDirections {
		for i, meta := range r.metadata {
			if meta.direction == 0 && meta.typeDirection == 0 && r.rows[i].Amount != 0 {
				return polarity.NewUnsignedRowError(&r.rows[i])
			}
		}
	}
	sign := option
	if sign == "" {
		sign = r.inferSign(c)
	}
	if sign == "" {
		return polarity.NewAmbiguityError(r.rows)
	}
	if sign == statement.Invert && r.amount != noColumn && e.minusCount == 0 && e.inflowLine > 0 {
		return statement.NewParseError(e.inflowLine,
			"amounts have no sign, so this row, which reads as money coming in, would count as spent; give it a minus sign")
	}
	// An inferred Keep is often only a majority vote, so it is not saved for other files.
	r.file.ResolvedOptions.Sign = option
	if sign == statement.Invert {
		r.file.ResolvedOptions.Sign = statement.Invert
		polarity.InvertRows(r.rows)
	}
	return nil
}

// signByFlags signs each amount by its flag. A flagged negative amount is a reversal, as it is in a debit or credit
// column.
func (r *reader) signByFlags() error {
	for i, meta := range r.metadata {
		if meta.direction != 0 {
			r.rows[i].Amount *= statement.Amount(meta.direction)
		} else if r.rows[i].Amount > 0 {
			return polarity.NewUnsignedRowError(&r.rows[i])
		}
	}
	return nil
}

// signEachRow signs unsigned amounts by their flag, suffix, running balance or type, and reports whether that resolved
// every row.
func (r *reader) signEachRow(c balanceStats, option statement.Sign) (bool, error) {
	e := &r.signs
	debits, unmarked, credits := e.flagged[0], e.flagged[1], e.flagged[2]
	directions := make([]int8, len(r.rows))
	var rest int8 // if only one direction is flagged, unflagged rows have the other
	switch {
	case debits > 0 && credits == 0:
		rest = 1
	case debits == 0 && credits > 0, debits+credits == 0 && e.plusCount > 0 && e.plusCount < unmarked:
		rest = -1
	}
	byBalance := debits+credits == 0 && c.isReliable() && c.agreeCount > 0 && c.opposeCount > 0 && !r.looksLikeCard()
	if byBalance {
		for interval := range r.scanIntervals(c.newestFirst) {
			if interval.isSingleRow && interval.delta.Abs() == interval.sum {
				directions[interval.lastRow] = int8(cmp.Compare(interval.delta, 0))
			}
		}
	}
	var unsignedRows []int // indexes of the rows with no known direction
	for i, meta := range r.metadata {
		directions[i] = cmp.Or(meta.direction, directions[i], meta.plusDirection, rest, meta.typeDirection)
		if directions[i] == 0 && e.saleCount+e.cardPayments.Keep > 0 &&
			e.types.Invert > 0 && strings.Contains(keyword.Fold(r.rows[i].Description), "payment") {
			directions[i] = 1 // on a card, a payment is an inflow
		}
		if directions[i] == 0 && r.rows[i].Amount != 0 {
			unsignedRows = append(unsignedRows, i)
		}
	}
	switch {
	case byBalance && len(unsignedRows) == 1: // the oldest row, which has no balance before it
		i := unsignedRows[0]
		if directions[i] = cmp.Or(polarity.InferDirection(keyword.Fold(r.rows[i].Description)),
			map[statement.Sign]int8{statement.Keep: 1, statement.Invert: -1}[option]); directions[i] == 0 {
			return false, polarity.NewAmbiguityError(r.rows[i : i+1])
		}
	case byBalance && len(unsignedRows) > 1:
		return false, statement.NewParseError(int(r.rows[unsignedRows[1]].Line),
			"amounts have no sign, and the balance does not show whether this row's came in or went out")
	case len(unsignedRows) > 0:
		return false, nil
	case debits+credits == 0 && rest == 0 && !slices.Contains(directions, -1):
		return false, nil // this adds nothing to the evidence that inferSign evaluates
	}
	for i, direction := range directions {
		r.rows[i].Amount = r.rows[i].Amount.Abs() * statement.Amount(direction)
	}
	return true, nil
}

// inferSign evaluates the evidence for the file's sign convention, strongest first. It returns "" if the evidence is
// inconclusive.
func (r *reader) inferSign(c balanceStats) statement.Sign {
	e := &r.signs
	agrees := c.isReliable() && c.agreeCount > c.opposeCount
	opposes := c.isReliable() && c.opposeCount > c.agreeCount
	if r.debitCreditNamed && opposes && e.texts.Resolve() == statement.Invert && !r.looksLikeCard() {
		return "" // the column names may be swapped: a debt's balance would contradict them, but its descriptions would not
	}
	if r.debitCreditNamed || e.positiveCount+e.negativeCount == 0 {
		return statement.Keep
	}
	mostlyNegative := e.negativeCount >= e.positiveCount
	if e.negativeCount == 0 && 2*max(e.flags.Keep, e.types.Keep, e.texts.Keep, e.cardPayments.Keep, e.plusCount) <= e.positiveCount &&
		e.types.Invert < e.positiveCount {
		return "" // the amounts may be unsigned, so a few rows prove nothing about the rest
	}
	if sign := e.flags.Resolve(); sign != "" {
		return sign
	}
	// A type or a thank-you text, which may be a merchant's, is not enough on its own to invert a file.
	for _, sign := range []statement.Sign{e.types.Resolve(), e.cardPayments.Resolve()} {
		if sign == statement.Keep || (sign == statement.Invert && e.texts.Keep <= e.texts.Invert+e.types.Invert/2 && e.negativeCount <= e.positiveCount) {
			return sign
		}
	}
	contradicted := e.texts.Invert+e.types.Invert > e.texts.Keep+e.types.Keep
	switch {
	case r.amount == noColumn && !r.debitsSigned && !r.creditsSigned && (opposes || !mostlyNegative) && !agrees:
		// Two unnamed columns, where nothing confirms that debits come first.
		if opposes && e.texts.Resolve() == statement.Invert {
			return statement.Invert
		}
		return ""
	case e.negativeCount <= 2*e.positiveCount && e.autopays.Resolve() == statement.Invert && r.mentionsCard(),
		e.negativeCount <= 2*e.positiveCount && e.cardPayments.Resolve() == statement.Invert && e.texts.Keep == 0 && !agrees:
		return "" // a card with little activity can have more payments and refunds than charges
	case e.negativeCount == e.positiveCount && r.amount != noColumn && !agrees &&
		e.texts.Keep+e.types.Keep+e.plusCount == 0 && !bankOnlyWords.Match(r.getSignature()):
		return "" // a tie is no majority
	case mostlyNegative && (!contradicted || agrees || e.negativeCount > 2*e.positiveCount):
		return statement.Keep
	case opposes && !mostlyNegative && contradicted:
		return statement.Invert
	case contradicted || r.mentionsCard() || e.autopays.Invert > e.texts.Keep:
		return ""
	case agrees && (e.texts.Keep > 0 || 2*e.negativeCount >= e.positiveCount):
		// A card's balance also rises with positive charges, so agreement alone is not enough.
		return statement.Keep
	case e.plusCount > 0, e.texts.Resolve() == statement.Keep && (e.texts.Keep > 1 || 2*e.texts.Keep >= e.positiveCount),
		e.negativeCount > 0 && bankOnlyWords.Match(r.getSignature()):
		return statement.Keep
	}
	return ""
}

// mentionsCard reports whether a title line or the header mentions a card.
func (r *reader) mentionsCard() bool {
	return (cardWords.Match(r.getSignature()) && r.balance == noColumn && !bankOnlyWords.Match(r.getSignature())) ||
		slices.ContainsFunc(r.titles, func(title Record) bool { return cardTitles.Match(title.foldCells()) })
}

// looksLikeCard reports whether the table appears to be a credit card statement.
func (r *reader) looksLikeCard() bool {
	e := &r.signs
	received := e.cardPayments.Keep + e.autopays.Keep
	if r.file.ResolvedOptions.Sign == statement.Invert || e.flags.Resolve() == statement.Invert {
		received = e.cardPayments.Invert + e.autopays.Invert + e.cardPayments.Keep
	}
	return r.mentionsCard() || (r.balance == noColumn &&
		(received > 0 || e.saleCount > 0 || (r.file.ResolvedOptions.Sign == statement.Invert && r.amount != noColumn))) ||
		e.cardPayments.Keep+e.cardPayments.Invert > 0 && received > 0
}
