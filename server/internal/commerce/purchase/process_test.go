//go:build reliability

package purchase_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp/ucptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/shared/api"
)

// installation runs the server binary. An in-process server shares its database, only to prepare, approve and read
// intents; that server's reconciler never runs.
type installation struct {
	shopper
	site *harness.Site
}

func newInstallation(t *testing.T, env apptest.Env) installation {
	s := apptest.Start(t, env)
	settings := []string{"FF_DATA_DIR=" + s.Config.DataDir, "FF_DATABASE_URL=" + s.Config.DatabaseURL}
	for name, value := range env {
		settings = append(settings, name+"="+value)
	}
	u := newShopper(s)
	highLimits := connection.SpendingLimits{Currency: "USD", PerPurchase: 200_00, PerDay: 100_000_00, PerMonth: 100_000_00}
	u.key.UpdatePolicy(func(f *connection.Policy) { f.Spending = highLimits })
	require.NoError(t, s.Purchases.SetLimits(t.Context(), u.ID, highLimits, true))
	return installation{u, harness.New(t, settings...)}
}

// newClient returns an API client for process.
func (in installation) newClient(process *harness.Server) *apptest.Client {
	return in.key.WithServer(&apptest.Server{URL: process.URL, T: in.Server.T})
}

// sendIgnoringResult sends op to process and ignores the outcome, because process may be killed first.
func (in installation) sendIgnoringResult(process *harness.Server, op *api.Operation, arguments args) {
	request, err := op.NewRequest(in.Server.T.Context(), process.URL, arguments)
	require.NoError(in.Server.T, err)
	request.Header.Set("Authorization", "Bearer "+in.key.Token)
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
	}
}

// waitUntilSettled waits until intent is neither in flight nor refunding, and returns it.
func (in installation) waitUntilSettled(intent args) (found *purchase.Intent) {
	t := in.Server.T
	require.Eventually(t, func() bool {
		var err error
		found, err = in.Server.Purchases.Get(t.Context(), purchase.Owner(in.ID), intent["intent_id"].(string))
		return err == nil && !found.Status.InFlight() && !found.Refunding()
	}, time.Minute, 20*time.Millisecond)
	return found
}

// restart replaces killed with a new process. It reschedules pending checks to now, to skip the ten-second lease.
func (in installation) restart(killed *harness.Server) *harness.Server {
	require.NoError(in.Server.T, in.Server.DB.Write(in.Server.T.Context(), func(tx *gorm.DB) error {
		return tx.Exec("UPDATE intents SET next_check_at = ? WHERE next_check_at < ?", tx.NowFunc(), tx.NowFunc().Add(10*time.Second)).Error
	}))
	http.DefaultClient.CloseIdleConnections()
	return in.site.ServeAt(killed.Address, "serve")
}

func (in installation) assertLedger(rows int, sum string) {
	totals := apptest.Call(in.key, api.ListTransactions, args{"source": "purchase", "include_totals": true, "page_size": 1}).Totals
	assert.Equal(in.Server.T, []any{rows, sum}, []any{totals.Count, totals.Sum.Amount}, "rows in the ledger")
}

// countStripePayments counts the charges and refunds in fake, and asserts that it has no duplicate and no open
// hold.
func countStripePayments(t *testing.T, fake *issuingtest.Fake) (charges, refunds int) {
	seen := map[string]bool{}
	for _, a := range fake.Authorizations() {
		assert.False(t, seen[a.TerminalID] || a.Status == "pending" || len(a.Captures) > 1 || len(a.Refunds) > len(a.Captures), "%+v", a)
		seen[a.TerminalID] = true
		charges, refunds = charges+len(a.Captures), refunds+len(a.Refunds)
	}
	return charges, refunds
}

