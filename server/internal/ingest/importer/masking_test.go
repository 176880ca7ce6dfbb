package importer_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

const (
	ownNumber  = "9876501234"
	iban       = "DE89370400440532013000"
	spacedIBAN = "GB82 WEST 1234 5698 7654 32"
)

func TestMasking_NoAccountNumberIsStored(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	lines := []string{"03-01|RENT " + iban + "|-900.00|A00001", "03-02|FEE FOR " + ownNumber + "|-3.00|A00002", "03-03|" + spacedIBAN + "|-7.00|A00003"}
	apptest.Call(o.NewKeyClient(), api.ImportStatement, apptest.Args{"account": "Main", "content": buildOFX(ownNumber, lines...), "file_name": ownNumber + ".ofx"})
	require.Equal(t, []string{"03-01|RENT ****3000|-900.00", "03-02|FEE FOR ****1234|-3.00", "03-03|****5432|-7.00"}, o.formatRows())
	assert.Equal(t, api.ImportCounts{Duplicates: 3}, o.importFile("Main", buildCSV(lines...)).ImportCounts)
	account := o.listAccounts()[0]
	assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 3}, o.importFeed(account, append(lines, "03-09|"+iban+" "+ownNumber+"|-1.00|A00004")...))

	text := ownNumber + " to " + iban + " or " + spacedIBAN
	o.editInDashboard("****5432", pagetest.Fields{"memo": text, "merchant": text, "tags": ownNumber})
	for _, client := range []*apptest.Client{o.NewKeyClient(), o.NewKeyClient(apptest.WithHiddenFields(api.FieldMask))} {
		created := apptest.Call(client, api.CreateTransaction, apptest.Args{"account_id": account.ID, "date": "2024-03-05", "amount": "-1.00", "merchant": text, "memo": text})
		assert.Equal(t, "****1234 to ****3000 or ****5432", created.Data.Memo)
		apptest.Call(client, api.DeleteTransaction, apptest.Args{"id": created.Data.ID})
	}

	dump := o.dumpDatabase()
	for _, fragment := range []string{ownNumber, "370400440532", "5698 7654"} {
		assert.False(t, bytes.Contains([]byte(dump), []byte(fragment)), "the backup contains %s", fragment)
	}
}

func TestMasking_DoesNotDiscloseAHiddenMask(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importFile("Main", buildOFX(ownNumber, "03-01|RENT|-900.00"))
	const guesses = "55551233 and 55551234"
	edited := apptest.Call(o.NewKeyClient(apptest.WithHiddenFields(api.FieldMask)), api.AnnotateTransaction, apptest.Args{"id": o.findRow("RENT").ID, "memo": guesses})
	assert.Equal(t, guesses, edited.Data.Memo)
}

func TestImport_MatchesRowsStoredUnmasked(t *testing.T) {
	s := apptest.Start(t)
	for _, c := range []struct{ original, stored string }{
		{iban, iban},
		{"RENT " + spacedIBAN, "RENT " + spacedIBAN},
		{"ACCT" + ownNumber, "ACCT" + ownNumber},
		{ownNumber, ownNumber},
		{"DE89 3704 0044 0532 0130 00", "DE89 ****0130 00"}, // as if four groups had passed as a card number
	} {
		o := newTestUser(t, s)
		file := buildOFX(ownNumber, "03-01|"+c.original+"|-900.00")
		o.importFile("Main", file)
		id := o.listTransactions()[0].ID
		require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error {
			return tx.Exec("UPDATE transactions SET description = ? WHERE id = ?", c.stored, id).Error
		}))
		assert.Equal(t, api.ImportCounts{Duplicates: 1}, o.importFile("Main", file).ImportCounts, c.stored)
	}
}
