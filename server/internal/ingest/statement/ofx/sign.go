package ofx

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
)

var (
	debitTypes = []string{"DEBIT", "CHECK", "FEE", "SRVCHG", "POS", "DIRECTDEBIT"}
	// likelyDebitTypes are used for inflows too often to prove that signs are missing.
	likelyDebitTypes = []string{"ATM", "CASH", "PAYMENT", "REPEATPMT"}
	creditTypes      = []string{"CREDIT", "DEP", "DIRECTDEP", "DIV"}
)

// signStats counts how a statement's signs agree with its transaction types. OFX makes outflows negative, but a few
// banks make every debit positive.
type signStats struct {
	positiveDebits, negativeDebits, negativeCredits int
	debitRows                                       []int // indexes of positive rows whose type is an outflow
	untypedRows                                     []int // indexes of positive rows whose type has no direction
}

// observeSign records the row that is about to be appended, whose TRNTYPE is kind.
func (s *accountStatement) observeSign(row statement.Row, kind string) {
	debit := slices.Contains(debitTypes, kind)
	switch {
	case row.Amount == 0:
	case row.Amount < 0 && (kind == "CREDIT" || (!debit && s.Type == statement.Credit)):
		s.negativeCredits++
	case row.Amount < 0:
		s.negativeDebits++
	case debit:
		s.debitRows = append(s.debitRows, len(s.Rows))
		// A refund has the type of its purchase, and a deposited check has the type CHECK.
		if s.positiveDebits > polarity.SampleSize || polarity.InferDirection(keyword.Fold(row.Description)) <= 0 {
			s.positiveDebits++
		}
	case s.Type != statement.Credit && slices.Contains(likelyDebitTypes, kind):
		s.debitRows = append(s.debitRows, len(s.Rows))
	case slices.Contains(creditTypes, kind), kind == "PAYMENT", kind == "INT" && s.Type != statement.Credit:
	default:
		s.untypedRows = append(s.untypedRows, len(s.Rows))
	}
}

// normalizeSigns makes every outflow negative and every inflow positive.
func (s *accountStatement) normalizeSigns(option statement.Sign) error {
	unsigned := option == "" && s.positiveDebits > 0 && s.negativeDebits == 0 && s.positiveDebits >= s.negativeCredits
	switch {
	case unsigned && s.positiveDebits == s.negativeCredits && s.Type != statement.Credit: // the types are as likely to be reversed as the signs
		return polarity.NewAmbiguityError(s.Rows)
	case option == statement.Invert || (unsigned && s.negativeCredits > 0):
		polarity.InvertRows(s.Rows)
		if s.Type == statement.Credit && s.Balance != nil { // such a bank also reports the debt as positive
			s.Balance.Amount = -s.Balance.Amount.Abs()
		}
	case unsigned:
		for _, i := range s.debitRows {
			s.Rows[i].Invert()
		}
		for _, i := range s.untypedRows {
			row := &s.Rows[i]
			direction := polarity.InferDirection(keyword.Fold(row.Description))
			if direction == 0 {
				return polarity.NewUnsignedRowError(row)
			}
			row.Amount *= statement.Amount(direction)
		}
	}
	return nil
}
