package app

import (
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

// newLedgerStore returns the ledger store, with the hooks of every package that references a category or an account.
func newLedgerStore(db *database.DB, keys secret.Keys) *ledger.Store {
	return ledger.NewStore(db, keys, authorization.WriteAuthorizer{}, ledger.Hooks{
		CategoryRemoved: []ledger.Hook[ledger.Category]{budget.CategoryRemoved, recurring.CategoryRemoved, categorize.MoveRules},
		AccountRemoved: []ledger.Hook[ledger.Account]{
			goal.AccountRemoved, recurring.AccountRemoved, networth.AccountRemoved, banksync.MoveFeed, wallet.FollowMerge, purchase.FollowAccount,
		},
	})
}

// newUndoService returns the undo service, with one restorer for each kind of change.
func newUndoService(db *database.DB, ledgers *ledger.Store, imports *importer.Importer) *undo.Service {
	categoryRestorer := ledger.CategoryRestorer(budget.UsesCategory, categorize.UsesCategory, recurring.UsesCategory)
	return undo.New(db, ledgers, map[string]ledger.Restorer{ledger.KindCategory: categoryRestorer},
		imports.Restorers(), categorize.Restorers(), budget.Restorers(), goal.Restorers(), recurring.Restorers(), review.Restorers())
}
