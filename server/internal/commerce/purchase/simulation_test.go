package purchase_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuing"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// The simulation runs the real service, database and rails through seeded schedules. Every service call runs
// as a task that the scheduler can suspend at each external call, resume in any order, or kill. Only one task
// runs at a time, so a seed is deterministic. The invariants are checked against the rail's own records and an
// independent model of what the user authorized.
//
//	FF_TEST_SCHEDULES=2000 go test -run TestSimulation ./server/internal/commerce/purchase
//	FF_TEST_SEED=17 FF_TEST_SCHEDULES=1 go test -v -run TestSimulation ./server/internal/commerce/purchase

const (
	defaultSchedules   = 150
	actionsPerSchedule = 11
	// maxSkew is the maximum offset of the server's clock from true time, in either direction.
	maxSkew = 90 * time.Second
	day     = 24 * time.Hour
)

var epoch = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func TestSimulation_PreservesInvariants(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	first := getEnvInt(t, "FF_TEST_SEED", 0)
	schedules := getEnvInt(t, "FF_TEST_SCHEDULES", defaultSchedules)
	server := apptest.Start(t)
	user := server.NewUser()
	fixture := fixture{server: server, user: user, eventCounts: map[string]int{}}
	user.Write(func(v *ledger.View) error { return wallet.SeedDemo(v, nil) })
	for range 2 {
		fixture.agents = append(fixture.agents, user.NewOAuthClient().Connection)
	}

	for seed := first; seed < first+schedules; seed++ {
		w := newSimulation(t, &fixture, seed)
		w.run()
		if len(w.violations) > 0 {
			t.Fatalf("seed %d violates an invariant: %s\n\n%s", seed, strings.Join(w.violations, "; "), strings.Join(w.trace, "\n"))
		}
		if done := seed - first + 1; done%10_000 == 0 {
			t.Logf("%d schedules passed", done)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fixture.eventCounts)) {
		t.Logf("%8d %s", fixture.eventCounts[name], name)
	}
	if schedules >= 2000 {
		for _, name := range requiredEvents {
			assert.Positive(t, fixture.eventCounts[name], "no schedule had: %s", name)
		}
	}
}

// requiredEvents lists the events that a long run must contain, so that it cannot pass vacuously.
var requiredEvents = []string{
	"request lost", "reply lost", "request late", "task suspended", "task killed", "webhook late", "webhook repeated",
	"clock jump", "clock set back", "mandate revoked", "connection revoked", "frozen", "card paused",
	string(issuingtest.FailAfterEffect), string(issuingtest.FailWithoutEffect), string(issuingtest.KeyInUse),
	string(issuingtest.RateLimit), string(issuingtest.StaleListing),
	"charged under a mandate", "charged with approval", "refunded",
	"ended COMPLETED", "ended FAILED", "ended CANCELLED", "ended EXPIRED",
	"returned BUDGET_EXCEEDED", "returned SUBMISSION_UNKNOWN", "returned MANDATE_REVOKED", "returned QUOTE_CHANGED",
	"returned APPROVAL_REQUIRED", "returned PAYMENT_DECLINED", "returned ORDER_REJECTED", "returned PAYMENT_PENDING",
}

func getEnvInt(t *testing.T, name string, fallback int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	require.NoError(t, err, name)
	return value
}

// fixture contains the expensive state that schedules share. Each schedule resets it first.
type fixture struct {
	server      *apptest.Server
	user        *apptest.User
	agents      []*connection.Connection
	eventCounts map[string]int
}

