// Package handlers binds each operation in the catalog to the domain function that implements it.
package handlers

import (
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/planning/review"
)

// BindAll registers the handler of every operation with e.
func BindAll(e *pipeline.Executor, ledgers *ledger.Store, imports *importer.Importer, reviews *review.Service,
	shops *merchant.Service, decider *wallet.Decider, purchases *purchase.Service,
) {
	bindLedger(e)
	bindPlanning(e)
	bindReview(e, reviews)
	bindIngest(e, imports)
	bindWallet(e, decider)
	bindShopping(e, shops)
	bindBookings(e, ledgers)
	bindPurchases(e, purchases)
}
