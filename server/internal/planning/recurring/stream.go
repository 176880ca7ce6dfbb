// Package recurring detects subscriptions, bills and salaries in a ledger, and computes when each is next due. Streams are derived
// from the rows that the view can see; only the user's corrections are stored.
package recurring

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/finfence/finfence/shared/money"
)

// Type is how a stream counts in totals.
type Type string

// The stream types.
const (
	Income   Type = "income"
	Expense  Type = "expense"
	Transfer Type = "transfer"
)

// Status indicates whether more payments are expected.
type Status string

// The statuses. A NotRecurring stream is a false detection, which only the dashboard lists.
const (
	Active       Status = "active"
	Ended        Status = "ended"
	NotRecurring Status = "not_recurring"
)

// Stream is a payment that repeats.
type Stream struct {
	ID         string
	AccountID  string
	CategoryID string
	Merchant   string
	Type       Type
	Frequency  Frequency
	Status     Status
	Amount     int64 // of the next payment; negative when money leaves
	Variable   bool  // Amount is an average
	Confidence string
	Next       money.Date // in the past while a payment is late; empty unless Active
	// Unimported contains the due dates before Next that the account's data does not cover. Those payments have probably been made.
	Unimported []money.Date
	Changes    []PriceChange
	Payments   []Payment // oldest first
	Stored     bool      // the user entered or corrected it

	schedule schedule
	coverage Coverage
	// detectedID is the id of the detected stream, which differs from ID if a Rule replaces it.
	detectedID string
}

// PriceChange is the first payment at a new price.
type PriceChange struct {
	Date     money.Date
	From, To int64
}

// Yearly returns the total of one year of payments at the current amount.
func (s Stream) Yearly() int64 { return s.Amount * cadences[s.Frequency].perYear }

// OtherAccountID returns the counterpart account of a transfer stream. It checks the last two payments, because the newest one's
// counterpart may not be imported yet.
func (s Stream) OtherAccountID() (id string) {
	for _, p := range s.Payments[max(0, len(s.Payments)-2):] {
		id = cmp.Or(p.OtherAccountID, id)
	}
	return id
}

// IsIncomingTransfer reports whether s is the receiving side of a transfer, which duplicates the sending side's stream.
func (s Stream) IsIncomingTransfer() bool { return s.Amount > 0 && s.OtherAccountID() != "" }

// ListDueDates returns the dates of the expected payments up to and including end.
func (s Stream) ListDueDates(end money.Date) (dates []money.Date) {
	for due := s.Next; due != "" && due <= end; due = s.schedule.findDueOnOrAfter(due.AddDays(1)) {
		dates = append(dates, due)
	}
	return dates
}

// DuePayment is one expected payment.
type DuePayment struct {
	Stream
	Date money.Date // today, if it is late
	Late bool
}

// ListDuePayments returns the payments of streams from today through end, earliest first.
func ListDuePayments(streams []Stream, today, end money.Date) []DuePayment {
	var due []DuePayment
	for _, stream := range streams {
		for _, date := range stream.ListDueDates(end) {
			due = append(due, DuePayment{stream, max(date, today), date < today && stream.coverage.includes(date)})
		}
	}
	slices.SortStableFunc(due, func(a, b DuePayment) int { return cmp.Compare(a.Date, b.Date) })
	return due
}

// ListUnimportedPayments returns the payments of streams that have probably been made but are not imported yet.
func ListUnimportedPayments(streams []Stream) (payments []DuePayment) {
	for _, stream := range streams {
		for _, date := range stream.Unimported {
			payments = append(payments, DuePayment{Stream: stream, Date: date})
		}
	}
	return payments
}

// streamIDFormat is the text that is hashed into a public id. Changing it changes the id of every detected stream.
const streamIDFormat = "recurring.payee{accountID:%q, merchant:%q, categoryID:%q, inflow:%t} %d"

// deriveStreamID returns the id of the stream with index ordinal among those of key. The id depends only on visible
// fields, and does not change when old payments leave the detection window.
func deriveStreamID(key payeeKey, ordinal int) string {
	name := fmt.Appendf(nil, streamIDFormat, key.accountID, key.merchant, key.categoryID, key.inflow, ordinal)
	return uuid.NewSHA1(uuid.NameSpaceOID, name).String()
}

// buildStream returns the Stream for r, without its next due date.
func (r paymentRun) buildStream(id string) Stream {
	last := r.payments[len(r.payments)-1]
	dates := make([]money.Date, len(r.payments))
	for i, p := range r.payments {
		dates[i] = p.Date
	}
	s := Stream{
		ID: id, detectedID: id,
		AccountID: last.AccountID, CategoryID: last.CategoryID, Merchant: last.Merchant, Type: last.Type,
		Frequency: r.frequency, Status: Active, Amount: last.Amount, Variable: !r.hasFixedPrice(),
		Confidence: r.rateConfidence(), Payments: r.payments, schedule: inferSchedule(r.frequency, dates),
	}
	if s.Variable {
		s.Amount = r.averageRecentAmounts()
	} else {
		s.Changes = r.findPriceChanges()
	}
	return s
}

// assignDueDates returns detected with each stream's due dates set, or its status Ended. coverages is keyed by account id.
func assignDueDates(detected []Stream, coverages map[string]Coverage, today money.Date) (streams []Stream) {
	for _, s := range detected {
		s.coverage = coverages[s.AccountID]
		grace := cadences[s.Frequency].graceDays
		next := s.schedule.findDueAfterPayment(s.Payments[len(s.Payments)-1].Date)
		switch {
		case next.AddDays(grace) >= s.coverage.End:
			s.Next = s.schedule.findDueOnOrAfter(max(next, today.AddDays(-grace)))
			if !s.coverage.includes(s.Next) {
				s.Next = s.schedule.findDueOnOrAfter(max(next, today))
			}
			s.Unimported = s.listUnimportedDates(next)
		case len(s.Payments) > 2:
			s.Status = Ended
		default:
			continue // two payments that stopped were no schedule
		}
		streams = append(streams, s)
	}
	sortStreams(streams)
	return streams
}

func (r paymentRun) rateConfidence() string {
	switch count := len(r.payments); {
	case count == 2:
		return "low"
	case count < 6 || !r.hasFixedPrice():
		return "medium"
	default:
		return "high"
	}
}

func (r paymentRun) averageRecentAmounts() int64 {
	if r.isLowFrequency() {
		return r.payments[len(r.payments)-1].Amount
	}
	recent := r.payments[max(0, len(r.payments)-3):]
	var sum int64
	for _, p := range recent {
		sum += p.Amount
	}
	return sum / int64(len(recent))
}

// findPriceChanges returns the price changes of r. It ignores a single different amount between two payments at the same price.
func (r paymentRun) findPriceChanges() (changes []PriceChange) {
	price := r.payments[0].Amount
	for i, p := range r.payments {
		if p.Amount != price && (i+1 == len(r.payments) || r.payments[i+1].Amount != price) {
			changes = append(changes, PriceChange{p.Date, price, p.Amount})
			price = p.Amount
		}
	}
	return changes
}

// sortStreams sorts streams by next due date. Streams with no due date come last.
func sortStreams(streams []Stream) {
	slices.SortFunc(streams, func(a, b Stream) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Next, money.MaxDate), cmp.Or(b.Next, money.MaxDate)), strings.Compare(a.ID, b.ID))
	})
}
