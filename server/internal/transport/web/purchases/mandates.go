package purchases

import (
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

const (
	maxMandatePurchases = 10_000
	// defaultMandateDays is the mandate duration that the form proposes.
	defaultMandateDays = 30
)

var mandatesPage = page.Parse[mandatesData](files, "mandates.html")

type mandatesData struct {
	Mandates []mandateRow

	Agents, Merchants, Categories, Cards, Addresses []page.Option
	Currency                                        money.Currency
	Starts, Ends                                    money.Date
}

type mandateRow struct {
	purchase.MandateWithUsage
	State                              purchase.MandateState
	Agent, Merchants, Cards, Addresses string
	First, Last                        money.Date
}

func (p pages) listMandates(r *page.Request) error {
	choices, err := p.service.ListMandateOptions(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	mandates, err := p.service.ListMandates(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	limits, _, err := p.service.GetLimits(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	data := newMandatesData(choices)
	data.Currency = limits.Currency
	data.Starts = r.Today()
	data.Ends = r.Today().AddDays(defaultMandateDays)
	for _, m := range mandates {
		row := mandateRow{
			MandateWithUsage: m, State: m.State(r.Now()), Agent: joinLabels(data.Agents, []string{m.ConnectionID}),
			Merchants: joinLabels(slices.Concat(data.Merchants, data.Categories), slices.Concat(m.Allowed.Merchants, m.Allowed.Categories)),
			Cards:     joinLabels(data.Cards, m.Allowed.Cards), Addresses: joinLabels(data.Addresses, m.Allowed.Addresses),
			First: money.DateOf(m.StartsAt.In(r.User.Location())), Last: money.DateOf(m.EndsAt.Add(-time.Second).In(r.User.Location())),
		}
		if row.Agent == "" {
			row.Agent = "A revoked agent"
			row.State = purchase.MandateRevoked
		}
		data.Mandates = append(data.Mandates, row)
	}
	return mandatesPage.Render(r, data)
}

func newMandatesData(choices purchase.MandateOptions) (data mandatesData) {
	for _, agent := range choices.Connections {
		if !agent.IsKey() && agent.RevokedAt == nil {
			data.Agents = append(data.Agents, page.Option{Value: agent.ID, Label: agent.Name})
		}
	}
	// Mandates apply only to built-in merchants, so only their categories are offered.
	for _, seller := range choices.Merchants {
		if seller.External {
			continue
		}
		data.Merchants = append(data.Merchants, page.Option{Value: seller.ID, Label: seller.Name})
		category := rewards.CategoryFromMCC(seller.MCC)
		if option := (page.Option{Value: string(category), Label: page.Humanize(category)}); !slices.Contains(data.Categories, option) {
			data.Categories = append(data.Categories, option)
		}
	}
	for _, card := range choices.Cards {
		data.Cards = append(data.Cards, page.Option{Value: card.Ref, Label: card.Nickname})
	}
	for _, address := range choices.Addresses {
		data.Addresses = append(data.Addresses, page.Option{Value: address.ID, Label: address.Label})
	}
	return data
}

// joinLabels returns the labels of the options whose values are in selected, separated by commas.
func joinLabels(options []page.Option, selected []string) string {
	var names []string
	for _, option := range options {
		if slices.Contains(selected, option.Value) {
			names = append(names, option.Label)
		}
	}
	return strings.Join(names, ", ")
}

func (p pages) createMandate(r *page.Request) error {
	currency := r.Currency("currency")
	first := r.Date("starts")
	last := r.Date("ends")
	mandate := purchase.Mandate{
		UserID: r.User.ID, ConnectionID: r.Required("connection_id"), Currency: currency,
		PerPurchaseMinor: r.Amount("per_purchase", currency), TotalMinor: r.Amount("total", currency),
		MaxCount: r.Int("max_count", 1, maxMandatePurchases), PeriodDays: r.Int("period_days", 1, purchase.MaxMandateDays),
		Allowed: purchase.MandateAllowlist{Merchants: r.List("merchants"), Categories: r.List("categories"), Cards: r.List("cards"), Addresses: r.List("addresses")},
	}
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	mandate.StartsAt = startOfDay(first, r.User.Location())
	mandate.EndsAt = startOfDay(last.AddDays(1), r.User.Location())
	if err := p.service.CreateMandate(r.Ctx(), &mandate); err != nil {
		return err
	}
	return r.RedirectWithFlash("/mandates", "Mandate created.")
}

func startOfDay(date money.Date, zone *time.Location) time.Time {
	year, month, day := date.Time().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

func (p pages) revokeMandate(r *page.Request) error {
	if err := p.service.RevokeMandate(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/mandates", "Mandate revoked.")
}

func (p pages) resumeMandate(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.service.ResumeMandate(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/mandates", "Mandate resumed.")
}
