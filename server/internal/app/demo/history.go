package demo

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/finfence/finfence/shared/money"
)

// The names of the household's accounts.
const (
	Checking    = "Everyday Checking"
	Savings     = "Rainy Day Savings"
	Gold        = "Amex Gold"
	Savor       = "Capital One Savor"
	BlueCash    = "Amex Blue Cash Everyday"
	Quicksilver = "Capital One Quicksilver"
	Chrome      = "Discover it Chrome"
	CarLoan     = "Car Loan"
	StudentLoan = "Student Loan"
	Brokerage   = "Brokerage"
	Euros       = "Euro Account"
)

// Yearly rates in thousandths of a percent, and monthly payments in cents.
const (
	carRate, carPayment         = 6_490, 412_37
	studentRate, studentPayment = 4_990, 230_00
	cardRate, cardPayment       = 24_990, 260_00
	savingsRate                 = 3_800
)

// entry is a generated transaction: the bank's fields and the user's annotations.
type entry struct {
	account     string
	date        money.Date
	amount      int64
	description string
	pending     bool
	memo        string
	tags        []string
	// splitShares are the split lines. The remainder of the amount stays in the transaction's own category.
	splitShares []splitShare
}

type splitShare struct {
	category string
	percent  int64
}

// historyGenerator generates the household's transactions one day at a time.
type historyGenerator struct {
	today, day        money.Date
	monthsAgo         int
	rng               *rand.Rand
	entries           []entry
	balances          map[string]int64 // of posted rows
	statementBalances map[string]int64 // balances at the start of the month
}

// generateHistory returns the entries from months months ago until today, and the closing balances. It modifies opening.
func generateHistory(today money.Date, months int, opening map[string]int64) ([]entry, map[string]int64) {
	g := &historyGenerator{today: today, balances: opening}
	for g.monthsAgo = months; g.monthsAgo >= 0; g.monthsAgo-- {
		month := today.Month().Add(-g.monthsAgo)
		g.statementBalances = maps.Clone(g.balances)
		for g.day = month.First(); g.day <= min(month.Last(), today); g.day = g.day.AddDays(1) {
			// The seed is the date, so a day's purchases do not depend on when the demo is generated.
			g.rng = rand.New(rand.NewPCG(8403, uint64(g.day.DaysSince(money.MinDate)))) //nolint:gosec // sample data
			g.addIncome()
			g.addBills()
			g.addTransfers()
			g.addDailyPurchases()
			g.addTravel()
			g.addUncategorizedPurchases()
		}
	}
	return g.entries, g.balances
}

func (g *historyGenerator) addEntry(account string, amount int64, description string) *entry {
	g.entries = append(g.entries, entry{account: account, date: g.day, amount: amount, description: description})
	g.balances[account] += amount
	return &g.entries[len(g.entries)-1]
}

// addPurchase adds a purchase of low to high cents with one of descriptions. It stays pending for two days.
func (g *historyGenerator) addPurchase(account string, low, high int64, descriptions ...string) *entry {
	e := g.addEntry(account, -g.randomBetween(low, high), descriptions[g.rng.IntN(len(descriptions))])
	if g.today.DaysSince(g.day) < 2 {
		e.pending = true
		g.balances[account] -= e.amount
	}
	return e
}

func (g *historyGenerator) randomBetween(low, high int64) int64 {
	return low + g.rng.Int64N(high-low+1)
}
func (g *historyGenerator) randomChance(percent int) bool    { return g.rng.IntN(100) < percent }
func (g *historyGenerator) isDayOfMonth(dayOfMonth int) bool { return g.day.Time().Day() == dayOfMonth }

// selectPrice returns newPrice in the last months months, and oldPrice before that.
func (g *historyGenerator) selectPrice(oldPrice, newPrice int64, months int) int64 {
	if g.monthsAgo <= months {
		return newPrice
	}
	return oldPrice
}

