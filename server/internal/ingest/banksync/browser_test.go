//go:build browser

package banksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
)

func TestBrowserBankLink_ShowsServerMessageAsText(t *testing.T) {
	h := newLinkedUser(t, 2).assignNewAccounts()
	h.bank.Change(func(s *fake.State) {
		s.Faults = []fake.Fault{{Code: "con.auth", Bank: "Second Example", Message: "Sign in to <b>Second Example</b> again."}}
	})
	b := browsertest.New(t, h.Server.URL)
	b.Open(h.linkPath)
	b.SignIn(h.Email, h.Password)
	b.Press("Sync now")
	assert.Contains(t, b.Text(), "<b>Second Example</b>")
	b.Check("bank-link")
	b.Open("/banks")
	b.Check("banks")
}
