package importer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// applyBalanceCheck returns an error unless the posted rows of source lead from options.OpeningBalance to options.ClosingBalance,
// and the two agree with the balances that source states. It then adds the two to source's stated balances.
func applyBalanceCheck(source *statement.Account, account *ledger.Account, options Options) error {
	currency := account.Currency
	opening, err := api.ParseAmount("opening_balance", options.OpeningBalance, currency)
	if err != nil {
		return err
	}
	closing, err := api.ParseAmount("closing_balance", options.ClosingBalance, currency)
	if err != nil {
		return err
	}
	if _, err := newEntries(source.Rows, currency); err != nil {
		return err
	}
	if actual := opening + sumPostedRows(source, currency, money.MaxDate); actual != closing {
		return api.Invalid("closing_balance", "Nothing was imported: the posted rows lead from %s to %s, and the closing balance is %s, a difference of %s. "+
			"Look for a missing, repeated or mistyped row. A debt is negative.",
			currency.Format(opening), currency.Format(actual), currency.Format(closing), currency.Format(closing-actual))
	}
	if err := checkStatedBalances(source, account, opening); err != nil {
		return err
	}
	if first, last := getPostedRange(source); first != "" {
		balance := statement.Balance{Date: last, Amount: statement.NewAmount(closing, currency)}
		source.AddPeriod(statement.Period{Start: first, End: last, Opening: new(statement.NewAmount(opening, currency)), Closing: &balance})
		source.UpdateBalance(balance)
	}
	return nil
}

// checkStatedBalances returns an error if the last or the first balance that source states within its period contradicts the one
// that its rows lead to from opening.
func checkStatedBalances(source *statement.Account, account *ledger.Account, opening int64) error {
	currency := account.Currency
	_, end := getPostedRange(source)
	for _, period := range source.Periods {
		end = max(end, period.End)
	}
	// A later balance, such as that of the download date, can include rows that source does not list.
	balances := slices.DeleteFunc(listStatedBalances(source, currency), func(b reconcile.StatedBalance) bool { return b.Date > end })
	if len(balances) == 0 {
		return nil
	}
	isDebt := account.Type == ledger.Credit || account.Type == ledger.Loan
	for _, check := range []struct {
		field  string
		stated reconcile.StatedBalance
	}{{"closing_balance", balances[len(balances)-1]}, {"opening_balance", balances[0]}} {
		stated := check.stated
		expected := opening + sumPostedRows(source, currency, stated.Date)
		switch {
		case stated.Amount == expected || stated.Amount-stated.PendingAmount == expected:
		case isDebt && stated.Amount > 0 && stated.Amount == -expected: // the file writes a debt as a positive balance
			return nil
		default:
			return api.Invalid(check.field, "Nothing was imported: by the file's own balances, the balance at the end of %s is %s, and by those given it is %s. "+
				"Correct the opening and closing balance, or omit them.", stated.Date, currency.Format(stated.Amount), currency.Format(expected))
		}
	}
	return nil
}

// sumPostedRows returns the change in balance from the rows of source dated up to end. newEntries must have validated their amounts.
func sumPostedRows(source *statement.Account, currency money.Currency, end money.Date) (sum int64) {
	for i := range source.Rows {
		if row := &source.Rows[i]; !row.Pending && !isExternallyFunded(row) && row.Date <= end {
			amount, _ := row.Amount.Minor(currency)
			sum += amount
		}
	}
	return sum
}