func computeMonthlyInterest(balance, rate int64) int64 { return (balance*rate + 600_000) / 1_200_000 }

func (g *historyGenerator) addIncome() {
	const aPayday money.Date = "2000-01-07"
	if g.day.DaysSince(aPayday)%14 == 0 {
		g.addEntry(Checking, g.selectPrice(2410_18, 2506_44, 9), "NORTHWIND LABS INC PAYROLL PPD ID: 9000041")
	}
	if g.isDayOfMonth(15) {
		g.addEntry(Checking, 1640_00, "RIVERSIDE SCHOOLS DES:PAYROLL ID:20417")
	}
	if g.day == g.day.Month().Last() {
		g.addEntry(Savings, computeMonthlyInterest(g.balances[Savings], savingsRate), "INTEREST PAYMENT")
		if g.day.Time().Month()%3 == 0 {
			g.addEntry(Brokerage, g.randomBetween(95_00, 130_00), "DIVIDEND RECEIVED")
		}
	}
}

func (g *historyGenerator) addBills() {
	// The energy bill is higher in winter and summer.
	seasonalSurcharge := [...]int64{52, 44, 20, 4, 0, 18, 46, 50, 16, 2, 18, 42}[g.day.Time().Month()-1] * 100
	for _, bill := range []struct {
		day         int
		account     string
		amount      int64
		description string
	}{
		{1, Checking, g.selectPrice(2050_00, 2150_00, 10), "MAPLE COURT APARTMENTS WEB PMTS"},
		{3, Checking, 49_00, "PLANET FITNESS CLUB FEES PPD ID: 1710602"},
		{4, Savor, g.selectPrice(15_49, 17_99, 3), "NETFLIX.COM 866-555-0172 CA"},
		{6, Checking, 138_50, "GEICO AUTO PPD ID: 3530075"},
		{7, BlueCash, 2_99, "APPLE.COM/BILL 866-555-0153 CA"},
		{9, Checking, g.selectPrice(70_00, 80_00, 6), "COMCAST XFINITY 800-555-0126"},
		{11, Savor, g.selectPrice(11_99, 12_99, 5), "SPOTIFY USA 877-555-0161 NY"},
		{13, Checking, 84_00 + seasonalSurcharge + g.randomBetween(0, 9_00), "XCEL ENERGY PPD ID: 7410448"},
		{17, Checking, g.randomBetween(41_00, 52_00), "CITY WATER DEPT PPD ID: 8460005"},
		{19, Checking, 95_00, "T-MOBILE PCS SVC 800-555-0137"},
		{21, BlueCash, 14_99, "AMAZON PRIME*RT4Y88 AMZN.COM/BILL WA"},
		{23, Quicksilver, 25_00, "RED CROSS DONATION 800-555-0127"},
		{26, Savor, g.selectPrice(9_99, 0, 7), "HULU 877-555-0148 CA"}, // cancelled
	} {
		if g.isDayOfMonth(bill.day) && bill.amount > 0 {
			g.addEntry(bill.account, -bill.amount, bill.description)
		}
	}
	if g.isDayOfMonth(14) && g.monthsAgo%12 == 11 {
		g.addEntry(Gold, -325_00, "ANNUAL MEMBERSHIP FEE")
		g.addEntry(Checking, -186_00, "LEMONADE INSURANCE RENTERS POLICY")
	}
}

