package householdtest

import (
	"math"
	"time"

	"github.com/finfence/finfence/shared/money"
)

// addActivity adds every entry of the household.
func (g *generator) addActivity() {
	salary := g.generateAmount(4800, 7000)
	rent := 50_00 * (18 + g.Int64N(14))
	monthlySaving := 50_00 * (2 + g.Int64N(9))
	loanPayment := g.generateAmount(250, 450)
	paymentDays := []int{g.IntN(27), g.IntN(27)}
	cardBills := make([]int64, len(g.cards))
	rate := g.exchangeRate
	for index := range monthCount {
		month := FirstDate.Month().Add(index).First()
		g.addEntry(g.checking, Entry{Date: addBusinessDays(month.AddDays(24), 0), Amount: salary, Description: g.describe(g.salary, "", nil), Role: Income})
		g.addEntry(g.checking, Entry{Date: addBusinessDays(month, 0), Amount: -rent, Description: g.describe(g.toPerson, g.people[1], nil), counterpartyNumber: "5550001111"})
		g.addEntry(g.checking, Entry{Date: addBusinessDays(month.AddDays(11), 0), Amount: -g.generateAmount(60, 140), Description: g.utility})
		g.addEntry(g.savings, Entry{Date: month.AddDays(27), Amount: g.generateAmount(8, 30), Description: g.interest, Role: Income})
		g.addEntry(g.checking, Entry{Date: addBusinessDays(month.AddDays(7), 0), Amount: -loanPayment, Description: g.describe(g.loanPayment, "", g.loan)})
		g.addEntry(g.loan, Entry{Date: addBusinessDays(month.AddDays(7), 1), Amount: loanPayment, Description: g.describe(g.cardPaymentIn, "", g.checking), Role: Transfer})

		g.addBankTransfer(g.checking, g.savings, month.AddDays(2), monthlySaving, g.toSavings, g.fromChecking)
		if g.hasChance(0.25) {
			g.addBankTransfer(g.savings, g.checking, g.chooseDay(month), 50_00*(2+g.Int64N(30)), g.toChecking, g.fromSavings)
		}
		for i, card := range g.cards {
			if cardBills[i] > 0 {
				g.addCardPayment(i, month.AddDays(paymentDays[i]), cardBills[i])
			}
			cardBills[i] = g.addPurchases(card, month, 14-8*i)
		}
		g.addPurchases(g.checking, month, 10)
		g.addPersonPayments(month)
		g.addWalletActivity(month)
		g.addBrokerageActivity(month)
		rate *= 1 + (g.Float64()-0.5)/25
		g.addForeignActivity(month, rate)
	}
	g.addCoincidences()
}

func (g *generator) chooseDay(month money.Date) money.Date { return month.AddDays(g.IntN(28)) }

// addBusinessDays returns the weekday that is count weekdays after the first weekday on or after date.
func addBusinessDays(date money.Date, count int) money.Date {
	for ; ; date = date.AddDays(1) {
		parsed, _ := time.Parse(time.DateOnly, string(date))
		if weekday := parsed.Weekday(); weekday != time.Saturday && weekday != time.Sunday {
			if count == 0 {
				return date
			}
			count--
		}
	}
}

// addTransfer adds the two rows of a transfer.
func (g *generator) addTransfer(from *Account, out Entry, to *Account, in Entry) {
	out.Role = Transfer
	out.counterpartyNumber = to.Number
	in.Role = Transfer
	in.counterpartyNumber = from.Number
	outflow := g.addEntry(from, out)
	inflow := g.addEntry(to, in)
	outflow.Counterpart = inflow
	inflow.Counterpart = outflow
}

func (g *generator) addBankTransfer(from, to *Account, date money.Date, amount int64, outTemplates, inTemplates []string) {
	g.addTransfer(
		from, Entry{Date: addBusinessDays(date, 0), Amount: -amount, Description: g.describe(outTemplates, "", to)},
		to, Entry{Date: addBusinessDays(date, g.IntN(3)), Amount: amount, Description: g.describe(inTemplates, "", from)})
}

