package agents_test

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

var keyPattern = regexp.MustCompile(`ff_ak_[\w-]+`)

func (w fixture) getPolicy(id string) connection.Policy {
	w.T.Helper()
	found, err := w.Connections.GetByID(w.T.Context(), id)
	require.NoError(w.T, err)
	return found.Policy
}

func TestCreateKey_ShowsKeyOnceWithSnippets(t *testing.T) {
	w := newFixture(t)
	browser := w.user.SignIn()
	assert.Contains(t, browser.Get("/agents").OK().Text(), w.URL+"/mcp")
	created := browser.Get("/agents").Follow("New key").Press("Create key", fields{"name": "My <script>", "days": "2", "password": w.user.Password}).OK()
	key := keyPattern.FindString(created.Within("figure", "API key").Text())
	for _, client := range []string{"Claude Code", "Claude Desktop", "Cursor", "VS Code", "Strands", "curl"} {
		assert.Contains(t, created.Within("figure", client).Text(), key)
	}
	assert.Contains(t, created.Text(), "My <script>")
	assert.Equal(t, "no-store", created.Header.Get("Cache-Control"))

	apptest.Call(w.newClient(key), api.ListAccounts, nil)
	assert.Equal(t, api.CodeScopeDenied, w.newClient(key).Send(api.CreateCategory.Operation, apptest.Args{"name": "New"}).Code())
	list := browser.Get("/agents")
	assert.Regexp(t, "Read-only.*just now", list.Within("tr", "My <script>").Text())
	assert.NotContains(t, list.Body+list.Follow("My <script>").OK().Body, key)

	w.Clock.Advance(48 * time.Hour)
	assert.Equal(t, http.StatusUnauthorized, w.getRESTStatus(key))
	assert.Contains(t, w.user.SignIn().Get("/agents").Follow("My <script>").OK().Text(), "Expired")
}

func TestCreateKey_ResubmissionCreatesNoSecondKey(t *testing.T) {
	w := newFixture(t)
	browser := w.user.SignIn()
	form := browser.Get("/agents/new").Form("Create key").Fill(fields{"name": "Reports", "password": w.user.Password})
	key := keyPattern.FindString(form.Send().OK().Body)

	assert.Equal(t, key, keyPattern.FindString(form.Send().OK().Body))
	assert.Equal(t, http.StatusOK, w.getRESTStatus(key))
	browser.Get("/agents").Press("Revoke").OK()
	again := form.Send()
	assert.Equal(t, http.StatusConflict, again.Status)
	assert.EqualValues(t, 1, w.countRows("connections"))

	assert.Regexp(t, keyPattern, again.Press("Create key", fields{"password": w.user.Password}).OK().Body)
}

func TestFormDefaults_ChangeOnlyOnExplicitChoice(t *testing.T) {
	w := newFixture(t)
	newKey := func() *pagetest.Form { return w.user.SignIn().Get("/agents/new").Form("Create key") }
	w.user.NewKeyClient(apptest.WithHiddenFields(api.FieldMemo))
	w.user.NewKeyClient() // as by a command with no privacy flag
	assert.Equal(t, []string{"transaction.memo"}, w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).Form("Approve").Values["hidden"])

	newKey().Fill(fields{"name": "Open", "hidden": "", "password": w.user.Password}).Send().OK()
	assert.Empty(t, newKey().Values["hidden"])
}

