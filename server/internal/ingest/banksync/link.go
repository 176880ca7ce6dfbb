// Package banksync keeps accounts up to date from SimpleFIN servers. It decides
// what to fetch and when; the importer decides which of the rows are new.
package banksync

import (
	"context"
	"net/url"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

const (
	sealPurpose = "bank links"
	maxLinks    = 20
)

// Link is one access URL, which may reach several banks.
type Link struct {
	ID          string
	UserID      string
	SealedURL   string
	Host        string
	CreatedAt   time.Time
	SuspendedAt *time.Time
	SyncError
	FetchedAt    *time.Time
	NextSyncAt   *time.Time
	BusyUntil    time.Time
	QuotaSpentTo time.Time

	Feeds []*Feed `gorm:"-"`
}

// TableName implements gorm's Tabler.
func (Link) TableName() string { return "bank_links" }

// SyncError is the last error of a link or a feed. The zero value means no error.
type SyncError struct {
	ErrorCode    simplefin.Code
	ErrorMessage string
}

func newSyncError(problem *simplefin.Problem) SyncError {
	if problem == nil {
		return SyncError{}
	}
	return SyncError{problem.Code, problem.Message}
}

func (t SyncError) hasFailed() bool { return t.ErrorCode != "" && t.ErrorCode != simplefin.CodeNotice }

// Service implements the operations on links that need the network or the secret.
type Service struct {
	DB       *database.DB
	Ledgers  *ledger.Store
	Importer *importer.Importer
	Memory   importer.MemoryBudget
	Keys     secret.Keys
	Client   simplefin.Client
}

// ListLinks returns the user's links, oldest first, with all their feeds. It does not filter them for a connection; listVisibleLinks
// does.
func ListLinks(v *ledger.View) (links []*Link, err error) {
	if err := v.DB.UserQuery().Order("created_at, id").Find(&links).Error; err != nil || len(links) == 0 {
		return nil, err
	}
	var feeds []*Feed
	err = v.DB.Tx().Order("institution, name, id").Find(&feeds, "link_id IN (SELECT id FROM bank_links WHERE user_id = ?)", v.UserID).Error
	for _, link := range links {
		for _, feed := range feeds {
			if feed.LinkID == link.ID {
				link.Feeds = append(link.Feeds, feed)
			}
		}
	}
	return links, err
}

// GetLink returns the user's link with id, with its feeds.
func GetLink(v *ledger.View, id string) (*Link, error) {
	links, err := ListLinks(v)
	if err != nil {
		return nil, err
	}
	for _, link := range links {
		if link.ID == id {
			return link, nil
		}
	}
	return nil, api.NotFound("bank link")
}

// Connect claims setupToken, lists its accounts and returns the link's id. If linkID is set, it replaces that link's access URL,
// and the feeds retain their accounts.
func (s *Service) Connect(ctx context.Context, userID, linkID, setupToken string) (string, error) {
	// A token can be claimed once, so validation comes first, and the later steps ignore cancellation of ctx.
	err := s.Ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		if linkID != "" {
			_, err := getNonSampleLink(v, linkID)
			return err
		}
		links, err := ListLinks(v)
		if len(links) >= maxLinks {
			return api.Errorf(api.CodeTooLarge, "A user can have at most %d bank links. Remove one first.", maxLinks)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	accessURL, err := s.Client.Claim(ctx, setupToken)
	if err != nil {
		return "", api.Invalid("token", "%v", err)
	}
	parsedURL, _ := url.Parse(accessURL) // Claim has parsed it
	link := &Link{ID: linkID, UserID: userID, SealedURL: s.Keys.Seal(sealPurpose, accessURL), Host: parsedURL.Host, BusyUntil: s.DB.Now(), QuotaSpentTo: s.DB.Now()}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		if linkID != "" {
			return tx.Select("sealed_url", "host", "quota_spent_to", "suspended_at").Updates(link).Error
		}
		link.ID = database.NewID()
		return tx.Create(link).Error
	})
	if err != nil {
		return "", err
	}
	return link.ID, s.SyncNow(ctx, userID, link.ID)
}

// Resume enables a link that a restore suspended.
func Resume(v *ledger.View, id string) error {
	if _, err := GetLink(v, id); err != nil {
		return err
	}
	return v.DB.Tx().Exec("UPDATE bank_links SET suspended_at = NULL, next_sync_at = ? WHERE id = ?", v.DB.Tx().NowFunc(), id).Error
}

// Remove deletes a link and its access URL, and retains its accounts and their rows.
func Remove(v *ledger.View, id string) error {
	link, err := GetLink(v, id)
	if err != nil {
		return err
	}
	for _, feed := range link.Feeds {
		if err := feed.detach(v); err != nil {
			return err
		}
	}
	return v.DB.Tx().Delete(link).Error
}
