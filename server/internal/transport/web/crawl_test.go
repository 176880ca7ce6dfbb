package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/shared/api"
)

// markup injects an element if it is unescaped in text, an attribute, a textarea or a title.
const markup = `"'></textarea></title><u id=injected>`

const statement = "Date,Description,Debit,Credit\n2026-03-02,ACME PAYROLL,,2000.00\n2026-03-04,SAFEWAY 1234,41.20,\n"

// unlinkedRoutes are the routes with no link in the demo household. The tests of their flows cover them.
var unlinkedRoutes = []string{"/setup", "/signin", "/signup", "/notices", "/oauth/authorize"}

// createPopulatedUser returns the demo user after an agent has called every operation, so that no page is empty.
func createPopulatedUser(t *testing.T) (*apptest.User, *apptest.Client) {
	user := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"}).NewDemoUser()
	user.Server.Clock.Set(time.Now()) // so that no approval expires during the test
	agent := user.NewOAuthClient()
	for _, op := range api.Catalog() {
		require.Nil(t, agent.Send(op, apptest.Samples[op](user, agent)).Err, op.Name)
	}
	apptest.Call(agent, api.ImportStatement, apptest.Args{"content": statement, "account": "Imported"})
	apptest.Call(agent, api.PreparePurchase, apptest.QuoteProduct(agent, "prod_studio_buds"))
	apptest.CallExpectingError(user.NewKeyClient(apptest.WithScopes(api.AccountsRead)), api.ListGoals, nil, api.CodeScopeDenied)
	bank := simplefintest.Start(t, user.Server.Clock.Now, simplefintest.State{Version: 2, Accounts: []simplefintest.Account{
		{Bank: markup, ID: "1", Name: markup, Currency: "USD", Balance: "1200.00"},
	}})
	visitor := user.SignIn()
	visitor.Get("/banks").Press("Connect", fields{"token": bank.SetupToken()}).OK()
	visitor.Get("/rules").Press("Add rule", fields{"pattern": "Corner Shop", "category_id": "Groceries"}).OK()
	return user, agent
}

var routeParameter = regexp.MustCompile(`:\w+`)

// matchRoute returns the route that matches path. Like the router, it prefers a route without parameters.
func matchRoute(routes []string, path string) string {
	if slices.Contains(routes, path) {
		return path
	}
	for _, route := range routes {
		if regexp.MustCompile("^" + routeParameter.ReplaceAllString(route, "[^/]+") + "$").MatchString(path) {
			return route
		}
	}
	return path
}

// crawlPages follows links from the overview, and returns up to perRoute pages of each route.
func crawlPages(user *apptest.User, perRoute int) map[string][]*pagetest.Page {
	visitor := user.SignIn()
	routes := user.Server.PageRoutes
	found := map[string][]*pagetest.Page{}
	seen := map[string]bool{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path, _, _ := strings.Cut(queue[0], "?")
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		if route := matchRoute(routes, path); len(found[route]) < perRoute {
			page := visitor.Get(queue[0]).OK()
			found[route] = append(found[route], page)
			for _, link := range page.Find(`a[href^="/"]`).EachIter() {
				address, _, _ := strings.Cut(link.AttrOr("href", ""), "#")
				queue = append(queue, address)
			}
		}
	}
	return found
}

func assertSafePage(t *testing.T, page *pagetest.Page) {
	t.Helper()
	assert.Less(t, page.Status, http.StatusInternalServerError, page.URL.Path)
	assert.Zero(t, page.Find("#injected, style, [style], script:not([src]), [src*='//']").Length(), page.URL.Path)
	assert.NotRegexp(t, `ZgotmplZ|%!|<nil>|&lt;nil&gt;`, page.Body, page.URL.Path)
}

func TestPages_RenderForEmptyLedger(t *testing.T) {
	for _, pages := range crawlPages(apptest.Start(t).NewUser(), 1) {
		assertSafePage(t, pages[0])
	}
}

func TestPages_EscapeMarkupAndRequireSignIn(t *testing.T) {
	user, agent := createPopulatedUser(t)
	account := user.CreateAccount(markup, "checking")
	category := apptest.Call(agent, api.CreateCategory, apptest.Args{"name": markup}).Data
	row := apptest.Call(agent, api.CreateTransaction, apptest.Args{
		"account_id": account.ID, "category_id": category.ID, "amount": "-9000", "date": user.Server.Clock.Now().UTC().Format("2006-01-02"),
		"merchant": markup, "description": markup, "memo": markup, "tags": []string{markup},
	}).Data
	apptest.Call(agent, api.CreateGoal, apptest.Args{"name": markup, "description": markup, "target_amount": "5"})
	apptest.Call(agent, api.SearchTransactions, apptest.Args{"q": markup})
	require.NoError(t, user.Server.Connections.Update(t.Context(), user.ID, agent.Connection.ID, markup, agent.Connection.Policy, false))

	visitor, stranger := user.SignIn(), pagetest.New(t, user.Server.URL)
	for _, path := range []string{"/", "/transactions", "/transactions/" + row.ID, "/accounts/" + account.ID, "/categories/" + category.ID, "/activity", "/agents"} {
		page := visitor.Get(path).OK()
		assertSafePage(t, page)
		assert.Contains(t, page.Text(), markup, path)
	}
	found := crawlPages(user, 3)
	for _, pages := range found {
		for _, page := range pages {
			assertSafePage(t, page)
		}
		assert.Equal(t, "/signin", stranger.Get(pages[0].URL.String()).URL.Path)
	}
	for _, route := range user.Server.PageRoutes {
		assert.True(t, found[route] != nil || slices.Contains(unlinkedRoutes, route), "no link leads to %s", route)
	}
}

func TestForms_InvalidInputReturnsNo5xx(t *testing.T) {
	user, _ := createPopulatedUser(t)
	visitor := user.SignIn()
	found := crawlPages(user, 1)
	for _, route := range slices.Sorted(maps.Keys(found)) {
		sent := map[string]bool{"/signout": true}
		for _, form := range found[route][0].Find("form").EachIter() {
			action, label := form.AttrOr("action", ""), form.Find("button").Text()
			if sent[action] || sent[label] {
				continue
			}
			sent[action], sent[label] = true, true
			invalidValues := url.Values{}
			for _, field := range form.Find("[name]:not([type=password])").EachIter() {
				invalidValues.Set(field.AttrOr("name", ""), markup)
			}
			if strings.EqualFold(form.AttrOr("method", ""), http.MethodGet) {
				assertSafePage(t, visitor.Get(action+"?"+invalidValues.Encode()))
				continue
			}
			assertSafePage(t, visitor.Post(action, invalidValues))
			assertSafePage(t, visitor.Post(action, nil))
		}
	}
}
