package banksync_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/shared/api"
)

var (
	start    = time.Date(2026, 6, 15, 9, 30, 0, 0, time.UTC)
	settings = apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1", "FF_SECRET": "a secret that only these tests use"}
)

const (
	checkingName = "Total Checking (1042)"
	cardName     = "Rewards Visa (5520)"
)

func daysAgo(days int) time.Time { return start.AddDate(0, 0, -days) }

// linkedUser is a user who has linked a server with a checking account at one bank and a card at another.
type linkedUser struct {
	*apptest.User
	t        *testing.T
	bank     *fake.Server
	browser  *pagetest.Visitor
	key      *apptest.Client
	linkPath string
}

func newLinkedUser(t *testing.T, version int, checkingRows ...fake.Row) *linkedUser {
	s := apptest.Start(t, settings)
	s.Clock.Set(start)
	h := &linkedUser{User: s.NewUser(), t: t}
	h.bank = fake.Start(t, s.Clock.Now, fake.State{Version: version, Accounts: []fake.Account{
		{Bank: "First Example", ID: "1", Name: checkingName, Currency: "USD", Balance: "1200.00", Rows: checkingRows},
		{Bank: "Second Example", ID: "1", Name: cardName, Currency: "USD", Balance: "-80.00", Rows: []fake.Row{
			{ID: "c1", Amount: "-80.00", Description: "SAFEWAY #2246", At: daysAgo(3)},
		}},
		{Bank: "Second Example", ID: "2", Name: "Miles", Currency: "https://example.com/miles", Balance: "9000"},
	}})
	h.signIn()
	h.browser.Get("/banks").Press("Connect", pagetest.Fields{"token": h.bank.SetupToken()}).OK()
	h.linkPath = "/banks/" + apptest.Call(h.key, api.ListConnections, nil).Data[0].ID
	return h
}

func (h *linkedUser) signIn() { h.browser, h.key = h.SignIn(), h.NewKeyClient() }

func (h *linkedUser) pressButton(button string, fields ...pagetest.Fields) *pagetest.Page {
	return h.browser.Get(h.linkPath).OK().Press(button, fields...)
}

// assignFeeds assigns the two feeds to accounts.
func (h *linkedUser) assignFeeds(checking, card string) *pagetest.Page {
	fields := pagetest.Fields{}
	h.Read(func(v *ledger.View) error {
		link, err := banksync.GetLink(v, path.Base(h.linkPath))
		for _, feed := range link.Feeds {
			if assignment, ok := map[string]string{checkingName: checking, cardName: card}[feed.Name]; ok {
				fields[feed.ID] = assignment
			}
		}
		return err
	})
	return h.pressButton("Save and sync", fields)
}

func (h *linkedUser) assignNewAccounts() *linkedUser {
	h.assignFeeds("new:checking", "new:credit").OK()
	return h
}

func (h *linkedUser) getAccount(name string) (account *ledger.Account) {
	h.Read(func(v *ledger.View) error {
		account = v.FindAccountByName(name)
		return nil
	})
	require.NotNil(h.t, account, name)
	return account
}

func (h *linkedUser) listRows(account string) (rows []*ledger.Transaction) {
	filter := ledger.Filter{Account: h.getAccount(account)}
	h.Read(func(v *ledger.View) (err error) {
		rows, err = v.ListTransactions(filter, 0)
		return err
	})
	return rows
}

func (h *linkedUser) setChecking(rows ...fake.Row) {
	h.bank.Change(func(s *fake.State) { s.Accounts[0].Rows = rows })
}

func (h *linkedUser) getStatus() api.LinkStatus {
	return apptest.Call(h.key, api.GetSyncStatus, nil).Data.Connections[0]
}

func (h *linkedUser) runJob(s *apptest.Server) {
	assert.NoError(h.t, s.BankSync.SyncDue(h.t.Context()))
}

