package purchase_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

// Built-in products, and the card that earns most on them.
const (
	buds     = "prod_studio_buds" // 164.99
	keyboard = "prod_keyboard"    // 89.00
	cable    = "prod_usb_cable"   // 12.99
	monitor  = "prod_monitor"     // 249.00
	oats     = "prod_oats"        // 4.99, at another shop
	cardRef  = "card_bce"
)

// shopper is a user with the demo wallet, an empty ledger and an API key.
type shopper struct {
	*apptest.User
	key *apptest.Client
}

func newShopper(s *apptest.Server) shopper {
	user := s.NewUser()
	user.Write(func(v *ledger.View) error { return wallet.SeedDemo(v, nil) })
	return shopper{user, user.NewKeyClient()}
}

// linkCard creates a ledger account and links the card to it.
func (u shopper) linkCard() *ledger.Account {
	account := u.CreateAccount("Blue Cash", ledger.Credit)
	u.Write(func(v *ledger.View) error {
		return wallet.EditCard(v, cardRef, func(card *wallet.Card) error { card.AccountID = account.ID; return nil })
	})
	return account
}

// countRailPayments counts the charges and refunds in the simulator's table.
func (u shopper) countRailPayments() (charges, refunds int) {
	row := u.Server.DB.Query(u.Server.T.Context()).
		Raw("SELECT COUNT(NULLIF(captured_minor, 0)), COUNT(NULLIF(refunded_minor, 0)) FROM simulator_payments WHERE user_id = ?", u.ID).Row()
	require.NoError(u.Server.T, row.Scan(&charges, &refunds))
	return charges, refunds
}

func (u shopper) assertCharges(expected int) {
	u.Server.T.Helper()
	charges, _ := u.countRailPayments()
	assert.Equal(u.Server.T, expected, charges, "charges on the rail")
}

// getStatuses returns the intent, payment and order statuses of intent.
func getStatuses(c *apptest.Client, intent args) [3]string {
	status := apptest.Call(c, api.GetPurchaseStatus, args{"intent_id": intent["intent_id"]})
	payment := "none"
	if status.PaymentStatus != nil {
		payment = *status.PaymentStatus
	}
	return [3]string{status.IntentStatus, payment, status.OrderStatus}
}

func reconcileAfter(s *apptest.Server, wait time.Duration) {
	s.Clock.Advance(wait)
	require.NoError(s.T, s.Purchases.Reconcile(s.T.Context()))
}

