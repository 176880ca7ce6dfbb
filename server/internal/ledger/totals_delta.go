package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// totalsDelta is the change that some writes make to the monthly totals and the balances.
type totalsDelta struct {
	amountsByKey map[totalsKey]totalAmounts
	// categoryFlows is keyed by the stored category number, and omits system categories, which cannot be merged.
	categoryFlows map[totalsKey]Flow
	// changedAccountNums contains the accounts whose balance may have changed.
	changedAccountNums map[int64]bool
	// volume is the change to the ledger's amount volume.
	volume int64
}

type totalsKey struct {
	month                   money.Month
	categoryNum, accountNum int64
}

type totalAmounts struct{ income, expenses, posted int64 }

func (a totalAmounts) plus(b totalAmounts) totalAmounts {
	return totalAmounts{a.income + b.income, a.expenses + b.expenses, a.posted + b.posted}
}

func newTotalsDelta() *totalsDelta {
	return &totalsDelta{amountsByKey: map[totalsKey]totalAmounts{}, categoryFlows: map[totalsKey]Flow{}, changedAccountNums: map[int64]bool{}}
}

func (t *totalsDelta) addCategoryFlow(key totalsKey, flow Flow) {
	t.categoryFlows[key] = Flow{In: t.categoryFlows[key].In + flow.In, Out: t.categoryFlows[key].Out + flow.Out}
}

func (t *totalsDelta) merge(other *totalsDelta) { t.addScaled(other, +1) }

// addScaled adds other, multiplied by factor, to t.
func (t *totalsDelta) addScaled(other *totalsDelta, factor int64) {
	for key, delta := range other.amountsByKey {
		t.amountsByKey[key] = t.amountsByKey[key].plus(totalAmounts{factor * delta.income, factor * delta.expenses, factor * delta.posted})
	}
	for key, flow := range other.categoryFlows {
		t.addCategoryFlow(key, Flow{In: factor * flow.In, Out: factor * flow.Out})
	}
	maps.Copy(t.changedAccountNums, other.changedAccountNums)
	t.volume += factor * other.volume
}

// addRow adds all lines of t to delta if sign is +1, and subtracts them if it is -1.
func (s TotalsService) addRow(delta *totalsDelta, t *Transaction, sign int64) {
	delta.volume += sign * computeVolume(t)
	if t.IsTest() && !s.view.isDemo {
		return
	}
	for line := range t.Lines() {
		income, expenses := line.ComputeIncomeAndExpense(t.Account)
		addend := totalAmounts{income: sign * income, expenses: sign * expenses}
		if !t.Pending {
			addend.posted = sign * line.Amount
			delta.changedAccountNums[t.Account.Num] = true
		}
		key := totalsKey{month: t.Date.Month(), categoryNum: getCategoryNum(line.Category), accountNum: t.Account.Num}
		delta.amountsByKey[key] = delta.amountsByKey[key].plus(addend)
		if stored := line.getStoredCategory(); stored != nil && !stored.IsSystem() {
			key.categoryNum = stored.Num
			delta.addCategoryFlow(key, Flow{In: sign * max(0, line.Amount), Out: sign * max(0, -line.Amount)})
		}
	}
}

// totalsTable describes a table of stored sums.
type totalsTable struct {
	name                   string
	keyColumns, sumColumns []string
}

var (
	monthlyTotals        = &totalsTable{"monthly_totals", []string{"ledger_num", "month", "category_num", "account_num"}, []string{"income", "expenses"}}
	monthlyCategories    = &totalsTable{"monthly_categories", []string{"ledger_num", "currency", "month", "category_num"}, []string{"income", "expenses"}}
	monthlyFlows         = &totalsTable{"monthly_flows", []string{"ledger_num", "month", "account_num"}, []string{"income", "expenses", "posted"}}
	monthlyCategoryFlows = &totalsTable{"monthly_category_flows", []string{"ledger_num", "category_num", "month", "account_num"}, []string{"inflow", "outflow"}}

	totalsTables = []*totalsTable{monthlyTotals, monthlyCategories, monthlyFlows, monthlyCategoryFlows}
)

// applyDelta adds delta to the stored totals. Call it after writing the rows, in the same transaction.
func (s TotalsService) applyDelta(delta *totalsDelta) error {
	if isDeltaNeeded, err := s.addVolume(delta.volume); !isDeltaNeeded {
		return err
	}
	rows := s.buildRows(delta)
	for _, table := range totalsTables {
		if err := s.upsertRows(table, rows[table]); err != nil {
			return err
		}
	}
	for num := range delta.changedAccountNums {
		if err := s.view.AccountBalances.refresh(s.view.snapshot.accountByNum[num]); err != nil {
			return err
		}
	}
	return nil
}

