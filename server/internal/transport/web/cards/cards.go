// Package cards serves the wallet pages: cards with their rules, caps and offers, the freeze switch, and missed rewards.
package cards

import (
	"cmp"
	"embed"
	"slices"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

var (
	walletPage  = page.Parse[walletView](files, "wallet.html", "parts.html")
	newCardPage = page.Parse[newCardView](files, "new.html")
	missedPage  = page.Parse[api.MissedRewards](files, "missed.html")
)

// Pages contains the handlers' dependencies.
type Pages struct{ Ledgers *ledger.Store }

// Mount registers the pages on site. Actions that let agents spend or see more require reauthentication.
func (p Pages) Mount(site *page.Site) {
	site.GET("/wallet", p.showWallet)
	site.POST("/wallet/freeze", p.freezeWallet, p.showWallet)
	site.POST("/wallet/unfreeze", p.unfreezeWallet, p.showWallet)
	site.GET("/wallet/missed", p.showMissed)
	site.GET("/wallet/new", p.showNew)
	site.POST("/wallet/new/catalog", p.addFromCatalog, p.showNew)
	site.POST("/wallet/new/own", p.addCustomCard, p.showNew)

	site.GET("/wallet/cards/:ref", p.showCard)
	for path, action := range map[string]page.Handler{
		"pause": p.pauseCard, "resume": p.resumeCard, "default": p.makeDefault, "remove": p.removeCard,
		"details": p.saveDetails, "link": p.linkAccount, "spent": p.setCapUsage,
		"rules": p.addRule, "rules/:id": p.saveRuleChoices, "rules/:id/remove": p.removeRule,
		"offers": p.addOffer, "offers/:id/activate": p.activateOffer, "offers/:id/remove": p.removeOffer,
	} {
		site.POST("/wallet/cards/:ref/"+path, action, p.showCard)
	}
}

type walletView struct {
	Frozen bool
	Cards  []card
}

func (p Pages) showWallet(r *page.Request) error {
	return page.Show(r, p.Ledgers, walletPage, func(v *ledger.View, view *walletView) error {
		policy, err := wallet.ReadPolicy(v.DB.Tx(), v.UserID)
		if err != nil {
			return err
		}
		statuses, err := wallet.ListCardStatuses(v)
		for _, status := range statuses {
			view.Cards = append(view.Cards, card{status, v.Today()})
		}
		view.Frozen = policy.Frozen
		return err
	})
}

func (p Pages) freezeWallet(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/wallet", func(v *ledger.View) (string, error) {
		return "", wallet.SetFrozen(v, true)
	})
}

func (p Pages) unfreezeWallet(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.Ledgers, "/wallet", func(v *ledger.View) (string, error) {
		return "Agents can pay again.", wallet.SetFrozen(v, false)
	})
}

type newCardView struct {
	Products, Accounts []page.Option
	Currency           string
}

func (p Pages) showNew(r *page.Request) error {
	return page.Show(r, p.Ledgers, newCardPage, func(v *ledger.View, view *newCardView) error {
		for id, terms := range rewards.BuiltInCatalog().Cards {
			view.Products = append(view.Products, page.Option{Value: id, Label: terms.Name})
		}
		slices.SortFunc(view.Products, func(a, b page.Option) int { return cmp.Compare(a.Label, b.Label) })
		view.Accounts = page.AccountOptions(v.Accounts())
		view.Currency = string(v.Currency())
		return nil
	})
}

func (p Pages) addFromCatalog(r *page.Request) error {
	return p.addCard(r, wallet.Card{Product: r.Required("product")})
}

func (p Pages) addCustomCard(r *page.Request) error {
	terms := rewards.Terms{Currency: r.Currency("currency"), Country: r.Text("country")}
	readRates(r, &terms)
	return p.addCard(r, wallet.Card{OwnTerms: terms})
}

func (p Pages) addCard(r *page.Request, added wallet.Card) error {
	added.Nickname = r.Text("nickname")
	added.AccountID = r.Text("account_id")
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	var ref string
	err := p.Ledgers.Write(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) (err error) {
		ref, err = wallet.AddCard(v, added)
		return err
	})
	if err != nil {
		return err
	}
	return r.RedirectWithFlash(cardURL(ref), "Card added.")
}

func (p Pages) showMissed(r *page.Request) error {
	in := api.MissedRewardsInput{
		StartDate: cmp.Or(r.OptionalDate("start_date"), r.Today().AddMonths(-3)), EndDate: cmp.Or(r.OptionalDate("end_date"), r.Today()),
	}
	if r.Err() == nil && in.Validate() != nil {
		r.AddFieldError("end_date", "Choose an end on or after the start, and at most a year later.")
	}
	if r.Err() != nil {
		return missedPage.Render(r, api.MissedRewards{})
	}
	return page.Show(r, p.Ledgers, missedPage, func(v *ledger.View, view *api.MissedRewards) (err error) {
		*view, err = wallet.GetMissedRewards(v, in)
		return err
	})
}
