package page_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/access/submission"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/server/internal/transport/web/signin"
	"github.com/finfence/finfence/shared/api"
)

const (
	email    = "owner@example.com"
	password = "correct horse"
)

var sample = page.Parse[[]string](fstest.MapFS{"sample.html": {Data: []byte(`
{{define "title"}}Sample{{end}}
{{define "content"}}
{{range .}}<details class="card"><summary>{{.}}</summary>{{form "/sample/" .}}
  {{input "amount" "Amount" "5.00"}} {{input "date" "Date" "today"}} {{textarea "note" "Note" ""}} {{checkbox "on" "On" true}}
  {{select "size" "Size" "s" (options "s" "Small" "l" "Large")}} {{confirm}} <button>Save</button>
</form></details>{{end}}
{{form}}{{confirm "request"}}<button>Approve</button></form>
{{end}}`)}}, "sample.html")

// startServer starts a Site with a page of sample forms and returns its URL.
func startServer(t *testing.T) string {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	db := databasetest.Open(t)
	server := httptest.NewServer(router)
	t.Cleanup(server.Close)
	base, err := url.Parse(server.URL)
	require.NoError(t, err)
	auth := identity.NewAuth(identity.NewStore(db, identity.TestHashCost, func(*gorm.DB, string) error { return nil }), base, "")
	require.NoError(t, auth.Create(t.Context(), &identity.User{Email: email}, password))
	keys, err := secret.New(secret.Token(""))
	require.NoError(t, err)
	site, err := page.New(router, auth, submission.NewStore(db, keys), base, db.Now)
	require.NoError(t, err)
	signin.Mount(site, auth)

	show := func(r *page.Request) error { return sample.Render(r, []string{"first", "second"}) }
	site.GET("/sample", show)
	site.GET("/broken", func(*page.Request) error { return errors.New("a private cause") })
	site.GET("/approve/:id", show)
	site.POST("/approve/:id", func(r *page.Request) error {
		if err := r.ReauthenticateForURL(); err != nil {
			return err
		}
		return r.RedirectWithFlash("/sample", "Approved.")
	}, show)
	site.POST("/sample/:id", func(r *page.Request) error {
		amount := r.Amount("amount", "USD")
		date := r.Date("date")
		if err := r.Reauthenticate(); err != nil {
			return err
		}
		if amount == 0 {
			return api.Invalid("elsewhere", "nothing to save")
		}
		return r.RedirectWithFlash("/sample", "Saved "+page.Money(amount, "USD")+" for "+page.Date(date)+"; 100% + more.")
	}, show)
	return server.URL
}

func TestForm_RejectedSubmissionKeepsInputAndShowsErrors(t *testing.T) {
	visitor := pagetest.SignIn(t, startServer(t), email, password)
	input := pagetest.Fields{"amount": `"><b>`, "date": "3/4/2026", "note": "\n</textarea>", "on": "", "size": "Large", "password": password}
	rejected := visitor.Get("/sample").OK().Within("details", "second").Press("Save", input)

	assert.Equal(t, http.StatusBadRequest, rejected.Status)
	assert.Equal(t, "second", rejected.Find("details[open] summary").Text())
	second := rejected.Within("details", "second")
	values := second.Form("Save").Values
	values.Del("form_token")
	assert.Equal(t, url.Values{"amount": {`"><b>`}, "date": {"3/4/2026"}, "note": {"\n</textarea>"}, "size": {"l"}, "password": {""}}, values)
	assert.Contains(t, second.Within(".field", "Amount").Problems(), "Enter an amount in USD")
	assert.Contains(t, second.Within(".field", "Date").Problems(), "Mar 4, 2026 or Apr 3, 2026")
	assert.Equal(t, "5.00", rejected.Within("details", "first").Form("Save").Values.Get("amount"))

	rejected = second.Press("Save", pagetest.Fields{"amount": "0", "date": "4 March 2026", "password": password})
	assert.Equal(t, "Nothing to save.", rejected.Within("details", "second").Problems())

	saved := rejected.Within("details", "second").Press("Save", pagetest.Fields{"amount": "$1,250", "password": password})
	assert.Contains(t, saved.OK().Text(), "Saved $1,250.00 for Mar 4, 2026; 100% + more.")
	assert.NotContains(t, visitor.Get("/sample").Text(), "Saved")
}

func TestSignIn_AuthorizesOnlyItsOwnURLOnce(t *testing.T) {
	visitor := pagetest.New(t, startServer(t))
	request := visitor.Get("/approve/1").Press("Sign in", pagetest.Fields{"email": " Owner@example.com", "password": password}).OK()
	require.Equal(t, "/approve/1", request.URL.Path)

	assert.Equal(t, http.StatusForbidden, visitor.Get("/approve/2?"+request.URL.RawQuery).Press("Approve").Status)
	assert.Equal(t, http.StatusForbidden, request.Press("Save").Status)
	assert.Contains(t, request.Press("Approve").OK().Text(), "Approved.")

	repeated := visitor.Get(request.URL.String()).Press("Approve")
	assert.Equal(t, "Enter your password to confirm this.", repeated.Problems())
	assert.Equal(t, "That is not your password.", repeated.Press("Approve", pagetest.Fields{"password": "wrong"}).Problems())
	assert.Contains(t, repeated.Press("Approve", pagetest.Fields{"password": password}).OK().Text(), "Approved.")
}

func TestComputePurpose_MalformedQueryIsDistinct(t *testing.T) {
	for _, query := range []string{"a;b", "%zz", strings.Repeat("&", 10_000) + "signed_in=1"} {
		assert.NotEqual(t, page.ComputePurpose("/approve/1"), page.ComputePurpose("/approve/1?"+query))
	}
}

func TestForm_CrossOriginIsRejected(t *testing.T) {
	rawURL := startServer(t)
	visitor := pagetest.SignIn(t, rawURL, email, password)
	for header, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:1"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, rawURL+"/signout", nil)
		require.NoError(t, err)
		request.Header.Set(header, value)
		assert.Equal(t, http.StatusForbidden, visitor.Do(request).Status)
	}
	signedIn := visitor.Get("/sample").OK()
	assert.Equal(t, "/sample", signedIn.URL.Path)
	assert.Contains(t, signedIn.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'; form-action 'self'")
}

func TestErrors_InternalAreMaskedAndInvalidInputIsExplained(t *testing.T) {
	visitor := pagetest.SignIn(t, startServer(t), email, password)
	broken := visitor.Get("/broken")
	assert.Equal(t, http.StatusInternalServerError, broken.Status)
	assert.NotContains(t, broken.Body, "a private cause")
	assert.Equal(t, http.StatusBadRequest, visitor.Get("/sample?q=%00").Status)
	assert.Equal(t, http.StatusBadRequest, visitor.Post("/sample/%ff", nil).Status)
	assert.Contains(t, visitor.Post("/sample/first", url.Values{"note": {strings.Repeat("a", 1<<20)}}).Problems(), "at most 1 MiB")
}
