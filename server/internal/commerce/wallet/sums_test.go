package wallet_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// generator generates random wallets and ledgers that cover every kind of rule and transaction.
type generator struct {
	*rand.Rand
	today money.Date
}

func oneOf[T any](d generator, from ...T) T { return from[d.IntN(len(from))] }

// newDate returns a date up to 400 days in the past or, occasionally, in the future.
func (d generator) newDate() money.Date { return d.today.AddDays(10 - d.IntN(oneOf(d, 40, 400))) }

var (
	someCategories = []rewards.Category{"dining", "gas", "grocery", "superstore", "retail", "transit", "streaming"}
	someMerchants  = []string{"Corner Shop", "Shell", "Kroger", "Chipotle", "COSTCO #12", "Sam's Club", "Amazon", "Gadgets.COM", ""}
)

func (d generator) newCard(t *testing.T, product string, account *ledger.Account) wallet.Card {
	card := wallet.Card{Product: product, AccountID: account.ID, Nickname: account.Name, Choices: rewards.Choices{CycleDay: d.IntN(32), Opened: d.newDate()}}
	if product == "" {
		card.OwnTerms = rewards.Terms{Currency: "USD", Country: "US", BaseRate: 100}
	}
	for range d.IntN(4) {
		rule := rewards.Rule{
			Label: "rule", Rate: rewards.Rate(200 + 100*d.IntN(5)), Categories: []rewards.Category{oneOf(d, someCategories...)},
			Channel: oneOf(d, "", "", "", rewards.Online), Merchants: oneOf(d, nil, nil, nil, nil, []string{"Shell", "Chipotle"}),
			Window: oneOf(d, rewards.Window{}, rewards.Window{From: d.newDate()}, rewards.Window{Until: d.newDate()}),
		}
		if d.IntN(8) == 0 {
			rule.Categories = nil
		}
		require.NoError(t, card.AddRule(rule, rewards.Cap{LimitMinor: oneOf[int64](d, 0, 100_00, 900_00), Period: oneOf(d, rewards.Periods...)}))
	}
	require.NoError(t, card.AddOffer(rewards.Offer{Merchant: "Shell", CreditMinor: 5_00, MinSpendMinor: 50_00, Once: true, Activated: true}, d.newDate()))
	return card
}

func (d generator) newTransaction(account *ledger.Account, categories []*ledger.Category) *ledger.Transaction {
	row := &ledger.Transaction{
		Account: account, Date: d.newDate(), Amount: oneOf[int64](d, -60_00, -30_00, -12_34, 30_00), Category: oneOf(d, categories...),
		Merchant: oneOf(d, someMerchants...), Description: oneOf(d, "", "A SHOP", "SHOP.COM 1", "z.com"),
		Location: api.Location{Country: oneOf(d, "", "", "US", "FR")}, Pending: d.IntN(5) == 0,
		Source: oneOf(d, ledger.FromImport, ledger.FromImport, ledger.FromManual, ledger.FromPurchase),
	}
	if d.IntN(5) == 0 {
		row.Splits = []ledger.SplitLine{{Amount: row.Amount / 2, Category: row.Category}, {Amount: row.Amount / 2, Category: oneOf(d, categories...)}}
		row.Category = nil
	}
	return row
}

// populate inserts cards and transactions, and returns the categories used. Each transaction has variants that
// differ in one respect, which an aggregate may or may not merge with it.
func (d generator) populate(t *testing.T, v *ledger.View) []*ledger.Category {
	categories := []*ledger.Category{nil}
	for _, key := range []string{"gas", "restaurants", "coffee", "groceries", "shopping", "parking", "streaming", "fees", "card_payment"} {
		categories = append(categories, v.SystemCategory(key))
	}
	for name, parent := range map[string]string{"Boat": "", "Lunch": v.SystemCategory("food").ID} {
		own, err := v.Metadata.CreateCategory(ledger.Category{Name: name, ParentID: parent})
		require.NoError(t, err)
		categories = append(categories, own)
	}
	slices.SortFunc(categories[1:], func(a, b *ledger.Category) int { return cmp.Compare(a.Name, b.Name) })

	for n, product := range []string{"", "amex_gold", "bce", "chrome", "custom_cash"} {
		account, err := v.Metadata.CreateAccount(ledger.Account{Name: fmt.Sprint("Card ", n), Type: oneOf(d, ledger.Credit, ledger.Checking), Currency: "USD"})
		require.NoError(t, err)
		_, err = wallet.AddCard(v, d.newCard(t, product, account))
		require.NoError(t, err)
		var rows []*ledger.Transaction
		for range 25 {
			row, other := d.newTransaction(account, categories), d.newTransaction(account, categories)
			for _, vary := range []func(*ledger.Transaction){
				func(*ledger.Transaction) {},
				func(variant *ledger.Transaction) { variant.Date = other.Date },
				func(variant *ledger.Transaction) { variant.Description = other.Description },
				func(variant *ledger.Transaction) { variant.Location, variant.Source = other.Location, other.Source },
				func(variant *ledger.Transaction) { variant.Amount, variant.Splits = -row.Amount/3, nil },
			} {
				variant := *row
				vary(&variant)
				rows = append(rows, &variant)
			}
		}
		require.NoError(t, v.Insert(rows...))
	}
	return categories
}

