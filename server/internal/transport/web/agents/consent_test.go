package agents_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// listCheckboxValues returns the values of the checkboxes called name.
func listCheckboxValues(p *pagetest.Page, name string) []string {
	return p.Find("[type=checkbox][name=" + name + "]").Map(func(_ int, s *goquery.Selection) string { return s.AttrOr("value", "") })
}

// approve submits the consent form with the additional values in extra, and redeems the code.
func (w fixture) approve(consent *pagetest.Page, extra url.Values) apptest.OAuthResponse {
	w.T.Helper()
	form := consent.OK().Form("Approve")
	for name, values := range extra {
		form.Values[name] = append(form.Values[name], values...)
	}
	return w.app.Redeem(w.app.ParseCallback(form.Send()).Get("code"))
}

func TestConsent_LabelsEveryScopeAndField(t *testing.T) {
	w := newFixture(t)
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).OK()
	assert.ElementsMatch(t, api.AllScopes.Strings(), listCheckboxValues(consent, "scopes"))
	assert.Len(t, listCheckboxValues(consent, "hidden"), len(api.AllFields))
	for _, label := range consent.Find("label").EachIter() {
		assert.Regexp(t, "^[A-Z][a-z]", strings.TrimSpace(label.Text()))
	}
	assert.Contains(t, consent.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	assert.NotContains(t, consent.Header.Get("Content-Security-Policy"), "form-action")
}

func TestConsent_ShowsClientNameAsUnverifiedText(t *testing.T) {
	w := newFixture(t)
	reply := w.register(`{"client_name": "<b>Claude</b>\u202e\n\u0000 ` + strings.Repeat("x", 200) + `", "redirect_uris": ["https://example.com/cb"]}`)
	w.app = apptest.OAuthApp{Server: w.Server, ID: reply.ClientID, Redirect: "https://example.com/cb"}
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).OK()
	assert.Contains(t, consent.Text(), "<b>Claude</b> "+strings.Repeat("x", 46)+" Unverified")
	assert.Equal(t, "example.com", consent.Within("dd", "/cb").Find("strong").Text())
	assert.Zero(t, consent.Find("b").Length())

	w.approve(consent, nil)
	assert.Contains(t, w.user.SignIn().Get("/agents").OK().Within("tr", "<b>Claude</b>").Text(), "unverified name")
}

func TestConsent_StoresSubmittedPolicy(t *testing.T) {
	w := newFixture(t)
	savings := w.user.CreateAccount("Savings", ledger.Savings)
	groceries := w.user.GetCategory("groceries")
	form := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).Form("Approve").Fill(fields{
		"allow_changes": "on", "hidden": "transaction.memo", "excluded_accounts": savings.ID, "excluded_categories": groceries.ID,
		"show_uncategorized": "on", "per_purchase": "25", "per_day": "€1,000.50", "per_month": "0", "currency": "eur", "rate_limit": "10",
	})
	form.Values["scopes"] = []string{"purchases:write", "accounts:read"}
	assert.Equal(t, "accounts:read purchases:write", w.app.Redeem(w.app.ParseCallback(form.Send()).Get("code")).Scope)
	assert.Equal(t, connection.Policy{
		Scopes: api.Scopes{api.AccountsRead, api.PurchasesWrite}, AllowChanges: true, RateLimit: 10,
		Privacy: privacy.Settings{
			Hidden: []api.Field{api.FieldMemo}, ExcludedAccounts: []string{savings.ID}, ExcludedCategories: []string{groceries.ID}, ShowUncategorized: true,
		},
		Spending: connection.SpendingLimits{Currency: "EUR", PerPurchase: 25_00, PerDay: 1000_50},
	}, w.getConnection().Policy)
}

func TestConsent_ValidationErrorRetainsInputAndSignIn(t *testing.T) {
	w := newFixture(t)
	again := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).Press("Approve", fields{"hidden": "goal.name", "per_day": "-5", "scopes": ""})
	assert.Contains(t, again.Problems(), "Tick at least one")
	assert.Contains(t, again.Within("details[open]", "In 24 hours").Problems(), "zero or more")
	assert.Zero(t, w.countRows("connections"))

	w.app.ParseCallback(again.Press("Approve", fields{"per_day": "5", "scopes": "goals:read"}))
	assert.Equal(t, []api.Field{api.FieldGoalName}, w.getConnection().Policy.Privacy.Hidden)
}