func TestPolicy_WideningRequiresReauthentication(t *testing.T) {
	w := newFixture(t)
	savings := w.user.CreateAccount("Savings", ledger.Savings)
	groceries := w.user.GetCategory("groceries")
	id := w.user.NewKeyClient(func(f *connection.Policy) {
		*f = connection.NewDefaultPolicy(30)
		f.Privacy.Hidden = []api.Field{api.FieldMemo}
		f.Privacy.ExcludedAccounts = []string{savings.ID}
		f.Privacy.ExcludedCategories = []string{groceries.ID}
	}).Connection.ID
	before := w.getPolicy(id)
	browser := w.user.SignIn()

	for name, value := range (fields{
		"scopes": "plans:write", "allow_changes": "on", "hidden": "", "excluded_accounts": "", "excluded_categories": "",
		"show_balances": "on", "show_uncategorized": "on", "rate_limit": "31",
		"per_purchase": "200.01", "per_day": "501", "per_month": "2001", "currency": "GBP",
	}) {
		rejected := browser.Get("/agents/"+id).Press("Save", fields{name: value})
		assert.Contains(t, rejected.Problems(), "password", name)
		require.Equal(t, before, w.getPolicy(id), name)

		rejected.Press("Save", fields{"password": w.user.Password}).OK()
		require.NotEqual(t, before, w.getPolicy(id), name)
		require.NoError(t, w.Connections.Update(t.Context(), w.user.ID, id, "Key", before, true))
	}

	for _, password := range []string{"", "not the password"} {
		assert.NotEmpty(t, browser.Get(w.app.BuildAuthorizeURL()).Press("Approve", fields{"password": password}).Problems())
		assert.NotEmpty(t, browser.Get("/agents/new").Press("Create key", fields{"name": "Key", "password": password}).Problems())
	}
	// A request that omits the form's fields changes nothing either.
	for _, path := range []string{w.app.BuildAuthorizeURL(), "/agents/new", "/agents/" + id} {
		assert.NotEmpty(t, browser.Post(path, url.Values{"name": {"Key"}, "days": {"1"}, "allow_changes": {"on"}}).Problems(), path)
	}
	assert.EqualValues(t, 1, w.countRows("connections"))
	assert.Equal(t, before, w.getPolicy(id))
}

func TestPolicy_NarrowingAppliesWithoutReauthentication(t *testing.T) {
	w := newFixture(t)
	tokens := w.approve(w.user.OpenConsentPage(w.app.BuildAuthorizeURL(params{"resource": ""})), url.Values{"scopes": {"categories:write"}, "allow_changes": {"on"}})
	replica := fixture{Server: w.StartReplica()}
	assert.Contains(t, string(replica.callMCP(tokens.AccessToken, "tools/list", "{}").Body), `"create_category"`)

	settings := w.user.SignIn().Get("/agents").Follow("Test app")
	settings = settings.Press("Save", fields{"allow_changes": "", "hidden": "account.mask", "rate_limit": "5", "per_day": "1", "name": "Renamed"}).OK()
	assert.Contains(t, settings.Text(), "Saved")

	// The client may have cached the old tool list. It receives a tool error that names the setting, and no 401 challenge, which
	// it would treat as an expired token.
	call := replica.callMCP(tokens.AccessToken, "tools/call", `{"name": "create_category", "arguments": {"name": "New", "idempotency_key": "1"}}`)
	assert.Equal(t, http.StatusOK, call.Status)
	assert.Regexp(t, "WRITES_DISABLED.*under Agents", string(call.Body))

	settings.Press("Revoke").OK()
	assert.Equal(t, http.StatusUnauthorized, replica.callMCP(tokens.AccessToken, "tools/list", "{}").Status)
	assert.Equal(t, "invalid_grant", w.app.Refresh(tokens.RefreshToken).Error)
}

func TestPolicy_AddedScopeAppliesToExistingToken(t *testing.T) {
	w := newFixture(t)
	tokens := w.user.Connect(w.app, params{"scope": api.AllScopes.String()})
	form := w.user.SignIn().Get("/agents").Follow("Test app").Form("Save").Fill(fields{"allow_changes": "on", "password": w.user.Password})
	form.Values["scopes"] = []string{"categories:read", "categories:write"}
	form.Send().OK()
	apptest.Call(w.newClient(tokens.AccessToken), api.CreateCategory, apptest.Args{"name": "New"})
	assert.Equal(t, "categories:read categories:write", w.app.Refresh(tokens.RefreshToken).Scope)
}

func TestPolicy_SaveRetainsExclusionOfDeletedAccount(t *testing.T) {
	w := newFixture(t)
	id := w.user.NewKeyClient(apptest.WithoutAccounts("an account that is gone")).Connection.ID
	w.user.SignIn().Get("/agents/"+id).Press("Save", fields{"allow_changes": ""}).OK()
	assert.Equal(t, []string{"an account that is gone"}, w.getPolicy(id).Privacy.ExcludedAccounts)
}

func TestPolicy_DropsUnusedExceptions(t *testing.T) {
	w := newFixture(t)
	id := w.user.NewKeyClient().Connection.ID
	settings := w.user.SignIn().Get("/agents/"+id).Press("Save", fields{"show_balances": "on", "show_uncategorized": "on"}).OK()
	settings.Press("Save", fields{"excluded_categories": w.user.GetCategory("groceries").ID}).OK()
	assert.True(t, w.getPolicy(id).Privacy.Hides(api.FieldBalance))
	assert.True(t, w.getPolicy(id).Privacy.HidesUncategorized())
}

