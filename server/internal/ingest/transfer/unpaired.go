package transfer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/review"
)

// unpairedKeyPrefix starts the key of an item that lists unpaired rows instead of pairs.
const unpairedKeyPrefix = "unpaired "

// maskedNumberPattern matches an account number whose leading digits are hidden, such as "...7781" or "XXXX7781".
var maskedNumberPattern = regexp.MustCompile(`(?i)(?:\.\.|…|\*|\bX+)\d{4}\b`)

// listUnpairedItems returns one item per account, direction and counterparty text for the rows of loadGuessedTransfers.
func listUnpairedItems(v *ledger.View) (items []review.Item, err error) {
	rows, err := loadGuessedTransfers(v)
	if err != nil {
		return nil, err
	}
	rowCountsByNumber := map[string]int{}
	for _, r := range rows {
		for _, number := range slices.Compact(slices.Sorted(slices.Values(r.text.numbers))) {
			rowCountsByNumber[number]++
		}
	}
	indexByCounterparty := map[series]int{}
	for _, r := range rows {
		key := series{r.account, r.amount > 0, extractCounterpartyText(r, rowCountsByNumber)}
		index, exists := indexByCounterparty[key]
		if !exists || len(items[index].TransactionIDs) == maxRowsPerItem {
			index = len(items)
			indexByCounterparty[key] = index
			// The oldest row is the key. A confirmation therefore covers later rows, and after a rejection they form a new item.
			items = append(items, review.Item{
				Key: unpairedKeyPrefix + r.id, Currency: r.account.Currency, Merchant: r.merchant, AccountIDs: []string{r.account.ID},
				Reason: "The wording suggests a transfer, but it is not paired with a row in any of your accounts. If the other account is not yours, this is missing from income or spending.",
			})
		}
		item := &items[index]
		item.Date = r.full.Date
		item.Amount += max(r.amount, -r.amount)
		item.TransactionIDs = append(item.TransactionIDs, r.id)
	}
	return items, nil
}

// loadGuessedTransfers returns the unpaired rows whose transfer category has no evidence but their text. The rows of each
// category are in date order.
func loadGuessedTransfers(v *ledger.View) (rows []*row, err error) {
	for _, key := range []string{categorize.KeyTransfer, categorize.KeyCardPayment, categorize.KeyInvestments} {
		category := v.SystemCategory(key)
		if !category.IsTransfer() {
			continue
		}
		loaded, err := loadRows(v, ledger.Filter{Category: category})
		if err != nil {
			return nil, err
		}
		rows = append(rows, slices.DeleteFunc(loaded, func(r *row) bool {
			return r.category != category || r.pair.ID != "" || r.hasOwnTransferEvidence()
		})...)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	if err := loadFullRows(v, rows); err != nil {
		return nil, err
	}
	classifier, err := categorize.Load(v)
	if err != nil {
		return nil, err
	}
	accounts := v.Accounts()
	return slices.DeleteFunc(rows, func(r *row) bool {
		isOwnCounterparty := func(account *ledger.Account) bool {
			return account != r.account && (r.hasCounterparty(account) || r.hasMask(account))
		}
		return r.text.cues.Has(categorize.CueOpening) || slices.ContainsFunc(accounts, isOwnCounterparty) || r.isChosen(classifier)
	}), nil
}

// hasOwnTransferEvidence reports whether the source of r or the type of its account supports its transfer category. A bank's
// internal transfer is not evidence, because a payment to another of its customers has the same type.
func (r *row) hasOwnTransferEvidence() bool {
	if r.evidence.CategoryKey != "" && (r.evidence.Wallet != "" || !r.hasType(statement.TypeInternalTransfer)) {
		return true
	}
	return r.account.Type == ledger.Loan || r.account.Type == ledger.Credit && r.amount > 0 ||
		r.account.Type == ledger.Investment && r.category.SystemKey == categorize.KeyInvestments
}

// extractCounterpartyText returns the description of r without the parts that vary between the rows of one counterparty: dates,
// references, and the text after a masked account number. A number that several rows contain, according to rowCountsByNumber,
// is an account number and not a reference.
func extractCounterpartyText(r *row, rowCountsByNumber map[string]int) string {
	description := r.full.GetBankValues().Description
	var mask string
	if matches := maskedNumberPattern.FindAllStringIndex(description, -1); matches != nil {
		end := matches[len(matches)-1][1]
		mask = description[end-maskLength : end]
		description = description[:end]
	}
	tokens := strings.FieldsFunc(strings.ToUpper(description), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	tokens = slices.DeleteFunc(tokens, func(token string) bool {
		isYear := strings.HasPrefix(string(r.full.Date), token+"-")
		return strings.ContainsFunc(token, unicode.IsDigit) && (rowCountsByNumber[token] < 2 || isYear)
	})
	return strings.Join(append(tokens, mask), " ")
}
