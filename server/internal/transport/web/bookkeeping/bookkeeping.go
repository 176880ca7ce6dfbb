// Package bookkeeping serves the transaction, account, category and rule pages, using the owner's ledger view.
package bookkeeping

import (
	"embed"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

//go:embed *.html
var files embed.FS

type pages struct {
	ledgers       *ledger.Store
	undo          *undo.Service
	accountMerger *importer.AccountMerger
}

// Mount registers the pages on site.
func Mount(site *page.Site, ledgers *ledger.Store, undoService *undo.Service, accountMerger *importer.AccountMerger) {
	p := pages{ledgers, undoService, accountMerger}

	site.GET("/transactions", p.listTransactions)
	site.POST("/transactions/categorize", p.categorizeTransactions, p.listTransactions)
	site.GET("/transactions/new", p.showNewTransaction)
	site.POST("/transactions/new", p.createTransaction, p.showNewTransaction)
	site.GET("/transactions/:id", p.showTransaction)
	for path, action := range map[string]page.Handler{
		"": p.updateTransaction, "/split": p.splitTransaction, "/unsplit": p.unsplitTransaction, "/transfer": p.markTransfer,
		"/not-transfer": p.unmarkTransfer, "/revert": p.revertTransaction,
	} {
		site.POST("/transactions/:id"+path, action, p.showTransaction)
	}
	site.POST("/transactions/:id/delete", p.deleteTransaction, p.showTransaction)

	site.GET("/accounts", p.listAccounts)
	site.POST("/accounts", p.createAccount, p.listAccounts)
	site.GET("/accounts/:id", p.showAccount)
	site.POST("/accounts/:id", p.updateAccount, p.showAccount)
	site.POST("/accounts/:id/balance", p.setBalance, p.showAccount)
	site.GET("/accounts/:id/merge", p.showAccountMerge)
	site.POST("/accounts/:id/merge", p.mergeAccount, p.showAccount)
	site.POST("/accounts/merges/:merge/undo", p.undoAccountMerge, p.listAccounts)
	site.POST("/accounts/:id/delete", p.deleteAccount, p.showAccount)

	site.GET("/categories", p.listCategories)
	site.POST("/categories", p.createCategory, p.listCategories)
	site.GET("/categories/:id", p.showCategory)
	site.POST("/categories/:id", p.updateCategory, p.showCategory)
	site.POST("/categories/:id/delete", p.deleteCategory, p.showCategory)

	site.GET("/rules", p.listRules)
	site.POST("/rules", p.createRule, p.listRules)
	site.POST("/rules/apply", p.applyRules, p.listRules)
	site.GET("/rules/:id", p.showRule)
	site.POST("/rules/:id", p.updateRule, p.showRule)
	site.POST("/rules/:id/apply", p.applyRule, p.showRule)
	site.POST("/rules/:id/confirm", p.confirmRule, p.listRules)
	site.POST("/rules/:id/delete", p.deleteRule, p.listRules)
}
