package ledger_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// model is a reference ledger that stores lists and sums them row by row.
type model struct {
	random     *rand.Rand
	accounts   []*ledger.Account
	categories []*ledger.Category
	rows       []*ledger.Transaction
	snapshots  map[string]map[money.Date]int64
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (m *model) pickDate() money.Date {
	date := money.Date("2025-11-01").AddDays(m.random.IntN(150))
	return pick(m.random, []money.Date{date, date, date.Month().First(), date.Month().Last()})
}

func (m *model) randomizeRow(t *ledger.Transaction) {
	t.Account = pick(m.random, m.accounts)
	t.Date = m.pickDate()
	t.Pending = m.random.IntN(6) == 0
	t.Amount = m.random.Int64N(2000) - 1400
	t.Category = pick(m.random, m.categories)
	t.Splits = nil
	if m.random.IntN(4) == 0 {
		line := m.random.Int64N(1000) - 700
		t.Category, t.Splits = nil, []ledger.SplitLine{{Amount: line, Category: t.Category}, {Amount: t.Amount - line, Category: pick(m.random, m.categories)}}
	}
}

// applyRandomWrite makes one random change to both the ledger and the model.
func (m *model) applyRandomWrite(v *ledger.View) error {
	switch choice := m.random.IntN(20); {
	case choice < 10 || len(m.rows) == 0:
		row := &ledger.Transaction{}
		m.randomizeRow(row)
		m.rows = append(m.rows, row)
		return v.Insert(row)
	case choice < 15:
		row := pick(m.random, m.rows)
		m.randomizeRow(row)
		return v.Save(row)
	case choice < 17:
		i := m.random.IntN(len(m.rows))
		row := m.rows[i]
		m.rows = slices.Delete(m.rows, i, i+1)
		return v.Delete(row)
	case choice < 19:
		account := pick(m.random, m.accounts)
		snapshot := ledger.BalanceSnapshot{Date: m.pickDate(), Amount: m.random.Int64N(100000)}
		m.snapshots[account.ID][snapshot.Date] = snapshot.Amount
		return v.AccountBalances.SetSnapshot(account, snapshot)
	default:
		account := pick(m.random, m.accounts)
		account.Type = pick(m.random, []ledger.AccountType{ledger.Credit, ledger.Checking})
		return v.Metadata.UpdateAccount(*account)
	}
}

type totalKey struct {
	month    money.Month
	category string
}

func newTotalKey(month money.Month, category *ledger.Category) totalKey {
	if category == nil {
		return totalKey{month: month}
	}
	return totalKey{month, category.ID}
}

func (m *model) computeTotals(start, end money.Date, hiddenAccount, hiddenCategory string) map[totalKey][2]int64 {
	sums := map[totalKey][2]int64{}
	for _, row := range m.rows {
		if row.Date < start || row.Date > end || row.Account.ID == hiddenAccount {
			continue
		}
		onCard := m.accounts[slices.IndexFunc(m.accounts, func(a *ledger.Account) bool { return a.ID == row.Account.ID })].Type == ledger.Credit
		lines := row.Splits
		if lines == nil {
			lines = []ledger.SplitLine{{Amount: row.Amount, Category: row.Category}}
		}
		for _, line := range lines {
			c := line.Category
			key := newTotalKey(row.Date.Month(), line.Category)
			sum := sums[key]
			switch {
			case hiddenCategory != "" && (c == nil || c.ParentID == hiddenCategory), c != nil && c.Type == ledger.Transfer:
			case c != nil && c.Type == ledger.Income, c == nil && line.Amount > 0 && !onCard:
				sum[0] += line.Amount
			default:
				sum[1] -= line.Amount
			}
			sums[key] = sum
			if sum == [2]int64{} {
				delete(sums, key)
			}
		}
	}
	return sums
}

func (m *model) computeBalance(account *ledger.Account, on money.Date) int64 {
	var dates []money.Date
	for date := range m.snapshots[account.ID] {
		dates = append(dates, date)
	}
	slices.Sort(dates)
	snapshot := dates[0]
	for _, date := range dates {
		if date <= on {
			snapshot = date
		}
	}
	balance := m.snapshots[account.ID][snapshot]
	for _, row := range m.rows {
		switch {
		case row.Account.ID != account.ID || row.Pending:
		case snapshot < row.Date && row.Date <= on:
			balance += row.Amount
		case on < row.Date && row.Date <= snapshot:
			balance -= row.Amount
		}
	}
	return balance
}

func TestTotalsAndBalances_MatchModelAfterRandomWrites(t *testing.T) {
	server := apptest.Start(t)
	for seed := range uint64(6) {
		u := server.NewUser()
		m := &model{random: rand.New(rand.NewPCG(seed, 7)), snapshots: map[string]map[money.Date]int64{}}
		for _, name := range []string{"A", "B", "C"} {
			account := *u.CreateAccount(name, ledger.Checking)
			m.accounts = append(m.accounts, &account)
			m.snapshots[account.ID] = map[money.Date]int64{}
		}
		for _, key := range []string{"", "paycheck", "groceries", "coffee", "pets", "transfer"} {
			m.categories = append(m.categories, u.GetCategory(key))
		}
		food := u.GetCategory("food").ID

		for range 12 {
			u.Write(func(v *ledger.View) error {
				for range 15 {
					require.NoError(t, m.applyRandomWrite(v), "seed %d", seed)
				}
				return nil
			})
			start, end := m.pickDate(), m.pickDate()
			start, end = min(start, end), max(start, end)
			hiddenAccount := pick(m.random, []string{"", m.accounts[0].ID})
			hiddenCategory := pick(m.random, []string{"", food})
			viewer := ledger.Owner(u.ID)
			viewer.Privacy.ExcludedAccounts = slices.DeleteFunc([]string{hiddenAccount}, func(id string) bool { return id == "" })
			viewer.Privacy.ExcludedCategories = slices.DeleteFunc([]string{hiddenCategory}, func(id string) bool { return id == "" })
			require.NoError(t, server.Ledgers.Read(t.Context(), viewer, func(v *ledger.View) error {
				m.checkTotals(t, v, start, end, m.computeTotals(start, end, hiddenAccount, hiddenCategory))
				m.checkList(t, v, start, end, hiddenAccount, hiddenCategory)
				return nil
			}))
			u.Read(func(v *ledger.View) error {
				m.checkBalances(t, v, []money.Date{start, end})
				return nil
			})
		}
	}
}

// checkList compares a filtered list, and its totals, with the same filter applied by hand.
func (m *model) checkList(t *testing.T, v *ledger.View, start, end money.Date, hiddenAccount, hiddenCategory string) {
	t.Helper()
	// The bounds fall between whole cents.
	low := m.random.Int64N(1500) - 1500
	high := m.random.Int64N(600)
	category := pick(m.random, []*ledger.Category{nil, v.SystemCategory("pets")})
	in := api.ListTransactionsInput{
		Paged: api.Paged{PageSize: 500}, StartDate: start, EndDate: end, IncludeTotals: true,
		MinAmount: money.Currency("USD").Format(low) + "5", MaxAmount: money.Currency("USD").Format(high) + "7",
	}
	if category != nil {
		in.CategoryID = category.ID
	}
	var count int
	var sum int64
	for _, row := range m.rows {
		var visible, inCategory int64
		matches := false
		for line := range row.Lines() {
			if c := line.Category; hiddenCategory == "" || c != nil && c.ParentID != hiddenCategory {
				visible += line.Amount
				if category == nil || c != nil && c.ID == category.ID {
					matches = true
					inCategory = inCategory + line.Amount
				}
			}
		}
		if matches && row.Date >= start && row.Date <= end && row.Account.ID != hiddenAccount && visible >= low && visible <= high {
			count = count + 1
			sum = sum + inCategory
		}
	}
	page, err := operations.ListTransactions(v, in)
	require.NoError(t, err)
	require.Len(t, page.Data, count, "%+v", in)
	require.Equal(t, &api.Totals{Count: count, Sum: api.NewMoney(sum, "USD")}, page.Totals, "%+v", in)
}

func (m *model) checkTotals(t *testing.T, v *ledger.View, start, end money.Date, expected map[totalKey][2]int64) {
	t.Helper()
	byCategory, err := v.Totals.ListByCategory(start, end)
	require.NoError(t, err)
	actual := map[totalKey][2]int64{}
	for _, total := range byCategory {
		require.NotContains(t, actual, newTotalKey(total.Month, total.Category))
		actual[newTotalKey(total.Month, total.Category)] = [2]int64{total.Income, total.Expenses}
	}
	require.Equal(t, expected, actual, "%s to %s", start, end)

	byMonth, err := v.Totals.ListByMonth(start, end)
	require.NoError(t, err)
	remainders := map[money.Month][2]int64{}
	for _, total := range byMonth {
		remainders[total.Month] = [2]int64{total.Income, total.Expenses}
	}
	for key, sum := range expected {
		remainders[key.month] = [2]int64{remainders[key.month][0] - sum[0], remainders[key.month][1] - sum[1]}
	}
	for month, rest := range remainders {
		require.Zero(t, rest, month)
	}
}

func (m *model) checkBalances(t *testing.T, v *ledger.View, dates []money.Date) {
	t.Helper()
	balances, err := v.AccountBalances.List()
	require.NoError(t, err)
	history, err := v.AccountBalances.ListHistory(dates)
	require.NoError(t, err)
	for _, account := range m.accounts {
		if len(m.snapshots[account.ID]) == 0 {
			require.NotContains(t, balances, account.ID)
			require.NotContains(t, history, account.ID)
			continue
		}
		require.Equal(t, m.computeBalance(account, money.MaxDate), balances[account.ID].Amount)
		require.Equal(t, []int64{m.computeBalance(account, dates[0]), m.computeBalance(account, dates[1])}, history[account.ID], "%v", dates)
	}
}