// simulation is the state of one schedule.
type simulation struct {
	*fixture
	t       *testing.T
	ctx     context.Context
	random  *rand.Rand
	service *purchase.Service

	now  time.Time // true time
	skew time.Duration

	// faultRate is the probability of a fault at each external call.
	faultRate       float64
	stripe          *issuingtest.Fake // nil on the simulator
	webhook         http.Handler
	events          []issuingtest.Event
	delayedRequests []func()
	suspendedTasks  []*task
	running         *task
	yielded         chan struct{}
	captures        map[string]time.Time // when the simulator captured each charge

	// The model of what the user authorized.
	overall, perAgent  connection.SpendingLimits
	mandate            purchase.Mandate
	mandateRevoked     bool
	revoked            map[string]bool
	frozen, cardPaused bool

	quotes  []*quoteModel
	intents []*intentModel

	trace, violations []string
}

func newSimulation(t *testing.T, f *fixture, seed int) *simulation {
	w := &simulation{
		fixture: f, t: t, ctx: context.WithoutCancel(t.Context()), random: rand.New(rand.NewPCG(uint64(seed), 0)),
		yielded: make(chan struct{}), captures: map[string]time.Time{}, revoked: map[string]bool{},
	}
	w.setClock(epoch, 0)
	w.faultRate = chooseRandom(w, 0.1, 0.3, 0.5)
	w.overall = connection.SpendingLimits{Currency: "USD", PerPurchase: 100_00, PerDay: chooseRandom[int64](w, 90_00, 500_00), PerMonth: chooseRandom[int64](w, 130_00, 2000_00)}
	w.perAgent = connection.SpendingLimits{Currency: "USD", PerPurchase: chooseRandom[int64](w, 45_00, 100_00, 100_00), PerDay: chooseRandom[int64](w, 70_00, 500_00), PerMonth: 2000_00}
	w.mandate = purchase.Mandate{
		UserID: f.user.ID, ConnectionID: f.agents[0].ID, Currency: "USD", PerPurchaseMinor: 45_00,
		TotalMinor: chooseRandom[int64](w, 60_00, 500_00), MaxCount: chooseRandom(w, 1, 2, 9), PeriodDays: chooseRandom(w, 1, 7),
		Allowed:  purchase.MandateAllowlist{Merchants: []string{simulatedShop.ID}, Cards: []string{cardRef}},
		StartsAt: epoch.Add(-day), EndsAt: epoch.Add(20 * day),
	}

	service := *f.server.Purchases
	service.Checkout = unreliableShop{w}
	service.WaitTimeout = 0
	service.WorkerCount = 1
	w.service = &service
	var paymentRail rail.Rail = rail.NewSimulator(f.server.DB)
	if seed%2 == 1 {
		paymentRail = w.useStripe()
	}
	service.Rails = []rail.Rail{rail.Intercept(paymentRail, w.interceptRail)}
	w.reset()
	return w
}

// useStripe returns a Stripe rail backed by the fake, with webhooks enabled at random.
func (w *simulation) useStripe() rail.Rail {
	w.stripe = issuingtest.New()
	stripe, err := issuing.New(w.server.DB, issuing.Config{
		Key: issuingtest.Key, WebhookSecrets: []string{issuingtest.WebhookSecret},
		URL: "http://127.0.0.1", Client: &http.Client{Transport: w.stripe}, // the transport opens no socket
	})
	require.NoError(w.t, err)
	w.webhook = stripe.NewWebhookHandler(w.service)
	w.stripe.Now = func() time.Time { return w.now }
	w.stripe.InjectFault = func(r *http.Request) issuingtest.Fault {
		if strings.Contains(r.URL.Path, "/cardholders") || !w.withProbability(w.faultRate/3) {
			return ""
		}
		fault := chooseRandom(w, issuingtest.FailAfterEffect, issuingtest.FailWithoutEffect, issuingtest.KeyInUse, issuingtest.RateLimit)
		if r.Method == http.MethodGet {
			fault = chooseRandom(w, issuingtest.StaleListing, issuingtest.RateLimit)
		}
		w.recordEvent(string(fault))
		return fault
	}
	if w.withProbability(0.5) {
		w.stripe.OnAuthorizationRequest = func(event issuingtest.Event) (*http.Response, error) { return event.Deliver(w.webhook), nil }
		w.stripe.OnEvent = func(event issuingtest.Event) { w.events = append(w.events, event) }
	}
	return stripe
}