func encodeJSON(t testing.TB, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestPurchase_QuoteToRefund(t *testing.T) {
	s := apptest.Start(t)
	s.Clock.Set(time.Date(2026, 12, 10, 18, 0, 0, 0, time.UTC))
	u := newShopper(s)
	account := u.linkCard()
	c := u.key
	assertResponse := func(op *api.Operation, arguments, expected args) {
		t.Helper()
		assert.JSONEq(t, encodeJSON(t, expected), string(c.Send(op, arguments).Body))
	}

	offer := apptest.QuoteProduct(c, buds)
	id := apptest.Call(c, api.PreparePurchase, offer).IntentID
	intent := args{"intent_id": id}
	assert.Regexp(t, "^pi_", id)
	assertResponse(api.PreparePurchase.Operation, offer, args{
		"intent_id": id, "status": "AWAITING_APPROVAL", "merchant": "Demo Electronics", "total_minor": 16499, "currency": "USD",
		"selected_card_ref": cardRef, "rail": "simulator", "expires_at": "2026-12-10T18:02:00Z", "approval_url": s.URL + "/approve/" + id,
	})
	assertResponse(api.GetPurchaseStatus.Operation, intent, args{
		"intent_id": id, "intent_status": "AWAITING_APPROVAL", "payment_status": nil, "order_status": "QUOTED", "payment_attempts": 0, "rail": "simulator",
	})
	execute := args{"intent_id": id, "idempotency_key": "k_6f0c2a"}
	assert.Equal(t, s.URL+"/approve/"+id, apptest.CallExpectingError(c, api.ExecutePurchase, execute, api.CodeApprovalRequired).Details["approval_url"])
	apptest.CallExpectingError(c, api.GetReceipt, intent, api.CodeConflict)
	u.assertCharges(0)

	u.Approve(id)
	done := apptest.Call(c, api.ExecutePurchase, execute)
	assert.Regexp(t, "^ord_.* pur_", done.OrderID+" "+done.PurchaseID)
	for _, again := range []args{execute, intent} { // the same key, then a new one
		assertResponse(api.ExecutePurchase.Operation, again, args{
			"intent_id": id, "status": "COMPLETED", "payment_status": "CAPTURED", "order_id": done.OrderID, "order_status": "ACCEPTED",
			"selected_card_ref": cardRef, "total_minor": 16499, "currency": "USD", "rail": "simulator", "purchase_id": done.PurchaseID,
		})
	}
	assertResponse(api.GetPurchaseStatus.Operation, intent, args{
		"intent_id": id, "intent_status": "COMPLETED", "payment_status": "CAPTURED", "order_status": "ACCEPTED", "payment_attempts": 1,
		"rail": "simulator", "purchase_id": done.PurchaseID,
	})
	assertResponse(api.GetReceipt.Operation, intent, args{
		"intent_id": id, "order_id": done.OrderID, "merchant": "Demo Electronics", "selected_card_ref": cardRef, "total_minor": 16499,
		"currency": "USD", "approval_status": "APPROVED", "estimated_reward_minor": 1495, "observed_reward_minor": nil, "rail": "simulator",
		"purchase_id": done.PurchaseID, "approved_by": "user",
	})
	assert.Equal(t, id, apptest.Call(c, api.PreparePurchase, offer).IntentID, "a quote is paid once, ever")
	apptest.CallExpectingError(c, api.CancelPurchase, intent, api.CodeConflict)
	other := u.PrepareAndApprovePurchase(c, cable)
	other["idempotency_key"] = "k_6f0c2a"
	apptest.CallExpectingError(c, api.ExecutePurchase, other, api.CodeIdempotencyConflict)
	assert.Len(t, apptest.Call(c, api.ListOpenOrders, nil).Orders, 1)

	for range 2 {
		refund := apptest.Call(c, api.RefundPurchase, args{"purchase_id": done.PurchaseID})
		assert.Equal(t, []any{"REFUNDED", int64(16499), cardRef}, []any{refund.Status, refund.RefundedMinor, refund.SelectedCardRef})
	}
	assert.Equal(t, [3]string{"COMPLETED", "REFUNDED", "CANCELLED"}, getStatuses(c, intent))
	assert.Empty(t, apptest.Call(c, api.ListOpenOrders, nil).Orders)
	charges, refunds := u.countRailPayments()
	assert.Equal(t, []int{1, 1}, []int{charges, refunds})

	assert.Empty(t, apptest.Call(c, api.ListTransactions, nil).Data, "a test purchase stays out of a real ledger's lists")
	rows := apptest.Call(c, api.ListTransactions, args{"source": "purchase"}).Data
	require.Len(t, rows, 2)
	for i, amount := range []string{"164.99", "-164.99"} {
		assert.Equal(t, []any{amount, "Demo Electronics", "Electronics", account.ID, true},
			[]any{rows[i].Amount.Amount, rows[i].Merchant, rows[i].CategoryName, rows[i].AccountID, rows[i].IsTest})
	}
}

func TestPurchase_UnlinkedCardDoesNotAffectTotals(t *testing.T) {
	s := apptest.Start(t)
	for _, currency := range []money.Currency{"USD", "EUR"} {
		u := newShopper(s)
		u.SetBalance(u.CreateAccount("Checking", ledger.Checking, currency), u.Today(), 1000_00)
		totals := func() []any {
			worth := apptest.Call(u.key, api.GetNetWorth, nil).Data
			return []any{worth.NetWorth, worth.BaseCurrency, worth.Incomplete, apptest.Call(u.key, api.GetDebtSummary, nil)}
		}
		before := totals()
		u.Buy(u.key, cable)
		u.Buy(u.key, oats)
		assert.Equal(t, before, totals())

		rows := apptest.Call(u.key, api.ListTransactions, args{"source": "purchase"}).Data
		require.Len(t, rows, 2)
		for _, row := range rows {
			assert.Equal(t, "Test purchases (USD)", row.AccountName)
		}
	}
}

func TestIntent_ExpiryAndCancellation(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	c := u.key
	offer := apptest.QuoteProduct(u.key, buds)
	prepare := func() args { return args{"intent_id": apptest.Call(c, api.PreparePurchase, offer).IntentID} }

	first := prepare()
	u.Approve(first["intent_id"].(string))
	s.Clock.Advance(2 * time.Minute)
	apptest.CallExpectingError(c, api.ExecutePurchase, first, api.CodeIntentExpired)
	assert.Equal(t, "EXPIRED", apptest.Call(c, api.CancelPurchase, first).Status)

	second := prepare()
	assert.NotEqual(t, first, second)
	assert.Equal(t, [3]string{"AWAITING_APPROVAL", "none", "QUOTED"}, getStatuses(c, second), "the old approval is gone with its intent")
	for range 2 {
		assert.Equal(t, "CANCELLED", apptest.Call(c, api.CancelPurchase, second).Status)
	}
	apptest.CallExpectingError(c, api.ExecutePurchase, second, api.CodeConflict)

	s.Clock.Advance(12 * time.Minute) // the quote lasts 15 minutes, so about one is left
	expires, err := time.Parse(time.RFC3339, apptest.Call(c, api.PreparePurchase, offer).ExpiresAt)
	require.NoError(t, err)
	assert.LessOrEqual(t, expires.Sub(s.DB.Now()), time.Minute)
	s.Clock.Advance(time.Minute)
	apptest.CallExpectingError(c, api.PreparePurchase, offer, api.CodeQuoteExpired)
	u.assertCharges(0)

	bought := args{"intent_id": u.Buy(c, oats).IntentID}
	s.Clock.Advance(31 * day)
	s.RunJobs()
	apptest.CallExpectingError(c, api.GetPurchaseStatus, first, api.CodeNotFound)
	apptest.Call(c, api.GetReceipt, bought)
}

func TestReconcile_AnotherReplicaResolvesUnknownOutcome(t *testing.T) {
	for fault, during := range map[string][3]string{
		"authorize=lose_request": {"PROCESSING", "SUBMISSION_UNKNOWN", "QUOTED"},
		"authorize=lose_reply":   {"PROCESSING", "SUBMISSION_UNKNOWN", "QUOTED"},
		"capture=lose_reply":     {"PROCESSING", "AUTHORIZED", "ACCEPTED"},
	} {
		t.Run(fault, func(t *testing.T) {
			s := apptest.Start(t, apptest.Env{"FF_SIMULATOR_FAULTS": fault})
			u := newShopper(s)
			intent := u.PrepareAndApprovePurchase(u.key, buds)
			for range 2 {
				if during[1] == "SUBMISSION_UNKNOWN" {
					apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodeSubmissionUnknown)
				} else {
					assert.Equal(t, "PROCESSING", apptest.Call(u.key, api.ExecutePurchase, intent).Status)
				}
			}
			assert.Equal(t, during, getStatuses(u.key, intent))
			apptest.CallExpectingError(u.key, api.GetReceipt, intent, api.CodePaymentPending)

			replica := s.StartReplica()
			reconcileAfter(replica, 3*time.Second)
			reconcileAfter(replica, 3*time.Second) // the fault is injected once in each process
			assert.Equal(t, "COMPLETED", apptest.Call(u.key, api.ExecutePurchase, intent).Status)
			u.assertCharges(1)

			reconcileAfter(s, 4*day)
			assert.Equal(t, [3]string{"COMPLETED", "CAPTURED", "FULFILLED"}, getStatuses(u.key, intent))
			assert.Empty(t, apptest.Call(u.key, api.ListOpenOrders, nil).Orders)
		})
	}
}

