package ledger

import (
	"crypto/rand"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/timezone"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// View is a ledger as visible to one Viewer, within one transaction. Excluded items are absent, and their ids are not found.
// Hidden fields are present, because the pipeline removes them: code that filters, groups or sorts by a field must check
// Privacy.Hides first.
type View struct {
	Viewer
	// DB is the view's transaction, for the caller's own tables. It must not be used for the ledger's.
	DB database.UserTx
	// Rates is the user's exchange rates.
	Rates *exchangerate.Table

	Metadata        MetadataService
	Totals          TotalsService
	AccountBalances BalanceService
	Batches         BatchService
	Merges          MergeService
	Disclosure      DisclosureService

	store    *Store
	tx       *gorm.DB
	snapshot *metadataSnapshot
	// staging is the unpublished batch that this view writes to and can read, or nil.
	staging *Batch

	// authorizedMoves are the moves that the Authorizer has allowed in this transaction.
	authorizedMoves map[Move]bool
	// deletedRows are the rows that this view deleted, by id. Inserting one again is checked as an edit.
	deletedRows map[string]*Transaction
	// isPublishing indicates that the view publishes a batch.
	isPublishing bool
	// memoized contains the results of Memoize. It is nil in a view that can write.
	memoized map[string]any

	num      int64
	currency money.Currency
	timeZone string
	isDemo   bool
}

// Each service is one job of a View, and applies the same exclusions in the same transaction.
type (
	// MetadataService creates, updates and deletes accounts and categories.
	MetadataService struct{ view *View }
	// TotalsService reads and maintains the stored monthly totals.
	TotalsService struct{ view *View }
	// BalanceService records balance snapshots and computes balances from them.
	BalanceService struct{ view *View }
	// BatchService manages published batches and the rows that belong to them.
	BatchService struct{ view *View }
	// MergeService merges accounts, and undoes merges.
	MergeService struct{ view *View }
	// DisclosureService checks writes against the exclusions of the user's connections.
	DisclosureService struct{ view *View }
)

func newView(store *Store, tx *gorm.DB, viewer Viewer) *View {
	v := &View{
		Viewer: viewer, DB: database.NewUserTx(tx, viewer.UserID), store: store, tx: tx,
		authorizedMoves: map[Move]bool{}, deletedRows: map[string]*Transaction{},
	}
	v.Metadata = MetadataService{v}
	v.Totals = TotalsService{v}
	v.AccountBalances = BalanceService{v}
	v.Batches = BatchService{v}
	v.Merges = MergeService{v}
	v.Disclosure = DisclosureService{v}
	return v
}

// newOwnerView returns a view of the same ledger and transaction with no exclusions and no staged batch.
func (v *View) newOwnerView() *View {
	owner := newView(v.store, v.tx, Owner(v.UserID))
	owner.snapshot = v.snapshot
	owner.num = v.num
	owner.isDemo = v.isDemo
	return owner
}

// refresh reloads the user's settings, and the metadata snapshot if its revision has changed.
func (v *View) refresh() error {
	var revision string
	err := v.tx.Raw(`
		SELECT l.num, l.revision, u.currency, u.time_zone, u.is_demo
		FROM ledgers l JOIN users u ON u.id = l.user_id WHERE l.user_id = ?`, v.UserID).
		Row().Scan(&v.num, &revision, &v.currency, &v.timeZone, &v.isDemo)
	if database.IsNotFound(err) {
		return api.NotFound("user")
	}
	if err != nil {
		return err
	}
	if cached, ok := v.store.snapshots.Get(v.num); ok && cached.revision == revision {
		v.snapshot = cached
		return nil
	}
	if v.snapshot, err = loadMetadataSnapshot(v.tx, v.UserID, revision); err != nil {
		return err
	}
	v.store.snapshots.Add(v.num, v.snapshot)
	return nil
}

// invalidateMetadata must follow every write to accounts, categories or batches. The revision is random, so a revision that was
// rolled back is never reused.
func (v *View) invalidateMetadata() error {
	if err := v.tx.Exec("UPDATE ledgers SET revision = ? WHERE num = ?", rand.Text(), v.num).Error; err != nil {
		return err
	}
	// A change cursor is valid only within one revision, and the entries may name a deleted account's merchants.
	if err := v.tx.Exec("DELETE FROM merchant_changes WHERE ledger_num = ?", v.num).Error; err != nil {
		return err
	}
	return v.refresh()
}

// WithSavepoint runs fn in a savepoint. If fn fails, only its own writes are rolled back.
func (v *View) WithSavepoint(fn func() error) error {
	before := v.snapshot
	err := v.tx.Transaction(func(*gorm.DB) error { return fn() })
	if err != nil {
		v.snapshot = before
		v.Rates = exchangerate.NewTable(v.DB, v.currency)
	}
	return err
}

// IsDemo reports whether this is the sample household.
func (v *View) IsDemo() bool { return v.isDemo }

// Currency returns the currency of totals: that of the visible accounts if they all have the same, ignoring test accounts, and
// otherwise the user's.
func (v *View) Currency() money.Currency {
	accounts := slices.DeleteFunc(v.Accounts(), func(a *Account) bool { return a.Provider == TestPurchasesProvider })
	if len(accounts) == 0 || slices.ContainsFunc(accounts, func(a *Account) bool { return a.Currency != accounts[0].Currency }) {
		return v.currency
	}
	return accounts[0].Currency
}

// Now returns the current time in the user's time zone.
func (v *View) Now() time.Time { return v.tx.NowFunc().In(timezone.Load(v.timeZone)) }

// Today returns the current date in the user's time zone.
func (v *View) Today() money.Date { return money.DateOf(v.Now()) }

func (v *View) getStagingBatchNum() int64 {
	if v.staging == nil {
		return 0
	}
	return v.staging.Num
}

func (v *View) isAccountVisible(a *Account) bool {
	return a != nil && (a.BatchNum == 0 || a.BatchNum == v.getStagingBatchNum()) && !slices.Contains(v.Privacy.ExcludedAccounts, a.ID)
}

// isCategoryVisible reports whether the view includes c. Nil is uncategorized.
func (v *View) isCategoryVisible(c *Category) bool {
	if c == nil {
		return !v.Privacy.HidesUncategorized()
	}
	excluded := v.Privacy.ExcludedCategories
	return (c.BatchNum == 0 || c.BatchNum == v.getStagingBatchNum()) && !slices.Contains(excluded, c.ID) && !slices.Contains(excluded, c.ParentID)
}

// ListExcludedIDs returns the ids of the accounts and categories that the view excludes.
func (v *View) ListExcludedIDs() []string {
	var ids []string
	for _, a := range v.snapshot.accounts {
		if !v.isAccountVisible(a) {
			ids = append(ids, a.ID)
		}
	}
	for _, c := range v.snapshot.categories {
		if !v.isCategoryVisible(c) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// requireUnfilteredView returns an error if the view has exclusions or an import is staging rows. Call it before a write that can
// affect any row.
func (v *View) requireUnfilteredView() error {
	if v.Privacy.HasExclusions() {
		return api.HiddenDataError()
	}
	if v.snapshot.hasStagingBatch {
		return newImportRunningError()
	}
	return nil
}
