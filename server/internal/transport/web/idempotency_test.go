package web_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

var apiKeyPattern = regexp.MustCompile(api.KeyPrefix + `[\w-]{30,}`)

func countRows(user *apptest.User, table string) (count int64) {
	require.NoError(user.Server.T, user.Server.DB.Query(user.Server.T.Context()).Table(table).Count(&count).Error)
	return count
}

// submitConcurrently submits form twice to its own server and twice to replicaURL, all at once.
func submitConcurrently(form *pagetest.Form, replicaURL string) []*pagetest.Page {
	onReplica := *form
	onReplica.Action = replicaURL + form.Action
	pages := make([]*pagetest.Page, 4)
	var group sync.WaitGroup
	for i, submitted := range []*pagetest.Form{form, &onReplica, form, &onReplica} {
		group.Go(func() { pages[i] = submitted.Send() })
	}
	group.Wait()
	return pages
}

func TestForms_ConcurrentDuplicatesTakeEffectOnce(t *testing.T) {
	user := apptest.Start(t).NewDemoUser()
	user.NewOAuthClient()
	replica := user.Server.StartReplica()
	visitor := user.SignIn()
	mandates := visitor.Get("/mandates")
	getFirstValue := func(name string) string { return mandates.Find("[name="+name+"]").AttrOr("value", "") }
	goal := visitor.Get("/goals").Press("Add goal", fields{"name": "Piano", "target_amount": "2000"}).OK().Follow("Piano")
	for table, form := range map[string]*pagetest.Form{
		"mandates": mandates.Form("Create mandate").Fill(fields{
			"per_purchase": "35", "total": "100", "password": user.Password, "merchants": getFirstValue("merchants"), "cards": getFirstValue("cards"),
		}),
		"transactions":       visitor.Get("/transactions/new").Form("Add transaction").Fill(fields{"amount": "5", "merchant": "Bakery"}),
		"goal_contributions": goal.Form("Record").Fill(fields{"amount": "250"}),
		"holdings":           visitor.Get("/holdings").Form("Add holding").Fill(fields{"ticker": "AAA", "quantity": "2", "price": "40"}),
		"recurring_rules":    visitor.Get("/budgets/recurring").Form("Add").Fill(fields{"merchant": "Piano lessons", "amount": "30", "next": "tomorrow"}),
	} {
		initialCount := countRows(user, table)
		for _, response := range submitConcurrently(form, replica.URL) {
			assert.Less(t, response.Status, http.StatusBadRequest, "%s: %s", table, response.Problems())
		}
		assert.Equal(t, initialCount+1, countRows(user, table), table)
	}
}

func TestKeyForm_DuplicateShowsTheSameKeyOnlyBrieflyAndWithCredentials(t *testing.T) {
	user := apptest.Start(t).NewUser()
	form := user.SignIn().Get("/agents/new").Form("Create key").Fill(fields{"name": "Reports", "password": user.Password})
	responses := submitConcurrently(form, user.Server.StartReplica().URL)
	key := apiKeyPattern.FindString(responses[0].Body)
	require.NotEmpty(t, key)
	for _, response := range responses {
		assert.Equal(t, key, apiKeyPattern.FindString(response.OK().Body))
	}
	var stored []map[string]any
	require.NoError(t, user.Server.DB.Query(t.Context()).Table("form_submissions").Find(&stored).Error)
	require.Len(t, stored, 1)
	for _, value := range stored[0] {
		assert.NotRegexp(t, key+"|"+form.Values.Get("form_token"), value)
	}

	assert.NotContains(t, form.Fill(fields{"password": ""}).Send().Body, key)
	user.Server.Clock.Advance(2 * time.Minute)
	late := form.Fill(fields{"password": user.Password}).Send()
	assert.Contains(t, late.Problems(), "already sent")
	assert.NotContains(t, late.Body, key)
	assert.EqualValues(t, 1, countRows(user, "connections"))
}

func TestForms_CorrectedOrChangedValuesAreNotDuplicates(t *testing.T) {
	user := apptest.Start(t).NewUser()
	user.CreateAccount("Checking", ledger.Checking)
	form := user.SignIn().Get("/transactions/new").Form("Add transaction")
	assert.Equal(t, http.StatusBadRequest, form.Fill(fields{"amount": "five", "merchant": "Bakery"}).Send().Status)
	form.Fill(fields{"amount": "5"}).Send().OK()
	form.Fill(fields{"amount": "6"}).Send().OK()
	assert.Contains(t, form.Fill(fields{"amount": "5"}).Send().Problems(), "already sent")
	assert.EqualValues(t, 2, countRows(user, "transactions"))
}

