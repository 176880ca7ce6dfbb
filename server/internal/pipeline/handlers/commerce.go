package handlers

import (
	"context"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/booking"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

// bindWallet binds the card, payment decision and reward operations.
func bindWallet(e *pipeline.Executor, decider *wallet.Decider) {
	pipeline.Bind(e, api.WalletSummary, wallet.GetSummary)
	pipeline.Bind(e, api.FreezeCard, wallet.Freeze)
	pipeline.Bind(e, api.ExplainDecision, wallet.ExplainDecision)
	pipeline.Bind(e, api.BestCardFor, wallet.FindBestCard)
	pipeline.Bind(e, api.GetMissedRewards, wallet.GetMissedRewards)
	pipeline.BindCall(e, api.RecommendPayment, func(call *pipeline.Call, in api.RecommendInput) (api.Decision, error) {
		return decider.Recommend(call.Ctx, call.Viewer, in.QuoteID)
	})
}

// bindShopping binds the catalog and quote operations.
func bindShopping(e *pipeline.Executor, shops *merchant.Service) {
	pipeline.Bind(e, api.ListMerchants, func(v *ledger.View, _ api.None) (api.Merchants, error) {
		return merchant.ListMerchants(v.DB.Tx(), v.UserID)
	})
	pipeline.BindCall(e, api.SearchCatalog, func(call *pipeline.Call, in api.CatalogInput) (api.ProductPage, error) {
		return shops.SearchCatalog(call.Ctx, call.Viewer.UserID, in)
	})
	pipeline.BindCall(e, api.GetProduct, func(call *pipeline.Call, in api.ProductInput) (api.Product, error) {
		return shops.GetProduct(call.Ctx, call.Viewer.UserID, in.ProductID)
	})
	pipeline.BindCall(e, api.CreateQuote, func(call *pipeline.Call, in api.QuoteInput) (api.Quote, error) {
		// An external shop receives the user's shipping address, so its quotes require the write scope.
		scopeErr := call.Connection.Policy.Authorize(&api.Operation{Scope: api.PurchasesWrite})
		return shops.CreateQuote(call.Ctx, merchant.Buyer{UserID: call.Viewer.UserID, ConnectionID: call.Connection.ID, ExternalShopError: scopeErr}, in)
	})
}

// bindBookings binds the restaurant booking operations.
func bindBookings(e *pipeline.Executor, ledgers *ledger.Store) {
	pipeline.Bind(e, api.SearchRestaurants, booking.Search)
	pipeline.Bind(e, api.ListBookings, booking.List)
	pipeline.Bind(e, api.CancelBooking, booking.Cancel)
	pipeline.BindCall(e, api.BookTable, func(call *pipeline.Call, in api.BookTableInput) (booked api.Booking, err error) {
		err = ledgers.Write(call.Ctx, call.Viewer, func(v *ledger.View) (err error) {
			booked, err = booking.Book(v, call.AttemptID, in)
			return err
		})
		return booked, err
	})
}

// bindPurchases binds the operations that prepare, execute, track, cancel and refund a purchase.
func bindPurchases(e *pipeline.Executor, s *purchase.Service) {
	bindStagedPurchase(e, api.PreparePurchase, s.PreparePurchase)
	bindStagedPurchase(e, api.GetPurchaseStatus, s.GetPurchaseStatus)
	bindStagedPurchase(e, api.ExecutePurchase, s.ExecutePurchase)
	bindStagedPurchase(e, api.CancelPurchase, s.CancelPurchase)
	bindStagedPurchase(e, api.RefundPurchase, s.RefundPurchase)

	bindPurchaseRead(e, api.GetReceipt, purchase.GetReceipt)
	bindPurchaseRead(e, api.ListPurchases, purchase.ListPurchases)
	bindPurchaseRead(e, api.ListOpenOrders, purchase.ListOpenOrders)
}

func bindStagedPurchase[In, Out any](e *pipeline.Executor, op api.Op[In, Out], fn func(context.Context, *connection.Connection, In) (Out, error)) {
	pipeline.BindCall(e, op, func(call *pipeline.Call, in In) (Out, error) { return fn(call.Ctx, call.Connection, in) })
}

func bindPurchaseRead[In, Out any](e *pipeline.Executor, op api.Op[In, Out], fn func(*gorm.DB, *connection.Connection, In) (Out, error)) {
	pipeline.BindCall(e, op, func(call *pipeline.Call, in In) (Out, error) { return fn(call.View.DB.Tx(), call.Connection, in) })
}
