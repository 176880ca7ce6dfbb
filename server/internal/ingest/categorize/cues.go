package categorize

// Cues is a bit set of the keyword classes that indicate a row's type.
type Cues uint32

// The cues. Each is a section of data/cues.txt.
const (
	CueFee Cues = 1 << iota
	CueInterest
	CuePayroll
	CueBenefit
	CueCash
	CueRefund
	CuePayment
	CueCardBill
	CueIssuer
	CueTransfer
	CueOwnTransfer
	CueAccount
	CueLoan
	CueMortgage
	CuePerson
	CueMovement
	CueClearing
	CueOpening
)

var cuesBySection = map[string]Cues{
	"fee": CueFee, "interest": CueInterest, "payroll": CuePayroll, "benefit": CueBenefit, "cash": CueCash,
	"refund": CueRefund, "payment": CuePayment, "card_bill": CueCardBill, "issuer": CueIssuer,
	"transfer": CueTransfer, "own_transfer": CueOwnTransfer, "account": CueAccount, "loan": CueLoan,
	"mortgage": CueMortgage, "person": CuePerson, "movement": CueMovement, "clearing": CueClearing,
	"opening": CueOpening, "neutral": 0,
}

// Has reports whether c contains any cue of anyOf.
func (c Cues) Has(anyOf Cues) bool { return c&anyOf != 0 }

// FindCues returns the cues in descriptor.
func FindCues(descriptor string) Cues {
	t := newFoldedText(descriptor)
	return loadDictionary().findCues(&t)
}

// findCues returns the cues in t. A match consumes its words, so "OVERDRAFT TRANSFER" does not also match the fee keyword
// "OVERDRAFT".
func (d *dictionary) findCues(t *foldedText) (found Cues) {
	for i := 0; i < len(t.words); i++ {
		if match := d.cues.findLongest(t, i); match != nil {
			found |= match.value
			i += match.countWords() - 1
		}
	}
	return found
}

// IsAnonymous reports whether descriptor contains only banking words, such as "MOBILE
// DEPOSIT" or "CHECK 1042". "PAYMENT TO JOE'S PLUMBING" is not.
func IsAnonymous(descriptor string) bool {
	t := newFoldedText(descriptor)
	return loadDictionary().skipBankingWords(&t, 0) == len(t.words)
}
