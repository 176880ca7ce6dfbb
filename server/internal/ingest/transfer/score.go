package transfer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
)

// A link's score is the sum of the weights of its evidence.
const (
	// minPairScore is the lowest score that is paired without a question, and minReviewScore the lowest that is asked about.
	minPairScore   = 4
	minReviewScore = 0

	weightCounterpartyID = 12 // a row states the other account's number
	weightMask           = 4  // a row has the other account's last digits
	weightOwnMoney       = 4  // a card payment, or a stated transfer of a bank or broker
	weightAccountName    = 3  // a row names the other account, its bank or its wallet
	weightTransfer       = 3  // a row has a transfer category
	weightReference      = 3  // both rows have the same reference number, or one states the other's foreign amount
	weightSharedName     = 2  // both rows name the same party, usually the holder
	weightKeyword        = 1  // a row mentions a transfer, or is an anonymous deposit or withdrawal
	weightRareAmount     = 1  // a large amount that is not round
	weightCardOutflow    = -3
	weightThirdParty     = -4 // a row is categorized or stated as a purchase, a refund, or a payment to or from someone
	weightInexactAmount  = -3
	weightConfirmedRate  = 2
)

const (
	maskLength         = 4
	minReferenceLength = 7
	minNameLength      = 4
	minRareAmount      = 100_00
)

// scoreLinks sets the score of each of links. rows contains every row of their date range.
func scoreLinks(v *ledger.View, rows []*row, links []*link) error {
	var linkedRows []*row
	for _, l := range links {
		linkedRows = append(linkedRows, l.out, l.in)
	}
	if err := loadFullRows(v, linkedRows); err != nil {
		return err
	}
	names := indexAccountNames(v.Accounts(), rows)
	for _, l := range links {
		l.isAmountExact = l.isAmountExact || quotesAmount(l.out, l.in) || quotesAmount(l.in, l.out)
		l.score = scoreSide(l.out, l.in, names) + scoreSide(l.in, l.out, names) + scoreAgreement(l)
	}
	addSeriesScores(rows, links)
	return nil
}

// quotesAmount reports whether the text of r contains the amount of other.
func quotesAmount(r, other *row) bool {
	return slices.Contains(r.text.amounts, strconv.FormatInt(max(other.amount, -other.amount), 10))
}

// scoreSide returns the evidence in r that it is a transfer to or from the account of other.
func scoreSide(r, other *row, names accountNames) int {
	identity := scoreIdentity(r, other, names)
	score := identity
	switch {
	case r.evidence.Wallet == "" && r.isStatedTransfer(), r.amount > 0 && r.account.Type == ledger.Credit && r.category.IsTransfer():
		score += weightOwnMoney
	case r.isStatedTransfer() || r.category.IsTransfer():
		score += weightTransfer
	default:
		score += scoreKeywords(r.text)
	}
	// The bank lists a wallet's funding as a purchase, often under the name of the shop.
	if identity > 0 && (other.isStatedTransfer() || other.category.IsTransfer()) {
		return score
	}
	if r.isThirdParty() || r.category.IsTransfer() && r.category.SystemKey == categorize.KeyCardPayment && r.amount < 0 && other.account.Type != ledger.Credit {
		score += weightThirdParty
	}
	if r.amount < 0 && r.account.Type == ledger.Credit {
		score += weightCardOutflow
	}
	return score
}

// scoreIdentity returns the evidence that r refers to the account of other.
func scoreIdentity(r, other *row, names accountNames) int {
	switch {
	case r.hasCounterparty(other.account):
		return weightCounterpartyID
	case r.hasMask(other.account):
		return weightMask
	case names.isMentioned(r, other.account):
		return weightAccountName
	}
	return 0
}

func (r *row) hasCounterparty(account *ledger.Account) bool {
	return r.evidence.CounterpartyID != "" && strings.HasPrefix(account.ExternalID, r.evidence.CounterpartyID)
}

