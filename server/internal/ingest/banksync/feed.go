package banksync

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// maxFeeds equals the maximum number of accounts in a ledger.
const maxFeeds = 500

// Feed is one account at a bank. Only its name is stored until the user assigns it to a ledger account.
type Feed struct {
	ID          string
	LinkID      string
	SealedKey   string
	Name        string
	Institution string
	// Currency is empty for miles and points, which cannot be synced.
	Currency  money.Currency
	AccountID *string
	// WasAssigned indicates that the feed has or had an account.
	WasAssigned bool
	Progress

	key simplefin.AccountKey
	// remoteAccount is the feed's account in the latest response, or nil if that omitted it.
	remoteAccount *simplefin.Account
}

// Progress is the sync state of a feed for its current account.
type Progress struct {
	SyncError
	LastSyncedAt *time.Time
	// Rows have been fetched from CoveredFrom to the last sync, and are required back to WantedFrom.
	CoveredFrom, WantedFrom money.Date
}

// TableName implements gorm's Tabler.
func (Feed) TableName() string { return "bank_feeds" }

// isAssignedTo reports whether f.AccountID equals accountID, where nil means no account.
func (f *Feed) isAssignedTo(accountID *string) bool {
	return f.AccountID == accountID || f.AccountID != nil && accountID != nil && *f.AccountID == *accountID
}

// IsBackfilling reports whether older rows are still to be fetched.
func (f *Feed) IsBackfilling() bool {
	return f.AccountID != nil && f.CoveredFrom > f.WantedFrom && !f.hasFailed()
}

// LoadCoverage returns the dates that each of the user's feeds has fetched, by account id.
func LoadCoverage(v *ledger.View) (map[string]dedupe.FeedCoverage, error) {
	var feeds []Feed
	err := v.DB.Tx().Where("account_id IS NOT NULL AND link_id IN (SELECT id FROM bank_links WHERE user_id = ?)", v.UserID).Find(&feeds).Error
	coverage := map[string]dedupe.FeedCoverage{}
	for _, feed := range feeds {
		var fetched dedupe.FeedCoverage
		if feed.LastSyncedAt != nil {
			fetched = dedupe.FeedCoverage{GapFrom: feed.WantedFrom, From: feed.CoveredFrom, To: money.DateOf(*feed.LastSyncedAt)}
		}
		coverage[*feed.AccountID] = fetched
	}
	return coverage, err
}

// matchFeeds matches each account of reply with its feed, and adds feeds for new accounts. A new token or login can change every
// id, so an unknown account replaces a missing feed if it is the only one with that name and bank.
func (s *Service) matchFeeds(link *Link, reply *simplefin.Response) {
	byKey := map[simplefin.AccountKey]*Feed{}
	for _, feed := range link.Feeds {
		if plain, err := s.Keys.Open(sealPurpose, feed.SealedKey); err == nil && json.Unmarshal([]byte(plain), &feed.key) == nil {
			byKey[feed.key] = feed
		}
		feed.remoteAccount = nil
	}
	var unknown []*Feed
	for i := range reply.Accounts[:min(len(reply.Accounts), maxFeeds)] {
		account := &reply.Accounts[i]
		feed := byKey[account.Key]
		if feed == nil {
			feed = &Feed{ID: database.NewID(), LinkID: link.ID, key: account.Key}
			feed.Currency, _ = money.ParseCurrency(account.Currency)
			byKey[account.Key] = feed
			unknown = append(unknown, feed)
		}
		feed.Name = account.Name
		feed.Institution = account.Institution
		feed.remoteAccount = account
	}
	for _, found := range unknown {
		plain, _ := json.Marshal(found.key) // two strings
		found.SealedKey = s.Keys.Seal(sealPurpose, string(plain))
		isDifferent := func(f *Feed) bool {
			return f.Name != found.Name || f.Institution != found.Institution || f.Currency != found.Currency
		}
		missing := slices.DeleteFunc(slices.Clone(link.Feeds), func(f *Feed) bool { return f.remoteAccount != nil || isDifferent(f) })
		switch {
		case len(missing) == 1 && len(slices.DeleteFunc(slices.Clone(unknown), isDifferent)) == 1:
			missing[0].SealedKey = found.SealedKey
			missing[0].key = found.key
			missing[0].remoteAccount = found.remoteAccount
		case len(link.Feeds) < maxFeeds:
			link.Feeds = append(link.Feeds, found)
		}
	}
}

