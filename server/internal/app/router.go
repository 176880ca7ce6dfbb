package app

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuing"
	"github.com/finfence/finfence/server/internal/transport/httpserver"
	"github.com/finfence/finfence/server/internal/transport/mcp"
	"github.com/finfence/finfence/server/internal/transport/rest"
	"github.com/finfence/finfence/server/internal/transport/web/activity"
	"github.com/finfence/finfence/server/internal/transport/web/agents"
	"github.com/finfence/finfence/server/internal/transport/web/banks"
	"github.com/finfence/finfence/server/internal/transport/web/bookkeeping"
	"github.com/finfence/finfence/server/internal/transport/web/cards"
	"github.com/finfence/finfence/server/internal/transport/web/imports"
	"github.com/finfence/finfence/server/internal/transport/web/overview"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/server/internal/transport/web/planning"
	"github.com/finfence/finfence/server/internal/transport/web/purchases"
	"github.com/finfence/finfence/server/internal/transport/web/reviews"
	"github.com/finfence/finfence/server/internal/transport/web/settings"
	"github.com/finfence/finfence/server/internal/transport/web/shopping"
	"github.com/finfence/finfence/server/internal/transport/web/signin"
)

func init() { gin.SetMode(gin.ReleaseMode) }

// newHandler returns the handler of every route, and the routes of the dashboard's pages.
func newHandler(s *Services) (handler http.Handler, pageRoutes []string, err error) {
	router := gin.New()
	router.RedirectTrailingSlash = false // a client may not resend its token after a redirect
	router.UseRawPath = true             // an escaped slash belongs to its path segment
	// httpserver has already set RemoteAddr to the client of a trusted proxy.
	if err := router.SetTrustedProxies(nil); err != nil {
		return nil, nil, err
	}
	// The health checks are registered before the middleware, so they are neither logged nor shed.
	router.GET("/livez", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/healthz", newHealthHandler(s.DB))
	router.Use(traceRequest, newLoadShedder(s.Monitor))

	restHandler := &rest.Handler{
		Executor: s.Executor, BaseURL: s.Config.BaseURL, ReserveMemory: s.ImportMemory.Reserve,
		Challenge: func(r *http.Request, resource string) string {
			return s.OAuth.BuildChallenge(r, oauth.Resource(resource))
		},
	}
	restHandler.Mount(router)
	mcp.Mount(router, restHandler)
	router.GET(ucp.ProfilePath, gin.WrapF(ucp.ServeProfile))
	if stripe, ok := s.Purchases.Rails[0].(*issuing.Rail); ok {
		router.POST(issuing.WebhookPath, gin.WrapH(stripe.NewWebhookHandler(s.Purchases)))
	}
	var oauthPaths []string
	for _, route := range s.OAuth.Routes() {
		router.Handle(route.Method, route.Path, gin.WrapH(route.Handler))
		oauthPaths = append(oauthPaths, route.Path)
	}

	site, err := page.New(router, s.Auth, s.Submissions, s.BaseURL, s.DB.Now)
	if err != nil {
		return nil, nil, err
	}
	mountDashboard(site, s)
	router.NoRoute(func(c *gin.Context) {
		if strings.HasPrefix(c.Request.URL.Path+"/", "/v1/") {
			rest.NoRoute(c)
		} else {
			site.NotFound(c)
		}
	})

	originPolicy, err := httpserver.NewOriginPolicy(s.BaseURL, oauthPaths, s.Config.GetList("FF_ALLOWED_ORIGINS"))
	if err != nil {
		return nil, nil, err
	}
	return originPolicy.Wrap(router), site.ListPageRoutes(), nil
}

func mountDashboard(site *page.Site, s *Services) {
	signin.Mount(site, s.Auth)
	planning.Mount(site, s.Ledgers)
	imports.Mount(site, s.Ledgers, s.Importer)
	reviews.Mount(site, s.Ledgers, s.Reviews)
	banks.Mount(site, s.BankSync)
	cards.Pages{Ledgers: s.Ledgers}.Mount(site)
	shopping.Pages{Ledgers: s.Ledgers, Shops: s.Shops}.Mount(site)
	purchases.Mount(site, s.Purchases, s.Notifier)
	overview.Mount(site, s.Ledgers, s.Connections, s.Config.BaseURL)
	bookkeeping.Mount(site, s.Ledgers, s.Undo, s.AccountMerger)
	activity.Pages{Audit: s.Audit, Undo: s.Undo, Connections: s.Connections, Ledgers: s.Ledgers}.Mount(site)
	agents.Pages{
		BaseURL: s.Config.BaseURL, OAuth: s.OAuth, Connections: s.Connections, Ledgers: s.Ledgers, Executor: s.Executor, Purchases: s.Purchases,
		Policies: authorization.NewPolicies(s.Connections, s.Ledgers),
	}.Mount(site)
	settings.Mount(site, s.Auth, s.Ledgers)
}