// addCardPayment pays bill, or a round amount near it. The card can post the payment before the bank does.
func (g *generator) addCardPayment(cardIndex int, date money.Date, bill int64) {
	if g.hasChance(0.2) {
		bill = (bill/100_00 + 1) * 100_00
	}
	card := g.cards[cardIndex]
	g.addTransfer(
		g.checking, Entry{Date: addBusinessDays(date, 1), Amount: -bill, Description: g.describe(g.cardPaymentOut[cardIndex:], "", card)},
		card, Entry{Date: addBusinessDays(date, g.IntN(4)), Amount: bill, Description: g.describe(g.cardPaymentIn[cardIndex:], "", g.checking)})
}

// addPurchases adds count purchases, some with a hold, a refund or a reversal, and returns their net cost.
func (g *generator) addPurchases(account *Account, month money.Date, count int) (cost int64) {
	for range count {
		shop := choose(g, g.shops)
		amount := g.generateAmount(3, choose(g, []int64{15, 60, 60, 220}))
		if g.hasChance(0.1) {
			amount = choose(g, []int64{10_00, 20_00, 25_00, 50_00, 100_00})
		}
		purchase := Entry{Date: addBusinessDays(g.chooseDay(month), g.IntN(2)), Amount: -amount, Description: shop}
		credit := Entry{Amount: amount, Description: shop}
		if account.Type == "checking" {
			purchase.Description = g.describe(g.purchase, shop, nil)
			credit.Description = g.describe(g.refund, shop, nil)
		}
		if g.hasChance(0.3) {
			purchase.holdAmount = choose(g, []int64{-amount, -amount, -amount * 85 / 100})
		}
		date := g.addEntry(account, purchase).Date
		cost += amount
		switch {
		case g.hasChance(0.04):
			credit.Date = date.AddDays(3 + g.IntN(30))
			credit.Amount = choose(g, []int64{amount, amount / 2})
		case g.hasChance(0.01):
			credit.Date = date.AddDays(g.IntN(2))
		default:
			continue
		}
		cost -= g.addEntry(account, credit).Amount
	}
	return cost
}

// addPersonPayments adds bank transfers to and from other people, in the round amounts that the household's own transfers have.
func (g *generator) addPersonPayments(month money.Date) {
	for range g.IntN(3) {
		g.addPersonPayment(g.checking, g.chooseDay(month), -50_00*(1+g.Int64N(8)), choose(g, g.people[2:5]))
	}
	if g.hasChance(0.5) {
		g.addPersonPayment(choose(g, []*Account{g.checking, g.savings}), g.chooseDay(month), 50_00*(1+g.Int64N(8)), choose(g, g.people[5:]))
	}
}

func (g *generator) addPersonPayment(account *Account, date money.Date, amount int64, person string) {
	entry := Entry{Date: date, Amount: amount, Description: g.describe(g.toPerson, person, nil), counterpartyNumber: g.generateDigits(10)}
	if amount > 0 {
		entry.Role = Income
		entry.Description = g.describe(g.fromPerson, person, nil)
	}
	g.addEntry(account, entry)
}

// addCoincidences adds equal and opposite amounts, close in date and in different accounts, that are not transfers.
func (g *generator) addCoincidences() {
	for range 3 {
		date := FirstDate.AddDays(g.IntN(700))
		amount := 25_00 * (3 + g.Int64N(20))
		g.addPersonPayment(g.checking, date, -amount, choose(g, g.people[2:5]))
		g.addPersonPayment(g.savings, date.AddDays(g.IntN(3)), amount, choose(g, g.people[5:]))

		// Another person repays a purchase that was made for them.
		date = FirstDate.AddDays(g.IntN(700))
		amount = g.generateAmount(30, 400)
		g.addEntry(choose(g, g.cards), Entry{Date: date, Amount: -amount, Description: choose(g, g.shops)})
		g.addPersonPayment(g.checking, date.AddDays(g.IntN(3)), amount, choose(g, g.people[5:]))
	}
}

