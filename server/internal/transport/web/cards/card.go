package cards

import (
	"fmt"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

var cardPage = page.Parse[cardView](files, "card.html", "rules.html", "offers.html", "parts.html")

func cardURL(ref string) string { return "/wallet/cards/" + ref }

// card is a card's status on Date, with helper methods for templates.
type card struct {
	wallet.CardStatus
	Date money.Date
}

type cardView struct {
	card
	Accounts, Categories, Periods []page.Option
}

func (p Pages) showCard(r *page.Request) error {
	return page.Show(r, p.Ledgers, cardPage, func(v *ledger.View, view *cardView) (err error) {
		view.Date = v.Today()
		view.Accounts = page.AccountOptions(v.Accounts())
		view.Categories = page.EnumOptions(rewards.ListRewardableCategories())
		view.Periods = page.EnumOptions(rewards.Periods)
		view.CardStatus, err = wallet.GetCardStatus(v, r.Param("ref"))
		return err
	})
}

// URL returns the path of the card's page.
func (c card) URL() string { return cardURL(c.Ref) }

// Currency returns the card's billing currency.
func (c card) Currency() money.Currency { return c.Today.Terms.Currency }

// FormatRate formats rate as a percentage or a points multiplier, according to the card's terms.
func (c card) FormatRate(rate rewards.Rate) string { return rate.Label(c.Today.Terms.PointValue > 0) }

// PointValue returns the value of a point in hundredths of a currency unit, or "" for a cash-back card.
func (c card) PointValue() string {
	if c.Today.Terms.PointValue == 0 {
		return ""
	}
	return rewards.Rate(c.Today.Terms.PointValue).String()
}

type capView struct {
	rewards.Cap
	Used, Remaining int64
	Until           money.Date
}

// Caps returns the usage of each cap in its current period.
func (c card) Caps() (caps []capView) {
	for _, limit := range c.Today.Terms.Caps {
		used := c.Today.CapUsage(limit, c.Date)
		caps = append(caps, capView{limit, used, limit.LimitMinor - used, c.Today.PeriodRange(limit.Period, c.Date).Until})
	}
	return caps
}

// CapOptions returns an option for each cap.
func (c card) CapOptions() (options []page.Option) {
	for _, limit := range c.Today.Terms.Caps {
		options = append(options, page.Option{Value: limit.ID, Label: limit.Label})
	}
	return options
}

type ruleView struct {
	rewards.Rule
	Conditions                     string
	IsCustom, Activated, IsExpired bool
	Chosen                         []rewards.Category
	Choices                        []page.Option
}

// Rules returns a view of each reward rule.
func (c card) Rules() (rules []ruleView) {
	for _, rule := range c.Today.Terms.Rules {
		rules = append(rules, ruleView{
			Rule: rule, Conditions: c.describeConditions(rule), IsExpired: rule.Until != "" && rule.Until < c.Date,
			IsCustom:  slices.ContainsFunc(c.OwnTerms.Rules, func(own rewards.Rule) bool { return own.ID == rule.ID }),
			Activated: slices.Contains(c.Choices.Activated, rule.ID),
			Chosen:    c.Choices.Chosen[rule.ID], Choices: page.EnumOptions(rule.Categories),
		})
	}
	return rules
}

func (c card) describeConditions(rule rewards.Rule) string {
	var parts []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	var names []string
	for _, category := range rule.Categories {
		names = append(names, strings.ToLower(page.Humanize(category)))
	}
	categories := strings.Join(names, ", ")
	add(rule.Top, "The top one of %s", categories)
	add(rule.Choose > 0, "Your choice of %d from %s", rule.Choose, categories)
	add(!rule.Top && rule.Choose == 0 && categories != "", "%s", page.Humanize(categories))
	add(len(rule.Merchants) > 0, "At %s", strings.Join(rule.Merchants, ", "))
	add(len(rule.ExceptMerchants) > 0, "Not at %s", strings.Join(rule.ExceptMerchants, ", "))
	add(rule.Channel != "", "%s only", page.Humanize(rule.Channel))
	add(len(rule.Countries) > 0, "In %s", strings.Join(rule.Countries, ", "))
	add(rule.From != "", "From %s", page.Date(rule.From))
	add(rule.Until != "", "Until %s", page.Date(rule.Until))
	limit, capped := c.Today.Terms.FindCap(rule.Cap)
	add(capped, "Up to %s each %s", page.Money(limit.LimitMinor, c.Currency()), strings.ToLower(page.Humanize(limit.Period)))
	return strings.Join(parts, " · ")
}