// TestReliabilityRace_ChargesAndRefundsOnce runs one process on SQLite, or two on PostgreSQL. It uses the Stripe
// fake, which records duplicate calls that the simulator would deduplicate.
func TestReliabilityRace_ChargesAndRefundsOnce(t *testing.T) {
	const purchases, concurrency = 500, 20
	fake := issuingtest.New()
	in := newInstallation(t, startStripeFake(t, fake))
	processes := []*harness.Server{in.site.Serve()}
	if in.Server.Config.DatabaseURL != "" {
		processes = append(processes, in.site.Serve())
	}
	var requestCount atomic.Int64
	next := func() *harness.Server { return processes[int(requestCount.Add(1))%len(processes)] }
	fake.OnAuthorizationRequest = func(event issuingtest.Event) (*http.Response, error) { return postEvent(next().URL, event) }
	race := func(op *api.Operation, calls ...args) {
		var group sync.WaitGroup
		for _, arguments := range calls {
			group.Go(func() {
				response := in.newClient(next()).Send(op, arguments)
				assert.Contains(t, []api.Code{"", api.CodePaymentPending, api.CodeSubmissionUnknown}, response.Code(), "%s", response.Body)
			})
		}
		group.Wait()
	}

	var buyers sync.WaitGroup
	for range concurrency {
		buyers.Go(func() {
			for range purchases / concurrency {
				intent := in.PrepareAndApprovePurchase(in.key, oats)
				keyed := apptest.WithIdempotencyKey(api.ExecutePurchase.Operation, intent)
				race(api.ExecutePurchase.Operation, keyed, keyed, intent, intent)
				refund := args{"purchase_id": in.waitUntilSettled(intent).PurchaseID}
				race(api.RefundPurchase.Operation, refund, refund, refund)
				in.waitUntilSettled(intent)
			}
		})
	}
	buyers.Wait()
	charges, refunds := countStripePayments(t, fake)
	assert.Equal(t, []int{purchases, purchases}, []int{charges, refunds})
	in.assertLedger(2*purchases, "0.00")
}

// crashInjector is middleware in front of Stripe and the shop that calls onTrigger at the nth crash point. Each
// external call has two: before the request takes effect, and before its response is sent.
type crashInjector struct {
	countdown atomic.Int64
	onTrigger func(crashPoint string)
}

func (injector *crashInjector) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		crashPoint := func(name string) {
			if injector.countdown.Add(-1) == 0 {
				injector.onTrigger(name + " " + r.Method + " " + r.URL.Path)
				panic(http.ErrAbortHandler)
			}
		}
		crashPoint("before")
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		crashPoint("after")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Code)
		_, _ = io.Copy(w, reply.Body)
	})
}

// startProxy serves shop through the injector and returns the proxy's URL, which it also substitutes in the shop's
// responses.
func (injector *crashInjector) startProxy(t *testing.T, shop *ucptest.Shop) string {
	target, err := url.Parse(shop.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(injector.wrap(proxy))
	t.Cleanup(front.Close)
	proxy.ModifyResponse = func(response *http.Response) error {
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(shop.URL), []byte(front.URL))))
		return err
	}
	return front.URL
}

