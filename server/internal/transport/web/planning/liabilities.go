package planning

import (
	"cmp"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

var (
	liabilitiesPage = page.Parse[liabilitiesView](files, "liabilities.html", "terms_fields.html")
	liabilityPage   = page.Parse[termsForm](files, "liability.html", "terms_fields.html")
)

type termsForm struct {
	api.Liability
	Kinds []page.Option
}

type liabilitiesView struct {
	Liabilities []api.Liability
	Plan        api.PayoffPlan
	Form        termsForm
}

func (p pages) listLiabilities(r *page.Request) error {
	return page.Show(r, p.ledgers, liabilitiesPage, func(v *ledger.View, view *liabilitiesView) error {
		liabilities, err := networth.LoadLiabilities(v)
		if err != nil {
			return err
		}
		for _, l := range liabilities {
			view.Liabilities = append(view.Liabilities, l.Present())
		}
		view.Form = termsForm{api.Liability{Type: "personal_loan", Currency: v.Currency()}, page.EnumOptions(networth.DebtKinds)}

		currency := networth.GetPlanCurrency(v, liabilities)
		extra := r.OptionalAmount("extra", currency)
		input := api.PayoffPlanInput{ExtraMonthlyPayment: currency.Format(max(extra, -extra))}
		if r.Text("strategy") == networth.Snowball {
			input.Strategy = networth.Snowball
		}
		plan, err := networth.ComputePayoffPlan(v, input)
		view.Plan = plan.Data
		return err
	})
}

func (p pages) showLiability(r *page.Request) error {
	return page.Show(r, p.ledgers, liabilityPage, func(v *ledger.View, form *termsForm) error {
		found, err := networth.ListLiabilities(v, api.ByAccountInput{AccountID: r.Param("id")})
		if len(found.Data) == 0 {
			return cmp.Or(err, error(api.NotFound("liability")))
		}
		*form = termsForm{found.Data[0], page.EnumOptions(networth.DebtKinds)}
		return nil
	})
}

func readTerms(r *page.Request, currency money.Currency) (terms networth.Terms, err error) {
	terms = networth.Terms{Kind: r.Text("kind"), Principal: r.OptionalAmount("principal", currency), MonthlyPayment: r.OptionalAmount("payment", currency)}
	if r.Has("term") {
		terms.TermMonths = r.Int("term", 1, networth.MaxMonths)
	}
	if r.Has("rate") {
		terms.Rate, err = networth.ParseRate(r.Decimal("rate"))
	}
	return terms, cmp.Or(r.Err(), err)
}

func (p pages) addLiability(r *page.Request) error {
	name := r.Required("name")
	currency := r.Currency("currency")
	if err := r.Err(); err != nil {
		return err
	}
	owed := r.Amount("owed", currency)
	terms, err := readTerms(r, currency)
	if err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.ledgers, "/liabilities", func(v *ledger.View) (string, error) {
		return "Added " + name + ".", networth.AddLiability(v, name, currency, owed, terms)
	})
}

func (p pages) setTerms(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/liabilities", func(v *ledger.View) (string, error) {
		account, err := v.Account(r.Param("id"))
		if err != nil {
			return "", err
		}
		terms, err := readTerms(r, account.Currency)
		if err != nil {
			return "", err
		}
		terms.AccountID = account.ID
		return "Saved.", networth.SetTerms(v, terms)
	})
}

func (p pages) deleteTerms(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/liabilities", func(v *ledger.View) (string, error) {
		return "The terms are cleared, and the debt is out of the plan.", networth.DeleteTerms(v, r.Param("id"))
	})
}