func TestUploadForm_DetectsDuplicatesByContent(t *testing.T) {
	user := apptest.Start(t).NewUser()
	visitor := user.SignIn()
	upload := func(content string) *pagetest.Page {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		require.NoError(t, form.WriteField("form_token", "token"))
		file, err := form.CreateFormFile("file", "statement.csv")
		require.NoError(t, err)
		_, err = file.Write([]byte("Date,Description,Amount\n2026-03-02,BAKERY," + content))
		require.NoError(t, err)
		require.NoError(t, form.Close())
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, user.Server.URL+"/import", &body)
		require.NoError(t, err)
		request.Header.Set("Content-Type", form.FormDataContentType())
		return visitor.Do(request)
	}
	previewPath := upload("-5.00").OK().URL.Path
	assert.Equal(t, previewPath, upload("-5.00").OK().URL.Path)
	assert.Contains(t, upload("-6.00").Problems(), "a different file")
	assert.NotEqual(t, previewPath, upload("-60.00").OK().URL.Path)
}

func TestForms_EveryPostFormHasItsOwnToken(t *testing.T) {
	user, _ := createPopulatedUser(t)
	pagesByRoute := crawlPages(user, 1)
	pagesByRoute["/signin"] = []*pagetest.Page{pagetest.New(t, user.Server.URL).Get("/signin")}
	tokens := map[string]bool{"": true}
	for route, pages := range pagesByRoute {
		for _, form := range pages[0].Find("form[method=post i], form:has([formmethod=post i])").EachIter() {
			token := form.Find("[name=form_token]").AttrOr("value", "")
			assert.False(t, tokens[token], "%s: the token of form %s is missing or reused", route, form.AttrOr("action", ""))
			tokens[token] = true
		}
	}
	assert.Greater(t, len(tokens), 50)
}

func TestScopeForm_RejectsUntickingAnImpliedScope(t *testing.T) {
	user := apptest.Start(t).NewUser()
	settings := user.SignIn().Get("/agents/" + user.NewKeyClient(apptest.WithScopes(api.SplitsWrite, api.AccountsRead)).Connection.ID)
	assert.Contains(t, settings.Within("label", "Split transactions").Text(), "Includes “Transactions”")
	assert.Contains(t, settings.Within("label", "Spending, income").Text(), "balances")
	form := settings.Form("Save")
	assert.Contains(t, form.Values["scopes"], "transactions:read")

	form.Values["scopes"] = []string{"accounts:read", "splits:write"}
	assert.Contains(t, form.Send().Problems(), "“Transactions” would stay allowed, because it is part of “Split transactions”")
	form.Values["scopes"] = []string{"accounts:read"}
	assert.Contains(t, form.Send().OK().Text(), "Saved.")
}

func TestOptionalReauthentication_ReportsThatNothingWasSaved(t *testing.T) {
	user := apptest.Start(t).NewUser()
	key := user.NewKeyClient(apptest.WithScopes(api.AccountsRead))
	visitor := user.SignIn()
	addPasskey(user)
	settings := visitor.Get("/agents/"+key.Connection.ID).Press("Save", fields{"scopes": "goals:read", "hidden": "goal.name"})
	assert.Contains(t, settings.Find(".unsaved").Text(), "Not saved")
	assert.Equal(t, "goal.name", settings.Form("Save").Values.Get("hidden"))
	limits := visitor.Get("/purchases").Press("Save limits", fields{"per_month": "900000"})
	assert.Contains(t, limits.Find(".unsaved").Text(), "Not saved")
}

func TestExportForm_WithoutJavaScriptUsesASingleUseTicket(t *testing.T) {
	user := apptest.Start(t).NewUser()
	form := user.SignIn().Get("/settings/data").Form("Download").Fill(fields{"format": "json", "password": user.Password})
	form.Values.Set("scripts", "off")
	ready := form.Send().OK()
	assert.NotContains(t, ready.Body, user.Password)
	assert.Contains(t, ready.Press("Save the file").OK().Header.Get("Content-Disposition"), ".json")
	assert.Equal(t, http.StatusForbidden, ready.Press("Save the file").Status)
}
