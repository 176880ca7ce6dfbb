package banksync_test

import (
	"net/http"
	"path"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

const day = 24 * time.Hour

func TestSync_FileRowStaysMatchedAsWindowAdvances(t *testing.T) {
	h := newLinkedUser(t, 2,
		fake.Row{ID: "txn-1", Amount: "-15.49", Description: "NETFLIX.COM", At: daysAgo(10)},
		fake.Row{ID: "txn-2", Amount: "-54.20", Description: "TRADER JOE'S #552", At: daysAgo(3)}, // posted two days after the file's date
	)
	mine := h.CreateAccount("Mine", ledger.Checking)
	apptest.Call(h.key, api.ImportStatement, apptest.Args{"account": "Mine", "content": "Date,Description,Amount\n" +
		"2026-06-05,NETFLIX.COM,-15.49\n2026-06-10,TRADER JOE'S #552,-54.20\n"})
	h.assignFeeds(mine.ID, "").OK()
	for days := 0; days < 48; days += 4 {
		h.runJob(h.Server)
		require.Len(t, h.listRows("Mine"), 2, "after %d days", days)
		h.Server.Clock.Advance(4 * day)
	}
}

func TestSync_PendingRowsAreRetainedUntilGapIsFetched(t *testing.T) {
	h := newLinkedUser(t, 2,
		fake.Row{ID: "p1", Amount: "-40.00", Description: "OLD MILL TAVERN", At: daysAgo(1), Pending: true},
		fake.Row{ID: "p2", Amount: "-100.00", Description: "SHELL OIL", At: daysAgo(2), Pending: true},
	).assignNewAccounts()
	id := h.listRows("Checking")[0].ID
	apptest.Call(h.key, api.AnnotateTransaction, apptest.Args{"id": id, "memo": "Birthday"})
	h.setChecking(fake.Row{ID: "t1", Amount: "-48.00", Description: "OLD MILL TAVERN BOULDER CO", At: start})

	h.Server.Clock.Advance(60 * day) // the server was off
	for range 2 {
		h.runJob(h.Server)
		h.Server.Clock.Advance(6 * time.Hour)
	}
	rows := h.listRows("Checking")
	require.Len(t, rows, 1, "the hold lapses once the gap is filled")
	assert.Equal(t, []any{id, int64(-48_00), false, "Birthday"}, []any{rows[0].ID, rows[0].Amount, rows[0].Pending, rows[0].Memo})
}

func TestSync_IgnoresZeroBalanceOfFailedBank(t *testing.T) {
	for version := 1; version <= 2; version++ {
		h := newLinkedUser(t, version).assignNewAccounts()
		h.bank.Change(func(s *fake.State) {
			s.Faults = []fake.Fault{{Code: "con.auth", Bank: "First Example", Message: "First Example needs attention"}}
			s.Accounts[0].Balance, s.Accounts[1].Balance = "0.00", "-95.00"
		})
		h.Server.Clock.Advance(day)
		h.pressButton("Sync now").OK()
		accounts := apptest.Call(h.key, api.ListAccounts, nil).Data
		assert.Equal(t, "1200.00", accounts[0].Balance.Amount, "version %d", version)
		assert.Equal(t, "-95.00", accounts[1].Balance.Amount, "version %d", version)
	}
}

// interceptingTransport calls do before each request.
type interceptingTransport struct {
	http.RoundTripper
	do func()
}

func (m interceptingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	m.do()
	return m.RoundTripper.RoundTrip(request)
}

func TestSync_UsesAssignmentMadeDuringRequest(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	right := h.CreateAccount("Right", ledger.Checking)
	h.setChecking(fake.Row{ID: "a", Amount: "-5.00", Description: "STARBUCKS", At: daysAgo(4)})
	client := h.Server.BankSync.Client.HTTP
	client.Transport = interceptingTransport{client.Transport, func() {
		assert.NoError(t, h.Server.Ledgers.Write(t.Context(), ledger.Owner(h.ID), func(v *ledger.View) error {
			link, err := banksync.GetLink(v, path.Base(h.linkPath))
			if err != nil {
				return err
			}
			return banksync.Assign(v, link.ID, map[string]banksync.Assignment{link.Feeds[0].ID: {AccountID: right.ID}})
		}))
	}}
	h.pressButton("Sync now").OK()
	assert.Empty(t, h.listRows("Checking"))
	assert.Len(t, h.listRows("Right"), 1)
}

func TestSync_RetainsEqualRowsOnBothSidesOfBoundary(t *testing.T) {
	var fares []fake.Row
	file := "Date,Description,Amount\n"
	for days := 50; days > 30; days-- {
		fares = append(fares, fake.Row{ID: "fare-" + strconv.Itoa(days), Amount: "-2.90", Description: "MTA*NYCT PAYGO", At: daysAgo(days)})
		if days >= 42 { // the file ends on the day before the first window begins
			file += daysAgo(days).Format(time.DateOnly) + ",MTA*NYCT PAYGO,-2.90\n"
		}
	}
	h := newLinkedUser(t, 2, fares...)
	mine := h.CreateAccount("Mine", ledger.Checking)
	apptest.Call(h.key, api.ImportStatement, apptest.Args{"account": "Mine", "content": file, "sign": "keep"})
	h.assignFeeds(mine.ID, "").OK()
	h.runJob(h.Server)
	assert.Len(t, h.listRows("Mine"), len(fares))
}

// importThenSync imports rows, which maps an age in days to "text,amount", and then fetches the feed's history.
func (h *linkedUser) importThenSync(rows map[int]string) {
	file := "Date,Description,Amount\n"
	for days, row := range rows {
		file += daysAgo(days).Format(time.DateOnly) + "," + row + "\n"
	}
	mine := h.CreateAccount("Mine", ledger.Checking)
	apptest.Call(h.key, api.ImportStatement, apptest.Args{"account": "Mine", "content": file, "sign": "keep"})
	h.assignFeeds(mine.ID, "").OK()
	h.runJob(h.Server)
}

func TestSync_FirstRowMatchesFileOnlyWithinFeedPeriod(t *testing.T) {
	for _, last := range []int{10, 39, 42, 60} { // in the latest window, around its start, and in an older one
		coffee := fake.Row{ID: "txn-2", Amount: "-4.50", Description: "BLUE DOOR CAFE", At: daysAgo(last - 2)}
		file := map[int]string{last + 8: "GARAGE,-80.00", last: "BLUE DOOR CAFE,-4.50"}

		h := newLinkedUser(t, 2, coffee)
		h.importThenSync(file)
		assert.Len(t, h.listRows("Mine"), 3, "the feed's history starts after the file, %d days ago, so this is another coffee", last)

		h = newLinkedUser(t, 2, fake.Row{ID: "txn-1", Amount: "-80.00", Description: "GARAGE", At: daysAgo(last + 7)}, coffee)
		h.importThenSync(file)
		assert.Len(t, h.listRows("Mine"), 2, "the feed covers the file's day, %d days ago, so this is its coffee", last)
	}
}

func TestSync_RowsMatchedByAmountStayMatched(t *testing.T) {
	h := newLinkedUser(t, 2,
		fake.Row{ID: "txn-1", Amount: "-5.00", Description: "SQ 0042 OAKLAND", At: daysAgo(30)},
		fake.Row{ID: "txn-2", Amount: "-9.00", Description: "CB RETAIL", At: daysAgo(3)},
	)
	h.importThenSync(map[int]string{30: "Bread,-5.00", 3: "Novel,-9.00"})
	h.Server.Clock.Advance(20 * day) // the window now holds only one of them
	h.runJob(h.Server)
	assert.Len(t, h.listRows("Mine"), 2)
}

func TestSync_PendingFileRowIsRetainedUntilGapIsFetched(t *testing.T) {
	old := fake.Row{ID: "txn-1", Amount: "-80.00", Description: "GARAGE", At: daysAgo(2)}
	h := newLinkedUser(t, 2, old).assignNewAccounts()
	importFile := func(row string) {
		_, err := h.Server.Importer.Import(t.Context(), importer.Request{
			Viewer: ledger.Owner(h.ID), Data: []byte("Date,Description,Debit,Credit,Status\n" + row), Options: importer.Options{Account: "Checking"},
		})
		assert.NoError(t, err)
	}
	for range 4 { // the history is all in before the link breaks
		h.runJob(h.Server)
		h.Server.Clock.Advance(day)
	}
	h.Server.Clock.Advance(37 * day)
	importFile("2026-07-25,OLD MILL TAVERN,40.00,,Pending\n")
	id := h.listRows("Checking")[0].ID
	apptest.Call(h.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": id, "memo": "Birthday"})

	h.Server.Clock.Advance(113 * day)
	h.setChecking(old,
		fake.Row{ID: "txn-2", Amount: "-48.00", Description: "OLD MILL TAVERN BOULDER CO", At: daysAgo(-42)},
		fake.Row{ID: "txn-3", Amount: "-9.00", Description: "BOOKS", At: daysAgo(-150)},
	)
	client := h.Server.BankSync.Client.HTTP
	requests := 0
	client.Transport = interceptingTransport{client.Transport, func() {
		requests++
		if requests == 2 { // a file must not trust the gap either
			importFile("2026-11-12,BOOKS,9.00,,\n")
		}
	}}
	h.runJob(h.Server)
	rows := h.listRows("Checking")
	require.Len(t, rows, 3)
	assert.Equal(t, []any{id, int64(-48_00), false, "Birthday"}, []any{rows[1].ID, rows[1].Amount, rows[1].Pending, rows[1].Memo})
}

func TestSync_FetchesLateRowAtWindowStart(t *testing.T) {
	for _, pause := range []int{32, 34, 36} {
		h := newLinkedUser(t, 2).assignNewAccounts()
		for range 4 { // until the history is all in
			h.Server.Clock.Advance(day)
			h.runJob(h.Server)
		}
		h.AddTransaction(h.getAccount("Checking"), "2026-06-13", -3_00, "Market", "groceries")
		h.setChecking(fake.Row{ID: "txn-1", Amount: "-80.00", Description: "GARAGE", At: daysAgo(1)}) // five days before the last sync
		h.Server.Clock.Advance(time.Duration(pause) * day)
		h.runJob(h.Server)
		assert.Len(t, h.listRows("Checking"), 2, "after %d days", pause)
	}
}