func (g *historyGenerator) addTransfers() {
	if g.isDayOfMonth(16) {
		g.addEntry(Checking, -550_00, "ONLINE TRANSFER TO SAVINGS")
		g.addEntry(Savings, 550_00, "ONLINE TRANSFER FROM CHECKING")
	}
	if g.isDayOfMonth(18) {
		g.addEntry(Checking, -450_00, "VANGUARD BUY INVESTMENT PPD ID: 2319459")
		g.addEntry(Brokerage, 450_00, "CONTRIBUTION")
	}
	g.addLoanPayment(5, CarLoan, carRate, carPayment, "TOYOTA FINANCIAL RETAIL PAY PPD ID: 9200602")
	g.addLoanPayment(27, StudentLoan, studentRate, studentPayment, "NELNET STUDENT LN PPD ID: 9102001")

	// Four cards are paid in full. The fifth carries a balance, so that a payoff plan is not empty.
	g.addCardPayment(20, Gold, -g.statementBalances[Gold], "AMEX EPAYMENT ACH PMT")
	g.addCardPayment(22, Savor, -g.statementBalances[Savor], "CAPITAL ONE CRCARDPMT")
	g.addCardPayment(24, BlueCash, -g.statementBalances[BlueCash], "AMEX EPAYMENT ACH PMT")
	g.addCardPayment(25, Chrome, -g.statementBalances[Chrome], "DISCOVER E-PAYMENT")
	g.addCardPayment(12, Quicksilver, cardPayment, "CAPITAL ONE CRCARDPMT")
	if g.isDayOfMonth(28) {
		g.addEntry(Quicksilver, -computeMonthlyInterest(-g.statementBalances[Quicksilver], cardRate), "INTEREST CHARGE ON PURCHASES")
	}
}

func (g *historyGenerator) addLoanPayment(day int, loan string, rate, payment int64, description string) {
	if g.isDayOfMonth(day) {
		g.addEntry(Checking, -payment, description)
		g.addEntry(loan, payment-computeMonthlyInterest(-g.balances[loan], rate), "PRINCIPAL PAYMENT")
	}
}

func (g *historyGenerator) addCardPayment(day int, card string, amount int64, description string) {
	if g.isDayOfMonth(day) && amount > 0 {
		g.addEntry(Checking, -amount, description)
		g.addEntry(card, amount, "AUTOPAY PAYMENT - THANK YOU")
	}
}

// addDailyPurchases adds the day's purchases. Some use a suboptimal card, so that missed rewards can be reported.
func (g *historyGenerator) addDailyPurchases() {
	weekday := g.day.Time().Weekday()
	weekend := weekday == time.Friday || weekday == time.Saturday
	chooseCard := func(usual, other string) string {
		if g.randomChance(70) {
			return usual
		}
		return other
	}
	if weekday == time.Sunday && g.randomChance(70) || g.randomChance(17) {
		g.addPurchase(chooseCard(Gold, BlueCash), 28_00, 135_00,
			"TRADER JOE'S #552 DENVER CO", "KING SOOPERS #0029 DENVER CO", "WHOLEFDS UNS 10521", "SAFEWAY #2246 DENVER CO")
	}
	if g.randomChance(30) {
		g.addPurchase(chooseCard(Savor, Gold), 4_25, 11_50, "STARBUCKS STORE 05417", "SQ *BLUE DOOR COFFEE DENVER CO")
	}
	if weekend && g.randomChance(50) || g.randomChance(9) {
		g.addPurchase(chooseCard(Gold, Chrome), 14_00, 78_00, "CHIPOTLE 1184 DENVER CO", "TST* LUCKY NOODLE HOUSE DENVER CO",
			"DOORDASH*THAI BASIL", "SQ *LARKSPUR PIZZA DENVER CO", "OLD MILL TAVERN BOULDER CO")
	}
	if g.randomChance(12) {
		g.addPurchase(chooseCard(Chrome, BlueCash), 31_00, 54_00, "SHELL OIL 57444 DENVER CO", "CONOCO 0631 DENVER CO")
	}
	if g.randomChance(5) {
		g.addPurchase(Savor, 9_00, 32_00, "UBER *TRIP HELP.UBER.COM", "LYFT *RIDE 855-555-0195", "PARKMOBILE 770-555-0136", "AMC 0412 ONLINE")
	}
	if g.randomChance(6) {
		g.addPurchase(Quicksilver, 8_00, 70_00, "WALGREENS #6620 DENVER CO", "GREAT CLIPS 4471", "THE HOME DEPOT #1505")
	}
	if g.randomChance(5) {
		g.addPurchase(BlueCash, 32_00, 88_00, "CHEWY.COM 800-555-0199", "REI #18 DENVER CO", "UNIQLO USA 0043")
	}
	if g.randomChance(13) {
		g.addPurchase(BlueCash, 9_00, 95_00, fmt.Sprintf("AMZN Mktp US*%06X", g.rng.IntN(1<<24)))
	}
	if g.randomChance(4) {
		g.addPurchase(Savor, 110_00, 240_00, "COSTCO WHSE #0439").splitShares = []splitShare{{"home", 25}, {"pharmacy", 10}}
	}
	if g.randomChance(2) {
		g.addEntry(Checking, -20_00*g.randomBetween(2, 5), "ATM WITHDRAWAL 004417 MAIN ST")
	}
	if g.isDayOfMonth(10) && g.monthsAgo%6 == 2 {
		g.addPurchase(BlueCash, 140_00, 210_00, "CHERRY CREEK DENTAL DENVER CO").tags = []string{"hsa"}
	}
	g.addRefundedPurchase()
}

