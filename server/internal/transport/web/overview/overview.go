// Package overview serves the home page: a setup guide for an empty ledger, and otherwise the same reports that agents receive.
package overview

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/server/internal/planning/report"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	recentDays    = 30
	forecastDays  = 60
	maxListedRows = 7
)

//go:embed *.html
var files embed.FS

var (
	overviewPage = page.Parse[overviewView](files, "overview.html")
	welcomePage  = page.Parse[setupProgress](files, "welcome.html")
)

type pages struct {
	ledgers     *ledger.Store
	connections *connection.Store
	baseURL     string
}

// Mount registers the pages on site.
func Mount(site *page.Site, ledgers *ledger.Store, connections *connection.Store, baseURL string) {
	p := pages{ledgers, connections, baseURL}
	site.GET("/", p.showOverview)
	site.GET("/welcome", p.showWelcome)
}

// setupProgress is the state of the user's first-run steps.
type setupProgress struct {
	Accounts, Agents int
	// HasAgentCall is set if any agent has made a call.
	HasAgentCall bool
	MayConnect   bool
	Endpoint     string
}

func (p pages) loadProgress(r *page.Request) (setupProgress, error) {
	state := setupProgress{MayConnect: r.User.MayConnect, Endpoint: p.baseURL + "/mcp"}
	connections, err := p.connections.List(r.Ctx(), r.User.ID)
	if err != nil {
		return state, err
	}
	state.Agents = len(connections)
	state.HasAgentCall = slices.ContainsFunc(connections, func(c *connection.Connection) bool { return c.Usage.LastUsedAt != nil })
	err = p.ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error {
		state.Accounts = len(v.Accounts())
		return nil
	})
	return state, err
}

func (p pages) showWelcome(r *page.Request) error {
	state, err := p.loadProgress(r)
	if err != nil {
		return err
	}
	return welcomePage.Render(r, state)
}

type overviewView struct {
	setupProgress
	// Start and End bound the recent period, which ends at the newest transaction.
	Start, End money.Date
	IsCurrent  bool
	Worth      api.Result[api.NetWorth]
	History    api.NetWorthHistory
	Recent     api.IncomeVsExpenses
	Year       api.IncomeVsExpenses
	Spending   api.Spending
	Forecast   api.Result[api.Forecast]
	Bills      api.Bills
}

func (p pages) showOverview(r *page.Request) (err error) {
	var view overviewView
	if view.setupProgress, err = p.loadProgress(r); err != nil {
		return err
	}
	if view.Accounts == 0 {
		return welcomePage.Render(r, view.setupProgress)
	}
	if err := p.ledgers.Read(r.Ctx(), ledger.Owner(r.User.ID), view.load); err != nil {
		return err
	}
	return overviewPage.Render(r, view)
}

// load reads the reports. The period ends at the newest transaction instead of today, because the latest statement is often weeks
// old.
func (o *overviewView) load(v *ledger.View) error {
	newest, err := v.ListTransactions(ledger.Filter{End: v.Today()}, 1)
	if err != nil {
		return err
	}
	o.End = v.Today()
	if len(newest) > 0 {
		o.End = newest[0].Date
	}
	o.Start = max(o.End.AddDays(1-recentDays), money.MinDate)
	o.IsCurrent = o.End == v.Today()
	yearStart := max(o.End.Month().Add(-11).First(), money.MinDate)

	var errs [7]error
	o.Worth, errs[0] = networth.GetNetWorth(v, api.None{})
	o.History, errs[1] = networth.GetNetWorthHistory(v, api.NetWorthHistoryInput{Period: "1y"})
	o.Recent, errs[2] = report.GetIncomeVsExpenses(v, api.PeriodInput{StartDate: o.Start, EndDate: o.End})
	o.Year, errs[3] = report.GetIncomeVsExpenses(v, api.PeriodInput{StartDate: yearStart, EndDate: o.End})
	o.Spending, errs[4] = operations.GetSpending(v, api.SpendingInput{StartDate: o.Start, EndDate: o.End})
	o.Forecast, errs[5] = report.GetForecast(v, api.ForecastInput{Horizon: api.Horizon{DaysAhead: forecastDays}})
	o.Bills, errs[6] = recurring.ListUpcomingBills(v, api.Horizon{DaysAhead: recentDays})
	return cmp.Or(errs[:]...)
}

// LacksRate reports whether any figure omits an amount that has no exchange rate.
func (o overviewView) LacksRate() bool {
	return len(o.Recent.Unconverted)+len(o.Year.Unconverted)+len(o.Bills.Unconverted)+len(o.Forecast.Data.UnconvertedAccounts) > 0 ||
		slices.ContainsFunc(o.History.Data, func(p api.WorthPoint) bool { return len(p.Unconverted) > 0 })
}

// TopSpending returns the categories with the most spending.
func (o overviewView) TopSpending() []api.SpendingRow {
	return o.Spending.Data[:min(len(o.Spending.Data), maxListedRows)]
}

// NextBills returns the bills that are due first.
func (o overviewView) NextBills() []api.Bill {
	return o.Bills.Data[:min(len(o.Bills.Data), maxListedRows)]
}

// Due removes the minus sign from amount, to match the spending figures.
func (overviewView) Due(amount string) string { return strings.TrimPrefix(amount, "-") }
