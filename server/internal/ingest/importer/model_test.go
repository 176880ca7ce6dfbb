package importer_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

var seeds = flag.Uint64("seeds", 6, "how many histories the model test tries")

const (
	historyDays = 70
	dayZero     = money.Date("2024-03-01")
	usd         = money.Currency("USD")
	fare        = -290
)

// purchase is the ground truth of one transaction. Each has a distinct amount, except fares.
type purchase struct {
	purchaseDay, postingDay int // days
	name, holdName          string
	amount, holdAmount      int64
	isReleased              bool // a hold that never posts
	seenPending             bool // a delivery has shown its hold
}

// mayBeHoldOf reports whether p's hold could as well be another purchase's, before its tip.
func (p purchase) mayBeHoldOf(other purchase) bool {
	return p.seenPending && p.holdName == other.name && p.purchaseDay-1 <= other.postingDay && other.postingDay <= p.purchaseDay+10 &&
		other.amount <= p.holdAmount && 100*other.amount >= 135*p.holdAmount
}

func generateHistory(random *rand.Rand) (all []purchase) {
	shops := []string{"BAKERY", "CORNER BOOKS", "GARAGE", "PHARMACY", "TAVERN", "MARKET"}
	busy := []float64{0.1, 0.5, 0.9}[random.IntN(3)]
	for day := range historyDays {
		delay := random.IntN(3)
		for random.Float64() < busy*0.6 {
			all = append(all, purchase{purchaseDay: day, postingDay: day + delay, name: "METRO FARE", holdName: "METRO FARE", amount: fare, holdAmount: fare})
		}
		if random.Float64() > busy {
			continue
		}
		p := purchase{purchaseDay: day, postingDay: day + delay, name: shops[random.IntN(len(shops))], amount: -1000 - 100*int64(day)}
		p.holdName = p.name
		p.holdAmount = p.amount
		switch random.IntN(6) {
		case 0:
			p.holdAmount = p.amount*85/100 - 1 // before the tip
		case 1:
			p.holdName = "AUTH 7731"
		case 2:
			p.name = "HOTEL"
			p.holdName = "HOTEL"
			p.isReleased = true
		}
		all = append(all, p)
	}
	return all
}

// simulation contains a bank, its customer's ledger, and the purchases that each file or sync has listed as posted.
type simulation struct {
	testUser
	random  *rand.Rand
	history []purchase
	today   int
	account *ledger.Account

	bank        *fake.Server
	link        string
	feedStart   int
	feedIndexes []int
	files       map[string][]int // by the id of an import that stands
	memos       map[int64]string // by amount
	stepLog     []string
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	w := &simulation{testUser: newTestUser(t, s), random: rand.New(rand.NewPCG(seed, 2)), files: map[string][]int{}, memos: map[int64]string{}}
	w.history, w.account = generateHistory(w.random), w.CreateAccount("Main", ledger.Checking)
	w.advanceDays(0)
	return w
}

func (w *simulation) logStep(format string, args ...any) {
	w.stepLog = append(w.stepLog, fmt.Sprintf("day %d: ", w.today)+fmt.Sprintf(format, args...))
}

func (w *simulation) advanceDays(days int) {
	w.today += days
	w.Server.Clock.Set(dayZero.AddDays(w.today).Time().Add(13 * time.Hour))
}

// format is one of the bank's file formats.
type format struct {
	name                    string
	byPurchase, withPending bool
	write                   func(lines ...string) string
}

var (
	asCSV = format{name: "csv", withPending: true, write: buildCSV}
	asOFX = format{name: "ofx", write: func(lines ...string) string { return buildOFX("1", lines...) }}
	// asQIF uses the purchase date instead of the posting date, and different descriptions.
	asQIF = format{name: "qif", byPurchase: true, write: func(lines ...string) string {
		file := "!Type:Bank\n"
		for _, line := range lines {
			date, text, amount, _, _ := parseTestRow(line)
			file += fmt.Sprintf("D%s\nT%s\nP%s\n^\n", date, amount, strings.ToLower(text)+" oakland")
		}
		return file
	}}
)

// importExport imports the file that the bank would have exported on day last, starting at day first.
func (w *simulation) importExport(f format, first, last int) {
	var lines []string
	var usesRecord []int
	line := func(day int, name string, amount int64, status string) {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|ID%d|%s", dayZero.AddDays(day)[5:], name, usd.Format(amount), w.random.Int(), status))
	}
	for i, p := range w.history {
		day := p.postingDay
		if f.byPurchase {
			day = p.purchaseDay
		}
		if p.postingDay <= last && day >= first && !p.isReleased {
			line(day, p.name, p.amount, "")
			usesRecord = append(usesRecord, i)
		} else if f.withPending && p.purchaseDay <= last && last < p.postingDay {
			line(p.purchaseDay, p.holdName, p.holdAmount, "Pending")
			w.history[i].seenPending = true
		}
	}
	if len(lines) > 0 {
		report := w.importInto("Main", f.write(lines...))
		w.files[report.ID] = usesRecord
		w.logStep("%s of days %d to %d as %s: %+v", f.name, first, last, report.ID, report.ImportCounts)
	}
}

