package recurring

import (
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/shared/money"
)

// Detection groups payments by merchant, so it cannot connect payments whose merchant differs. This file connects them by
// account, amount and due date: to a detected stream after its merchant was renamed, and to a rule that the user entered.

const (
	// dueToleranceDays is the maximum distance from its due date of a payment that is matched without its merchant.
	dueToleranceDays = 4
	// recentDays is the age limit of the payments that are matched individually. Older ones are matched as streams.
	recentDays = 45
)

// continuesWith reports whether p is the next payment of s under another merchant name.
func (s Stream) continuesWith(p Payment) bool {
	last := s.Payments[len(s.Payments)-1]
	return p.AccountID == s.AccountID && p.Amount == last.Amount && p.CategoryID == last.CategoryID && p.Date > last.Date &&
		abs(p.Date.DaysSince(s.schedule.findDueAfterPayment(last.Date))) <= dueToleranceDays
}

// joinRenamedStreams appends to each stream the later stream, and the recent payments, that continue it under another
// merchant name. It returns the streams, and the recent payments that belong to none. recent must be sorted by date.
func joinRenamedStreams(detected []Stream, recent []Payment) (streams []Stream, unmatched []Payment) {
	detected = slices.Clone(detected)
	slices.SortFunc(detected, func(a, b Stream) int {
		return strings.Compare(string(a.Payments[0].Date)+a.ID, string(b.Payments[0].Date)+b.ID)
	})
	matched := map[string]bool{}
	for _, later := range detected {
		for _, p := range later.Payments {
			matched[p.ID] = true
		}
		index := slices.IndexFunc(streams, func(s Stream) bool { return s.Frequency == later.Frequency && s.continuesWith(later.Payments[0]) })
		if index < 0 {
			streams = append(streams, later)
			continue
		}
		streams[index].appendPayments(later.Payments...)
	}
	for _, p := range recent {
		if matched[p.ID] {
			continue
		}
		if index := slices.IndexFunc(streams, func(s Stream) bool { return s.continuesWith(p) }); index >= 0 {
			streams[index].appendPayments(p)
		} else {
			unmatched = append(unmatched, p)
		}
	}
	return streams, unmatched
}

// appendPayments rebuilds s with payments added. The id does not change, and the merchant becomes the newest payment's.
func (s *Stream) appendPayments(payments ...Payment) {
	*s = paymentRun{s.Frequency, slices.Concat(s.Payments, payments)}.buildStream(s.ID)
}

// isPaidBy reports whether p is a payment of r: one with a similar amount and a matching name, or one with the exact amount
// within dueToleranceDays of a due date.
func (r Rule) isPaidBy(p Payment) bool {
	if p.AccountID != r.AccountID || !isSimilarAmount(r.Amount, p.Amount) {
		return false
	}
	due := newSchedule(r.Frequency, r.FirstDue).findDueOnOrAfter(p.Date.AddDays(-dueToleranceDays))
	return r.matchesName(p) || p.Amount == r.Amount && due <= p.Date.AddDays(dueToleranceDays) && p.CategoryID == r.CategoryID
}

// matchesName reports whether the rule's name shares a word with the merchant or the category name of p.
func (r Rule) matchesName(p Payment) bool {
	const minWordLength = 3
	splitWords := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	}
	paymentWords := splitWords(p.Merchant + " " + p.categoryName)
	return r.Merchant != "" && strings.EqualFold(r.Merchant, p.Merchant) ||
		slices.ContainsFunc(splitWords(r.Merchant), func(word string) bool {
			return len(word) >= minWordLength && word != "the" && slices.Contains(paymentWords, word)
		})
}

// findNextDue returns the first due date of s, from today on, that the payments of s have not settled.
func (s Stream) findNextDue(today money.Date) money.Date {
	next := s.schedule.findDueOnOrAfter(today)
	if len(s.Payments) == 0 {
		return next
	}
	return max(next, s.schedule.findDueAfterPayment(s.Payments[len(s.Payments)-1].Date))
}
