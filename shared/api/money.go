package api

import "github.com/finfence/finfence/shared/money"

// Money is a decimal amount with its currency. An outflow is negative.
type Money struct {
	Amount   string         `json:"amount" privacy:"open"`
	Currency money.Currency `json:"currency" privacy:"open"`
}

// NewMoney converts minor units of currency to Money.
func NewMoney(minor int64, currency money.Currency) Money {
	return Money{Amount: currency.Format(minor), Currency: currency}
}

// ParseAmount converts decimal to minor units of currency. An error names field.
func ParseAmount(field, decimal string, currency money.Currency) (int64, error) {
	minor, err := currency.Parse(decimal)
	if err != nil {
		return 0, Invalid(field, "%s: %v.", field, err)
	}
	return minor, nil
}

// ParseCurrency parses code, or returns fallback if code is empty. An error names field.
func ParseCurrency(field, code string, fallback money.Currency) (money.Currency, error) {
	if code == "" {
		return fallback, nil
	}
	currency, err := money.ParseCurrency(code)
	if err != nil {
		return "", Invalid(field, "%s: %v.", field, err)
	}
	return currency, nil
}

// Unconverted is an amount that a total omits because its currency has no stored exchange rate. It uses
// the total's sign convention. Each Kind is reported separately, so that amounts do not cancel out.
type Unconverted struct {
	Money
	Kind string `json:"kind" privacy:"open" enum:"income,expenses,earlier_income,earlier_expenses,upcoming_bills,assets,liabilities"`
}

// NewUnconverted labels each of amounts with kind.
func NewUnconverted(kind string, amounts []Money) (unconverted []Unconverted) {
	for _, amount := range amounts {
		unconverted = append(unconverted, Unconverted{amount, kind})
	}
	return unconverted
}