// syncFeed runs the real schedule against a fake server, until it has fetched the whole history.
func (w *simulation) syncFeed() {
	s := w.Server
	ctx := w.t.Context()
	var rows []fake.Row
	w.feedIndexes = nil
	era := w.today / 30 // the bank changes its ids now and then
	for i, p := range w.history {
		index := func(day int) time.Time { return dayZero.AddDays(day).Time().Add(12 * time.Hour) }
		if p.postingDay <= w.today && p.postingDay >= w.feedStart && !p.isReleased {
			rows = append(rows, fake.Row{ID: fmt.Sprintf("txn-%d-%d", era, i), Amount: usd.Format(p.amount), Description: "POS " + p.name, At: index(p.postingDay)})
			w.feedIndexes = append(w.feedIndexes, i)
		} else if p.purchaseDay <= w.today && w.today < p.postingDay {
			rows = append(rows, fake.Row{ID: fmt.Sprintf("hold-%d", i), Amount: usd.Format(p.holdAmount), Description: p.holdName, At: index(p.purchaseDay), Pending: true})
			w.history[i].seenPending = true
		}
	}
	if w.bank == nil {
		w.bank = fake.Start(w.t, s.Clock.Now, fake.State{Version: 1 + w.random.IntN(2), Accounts: []fake.Account{{Bank: "B", ID: "1", Name: "A", Currency: "USD", Balance: "1"}}})
		var err error
		w.link, err = s.BankSync.Connect(ctx, w.ID, "", w.bank.SetupToken())
		require.NoError(w.t, err)
		w.Write(func(v *ledger.View) error {
			match, err := banksync.GetLink(v, w.link)
			require.NoError(w.t, err)
			return banksync.Assign(v, w.link, map[string]banksync.Assignment{match.Feeds[0].ID: {AccountID: w.account.ID}})
		})
	}
	w.bank.Change(func(state *fake.State) { state.Accounts[0].Rows = rows })
	require.NoError(w.t, s.BankSync.SyncDue(ctx))
	w.logStep("sync, with history from day %d", w.feedStart)
}

func (w *simulation) undoRandomImport() {
	if ids := slices.Sorted(maps.Keys(w.files)); len(ids) > 0 {
		var report importer.Report
		report.ID = ids[w.random.IntN(len(ids))]
		w.undoImport(report)
		delete(w.files, report.ID)
		w.logStep("undo %s", report.ID)
	}
}

// editRandomRow edits every matched field of one posted row.
func (w *simulation) editRandomRow() {
	w.Write(func(v *ledger.View) error {
		rows, err := v.ListTransactions(ledger.Filter{Pending: new(false)}, 0)
		if rows = slices.DeleteFunc(rows, func(t *ledger.Transaction) bool { return t.GetBankValues().Amount == fare }); len(rows) == 0 {
			return err
		}
		t := rows[w.random.IntN(len(rows))]
		w.memos[t.GetBankValues().Amount] = fmt.Sprint("day ", w.today)
		t.Date = t.Date.AddDays(-50)
		t.Amount = -1
		t.Description = "edited"
		t.Memo = fmt.Sprint("day ", w.today)
		return v.Save(t)
	})
}

// followMemos allows a memo to move between two purchases when no source indicates which of them a hold was for.
func (w *simulation) followMemos(rows []*ledger.Transaction) {
	byAmount := map[int64]purchase{}
	for _, p := range w.history {
		byAmount[p.amount] = p
	}
	for amount, memo := range maps.Clone(w.memos) {
		index := slices.IndexFunc(rows, func(t *ledger.Transaction) bool { return memo != "" && t.Memo == memo && !t.Pending })
		if index < 0 {
			continue
		}
		if from, to := byAmount[amount], byAmount[rows[index].GetBankValues().Amount]; from.mayBeHoldOf(to) || to.mayBeHoldOf(from) {
			delete(w.memos, amount)
			w.memos[to.amount] = memo
		}
	}
}

