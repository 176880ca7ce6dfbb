package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

func TestActivity_DescribesCallsAndRejections(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", -5_00, "Kiosk", "coffee")
	reader := h.NewKeyClient(apptest.WithScopes(api.TransactionsRead))
	apptest.Call(reader, api.SearchTransactions, apptest.Args{"q": "kiosk", "account_id": h.checking.ID})
	apptest.CallExpectingError(reader, api.DeleteTransaction, apptest.Args{"id": row.ID}, api.CodeScopeDenied)
	apptest.Call(h.agent, api.UpdateTransaction, apptest.Args{"id": row.ID, "expected_version": 1, "amount": "-6", "category_id": h.GetCategory("pets").ID})

	all := h.visitor.Get("/activity").OK()
	assert.Contains(t, all.Within("li", "Search transactions").Text(), "Account: Checking · Search: kiosk")
	assert.Regexp(t, `Refused .* You have not given it this permission`, all.Within("li", "Delete a transaction").Text())
	assert.Contains(t, all.Within("li", "Change a transaction").Text(), "Amount was −$5.00 → now −$6.00 Category was Coffee → now Pets")
	assert.Equal(t, 1, all.Press("Filter", fields{"connection": reader.Connection.ID, "show": "Changes only"}).Find(".calls > li").Length())

	stranger := h.Server.NewUser()
	stranger.NewKeyClient()
	undo := all.Form("Undo")
	assert.Contains(t, stranger.SignIn().Post(undo.Action, nil).Text(), "There was nothing to undo.")
	assert.Contains(t, undo.Send().OK().Text(), "Undid 1 change.")
	assert.Equal(t, "-5.00", h.getTransaction(row).Amount.Amount)

	for range 40 {
		h.getTransaction(row)
	}
	assert.Equal(t, 4, h.visitor.Get("/activity").Follow("Older").Find(".calls > li").Length())
}

func TestUndoSince_UsesUserTimeZoneAndRetainsLaterEdits(t *testing.T) {
	h := newHousehold(t)
	h.visitor.Get("/settings").Press("Save", fields{"time_zone": "America/New York"}).OK()
	early := h.AddTransaction(h.checking, "2026-03-04", -1_00, "A", "")
	undone := h.AddTransaction(h.checking, "2026-03-04", -2_00, "B", "")
	edited := h.AddTransaction(h.checking, "2026-03-04", -3_00, "C", "")
	h.Server.Clock.Set(time.Date(2026, 3, 5, 13, 59, 0, 0, time.UTC)) // 08:59 in New York
	for _, id := range []string{early.ID, undone.ID, edited.ID} {
		apptest.Call(h.agent, api.AnnotateTransaction, apptest.Args{"id": id, "memo": "agent"})
		h.Server.Clock.Advance(time.Minute)
	}
	h.openTransactionPage(edited).Press("Save", fields{"memo": "mine"}).OK()

	report := h.visitor.Get("/activity").Press("Undo them all", fields{"time": "09:00"}).OK()
	assert.Contains(t, report.Text(), "Undid 1 change and left 1.")
	assert.Contains(t, report.Within("li", "C, ").Text(), "It was edited later (memo)")
	assert.Equal(t, "agent,,mine", strings.Join([]string{h.getTransaction(early).Memo, h.getTransaction(undone).Memo, h.getTransaction(edited).Memo}, ","))
}
