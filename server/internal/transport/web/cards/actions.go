package cards

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

// editCard applies change to the card in the URL. Nothing is saved if change records a field error.
func (p Pages) editCard(r *page.Request, message string, change func(*wallet.Card) error) error {
	return page.WriteAndRedirect(r, p.Ledgers, cardURL(r.Param("ref")), func(v *ledger.View) (string, error) {
		return message, wallet.EditCard(v, r.Param("ref"), func(c *wallet.Card) error {
			err := change(c)
			return cmp.Or(r.Err(), err)
		})
	})
}

func (p Pages) pauseCard(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, r.GetRefererURL(), func(v *ledger.View) (string, error) {
		return "Paused. Agents cannot pay with that card.", wallet.SetStatus(v, r.Param("ref"), wallet.Paused)
	})
}

func (p Pages) resumeCard(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.Ledgers, cardURL(r.Param("ref")), func(v *ledger.View) (string, error) {
		return "Agents can use this card again.", wallet.SetStatus(v, r.Param("ref"), wallet.Active)
	})
}

func (p Pages) makeDefault(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, cardURL(r.Param("ref")), func(v *ledger.View) (string, error) {
		return "This card now wins a tie.", wallet.MakeDefault(v, r.Param("ref"))
	})
}

func (p Pages) removeCard(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/wallet", func(v *ledger.View) (string, error) {
		return "Card removed.", wallet.RemoveCard(v, r.Param("ref"))
	})
}

// linkAccount requires reauthentication, because the account determines which connections can see the card.
func (p Pages) linkAccount(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	return p.editCard(r, "Link saved.", func(c *wallet.Card) error {
		c.AccountID = r.Text("account_id")
		return nil
	})
}

func (p Pages) saveDetails(r *page.Request) error {
	return p.editCard(r, "Card saved.", func(c *wallet.Card) error {
		c.Nickname = r.Text("nickname")
		c.Choices.CycleDay = 0
		c.Choices.Opened = r.OptionalDate("opened")
		if r.Has("cycle_day") {
			c.Choices.CycleDay = r.Int("cycle_day", 1, 31)
		}
		readRates(r, &c.OwnTerms)
		return nil
	})
}

func (p Pages) setCapUsage(r *page.Request) error {
	return p.editCard(r, "Cap updated.", func(c *wallet.Card) error {
		return c.SetPrefill(r.Text("cap"), r.Today(), r.Amount("spent", c.Terms().Currency))
	})
}

func (p Pages) addRule(r *page.Request) error {
	return p.editCard(r, "Rule added.", func(c *wallet.Card) error {
		rule := rewards.Rule{
			Label: r.Required("label"), Rate: readRate(r, "rate"), Categories: readCategories(r, "categories"),
			Merchants: r.CommaList("merchants"), ExceptMerchants: r.CommaList("except_merchants"), Countries: r.CommaList("countries"),
			Channel: rewards.Channel(r.Text("channel")), Cap: r.Text("cap"),
			Window:          rewards.Window{From: r.OptionalDate("from"), Until: r.OptionalDate("until")},
			NeedsActivation: r.Checked("needs_activation"), Top: r.Checked("top"),
		}
		if r.Has("choose") {
			rule.Choose = r.Int("choose", 1, 10)
		}
		return c.AddRule(rule, rewards.Cap{LimitMinor: r.OptionalAmount("limit", c.Terms().Currency), Period: rewards.Period(r.Text("period"))})
	})
}

func (p Pages) saveRuleChoices(r *page.Request) error {
	return p.editCard(r, "Rule saved.", func(c *wallet.Card) error {
		return c.SetRuleChoices(r.Param("id"), r.Checked("activated"), readCategories(r, "chosen"))
	})
}

func (p Pages) removeRule(r *page.Request) error {
	return p.editCard(r, "Rule removed.", func(c *wallet.Card) error {
		c.RemoveRule(r.Param("id"))
		return nil
	})
}

func (p Pages) addOffer(r *page.Request) error {
	return p.editCard(r, "Offer added.", func(c *wallet.Card) error {
		return c.AddOffer(rewards.Offer{
			Merchant: r.Required("merchant"), CreditMinor: r.OptionalAmount("credit", c.Terms().Currency), Rate: readRate(r, "percent"),
			MinSpendMinor: r.OptionalAmount("min_spend", c.Terms().Currency), Window: rewards.Window{Until: r.OptionalDate("until")},
			Activated: r.Checked("activated"), Once: r.Checked("once"),
		}, r.Today())
	})
}

func (p Pages) activateOffer(r *page.Request) error {
	return p.editCard(r, "The offer now counts.", func(c *wallet.Card) error {
		c.ActivateOffer(r.Param("id"), r.Today())
		return nil
	})
}

func (p Pages) removeOffer(r *page.Request) error {
	return p.editCard(r, "Offer removed.", func(c *wallet.Card) error {
		c.RemoveOffer(r.Param("id"))
		return nil
	})
}

func readRates(r *page.Request, terms *rewards.Terms) {
	terms.BaseRate = readRate(r, "base_rate")
	terms.ForeignFee = readRate(r, "foreign_fee")
	terms.PointValue = int64(readRate(r, "point_value"))
}

// readRate parses a field such as "1.5", "1.5%" or "4x" as hundredths. A blank field is 0.
func readRate(r *page.Request, name string) rewards.Rate {
	if !r.Has(name) {
		return 0
	}
	r.Request.Form.Set(name, strings.TrimRight(r.Text(name), "xX× "))
	value, err := money.ParseDecimal(r.Decimal(name))
	if err != nil || !value.Mul(value, big.NewRat(100, 1)).IsInt() || value.Sign() < 0 || money.Round(value) > int64(rewards.MaxRate) {
		r.AddFieldError(name, "Enter a number from 0 to 100, with at most two decimals.")
		return 0
	}
	return rewards.Rate(money.Round(value))
}

func readCategories(r *page.Request, name string) (list []rewards.Category) {
	for _, category := range rewards.ListCategories() {
		if slices.Contains(r.List(name), string(category)) {
			list = append(list, category)
		}
	}
	return list
}
