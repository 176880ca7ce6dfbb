package networth

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const creditCard = "credit_card"

// DebtKinds lists the kinds of liability.
var DebtKinds = []string{creditCard, "mortgage", "auto_loan", "student_loan", "personal_loan", "other"}

// Terms contains the interest rate and repayment terms of a debt. A zero value means unknown.
type Terms struct {
	AccountID      string `gorm:"primaryKey"`
	UserID         string
	Kind           string
	Principal      int64
	Rate           *Rate // nil if not known, since a debt may be free of interest
	MonthlyPayment int64
	TermMonths     int
}

// TableName implements gorm's schema.Tabler.
func (Terms) TableName() string { return "debt_terms" }

// ParseRate reads a yearly percentage, such as "6.875".
func ParseRate(percentage string) (*Rate, error) {
	const highest = 1000
	value, err := money.ParseDecimal(percentage)
	if err != nil || value.Sign() < 0 || value.Cmp(big.NewRat(highest, 1)) > 0 {
		return nil, api.Invalid("rate", "The interest rate must be a yearly percentage from 0 to %d.", highest)
	}
	return new(Rate(money.Round(value.Mul(value, big.NewRat(rateScale, 100))))), nil
}

// String writes the rate as a percentage.
func (r Rate) String() string {
	return strings.TrimSuffix(strings.TrimRight(big.NewRat(int64(r)*100, rateScale).FloatString(3), "0"), ".")
}

// SetTerms stores the terms of a credit or loan account.
func SetTerms(v *ledger.View, terms Terms) error {
	account, err := v.Account(terms.AccountID)
	switch {
	case err != nil:
		return err
	case !account.Type.IsDebt():
		return api.Invalid("account_id", "%s is not a credit or loan account.", account.Name)
	case terms.Kind != "" && !slices.Contains(DebtKinds, terms.Kind):
		return api.Invalid("kind", "Choose a kind of debt.")
	case terms.Principal < 0:
		return api.Invalid("principal", "Give the amount borrowed as a positive number.")
	case terms.MonthlyPayment < 0:
		return api.Invalid("payment", "Give the payment as a positive number.")
	case terms.TermMonths < 0 || terms.TermMonths > MaxMonths:
		return api.Invalid("term", "A term is at most %d months.", MaxMonths)
	}
	terms.UserID = v.UserID
	return v.DB.Tx().Clauses(clause.OnConflict{UpdateAll: true}).Create(&terms).Error
}

// AddLiability creates a manually maintained debt account whose balance today is owed.
func AddLiability(v *ledger.View, name string, currency money.Currency, owed int64, terms Terms) error {
	kind := ledger.Loan
	if terms.Kind == creditCard {
		kind = ledger.Credit
	}
	account, err := v.Metadata.CreateAccount(ledger.Account{Name: name, Type: kind, Currency: currency})
	if err != nil {
		return err
	}
	if err := v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: v.Today(), Amount: min(owed, -owed)}); err != nil {
		return err
	}
	terms.AccountID = account.ID
	return SetTerms(v, terms)
}

// DeleteTerms deletes the terms of accountID. The account and its balance remain.
func DeleteTerms(v *ledger.View, accountID string) error {
	return v.DB.UserQuery().Where("account_id = ?", accountID).Delete(&Terms{}).Error
}

// Liability is a credit or loan account.
type Liability struct {
	Account *ledger.Account
	Terms
	// Owed is positive for a debt, and nil if the account has no balance.
	Owed *int64
}

// LoadLiabilities returns the visible credit and loan accounts, sorted by name.
func LoadLiabilities(v *ledger.View) (liabilities []Liability, err error) {
	var stored []Terms
	if err := v.DB.UserQuery().Find(&stored).Error; err != nil {
		return nil, err
	}
	balances, err := v.AccountBalances.List()
	if err != nil {
		return nil, err
	}
	for _, account := range v.Accounts() {
		if !account.Type.IsDebt() {
			continue
		}
		l := Liability{Account: account}
		if i := slices.IndexFunc(stored, func(t Terms) bool { return t.AccountID == account.ID }); i >= 0 {
			l.Terms = stored[i]
		}
		if l.Kind == "" && account.Type == ledger.Credit {
			l.Kind = creditCard
		}
		if balance, known := balances[account.ID]; known {
			l.Owed = new(-balance.Amount)
		}
		l.Kind = cmp.Or(l.Kind, "other")
		liabilities = append(liabilities, l)
	}
	return liabilities, nil
}

// getMonthlyPayment returns MonthlyPayment or, if that is unknown, the installment that repays Principal in TermMonths.
func (t Terms) getMonthlyPayment() int64 {
	if t.MonthlyPayment > 0 || t.Rate == nil || t.TermMonths == 0 {
		return t.MonthlyPayment
	}
	return t.Rate.computeInstallment(t.Principal, t.TermMonths)
}

// ListLiabilities implements list_liabilities.
func ListLiabilities(v *ledger.View, in api.ByAccountInput) (out api.Page[api.Liability], err error) {
	if err := checkAccount(v, in.AccountID); err != nil {
		return out, err
	}
	liabilities, err := LoadLiabilities(v)
	if err != nil {
		return out, err
	}
	var rows []api.Liability
	for _, l := range liabilities {
		if cmp.Or(in.AccountID, l.Account.ID) == l.Account.ID {
			rows = append(rows, l.Present())
		}
	}
	return api.PaginateByID(rows, in.Paged, func(l api.Liability) string { return l.ID })
}

// Present converts l to its API representation, omitting unknown amounts.
func (l Liability) Present() api.Liability {
	account := l.Account
	out := api.Liability{ID: account.ID, AccountID: account.ID, Name: account.Name, Type: l.Kind, TermMonths: l.TermMonths, Currency: account.Currency}
	if l.Principal > 0 {
		out.Principal = account.Currency.Format(l.Principal)
	}
	if l.MonthlyPayment > 0 {
		out.MonthlyPayment = account.Currency.Format(l.MonthlyPayment)
	}
	if l.Owed != nil {
		out.CurrentBalance = account.Currency.Format(*l.Owed)
	}
	if l.Rate != nil {
		out.InterestRate = l.Rate.String()
	}
	return out
}

// GetDebtSummary implements get_debt_summary.
func GetDebtSummary(v *ledger.View, _ api.None) (out api.Result[api.DebtSummary], err error) {
	liabilities, err := LoadLiabilities(v)
	byCurrency := map[money.Currency][]Liability{}
	for _, l := range liabilities {
		switch {
		case l.Owed == nil:
			out.Data.Incomplete = append(out.Data.Incomplete, api.IncompleteAccount{AccountID: l.Account.ID, AccountName: l.Account.Name})
		case *l.Owed > 0:
			byCurrency[l.Account.Currency] = append(byCurrency[l.Account.Currency], l)
			out.Data.TotalDebtCount++
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
		total := api.DebtTotal{Currency: currency, DebtCount: len(byCurrency[currency])}
		var owed, interest, payments int64
		for _, l := range byCurrency[currency] {
			owed, payments = owed+*l.Owed, payments+l.getMonthlyPayment()
			if l.Rate == nil {
				total.DebtsWithoutRate++
			} else {
				interest += l.Rate.computeInterest(*l.Owed)
			}
		}
		total.TotalDebt, total.EstimatedMonthlyInterest = currency.Format(owed), currency.Format(interest)
		total.TotalMonthlyPayment = currency.Format(payments)
		out.Data.Summaries = append(out.Data.Summaries, total)
	}
	return out, err
}
