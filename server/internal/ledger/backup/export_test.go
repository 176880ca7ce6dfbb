package backup_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

func runExport(u *apptest.User, export func(*ledger.View, io.Writer) error) string {
	var out bytes.Buffer
	u.Read(func(v *ledger.View) error { return export(v, &out) })
	return out.String()
}

func TestExportJSON_ContainsOneUserAndNoCredentials(t *testing.T) {
	s := apptest.Start(t, settings)
	u, key := createPopulatedUser(s)
	stored := parseRows(t, createBackup(t, s.DB))
	other, _ := createPopulatedUser(s)

	text := runExport(u, backup.ExportJSON)
	var parts map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(text), &parts))
	for _, table := range []string{"users", "accounts", "transactions", "balance_anchors", "category_rules", "connections", "audit_log"} {
		require.Contains(t, parts, table)
	}
	for name, part := range parts {
		var rows []any
		if json.Unmarshal(part, &rows) == nil {
			assert.Len(t, rows, len(stored[name]), name)
		}
	}
	for _, absent := range []string{other.ID, u.PasswordHash, secret.Hash(key.Token), "sealed"} {
		assert.NotContains(t, text, absent)
	}
}

func TestExportCSV_EscapesFormulas(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("=Card", ledger.Credit)
	u.Write(func(v *ledger.View) error {
		return v.Insert(
			&ledger.Transaction{Account: account, Date: "2026-05-01", Amount: -1250, Merchant: `=HYPERLINK("x")`, Description: "a;+1", Tags: []string{"@x"}, Memo: "-2\n=3"},
			&ledger.Transaction{Account: account, Date: "2026-05-02", Amount: -300, Merchant: "Café 7-Eleven", Pending: true, Splits: []ledger.SplitLine{
				{Amount: -100, Category: v.SystemCategory("coffee")}, {Amount: -200, Category: v.SystemCategory("gas"), Memo: "air"},
			}},
			&ledger.Transaction{Account: account, Date: "2026-05-03", Amount: -1, Merchant: "Test purchase", Source: ledger.FromPurchase},
		)
	})
	text, hasMark := strings.CutPrefix(runExport(u, backup.ExportCSV), "\uFEFF")
	assert.True(t, hasMark)
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	for i := range lines {
		lines[i] = lines[i][:10]
	}
	assert.Equal(t, [][]string{
		{"2026-05-02", "'=Card", "Café 7-Eleven", "", "Coffee", "-1.00", "USD", "pending", "", ""},
		{"2026-05-02", "'=Card", "Café 7-Eleven", "", "Gas", "-2.00", "USD", "pending", "", "air"},
		{"2026-05-01", "'=Card", `'=HYPERLINK("x")`, "a;'+1", "", "-12.50", "USD", "posted", "'@x", "'-2\n'=3"},
	}, lines[1:])
	assert.Contains(t, runExport(u, backup.ExportJSON), "Test purchase")
}