// hasMask reports whether r states or mentions the last digits of the number of account.
func (r *row) hasMask(account *ledger.Account) bool {
	endsWithMask := func(number string) bool { return strings.HasSuffix(number, account.Mask) }
	return len(account.Mask) == maskLength && (r.evidence.CounterpartyMask == account.Mask || slices.ContainsFunc(r.text.numbers, endsWithMask))
}

func scoreKeywords(t *text) (score int) {
	const transferCues = categorize.CueTransfer | categorize.CueOwnTransfer
	if t.cues.Has(transferCues) {
		score += weightKeyword
	}
	if t.isAnonymous && t.cues.Has(transferCues|categorize.CueMovement|categorize.CuePayment) {
		score += weightKeyword
	}
	return score
}

// isThirdParty reports whether anything identifies the other party of r as someone other than the user.
func (r *row) isThirdParty() bool {
	if r.isStatedTransfer() || r.category.IsTransfer() {
		return false
	}
	return r.category != nil && !r.isCategoryWeak || r.text.cues.Has(categorize.CuePerson|categorize.CueRefund) ||
		r.hasType(statement.TypePurchase, statement.TypeRefund, statement.TypeReversal)
}

// scoreAgreement returns the evidence in what the two rows of l have in common.
func scoreAgreement(l *link) (score int) {
	isSharedReference := func(number string) bool {
		isDate := len(number) == len("20060102") && (strings.HasPrefix(number, "20") || number[4:6] == "20")
		return len(number) >= minReferenceLength && !isDate && slices.Contains(l.in.text.numbers, number)
	}
	if slices.ContainsFunc(l.out.text.numbers, isSharedReference) {
		score += weightReference
	}
	isSharedName := func(word string) bool {
		return len(word) >= minNameLength && slices.Contains(l.in.text.words, word) && !categorize.IsAnonymous(word)
	}
	if slices.ContainsFunc(l.out.text.words, isSharedName) {
		score += weightSharedName
	}
	isConversion := l.out.account.Currency != l.in.account.Currency
	switch amount := -l.out.amount; {
	case l.isAmountExact && isConversion:
		score += weightReference
	case l.isAmountExact && amount >= minRareAmount && amount%100 != 0:
		score += weightRareAmount
	case l.isRateConfirmed:
		score += weightInexactAmount + weightConfirmedRate
	case !l.isAmountExact:
		score += weightInexactAmount
	}
	return score
}

// accountNames contains the words by which another account's rows may refer to each account.
type accountNames map[*ledger.Account][]string

// indexAccountNames returns the words of each account's name and institution, and its wallet's name as one word.
func indexAccountNames(accounts []*ledger.Account, rows []*row) accountNames {
	wallets := map[*ledger.Account]string{}
	for _, r := range rows {
		if r.evidence.Wallet != "" {
			wallets[r.account] = r.evidence.Wallet
		}
	}
	names := accountNames{}
	for _, account := range accounts {
		names[account] = slices.DeleteFunc(splitWords(account.Name+" "+account.Institution+" "+strings.ReplaceAll(wallets[account], " ", "")), func(word string) bool {
			return len(word) < minNameLength || slices.Contains(genericAccountWords, word)
		})
	}
	return names
}

// genericAccountWords occur in the names of accounts and in the descriptions of unrelated rows.
var genericAccountWords = []string{"ACCOUNT", "BANK", "CARD", "CASH", "CREDIT", "DEBIT", "MAIN", "ONLINE", "VISA", "MASTERCARD"}

// isMentioned reports whether the text of r has a name of account that is not also a name of its own account.
func (n accountNames) isMentioned(r *row, account *ledger.Account) bool {
	for i, word := range r.text.words {
		twoWords := strings.Join(r.text.words[i:min(i+2, len(r.text.words))], "")
		for _, name := range []string{word, twoWords} {
			if slices.Contains(n[account], name) && !slices.Contains(n[r.account], name) {
				return true
			}
		}
	}
	return false
}