func (g *historyGenerator) addRefundedPurchase() {
	switch {
	case g.monthsAgo%5 != 1:
	case g.isDayOfMonth(8):
		g.addEntry(BlueCash, -89_95, "ZAPPOS.COM 800-555-0171")
	case g.isDayOfMonth(17):
		g.addEntry(BlueCash, 89_95, "ZAPPOS.COM 800-555-0171").memo = "Returned: wrong size"
	}
}

// addTravel adds a yearly week in Lisbon, paid in two currencies.
func (g *historyGenerator) addTravel() {
	day := g.day.Time().Day()
	first := len(g.entries)
	switch month := g.monthsAgo % 12; {
	case month == 6 && day == 9:
		g.addEntry(Gold, -g.randomBetween(1150_00, 1350_00), "UNITED 0162345678901 HOUSTON TX").memo = "Two seats to Lisbon"
	case month == 4 && day == 2:
		g.addEntry(Checking, -760_00, "TRANSFER TO OWN ACCOUNT EUR")
		g.addEntry(Euros, 700_00, "TRANSFER FROM OWN ACCOUNT USD")
		return
	case month == 4 && day >= 8 && day <= 14:
		g.addPurchase(Euros, 28_00, 74_00, "RESTAURANTE O FAROL LISBOA", "TASCA DA ESQUINA LISBOA", "CERVEJARIA DO CAIS LISBOA")
		g.addPurchase(Euros, 6_00, 34_00, "PINGO DOCE 0412 LISBOA", "PASTELARIA ALFAMA LISBOA", "MUSEU DO AZULEJO LISBOA")
		if day == 14 {
			g.addEntry(Savor, -g.randomBetween(780_00, 920_00), "HOTEL MIRADOURO LISBOA PT")
		}
	}
	for i := first; i < len(g.entries); i++ {
		g.entries[i].tags = []string{"lisbon"}
	}
}

// addUncategorizedPurchases adds recent purchases that the categorizer does not recognize but an assistant could, and ensures that one
// transaction is pending.
func (g *historyGenerator) addUncategorizedPurchases() {
	descriptionsByAge := map[int]string{
		3: "SQ *THE DAILY GRIND DENVER CO", 8: "WAGS AND WHISKERS DENVER CO", 13: "SQ *TRAILHEAD SOCKS",
		19: "FRESH FADES DENVER CO", 26: "SQ *HARVEST MOON VEGGIES",
	}
	daysAgo := g.today.DaysSince(g.day)
	if description, ok := descriptionsByAge[daysAgo]; ok {
		g.addPurchase(Savor, 7_00, 46_00, description)
	}
	if daysAgo == 0 && !slices.ContainsFunc(g.entries, func(e entry) bool { return e.pending }) {
		g.addPurchase(Gold, 20_00, 60_00, "TRADER JOE'S #552 DENVER CO")
	}
}
