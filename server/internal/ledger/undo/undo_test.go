package undo_test

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/shared/api"
)

type args = apptest.Args

var versions = regexp.MustCompile(`"(version|sort_order)":\d+`)

// snapshotState returns the responses to reads, and today's rows, without row versions.
func snapshotState(u *apptest.User, c *apptest.Client, reads map[*api.Operation]args) map[string]string {
	responses := map[string]string{}
	for op, arguments := range reads {
		responses[op.Name] = versions.ReplaceAllString(string(c.Send(op, arguments).Body), "")
	}
	// A restored row has a new position within its day.
	for _, row := range apptest.Call(c, api.ListTransactions, args{"start_date": u.Today(), "page_size": 100}).Data {
		row.Version = 0
		responses[row.ID] = fmt.Sprintf("%+v", row)
	}
	return responses
}

func undoRequest(t *testing.T, u *apptest.User, response apptest.Response) undo.Report {
	t.Helper()
	require.Nil(t, response.Err)
	report, err := u.Server.Undo.UndoRequest(t.Context(), u.ID, response.Header.Get(api.HeaderRequestID))
	require.NoError(t, err)
	return report
}

func TestUndo_RevertsEveryAtomicLedgerWrite(t *testing.T) {
	server := apptest.Start(t)
	server.Clock.Set(time.Date(2026, 10, 15, 12, 0, 0, 0, time.UTC))
	u := server.NewDemoUser()
	c, reader := u.NewKeyClient(), u.NewKeyClient()
	reads := map[*api.Operation]args{}
	var writes []*api.Operation
	for _, op := range api.Catalog() {
		switch {
		case api.LedgerReads.Allow(op.Scope) && op.Name != "list_transactions" && op.Name != "search_transactions":
			reads[op] = apptest.Samples[op](u, reader)
		case op.Kind == api.Atomic && append(api.Scopes{api.PlansWrite, api.SplitsWrite}, api.LedgerWrites...).Allow(op.Scope):
			writes = append(writes, op)
		}
	}
	require.Len(t, writes, 14)

	for _, op := range writes {
		arguments := apptest.Samples[op](u, reader)
		before := snapshotState(u, reader, reads)
		response := c.Send(op, arguments)
		report := undoRequest(t, u, response)
		assert.Positive(t, report.UndoneCount, op.Name)
		assert.Empty(t, report.Skipped, op.Name)
		assert.Equal(t, before, snapshotState(u, reader, reads), op.Name)
		assert.Zero(t, undoRequest(t, u, response), "%s is undone once", op.Name)
	}

	server.Clock.Advance(time.Minute)
	start := server.DB.Now()
	before := snapshotState(u, reader, reads)
	for _, op := range append(writes, writes...) {
		require.Nil(t, c.Send(op, apptest.Samples[op](u, c)).Err, op.Name)
	}
	require.NotEqual(t, before, snapshotState(u, reader, reads))
	report, err := server.Undo.UndoSince(t.Context(), u.ID, c.Connection.ID, start)
	require.NoError(t, err)
	assert.Empty(t, report.Skipped)
	assert.Equal(t, before, snapshotState(u, reader, reads))
}

func TestUndo_PreservesLaterEdits(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	row := u.AddTransaction(account, "2026-01-02", -1000, "Cafe", "coffee")
	agent, userClient := u.NewKeyClient(), u.NewKeyClient()
	annotate := api.AnnotateTransaction
	current := func() []string {
		now := apptest.Call(userClient, api.GetTransaction, args{"id": row.ID}).Data
		return []string{now.CategoryName, now.Memo}
	}

	recategorized := agent.Send(annotate.Operation, args{"id": row.ID, "category_id": u.GetCategory("pets").ID})
	noted := agent.Send(annotate.Operation, args{"id": row.ID, "memo": "the agent's"})
	apptest.Call(userClient, annotate, args{"id": row.ID, "memo": "mine"})
	report := undoRequest(t, u, noted)
	require.Len(t, report.Skipped, 1)
	assert.Equal(t, "It was edited later (memo), and that edit stays.", report.Skipped[0].Reason)
	assert.Zero(t, undoRequest(t, u.Server.NewUser(), recategorized), "only its own user can undo a change")
	assert.Equal(t, undo.Report{UndoneCount: 1}, undoRequest(t, u, recategorized))
	assert.Equal(t, []string{"Coffee", "mine"}, current())

	created := agent.Send(api.CreateCategory.Operation, args{"name": "Boats"})
	categories := apptest.Call(userClient, api.ListCategories, nil).Data
	boats := categories[len(categories)-1].ID
	apptest.Call(userClient, annotate, args{"id": row.ID, "category_id": boats})
	assert.Len(t, undoRequest(t, u, created).Skipped, 1)

	deleted := agent.Send(api.DeleteCategory.Operation, args{"id": boats})
	assert.Equal(t, []string{"", "mine"}, current())
	assert.Equal(t, undo.Report{UndoneCount: 1}, undoRequest(t, u, deleted))
	assert.Equal(t, []string{"Boats", "mine"}, current())
}

func TestUndo_RestoresTransferPairOfDeletedRow(t *testing.T) {
	u := apptest.Start(t).NewUser()
	out := u.AddTransaction(u.CreateAccount("Checking", ledger.Checking), "2026-01-02", -1000, "Out", "")
	in := u.AddTransaction(u.CreateAccount("Savings", ledger.Savings), "2026-01-02", 1000, "In", "")
	out.PairWith(in, u.GetCategory("transfer"))
	u.Write(func(v *ledger.View) error { return v.Save(out, in) })
	c := u.NewKeyClient()
	partnerOf := func(id string) string { return apptest.Call(c, api.GetTransaction, args{"id": id}).Data.TransferPairID }

	deleted := c.Send(api.DeleteTransaction.Operation, args{"id": out.ID})
	assert.Empty(t, partnerOf(in.ID))
	assert.Equal(t, undo.Report{UndoneCount: 2}, undoRequest(t, u, deleted))
	assert.Equal(t, []string{out.ID, in.ID}, []string{partnerOf(in.ID), partnerOf(out.ID)})
}

func TestUndo_PairsRowWithPartnerInMergedAccount(t *testing.T) {
	u := apptest.Start(t).NewUser()
	merged, skipped := u.CreateAccount("Old savings", ledger.Savings), u.CreateAccount("Savings", ledger.Savings)
	out := u.AddTransaction(u.CreateAccount("Checking", ledger.Checking), "2026-01-02", -1000, "Out", "")
	in := u.AddTransaction(merged, "2026-01-02", 1000, "In", "")
	out.PairWith(in, u.GetCategory("transfer"))
	u.Write(func(v *ledger.View) error { return v.Save(out, in) })
	c := u.NewKeyClient()
	unpaired := c.Send(api.AnnotateTransaction.Operation, args{"id": out.ID, "category_id": u.GetCategory("pets").ID})
	u.MergeAccounts(merged, skipped)
	undoRequest(t, u, unpaired)
	assert.Equal(t, in.ID, apptest.Call(c, api.GetTransaction, args{"id": out.ID}).Data.TransferPairID)
}
