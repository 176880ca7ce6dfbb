package table

import (
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
)

// signEvidence accumulates the evidence for a table's sign convention.
type signEvidence struct {
	positiveCount, negativeCount int
	plusCount, minusCount        int
	flagged                      [3]int // counts of rows flagged as debit, unflagged, and flagged as credit
	flaggedNegative              [3]int // the same counts for negative amounts only

	flags, types, cardPayments, texts polarity.Votes
	autopays                          polarity.Votes
	saleCount                         int
	inflowLine                        int // the line of a positive refund or card payment
}

// flagsDetermineSigns reports whether most debits and most credits are positive, so that a minus sign is the exception.
func (e *signEvidence) flagsDetermineSigns() bool {
	return 2*e.flaggedNegative[0] < e.flagged[0] && 2*e.flaggedNegative[2] < e.flagged[2]
}

func (e *signEvidence) observeNumber(n field.Number) {
	if n.HasPlus {
		e.plusCount++
	}
	if n.Negative {
		e.minusCount++
	}
}

func (e *signEvidence) observeRow(row *statement.Row, meta rowMetadata, kind string) {
	switch {
	case row.Amount > 0:
		e.positiveCount++
	case row.Amount < 0:
		e.negativeCount++
	default:
		return
	}
	e.flagged[meta.direction+1]++
	if row.Amount < 0 {
		e.flaggedNegative[meta.direction+1]++
	}
	e.flags.Add(meta.direction, row.Amount)
	e.types.Add(meta.typeDirection, row.Amount)
	if e.positiveCount+e.negativeCount > polarity.SampleSize {
		return
	}
	if strings.EqualFold(kind, "sale") {
		e.saleCount++
	}
	text := keyword.Fold(row.Description)
	if row.Amount > 0 && e.minusCount == 0 && (refundTexts.Match(text) || polarity.CardPaymentTexts.Match(text) || barePaymentTexts.Match(text)) {
		e.inflowLine = int(row.Line)
	}
	switch {
	case polarity.CardPaymentTexts.Match(text):
		e.cardPayments.Add(1, row.Amount)
	case autopayTexts.Match(text):
		e.autopays.Add(1, row.Amount)
	default:
		e.texts.Add(polarity.InferDirection(text), row.Amount)
	}
}
