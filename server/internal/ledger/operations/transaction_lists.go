package operations

import (
	"math/big"
	"reflect"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// ListTransactions implements list_transactions.
func ListTransactions(v *ledger.View, in api.ListTransactionsInput) (api.TransactionPage, error) {
	return SearchTransactions(v, api.SearchTransactionsInput{ListTransactionsInput: in})
}

// SearchTransactions implements search_transactions.
func SearchTransactions(v *ledger.View, in api.SearchTransactionsInput) (out api.TransactionPage, err error) {
	filter, err := parseFilter(v, in)
	if err != nil {
		return out, err
	}
	omittedIndexes, err := listOmittedFields(in.Fields)
	if err != nil {
		return out, err
	}
	rows, err := v.ListTransactions(filter, in.Size()+1)
	if err != nil {
		return out, err
	}
	rows, out.Pagination = api.Paginate(rows, in.Size(), v.Cursor)
	out.Data = make([]api.Transaction, len(rows))
	for i, t := range rows {
		out.Data[i] = PresentTransaction(v, t)
		for _, column := range omittedIndexes {
			reflect.ValueOf(&out.Data[i]).Elem().Field(column).SetZero()
		}
	}
	if in.IncludeTotals {
		filter.Cursor = ""
		out.Totals, err = v.SumTransactions(filter)
	}
	return out, err
}

// parseFilter converts in to a Filter. An id that v excludes is reported as not found.
func parseFilter(v *ledger.View, in api.SearchTransactionsInput) (filter ledger.Filter, err error) {
	filter = ledger.Filter{
		Start: in.StartDate, End: in.EndDate, Pending: in.Pending, Uncategorized: in.Uncategorized, Source: ledger.Source(in.Source),
		Words: in.Query, Merchant: in.Merchant, Tag: in.Tag, Cursor: in.Cursor,
	}
	if in.AccountID != "" {
		if filter.Account, err = v.Account(in.AccountID); err != nil {
			return filter, err
		}
	}
	if filter.Category, err = v.OptionalCategory(in.CategoryID); err != nil {
		return filter, err
	}
	if filter.MinAmount, err = parseOptionalDecimal("min_amount", in.MinAmount); err != nil {
		return filter, err
	}
	if filter.MaxAmount, err = parseOptionalDecimal("max_amount", in.MaxAmount); err != nil {
		return filter, err
	}
	if filter.MinAmount != nil && filter.MaxAmount != nil && filter.MinAmount.Cmp(filter.MaxAmount) > 0 {
		return filter, api.Invalid("max_amount", "min_amount is above max_amount. Spending is negative, so 50 to 100 spent is min_amount -100 and max_amount -50.")
	}
	return filter, nil
}

func parseOptionalDecimal(field, text string) (*big.Rat, error) {
	if text == "" {
		return nil, nil
	}
	value, err := money.ParseDecimal(text)
	if err != nil {
		return nil, api.Invalid(field, "%s: %v.", field, err)
	}
	return value, nil
}

// listOmittedFields returns the indexes of the api.Transaction fields that are not in requested. An empty requested omits none.
func listOmittedFields(requested []string) (omittedIndexes []int, err error) {
	if len(requested) == 0 {
		return nil, nil
	}
	var names []string
	for i, field := range reflect.VisibleFields(reflect.TypeFor[api.Transaction]()) {
		names = append(names, api.JSONName(field))
		if !slices.Contains(requested, names[i]) {
			omittedIndexes = append(omittedIndexes, i)
		}
	}
	for _, name := range requested {
		if !slices.Contains(names, name) {
			return nil, api.Invalid("fields", "%.40q is not a field of a transaction. The fields are: %v.", name, names)
		}
	}
	return omittedIndexes, nil
}
