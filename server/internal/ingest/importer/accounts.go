package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// OptionAccount is the option of the question that asks which account a file belongs to.
const OptionAccount = "account"

// OptionCurrency is the option of the question that asks for a new account's currency.
const OptionCurrency = "currency"

// minRowsToAdopt is the number of shared rows that identifies an existing account in a file with several accounts.
const minRowsToAdopt = 3

// generatedNames contain no mask or institution, because those can be hidden from a connection.
var generatedNames = map[ledger.AccountType]string{
	ledger.Checking: "Checking", ledger.Savings: "Savings", ledger.Cash: "Cash", ledger.Credit: "Credit card",
	ledger.Loan: "Loan", ledger.Investment: "Investments", ledger.Other: "Account",
}

// hashAccountNumber returns the keyed hash of the account number bankID, and its last four digits.
func (im *Importer) hashAccountNumber(userID, bankID string) (externalID, mask string) {
	keep := func(requested func(rune) bool) string {
		return strings.Join(strings.FieldsFunc(bankID, func(r rune) bool { return !requested(r) }), "")
	}
	digits := keep(func(r rune) bool { return '0' <= r && r <= '9' })
	if bankID == "" {
		return "", ""
	}
	plain := strings.ToUpper(keep(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
	return im.keys.MAC("bank account ids", userID+" "+plain), digits[max(0, len(digits)-4):]
}

func hasCompatibleCurrency(account *ledger.Account, source *statement.Account) bool {
	return account != nil && (source.Currency == "" || source.Currency == account.Currency)
}

// getRequestedName returns the account name from options or from the file. In a file with several accounts, the file's name takes
// precedence.
func getRequestedName(file *statement.File, source *statement.Account, options Options) string {
	if len(file.Accounts) == 1 {
		return cmp.Or(options.Account, truncate(source.Name, 90))
	}
	return cmp.Or(truncate(source.Name, 90), options.Account)
}

// findAccount returns the existing account that the rows of source belong to, or nil.
func (im *Importer) findAccount(v *ledger.View, file *statement.File, source *statement.Account, options Options) *ledger.Account {
	name := getRequestedName(file, source, options)
	named, _ := v.Account(name) // nil unless it is an id
	named = cmp.Or(named, v.ResolveAccountName(name))
	if len(file.Accounts) == 1 && options.Account != "" {
		return named
	}
	if externalID, mask := im.hashAccountNumber(v.UserID, source.BankID); externalID != "" {
		accounts := v.Accounts()
		hasNumber := func(a *ledger.Account) bool { return a.ExternalID == externalID && hasCompatibleCurrency(a, source) }
		if index := slices.IndexFunc(accounts, hasNumber); index >= 0 {
			return accounts[index]
		}
		return cmp.Or(v.Merges.FindTarget(hasNumber), findStaleAccount(v, source, mask))
	}
	if named != nil && !hasCompatibleCurrency(named, source) {
		named = v.ResolveAccountName(named.Name + " " + string(source.Currency))
	}
	if hasCompatibleCurrency(named, source) {
		return named
	}
	return nil
}

// newAccount returns the account to create for the rows of source.
func (p *plan) newAccount(v *ledger.View, name string, source *statement.Account, options Options) *ledger.Account {
	account := &ledger.Account{
		Type:     cmp.Or(options.Type, ledger.AccountType(source.Type), ledger.Checking),
		Currency: cmp.Or(source.Currency, money.Currency(options.Currency), v.Currency()),
	}
	if chosen, err := v.Account(name); err == nil {
		name = chosen.Name
	}
	isTaken := func(name string) bool {
		return v.ResolveAccountName(name) != nil || slices.ContainsFunc(p.accountPlans, func(other *accountPlan) bool { return strings.EqualFold(other.account.Name, name) })
	}
	if name != "" && source.BankID == "" && isTaken(name) {
		name += " " + string(account.Currency) // where findAccount looks next
	}
	account.Name = generateUniqueName(cmp.Or(name, generatedNames[account.Type]), isTaken)
	return account
}

// GenerateAccountName returns an unused name for a new account of type kind.
func GenerateAccountName(v *ledger.View, kind ledger.AccountType) string {
	return generateUniqueName(generatedNames[kind], func(name string) bool { return v.ResolveAccountName(name) != nil })
}

func generateUniqueName(baseName string, isTaken func(string) bool) string {
	name := baseName
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s %d", baseName, n)
	}
	return name
}

// resolveAccount returns the existing or new account for the rows of source.
func (im *Importer) resolveAccount(v *ledger.View, p *plan, file *statement.File, source *statement.Account, options Options) (*ledger.Account, error) {
	isOnlyAccount := len(file.Accounts) == 1
	account := im.findAccount(v, file, source, options)
	if account == nil {
		account = p.newAccount(v, getRequestedName(file, source, options), source, options)
		if isOnlyAccount && options.Account == "" && source.Name == "" {
			if continued, err := p.findContinuedAccount(v, source, options, account.Name); continued != nil || err != nil {
				return continued, err
			}
		}
		if options.Currency == "" && source.Currency == "" && len(source.PossibleCurrencies) > 0 && !slices.Contains(source.PossibleCurrencies, account.Currency) {
			return nil, newCurrencyQuestion(source.PossibleCurrencies, account.Currency)
		}
	}
	if stated := cmp.Or(source.Currency, money.Currency(options.Currency)); stated != "" && stated != account.Currency {
		return nil, api.Invalid(OptionAccount, "Nothing was imported: the file is in %s, and %s is in %s. Choose another account.", stated, account.Name, account.Currency)
	}

	// Rows that another account already contains would be counted twice.
	otherAccounts := v.Accounts()
	if isOnlyAccount && options.Account != "" {
		otherAccounts = []*ledger.Account{im.findAccount(v, file, source, Options{})} // only the file's own account number can contradict the user
	} else if account.ID != "" {
		otherAccounts = nil
	}
	for _, other := range otherAccounts {
		if other == nil || other.ID == account.ID || other.Currency != account.Currency {
			continue
		}
		sharedCount, err := p.countSharedRows(source, other)
		switch {
		case err != nil:
			return nil, err
		case sharedCount == 0:
		case isOnlyAccount:
			return nil, newOverlapError(other, sharedCount, options.Account == "", account.Name)
		case sharedCount >= minRowsToAdopt && (source.BankID == "" || !hasExternalID(other)):
			return other, nil
		}
	}
	return account, nil
}

// newCurrencyQuestion asks which of currencies a file is in, because its currency sign is not that of userCurrency.
func newCurrencyQuestion(currencies []money.Currency, userCurrency money.Currency) error {
	const maxChoices = 4 // any other code is also accepted
	question := &statement.AmbiguityError{
		Option: OptionCurrency, Cause: fmt.Sprintf("the file's currency sign is not that of %s, and several currencies use it", userCurrency),
	}
	for _, currency := range currencies[:min(len(currencies), maxChoices)] {
		question.Choices = append(question.Choices, statement.Choice{Value: string(currency), Meaning: "it is in " + string(currency)})
	}
	return question
}

func newOverlapError(other *ledger.Account, sharedCount int, mayBeAnother bool, newName string) error {
	cause := fmt.Sprintf("the account %s already holds %d of the file's rows", other.Name, sharedCount)
	if !mayBeAnother {
		return api.Invalid(OptionAccount, "Nothing was imported: %s, and the file names that account as its own. Choose it, or choose none.", cause)
	}
	return &statement.AmbiguityError{Option: OptionAccount, Cause: cause, Choices: []statement.Choice{
		{Value: other.Name, Meaning: "the file is from that account"},
		{Value: newName, Meaning: "it is from a new account"},
	}}
}

func truncate(text string, runes int) string {
	if len(text) <= runes {
		return text
	}
	all := []rune(text)
	return strings.TrimSpace(string(all[:min(len(all), runes)]))
}
