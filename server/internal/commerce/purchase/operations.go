package purchase

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/shared/api"
)

// PreparePurchase implements the prepare_purchase operation.
func (s *Service) PreparePurchase(ctx context.Context, agent *connection.Connection, in api.PreparePurchaseInput) (api.PreparedPurchase, error) {
	i, err := s.Prepare(ctx, agent, in.QuoteID, in.DecisionID)
	if err != nil {
		return api.PreparedPurchase{}, err
	}
	return api.PreparedPurchase{
		IntentID: i.ID, Status: string(i.Status), Merchant: i.Quote.Merchant.Name, TotalMinor: i.AmountMinor, Currency: i.Currency,
		SelectedCardRef: i.CardRef, Rail: i.Rail, ExpiresAt: formatTimestamp(i.ExpiresAt), ApprovalURL: s.BaseURL + ApprovalPath(i.ID),
	}, nil
}

// GetPurchaseStatus implements the get_purchase_status operation.
func (s *Service) GetPurchaseStatus(ctx context.Context, agent *connection.Connection, in api.PurchaseStatusInput) (api.PurchaseStatus, error) {
	i, err := s.Watch(ctx, Agent(agent), in.IntentID, time.Duration(in.WaitSeconds)*time.Second)
	if err != nil {
		return api.PurchaseStatus{}, err
	}
	status := api.PurchaseStatus{
		IntentID: i.ID, IntentStatus: string(i.Status), OrderStatus: string(i.OrderStatus), Rail: i.Rail,
		PurchaseID: i.PurchaseID, ActionURL: s.buildActionURL(i),
	}
	if i.PaymentStatus != NoPayment {
		status.PaymentStatus = new(string(i.PaymentStatus))
		status.PaymentAttempts = 1
	}
	if i.FailureReason != nil {
		status.ReasonCode = i.FailureReason.Code
	}
	return status, nil
}

// ExecutePurchase implements the execute_purchase operation.
func (s *Service) ExecutePurchase(ctx context.Context, agent *connection.Connection, in api.IntentChange) (api.ExecutedPurchase, error) {
	i, err := s.Execute(ctx, Agent(agent), in.IntentID)
	if err != nil {
		return api.ExecutedPurchase{}, err
	}
	return api.ExecutedPurchase{
		IntentID: i.ID, Status: string(i.Status), PaymentStatus: string(i.PaymentStatus), OrderID: i.OrderID, OrderStatus: string(i.OrderStatus),
		SelectedCardRef: i.CardRef, TotalMinor: i.AmountMinor, Currency: i.Currency, Rail: i.Rail, PurchaseID: i.PurchaseID, ActionURL: s.buildActionURL(i),
	}, nil
}

// CancelPurchase implements the cancel_purchase operation.
func (s *Service) CancelPurchase(ctx context.Context, agent *connection.Connection, in api.IntentChange) (api.CancelledPurchase, error) {
	i, err := s.Cancel(ctx, Agent(agent), in.IntentID)
	if err != nil {
		return api.CancelledPurchase{}, err
	}
	return api.CancelledPurchase{IntentID: i.ID, Status: string(i.Status), Rail: i.Rail}, nil
}

// GetReceipt implements the get_receipt operation.
func GetReceipt(tx *gorm.DB, agent *connection.Connection, in api.ByIntent) (api.Receipt, error) {
	i, err := findIntent(tx, Agent(agent), in.IntentID)
	switch {
	case err != nil:
		return api.Receipt{}, err
	case i.Status.InFlight():
		return api.Receipt{}, api.Errorf(api.CodePaymentPending, "The purchase is not settled, so it has no receipt yet. Poll get_purchase_status.")
	case i.Status != Completed:
		return api.Receipt{}, api.Errorf(api.CodeConflict, "The intent is %s. Only a completed purchase has a receipt.", i.Status)
	}
	receipt := api.Receipt{
		IntentID: i.ID, OrderID: i.OrderID, SelectedCardRef: i.CardRef, TotalMinor: i.CapturedMinor, Currency: i.Currency,
		ApprovalStatus: string(Approved), Rail: i.Rail, PurchaseID: i.PurchaseID, ApprovedBy: "user", RefundedMinor: i.RefundedMinor,
	}
	// The reward is hidden too, because an offer or a bonus would identify the merchant.
	if i.isFieldVisible(api.FieldMerchant, agent) {
		receipt.Merchant = i.Quote.Merchant.Name
		receipt.EstimatedRewardMinor = &i.RewardMinor
		receipt.ObservedRewardMinor = i.ObservedRewardMinor
	}
	if i.MandateID != "" {
		receipt.ApprovedBy = "mandate"
	}
	return receipt, nil
}

