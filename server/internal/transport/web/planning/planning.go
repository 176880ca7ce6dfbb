// Package planning serves the pages for budgets, recurring payments, goals, holdings, liabilities and exchange rates.
package planning

import (
	"embed"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

//go:embed *.html
var files embed.FS

type pages struct{ ledgers *ledger.Store }

// Mount registers the pages on site.
func Mount(site *page.Site, ledgers *ledger.Store) {
	p := pages{ledgers}

	site.GET("/budgets", p.showBudget)
	site.POST("/budgets", p.startBudget, p.showBudget)
	site.GET("/budgets/:id", p.showBudget)
	site.POST("/budgets/:id/delete", p.deleteBudget, p.showBudget)
	site.GET("/budgets/:id/amounts", p.showAmounts)
	site.POST("/budgets/:id/amounts", p.setAmounts, p.showAmounts)
	site.GET("/budgets/:id/groups", p.showGroups)
	site.POST("/budgets/:id/settings", p.updateBudget, p.showGroups)
	site.POST("/budgets/:id/groups/:group", p.saveGroup, p.showGroups)
	site.POST("/budgets/:id/groups/:group/delete", p.deleteGroup, p.showGroups)

	site.GET("/budgets/recurring", p.listStreams)
	site.POST("/budgets/recurring", p.saveStream, p.listStreams)
	site.GET("/budgets/recurring/:id", p.showStream)
	site.POST("/budgets/recurring/:id", p.saveStream, p.showStream)
	site.POST("/budgets/recurring/:id/dismiss", p.dismissStream, nil)
	site.POST("/budgets/recurring/:id/delete", p.deleteStreamRule, nil)

	site.GET("/goals", p.listGoals)
	site.POST("/goals", p.createGoal, p.listGoals)
	site.GET("/goals/:id", p.showGoal)
	site.POST("/goals/:id", p.updateGoal, p.showGoal)
	site.POST("/goals/:id/delete", p.deleteGoal, p.showGoal)
	site.POST("/goals/:id/contributions", p.addContribution, p.showGoal)
	site.POST("/goals/:id/contributions/:contribution/delete", p.deleteContribution, p.showGoal)

	site.GET("/holdings", p.listHoldings)
	site.POST("/holdings", p.saveHolding, p.listHoldings)
	site.GET("/holdings/:id", p.showHolding)
	site.POST("/holdings/:id", p.saveHolding, p.showHolding)
	site.POST("/holdings/:id/delete", p.deleteHolding, nil)

	site.GET("/liabilities", p.listLiabilities)
	site.POST("/liabilities", p.addLiability, p.listLiabilities)
	site.GET("/liabilities/:id", p.showLiability)
	site.POST("/liabilities/:id", p.setTerms, p.showLiability)
	site.POST("/liabilities/:id/delete", p.deleteTerms, nil)

	site.GET("/rates", p.listRates)
	site.POST("/rates", p.setRate, p.listRates)
	site.POST("/rates/:currency/:base/:date/delete", p.deleteRate, nil)
}

// readAccount returns the account selected in the account_id field.
func readAccount(r *page.Request, v *ledger.View) (*ledger.Account, error) {
	account, err := v.Account(r.Text("account_id"))
	if err != nil {
		r.AddFieldError("account_id", "Choose an account.")
	}
	return account, r.Err()
}
