// Package exchangerate stores a user's exchange rates and converts amounts at them.
package exchangerate

import (
	"math/big"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// ExchangeRate is the price of one unit of Currency in Base, from Date on.
type ExchangeRate struct {
	UserID   string         `gorm:"primaryKey"`
	Currency money.Currency `gorm:"primaryKey"`
	Base     money.Currency `gorm:"primaryKey"`
	Date     money.Date     `gorm:"primaryKey"`
	// Rate is a decimal.
	Rate string
}

// Table is one user's rates within one transaction.
type Table struct {
	db           database.UserTx
	homeCurrency money.Currency
	// converter is nil until Converter loads it, and after a write.
	converter *Converter
}

// NewTable returns the rates of db's user, whose own currency is homeCurrency.
func NewTable(db database.UserTx, homeCurrency money.Currency) *Table {
	return &Table{db: db, homeCurrency: homeCurrency}
}

// List returns the stored rates, oldest first.
func (t *Table) List() ([]ExchangeRate, error) {
	var rates []ExchangeRate
	err := t.db.UserQuery().Order("date, currency, base").Find(&rates).Error
	return rates, err
}

// Set stores rate, replacing any for the same currencies and date.
func (t *Table) Set(rate ExchangeRate) (err error) {
	if rate.Currency, err = money.ParseCurrency(string(rate.Currency)); err != nil {
		return api.Invalid("currency", "%v.", err)
	}
	if rate.Base, err = money.ParseCurrency(string(rate.Base)); err != nil || rate.Base == rate.Currency {
		return api.Invalid("base", "Choose two different currencies.")
	}
	if _, err := money.ParseDate(string(rate.Date)); err != nil {
		return api.Invalid("date", "%v.", err)
	}
	const maxRate = 10_000_000
	if value, err := money.ParseDecimal(rate.Rate); err != nil || value.Cmp(big.NewRat(1, maxRate)) < 0 || value.Cmp(big.NewRat(maxRate, 1)) > 0 {
		return api.Invalid("rate", "The rate must be a number from 0.0000001 to %d.", maxRate)
	}
	rate.UserID = t.db.UserID
	t.converter = nil
	return t.db.Tx().Clauses(clause.OnConflict{UpdateAll: true}).Create(&rate).Error
}

// Delete removes a stored rate.
func (t *Table) Delete(currency, base money.Currency, date money.Date) error {
	t.converter = nil
	return t.db.UserQuery().Where("currency = ? AND base = ? AND date = ?", currency, base, date).Delete(&ExchangeRate{}).Error
}

// Converter returns a Converter for the stored rates and their inverses, which it loads once.
func (t *Table) Converter() (*Converter, error) {
	if t.converter != nil {
		return t.converter, nil
	}
	stored, err := t.List()
	if err != nil {
		return nil, err
	}
	c := &Converter{homeCurrency: t.homeCurrency, rates: map[[2]money.Currency][]datedRate{}}
	for _, row := range stored {
		rate, err := money.ParseDecimal(row.Rate)
		if err != nil {
			return nil, err
		}
		forward, inverse := [2]money.Currency{row.Currency, row.Base}, [2]money.Currency{row.Base, row.Currency}
		c.rates[forward] = append(c.rates[forward], datedRate{row.Date, rate})
		c.rates[inverse] = append(c.rates[inverse], datedRate{row.Date, new(big.Rat).Inv(rate)})
	}
	t.converter = c
	return c, nil
}
