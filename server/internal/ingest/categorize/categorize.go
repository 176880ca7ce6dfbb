// Package categorize derives a merchant name and a category from a bank's
// descriptor, using the user's rules and the built-in rules.
//
// A row with insufficient evidence stays uncategorized. A wrong "transfer"
// removes spending from every total, while an uncategorized row is still counted.
package categorize

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// Row contains the fields of a statement or feed record that categorization reads.
type Row struct {
	Payee        string // the counterparty, if the source has a field for it
	Description  string
	BankCategory string // the bank's own label, such as "Food & Drink"
	MCC          string // ISO 18245 merchant category code
	Amount       int64  // negative for an outflow
	Account      ledger.AccountType
	// Currency is the account's. With the user's time zone, it selects among brands of the same name.
	Currency money.Currency
}

// The system category keys that the code refers to. The data files use others too.
const (
	KeyTransfer    = "transfer"
	KeyCardPayment = "card_payment"
	KeyInvestments = "savings_investments"
	keyPaycheck    = "paycheck"
	keyInterest    = "interest"
	keyOtherIncome = "other_income"
	keyFees        = "fees"
)

func isTransfer(key string) bool {
	return key == KeyTransfer || key == KeyCardPayment || key == KeyInvestments
}

func isIncome(key string) bool {
	return key == "income" || key == keyPaycheck || key == keyInterest || key == keyOtherIncome
}

// Describe returns the merchant name and category of row according to the built-in rules.
func Describe(row Row) Result { return loadDictionary().describe(row, "").Result }

// analysis is a Result with the text that user rules are matched against.
type analysis struct {
	Result
	// text is the payee followed by the description.
	text foldedText
	// nameSpan is the words of text that Merchant was derived from. It is empty if they are not in the payee.
	nameSpan wordSpan
}

// describe implements Describe for a user in homeCountry, an ISO 3166 code or "".
func (d *dictionary) describe(row Row, homeCountry string) analysis {
	r := newRegion(row.Currency, homeCountry)
	primary := newFoldedText(cmp.Or(row.Payee, row.Description))
	whole := primary
	hasTwoFields := row.Payee != "" && row.Description != "" && row.Payee != row.Description
	if hasTwoFields {
		whole = newFoldedText(row.Payee + " " + row.Description)
	}
	found := d.findCues(&whole)
	party := d.findCounterparty(&primary, found, r)
	if hasTwoFields && party.confidence != Certain {
		party = d.addDescription(party, row, found, r)
	}
	best := d.chooseCategory(row, found, party)
	return analysis{Result{party.name, best.category, best.source, best.confidence}, whole, party.span}
}

// addDescription completes party, the result for row.Payee, from the rest of row.Description. The description
// supplies the name only if the payee is a bank's or processor's text.
func (d *dictionary) addDescription(party counterparty, row Row, found Cues, r region) counterparty {
	rest := newFoldedText(strings.TrimPrefix(row.Description, row.Payee+" "))
	other := d.findCounterparty(&rest, found, r)
	isIntermediary := IsAnonymous(row.Payee) || other.isBrand() && strings.HasPrefix(Fold(row.Payee), "PAYPAL ")
	if isIntermediary && other.name != "" && (party.name == "" || !IsAnonymous(other.name)) {
		party.name = other.name
		party.span = wordSpan{}
	}
	if other.confidence > party.confidence {
		party.evidence = other.evidence
	}
	return party
}

// chooseCategory returns the strongest evidence for row.
func (d *dictionary) chooseCategory(row Row, found Cues, party counterparty) evidence {
	certainParty := party
	if party.confidence != Certain { // a guess must not turn a transfer or a fee into a purchase
		certainParty.evidence = evidence{}
	}
	if key := categorizeByRowType(row, found, certainParty); key != "" {
		return evidence{key, SourceRowType, Certain}
	}
	best := d.categorizeByCounterparty(row, found, party)
	if best.confidence != Certain && row.Account == ledger.Investment {
		return evidence{KeyInvestments, SourceAccountType, Certain}
	}
	return best
}

// categorizeByRowType returns the category key of a row that is not a purchase, or "". It takes precedence over the counterparty:
// a supermarket's payroll deposit and the bill for its credit card are not groceries.
func categorizeByRowType(row Row, found Cues, party counterparty) string {
	isInflow := row.Amount > 0
	onCard := row.Account == ledger.Credit
	// "PARKING FEE" and "PLANET FITNESS ANNUAL FEE" are not the bank's.
	fromBank := party.category == "" || isTransfer(party.category)
	switch {
	case row.Account == ledger.Loan, found.Has(CueOpening):
		// A loan payment counts once, interest included, where it was paid from.
		return KeyTransfer
	case found.Has(CueFee) && fromBank && !found.Has(CuePerson):
		return keyFees
	case found.Has(CueInterest) && isInflow && !onCard:
		return keyInterest
	case found.Has(CueInterest) && fromBank && row.Account != ledger.Investment && !found.Has(CueLoan|CueMortgage):
		return keyFees
	case isInflow && found.Has(CuePayroll) && (!onCard || !found.Has(CueRefund|CuePayment)):
		return keyPaycheck
	case onCard:
		return categorizeCardRow(isInflow, found, party)
	case isInflow && found.Has(CueBenefit):
		return keyOtherIncome
	case !isInflow && found.Has(CueMortgage):
		return "mortgage"
	case !isInflow && found.Has(CueLoan) && (fromBank || !party.isBrand()):
		return "loans"
	case found.Has(CuePerson):
		return ""
	case isCardBill(isInflow, found, party):
		return KeyCardPayment
	case !isInflow && found.Has(CueCash) && !party.isBrand():
		return "cash"
	case party.category == "" && isOwnTransfer(found):
		return KeyTransfer
	}
	return ""
}

