package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/money"
)

// removeBalances removes every balance from file, and the holdings that would set one.
func removeBalances(file *statement.File) {
	for _, account := range file.Accounts {
		account.Balance = nil
		account.Holdings = nil
		account.HoldingsOn = ""
		for i, period := range account.Periods {
			account.Periods[i] = statement.Period{Start: period.Start, End: period.End}
		}
		for i := range account.Rows {
			account.Rows[i].HasBalance = false
		}
	}
}

// getPostedRange returns the dates of the first and the last posted row of source. They are empty if it has none.
func getPostedRange(source *statement.Account) (first, last money.Date) {
	for i := range source.Rows {
		if row := &source.Rows[i]; !row.Pending {
			first = min(cmp.Or(first, row.Date), row.Date)
			last = max(last, row.Date)
		}
	}
	return first, last
}

// getStatementRange returns the dates that source covers: its stated periods, extended to its rows and holdings, up to today.
func getStatementRange(source *statement.Account, today money.Date) (start, end money.Date) {
	start, end = getPostedRange(source)
	end = max(end, source.HoldingsOn)
	for _, period := range source.Periods {
		start = min(cmp.Or(start, period.Start), cmp.Or(period.Start, start))
		end = max(end, period.End)
		if period.End == "" && period.Closing != nil {
			end = max(end, period.Closing.Date)
		}
	}
	end = min(end, today)
	return min(cmp.Or(start, end), end), end
}

// listStatedBalances returns the balances that source states, oldest first and one per date. It omits those that its rows cannot
// explain, such as a total that includes holdings.
func listStatedBalances(source *statement.Account, currency money.Currency) (balances []reconcile.StatedBalance) {
	amounts := computeEndOfDayBalances(source)
	if source.Balance != nil && !source.Balance.IncludesHoldings {
		amounts[source.Balance.Date] = source.Balance.Amount
	}
	firstPosted, _ := getPostedRange(source)
	for _, period := range source.Periods {
		start := period.Start
		if len(source.Periods) == 1 && firstPosted != "" {
			start = min(cmp.Or(start, firstPosted), firstPosted)
		}
		if period.Opening != nil && start != "" {
			amounts[start.AddDays(-1)] = *period.Opening
		}
		if period.Closing != nil && !period.Closing.IncludesHoldings {
			amounts[period.Closing.Date] = period.Closing.Amount
		}
	}
	pendingSums := map[money.Date]statement.Amount{}
	for i := range source.Rows {
		if row := &source.Rows[i]; row.Pending {
			pendingSums[row.Date] += row.Amount
		}
	}
	for _, date := range slices.Sorted(maps.Keys(amounts)) {
		var pending statement.Amount
		for pendingDate, sum := range pendingSums {
			if pendingDate <= date {
				pending += sum
			}
		}
		amount, amountErr := amounts[date].Minor(currency)
		pendingAmount, pendingErr := pending.Minor(currency)
		if amountErr == nil && pendingErr == nil && date != "" {
			balances = append(balances, reconcile.StatedBalance{Date: date, Amount: amount, PendingAmount: pendingAmount, IsIncoming: true})
		}
	}
	return balances
}

// listReconcilableBalances returns listStatedBalances, or nil if a posted row of source has a funding source. Reconciliation sums
// every posted row, so it would report such a row as a mismatch.
func listReconcilableBalances(source *statement.Account, currency money.Currency) []reconcile.StatedBalance {
	if hasFundingSource(source) {
		return nil
	}
	return listStatedBalances(source, currency)
}

func hasFundingSource(source *statement.Account) bool {
	return slices.ContainsFunc(source.Rows, func(row statement.Row) bool {
		return !row.Pending && row.Detail != nil && row.Detail.FundingSource != ""
	})
}

// updateWalletBalance sets the balance of source to its latest closing balance, if source is a wallet. A balance computed from a
// wallet's rows is too low by every externally funded payment since the last snapshot.
func updateWalletBalance(source *statement.Account) {
	if !transfer.IsWallet(source.Institution) && !hasFundingSource(source) {
		return
	}
	for _, period := range source.Periods {
		if period.Closing != nil && period.Closing.Date != "" {
			source.UpdateBalance(*period.Closing)
		}
	}
}