// ListPurchases implements the list_purchases operation.
func ListPurchases(tx *gorm.DB, agent *connection.Connection, in api.Paged) (page api.PurchasePage, err error) {
	page.Purchases, page.Pagination, err = listAPIPurchases(tx, agent, in, executedCondition)
	return page, err
}

// ListOpenOrders implements the list_open_orders operation.
func ListOpenOrders(tx *gorm.DB, agent *connection.Connection, in api.Paged) (page api.OrderPage, err error) {
	page.Orders, page.Pagination, err = listAPIPurchases(tx, agent, in, openOrderCondition)
	return page, err
}

// RefundPurchase implements the refund_purchase operation.
func (s *Service) RefundPurchase(ctx context.Context, agent *connection.Connection, in api.RefundPurchaseInput) (api.Refund, error) {
	i, err := s.Refund(ctx, Agent(agent), in.PurchaseID)
	if err != nil {
		return api.Refund{}, err
	}
	response := api.Refund{
		PurchaseID: i.PurchaseID, IntentID: i.ID, Status: string(PaymentRefunded), PaymentStatus: string(i.PaymentStatus),
		RefundedMinor: i.RefundedMinor, Currency: i.Currency, SelectedCardRef: i.CardRef, Rail: i.Rail,
	}
	if i.Refunding() {
		response.Status = string(Processing)
	}
	return response, nil
}

// buildActionURL returns the dashboard URL of i if it is RequiresAction, and otherwise "". The merchant's own URL
// is shown only to the user, never to the agent.
func (s *Service) buildActionURL(i *Intent) string {
	if i.Status != RequiresAction {
		return ""
	}
	return s.BaseURL + DetailPath(i.ID)
}

func listAPIPurchases(tx *gorm.DB, agent *connection.Connection, paging api.Paged, condition string) ([]api.Purchase, api.Pagination, error) {
	intents, pagination, err := listIntents(tx, Agent(agent), paging, condition)
	rows := make([]api.Purchase, len(intents))
	for n, intent := range intents {
		rows[n] = toAPIPurchase(agent, intent)
	}
	return rows, pagination, err
}

func toAPIPurchase(agent *connection.Connection, i *Intent) api.Purchase {
	row := api.Purchase{
		PurchaseID: i.PurchaseID, IntentID: i.ID, OrderID: i.OrderID, TotalMinor: i.AmountMinor, RefundedMinor: i.RefundedMinor,
		Currency: i.Currency, SelectedCardRef: i.CardRef, Status: string(i.Status), PaymentStatus: string(i.PaymentStatus),
		OrderStatus: string(i.OrderStatus), Rail: i.Rail, SubmittedAt: formatTimestamp(*i.SubmittedAt),
	}
	if i.isFieldVisible(api.FieldMerchant, agent) {
		row.Merchant = i.Quote.Merchant.Name
	}
	// The items are also the ledger row's description.
	if i.isFieldVisible(api.FieldDescription, agent) {
		row.Items = i.Items()
	}
	return row
}

// isFieldVisible reports whether agent may see field of the purchase. It sees every field of its own purchases.
func (t Terms) isFieldVisible(field api.Field, agent *connection.Connection) bool {
	return t.ConnectionID == agent.ID || !agent.Policy.Privacy.Hides(field)
}

func formatTimestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
