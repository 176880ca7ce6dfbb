package recurring

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Rule is a stream that the user entered, corrected or dismissed. It replaces the detected stream that it matches, so that no
// payment is due twice.
type Rule struct {
	ID         string
	UserID     string
	AccountID  string
	CategoryID string
	Merchant   string
	// FoundAs is the merchant of the detected stream that was corrected, which Merchant may rename.
	FoundAs   string
	Type      Type `gorm:"-"` // derived from the category
	Amount    int64
	Frequency Frequency
	FirstDue  money.Date
	// StreamID is the id of the detected stream that was corrected, or "".
	StreamID string
	// Ended means that the payments were recurring and have stopped.
	Ended bool `gorm:"column:dismissed"`
	// NotRecurring means that the payments were never recurring, so the forecast counts them as everyday money.
	NotRecurring bool
}

// TableName implements gorm's schema.Tabler.
func (Rule) TableName() string { return "recurring_rules" }

// SaveRule validates rule and updates it, or inserts it if no stored rule has rule.ID.
func SaveRule(v *ledger.View, rule Rule) (err error) {
	if _, err := v.Account(rule.AccountID); err != nil {
		return err
	}
	if _, err := v.OptionalCategory(rule.CategoryID); err != nil {
		return err
	}
	if rule.Merchant, err = ledger.ValidateLabel("merchant", rule.Merchant, 0, 200); err != nil {
		return err
	}
	if rule.Amount == 0 {
		return api.Invalid("amount", "Give an amount other than zero.")
	}
	if !slices.Contains(Frequencies, rule.Frequency) {
		return api.Invalid("frequency", "Choose how often it repeats.")
	}
	rule.UserID = v.UserID
	if changed := v.DB.UserQuery().Select("*").Where("id = ?", rule.ID).Updates(&rule); changed.Error != nil || changed.RowsAffected > 0 {
		return changed.Error
	}
	rule.ID = database.NewID()
	return v.DB.Tx().Create(&rule).Error
}

// DeleteRule deletes the rule with id. The stream that it replaced is detected again.
func DeleteRule(v *ledger.View, id string) error {
	return v.DB.UserQuery().Where("id = ?", id).Delete(&Rule{}).Error
}

// AccountRemoved moves an account's rules to the one that it is merged into.
func AccountRemoved(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil {
		return nil
	}
	return v.DB.UserQuery().Model(&Rule{}).Where("account_id = ?", removed.ID).Update("account_id", into.ID).Error
}

// ToRule returns s as a Rule that the user can correct or dismiss.
func (s Stream) ToRule() Rule {
	rule := Rule{
		ID: s.ID, AccountID: s.AccountID, CategoryID: s.CategoryID, Merchant: s.Merchant, Amount: s.Amount,
		Frequency: s.Frequency, FirstDue: cmp.Or(s.Next, s.schedule.anchor), StreamID: s.detectedID,
	}
	if len(s.Payments) > 0 {
		rule.FoundAs = s.Payments[len(s.Payments)-1].Merchant
	}
	return rule
}

// applyRules returns the streams of rules, followed by the detected streams that no rule replaces. It does not modify detection.
func applyRules(detection detectionResult, rules []Rule, today money.Date) []Stream {
	detected := slices.Clone(detection.streams)
	var streams []Stream
	for _, rule := range rules {
		stream := Stream{
			ID: rule.ID, AccountID: rule.AccountID, CategoryID: rule.CategoryID, Merchant: rule.Merchant,
			Type: rule.Type, Frequency: rule.Frequency, Status: Active, Amount: rule.Amount,
			Confidence: "high", Stored: true, schedule: newSchedule(rule.Frequency, rule.FirstDue), detectedID: rule.StreamID,
			coverage: detection.coverages[rule.AccountID],
		}
		var detectedUnimported []money.Date
		if i := rule.findStreamIndex(detected); i >= 0 {
			matched := detected[i]
			detected = slices.Delete(detected, i, i+1)
			stream.detectedID = matched.ID
			stream.Payments = matched.Payments
			stream.Changes = matched.Changes
			// The rule's schedule has no dates before FirstDue.
			detectedUnimported = slices.DeleteFunc(slices.Clone(matched.Unimported), func(date money.Date) bool {
				return date >= rule.FirstDue.AddDays(-dueToleranceDays)
			})
			if n := len(matched.Changes); n > 0 && matched.Changes[n-1].Date >= rule.FirstDue {
				stream.Amount = matched.Amount // the price changed after the user set it
			}
		}
		for _, p := range detection.unmatched {
			if n := len(stream.Payments); (n == 0 || p.Date > stream.Payments[n-1].Date) && rule.isPaidBy(p) {
				stream.Payments = append(slices.Clip(stream.Payments), p)
			}
		}
		switch {
		case rule.NotRecurring:
			stream.Status = NotRecurring
		case rule.Ended:
			stream.Status = Ended
		default:
			stream.Next = stream.findNextDue(today)
			stream.Unimported = detectedUnimported
			if stream.coverage.AwaitsImport {
				stream.Unimported = append(stream.Unimported, stream.listUnimportedDates(stream.findNextDue(stream.coverage.End.AddDays(1)))...)
			}
		}
		streams = append(streams, stream)
	}
	streams = append(streams, detected...)
	sortStreams(streams)
	return streams
}

// findStreamIndex returns the index of the stream in streams that r corrects or else matches with the closest amount, or -1.
func (r Rule) findStreamIndex(streams []Stream) int {
	if i := slices.IndexFunc(streams, func(s Stream) bool { return s.ID == r.StreamID }); i >= 0 {
		return i
	}
	best := -1
	for i, s := range streams {
		if r.matchesStream(s) && (best < 0 || abs(s.Amount-r.Amount) < abs(streams[best].Amount-r.Amount)) {
			best = i
		}
	}
	return best
}

func (r Rule) matchesStream(s Stream) bool {
	if s.AccountID != r.AccountID || (s.Amount > 0) != (r.Amount > 0) {
		return false
	}
	due := newSchedule(r.Frequency, r.FirstDue).findDueOnOrAfter(s.schedule.anchor.AddDays(-dueToleranceDays))
	sameSchedule := s.Frequency == r.Frequency && abs(s.schedule.findDueOnOrAfter(due.AddDays(-dueToleranceDays)).DaysSince(due)) <= dueToleranceDays
	switch {
	case s.Merchant == "":
		return sameSchedule && (s.Amount == r.Amount || s.CategoryID == r.CategoryID && isSimilarAmount(r.Amount, s.Amount))
	case strings.EqualFold(cmp.Or(r.FoundAs, r.Merchant), s.Merchant):
		return sameSchedule || isSimilarAmount(r.Amount, s.Amount) // one merchant can have several streams
	default:
		// An equal price and date are not enough: two subscriptions often share both.
		return sameSchedule && isSimilarAmount(r.Amount, s.Amount) && r.matchesName(s.Payments[len(s.Payments)-1])
	}
}