func (w *simulation) reset() {
	w.write(func(tx *gorm.DB) error {
		for _, table := range []string{"intents", "mandates", "decisions", "quotes", "simulator_payments", "issuing_cards", "spending_limits"} {
			w.expectNoError(tx.Exec("DELETE FROM " + table).Error)
		}
		policy := w.agents[0].Policy
		policy.Spending = w.perAgent
		w.expectNoError(tx.Exec("UPDATE connections SET revoked_at = NULL, fence = ?", encodeJSON(w.t, policy)).Error)
		w.expectNoError(tx.Exec("UPDATE cards SET status = 'ACTIVE'").Error)
		w.expectNoError(tx.Exec("INSERT INTO spending_limits VALUES (?, 'USD', ?, ?, ?)", w.user.ID, w.overall.PerPurchase, w.overall.PerDay, w.overall.PerMonth).Error)
		return nil
	})
	w.expectNoError(w.service.CreateMandate(w.ctx, &w.mandate))
}

func (w *simulation) run() {
	w.buy()
	for range actionsPerSchedule {
		w.setClock(w.now.Add(time.Duration(1+w.random.IntN(3000))*time.Millisecond), w.skew)
		chooseRandom(w, w.buy, w.buy, w.buy, w.buy, w.retry, w.cancelOrRefund, w.cancelOrRefund, w.reconcile, w.reconcile,
			w.resumeOne, w.resumeOne, w.deliverDelayed, w.deliverWebhook, w.toggleAuthorization, w.jumpClock)()
	}
	w.runToCompletion()
	w.checkInvariants()
}

// runToCompletion disables faults, and runs the reconciler until the failures that Stripe cached have expired.
func (w *simulation) runToCompletion() {
	w.faultRate = 0
	for _, wait := range []time.Duration{time.Minute, 2 * time.Hour, 25 * time.Hour, 2 * time.Hour} {
		w.drainNetwork()
		w.setClock(w.now.Add(wait+2*maxSkew), 0)
		w.expectNoError(w.service.Reconcile(w.ctx))
	}
	if w.frozen {
		w.setFrozen(false)
	}
}

func (w *simulation) setClock(now time.Time, skew time.Duration) {
	w.now = now
	w.skew = skew
	w.server.Clock.Set(now.Add(skew))
}

func (w *simulation) write(fn func(*gorm.DB) error) { w.expectNoError(w.server.DB.Write(w.ctx, fn)) }

// expectNoError records a violation if err is not nil.
func (w *simulation) expectNoError(err error) { w.expect(err == nil, "unexpected error: %v", err) }

// recordResult reports whether err is nil. An API error is counted as an event, and an internal error is a
// violation.
func (w *simulation) recordResult(err error) bool {
	w.expect(api.CodeOf(err) != api.CodeInternal, "unexpected error: %v", err)
	if err != nil {
		w.recordEvent("returned " + string(api.CodeOf(err)))
	}
	return err == nil
}

func (w *simulation) expect(condition bool, format string, args ...any) {
	if !condition {
		w.violations = append(w.violations, fmt.Sprintf(format, args...))
	}
}

// recordEvent counts event, and appends it to the trace that is printed on failure.
func (w *simulation) recordEvent(event string) {
	w.eventCounts[event]++
	w.log("  " + event)
}

func (w *simulation) log(parts ...any) {
	w.trace = append(w.trace, strings.TrimSuffix(fmt.Sprintln(append([]any{w.now.Sub(epoch)}, parts...)...), "\n"))
}

func (w *simulation) withProbability(p float64) bool { return w.random.Float64() < p }

func chooseRandom[T any](w *simulation, from ...T) T { return from[w.random.IntN(len(from))] }

// popRandom removes and returns a random element of *from.
func popRandom[T any](w *simulation, from *[]T) T {
	i := w.random.IntN(len(*from))
	taken := (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return taken
}
