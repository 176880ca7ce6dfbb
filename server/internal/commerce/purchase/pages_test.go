package purchase_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/shared/api"
)

func (u shopper) prepare(product string) (intent args, approvalPath string) {
	id := apptest.Call(u.key, api.PreparePurchase, apptest.QuoteProduct(u.key, product)).IntentID
	return args{"intent_id": id}, purchase.ApprovalPath(id)
}

func TestApprovalPage_RequiresPasswordAndMatchingTerms(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	electronics := u.GetCategory("electronics")
	u.AddTransaction(u.linkCard(), u.Today(), -50_00, "Demo Electronics", "electronics")
	u.Write(func(v *ledger.View) error {
		b, err := budget.Start(v, "envelope", v.Today().Month())
		require.NoError(t, err)
		return budget.SetAmounts(v, b, v.Today().Month(), map[string]int64{electronics.ID: 200_00}, false)
	})
	browser := u.SignIn()
	intent, path := u.prepare(buds)

	assert.Contains(t, browser.Get("/notices").Text(), "Test key wants to spend $164.99 at Demo Electronics.")
	page := browser.Get("/purchases").Within("main", "Review").Follow("Review").OK()
	for _, shown := range []string{"Demo Electronics", "Studio Buds", "Total$164.99", "Standard, 3 days", "Blue Cash Everyday",
		"Electronics has $150.00 left this month, and −$14.99 after this. Over budget", "Estimated reward$"} {
		assert.Contains(t, page.Text(), shown)
	}
	assert.NotContains(t, page.Text(), "repeat")
	assert.Equal(t, 1, page.Find("[data-countdown]").Length())

	// Neither the cookie, nor a key, nor another user, nor a form for other terms approves.
	terms := page.Form("Approve").Values.Get("terms")
	assert.NotEmpty(t, page.Press("Approve").Problems())
	assert.NotEmpty(t, page.Press("Approve", pagetest.Fields{"password": u.key.Token}).Problems())
	assert.NotEmpty(t, browser.Post(path, url.Values{"password": {u.Password}, "terms": {"other"}}).Problems())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+u.key.Token)
	assert.Equal(t, "/signin", pagetest.New(t, s.URL).Do(request).URL.Path)
	otherUser := s.NewUser()
	assert.Equal(t, http.StatusNotFound, otherUser.SignIn().Post(path, url.Values{"password": {otherUser.Password}, "terms": {terms}}).Status)
	assert.Equal(t, "AWAITING_APPROVAL", getStatuses(u.key, intent)[0])

	assert.Contains(t, page.Press("Approve", pagetest.Fields{"password": u.Password}).OK().Text(), "The agent has")
	apptest.Call(u.key, api.ExecutePurchase, intent)

	again, path := u.prepare(buds)
	page = browser.Get(path).OK()
	assert.Regexp(t, "This is a repeat.*they were bought", page.Text())
	assert.Contains(t, page.Press("Deny").OK().Text(), "You said no. Nothing was charged.")
	apptest.CallExpectingError(u.key, api.ExecutePurchase, again, api.CodeConflict)

	_, path = u.prepare(buds)
	assert.Regexp(t, "they were bought. That was not the only time.", browser.Get(path).Text())

	late, path := u.prepare(cable)
	page = browser.Get(path).OK()
	s.Clock.Advance(2 * time.Minute)
	assert.Contains(t, page.Press("Approve", pagetest.Fields{"password": u.Password}).Text(), "The request ran out of time.")
	apptest.CallExpectingError(u.key, api.ExecutePurchase, late, api.CodeIntentExpired)
	assert.Empty(t, browser.Get("/notices").Text())
	u.assertCharges(1)
}