func TestSync_FirstSyncCreatesAccountsAndRows(t *testing.T) {
	for version := 1; version <= 2; version++ {
		h := newLinkedUser(t, version, fake.Row{ID: "a", Amount: "-80.00", Description: "CHASE CREDIT CRD AUTOPAY", At: daysAgo(1)})
		assert.Equal(t, "pending", h.getStatus().Status)
		assert.Empty(t, apptest.Call(h.key, api.ListAccounts, nil).Data, "nothing is stored until the user chooses")
		assert.Contains(t, h.browser.Get(h.linkPath).Text(), "Miles and points cannot be synced")
		h.bank.Change(func(s *fake.State) {
			s.Accounts[1].Rows = append(s.Accounts[1].Rows, fake.Row{ID: "c2", Amount: "80", Description: "PAYMENT THANK YOU", At: daysAgo(2)})
		})
		h.assignNewAccounts()

		linkID := path.Base(h.linkPath)
		accounts := apptest.Call(h.key, api.ListAccounts, apptest.Args{"connection_id": linkID}).Data
		require.Len(t, accounts, 2)
		assert.Equal(t, api.Account{
			ID: accounts[0].ID, Name: "Checking", Type: "checking", Currency: "USD", Balance: api.NewMoney(1200_00, "USD"),
			Mask: "1042", InstitutionName: "First Example", ConnectionID: linkID, Provider: "simplefin", DataThrough: "2026-06-15",
		}, accounts[0])
		card := h.listRows("Credit card")
		require.Len(t, card, 2)
		assert.Equal(t, h.listRows("Checking")[0].ID, card[0].Pair.ID)
		assert.Equal(t, "groceries", card[1].Category.SystemKey)
		assert.Equal(t, ledger.FromBankSync, card[1].Source)
		assert.Equal(t, []api.BankLink{{
			ID: linkID, Provider: "simplefin", Institution: "First Example, Second Example", AccountCount: 2,
			LinkHealth: api.LinkHealth{Status: "active", LastSyncedAt: start},
		}}, apptest.Call(h.key, api.ListConnections, nil).Data)

		var stored string
		require.NoError(t, h.Server.DB.Query(t.Context()).Table("bank_links").Select("sealed_url").Scan(&stored).Error)
		assert.NotContains(t, stored, "user:")

		otherUser := h.Server.NewUser().SignIn()
		assert.Equal(t, http.StatusNotFound, otherUser.Get(h.linkPath).Status)
		for _, action := range []string{"/sync", "/remove", "/accounts"} {
			assert.Equal(t, http.StatusNotFound, otherUser.Post(h.linkPath+action, nil).Status)
		}

		h.pressButton("Remove link").OK()
		assert.Empty(t, apptest.Call(h.key, api.ListConnections, nil).Data)
		assert.Len(t, h.listRows("Credit card"), 2)
		assert.Empty(t, h.getAccount("Checking").BankLinkID)
	}
}

func TestConnect_RejectsInvalidInput(t *testing.T) {
	h := newLinkedUser(t, 2)
	assert.Contains(t, h.browser.Get("/banks").Press("Connect", pagetest.Fields{"token": "hello"}).Problems(), "not a SimpleFIN setup token")
	one := h.CreateAccount("Mine", ledger.Checking).ID
	assert.Contains(t, h.assignFeeds(one, one).Problems(), "already syncs")
	assert.Empty(t, h.getAccount("Mine").BankLinkID)

	guarded := apptest.Start(t).NewUser().SignIn()
	assert.Contains(t, guarded.Get("/banks").Press("Connect", pagetest.Fields{"token": h.bank.SetupToken()}).Problems(), "FF_OUTBOUND_ALLOW")
}

func TestSync_AfterFileImportAddsNoDuplicates(t *testing.T) {
	h := newLinkedUser(t, 2,
		fake.Row{ID: "a", Amount: "-2.90", Description: "MTA*NYCT PAYGO", At: daysAgo(9)},
		fake.Row{ID: "b", Amount: "-2.90", Description: "MTA*NYCT PAYGO", At: daysAgo(9)},
		fake.Row{ID: "c", Amount: "-54.20", Description: "Trader Joe's", At: daysAgo(70)},
		fake.Row{ID: "d", Amount: "-15.49", Description: "NETFLIX.COM", At: daysAgo(1)},
	)
	mine := h.CreateAccount("Mine", ledger.Checking)
	apptest.Call(h.key, api.ImportStatement, apptest.Args{"account": "Mine", "content": "Date,Description,Amount\n" +
		"2026-04-06,TRADER JOE'S #552 DENVER CO,-54.20\n2026-06-06,MTA*NYCT PAYGO,-2.90\n2026-06-06,MTA*NYCT PAYGO,-2.90\n"})
	h.assignFeeds(mine.ID, "").OK()
	h.runJob(h.Server)
	assert.Len(t, h.listRows("Mine"), 4)

	h.bank.Change(func(s *fake.State) {
		for i := range s.Accounts[0].Rows {
			s.Accounts[0].Rows[i].ID += "-reissued"
		}
	})
	h.pressButton("Sync now").OK()
	assert.Len(t, h.listRows("Mine"), 4)
}

