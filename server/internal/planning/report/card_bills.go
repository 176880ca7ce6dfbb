package report

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/money"
)

// A card's expected payment is the average of its recent payments. That average includes a bill with at least
// averagedCharges charges in the last averagedDays days.
const (
	averagedCharges = 3
	averagedDays    = 125
)

// addCardBills adds the bills that are charged to a credit card and are not part of the card's average payment: yearly bills,
// new ones, and all bills on a card that is not being paid. A bill counts on the card's next payment date or, if the card has no
// payment stream, on its own due date. The latter applies only if allAccounts is set, because the paying account is unknown.
func (f *forecaster) addCardBills(streams []recurring.Stream, allAccounts bool) error {
	cards := slices.DeleteFunc(f.view.Accounts(), func(a *ledger.Account) bool { return a.Type != ledger.Credit || f.accounts[a.ID] != nil })
	start := f.today.AddDays(-averagedDays)
	periods := make([]ledger.Period, len(cards))
	for i, card := range cards {
		periods[i] = ledger.Period{Account: card, First: start, Last: f.today}
	}
	flows, err := f.view.Totals.SumFlows(periods, cards)
	if err != nil {
		return err
	}
	for i, card := range cards {
		if _, converts := f.converter.Convert(0, card.Currency, f.Currency, f.today.Month()); !converts {
			continue
		}
		paymentIndex := slices.IndexFunc(streams, func(s recurring.Stream) bool {
			return s.Status == recurring.Active && s.OtherAccountID() == card.ID && f.accounts[s.AccountID] != nil
		})
		for _, bill := range streams {
			recentCharges := slices.DeleteFunc(slices.Clone(bill.Payments), func(p recurring.Payment) bool { return p.Date < start })
			isAveraged := len(recentCharges) >= averagedCharges && flows[i].In > 0
			dueDates := slices.Concat(bill.Unimported, bill.ListDueDates(f.end))
			switch {
			case bill.AccountID != card.ID || bill.Type != recurring.Expense || isAveraged:
			case paymentIndex >= 0:
				f.addStream(bill, deferToPaymentDates(dueDates, streams[paymentIndex].ListDueDates(f.end)))
			case allAccounts:
				f.addStream(bill, dueDates)
			}
		}
	}
	return nil
}

// deferToPaymentDates maps each of dueDates to the first later date in paymentDates, and drops those that have none.
func deferToPaymentDates(dueDates, paymentDates []money.Date) (dates []money.Date) {
	for _, due := range dueDates {
		if i := slices.IndexFunc(paymentDates, func(date money.Date) bool { return date > due }); i >= 0 {
			dates = append(dates, paymentDates[i])
		}
	}
	return dates
}
