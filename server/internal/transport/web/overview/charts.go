package overview

import (
	"github.com/finfence/finfence/server/internal/transport/web/chart"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

// Each method returns nil if there are too few points to render.

// WorthChart returns net worth over the last year.
func (o overviewView) WorthChart() *chart.Chart {
	c := &chart.Chart{Title: "Net worth over the last year", Currency: o.Worth.Data.BaseCurrency, Series: []string{"Net worth"}}
	for _, point := range o.History.Data {
		c.AddPoint(point.Date.Time().Format("Jan"), page.Date(point.Date), point.NetWorth)
	}
	return requirePoints(c, 2)
}

// FlowChart returns monthly income and spending, from the first month that has either.
func (o overviewView) FlowChart() *chart.Chart {
	c := &chart.Chart{Title: "Income and spending by month", Currency: o.Year.Total.Currency, Series: []string{"Income", "Spending"}}
	zero := c.Currency.Format(0)
	for _, row := range o.Year.Data {
		if first := row.Month.First().Time(); len(c.Points) > 0 || row.Income != zero || row.Expenses != zero {
			c.AddPoint(first.Format("Jan"), first.Format("January 2006"), row.Income, row.Expenses)
		}
	}
	return requirePoints(c, 1)
}

// ForecastChart returns the projected cash balance of each day.
func (o overviewView) ForecastChart() *chart.Chart {
	c := &chart.Chart{Title: "Expected cash", Currency: o.Forecast.Data.Currency, Series: []string{"Cash"}}
	for _, point := range o.Forecast.Data.Points {
		c.AddPoint(point.Date.Time().Format("Jan 2"), page.Date(point.Date), point.ProjectedBalance)
	}
	return requirePoints(c, 2)
}

func requirePoints(c *chart.Chart, minPoints int) *chart.Chart {
	if len(c.Points) < minPoints {
		return nil
	}
	return c
}
