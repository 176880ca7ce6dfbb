package planning

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

var ratesPage = page.Parse[ratesView](files, "rates.html")

type ratesView struct {
	Rates []exchangerate.ExchangeRate
	// Missing lists the account currencies that have no exchange rate.
	Missing []money.Currency
	Blank   exchangerate.ExchangeRate
}

func (p pages) listRates(r *page.Request) error {
	return page.Show(r, p.ledgers, ratesPage, func(v *ledger.View, view *ratesView) error {
		converter, err := v.Rates.Converter()
		if err != nil {
			return err
		}
		view.Blank = exchangerate.ExchangeRate{Base: v.Currency(), Date: v.Today()}
		for _, account := range v.Accounts() {
			_, converts := converter.Convert(1, account.Currency, view.Blank.Base, view.Blank.Date.Month())
			if !converts && account.Provider != ledger.TestPurchasesProvider && !slices.Contains(view.Missing, account.Currency) {
				view.Missing = append(view.Missing, account.Currency)
				view.Blank.Currency = account.Currency
			}
		}
		view.Rates, err = v.Rates.List()
		slices.Reverse(view.Rates)
		return err
	})
}

func (p pages) setRate(r *page.Request) error {
	rate := exchangerate.ExchangeRate{Currency: r.Currency("currency"), Base: r.Currency("base"), Date: r.Date("date"), Rate: r.Decimal("rate")}
	if err := r.Err(); err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.ledgers, "/rates", func(v *ledger.View) (string, error) { return "Rate saved.", v.Rates.Set(rate) })
}

func (p pages) deleteRate(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/rates", func(v *ledger.View) (string, error) {
		return "Rate removed.", v.Rates.Delete(money.Currency(r.Param("currency")), money.Currency(r.Param("base")), money.Date(r.Param("date")))
	})
}
