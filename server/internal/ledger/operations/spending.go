package operations

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// maxSpendingGroups limits a response by merchant or tag to a size that a model can read.
const maxSpendingGroups = 200

// spendingKey identifies one group's spending in one month and currency.
type spendingKey struct {
	group    api.SpendingRow
	month    money.Month
	currency money.Currency
}

// GetSpending implements get_spending_by_category.
func GetSpending(v *ledger.View, in api.SpendingInput) (out api.Spending, err error) {
	if in.GroupBy == "merchant" && v.Privacy.Hides(api.FieldMerchant) || in.GroupBy == "tag" && v.Privacy.Hides(api.FieldTags) {
		return out, api.HiddenDataError()
	}
	filter := ledger.Filter{Start: in.StartDate, End: in.EndDate, SummaryColumnsOnly: true}
	currency := v.Currency()
	var accounts []*ledger.Account
	if in.AccountID != "" {
		if filter.Account, err = v.Account(in.AccountID); err != nil {
			return out, err
		}
		accounts = []*ledger.Account{filter.Account}
		currency = filter.Account.Currency
	}
	if out.StaleAccounts, err = freshness.ListStaleAccounts(v, in.EndDate, accounts...); err != nil {
		return out, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return out, err
	}
	totals, err := v.Totals.ListByCategory(in.StartDate, in.EndDate, accounts...)
	if err != nil {
		return out, err
	}
	// The total is the same however it is grouped, although a row with two tags counts under both.
	total := converter.NewSum(currency)
	byCategory := map[*ledger.Category]int64{}
	for _, t := range totals {
		converted, _ := total.Add(t.Expenses, t.Currency, t.Month)
		byCategory[t.Category] += converted
	}

	groups := map[api.SpendingRow]int64{}
	if in.GroupBy == "merchant" || in.GroupBy == "tag" {
		sums, err := sumSpendingByText(v, filter, in.GroupBy == "tag")
		if err != nil {
			return out, err
		}
		for key, minor := range sums {
			converted, _ := converter.Convert(minor, key.currency, currency, key.month)
			groups[key.group] += converted
		}
	} else {
		for category, minor := range byCategory {
			groups[newCategoryGroup(v, category)] = minor
		}
	}
	out.Data, out.OmittedGroups = rankSpending(groups, total)
	out.Total, out.Unconverted = total.Money(), total.Unconverted()
	return out, nil
}

func newCategoryGroup(v *ledger.View, category *ledger.Category) api.SpendingRow {
	if category == nil {
		return api.SpendingRow{CategoryName: "Uncategorized"}
	}
	parent, _ := v.Category(category.ParentID) // nil for a top-level category
	return api.SpendingRow{CategoryID: category.ID, CategoryName: category.Name, ParentName: parent.GetName()}
}

func sumSpendingByText(v *ledger.View, filter ledger.Filter, byTag bool) (map[spendingKey]int64, error) {
	sums := map[spendingKey]int64{}
	// Names that differ only in letter case are one group, which takes the newest name.
	displayNames := map[string]string{}
	for t, err := range v.Transactions(filter) {
		if err != nil {
			return nil, err
		}
		var expenses int64
		for line := range t.Lines() {
			_, spending := line.ComputeIncomeAndExpense(t.Account)
			expenses += spending
		}
		names := []string{cmp.Or(t.Merchant, "(no merchant)")}
		if byTag {
			if names = t.Tags; len(names) == 0 {
				names = []string{"(no tag)"}
			}
		}
		for _, name := range names {
			key := strings.ToLower(name)
			displayNames[key] = cmp.Or(displayNames[key], name)
			group := api.SpendingRow{Merchant: displayNames[key]}
			if byTag {
				group = api.SpendingRow{Tag: displayNames[key]}
			}
			sums[spendingKey{group, t.Date.Month(), t.Account.Currency}] += expenses
		}
	}
	return sums, nil
}

// rankSpending returns the maxSpendingGroups largest non-zero groups, and the number of groups omitted.
func rankSpending(groups map[api.SpendingRow]int64, total *exchangerate.Sum) (rows []api.SpendingRow, omittedCount int) {
	maps.DeleteFunc(groups, func(_ api.SpendingRow, minor int64) bool { return minor == 0 })
	ranked := slices.SortedFunc(maps.Keys(groups), func(a, b api.SpendingRow) int {
		return cmp.Or(cmp.Compare(groups[b], groups[a]), cmp.Compare(a.CategoryName, b.CategoryName), cmp.Compare(a.Merchant, b.Merchant),
			cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.CategoryID, b.CategoryID))
	})
	for _, row := range ranked[:min(len(ranked), maxSpendingGroups)] {
		minor := groups[row]
		row.Amount, row.Currency = total.Currency.Format(minor), total.Currency
		if total.Minor > 0 {
			row.Percentage = money.Percent(minor, total.Minor)
		}
		rows = append(rows, row)
	}
	return rows, len(ranked) - len(rows)
}