func TestConsent_PreviewFollowsFormAndGrantsNothing(t *testing.T) {
	w := newFixture(t)
	checking, card := w.user.CreateAccount("Checking", ledger.Checking), w.user.CreateAccount("Card", ledger.Credit)
	w.user.AddTransaction(checking, "2026-03-01", -700, "Bakery", "groceries")
	w.user.AddTransaction(card, "2026-03-04", -1250, "Corner Cafe", "")
	preview := func(p *pagetest.Page) string { return p.OK().Within("#preview", "").Text() }

	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL())
	assert.Regexp(t, "-12.50 USD.*Corner Cafe", preview(consent))
	consent = consent.Press("Update preview", fields{"hidden": "transaction.merchant"})
	assert.Regexp(t, "-12.50 USD.*Merchant ?Hidden", preview(consent))
	assert.NotContains(t, consent.Body, "Corner Cafe")
	consent = consent.Press("Update preview", fields{"excluded_accounts": card.ID})
	assert.Regexp(t, "-7.00 USD.*Merchant ?Hidden", preview(consent))
	assert.Contains(t, preview(consent.Press("Update preview", fields{"scopes": "goals:read"})), "not be able to list")
	assert.Zero(t, w.countRows("connections")+w.countRows("audit_log"))
}

func TestConsent_GrantNeverExceedsRequestedScopes(t *testing.T) {
	w := newFixture(t)
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL(params{"scope": "transactions:write"}))
	assert.ElementsMatch(t, []string{"transactions:read", "transactions.annotate:write", "transactions:write"}, listCheckboxValues(consent, "scopes"))
	tokens := w.approve(consent, url.Values{"scopes": {"purchases:write", "accounts:read"}})
	assert.Equal(t, "transactions:read", tokens.Scope)
	assert.Equal(t, "transactions:read", w.app.Refresh(tokens.RefreshToken, params{"scope": "purchases:write"}).Scope)

	form := w.user.SignIn().Get("/agents/" + w.getConnection().ID).Form("Save").Fill(fields{"password": w.user.Password})
	form.Values["scopes"] = []string{"transactions:read", "transactions:write", "purchases:write"}
	form.Send().OK()
	assert.Equal(t, api.Scopes{api.TransactionsRead, api.TransactionsWrite}, w.getConnection().Policy.Scopes)

	// Another instance of the client is granted more than this one requested.
	w.approve(w.user.OpenConsentPage(w.app.BuildAuthorizeURL()), url.Values{"scopes": {"purchases:write"}})
	assert.Equal(t, http.StatusUnauthorized, w.getRESTStatus(tokens.AccessToken))
}

func TestConsent_FailedApprovalWidensNoToken(t *testing.T) {
	w := newFixture(t)
	narrow := w.user.Connect(w.app, params{"scope": "goals:read"})
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL())
	w.exec("ALTER TABLE oauth_tokens RENAME COLUMN code_challenge TO broken")
	assert.Equal(t, http.StatusInternalServerError, consent.Press("Approve", fields{"scopes": "accounts:read"}).Status)
	assert.Equal(t, api.CodeInvalidCredential, w.newClient(narrow.AccessToken).Send(api.ListAccounts.Operation, nil).Code())
}

func TestConsent_DefaultsToRequestedReadsWithoutLedgerScopes(t *testing.T) {
	w := newFixture(t)
	assert.Equal(t, "wallet:read purchases:read", w.user.Connect(w.app, params{"scope": "wallet:read purchases:write"}).Scope)
}

func TestConsent_IgnoresFormFieldsInQuery(t *testing.T) {
	w := newFixture(t)
	w.user.NewKeyClient(apptest.WithoutCategories(w.user.GetCategory("groceries").ID))
	w.user.Connect(w.app, params{"allow_changes": "on", "scopes": "purchases:write", "show_balances": "on", "rate_limit": "999", "decision": "deny"})
	policy := w.getConnection().Policy
	assert.Equal(t, ledgerReads, policy.Scopes.String())
	assert.False(t, policy.AllowChanges || policy.Privacy.ShowBalances)
	assert.Equal(t, 120, policy.RateLimit)
}

func TestConsent_DenyRedirectsWithoutReauthentication(t *testing.T) {
	w := newFixture(t)
	callback := w.app.ParseCallback(w.user.SignIn().Get(w.app.BuildAuthorizeURL()).Press("Deny"))
	assert.Subset(t, callback, url.Values{"error": {"access_denied"}, "state": {"some state"}, "iss": {w.URL}})
	assert.Zero(t, w.countRows("connections"))
}