// buildRows returns the non-zero rows that delta adds to each table, as consecutive key and sum values.
func (s TotalsService) buildRows(delta *totalsDelta) map[*totalsTable][]any {
	rows := map[*totalsTable][]any{}
	byCategory := map[money.Currency]map[totalsKey]totalAmounts{}
	byAccount := map[totalsKey]totalAmounts{}
	for _, key := range sortTotalsKeys(delta.amountsByKey) {
		addend := delta.amountsByKey[key]
		account := totalsKey{month: key.month, accountNum: key.accountNum}
		byAccount[account] = byAccount[account].plus(addend)
		if addend.income == 0 && addend.expenses == 0 {
			continue
		}
		rows[monthlyTotals] = append(rows[monthlyTotals], s.view.num, string(key.month), key.categoryNum, key.accountNum, addend.income, addend.expenses)
		currency := s.view.snapshot.accountByNum[key.accountNum].Currency
		if byCategory[currency] == nil {
			byCategory[currency] = map[totalsKey]totalAmounts{}
		}
		category := totalsKey{month: key.month, categoryNum: key.categoryNum}
		byCategory[currency][category] = byCategory[currency][category].plus(addend)
	}
	for currency, cells := range byCategory {
		for _, key := range sortTotalsKeys(cells) {
			if addend := cells[key]; addend.income != 0 || addend.expenses != 0 {
				rows[monthlyCategories] = append(rows[monthlyCategories], s.view.num, string(currency), string(key.month), key.categoryNum, addend.income, addend.expenses)
			}
		}
	}
	for _, key := range sortTotalsKeys(byAccount) {
		if addend := byAccount[key]; addend != (totalAmounts{}) {
			rows[monthlyFlows] = append(rows[monthlyFlows], s.view.num, string(key.month), key.accountNum, addend.income, addend.expenses, addend.posted)
		}
	}
	for _, key := range sortTotalsKeys(delta.categoryFlows) {
		if flow := delta.categoryFlows[key]; flow != (Flow{}) {
			rows[monthlyCategoryFlows] = append(rows[monthlyCategoryFlows], s.view.num, key.categoryNum, string(key.month), key.accountNum, flow.In, flow.Out)
		}
	}
	return rows
}

// upsertRows adds rows, given as consecutive key and sum values, to those in table.
func (s TotalsService) upsertRows(table *totalsTable, rows []any) error {
	additions := make([]string, len(table.sumColumns))
	for i, column := range table.sumColumns {
		additions[i] = column + " = " + table.name + "." + column + " + excluded." + column
	}
	key := strings.Join(table.keyColumns, ", ")
	return database.InsertRows(s.view.tx, table.name+" ("+key+", "+strings.Join(table.sumColumns, ", ")+")", rows,
		"ON CONFLICT ("+key+") DO UPDATE SET "+strings.Join(additions, ", "))
}

func sortTotalsKeys[V any](cells map[totalsKey]V) []totalsKey {
	return slices.SortedFunc(maps.Keys(cells), func(a, b totalsKey) int {
		return cmp.Or(cmp.Compare(a.month, b.month), cmp.Compare(a.categoryNum, b.categoryNum), cmp.Compare(a.accountNum, b.accountNum))
	})
}

func (s TotalsService) deleteAccountRows(account *Account) error {
	err := s.view.tx.Exec(`
		UPDATE monthly_categories AS c SET income = c.income - t.income, expenses = c.expenses - t.expenses FROM monthly_totals t
		WHERE t.ledger_num = ? AND t.account_num = ?
			AND c.ledger_num = t.ledger_num AND c.currency = ? AND c.month = t.month AND c.category_num = t.category_num`,
		s.view.num, account.Num, string(account.Currency)).Error
	if err != nil {
		return err
	}
	return s.deleteRows("account_num", account.Num, monthlyTotals, monthlyFlows, monthlyCategoryFlows)
}

func (s TotalsService) deleteRows(column string, num int64, tables ...*totalsTable) error {
	for _, table := range tables {
		if err := s.view.tx.Exec("DELETE FROM "+table.name+" WHERE ledger_num = ? AND "+column+" = ?", s.view.num, num).Error; err != nil {
			return err
		}
	}
	return nil
}

// rebuildAccount rebuilds account's stored totals from its rows.
func (s TotalsService) rebuildAccount(account *Account) error {
	if err := s.deleteAccountRows(account); err != nil {
		return err
	}
	delta, err := s.sumAccountRows(account)
	if err != nil {
		return err
	}
	delta.volume = 0
	return s.applyDelta(delta)
}

func (s TotalsService) sumAccountRows(account *Account) (*totalsDelta, error) {
	return s.sumPublishedRows(" AND account_num" + buildInClause(s.view.listAccountNums(account)))
}
