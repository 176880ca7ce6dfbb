package reconcile

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// FeedBatchNum is the batch number under which a feed's balances are stored. They are never undone, and one per day is enough.
const FeedBatchNum = 0

// SaveBalances stores the balances that batch batchNum states for account. They must have distinct dates.
func SaveBalances(v *ledger.View, account *ledger.Account, batchNum int64, balances []StatedBalance) error {
	var values []any
	for _, balance := range balances {
		values = append(values, v.UserID, account.ID, batchNum, string(balance.Date), balance.Amount, balance.PendingAmount)
	}
	return database.InsertRows(v.DB.Tx(), "stated_balances (user_id, account_id, batch_num, date, amount, pending_amount)", values,
		"ON CONFLICT (account_id, batch_num, date) DO UPDATE SET amount = excluded.amount, pending_amount = excluded.pending_amount")
}

// SaveDateShifts stores the rows of account that batch batchNum dates differently from the ledger. The first shift of a row is retained.
func SaveDateShifts(v *ledger.View, account *ledger.Account, batchNum int64, shifts []DateShift) error {
	var values []any
	for _, shift := range shifts {
		values = append(values, account.ID, batchNum, shift.TransactionID, shift.Amount, string(shift.LedgerDate), string(shift.SourceDate))
	}
	return database.InsertRows(v.DB.Tx(), "date_shifts (account_id, batch_num, transaction_id, amount, ledger_date, source_date)", values,
		"ON CONFLICT (account_id, transaction_id) DO NOTHING")
}

// SavePeriod stores the inclusive range of dates that the statement in batch batchNum covers for account.
func SavePeriod(v *ledger.View, account *ledger.Account, batchNum int64, start, end money.Date) error {
	return v.DB.Tx().Exec("INSERT INTO statement_periods (user_id, account_id, batch_num, start_date, end_date) VALUES (?, ?, ?, ?, ?)",
		v.UserID, account.ID, batchNum, string(start), string(end)).Error
}

// DeleteStatement deletes the balances and periods of batch batchNum.
func DeleteStatement(v *ledger.View, batchNum int64) error {
	if err := v.DB.Tx().Exec("DELETE FROM stated_balances WHERE user_id = ? AND batch_num = ?", v.UserID, batchNum).Error; err != nil {
		return err
	}
	return v.DB.Tx().Exec("DELETE FROM statement_periods WHERE user_id = ? AND batch_num = ?", v.UserID, batchNum).Error
}

// LoadStatementEnds returns the last date of the latest statement of each account that v can see, by account id.
func LoadStatementEnds(v *ledger.View) (map[string]money.Date, error) {
	ends := map[string]money.Date{}
	query := v.DB.Tx().Raw("SELECT account_id, MAX(end_date) FROM statement_periods WHERE user_id = ? GROUP BY account_id", v.UserID)
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var accountID string
		var end money.Date
		err := rows.Scan(&accountID, &end)
		if account, notFound := v.ResolveAccount(accountID); notFound == nil {
			ends[account.ID] = max(ends[account.ID], end)
		}
		return err
	})
	return ends, err
}

// LoadBalances returns the stated balances of account and of the accounts merged into it, oldest first.
func LoadBalances(v *ledger.View, account *ledger.Account) (balances []StatedBalance, err error) {
	query := v.DB.Tx().Raw("SELECT date, amount, pending_amount, batch_num FROM stated_balances WHERE account_id IN ? ORDER BY date, batch_num",
		v.Merges.ListAliasIDs(account))
	err = database.EachRow(query, func(rows *sql.Rows) error {
		var balance StatedBalance
		var batchNum int64
		err := rows.Scan(&balance.Date, &balance.Amount, &balance.PendingAmount, &batchNum)
		balance.IsFromFeed = batchNum == FeedBatchNum
		balances = append(balances, balance)
		return err
	})
	return balances, err
}

// LoadHistory returns the History of account, with incoming added to its stored balances. It reads no rows if there are fewer
// than two balances. Rows count with the dates and amounts that their bank stated, so an edit causes no mismatch.
func LoadHistory(v *ledger.View, account *ledger.Account, incoming ...StatedBalance) (*History, error) {
	stored, err := LoadBalances(v, account)
	h := &History{Balances: append(stored, incoming...), DailySums: map[money.Date]int64{}}
	if err != nil || len(h.Balances) < 2 {
		return h, err
	}
	if h.DailySums, err = v.AccountBalances.SumPostedByDate(account); err != nil {
		return nil, err
	}
	for t, err := range v.Transactions(ledger.Filter{Account: account, Pending: new(false), Edited: true}) {
		if err != nil {
			return nil, err
		}
		if !t.IsVoided() {
			bank := t.GetBankValues()
			h.DailySums[t.Date] -= t.Amount
			h.DailySums[bank.Date] += bank.Amount
		}
	}
	err = v.DB.Tx().Table("date_shifts").Where("account_id IN ?", v.Merges.ListAliasIDs(account)).Find(&h.Shifts).Error
	return h, err
}

// IsVisible reports whether v may see the results of reconciliation. They depend on balances and on the amount of every row.
func IsVisible(v *ledger.View) bool {
	return len(v.Privacy.ExcludedCategories) == 0 && !v.Privacy.HidesAny(api.FieldBalance, api.FieldAmount)
}

type cachedResults struct {
	cursor  ledger.ChangeCursor
	results map[string]Result
}

// CheckAccounts returns the Result of each account that v can see, by account id, or nil unless IsVisible(v). The caller must
// not modify it.
func CheckAccounts(v *ledger.View) (map[string]Result, error) {
	if !IsVisible(v) {
		return nil, nil
	}
	cacheKey := "reconciliation " + strings.Join(v.Privacy.ExcludedAccounts, ",")
	cached := v.GetDerived[cachedResults](cacheKey)
	cursor, _, _, err := v.ChangedSince(cached.cursor)
	if err != nil || cached.results != nil && cursor == cached.cursor {
		return cached.results, err
	}
	var accountIDs []string
	if err := v.DB.UserQuery().Table("stated_balances").Distinct().Pluck("account_id", &accountIDs).Error; err != nil {
		return nil, err
	}
	results := map[string]Result{}
	for _, account := range v.Accounts() {
		if !slices.ContainsFunc(v.Merges.ListAliasIDs(account), func(id string) bool { return slices.Contains(accountIDs, id) }) {
			continue
		}
		h, err := LoadHistory(v, account)
		if err != nil {
			return nil, err
		}
		results[account.ID] = h.Check()
	}
	v.PutDerived(cacheKey, cachedResults{cursor, results})
	return results, nil
}

// Summarize returns r in the form of the API, with amounts in currency.
func (r Result) Summarize(currency money.Currency) api.Reconciliation {
	summary := api.Reconciliation{ReconciledThrough: r.ReconciledThrough, MismatchCount: len(r.Mismatches)}
	if len(r.Mismatches) > 0 {
		latest := r.Mismatches[len(r.Mismatches)-1]
		summary.OffBy = api.NewMoney(latest.Amount, currency)
		summary.From = latest.From
		summary.To = latest.To
	}
	return summary
}