func TestSync_PostsAndRemovesPendingRows(t *testing.T) {
	dinner := fake.Row{ID: "p1", Amount: "-40.00", Description: "OLD MILL TAVERN", At: daysAgo(1), Pending: true}
	hold := fake.Row{ID: "p2", Amount: "-100.00", Description: "SHELL OIL", At: daysAgo(2), Pending: true}
	h := newLinkedUser(t, 2, dinner, hold).assignNewAccounts()
	id := h.listRows("Checking")[0].ID
	apptest.Call(h.key, api.AnnotateTransaction, apptest.Args{"id": id, "memo": "Birthday"})

	h.setChecking(fake.Row{ID: "t1", Amount: "-48.00", Description: "OLD MILL TAVERN BOULDER CO", At: start})
	h.pressButton("Sync now").OK()
	rows := h.listRows("Checking")
	require.Len(t, rows, 1, "the hold has lapsed")
	assert.Equal(t, []any{id, int64(-48_00), false, "Birthday"}, []any{rows[0].ID, rows[0].Amount, rows[0].Pending, rows[0].Memo})

	apptest.Call(h.key, api.UpdateTransaction, apptest.Args{"id": id, "expected_version": rows[0].Version, "amount": "-24.00", "date": "2026-05-20"})
	h.pressButton("Sync now").OK()
	rows = h.listRows("Checking")
	require.Len(t, rows, 1)
	assert.EqualValues(t, -24_00, rows[0].Amount)
}

func TestSync_ErrorsPreserveRows(t *testing.T) {
	good := []fake.Row{
		{ID: "a", Amount: "-5.00", Description: "STARBUCKS", At: daysAgo(4)},
		{ID: "p", Amount: "-7.00", Description: "CHIPOTLE", At: daysAgo(1), Pending: true},
	}
	h := newLinkedUser(t, 2, good...).assignNewAccounts()
	var healthy fake.State
	h.bank.Change(func(s *fake.State) { healthy = *s })
	report := func(fault fake.Fault) func(*fake.State) {
		return func(s *fake.State) {
			s.Faults = []fake.Fault{fault}
			s.Accounts[0].Rows = nil
		}
	}
	for _, c := range []struct {
		breakIt         func(*fake.State)
		code, ofTheCard string
	}{
		{func(s *fake.State) { s.Status = http.StatusBadGateway }, "unavailable", "error"},
		{func(s *fake.State) { s.CutShort = true }, "bad_reply", "error"},
		{report(fake.Fault{Code: "gen.", Message: "Partly down"}), "bank_error", "error"},
		{report(fake.Fault{Code: "act.missingdata", Bank: "First Example", Account: "1"}), "incomplete", "active"},
		{report(fake.Fault{Code: "con.auth", Bank: "First Example"}), "login_required", "active"},
		{func(s *fake.State) { s.Accounts = s.Accounts[1:] }, "missing", "active"},
		{func(s *fake.State) { s.Accounts[0].Rows = []fake.Row{{ID: "x", Amount: "1,5", At: start}} }, "unreadable", "active"},
		{func(s *fake.State) {
			s.Accounts[0].Currency = "EUR"
			s.Accounts[0].Rows = nil
		}, "unreadable", "active"},
		{func(*fake.State) {}, "", "active"},
	} {
		h.bank.Change(func(s *fake.State) {
			*s = healthy
			s.Accounts = append([]fake.Account{}, healthy.Accounts...)
			c.breakIt(s)
		})
		h.Server.Clock.Advance(2 * time.Hour)
		h.pressButton("Sync now").OK()
		status := h.getStatus()
		assert.Equal(t, c.code, status.Accounts[0].ErrorCode)
		assert.Equal(t, c.ofTheCard, status.Accounts[1].Status, c.code)
		assert.Equal(t, c.code == "", status.Healthy, c.code)
		assert.Len(t, h.listRows("Checking"), 2, c.code)
	}
}