func TestResume_RequiresReauthentication(t *testing.T) {
	w := newFixture(t)
	key := w.user.NewKeyClient()
	w.exec("UPDATE connections SET suspended_at = created_at")
	rejected := w.user.SignIn().Get("/agents/" + key.Connection.ID).Press("Resume")
	assert.Contains(t, rejected.Problems(), "password")
	assert.Equal(t, http.StatusUnauthorized, w.getRESTStatus(key.Token))
	rejected.Press("Resume", fields{"password": w.user.Password}).OK()
	assert.Equal(t, http.StatusOK, w.getRESTStatus(key.Token))
}

func TestMandates_AppearInSettingsAndConsent(t *testing.T) {
	w := newFixture(t)
	w.user = w.NewDemoUser()
	w.user.Connect(w.app)
	buyer := w.user.NewOAuthClient().Connection
	browser := w.user.SignIn()
	form := browser.Get("/agents/" + buyer.ID).Follow("Create a mandate").OK()
	form.Press("Create mandate", fields{
		"connection_id": buyer.ID, "per_purchase": "35", "total": "100", "password": w.user.Password,
		"merchants": listCheckboxValues(form, "merchants")[0], "cards": listCheckboxValues(form, "cards")[0],
	}).OK()

	assert.NotContains(t, browser.Get("/agents/"+w.getConnection().ID).OK().Text(), "$35.00")
	assert.Contains(t, browser.Get(w.app.BuildAuthorizeURL(params{"client_id": buyer.ClientID})).OK().Text(), "keeps 1 mandate")
	browser.Get("/agents/"+buyer.ID).Within("li", "Up to $35.00 a purchase").Press("Revoke mandate").OK()
	assert.Contains(t, browser.Get("/agents/"+buyer.ID).Text(), "every purchase waits for your approval")
}

func TestSettings_OtherUsersConnectionIsNotFound(t *testing.T) {
	w := newFixture(t)
	key := w.user.NewKeyClient()
	other := w.NewUser()
	path := "/agents/" + key.Connection.ID
	browser := other.SignIn()
	form := w.user.SignIn().Get(path).Form("Save").Values
	form.Set("password", other.Password)
	for _, suffix := range []string{"", "/view"} {
		assert.Equal(t, http.StatusNotFound, browser.Get(path+suffix).Status)
		assert.Equal(t, "/signin", pagetest.New(t, w.URL).Get(path+suffix).URL.Path)
	}
	for _, suffix := range []string{"", "/revoke", "/resume"} {
		assert.Equal(t, http.StatusNotFound, browser.Post(path+suffix, form).Status, suffix)
	}
	assert.Equal(t, http.StatusOK, w.getRESTStatus(key.Token))
}

func TestPreview_MatchesAgentResponse(t *testing.T) {
	w := newFixture(t)
	checking := w.user.CreateAccount("Checking", ledger.Checking)
	secret := w.user.CreateAccount("Secret savings", ledger.Savings)
	w.user.SetBalance(checking, "2026-03-31", 4321_00)
	w.user.AddTransaction(secret, "2026-03-04", -999, "Jeweller", "groceries")
	w.user.AddTransaction(checking, "2026-03-01", -700, "Oldest bakery", "groceries")
	for range 25 {
		w.user.AddTransaction(checking, "2026-03-04", -1250, "Corner Cafe", "groceries")
	}
	key := w.user.NewKeyClient(apptest.WithoutAccounts(secret.ID), apptest.WithHiddenFields(api.FieldBalance))

	view := w.user.SignIn().Get("/agents/" + key.Connection.ID).Follow("See what this agent sees").OK()
	assert.Contains(t, view.Within("tr", "Corner Cafe").Text(), "$12.50")
	assert.Contains(t, view.Follow("Older").OK().Text(), "Oldest bakery")
	for _, option := range view.Find("option").EachIter() {
		response := view.Press("Show the answer", fields{"tool": option.AttrOr("value", "")}).OK()
		assert.NotRegexp(t, "Secret savings|Jeweller|4,?321", response.Text())
	}
	assert.Zero(t, w.countRows("audit_log"))

	shown := view.Press("Show the answer", fields{"tool": "list_transactions"}).Find("pre").Text()
	assert.JSONEq(t, string(key.Send(api.ListTransactions.Operation, nil).Body), shown)
	assert.Empty(t, w.user.SignIn().Get(view.URL.Path+"?tool=delete_category").OK().Find("pre").Text())
}
