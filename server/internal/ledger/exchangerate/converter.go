package exchangerate

import (
	"maps"
	"math/big"
	"slices"
	"sort"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Converter converts at the user's stored rates.
type Converter struct {
	homeCurrency money.Currency
	rates        map[[2]money.Currency][]datedRate
}

type datedRate struct {
	date money.Date
	rate *big.Rat
}

// Convert converts minor at the latest rate on or before the end of month: a direct rate, or else two through the home currency.
// It returns false if there is no rate, or if the result's magnitude would exceed maxConvertedMinor.
func (c *Converter) Convert(minor int64, from, to money.Currency, month money.Month) (int64, bool) {
	if from == to {
		return minor, true
	}
	rate := c.findRate(from, to, month)
	if rate == nil {
		in, out := c.findRate(from, c.homeCurrency, month), c.findRate(c.homeCurrency, to, month)
		if in == nil || out == nil {
			return 0, false
		}
		rate = new(big.Rat).Mul(in, out)
	}
	converted := money.Convert(minor, from, to, rate)
	if converted < -maxConvertedMinor || converted > maxConvertedMinor {
		return 0, false
	}
	return converted, true
}

// maxConvertedMinor bounds a converted amount and a Sum. It is twice the ledger's limit on amount volume,
// so it exceeds every sum within one currency.
const maxConvertedMinor = 200_000_000_000_000_000

func (c *Converter) findRate(from, to money.Currency, month money.Month) *big.Rat {
	rates := c.rates[[2]money.Currency{from, to}]
	after := sort.Search(len(rates), func(i int) bool { return rates[i].date.Month() > month })
	if after == 0 {
		return nil
	}
	return rates[after-1].rate
}

// Sum accumulates amounts of any currency in Currency. Amounts that have no rate are summed separately.
type Sum struct {
	Currency money.Currency
	Minor    int64

	converter   *Converter
	unconverted map[money.Currency]int64
}

// NewSum returns an empty Sum in currency.
func (c *Converter) NewSum(currency money.Currency) *Sum {
	return &Sum{Currency: currency, converter: c, unconverted: map[money.Currency]int64{}}
}

// Add converts minor and adds it to s. It returns the converted amount, or false if there is no rate.
func (s *Sum) Add(minor int64, currency money.Currency, month money.Month) (int64, bool) {
	converted, ok := s.converter.Convert(minor, currency, s.Currency, month)
	if total := s.Minor + converted; currency != s.Currency && max(total, -total) > maxConvertedMinor {
		converted, ok = 0, false
	}
	if !ok {
		s.unconverted[currency] += minor
	}
	s.Minor += converted
	return converted, ok
}

// Money returns the sum of the converted amounts.
func (s *Sum) Money() api.Money { return api.NewMoney(s.Minor, s.Currency) }

// Unconverted returns the sum of the amounts that had no rate, for each currency.
func (s *Sum) Unconverted() []api.Money {
	var amounts []api.Money
	for _, currency := range slices.Sorted(maps.Keys(s.unconverted)) {
		if minor := s.unconverted[currency]; minor != 0 {
			amounts = append(amounts, api.NewMoney(minor, currency))
		}
	}
	return amounts
}
