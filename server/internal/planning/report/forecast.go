package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// These limit the size of a forecast response. Its totals still include every item.
const (
	maxDailyPoints = 92
	maxItems       = 100
)

// forecaster accumulates the expected movements of a set of accounts, in one currency.
type forecaster struct {
	api.Forecast
	view       *ledger.View
	converter  *exchangerate.Converter
	today, end money.Date
	accounts   map[string]*ledger.Account
	coverages  map[string]recurring.Coverage
	// balanceDates contains, by account id, the date after which the account's balance lacks the rows that await an import.
	balanceDates map[string]money.Date

	balance      int64
	balanceKnown bool
	expected     []movement
	everyday     flow
	// unimported is the estimated net flow between balanceDates and today.
	unimported int64
}

// GetForecast implements get_cash_flow_forecast. It projects cash, so card spending counts when the card is paid, and transfers
// between the included accounts do not count.
func GetForecast(v *ledger.View, in api.ForecastInput) (out api.Result[api.Forecast], err error) {
	days := cmp.Or(in.DaysAhead, recurring.DefaultDays)
	f := &forecaster{view: v, today: v.Today(), end: v.Today().AddDays(days), accounts: map[string]*ledger.Account{}, balanceDates: map[string]money.Date{}}
	f.Currency = v.Currency()
	accounts := slices.DeleteFunc(v.Accounts(), func(a *ledger.Account) bool { return !a.Type.IsLiquid() })
	if in.AccountID != "" {
		only, err := v.Account(in.AccountID)
		if err != nil {
			return out, err
		}
		accounts = []*ledger.Account{only}
		f.Currency = only.Currency
	}
	if f.converter, err = v.Rates.Converter(); err != nil {
		return out, err
	}
	balances, err := v.AccountBalances.List()
	if err != nil {
		return out, err
	}
	streams, err := recurring.ListStreams(v)
	if err != nil {
		return out, err
	}
	if f.coverages, err = recurring.LoadCoverages(v); err != nil {
		return out, err
	}
	// The bills of every card can affect a forecast of all accounts.
	sources := slices.DeleteFunc(v.Accounts(), func(a *ledger.Account) bool {
		return !slices.Contains(accounts, a) && (in.AccountID != "" || a.Type != ledger.Credit)
	})
	if len(sources) > 0 {
		if f.StaleAccounts, err = freshness.ListStaleAccounts(v, f.today, sources...); err != nil {
			return out, err
		}
	}
	f.addAccounts(accounts, balances)
	streams = slices.DeleteFunc(streams, func(s recurring.Stream) bool { return s.Status == recurring.NotRecurring })
	if err := f.addCardBills(streams, in.AccountID == ""); err != nil {
		return out, err
	}
	streams = slices.DeleteFunc(streams, func(s recurring.Stream) bool { return f.accounts[s.AccountID] == nil })
	for _, s := range streams {
		// Both sides of a transfer count here, because the data of the two accounts may end on different dates.
		f.addUnimportedPayments(s)
		if f.accounts[s.OtherAccountID()] == nil {
			f.addStream(s, s.ListDueDates(f.end))
		}
	}
	if err := cmp.Or(f.addPendingAndPostdated(), f.estimateEverydayFlow(streams)); err != nil {
		return out, err
	}
	if f.unimported != 0 {
		f.expected = append(f.expected, movement{f.today, f.unimported})
		f.UnimportedChange = f.Currency.Format(f.unimported)
	}
	f.fillResult(projectBalance(f.balance, f.today, days, f.expected, f.everyday))
	out.Data = f.Forecast
	return out, nil
}

func (f *forecaster) convert(amount int64, account *ledger.Account) int64 {
	converted, _ := f.converter.Convert(amount, account.Currency, f.Currency, f.today.Month()) // addAccounts omitted the accounts with no rate
	return converted
}

func (f *forecaster) addAccounts(accounts []*ledger.Account, balances map[string]ledger.Balance) {
	sum := f.converter.NewSum(f.Currency)
	for _, account := range accounts {
		balance, known := balances[account.ID]
		if _, converted := sum.Add(balance.Amount, account.Currency, f.today.Month()); !converted {
			f.UnconvertedAccounts = append(f.UnconvertedAccounts, account.Name)
			continue
		}
		f.accounts[account.ID] = account
		// With balances hidden, the flows must not depend on a snapshot's date.
		if coverage := f.coverages[account.ID]; known && coverage.AwaitsImport && !f.view.Privacy.Hides(api.FieldBalance) {
			f.balanceDates[account.ID] = min(f.today, max(coverage.End, balance.SnapshotDate))
		}
		f.Accounts = append(f.Accounts, account.Name)
		f.balanceKnown = f.balanceKnown || known
		if !known {
			f.Incomplete = append(f.Incomplete, api.IncompleteAccount{AccountID: account.ID, AccountName: account.Name})
		}
	}
	f.balance = sum.Minor
	f.Unconverted = sum.Unconverted()
}

