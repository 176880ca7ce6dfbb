//go:build reliability

package reliability

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// nginxConfig balances round-robin, and retries on the other replica if a connection is refused.
const nginxConfig = `daemon off; master_process off; pid %[1]s/pid; events {}
http {
	access_log off;
	client_body_temp_path %[1]s; proxy_temp_path %[1]s; fastcgi_temp_path %[1]s; uwsgi_temp_path %[1]s; scgi_temp_path %[1]s;
	upstream replicas { server %[3]s max_fails=0; server %[4]s max_fails=0; }
	server {
		listen %[2]s;
		client_body_buffer_size 1m;
		location / {
			proxy_pass http://replicas;
			proxy_max_temp_file_size 0;
			proxy_set_header Host $http_host;
			proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
			add_header Replica $upstream_addr;
		}
	}
}`

// cluster is two replicas behind nginx, on a PostgreSQL of their own.
type cluster struct {
	site
	postgres         func(action string) string
	replicas         [2]*harness.Server
	url              string
	agent, anonymous client
	browser          *harness.Browser
	intents          []string
}

func startCluster(t *testing.T) *cluster {
	directory, err := os.MkdirTemp("", "finfence-pg") // PostgreSQL's own user cannot enter t.TempDir
	require.NoError(t, err)
	proxyAddress := harness.FreeAddress(t)
	c := &cluster{url: "http://" + strings.Replace(proxyAddress, "127.0.0.1", "localhost", 1), postgres: func(action string) string {
		return harness.Output(t, exec.Command(harness.Path(t, "scripts", "postgres.sh"), action, directory))
	}}
	t.Cleanup(func() {
		c.postgres("stop")
		assert.NoError(t, os.RemoveAll(directory))
	})
	database := c.postgres("start")
	c.site = site{t: t, db: openDatabase(t, "pgx", database), Site: harness.New(t,
		"FF_DATABASE_URL="+database, "FF_BASE_URL="+c.url, "FF_SECRET="+strings.Repeat("s", 32), "FF_TRUSTED_PROXIES=127.0.0.1",
		// No call can then complete a purchase, so the reconciling job must.
		"FF_SIMULATOR_FAULTS=capture=lose_request",
	)}

	// The demo's user has a wallet, and becomes the test's user.
	require.NoError(t, c.ServeAt(harness.FreeAddress(t), "demo").Signal(syscall.SIGTERM))
	c.exec("UPDATE users SET email = $1", harness.Email)
	passwd := c.Command(c.Finfence, "user", "passwd", harness.Email)
	passwd.Stdin = strings.NewReader(harness.Password + "\n")
	harness.Output(t, passwd)

	for i := range c.replicas {
		c.replicas[i] = c.serve(harness.FreeAddress(t))
	}
	config := filepath.Join(c.Home, "nginx.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, c.Home, proxyAddress, c.replicas[0].Address, c.replicas[1].Address), 0o600))
	harness.Start(t, c.Command("nginx", "-e", filepath.Join(c.Home, "nginx.log"), "-c", config))
	c.anonymous = newClient(t, c.url, "")
	waitUntil(t, "nginx serves", func() bool { return c.anonymous.get("/healthz").status == http.StatusOK })
	require.NotEqual(t, c.anonymous.get("/livez").header.Get("Replica"), c.anonymous.get("/livez").header.Get("Replica"))
	c.agent = c.newKeyClient(c.url, "Agent", 1_000_000)
	c.browser = harness.Visit(t, c.url+"/agents")
	return c
}

func TestReliabilityReplicas_StayConsistentUnderFaults(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	w := startWorkload(c.site, c.agent)
	assert.Zero(t, c.runWithFault(w, "no fault", func() {}))
	assert.Positive(t, c.runWithFault(w, "PostgreSQL restarts", func() { c.postgres("restart") }))
	c.runWithFault(w, "a replica is killed", func() { require.Error(t, c.replicas[0].Signal(os.Kill)) })
	connect(t, c.url, c.browser) // with one replica

	for _, id := range c.intents {
		waitUntil(t, "the job completes the purchase", func() bool {
			time.Sleep(100 * time.Millisecond)
			status := call(c.agent, api.GetPurchaseStatus, args{"intent_id": id})
			require.Equal(t, 1, status.PaymentAttempts)
			require.NotEqual(t, "FAILED", status.IntentStatus)
			return status.IntentStatus == "COMPLETED"
		})
	}
	assert.Equal(t, []int{499, 998, 1497}, queryColumn[int](c.site, "SELECT captured_minor FROM simulator_payments ORDER BY 1"))
	assert.Equal(t, []int{-1497, -998, -499}, queryColumn[int](c.site, "SELECT amount FROM transactions WHERE source = 'purchase' ORDER BY 1"))
	w.verify()
}

// runWithFault runs each kind of call concurrently with injectFault, and returns the number of calls that
// the agent retried.
func (c *cluster) runWithFault(w *workload, name string, injectFault func()) (retryCount int64) {
	const rateLimit = 10
	const goroutineCount = 6
	t := c.t
	list := api.ListAccounts.Operation
	live := connect(t, c.url, c.browser)
	ended := connect(t, c.url, c.browser)
	limited := c.newKeyClient(c.url, name+", limited", rateLimit)
	revoked := c.newKeyClient(c.url, name, 1_000_000)
	execute := withIdempotencyKey(args{"intent_id": c.approvePurchase()})
	create := withIdempotencyKey(args{"name": name})
	refused := []client{revoked, newClient(t, c.url, ended.AccessToken)}
	for _, holder := range refused {
		for _, replica := range c.replicas {
			call(newClient(t, replica.URL, holder.token), api.ListAccounts, nil) // so that a cache would have it
		}
	}
	c.Run(c.Finfence, "key", "revoke", "--user", harness.Email, name)
	require.Equal(t, http.StatusOK, ended.post(c.anonymous, "/oauth/revoke", url.Values{"token": {ended.RefreshToken}}).status)

	var finished atomic.Bool
	var calls sync.WaitGroup
	finish := func() { finished.Store(true); calls.Wait() }
	defer finish()
	repeatDuringFault := func(check func() bool) {
		calls.Go(func() {
			for last := false; !last && check(); time.Sleep(100 * time.Millisecond) {
				last = finished.Load()
			}
		})
	}
	for _, holder := range refused {
		repeatDuringFault(func() bool {
			return assert.Equal(t, http.StatusUnauthorized, holder.sendWithRetry(list, nil).status, name)
		})
	}
	repeatDuringFault(func() bool {
		var err error
		live, err = live.refresh(c.anonymous)
		holder := c.anonymous
		holder.token = live.AccessToken
		r := holder.sendWithRetry(list, nil)
		return assert.NoError(t, err, name) && assert.Contains(t, []int{http.StatusOK, http.StatusTooManyRequests}, r.status, "%s: %s", name, r)
	})
	var answered, rateLimited atomic.Int64
	var categories sync.Map
	for range goroutineCount {
		calls.Go(func() {
			r := c.agent.sendWithRetry(api.ExecutePurchase.Operation, execute)
			if r.status/100 != 2 {
				assert.Contains(t, []api.Code{api.CodePaymentPending, api.CodeSubmissionUnknown}, api.ParseErrorResponse(r.status, r.body).Code, "%s: %s", name, r)
			}
		})
		repeatDuringFault(func() bool {
			created, err := decode[api.Result[struct{ ID string }]](c.agent.sendWithRetry(api.CreateCategory.Operation, create))
			categories.Store(created.Data.ID, true)
			return assert.NoError(t, err, name)
		})
		calls.Go(func() {
			for range rateLimit {
				switch r := limited.sendWithRetry(list, nil); {
				case r.status == http.StatusOK:
					answered.Add(1)
				case assert.Equal(t, http.StatusTooManyRequests, r.status, "%s: %s", name, r):
					rateLimited.Add(1)
				}
			}
		})
	}
	before := c.agent.retryCount.Load()
	w.waitForWrites(2)
	injectFault()
	w.waitForWrites(20)
	finish()
	retryCount = c.agent.retryCount.Load() - before

	var made []string
	for id := range categories.Range {
		made = append(made, fmt.Sprint(id))
	}
	assert.Equal(t, made, queryColumn[string](c.site, "SELECT id FROM categories WHERE name = $1", name))
	// A call whose response was lost still counts toward the rate limit.
	counted := c.countRows("audit_log WHERE outcome <> 'RATE_LIMITED' AND connection_id = (SELECT id FROM connections WHERE name = $1)", name+", limited")
	assert.Equal(t, rateLimit, counted, name)
	assert.LessOrEqual(t, int(answered.Load()), rateLimit, name)
	t.Logf("%s: %d calls repeated; under a limit of %d, %d answered and %d refused", name, retryCount, rateLimit, answered.Load(), rateLimited.Load())
	return retryCount
}

// approvePurchase prepares a purchase with a quantity one higher than the previous one, and approves it in
// the browser.
func (c *cluster) approvePurchase() (intentID string) {
	oats := call(c.agent, api.GetProduct, args{"product_id": "prod_oats"})
	quote := call(c.agent, api.CreateQuote, args{"merchant_id": oats.MerchantID, "items": []args{{"product_id": oats.ProductID, "quantity": len(c.intents) + 1}}})
	decision := call(c.agent, api.RecommendPayment, args{"quote_id": quote.QuoteID})
	intent := call(c.agent, api.PreparePurchase, args{"quote_id": quote.QuoteID, "decision_id": decision.DecisionID})
	early := c.agent.send(api.ExecutePurchase.Operation, withIdempotencyKey(args{"intent_id": intent.IntentID}))
	require.Equal(c.t, api.CodeApprovalRequired, api.ParseErrorResponse(early.status, early.body).Code)
	c.browser.Open(intent.ApprovalURL)
	c.browser.Press("Approve", nil)
	c.intents = append(c.intents, intent.IntentID)
	return intent.IntentID
}
