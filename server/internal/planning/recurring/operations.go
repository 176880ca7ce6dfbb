package recurring

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// DefaultDays is the default horizon of bills and forecasts.
const DefaultDays = 30

// maxBills limits the size of a list_upcoming_bills response.
const maxBills = 150

// List implements list_recurring.
func List(v *ledger.View, in api.Paged) (api.Page[api.Recurring], error) {
	streams, err := ListStreams(v)
	if err != nil {
		return api.Page[api.Recurring]{}, err
	}
	streams = slices.DeleteFunc(streams, func(s Stream) bool { return s.Status == NotRecurring || s.IsIncomingTransfer() })
	page, err := api.PaginateByID(streams, in, func(s Stream) string { return s.ID })
	rows := make([]api.Recurring, len(page.Data))
	for i, s := range page.Data {
		rows[i] = ToAPI(v, s)
	}
	return api.Page[api.Recurring]{Data: rows, Pagination: page.Pagination}, err
}

// ToAPI converts s, which must come from v, to its API representation.
func ToAPI(v *ledger.View, s Stream) api.Recurring {
	account := s.Account(v)
	format := account.Currency.Format
	out := api.Recurring{
		ID: s.ID, Merchant: s.Merchant, ExpectedAmount: format(s.Amount), YearlyAmount: format(s.Yearly()), Currency: account.Currency,
		IsVariable: s.Variable, Frequency: string(s.Frequency), StreamType: string(s.Type), Confidence: s.Confidence,
		Status: string(s.Status), NextExpected: s.Next, AccountID: account.ID, AccountName: account.Name, CategoryID: s.CategoryID,
	}
	if category, _ := v.OptionalCategory(s.CategoryID); category != nil {
		out.CategoryName = category.Name
	}
	if len(s.Payments) > 0 {
		out.LastPaid = s.Payments[len(s.Payments)-1].Date
	}
	for _, change := range s.Changes {
		from := abs(change.From)
		to := abs(change.To)
		direction := "up"
		if to < from {
			direction = "down"
		}
		out.PriceChanges = append(out.PriceChanges, api.PriceChange{
			Date: change.Date, Direction: direction, OldPrice: format(from), NewPrice: format(to), Percentage: money.Percent(to-from, from),
		})
	}
	return out
}

// Account returns the account of s, which must come from v.
func (s Stream) Account(v *ledger.View) *ledger.Account {
	account, _ := v.Account(s.AccountID) // v returns streams of visible accounts only
	return account
}

// ListUpcomingBills implements list_upcoming_bills.
func ListUpcomingBills(v *ledger.View, in api.Horizon) (out api.Bills, err error) {
	streams, err := ListStreams(v)
	if err != nil {
		return out, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return out, err
	}
	streams = slices.DeleteFunc(streams, func(s Stream) bool { return s.Amount > 0 })
	today := v.Today()
	if out.StaleAccounts, err = freshness.ListStaleAccounts(v, today); err != nil {
		return out, err
	}
	total, transfers := converter.NewSum(v.Currency()), converter.NewSum(v.Currency())
	for _, due := range ListDuePayments(streams, today, today.AddDays(cmp.Or(in.DaysAhead, DefaultDays))) {
		row := ToAPI(v, due.Stream)
		if due.Type == Transfer {
			transfers.Add(due.Amount, row.Currency, today.Month())
		} else {
			total.Add(due.Amount, row.Currency, today.Month())
		}
		if len(out.Data) == maxBills {
			out.OmittedBills++
			continue
		}
		out.Data = append(out.Data, api.Bill{
			RuleID: row.ID, Merchant: row.Merchant, ExpectedAmount: row.ExpectedAmount, Currency: row.Currency, ExpectedDate: due.Date,
			IsLate: due.Late, IsTransfer: due.Type == Transfer, AccountName: row.AccountName, CategoryName: row.CategoryName,
		})
	}
	out.Total = total.Money()
	out.TransferTotal = transfers.Money()
	out.Unconverted = total.Unconverted()
	out.UnconvertedTransfers = transfers.Unconverted()
	return out, nil
}
