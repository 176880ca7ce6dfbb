package networth

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// netWorthPoint contains the totals of the visible accounts on one date, in one currency.
type netWorthPoint struct {
	assets, liabilities *exchangerate.Sum
	liquid              int64
	byType              map[ledger.AccountType][]int64
}

// computeNetWorth returns the totals at the end of each of dates, and the accounts with no value.
func computeNetWorth(v *ledger.View, converter *exchangerate.Converter, currency money.Currency, dates ...money.Date) ([]netWorthPoint, []api.IncompleteAccount, error) {
	valuesByID, err := ListValuesOnDates(v, dates)
	if err != nil {
		return nil, nil, err
	}
	points := make([]netWorthPoint, len(dates))
	for i := range points {
		points[i] = netWorthPoint{assets: converter.NewSum(currency), liabilities: converter.NewSum(currency), byType: map[ledger.AccountType][]int64{}}
	}
	var incomplete []api.IncompleteAccount
	for _, account := range v.Accounts() {
		if !holdsRealMoney(account) {
			continue
		}
		values := valuesByID[account.ID]
		if values == nil {
			incomplete = append(incomplete, api.IncompleteAccount{AccountID: account.ID, AccountName: account.Name})
			continue
		}
		for i, date := range dates {
			points[i].addAccount(account, values[i], date.Month())
		}
	}
	return points, incomplete, nil
}

// addAccount adds balance to assets or liabilities by its sign, so an overdraft is a liability and a card in credit is an asset.
func (w *netWorthPoint) addAccount(account *ledger.Account, balance int64, month money.Month) {
	assets, converted := w.assets.Add(max(0, balance), account.Currency, month)
	owed, _ := w.liabilities.Add(max(0, -balance), account.Currency, month)
	if !converted {
		return
	}
	value := assets - owed
	if account.Type.IsLiquid() || account.Type == ledger.Credit {
		w.liquid += value
	}
	w.byType[account.Type] = append(w.byType[account.Type], value)
}

func (w *netWorthPoint) getNetWorth() int64 { return w.assets.Minor - w.liabilities.Minor }

func (w *netWorthPoint) toAPI() api.Worth {
	format := w.assets.Currency.Format
	return api.Worth{
		NetWorth: format(w.getNetWorth()), TotalAssets: format(w.assets.Minor), TotalLiabilities: format(w.liabilities.Minor),
		LiquidNetWorth: format(w.liquid), BaseCurrency: w.assets.Currency,
		Unconverted: append(api.NewUnconverted("assets", w.assets.Unconverted()), api.NewUnconverted("liabilities", w.liabilities.Unconverted())...),
	}
}

// GetNetWorth implements get_net_worth.
func GetNetWorth(v *ledger.View, _ api.None) (out api.Result[api.NetWorth], err error) {
	converter, err := v.Rates.Converter()
	if err != nil {
		return out, err
	}
	points, incomplete, err := computeNetWorth(v, converter, v.Currency(), v.Today())
	if err != nil {
		return out, err
	}
	out.Data = api.NetWorth{Worth: points[0].toAPI(), Incomplete: incomplete}
	if out.Data.StaleAccounts, err = freshness.ListStaleAccounts(v, v.Today()); err != nil {
		return out, err
	}
	for _, kind := range ledger.AccountTypes {
		if values := points[0].byType[kind]; len(values) > 0 {
			var sum int64
			for _, value := range values {
				sum += value
			}
			out.Data.Breakdown = append(out.Data.Breakdown, api.WorthByType{Type: string(kind), Amount: v.Currency().Format(sum), AccountCount: len(values)})
		}
	}
	return out, nil
}

// GetNetWorthHistory implements get_net_worth_history.
func GetNetWorthHistory(v *ledger.View, in api.NetWorthHistoryInput) (out api.NetWorthHistory, err error) {
	currency, err := api.ParseCurrency("base_currency", in.BaseCurrency, v.Currency())
	if err != nil {
		return out, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return out, err
	}
	dates := listHistoryDates(v.Today(), in.Period, v.Privacy.BalancesLeakHiddenAmounts())
	points, incomplete, err := computeNetWorth(v, converter, currency, dates...)
	if err != nil {
		return out, err
	}
	for i, point := range points {
		out.Data = append(out.Data, api.WorthPoint{Date: dates[i], Worth: point.toAPI()})
	}
	// An account whose exchange rate starts during the period would appear as growth.
	gainsRate := func(unconverted api.Unconverted) bool {
		_, converts := converter.Convert(0, unconverted.Currency, currency, v.Today().Month())
		return converts
	}
	if !slices.ContainsFunc(out.Data[0].Unconverted, gainsRate) {
		out.Change = api.NewMoney(points[len(points)-1].getNetWorth()-points[0].getNetWorth(), currency)
	}
	out.Incomplete = incomplete
	out.StaleAccounts, err = freshness.ListStaleAccounts(v, v.Today())
	return out, err
}

// listHistoryDates returns the dates of the points in period, ending with today. monthly forces month ends, because daily balances
// would reveal hidden amounts.
func listHistoryDates(today money.Date, period string, monthly bool) (dates []money.Date) {
	months := 6
	switch {
	case period == "1y":
		months = 12
	case period == "30d" && monthly:
		months = 1
	case period == "30d":
		for back := 30; back >= 0; back-- {
			dates = append(dates, today.AddDays(-back))
		}
		return dates
	}
	for back := months; back > 0; back-- {
		dates = append(dates, today.Month().Add(-back).Last())
	}
	return append(dates, today)
}