func TestPurchasePages_RewardRefundAndLimits(t *testing.T) {
	u := newShopper(apptest.Start(t))
	browser := u.SignIn()
	assert.Contains(t, browser.Get("/purchases").OK().Text(), "No purchases yet")
	intent := args{"intent_id": u.Buy(u.key, buds).IntentID}

	list := browser.Get("/purchases").OK()
	assert.Contains(t, list.Within("tr", "Studio Buds").Text(), "Completed Captured Accepted $164.99")
	receipt := list.Follow("Demo Electronics").OK().Press("Save reward", pagetest.Fields{"reward": "$14.94"}).OK()
	assert.Equal(t, new(int64(1494)), apptest.Call(u.key, api.GetReceipt, intent).ObservedRewardMinor)
	assert.Contains(t, receipt.Press("Refund").OK().Text(), "$164.99 returned")

	list = list.Press("Save limits", pagetest.Fields{"per_day": "170"}).OK()
	apptest.CallExpectingError(u.key, api.PreparePurchase, apptest.QuoteProduct(u.key, cable), api.CodeBudgetExceeded)
	assert.NotEmpty(t, list.Press("Save limits", pagetest.Fields{"per_day": "180"}).Problems(), "raising a limit takes the password")
	apptest.CallExpectingError(u.key, api.PreparePurchase, apptest.QuoteProduct(u.key, cable), api.CodeBudgetExceeded)
	list.Press("Save limits", pagetest.Fields{"per_day": "180", "password": u.Password}).OK()
	u.Buy(u.key, cable)
}

func TestMandatePage_CreateResumeAndRevoke(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	browser := u.SignIn()
	assert.Contains(t, browser.Get("/mandates").OK().Text(), "No agent can have a mandate yet")
	agent := u.NewOAuthClient()

	page := browser.Get("/mandates").OK()
	form := page.Form("Create mandate").Fill(pagetest.Fields{"per_purchase": "20", "total": "50"})
	form.Values["categories"] = []string{"electronics"}
	form.Values["cards"] = []string{cardRef}
	form.Values.Set("addresses", page.Find("[name=addresses]").AttrOr("value", ""))
	assert.NotEmpty(t, form.Send().Problems())
	assert.False(t, isCoveredByMandate(agent, cable))
	page = form.Fill(pagetest.Fields{"password": u.Password}).Send().OK()
	assert.Contains(t, page.Text(), "$0.00 of $50.00, 0 of 3 purchases")
	assert.True(t, isCoveredByMandate(agent, cable))

	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("UPDATE mandates SET suspended_at = ?", tx.NowFunc()).Error }))
	page = browser.Get("/mandates").OK()
	assert.NotEmpty(t, page.Press("Resume").Problems())
	page = page.Press("Resume", pagetest.Fields{"password": u.Password}).OK()
	assert.True(t, isCoveredByMandate(agent, cable))

	assert.Equal(t, http.StatusNotFound, s.NewUser().SignIn().Post(page.Form("Revoke").Action, nil).Status)
	page.Press("Revoke").OK()
	assert.False(t, isCoveredByMandate(agent, cable))
}

func TestNotifier_SendsOneLinkPerApproval(t *testing.T) {
	received := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/gone" {
			http.NotFound(w, r)
			return
		}
		received <- r.Header.Get("Click") + "|" + string(body)
	}))
	defer receiver.Close()
	save := func(u shopper, kind, path string) *pagetest.Page {
		return u.SignIn().Get("/settings/notifications").OK().
			Press("Save", pagetest.Fields{"kind": kind, "address": receiver.URL + path, "password": u.Password})
	}
	assert.Contains(t, save(newShopper(apptest.Start(t)), "ntfy", "/topic").Problems(), "FF_OUTBOUND_ALLOW")
	require.Empty(t, received)

	s := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	u := newShopper(s)
	replica := s.StartReplica()
	assert.Contains(t, save(u, "ntfy", "/gone").Problems(), "404")
	announced := func(kind string) (link, message string) {
		assert.NotContains(t, save(u, kind, "/secret-topic").OK().Body, "secret-topic")
		<-received // the test notification
		_, path := u.prepare(cable)
		s.RunJobs()
		replica.RunJobs()
		require.Len(t, received, 1)
		return s.URL + path, <-received
	}
	link, message := announced("ntfy")
	assert.Equal(t, link+"|"+link, message)
	link, message = announced("webhook")
	assert.Equal(t, `|{"event":"approval_requested","url":"`+link+`"}`, message)

	u.SignIn().Get("/settings/notifications").Press("Turn off").OK()
	u.prepare(oats)
	s.RunJobs()
	assert.Empty(t, received)
}
