package planning

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

var (
	holdingsPage = page.Parse[holdingsView](files, "holdings.html", "holding_fields.html")
	holdingPage  = page.Parse[holdingForm](files, "holding.html", "holding_fields.html")
)

type holdingForm struct {
	networth.Holding
	Cost            string
	Accounts, Types []page.Option
}

func newHoldingForm(v *ledger.View, h networth.Holding) holdingForm {
	form := holdingForm{Holding: h, Accounts: listAssetAccountOptions(v), Types: page.EnumOptions(networth.AssetTypes)}
	form.Types[slices.Index(networth.AssetTypes, "etf")].Label = "ETF"
	if account, err := v.Account(h.AccountID); err == nil && h.CostBasis != nil {
		form.Cost = account.Currency.Format(*h.CostBasis)
	}
	return form
}

type holdingsView struct {
	api.Holdings
	Form holdingForm
}

func (p pages) listHoldings(r *page.Request) error {
	return page.Show(r, p.ledgers, holdingsPage, func(v *ledger.View, view *holdingsView) (err error) {
		blank := networth.Holding{AssetType: "stock"}
		if i := slices.IndexFunc(v.Accounts(), func(a *ledger.Account) bool { return a.Type == ledger.Investment }); i >= 0 {
			blank.AccountID = v.Accounts()[i].ID
		}
		view.Form = newHoldingForm(v, blank)
		view.Holdings, err = networth.ListHoldings(v, api.ByAccountInput{Paged: api.Paged{Cursor: r.Query("after")}})
		return err
	})
}

func (p pages) showHolding(r *page.Request) error {
	return page.Show(r, p.ledgers, holdingPage, func(v *ledger.View, form *holdingForm) error {
		h, err := networth.FindHolding(v, r.Param("id"))
		*form = newHoldingForm(v, h)
		return err
	})
}

func (p pages) saveHolding(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/holdings", func(v *ledger.View) (string, error) {
		account, err := readAccount(r, v)
		if err != nil {
			return "", err
		}
		h := networth.Holding{
			ID: r.Param("id"), AccountID: account.ID, AssetType: r.Text("asset_type"), Ticker: r.Text("ticker"), Name: r.Text("name"),
			Quantity: r.Decimal("quantity"), Price: r.Decimal("price"),
		}
		if r.Has("cost") {
			h.CostBasis = new(r.Amount("cost", account.Currency))
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		return "Saved.", networth.SaveHolding(v, h)
	})
}

func (p pages) deleteHolding(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/holdings", func(v *ledger.View) (string, error) {
		return "Holding removed.", networth.DeleteHolding(v, r.Param("id"))
	})
}