// computeEndOfDayBalances converts the running balances of source to the balance at the end of each day that has one, and of the
// day before the first row. The rows need not be in date order, because a file can be ordered by another of its date columns.
func computeEndOfDayBalances(source *statement.Account) map[money.Date]statement.Amount {
	balances := map[money.Date]statement.Amount{}
	if !slices.ContainsFunc(source.Rows, func(row statement.Row) bool { return row.HasBalance }) {
		return balances
	}
	// Each running balance implies an opening balance, which changes only where the file omits a row.
	openings := map[money.Date]statement.Amount{}
	dailySums := map[money.Date]statement.Amount{}
	var sum statement.Amount
	for i := range source.Rows {
		row := &source.Rows[i]
		if source.NewestFirst {
			row = &source.Rows[len(source.Rows)-1-i]
		}
		if row.Pending {
			continue
		}
		change := row.Amount
		if isExternallyFunded(row) {
			change = 0
		}
		sum += change
		dailySums[row.Date] += change
		if row.HasBalance {
			openings[row.Date] = row.Balance - sum
		}
	}
	dates := slices.Sorted(maps.Keys(dailySums))
	sum = 0
	for _, date := range dates {
		sum += dailySums[date]
		if opening, exists := openings[date]; exists {
			if len(balances) == 0 {
				balances[dates[0].AddDays(-1)] = opening
			}
			balances[date] = opening + sum
		}
	}
	return balances
}

// listContinuedAccounts returns the accounts whose latest stated balance is the opening balance of source, or whose earliest one is
// its closing balance. A zero balance is no evidence.
func listContinuedAccounts(v *ledger.View, source *statement.Account, currency money.Currency) (accounts []*ledger.Account, err error) {
	for _, account := range v.Accounts() {
		isOtherCurrency := account.Currency != cmp.Or(currency, account.Currency) ||
			currency == "" && len(source.PossibleCurrencies) > 0 && !slices.Contains(source.PossibleCurrencies, account.Currency)
		if isOtherCurrency || source.BankID != "" && hasExternalID(account) {
			continue
		}
		stored, err := reconcile.LoadBalances(v, account)
		if err != nil {
			return nil, err
		}
		if len(stored) == 0 {
			continue
		}
		incoming := listStatedBalances(source, account.Currency)
		if len(incoming) < 2 {
			continue
		}
		isContinuation := func(earlier, later []reconcile.StatedBalance) bool {
			end := earlier[len(earlier)-1]
			return end.Amount != 0 && end.Amount == later[0].Amount && end.Date <= later[0].Date.AddDays(1)
		}
		if isContinuation(stored, incoming) || isContinuation(incoming, stored) {
			accounts = append(accounts, account)
		}
	}
	return accounts, nil
}

// findContinuedAccount returns the one account whose balance source continues, or nil. It returns a question if there are several,
// or if a connection that excludes accounts can see that one: a new account would be hidden from it, and a balance can be forged.
func (p *plan) findContinuedAccount(v *ledger.View, source *statement.Account, options Options, newName string) (*ledger.Account, error) {
	accounts, err := listContinuedAccounts(v, source, cmp.Or(source.Currency, money.Currency(options.Currency)))
	if err != nil || len(accounts) == 0 {
		return nil, err
	}
	wouldDisclose := slices.ContainsFunc(p.loader.privacySettings, func(s privacy.Settings) bool {
		return len(s.ExcludedAccounts) > 0 && !slices.Contains(s.ExcludedAccounts, accounts[0].ID)
	})
	if len(accounts) == 1 && !wouldDisclose {
		return accounts[0], nil
	}
	question := &statement.AmbiguityError{Option: OptionAccount, Cause: fmt.Sprintf("the file continues the balance of the account %s", accounts[0].Name)}
	for _, account := range accounts {
		question.Choices = append(question.Choices, statement.Choice{Value: account.Name, Meaning: "the file is from that account"})
	}
	question.Choices = append(question.Choices, statement.Choice{Value: newName, Meaning: "it is from a new account"})
	return nil, question
}

// saveStatement stores the balances of accountPlan and, for a file, its period.
func (p *plan) saveStatement(v *ledger.View, accountPlan *accountPlan, batchNum int64) error {
	if p.source == ledger.FromBankSync {
		return reconcile.SaveBalances(v, accountPlan.account, reconcile.FeedBatchNum, accountPlan.statedBalances)
	}
	if start, end := getStatementRange(accountPlan.Account, v.Today()); end != "" {
		if err := reconcile.SavePeriod(v, accountPlan.account, batchNum, start, end); err != nil {
			return err
		}
	}
	return reconcile.SaveBalances(v, accountPlan.account, batchNum, accountPlan.statedBalances)
}