// TestReliabilityKillAtEveryCall_ChargesOnce kills the server before and after every external call of a purchase,
// a refund and a rejected order.
func TestReliabilityKillAtEveryCall_ChargesOnce(t *testing.T) {
	fake := issuingtest.New()
	shop := ucptest.Start(t)
	injector := &crashInjector{}
	env := startStripeFake(t, injector.wrap(fake))
	env["FF_OUTBOUND_ALLOW"] = "127.0.0.1"
	in := newInstallation(t, env)
	kettle := in.addShop(injector.startProxy(t, shop))
	process := in.site.Serve()
	killed := make(chan string, 1)
	injector.onTrigger = func(crashPoint string) {
		_ = process.Signal(os.Kill)
		killed <- crashPoint
	}
	var kills, paid, refunded int

	// survives sends op with a kill scheduled at crashPoint, and reports whether the process survived. After a
	// kill, the next process must settle the intent before the agent retries.
	survives := func(crashPoint int64, op *api.Operation, arguments, intent args) bool {
		injector.countdown.Store(crashPoint)
		in.sendIgnoringResult(process, op, arguments)
		if injector.countdown.Swap(0) > 0 {
			return true
		}
		t.Log("killed", <-killed)
		kills++
		process = in.restart(process)
		in.waitUntilSettled(intent)
		in.sendIgnoringResult(process, op, arguments)
		return false
	}
	buy := func(crashPoint int64, expected [3]string) (intent args, survived bool) {
		intent = in.PrepareAndApprovePurchase(in.key, kettle)
		survived = survives(crashPoint, api.ExecutePurchase.Operation, apptest.WithIdempotencyKey(api.ExecutePurchase.Operation, intent), intent)
		require.Equal(t, expected, getStatuses(in.key, intent))
		return intent, survived
	}

	completed := [3]string{"COMPLETED", "CAPTURED", "ACCEPTED"}
	for crashPoint, survived := int64(1), false; !survived; crashPoint++ {
		// Deleting the card makes each round create it, so those calls are covered too.
		require.NoError(t, in.Server.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("DELETE FROM issuing_cards").Error }))
		_, survived = buy(crashPoint, completed)
		paid++
	}
	for crashPoint, survived := int64(1), false; !survived; crashPoint++ {
		intent, _ := buy(math.MaxInt64, completed)
		survived = survives(crashPoint, api.RefundPurchase.Operation, args{"purchase_id": in.waitUntilSettled(intent).PurchaseID}, intent)
		require.Equal(t, "REFUNDED", getStatuses(in.key, intent)[1])
		paid = paid + 1
		refunded = refunded + 1
	}
	assert.Len(t, shop.Tokens(), paid, "orders at the shop")
	shop.Set(func(s *ucptest.Settings) { s.Outcome = "canceled" })
	for crashPoint, survived := int64(1), false; !survived; crashPoint++ {
		_, survived = buy(crashPoint, [3]string{"FAILED", "VOIDED", "REJECTED"})
	}

	charges, refunds := countStripePayments(t, fake)
	assert.Equal(t, []int{paid, refunded}, []int{charges, refunds})
	in.assertLedger(paid+refunded, fmt.Sprintf("%d.00", -49*(paid-refunded))) // 40.00, delivery and tax
	assert.GreaterOrEqual(t, kills, 30)
	t.Log(kills, "kills")
}

// TestReliabilityKillAtRandom_ChargesOnce covers the simulator and the built-in shops, whose calls never leave the
// process.
func TestReliabilityKillAtRandom_ChargesOnce(t *testing.T) {
	const rounds, concurrency = 8, 8
	in := newInstallation(t, nil)
	process := in.site.Serve()
	for round := range rounds {
		var calls []args
		for range concurrency {
			calls = append(calls, args{"intent_id": in.PrepareAndApprovePurchase(in.key, oats)["intent_id"], "idempotency_key": rand.Text()})
		}
		var callers sync.WaitGroup
		for _, arguments := range calls {
			callers.Go(func() { in.sendIgnoringResult(process, api.ExecutePurchase.Operation, arguments) })
		}
		// Each round is killed at a later stage of its purchases.
		require.Eventually(t, func() bool {
			var started int64
			return in.Server.DB.Query(t.Context()).Table("simulator_payments").Count(&started).Error == nil && int(started) > round*concurrency+round
		}, time.Minute, time.Millisecond)
		_ = process.Signal(os.Kill)
		callers.Wait()

		process = in.restart(process)
		for _, arguments := range calls {
			in.waitUntilSettled(arguments)
			require.Equal(t, "COMPLETED", apptest.Call(in.newClient(process), api.ExecutePurchase, arguments).Status)
		}
	}
	in.assertCharges(rounds * concurrency)
	in.assertLedger(rounds*concurrency, "-319.36")
}