func TestCancel_VoidsUnknownPayment(t *testing.T) {
	u := newShopper(apptest.Start(t, apptest.Env{"FF_SIMULATOR_FAULTS": "authorize=lose_reply"}))
	intent := u.PrepareAndApprovePurchase(u.key, buds)
	apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodeSubmissionUnknown)
	assert.Equal(t, "CANCELLED", apptest.Call(u.key, api.CancelPurchase, intent).Status)
	assert.Equal(t, [3]string{"CANCELLED", "VOIDED", "QUOTED"}, getStatuses(u.key, intent))
	u.assertCharges(0)
}

func TestExecute_DeclineFailsIntentAndReleasesLimit(t *testing.T) {
	u := newShopper(apptest.Start(t, apptest.Env{"FF_SIMULATOR_FAULTS": "authorize=decline"}))
	for range 4 { // four would exceed the daily limit
		intent := u.PrepareAndApprovePurchase(u.key, buds)
		apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodePaymentDeclined)
		assert.Equal(t, [3]string{"FAILED", "DECLINED", "QUOTED"}, getStatuses(u.key, intent))
	}
	failed := apptest.Call(u.key, api.ListPurchases, nil).Purchases[0]
	apptest.CallExpectingError(u.key, api.RefundPurchase, args{"purchase_id": failed.PurchaseID}, api.CodeConflict)
}

func TestGetPurchaseStatus_WaitsForApproval(t *testing.T) {
	u := newShopper(apptest.Start(t))
	id := apptest.Call(u.key, api.PreparePurchase, apptest.QuoteProduct(u.key, cable)).IntentID
	result := make(chan string)
	go func() {
		defer close(result)
		result <- apptest.Call(u.key, api.GetPurchaseStatus, args{"intent_id": id, "wait_seconds": 25}).IntentStatus
	}()
	time.Sleep(100 * time.Millisecond)
	u.Approve(id)
	assert.Equal(t, "APPROVED", <-result)
}

func TestListPurchases_Paginates(t *testing.T) {
	s := apptest.Start(t)
	s.Clock.Set(time.Now()) // equal times must page too
	u := newShopper(s)
	var bought, results []string
	for range 5 {
		bought = append(bought, u.Buy(u.key, oats).PurchaseID)
	}
	for arguments := (args{"page_size": 2}); ; {
		page := apptest.Call(u.key, api.ListPurchases, arguments)
		for _, row := range page.Purchases {
			results = append(results, row.PurchaseID)
		}
		if arguments["cursor"] = page.Pagination.NextCursor; !page.Pagination.HasMore {
			break
		}
	}
	assert.ElementsMatch(t, bought, results)
	apptest.CallExpectingError(u.key, api.ListPurchases, args{"cursor": "pur_unknown"}, api.CodeValidation)
}
