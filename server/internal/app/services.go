package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/access/submission"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuing"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/pipeline/handlers"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/server/internal/platform/config"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/safehttp"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/server/internal/platform/telemetry"
)

// Limits on outbound requests.
const (
	metadataTimeout        = 5 * time.Second // a user is waiting for the consent page
	bankTimeout            = 2 * time.Minute // a SimpleFIN server may query several banks before it responds
	shopTimeout            = 10 * time.Second
	notifyTimeout          = 5 * time.Second
	maxBankResponseBytes   = 32 << 20
	maxNotifyResponseBytes = 64 << 10
)

// Services contains the dependencies of the transports, jobs and commands.
type Services struct {
	Config  config.Config
	BaseURL *url.URL
	DB      *database.DB
	Keys    secret.Keys
	Monitor *telemetry.Monitor

	Users       *identity.Store
	Auth        *identity.Auth
	Submissions *submission.Store
	Connections *connection.Store
	Audit       *audit.Log
	OAuth       *oauth.Server
	// MetadataClient fetches the metadata documents of OAuth clients.
	MetadataClient *http.Client

	Ledgers       *ledger.Store
	Undo          *undo.Service
	Reviews       *review.Service
	ImportMemory  importer.MemoryBudget
	Importer      *importer.Importer
	AccountMerger *importer.AccountMerger
	BankSync      *banksync.Service

	Shops     *merchant.Service
	Purchases *purchase.Service
	Decider   *wallet.Decider
	Notifier  *purchase.Notifier

	Executor *pipeline.Executor
}

// newServices constructs every service. Each dependency is a local variable, so the compiler checks the order.
func newServices(cfg config.Config, baseURL *url.URL, db *database.DB, keys secret.Keys) (*Services, error) {
	outbound, err := safehttp.NewGuard(cfg.GetList("FF_OUTBOUND_ALLOW"))
	if err != nil {
		return nil, err
	}
	monitor := telemetry.New()

	hashCost := identity.DefaultHashCost
	if cfg.InsecurePasswordHashing {
		hashCost = identity.TestHashCost
	}
	users := identity.NewStore(db, hashCost, ledger.Create)
	auth := identity.NewAuth(users, baseURL, cfg.Getenv("FF_ACCESS_CODE"))
	connections := connection.NewStore(db)
	auditLog := audit.NewLog(db)
	metadataClient := outbound.Client(metadataTimeout, oauth.MaxBodyBytes)
	oauthServer := oauth.New(oauth.Config{BaseURL: baseURL, DB: db, MetadataClient: metadataClient, ConnectionScopes: connections.GetScopes})

	ledgers := newLedgerStore(db, keys)
	importMemory := importer.NewMemoryBudget(cfg.ObserveImportBytes)
	imports := importer.New(db, ledgers, keys, importMemory, banksync.LoadCoverage)
	undoService := newUndoService(db, ledgers, imports)
	accountMerger := importer.NewAccountMerger(imports, undoService)
	bankSync := &banksync.Service{
		DB: db, Ledgers: ledgers, Importer: imports, Memory: importMemory, Keys: keys,
		Client: simplefin.Client{HTTP: outbound.Client(bankTimeout, maxBankResponseBytes)},
	}

	rails, err := newRails(cfg, db)
	if err != nil {
		return nil, err
	}
	shops := merchant.NewService(db, keys, ucp.Client{HTTP: outbound.Client(shopTimeout, ucp.MaxResponseBytes), ProfileURL: cfg.BaseURL + ucp.ProfilePath})
	purchases := &purchase.Service{
		DB: db, Ledger: ledgers, Checkout: shops, Keys: keys, BaseURL: cfg.BaseURL, Rails: rails, WaitTimeout: 5 * time.Second, WorkerCount: 8,
	}
	decider := &wallet.Decider{DB: db, Ledgers: ledgers, Mode: rails[0].Name()}
	notifier := &purchase.Notifier{DB: db, Keys: keys, BaseURL: cfg.BaseURL, Client: outbound.Client(notifyTimeout, maxNotifyResponseBytes)}

	verifyToken := func(ctx context.Context, token, resource string) (string, error) {
		return oauthServer.VerifyAccessToken(ctx, token, oauth.Resource(resource))
	}
	executor := pipeline.New(db, ledgers, connections, auditLog, verifyToken, monitor.ObserveCall)
	reviews := newReviewService()
	handlers.BindAll(executor, ledgers, imports, reviews, shops, decider, purchases)

	return &Services{
		Config: cfg, BaseURL: baseURL, DB: db, Keys: keys, Monitor: monitor,
		Users: users, Auth: auth, Submissions: submission.NewStore(db, keys), Connections: connections, Audit: auditLog, OAuth: oauthServer, MetadataClient: metadataClient,
		Ledgers: ledgers, Undo: undoService, Reviews: reviews, ImportMemory: importMemory, Importer: imports, AccountMerger: accountMerger, BankSync: bankSync,
		Shops: shops, Purchases: purchases, Decider: decider, Notifier: notifier, Executor: executor,
	}, nil
}

// newRails returns the rail for new purchases first: Stripe if FF_STRIPE_KEY is set, and otherwise the simulator.
// The simulator is always included, to settle its existing purchases.
func newRails(cfg config.Config, db *database.DB) ([]rail.Rail, error) {
	simulator, err := rail.NewSimulator(db).WithFaults(cfg.GetList("FF_SIMULATOR_FAULTS"))
	if err != nil {
		return nil, fmt.Errorf("FF_SIMULATOR_FAULTS: %w", err)
	}
	settings := issuing.Config{
		Key:              cfg.Getenv("FF_STRIPE_KEY"),
		WebhookSecrets:   cfg.GetList("FF_STRIPE_WEBHOOK_SECRET"),
		FinancialAccount: cfg.Getenv("FF_STRIPE_FINANCIAL_ACCOUNT"),
		URL:              cfg.Getenv("FF_STRIPE_API_URL"),
	}
	if settings.Key == "" {
		if len(settings.WebhookSecrets) > 0 || settings.FinancialAccount != "" || settings.URL != "" {
			return nil, errors.New("the Stripe settings need FF_STRIPE_KEY: set it, or remove them to use the simulator")
		}
		return []rail.Rail{simulator}, nil
	}
	stripe, err := issuing.New(db, settings)
	if err != nil {
		return nil, fmt.Errorf("FF_STRIPE_KEY and FF_STRIPE_API_URL: %w", err)
	}
	return []rail.Rail{stripe, simulator}, nil
}
