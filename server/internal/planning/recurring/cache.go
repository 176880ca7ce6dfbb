package recurring

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
)

// cachedDetection is the result of the last detection for one user, date and privacy setting.
type cachedDetection struct {
	cursor ledger.ChangeCursor
	// detected has the streams of each merchant separately, so that one merchant's can be replaced.
	detected []Stream
	result   detectionResult
}

// detectionResult contains the detected streams and the recent payments that belong to none of them.
type detectionResult struct {
	streams   []Stream
	unmatched []Payment
	// coverages is not cached, because a statement can extend it without adding a row.
	coverages map[string]Coverage
}

// loadStreams returns the detected streams of v, without due dates. It reuses the cached result and reloads only the merchants
// that changed. Every call queries the change log, so no replica returns a stale result.
func loadStreams(v *ledger.View) (detectionResult, error) {
	cacheKey := fmt.Sprintf("recurring %s %#v", v.Today(), v.Privacy)
	cached := v.GetDerived[cachedDetection](cacheKey)
	cursor, changes, isComplete, err := v.ChangedSince(cached.cursor)
	if err != nil || isComplete && len(changes) == 0 {
		return cached.result, err
	}

	updated := cachedDetection{cursor: cursor}
	// No filter selects the splits whose first line is uncategorized, so that case needs a full detection.
	if !isComplete || newFieldMask(v).merchants && slices.ContainsFunc(changes, func(t ledger.ChangeKey) bool { return t.CategoryID == "" }) {
		updated.detected, err = detectMatching(v, ledger.Filter{})
	} else {
		updated.detected, err = updateStreams(v, slices.Clone(cached.detected), changes)
	}
	if err != nil {
		return detectionResult{}, err
	}
	if updated.result, err = joinRecentPayments(v, updated.detected); err != nil {
		return detectionResult{}, err
	}
	v.PutDerived(cacheKey, updated)
	return updated.result, nil
}

// updateStreams detects again the streams of the merchants in changes or, if merchants are hidden, of their categories.
func updateStreams(v *ledger.View, streams []Stream, changes []ledger.ChangeKey) ([]Stream, error) {
	byCategory := newFieldMask(v).merchants
	done := map[string]bool{}
	for _, change := range changes {
		key := change.Merchant
		filter := ledger.Filter{WholeMerchant: &change.Merchant}
		isAffected := func(s Stream) bool { return ledger.MerchantKey(s.Merchant) == key }
		if byCategory {
			category, err := v.Category(change.CategoryID)
			if err != nil {
				continue
			}
			key = category.ID
			filter = ledger.Filter{Category: category}
			isAffected = func(s Stream) bool { return s.CategoryID == key }
		}
		if done[key] {
			continue
		}
		found, err := detectMatching(v, filter)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(s Stream) bool { return !isAffected(s) })
		streams = append(slices.DeleteFunc(streams, isAffected), found...)
		done[key] = true
	}
	return streams, nil
}