// categorizeCardRow returns the category key of a payment, transfer or cash advance on a credit card, or "" for a purchase or
// refund.
func categorizeCardRow(isInflow bool, found Cues, party counterparty) string {
	switch {
	case party.category != "" && !found.Has(CueCardBill):
		return ""
	case isInflow && found.Has(CuePayment|CueCardBill|CueTransfer|CueOwnTransfer) && !found.Has(CueRefund),
		!isInflow && found.Has(CuePayment) && found.Has(CueRefund): // a returned payment
		return KeyCardPayment
	case found.Has(CueOwnTransfer):
		return KeyTransfer
	case !isInflow && found.Has(CueCash):
		return "cash"
	}
	return ""
}

// isCardBill reports whether a bank account row pays a credit card bill. "CARD PAYMENT" alone is insufficient, because British
// banks prefix every debit card purchase with it.
func isCardBill(isInflow bool, found Cues, party counterparty) bool {
	if isInflow && !found.Has(CuePayment) {
		return false
	}
	return found.Has(CueCardBill) || found.Has(CueIssuer) && found.Has(CuePayment) && party.category == ""
}

// isOwnTransfer reports whether found indicates a transfer between the user's accounts. A transfer keyword alone is insufficient:
// "TRANSFER TO J SMITH" is an expense.
func isOwnTransfer(found Cues) bool {
	return found.Has(CueOwnTransfer) || found.Has(CueTransfer) && found.Has(CueAccount)
}

// categorizeByCounterparty returns the first evidence that matches the direction of row, from a certain brand, the
// merchant category code, the bank's label and the remaining evidence of party, in that order.
func (d *dictionary) categorizeByCounterparty(row Row, found Cues, party counterparty) evidence {
	var certainBrand evidence
	if party.isBrand() && party.confidence == Certain {
		certainBrand = party.evidence
	}
	label, _ := CategoryNamed(row.BankCategory)
	if label == KeyTransfer && found.Has(CuePerson) {
		label = ""
	}
	for _, candidate := range [...]evidence{
		certainBrand, {d.lookupMCC(row.MCC), SourceMCC, Certain}, {label, SourceBankLabel, Certain}, party.evidence,
	} {
		key := candidate.category
		if key != "" && matchesDirection(key, row, found, key == certainBrand.category || key == label) {
			return candidate
		}
	}
	return evidence{}
}

// matchesDirection reports whether the category key is plausible for the sign of row.Amount. isReliable is true if key comes from
// a brand or the bank's label.
func matchesDirection(key string, row Row, found Cues, isReliable bool) bool {
	switch isInflow := row.Amount > 0; {
	case isTransfer(key):
		return row.Account != ledger.Credit || isInflow && !found.Has(CueRefund)
	case isIncome(key):
		return isInflow && row.Account != ledger.Credit
	case !isInflow || row.Account == ledger.Credit || found.Has(CueRefund):
		return true
	default:
		// A bank account credit from a hospital, a tenant or Uber is more often income than a refund. A credit from a retailer is
		// a refund.
		return isReliable && !found.Has(CueClearing) && refundableCategories[key]
	}
}

var refundableCategories = map[string]bool{
	"shopping": true, "clothing": true, "electronics": true, "groceries": true, "home": true,
	"pharmacy": true, "pets": true, "flights": true, "streaming": true, "coffee": true,
}

// CategoryNamed returns the system category key for a bank's or another app's category name. For "Group: Name" it tries the full
// string, then the last component.
func CategoryNamed(name string) (key string, ok bool) {
	if name == "" {
		return "", false
	}
	if name[0] == '[' { // QIF encodes a transfer as [Account]
		return KeyTransfer, true
	}
	known := loadDictionary().categories
	if key, ok = known[normalizeLabel(name)]; !ok {
		key, ok = known[normalizeLabel(name[strings.LastIndexAny(name, ":>-")+1:])]
	}
	return key, ok
}

// normalizeLabel returns the lookup key of a category name, which is equal for "Food & Drink" and "food_and_drink".
func normalizeLabel(name string) string { return strings.ReplaceAll(Fold(name), " AND ", " ") }

// lookupMCC returns the category key for a merchant category code, or "". ISO 18245 assigns the 3000 range to individual airlines,
// car rental companies and hotel chains.
func (d *dictionary) lookupMCC(code string) string {
	switch {
	case len(code) != 4 || code[0] != '3':
		return d.codes[code]
	case code < "3351":
		return "flights"
	case code < "3501":
		return "travel"
	}
	return "hotels"
}
