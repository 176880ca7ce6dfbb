package handlers

import (
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
)

// bindLedger binds the account, transaction, category and spending operations.
func bindLedger(e *pipeline.Executor) {

	pipeline.Bind(e, api.ListTransactions, operations.ListTransactions)
	pipeline.Bind(e, api.SearchTransactions, operations.SearchTransactions)
	pipeline.Bind(e, api.GetTransaction, getTransaction)
	pipeline.Bind(e, api.GetSpendingByCategory, operations.GetSpending)

	pipeline.Bind(e, api.AnnotateTransaction, operations.AnnotateTransaction).OnReplay(operations.FilterReplayedResult)
	pipeline.Bind(e, api.CreateTransaction, operations.CreateTransaction).OnReplay(operations.FilterReplayedResult)
	pipeline.Bind(e, api.UpdateTransaction, operations.UpdateTransaction).OnReplay(operations.FilterReplayedResult)
	pipeline.Bind(e, api.SplitTransaction, operations.SplitTransaction).OnReplay(operations.FilterReplayedResult)
	pipeline.Bind(e, api.CategorizeTransactions, operations.CategorizeTransactions)
	pipeline.Bind(e, api.DeleteTransaction, importer.DeleteTransaction)

	pipeline.Bind(e, api.ListCategories, operations.ListCategories)
	pipeline.Bind(e, api.CreateCategory, operations.CreateCategory)
	pipeline.Bind(e, api.UpdateCategory, operations.UpdateCategory)
	pipeline.Bind(e, api.DeleteCategory, operations.DeleteCategory)
}

// getTransaction returns a transaction with its recurring stream id. Finding that id requires a search, so lists omit it.
func getTransaction(v *ledger.View, in api.ByID) (out api.Result[api.Transaction], err error) {
	t, err := v.Transaction(in.ID)
	if err != nil {
		return out, err
	}
	out.Data = operations.PresentTransaction(v, t)
	out.Data.RecurringRuleID, err = recurring.FindStreamID(v, t)
	return out, err
}