// addStream adds a payment of s on each of dates to f.expected.
func (f *forecaster) addStream(s recurring.Stream, dates []money.Date) {
	if len(dates) == 0 {
		return
	}
	amount := f.convert(s.Amount, s.Account(f.view))
	for _, date := range dates {
		f.expected = append(f.expected, movement{date, amount})
	}
	if len(f.RecurringItems) < maxItems {
		f.RecurringItems = append(f.RecurringItems, api.ForecastItem{
			RuleID: s.ID, Merchant: s.Merchant, CategoryName: recurring.ToAPI(f.view, s).CategoryName, Amount: f.Currency.Format(amount),
			Frequency: string(s.Frequency), NextExpected: max(dates[0], f.today), Count: len(dates),
		})
	}
}

// addUnimportedPayments adds to f.unimported the payments of s that its account's balance does not include.
func (f *forecaster) addUnimportedPayments(s recurring.Stream) {
	balanceDate, awaitsImport := f.balanceDates[s.AccountID]
	for _, date := range s.Unimported {
		// A balance at the end of the data also lacks the earlier payments that had not posted.
		if awaitsImport && (date > balanceDate || balanceDate == f.coverages[s.AccountID].End) {
			f.unimported += f.convert(s.Amount, s.Account(f.view))
		}
	}
}

// addPendingAndPostdated adds pending and postdated rows to f.expected.
func (f *forecaster) addPendingAndPostdated() error {
	for _, filter := range []ledger.Filter{{Pending: new(true), End: f.today}, {Start: f.today.AddDays(1)}} {
		for t, err := range f.view.Transactions(filter) {
			if err != nil {
				return err
			}
			if f.accounts[t.Account.ID] != nil {
				f.expected = append(f.expected, movement{t.Date, f.convert(t.Amount, t.Account)})
			}
		}
	}
	return nil
}

// estimateEverydayFlow sets f.everyday to the median flow of each account's recent blocks, excluding the payments of streams.
// It adds that flow to f.unimported for the days since each account's balance date.
func (f *forecaster) estimateEverydayFlow(streams []recurring.Stream) error {
	accounts := slices.Collect(maps.Values(f.accounts))
	dateRanges, err := f.view.ListActiveDateRanges(accounts)
	if err != nil {
		return err
	}
	var blocks []ledger.Period
	for _, dateRange := range dateRanges {
		dateRange.Last = f.coverages[dateRange.Account.ID].End
		blocks = append(blocks, splitIntoBlocks(dateRange)...)
	}
	sums, err := f.view.Totals.SumFlows(blocks, accounts)
	if err != nil {
		return err
	}
	irregular := map[*ledger.Account][]flow{}
	for i, block := range blocks {
		var regular flow
		for _, s := range streams {
			for _, p := range s.Payments {
				if block.Contains(p.AccountID, p.Date) && f.accounts[p.OtherAccountID] == nil {
					regular.add(p.Amount)
				}
			}
		}
		irregular[block.Account] = append(irregular[block.Account], flow{sums[i].In - regular.in, sums[i].Out - regular.out})
	}
	for account, flows := range irregular {
		everyday := computeMedianFlow(flows)
		f.everyday.merge(flow{f.convert(everyday.in, account), f.convert(everyday.out, account)})
		if balanceDate, awaitsImport := f.balanceDates[account.ID]; awaitsImport {
			f.unimported += f.convert((everyday.in-everyday.out)*int64(f.today.DaysSince(balanceDate))/blockDays, account)
		}
	}
	return nil
}

func (f *forecaster) fillResult(projection []projectedDay) {
	format := f.Currency.Format
	lowest := func(s periodSummary) (string, money.Date) {
		if !f.balanceKnown {
			return "", ""
		}
		return format(s.lowest.balance), s.lowest.date
	}
	balance := func(amount int64) string {
		if !f.balanceKnown {
			return ""
		}
		return format(amount)
	}
	total := summarizeDays(projection)
	f.StartingBalance, f.ProjectedEndBalance = balance(f.balance), balance(total.last.balance)
	f.LowestBalance, f.LowestBalanceDate = lowest(total)
	f.TotalIncome, f.TotalExpenses = format(total.in), format(total.out)
	f.EverydayIncome, f.EverydayExpenses = format(f.everyday.in), format(f.everyday.out)

	step := 1
	if len(projection)-1 > maxDailyPoints {
		step = 7
	}
	for days := range slices.Chunk(projection, step) {
		s := summarizeDays(days)
		f.Points = append(f.Points, api.ForecastPoint{Date: s.last.date, ProjectedBalance: balance(s.last.balance), Income: format(s.in), Expenses: format(s.out)})
	}
	for rest := projection; len(rest) > 0; {
		month := rest[0].date.Month()
		days := min(len(rest), month.Last().DaysSince(rest[0].date)+1)
		s := summarizeDays(rest[:days])
		row := api.ForecastMonth{Month: month, Through: s.last.date, Income: format(s.in), Expenses: format(s.out)}
		row.LowestBalance, row.LowestBalanceDate = lowest(s)
		f.Months = append(f.Months, row)
		rest = rest[days:]
	}
}
