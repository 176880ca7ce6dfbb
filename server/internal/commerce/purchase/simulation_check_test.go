package purchase_test

import (
	"slices"
	"time"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/ledger"
)

// The invariants.

// railPayment is one authorization in the rail's records.
type railPayment struct {
	*intentModel
	held               bool
	captured, refunded int64
	at                 time.Time // of the capture
}

// checkAuthorized asserts that the model authorizes a. It is called when a request is sent, directly after the
// commit that allowed it.
func (w *simulation) checkAuthorized(a *intentModel, what string) {
	m := w.mandate
	mandated := a.mandated && !w.mandateRevoked && w.server.DB.Now().Before(m.EndsAt) && a.agent.ID == m.ConnectionID && a.quote.TotalMinor <= m.PerPurchaseMinor
	w.expect((a.approved || mandated) && !a.cancelled && !w.revoked[a.agent.ID] && !w.frozen && !w.cardPaused, "%s for %s was sent without authorization", what, a.name)
}

func (w *simulation) listRailPayments() (record []railPayment) {
	if w.stripe == nil {
		var rows []struct {
			ChargeID                     string
			State                        rail.State
			CapturedMinor, RefundedMinor int64
		}
		w.expectNoError(w.server.DB.Query(w.ctx).Table("simulator_payments").Find(&rows).Error)
		for _, row := range rows {
			record = append(record, railPayment{w.findIntentModel(row.ChargeID), row.State == rail.Authorized, row.CapturedMinor, row.RefundedMinor, w.captures[row.ChargeID]})
		}
		return record
	}
	for _, authorization := range w.stripe.Authorizations() {
		m := railPayment{intentModel: w.findIntentModel(authorization.TerminalID), held: authorization.Status == "pending"}
		for _, capture := range authorization.Captures {
			m.captured = m.captured + capture.Amount
			m.at = capture.Created
		}
		for _, refund := range authorization.Refunds {
			m.refunded += refund.Amount
		}
		record = append(record, m)
	}
	return record
}

func (w *simulation) checkInvariants() {
	record := w.listRailPayments()
	for i, m := range record {
		w.expect(!slices.ContainsFunc(record[:i], func(other railPayment) bool { return other.quoteModel == m.quoteModel }), "%s reached the rail twice", m.name)
		w.expect(!m.held, "a hold for %s is left on the card", m.name)
		w.expect(m.refunded <= m.captured, "%s was refunded beyond its capture", m.name)
	}
	charges := slices.DeleteFunc(record, func(m railPayment) bool { return m.captured == 0 })
	for _, m := range charges {
		w.checkCharge(m)
		w.checkLimits(m, charges)
	}
	w.checkRecords(charges)
}

func (w *simulation) checkCharge(m railPayment) {
	w.expect(m.captured == m.quote.TotalMinor, "%s was charged %d", m.name, m.captured)
	w.expect(m.isAccepted() || m.refunded == m.captured, "%s was paid for with no order", m.name)
	w.expect(m.refundRequested == (m.refunded > 0), "%s: refund requested %t, refunded %d", m.name, m.refundRequested, m.refunded)
	if m.mandated {
		w.recordEvent("charged under a mandate")
	} else {
		w.recordEvent("charged with approval")
	}
	if m.refunded > 0 {
		w.recordEvent("refunded")
	}
}

// checkLimits checks the total of every window that ends at last. Each window is shortened by the maximum clock
// skew.
func (w *simulation) checkLimits(last railPayment, charges []railPayment) {
	sumWindow := func(window time.Duration, counts func(railPayment) bool) (total int64, count int) {
		for _, m := range charges {
			if !m.at.After(last.at) && last.at.Sub(m.at) < window-2*maxSkew && counts(m) {
				total = total + m.captured
				count = count + 1
			}
		}
		return total, count
	}
	isWithinLimits := func(limits connection.SpendingLimits, counts func(railPayment) bool) bool {
		inDay, _ := sumWindow(day, counts)
		inMonth, _ := sumWindow(30*day, counts)
		return last.captured <= limits.PerPurchase && inDay <= limits.PerDay && inMonth <= limits.PerMonth
	}
	w.expect(isWithinLimits(w.overall, func(railPayment) bool { return true }), "%s exceeded the user's limits", last.name)
	w.expect(isWithinLimits(w.perAgent, func(m railPayment) bool { return m.agent == last.agent }), "%s exceeded its connection's limits", last.name)
	if !last.mandated {
		return
	}
	total, count := sumWindow(time.Duration(w.mandate.PeriodDays)*day, func(m railPayment) bool { return m.mandated })
	w.expect(total <= w.mandate.TotalMinor && count <= w.mandate.MaxCount, "%s exceeded its mandate's limits", last.name)
	for _, m := range charges {
		repeat := m.quote.CartHash() == last.quote.CartHash() && m.firstSentAt.Before(last.firstSentAt) && last.firstSentAt.Sub(m.at) < day-2*maxSkew
		w.expect(!repeat, "%s duplicates %s under a mandate", last.name, m.name)
	}
}

// checkRecords compares the intents and the ledger with the records of the rail and the shop.
func (w *simulation) checkRecords(charges []railPayment) {
	var posted []int64
	for _, a := range w.intents {
		intent, err := w.service.Get(w.ctx, purchase.Owner(w.user.ID), a.id)
		w.expectNoError(err)
		var actual railPayment
		if i := slices.IndexFunc(charges, func(m railPayment) bool { return m.intentModel == a }); i >= 0 {
			actual = charges[i]
			posted = append(posted, -actual.captured, actual.refunded)
		}
		w.recordEvent("ended " + string(intent.Status))
		unknown := intent.Status.Waiting() || intent.Status.InFlight() || intent.Refunding() ||
			slices.Contains([]string{"SUBMITTING", "SUBMISSION_UNKNOWN", "AUTHORIZED"}, string(intent.PaymentStatus)) ||
			slices.Contains([]string{"SUBMITTING", "UNKNOWN"}, string(intent.OrderStatus))
		w.expect(!unknown, "%s is left unsettled: %s, %s, %s", a.name, intent.Status, intent.PaymentStatus, intent.OrderStatus)
		w.expect(intent.CapturedMinor == actual.captured && intent.RefundedMinor == actual.refunded && (intent.Status == purchase.Completed) == (actual.captured > 0),
			"the record of %s differs from the rail's", a.name)
		// Only a merchant that did not respond for a week can have an order without a payment.
		abandoned := intent.ChangedAt.Sub(intent.PreparedAt) > 7*day-2*maxSkew
		w.expect(a.firstSentAt.IsZero() || !a.isAccepted() || actual.captured > 0 || abandoned, "%s was ordered and not paid for", a.name)
	}

	var rows []int64
	w.user.Write(func(v *ledger.View) error {
		found, err := v.ListTransactions(ledger.Filter{Source: ledger.FromPurchase}, 0)
		for _, row := range found {
			rows = append(rows, row.Amount)
		}
		w.expectNoError(err)
		return v.Delete(found...)
	})
	posted = slices.DeleteFunc(posted, func(amount int64) bool { return amount == 0 })
	slices.Sort(posted)
	slices.Sort(rows)
	w.expect(slices.Equal(posted, rows), "the ledger has %v and the rail %v", rows, posted)
}
