package banksync_test

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ledger/backup"
)

func TestSync_LargeReplyNeedsTheMemoryBudget(t *testing.T) {
	t.Parallel()
	h := newLinkedUser(t, 2).assignNewAccounts()
	h.setChecking(fake.Row{ID: "a", Amount: "-1.00", Description: "BAKERY" + strings.Repeat(" ", 2<<20), At: daysAgo(1)})
	_, release, err := h.Server.ImportMemory.Reserve(t.Context(), h.ID, 1<<20)
	require.NoError(t, err)
	require.NoError(t, h.Server.BankSync.SyncNow(t.Context(), h.ID, path.Base(h.linkPath)))
	assert.Contains(t, h.browser.Get(h.linkPath).Text(), "using the server's memory")
	assert.Empty(t, h.listRows("Checking"))

	release()
	require.NoError(t, h.Server.BankSync.SyncNow(t.Context(), h.ID, path.Base(h.linkPath)))
	assert.Len(t, h.listRows("Checking"), 1)
}

func TestConnect_AfterSecretResetKeepsAccountsAndRows(t *testing.T) {
	first := fake.Row{ID: "a", Amount: "-1.00", Description: "BAKERY", At: daysAgo(2)}
	h := newLinkedUser(t, 2, first).assignNewAccounts()
	require.NoError(t, h.Server.DB.Write(t.Context(), func(tx *gorm.DB) error { return backup.ResetSecret(tx, h.Server.Keys) }))
	assert.Contains(t, h.browser.Get(h.linkPath).Text(), "Connect again with a new setup token")

	h.setChecking(first, fake.Row{ID: "b", Amount: "-2.00", Description: "BOOKS", At: daysAgo(1)})
	h.Server.Clock.Advance(time.Minute)
	_, err := h.Server.BankSync.Connect(t.Context(), h.ID, path.Base(h.linkPath), h.bank.SetupToken())
	require.NoError(t, err)
	assert.Equal(t, "active", h.getStatus().Status)
	assert.Len(t, h.listRows("Checking"), 2)
	assert.Len(t, h.listRows("Credit card"), 1)
}