// checkLedger compares the ledger's posted rows with the purchases that the active imports and the feed list.
func (w *simulation) checkLedger(dated bool) {
	describe := func(date money.Date, amount int64, memo string) string {
		if !dated {
			date = ""
		}
		return fmt.Sprint(date, " ", amount, " ", memo)
	}
	rows := w.listTransactions()
	w.followMemos(rows)
	usesRecord := map[int]bool{}
	memos := map[int64]string{}
	for _, i := range slices.Concat(append(slices.Collect(maps.Values(w.files)), w.feedIndexes)...) {
		usesRecord[i] = true
	}
	difference := map[string]int{}
	for i := range usesRecord {
		p := w.history[i]
		memos[p.amount] = w.memos[p.amount]
		difference[describe(dayZero.AddDays(p.postingDay), p.amount, memos[p.amount])]--
	}
	for _, t := range rows {
		if bank := t.GetBankValues(); !t.Pending {
			difference[describe(bank.Date, bank.Amount, t.Memo)]++
		}
		for amount, memo := range w.memos {
			if t.Pending && t.Memo == memo { // undo has made it pending again
				memos[amount] = memo
			}
		}
	}
	w.memos = memos // an edit goes with its row
	// If sources date rows differently, a run of fares can leave surplus rows. Each must be in an open review item.
	if fares := describe("", fare, ""); !dated && difference[fares] > 0 {
		reportedCount := 0
		for _, item := range w.listReviewItems("possible_duplicate") {
			reportedCount += item.TransactionCount / 2
		}
		difference[fares] = max(0, difference[fares]-reportedCount)
	}
	maps.DeleteFunc(difference, func(_ string, count int) bool { return count == 0 })
	require.Empty(w.t, difference, "rows doubled (+) or dropped (-) after:\n%s", strings.Join(w.stepLog, "\n"))
}

func (w *simulation) checkNothingIsPending() {
	require.NotContains(w.t, strings.Join(w.formatRows(), "\n"), "pending", strings.Join(w.stepLog, "\n"))
}

// runForEachSeed runs test with the first seeds, and with those in rare, whose histories contain a rare case.
func runForEachSeed(t *testing.T, rare []uint64, test func(*simulation)) {
	for seed := range max(*seeds, slices.Max(rare)+1) {
		if seed < *seeds || slices.Contains(rare, seed) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { test(newSimulation(t, seed)) })
		}
	}
}

// Where all sources date a row alike, the ledger is right after every step: any
// periods, in any order, with a feed whose history starts on any day.
func TestImport_LedgerEqualsUnionOfSources(t *testing.T) {
	// In 49, a run of fares reaches into days that the feed has yet to fetch after a pause.
	// In 208, a hold fits two purchases.
	runForEachSeed(t, []uint64{49, 208}, func(w *simulation) {
		w.feedStart = w.random.IntN(40)
		linkedFrom := w.feedStart + w.random.IntN(60)
		for w.advanceDays(10); w.today < historyDays+3; w.advanceDays(1 + w.random.IntN(4)) {
			switch step := w.random.IntN(8); {
			case step < 4:
				last := w.today - w.random.IntN(2)*w.random.IntN(w.today)
				w.importExport([]format{asCSV, asOFX}[step%2], last-w.random.IntN(25), last)
			case step < 6 && w.today >= linkedFrom:
				w.syncFeed()
			case step == 6:
				w.undoRandomImport()
			default:
				w.editRandomRow()
			}
			w.checkLedger(true)
		}
		w.history = append(w.history, purchase{purchaseDay: -1, postingDay: -1, name: "FIRST", amount: -7}, purchase{purchaseDay: 90, postingDay: 90, name: "LAST", amount: -8})
		w.advanceDays(90 - w.today)
		if w.bank != nil {
			w.syncFeed()
			w.advanceDays(1) // after a gap, it takes a second sync to see that a hold was released
			w.syncFeed()
		}
		w.importExport(asCSV, -1, w.today)
		w.checkLedger(true)
		w.checkNothingIsPending()
	})
}

// Where files date rows earlier than the feed does, the ledger is right whenever the feed is up to date, apart from
// reported possible duplicates.
func TestImport_FilesWithPurchaseDatesAddNothingToFeed(t *testing.T) {
	// In 106, a run ends on a busy day, and in 477 it goes by both sources' dates.
	// In the others, a fare's nearest equal row lies in the wrong direction.
	runForEachSeed(t, []uint64{51, 106, 190, 199, 477}, func(w *simulation) {
		w.history = append(w.history, purchase{purchaseDay: -6, postingDay: -6, name: "FIRST", amount: -7})
		w.feedStart = -6
		for w.advanceDays(w.random.IntN(historyDays)); w.today < historyDays+10; w.advanceDays(1 + w.random.IntN(9)) {
			for range w.random.IntN(3) {
				last := w.today - w.random.IntN(2)*w.random.IntN(w.today+1)
				w.importExport(asQIF, max(0, last-w.random.IntN(25)), last)
			}
			w.syncFeed()
			w.checkLedger(false)
			w.editRandomRow()
			if w.random.IntN(3) == 0 {
				w.undoRandomImport()
			}
		}
		w.syncFeed()
		for len(w.files) > 0 {
			w.undoRandomImport()
			w.checkLedger(false)
		}
		w.checkNothingIsPending()
	})
}
