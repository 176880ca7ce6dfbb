package banksync

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

var errSample = api.Errorf(api.CodeConflict, "This is the demo's sample link. It reaches no bank, so it can only be removed.")

// IsSample reports whether l is the demo's link, which has no access URL.
func (l *Link) IsSample() bool { return l.SealedURL == "" }

func (l *Link) getProvider() string {
	if l.IsSample() {
		return "sample"
	}
	return "simplefin"
}

// AddSample links the demo's accounts to a sample link that synced just now and never syncs again.
func AddSample(v *ledger.View, accounts ...*ledger.Account) error {
	now := v.DB.Tx().NowFunc()
	link := &Link{ID: database.NewID(), UserID: v.UserID, FetchedAt: &now, BusyUntil: now, QuotaSpentTo: now}
	if err := v.DB.Tx().Create(link).Error; err != nil {
		return err
	}
	for _, account := range accounts {
		feed := &Feed{ID: database.NewID(), LinkID: link.ID, Name: account.Name, Institution: account.Institution, Currency: account.Currency}
		if err := feed.attach(v, link, Assignment{AccountID: account.ID}); err != nil {
			return err
		}
		if err := v.DB.Tx().Model(feed).Update("last_synced_at", now).Error; err != nil {
			return err
		}
	}
	return nil
}

// getNonSampleLink is GetLink, but returns errSample for the demo's link.
func getNonSampleLink(v *ledger.View, id string) (*Link, error) {
	link, err := GetLink(v, id)
	if err == nil && link.IsSample() {
		return nil, errSample
	}
	return link, err
}
