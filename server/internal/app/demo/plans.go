package demo

import (
	"strconv"

	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/shared/money"
)

// seedExchangeRates stores a fictional EUR exchange rate for each quarter.
func seedExchangeRates(v *ledger.View, months int) error {
	rates := []string{"1.09", "1.08", "1.10", "1.07"}
	for i := 0; i*3 <= months; i++ {
		date := v.Today().Month().Add(i*3 - months).First()
		if err := v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: date, Rate: rates[i%len(rates)]}); err != nil {
			return err
		}
	}
	return nil
}

// seedBudget creates an envelope budget close to the household's spending, so that some categories are overspent.
func seedBudget(v *ledger.View, months int) error {
	start := v.Today().Month().Add(-min(months, 3))
	b, err := budget.Start(v, "envelope", start)
	if err != nil {
		return err
	}
	amounts := map[string]int64{}
	for key, dollars := range map[string]int64{
		"rent": 2150, "home": 70, "energy": 120, "water": 50, "internet_phone": 175, "groceries": 780, "restaurants": 260, "coffee": 70,
		"gas": 160, "rideshare": 25, "parking": 10, "shopping": 240, "clothing": 50, "entertainment": 20, "streaming": 32, "subscriptions": 18,
		"travel": 220, "health": 30, "pharmacy": 45, "fitness": 49, "insurance": 155, "personal_care": 25, "pets": 35, "gifts": 25,
		"fees": 110, "cash": 40, "loans": 643,
	} {
		amounts[v.SystemCategory(key).ID] = dollars * 100
	}
	if err := budget.SetAmounts(v, b, start, amounts, false); err != nil {
		return err
	}
	b.Name = "Household envelopes"
	b.ExpectedIncome = 7_050_00
	return budget.Update(v, b)
}

// seedGoals creates one goal of each tracking mode.
func seedGoals(v *ledger.View, months int) error {
	thisMonth := v.Today().Month()
	savingMonths := min(months, 6)
	start := thisMonth.Add(-savingMonths).First()
	trip, err := goal.Create(v, goal.Goal{
		Name: "Trip to Japan", Description: "Two weeks, flights included", Target: 6_000_00, TargetDate: thisMonth.Add(14).First(), StartDate: start,
	})
	if err != nil {
		return err
	}
	for month := range savingMonths {
		if _, err := goal.Contribute(v, trip, goal.Contribution{Date: start.AddMonths(month).AddDays(15), Amount: 275_00, Note: "Monthly saving"}); err != nil {
			return err
		}
	}
	for _, g := range []goal.Goal{
		{Name: "Emergency fund", Target: 25_000_00, Mode: goal.Mirror, AccountID: v.FindAccountByName(Savings).ID},
		{Name: "Next car", Target: 8_000_00, Mode: goal.IncomeShare, IncomePercent: 3, TargetDate: thisMonth.Add(30).First()},
	} {
		g.StartDate = start
		if _, err := goal.Create(v, g); err != nil {
			return err
		}
	}
	return nil
}

func seedDebtTerms(v *ledger.View, _ int) error {
	for name, terms := range map[string]networth.Terms{
		CarLoan:     {Kind: "auto_loan", Principal: 21_080_00, Rate: new(networth.Rate(carRate)), MonthlyPayment: carPayment, TermMonths: 60},
		StudentLoan: {Kind: "student_loan", Principal: 21_700_00, Rate: new(networth.Rate(studentRate)), MonthlyPayment: studentPayment, TermMonths: 120},
		Quicksilver: {Kind: "credit_card", Rate: new(networth.Rate(cardRate)), MonthlyPayment: cardPayment},
	} {
		terms.AccountID = v.FindAccountByName(name).ID
		if err := networth.SetTerms(v, terms); err != nil {
			return err
		}
	}
	return nil
}

// seedInvestments records monthly brokerage balances with fictional market gains, and holdings that sum to the latest balance.
func seedInvestments(v *ledger.View, months int) error {
	account := v.FindAccountByName(Brokerage)
	yesterday := v.Today().AddDays(-1)
	var dates []money.Date
	for monthsAgo := months; monthsAgo > 0; monthsAgo-- {
		dates = append(dates, v.Today().Month().Add(-monthsAgo).First())
	}
	dates = append(dates, yesterday)
	history, err := v.AccountBalances.ListHistory(dates)
	if err != nil {
		return err
	}
	deviations := []int64{0, 14, 22, -9, 6, 19, -15} // in thousandths, around a steady rise
	var contributed, marketValue int64
	for i, date := range dates {
		contributed = history[account.ID][i]
		marketValue = contributed + contributed*(5*int64(i)+deviations[i%len(deviations)])/1000
		if err := v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: date, Amount: marketValue, IncludesHoldings: true}); err != nil {
			return err
		}
	}

	cash := marketValue
	for _, fund := range []struct {
		ticker, name   string
		price, percent int64
	}{
		{"VTI", "Total Stock Market ETF", 312_40, 60}, {"VXUS", "Total International Stock ETF", 71_25, 25}, {"BND", "Total Bond Market ETF", 73_80, 14},
	} {
		shares := marketValue * fund.percent / 100 / fund.price
		cash -= shares * fund.price
		err := networth.SaveHolding(v, networth.Holding{
			AccountID: account.ID, AssetType: "etf", Ticker: fund.ticker, Name: fund.name, AsOf: yesterday,
			Quantity: strconv.FormatInt(shares, 10), Price: account.Currency.Format(fund.price), CostBasis: new(shares * fund.price * contributed / marketValue),
		})
		if err != nil {
			return err
		}
	}
	return networth.SaveHolding(v, networth.Holding{
		AccountID: account.ID, AssetType: "cash", Name: "Settlement fund", Quantity: account.Currency.Format(cash), Price: "1.00", AsOf: yesterday,
	})
}

// seedWallet creates the sample cards, each linked to its account.
func seedWallet(v *ledger.View, _ int) error {
	accountIDs := map[string]string{}
	for card, name := range map[string]string{"amex_gold": Gold, "savor": Savor, "bce": BlueCash, "quicksilver": Quicksilver, "chrome": Chrome} {
		accountIDs[card] = v.FindAccountByName(name).ID
	}
	return wallet.SeedDemo(v, accountIDs)
}