// Assignment is the destination of a feed's rows: an existing account, a new account, or none if both fields are empty.
type Assignment struct {
	AccountID string
	NewType   ledger.AccountType
}

// Assign assigns the feeds of a link to accounts. assignments is keyed by feed id, which is also the field that an error names.
func Assign(v *ledger.View, linkID string, assignments map[string]Assignment) error {
	link, err := getNonSampleLink(v, linkID)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(link.Feeds, func(f *Feed) bool {
		assignment, given := assignments[f.ID]
		return !given || f.AccountID == nil && assignment == Assignment{} || f.isAssignedTo(&assignment.AccountID)
	})
	// All feeds are detached first, so that two feeds can swap accounts.
	for _, feed := range changed {
		if err := feed.detach(v); err != nil {
			return err
		}
	}
	for _, feed := range changed {
		if err := feed.attach(v, link, assignments[feed.ID]); err != nil {
			return err
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return v.DB.Tx().Exec("UPDATE bank_links SET next_sync_at = ? WHERE id = ?", v.DB.Tx().NowFunc(), linkID).Error
}

func (f *Feed) detach(v *ledger.View) error {
	if f.AccountID == nil {
		return nil
	}
	stored, err := v.Account(*f.AccountID)
	if err != nil {
		return err
	}
	account := *stored
	account.BankLinkID, account.Provider = "", ""
	if err := v.Metadata.UpdateAccount(account); err != nil {
		return err
	}
	return f.resetProgress(v, nil)
}

// resetProgress assigns f to accountID, with no history fetched.
func (f *Feed) resetProgress(v *ledger.View, accountID *string) error {
	f.AccountID = accountID
	f.Progress = Progress{}
	return v.DB.Tx().Save(f).Error
}

var lastFourDigitsPattern = regexp.MustCompile(`(\d{4})\D*$`)

func (f *Feed) attach(v *ledger.View, link *Link, assignment Assignment) (err error) {
	var stored *ledger.Account
	switch {
	case assignment == Assignment{}:
		return nil
	case f.Currency == "":
		return api.Invalid(f.ID, "This account holds miles or points, which a ledger cannot.")
	case assignment.AccountID != "":
		stored, err = v.Account(assignment.AccountID)
	default:
		// The bank's name for the account often contains the institution and the mask, which can be hidden while a name cannot.
		stored, err = v.Metadata.CreateAccount(ledger.Account{Name: importer.GenerateAccountName(v, assignment.NewType), Type: assignment.NewType, Currency: f.Currency})
	}
	switch {
	case err != nil:
		return err
	case stored.Currency != f.Currency:
		return api.Invalid(f.ID, "The bank keeps this account in %s, and %s is in %s.", f.Currency, stored.Name, stored.Currency)
	case stored.BankLinkID != "":
		return api.Invalid(f.ID, "%s already syncs from another bank account.", stored.Name)
	}
	if err := v.Disclosure.AuthorizeBankHistory(stored); err != nil {
		return err
	}
	if f.WasAssigned {
		if err := v.Disclosure.AuthorizeReimport(stored); err != nil {
			return err
		}
	}
	f.WasAssigned = true
	account := *stored
	account.BankLinkID = link.ID
	account.Provider = link.getProvider()
	account.Institution = cmp.Or(stored.Institution, f.Institution)
	if digits := lastFourDigitsPattern.FindStringSubmatch(f.Name); digits != nil {
		account.Mask = cmp.Or(account.Mask, digits[1])
	}
	if err := v.Metadata.UpdateAccount(account); err != nil {
		return err
	}
	return f.resetProgress(v, &account.ID)
}

// MoveFeed assigns the feed of removed to into or, if into already has a feed, to no account.
func MoveFeed(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil || into.BankLinkID != "" {
		return v.DB.Tx().Exec("UPDATE bank_feeds SET account_id = NULL WHERE account_id = ?", removed.ID).Error
	}
	return v.DB.Tx().Exec("UPDATE bank_feeds SET account_id = ? WHERE account_id = ?", into.ID, removed.ID).Error
}