// On localhost the cookie is sent to every port, including the client's, and the client knows its authorization URL.
func TestConsent_CopiedCookieRequiresReauthentication(t *testing.T) {
	w := newFixture(t)
	browser, copied := pagetest.New(t, w.URL), pagetest.New(t, w.URL)
	consent := browser.Get(w.app.BuildAuthorizeURL()).Press("Sign in", fields{"email": w.user.Email, "password": w.user.Password})
	copied.Client.Jar.SetCookies(w.BaseURL, browser.Client.Jar.Cookies(w.BaseURL))

	assert.Contains(t, copied.Get(w.app.BuildAuthorizeURL()).OK().Press("Approve").Problems(), "password")
	require.Zero(t, w.countRows("connections"))
	assert.NotEmpty(t, w.app.ParseCallback(consent.Press("Approve")).Get("code"))
}

func TestConsent_DenyConsumesSignIn(t *testing.T) {
	w := newFixture(t)
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL())
	w.app.ParseCallback(consent.Press("Deny"))
	assert.Contains(t, consent.Press("Approve").Problems(), "password")
	assert.Zero(t, w.countRows("connections"))
}

func TestConsent_SignInConfirmsOneRequestOnce(t *testing.T) {
	w := newFixture(t)
	browser := pagetest.New(t, w.URL)
	consent := browser.Get(w.app.BuildAuthorizeURL()).Press("Sign in", fields{"email": w.user.Email, "password": w.user.Password})

	for _, other := range []string{w.RegisterApp("").BuildAuthorizeURL(), w.app.BuildAuthorizeURL(params{"code_challenge": strings.Repeat("a", 43)})} {
		assert.Contains(t, browser.Get(other+"&signed_in="+consent.URL.Query().Get("signed_in")).Press("Approve").Problems(), "password")
	}
	assert.Equal(t, w.app.ParseCallback(consent.Press("Approve")), w.app.ParseCallback(consent.Press("Approve")), "a double click")
	assert.Contains(t, browser.Get(consent.URL.String()).Press("Approve").Problems(), "password")
	assert.EqualValues(t, 1, w.countRows("oauth_grants"))
	w.app.ParseCallback(browser.Get(w.app.BuildAuthorizeURL()).Press("Approve", fields{"password": w.user.Password}))
}

func TestConsent_ReconnectRetainsConnectionAndPolicy(t *testing.T) {
	w := newFixture(t)
	savings := w.user.CreateAccount("Savings", ledger.Savings)
	form := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).Form("Approve").Fill(fields{
		"scopes": "goals:write", "allow_changes": "on", "hidden": "account.balance", "excluded_accounts": savings.ID, "per_day": "40",
	})
	form.Values.Add("scopes", "goals:read")
	first := w.app.Redeem(w.app.ParseCallback(form.Send()).Get("code"))
	assert.Equal(t, api.CodeScopeDenied, w.newClient(first.AccessToken).Send(api.ListAccounts.Operation, nil).Code())
	before := w.getConnection()

	// A new client starts from the latest privacy settings, even if they were chosen for another client.
	other := fixture{Server: w.Server, user: w.user, app: w.RegisterApp("")}
	w.user.Connect(other.app)
	assert.Equal(t, before.Policy.Privacy, other.getConnection().Policy.Privacy)
	assert.Equal(t, []string{savings.ID}, w.user.SignIn().Get("/agents/new").Form("Create key").Values["excluded_accounts"])

	w.user.NewKeyClient()
	w.app.Revoke(first.RefreshToken)
	assert.Contains(t, w.user.SignIn().Get("/agents").Text(), "Signed out")
	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL())
	assert.Contains(t, consent.Text(), "tick Allow changes again")
	w.approve(consent, nil)

	after := w.getConnection()
	assert.Equal(t, before.ID, after.ID)
	assert.Equal(t, 1, after.Usage.Calls)
	assert.False(t, after.Policy.Widens(before.Policy))
	assert.False(t, after.Policy.AllowChanges)
	assert.True(t, after.Policy.Scopes.Allow(api.GoalsWrite))
}

func TestMayConnect_OffRejectsConsentKeysAndCalls(t *testing.T) {
	w := newFixture(t)
	tokens := w.user.Connect(w.app)
	consent := w.user.OpenConsentPage(w.RegisterApp("").BuildAuthorizeURL())
	browser := w.user.SignIn()
	keyForm := browser.Get("/agents/new")
	w.exec("UPDATE users SET may_connect = FALSE")

	for _, rejected := range []*pagetest.Page{
		consent.Press("Approve"), browser.Get(w.app.BuildAuthorizeURL()), keyForm.Press("Create key", fields{"name": "Key", "password": w.user.Password}),
	} {
		assert.Equal(t, http.StatusForbidden, rejected.Status)
		assert.Contains(t, rejected.Text(), "may not connect agents")
	}
	require.EqualValues(t, 1, w.countRows("connections"))
	assert.Equal(t, api.CodeTierRequired, w.newClient(tokens.AccessToken).Send(api.ListAccounts.Operation, nil).Code())
}