func (g *generator) addWalletActivity(month money.Date) {
	name := walletNames[g.wallet.formats[0]]
	for range 1 + g.IntN(3) {
		payment := Entry{Date: g.chooseDay(month), Amount: -5_00 * (2 + g.Int64N(18)), Description: choose(g, g.people[2:5])}
		if g.wallet.formats[0] == formatPayPal {
			payment.Amount = -g.generateAmount(5, 90)
			payment.Description = choose(g, g.shops)
		}
		if g.hasChance(0.3) { // paid from the wallet's balance
			g.addEntry(g.wallet, payment)
			continue
		}
		source := choose(g, []*Account{g.checking, g.cards[0]})
		debit := Entry{Date: addBusinessDays(payment.Date, g.IntN(3)), Amount: payment.Amount, Description: name + " *" + payment.Description, Role: Transfer}
		if source == g.checking {
			debit.Description = g.describe(g.walletDebit, name, nil)
		}
		if g.wallet.formats[0] == formatPayPal { // PayPal lists the funding as a row of its own
			g.addEntry(g.wallet, payment)
			g.addTransfer(source, debit, g.wallet, Entry{Date: payment.Date, Amount: -payment.Amount, kind: kindFunding})
			continue
		}
		payment.fundingSource = "Example Bank *" + source.getMask()
		debit.Counterpart = g.addEntry(g.wallet, payment)
		g.addEntry(source, debit)
	}
	received := 5_00 * (8 + g.Int64N(30))
	date := g.addEntry(g.wallet, Entry{Date: g.chooseDay(month), Amount: received, Description: choose(g, g.people[5:]), Role: Income}).Date
	if g.hasChance(0.4) {
		fee := choose(g, []int64{0, received * 175 / 10_000})
		date = date.AddDays(1 + g.IntN(3))
		g.addTransfer(
			g.wallet, Entry{Date: date, Amount: -received, Fee: fee, kind: kindCashOut},
			g.checking, Entry{Date: addBusinessDays(date, g.IntN(3)), Amount: received - fee, Description: g.describe(g.walletCredit, name, nil)})
	}
}

func (g *generator) addBrokerageActivity(month money.Date) {
	security := choose(g, []string{"COSTCO WHOLESALE CORP", "STARBUCKS CORP", "NETFLIX INC", "SHELL PLC", "TOTAL WORLD INDEX FUND"})
	if g.hasChance(0.6) {
		amount := 100_00 * (2 + g.Int64N(8))
		date := addBusinessDays(g.chooseDay(month), 0)
		g.addTransfer(
			g.checking, Entry{Date: date, Amount: -amount, Description: g.describe(g.toBroker, "", g.brokerage)},
			g.brokerage, Entry{Date: addBusinessDays(date, g.IntN(3)), Amount: amount, kind: kindFunding})
		fee := choose(g, []int64{0, 1_00})
		g.addEntry(g.brokerage, Entry{Date: addBusinessDays(date, 3), Amount: -g.generateAmount(100, amount/100) - fee, Fee: fee, Description: security, Role: Transfer, kind: kindTrade})
	}
	if g.hasChance(0.1) {
		g.addEntry(g.brokerage, Entry{Date: g.chooseDay(month), Amount: g.generateAmount(100, 500), Description: security, Role: Transfer, kind: kindTrade})
	}
	if g.hasChance(0.3) {
		g.addEntry(g.brokerage, Entry{Date: g.chooseDay(month), Amount: g.generateAmount(2, 40), Description: security, Role: Income, kind: kindDividend})
	}
}

// addForeignActivity converts money at rate, in foreign units per home unit, and spends some of it.
func (g *generator) addForeignActivity(month money.Date, rate float64) {
	if !g.hasChance(0.5) {
		return
	}
	amount := 50_00 * (3 + g.Int64N(16))
	date := addBusinessDays(g.chooseDay(month), 0)
	out := Entry{Date: date, Amount: -amount, Description: g.describe(g.toForeign, "", g.foreign)}
	if name := walletNames[g.foreign.formats[0]]; name != "" {
		out.Description = g.describe(g.walletDebit, name, nil)
	}
	converted := int64(math.Round(float64(amount) * rate))
	g.addTransfer(g.checking, out, g.foreign, Entry{Date: addBusinessDays(date, g.IntN(3)), Amount: converted, Description: "CREDITO " + g.holder, kind: kindFunding})
	for range 4 {
		shop := choose(g, []string{"Hostal Miravent", "Forn Can Bosch", "Lidl", "Taberna O Gaiteiro", "Renfe"})
		g.addEntry(g.foreign, Entry{Date: date.AddDays(4 + g.IntN(10)), Amount: -g.generateAmount(3, converted/400), Description: shop})
	}
}
