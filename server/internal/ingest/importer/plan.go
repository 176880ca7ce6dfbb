package importer

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	maxSampleRows    = 8
	maxReportedLines = 20
)

// plan describes the changes of an import. Computing it changes nothing, so it also serves as the dry run.
type plan struct {
	userID       string
	source       ledger.Source
	isFromApp    bool
	first, last  money.Date
	firstPosted  money.Date
	accountPlans []*accountPlan

	loader           *candidateLoader
	classifier       *categorize.Classifier
	categories       map[statement.Category]*ledger.Category
	systemCategories transfer.SystemCategories
	// hashAccountNumber is Importer.hashAccountNumber for the plan's user.
	hashAccountNumber func(number string) (externalID, mask string)
	reversal          reversal
	// accountMasks are the last four digits of the user's account numbers.
	accountMasks map[string]bool
}

// accountPlan is the part of a plan for one account.
type accountPlan struct {
	*statement.Account
	account *ledger.Account // without an id until it is created
	isNew   bool
	// externalID and mask come from the file's account number.
	externalID, mask string
	snapshots        []ledger.BalanceSnapshot

	actions            []rowAction // one for each row
	matches            []rowMatch
	updatedRows        map[string]*statement.Row // by the id of the ledger's row
	obsoleteIDs        []string                  // pending or corrected rows to delete
	possibleDuplicates []dedupe.PossibleDuplicate
	// reservedIDs contains the ids of the added rows among possibleDuplicates.
	reservedIDs     map[*statement.Row]string
	statedBalances  []reconcile.StatedBalance
	dateShifts      []reconcile.DateShift
	cancelledHashes []string
	// tombstoneMatches are the rows that matched a deleted transaction under new values or from a new source.
	tombstoneMatches []rowMatch
	inheritances     map[*statement.Row]dedupe.Inheritance
	counts           api.ImportCounts
	net              int64
}

// rowMatch maps an incoming row to an existing row.
type rowMatch struct {
	index      int32
	existingID uuid.UUID
}

// rowAction is the action for an incoming row.
type rowAction uint8

const (
	actionAdd rowAction = iota
	actionSkipDuplicate
	actionUpdate
	// actionSkipDeleted is for a row that matched a tombstone.
	actionSkipDeleted
	// actionDefer is for a feed's row that its next request returns again.
	actionDefer
)

func (im *Importer) newPlan(v *ledger.View, source ledger.Source, accounts ...*statement.Account) *plan {
	p := &plan{userID: v.UserID, source: source}
	p.hashAccountNumber = func(number string) (externalID, mask string) { return im.hashAccountNumber(p.userID, number) }
	for _, account := range accounts {
		for i := range account.Rows {
			date := account.Rows[i].Date
			p.first, p.last = min(cmp.Or(p.first, date), date), max(p.last, date)
			if !account.Rows[i].Pending {
				p.firstPosted = min(cmp.Or(p.firstPosted, date), date)
			}
		}
	}
	return p
}

func (im *Importer) planFile(v *ledger.View, file *statement.File, options Options) (*plan, error) {
	if err := options.validate(file); err != nil {
		return nil, err
	}
	if uuid.Validate(options.Account) == nil { // an id, which is never the name for a new account
		if _, err := v.Account(options.Account); err != nil {
			return nil, err
		}
	}
	p := im.newPlan(v, ledger.FromImport, file.Accounts...)
	p.isFromApp = file.FromApp
	first, last := p.first, p.last
	for _, source := range file.Accounts {
		for _, row := range source.Cancelled {
			first = min(cmp.Or(first, row.Date), cmp.Or(row.Date, first))
			last = max(last, row.Date)
		}
	}
	if slices.ContainsFunc(file.Accounts, func(a *statement.Account) bool { return len(listStableCorrectedIDs(a)) > 0 }) {
		first, last = money.MinDate, money.MaxDate // a correction does not state the date of its row
	}
	if err := im.initCandidateLoader(v, p, hashLayout(file), first, last); err != nil {
		return nil, err
	}
	for _, source := range file.Accounts {
		source.SetDefaultDate(cmp.Or(options.AsOf, v.Today()))
		account, err := im.resolveAccount(v, p, file, source, options)
		if err != nil {
			return nil, err
		}
		if index := slices.IndexFunc(p.accountPlans, func(other *accountPlan) bool { return other.account == account }); index >= 0 {
			same := p.accountPlans[index]
			same.Rows = slices.Concat(same.Rows, source.Rows)
			same.Corrected = slices.Concat(same.Corrected, source.Corrected)
			same.Cancelled = slices.Concat(same.Cancelled, source.Cancelled)
			same.Periods = slices.Concat(same.Periods, source.Periods)
			same.statedBalances = nil // each part states the balance of only its own rows
			continue
		}
		updateWalletBalance(source)
		if options.OpeningBalance != "" {
			if err := applyBalanceCheck(source, account, options); err != nil {
				return nil, err
			}
		}
		next := &accountPlan{Account: new(*source), account: account, isNew: account.ID == "", statedBalances: listReconcilableBalances(source, account.Currency)}
		next.externalID, next.mask = im.hashAccountNumber(v.UserID, source.BankID)
		p.accountPlans = append(p.accountPlans, next)
	}
	p.maskRows(v)
	for _, accountPlan := range p.accountPlans {
		if err := accountPlan.matchRows(p.loader, nil); err != nil {
			return nil, err
		}
	}
	if options.Balance == "" {
		return p, nil
	}
	only := p.accountPlans[0]
	minor, err := api.ParseAmount("balance", options.Balance, only.account.Currency)
	only.snapshots = append(only.snapshots, ledger.BalanceSnapshot{Date: cmp.Or(options.AsOf, v.Today()), Amount: minor})
	return p, err
}

