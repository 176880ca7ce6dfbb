package ledger

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const maxAccounts = 500

// TestPurchasesProvider is the Provider of an account that contains only test purchases.
const TestPurchasesProvider = "test_purchases"

// AccountType is the kind of an account.
type AccountType string

// The types of account.
const (
	Checking   AccountType = "checking"
	Savings    AccountType = "savings"
	Cash       AccountType = "cash"
	Credit     AccountType = "credit"
	Loan       AccountType = "loan"
	Investment AccountType = "investment"
	Other      AccountType = "other"
)

// AccountTypes lists every type.
var AccountTypes = []AccountType{Checking, Savings, Cash, Credit, Loan, Investment, Other}

// IsDebt reports whether the balance is normally owed.
func (t AccountType) IsDebt() bool { return t == Credit || t == Loan }

// IsLiquid reports whether the balance can be spent today.
func (t AccountType) IsLiquid() bool { return t == Checking || t == Savings || t == Cash }

// Account is an asset or a debt of the user, in one currency. The values that a View returns are shared: modify a copy, and pass
// it to UpdateAccount.
type Account struct {
	Num      int64 `gorm:"primaryKey"`
	ID       string
	UserID   string
	Name     string
	Type     AccountType
	Subtype  string
	Currency money.Currency
	// ExternalID is an HMAC of the bank's id for the account, and Mask is that id's last four digits.
	ExternalID  string
	Mask        string
	Institution string
	BankLinkID  string
	Provider    string
	BatchNum    int64

	// These three are zero for every account that a View returns. See indexAccounts.
	MergedIntoNum     *int64 `gorm:"<-:update"`
	DuplicatesMergeID string `gorm:"<-:update"`
	IsHidden          bool   `gorm:"<-:update"`

	// aliasNums and hiddenNums are the numbers of the visible and hidden records that resolve to this account.
	aliasNums, hiddenNums []int64
}

// Accounts returns the visible accounts, sorted by name.
func (v *View) Accounts() []*Account {
	return slices.DeleteFunc(slices.Clone(v.snapshot.accounts), func(a *Account) bool { return !v.isAccountVisible(a) })
}

// Account returns the visible account with id, or a NOT_FOUND error.
func (v *View) Account(id string) (*Account, error) {
	if account := v.snapshot.accountByID[id]; v.isAccountVisible(account) {
		return account, nil
	}
	return nil, api.NotFound("account")
}

// FindAccountByName returns the visible account with name, ignoring case, or nil.
func (v *View) FindAccountByName(name string) *Account {
	for _, account := range v.Accounts() {
		if strings.EqualFold(account.Name, cleanName(name)) {
			return account
		}
	}
	return nil
}

// CreateAccount stores account, which needs a name, a type and a currency, and returns it with its id.
func (s MetadataService) CreateAccount(account Account) (*Account, error) {
	if len(s.view.Accounts()) >= maxAccounts {
		return nil, api.Errorf(api.CodeTooLarge, "A ledger holds at most %d accounts.", maxAccounts)
	}
	account.Num = 0
	account.ID = database.NewID()
	account.UserID = s.view.UserID
	account.BatchNum = s.view.getStagingBatchNum()
	if err := s.validateAccount(&account); err != nil {
		return nil, err
	}
	if err := s.view.tx.Create(&account).Error; err != nil {
		return nil, err
	}
	if s.view.staging == nil { // Publish reports a staged account
		if err := s.view.store.authorizer.ExcludeNewAccount(s.view, &account); err != nil {
			return nil, err
		}
	}
	return &account, s.view.invalidateMetadata()
}

// UpdateAccount stores a changed copy of an account.
func (s MetadataService) UpdateAccount(account Account) error {
	stored, err := s.view.Account(account.ID)
	if err != nil {
		return err
	}
	if account.Currency != stored.Currency {
		return api.Errorf(api.CodeFieldImmutable, "An account's currency cannot change.").With("field", "currency")
	}
	account.Num, account.UserID, account.BatchNum = stored.Num, stored.UserID, stored.BatchNum
	if err := s.validateAccount(&account); err != nil {
		return err
	}
	// Uncategorized money into a credit account is a refund, and into any other it is income.
	needsRebuild := (account.Type == Credit) != (stored.Type == Credit)
	if needsRebuild {
		if err := s.view.requireUnfilteredView(); err != nil {
			return err
		}
	}
	if err := s.view.tx.Save(&account).Error; err != nil {
		return err
	}
	if err := s.view.invalidateMetadata(); err != nil || !needsRebuild {
		return err
	}
	return s.view.Totals.rebuildAccount(s.view.snapshot.accountByID[account.ID])
}

func (s MetadataService) validateAccount(account *Account) (err error) {
	if account.Name, err = validateName(account.Name, 100); err != nil {
		return err
	}
	if other := s.view.FindAccountByName(account.Name); other != nil && other.ID != account.ID {
		return api.Invalid("name", "There is already an account named %s.", account.Name)
	}
	if !slices.Contains(AccountTypes, account.Type) {
		return api.Invalid("type", "The account type must be one of %v.", AccountTypes)
	}
	if account.Currency, err = money.ParseCurrency(string(account.Currency)); err != nil {
		return api.Invalid("currency", "%v.", err)
	}
	account.Subtype, account.Institution = cleanName(account.Subtype), cleanName(account.Institution)
	return nil
}

// DeleteAccount deletes the account with id and all its transactions.
func (s MetadataService) DeleteAccount(id string) error {
	account, err := s.view.Account(id)
	if err != nil {
		return err
	}
	if err := s.view.requireUnfilteredView(); err != nil {
		return err
	}
	for _, hook := range s.view.store.hooks.AccountRemoved {
		if err := hook(s.view, account, nil); err != nil {
			return err
		}
	}
	sums, err := s.view.Totals.sumAccountRows(account)
	if err != nil {
		return err
	}
	if err := s.view.Totals.deleteAccountRows(account); err != nil {
		return err
	}
	if err := s.view.tx.Exec("DELETE FROM accounts WHERE num" + buildInClause(slices.Concat([]int64{account.Num}, account.aliasNums, account.hiddenNums))).Error; err != nil {
		return err
	}
	if err := s.view.invalidateMetadata(); err != nil {
		return err
	}
	_, err = s.view.Totals.addVolume(-sums.volume)
	return err
}