func TestConnect_NewTokenRetainsAccounts(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	h.bank.Revoke()
	h.pressButton("Sync now").OK()
	assert.Equal(t, "needs_reauth", h.getStatus().Status)
	syncErrors := apptest.Args{"kind": "sync_error"}
	assert.Len(t, apptest.Call(h.key, api.ListReviewItems, syncErrors).Data, 1)
	assert.Empty(t, apptest.Call(h.NewKeyClient(apptest.WithScopes(api.TransactionsRead)), api.ListReviewItems, syncErrors).Data)

	h.bank.Change(func(s *fake.State) { s.Accounts[1].ID = "renumbered" })
	h.pressButton("Reconnect", pagetest.Fields{"token": h.bank.SetupToken()}).OK()
	assert.True(t, h.getStatus().Healthy)
	assert.Len(t, h.getStatus().Accounts, 2)
	assert.Empty(t, apptest.Call(h.key, api.ListReviewItems, syncErrors).Data)
	for _, account := range apptest.Call(h.key, api.ListAccounts, nil).Data {
		assert.Equal(t, h.Server.Clock.Now().UTC().Format(time.DateOnly), string(account.DataThrough), account.Name)
	}
	assert.Len(t, h.listRows("Credit card"), 1)
}

func TestSyncDue_BackfillsWithinQuota(t *testing.T) {
	// An equal fare every third day, so that any slip between two windows shows in the count.
	var fares []fake.Row
	for day := -120; day < 720; day += 3 {
		fares = append(fares, fake.Row{ID: strconv.Itoa(day), Amount: "-2.90", Description: "MTA*NYCT PAYGO", At: daysAgo(day)})
	}
	h := newLinkedUser(t, 2, fares...).assignNewAccounts()
	replica := h.Server.StartReplica()
	clock := h.Server.Clock
	var requestCounts []int // the number of requests by each hour
	runFor := func(hours int) {
		for range hours {
			var both sync.WaitGroup
			both.Go(func() { h.runJob(h.Server) })
			both.Go(func() { h.runJob(replica) })
			both.Wait()
			requestCounts = append(requestCounts, len(h.bank.Requests()))
			clock.Advance(time.Hour)
		}
	}
	runFor(48)
	assert.Len(t, h.listRows("Checking"), 240)
	for hour, made := range requestCounts {
		if hour >= 24 {
			made -= requestCounts[hour-24]
		}
		assert.LessOrEqual(t, made, 24)
	}
	for _, query := range h.bank.Requests() {
		from, _ := strconv.ParseInt(query.Get("start-date"), 10, 64)
		if to, err := strconv.ParseInt(query.Get("end-date"), 10, 64); err == nil {
			assert.LessOrEqual(t, to-from, int64(45*24*60*60))
		}
	}

	clock.Advance(118 * 24 * time.Hour) // the server was off
	h.signIn()
	assert.Equal(t, "stale", h.getStatus().Status)
	runFor(1)
	assert.Len(t, h.listRows("Checking"), 280)

	before := len(h.bank.Requests())
	var last *pagetest.Page
	for range 13 {
		last = h.pressButton("Sync now")
	}
	assert.Contains(t, last.Problems(), "Try again after")
	assert.Less(t, len(h.bank.Requests())-before, 12)
}

func TestGetSyncStatus_DisclosesNothingOfExcludedAccount(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	answers := func(key *apptest.Client) string {
		return fmt.Sprintf("%s %s", key.Send(api.ListConnections.Operation, nil).Body, key.Send(api.GetSyncStatus.Operation, nil).Body)
	}
	card := h.getAccount("Credit card").ID
	narrow := h.NewKeyClient(apptest.WithoutAccounts(card))
	before := answers(narrow)
	assert.NotContains(t, before, "Second Example")

	h.bank.Change(func(s *fake.State) {
		s.Faults = []fake.Fault{{Code: "con.auth", Bank: "Second Example", Message: "Card 5520 is locked"}}
	})
	h.pressButton("Sync now").OK()
	assert.Equal(t, before, answers(narrow))
	assert.Contains(t, answers(h.key), "Card 5520 is locked")
	assert.NotContains(t, answers(h.NewKeyClient(apptest.WithHiddenFields(api.FieldMask))), "5520")
	assert.NotContains(t, answers(h.NewKeyClient(apptest.WithHiddenFields(api.FieldInstitution))), "Example")
	assert.Empty(t, apptest.Call(h.NewKeyClient(apptest.WithoutAccounts(card, h.getAccount("Checking").ID)), api.ListConnections, nil).Data)
}