// initCandidateLoader sets p.loader, for incoming rows with layout that are dated from first to last.
func (im *Importer) initCandidateLoader(v *ledger.View, p *plan, layout string, first, last money.Date) (err error) {
	if p.loader, err = newCandidateLoader(v, p.source, layout, first, last); err != nil {
		return err
	}
	if p.loader.privacySettings, err = v.Disclosure.ListPrivacySettings(); err != nil {
		return err
	}
	p.loader.feedCoverage, err = im.loadFeedCoverage(v)
	return err
}

// validate checks the options against file, and normalizes Currency.
func (c *Options) validate(file *statement.File) error {
	if c.Currency != "" {
		currency, err := money.ParseCurrency(c.Currency)
		c.Currency = string(currency)
		if err != nil {
			return api.Invalid("currency", "%v.", err)
		}
	}
	if _, err := money.ParseDate(string(c.AsOf)); err != nil && c.AsOf != "" {
		return api.Invalid("as_of", "%v.", err)
	}
	switch {
	case c.Type != "" && !slices.Contains(ledger.AccountTypes, c.Type):
		return api.Invalid("type", "The account type must be one of %v.", ledger.AccountTypes)
	case c.AsOf != "" && c.Balance == "" && !slices.ContainsFunc(file.Accounts, func(a *statement.Account) bool { return len(a.Holdings) > 0 }):
		return api.Invalid("as_of", "A date for the balance needs a balance.")
	case (c.OpeningBalance == "") != (c.ClosingBalance == ""):
		return api.Invalid("closing_balance", "Give both the opening and the closing balance, or neither.")
	case c.OpeningBalance != "" && len(file.Accounts) != 1:
		return api.Invalid("opening_balance", "An opening balance is for one account, and the file has rows of %d.", len(file.Accounts))
	case c.Balance != "" && len(file.Accounts) != 1:
		return api.Invalid("balance", "A balance is for one account, and the file has rows of %d.", len(file.Accounts))
	case len(file.Accounts) == 1 && c.Currency != "" && !hasCompatibleCurrency(&ledger.Account{Currency: money.Currency(c.Currency)}, file.Accounts[0]):
		return api.Invalid("currency", "The file says that it is in %s, not %s.", file.Accounts[0].Currency, c.Currency)
	}
	return nil
}

func (im *Importer) planFeed(v *ledger.View, feed Feed) (*plan, error) {
	account, err := v.Account(feed.AccountID)
	if err != nil {
		return nil, err
	}
	p := im.newPlan(v, ledger.FromBankSync, feed.Statement)
	if err := im.initCandidateLoader(v, p, "", min(feed.From, cmp.Or(p.first, feed.From)), max(feed.To, p.last)); err != nil {
		return nil, err
	}
	p.accountPlans = []*accountPlan{{Account: feed.Statement, account: account}}
	if account.Type != ledger.Investment { // its balance changes with prices
		p.accountPlans[0].statedBalances = listReconcilableBalances(feed.Statement, account.Currency)
	}
	p.maskRows(v)
	return p, p.accountPlans[0].matchRows(p.loader, &feed.FeedRequest)
}

// countSharedRows returns the number of rows of source that account contains or that were deleted from it, or zero unless they are
// most of those in its period. Two distinct accounts can have a few equal rows.
func (p *plan) countSharedRows(source *statement.Account, account *ledger.Account) (int, error) {
	incoming, err := newEntries(source.Rows, account.Currency)
	if err != nil {
		return 0, err
	}
	existing, err := p.loader.loadCandidates(account, incoming)
	if err != nil {
		return 0, err
	}
	if err := p.loader.addTombstones(existing, &accountPlan{Account: source, account: account}, incoming); err != nil || len(existing.Entries) == 0 {
		return 0, err
	}
	if m := dedupe.Match(&existing.Candidates, incoming, nil, newNameParser()); m.IsMostlyMatched() {
		return m.MatchCount, nil
	}
	return 0, nil
}

func (p *plan) sumCounts() (total api.ImportCounts) {
	for _, accountPlan := range p.accountPlans {
		total.Added += accountPlan.counts.Added
		total.Duplicates += accountPlan.counts.Duplicates
		total.PreviouslyDeleted += accountPlan.counts.PreviouslyDeleted
		total.Updated += accountPlan.counts.Updated
	}
	return total
}

// toMinorUnits converts an amount that matchRows has validated.
func (accountPlan *accountPlan) toMinorUnits(amount statement.Amount) int64 {
	minor, _ := amount.Minor(accountPlan.account.Currency)
	return minor
}