func TestCapUsage_AggregatesMatchIndividualPurchases(t *testing.T) {
	s := startServer(t)
	for seed := range uint64(12) {
		u := s.NewUser()
		d := generator{rand.New(rand.NewPCG(seed, 0)), u.Today()}
		var categories []*ledger.Category
		u.Write(func(v *ledger.View) error { categories = d.populate(t, v); return nil })
		for _, settings := range []privacy.Settings{{}, {
			Hidden:             []api.Field{oneOf(d, api.FieldMerchant, api.FieldDescription, api.FieldLocation)},
			ExcludedCategories: []string{oneOf(d, categories[1:]...).ID}, ShowUncategorized: seed%2 == 0,
		}} {
			require.NoError(t, s.Ledgers.Read(t.Context(), ledger.Viewer{UserID: u.ID, Privacy: settings}, func(v *ledger.View) error {
				d.assertMatchesReplay(t, v, fmt.Sprintf("seed %d, %+v", seed, settings))
				return nil
			}))
		}
	}
}

func TestCapUsage_OverflowFollowsDateOrder(t *testing.T) {
	h := newCardholder(startServer(t))
	h.edit("card_chrome", func(card *wallet.Card) error { // under the shared 2% on the first $1,000
		return card.AddRule(rewards.Rule{Label: "gas", Rate: 150, Categories: []rewards.Category{"gas"}}, rewards.Cap{LimitMinor: 500_00, Period: rewards.Quarter})
	})
	h.AddTransaction(h.chrome, "2026-07-01", -1000_00, "Chipotle", "restaurants")
	h.AddTransaction(h.chrome, "2026-07-02", -400_00, "Shell", "gas")
	assert.EqualValues(t, 100_00*0.015+100_00*0.01, getNetValues(h.NewKeyClient(), args{"category": "gas", "amount_minor": 200_00})["card_chrome"])
}

// assertMatchesReplay asserts that the card statuses, the best card and the missed rewards match a replay of every
// transaction.
func (d generator) assertMatchesReplay(t *testing.T, v *ledger.View, label string) {
	statuses, err := wallet.ListCardStatuses(v)
	require.NoError(t, err)
	start := min(d.newDate(), d.today)
	var now, then []rewards.Card
	var history []rewards.Spend
	for _, status := range statuses {
		replay := func(date, until money.Date) rewards.Card {
			card, _, err := wallet.ReplayPurchases(v, status.Card, min(status.Today.EarliestPeriodStart(status.Today.Terms.Caps, date), status.Offers[0].From), until)
			require.NoError(t, err)
			return card
		}
		card := replay(d.today, d.today)
		for _, limit := range card.Terms.Caps {
			require.Equal(t, card.CapUsage(limit, d.today), status.Today.CapUsage(limit, d.today), "%s: %s, %+v", label, card.Nickname, limit)
		}
		now = append(now, card)
		then = append(then, replay(start, start.AddDays(-1)))
		_, since, err := wallet.ReplayPurchases(v, status.Card, start, d.today)
		require.NoError(t, err)
		for _, p := range since {
			history = append(history, rewards.Spend{Ref: card.Ref, Purchase: p})
		}
	}

	for _, category := range someCategories {
		// The amount exceeds every cap, so any difference in usage changes the result.
		p := rewards.Purchase{Date: d.today, AmountMinor: 90_000_00, Currency: "USD", Category: category, Merchant: "Shell", Channel: rewards.Online}
		best, err := wallet.FindBestCard(v, api.BestCardInput{Merchant: p.Merchant, Category: string(category), AmountMinor: p.AmountMinor, Channel: "online"})
		require.NoError(t, err)
		for i, expected := range rewards.Rank(rewards.Input{Purchase: p, Cards: now}).Ranked {
			require.Equal(t, []any{expected.Nickname, expected.RewardMinor}, []any{best.RankedCards[i].Nickname, best.RankedCards[i].EstimatedRewardMinor}, "%s: %s", label, category)
		}
	}

	slices.SortStableFunc(history, func(a, b rewards.Spend) int { return cmp.Compare(a.Date, b.Date) })
	expected := rewards.ComputeMissed(then, history)
	missed, err := wallet.GetMissedRewards(v, api.MissedRewardsInput{StartDate: start, EndDate: d.today})
	require.NoError(t, err)
	require.Equal(t, []int64{expected.EarnedMinor, expected.BestMinor}, []int64{missed.EarnedMinor, missed.BestMinor}, label)
}