func TestSyncDue_SkipsRestoredLinkUntilResumed(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	var data bytes.Buffer
	require.NoError(t, backup.Write(t.Context(), h.Server.DB, &data))
	file, err := backup.Open(&data)
	require.NoError(t, err)
	h.Server = apptest.Start(t, settings)
	h.Server.Clock.Set(start.Add(7 * time.Hour))
	require.NoError(t, file.Restore(t.Context(), h.Server.DB, h.Server.Keys, t.TempDir()))
	h.signIn()

	before := len(h.bank.Requests())
	h.runJob(h.Server)
	assert.Len(t, h.bank.Requests(), before)
	assert.Equal(t, "suspended", h.getStatus().Status)
	h.pressButton("Resume", pagetest.Fields{"password": h.Password}).OK()
	h.runJob(h.Server)
	assert.Equal(t, "active", h.getStatus().Status)
}

func TestAssign_OutOfExcludedAccountNeedsReauthentication(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	checking := h.getAccount("Checking").ID
	visible := h.CreateAccount("Visible", ledger.Credit)
	narrow := h.NewKeyClient(apptest.WithoutAccounts(h.getAccount("Credit card").ID))
	h.assignFeeds(checking, "new:credit").OK()
	assert.Empty(t, apptest.Call(narrow, api.ListTransactions, nil).Data, "a new account starts excluded")

	confirmation := h.assignFeeds(checking, visible.ID)
	assert.NotEmpty(t, confirmation.Problems())
	assert.Empty(t, apptest.Call(narrow, api.ListTransactions, nil).Data)

	confirmation.Press("Go ahead", pagetest.Fields{"password": h.Password}).OK()
	assert.Len(t, apptest.Call(narrow, api.ListTransactions, nil).Data, 1)
}

func TestSampleLink_SendsNoRequests(t *testing.T) {
	s := apptest.Start(t, settings)
	s.BankSync.Client.HTTP.Transport = interceptingTransport{s.BankSync.Client.HTTP.Transport, func() { t.Error("a request was made") }}
	u := s.NewUser()
	require.NoError(t, demo.Seed(t.Context(), s.Ledgers, u.ID, 1))
	key := u.NewKeyClient()
	browse := u.SignIn()

	links := apptest.Call(key, api.ListConnections, nil).Data
	require.Len(t, links, 1)
	assert.Equal(t, []any{"sample", "Example Credit Union", "active", 2}, []any{links[0].Provider, links[0].Institution, links[0].Status, links[0].AccountCount})
	assert.True(t, apptest.Call(key, api.GetSyncStatus, nil).Data.AllHealthy)
	assert.Len(t, apptest.Call(key, api.ListAccounts, apptest.Args{"connection_id": links[0].ID}).Data, 2)
	assert.NotEmpty(t, apptest.Call(key, api.ListTransactions, apptest.Args{"source": "bank_sync"}).Data)

	parsedURL := "/banks/" + links[0].ID
	assert.Contains(t, browse.Get(parsedURL).OK().Text(), "reaches no bank")
	for _, action := range []string{"/sync", "/accounts", "/token"} {
		assert.Contains(t, browse.Post(parsedURL+action, url.Values{"token": {"any"}}).Problems(), "sample link", action)
	}
	require.NoError(t, s.Ledgers.Write(t.Context(), ledger.Owner(u.ID), func(v *ledger.View) error { return banksync.Resume(v, links[0].ID) }))
	s.Clock.Advance(7 * time.Hour)
	require.NoError(t, s.BankSync.SyncDue(t.Context()))
	assert.Equal(t, links, apptest.Call(key, api.ListConnections, nil).Data)
}
