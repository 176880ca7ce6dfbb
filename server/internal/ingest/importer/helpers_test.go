package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// testUser is a user with import helpers.
type testUser struct {
	*apptest.User
	t testing.TB
}

func newTestUser(t testing.TB, s *apptest.Server) testUser { return testUser{s.NewUser(), t} }

func (o testUser) tryImport(text string, options importer.Options) (importer.Report, error) {
	return o.Server.Importer.Import(o.t.Context(), importer.Request{Viewer: ledger.Owner(o.ID), Data: []byte(text), Options: options})
}

// importInto imports text into the named account or, if account is empty, into the one that the file identifies.
func (o testUser) importInto(account, text string) importer.Report {
	o.t.Helper()
	report, err := o.tryImport(text, importer.Options{Account: account})
	require.NoError(o.t, err)
	return report
}

func (o testUser) undoImport(report importer.Report) {
	o.t.Helper()
	_, err := o.Server.Importer.Undo(o.t.Context(), o.ID, report.ID)
	require.NoError(o.t, err)
}

// listTransactions returns all rows, oldest first.
func (o testUser) listTransactions() (all []*ledger.Transaction) {
	o.Read(func(v *ledger.View) (err error) {
		all, err = v.ListTransactions(ledger.Filter{}, 0)
		return err
	})
	slices.Reverse(all)
	return all
}

func (o testUser) listAccounts() (all []*ledger.Account) {
	o.Read(func(v *ledger.View) error {
		all = v.Accounts()
		return nil
	})
	return all
}

// formatRows returns the ledger's rows in the format of parseTestRow, without ids.
func (o testUser) formatRows() (lines []string) {
	for _, t := range o.listTransactions() {
		line := fmt.Sprintf("%s|%s|%s", strings.TrimPrefix(string(t.Date), "2024-"), t.Description, t.Account.Currency.Format(t.Amount))
		if t.Pending {
			line += "||pending"
		}
		lines = append(lines, line)
	}
	return lines
}

// parseTestRow parses "MM-DD|text|amount", optionally followed by an id and a status.
func parseTestRow(line string) (date, text, amount, id, status string) {
	parts := append(strings.Split(line, "|"), "", "")
	return "2024-" + parts[0], parts[1], parts[2], parts[3], parts[4]
}

func buildCSV(lines ...string) string {
	file := "Date,Description,Debit,Credit,Transaction ID,Status\n"
	for _, line := range lines {
		date, text, amount, id, status := parseTestRow(line)
		sides := "," + amount
		if spent, ok := strings.CutPrefix(amount, "-"); ok {
			sides = spent + ","
		}
		file += strings.Join([]string{date, text, sides, id, status}, ",") + "\n"
	}
	return file
}

func buildOFX(accountNumber string, lines ...string) string {
	file := "<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>" + accountNumber + "<ACCTTYPE>CHECKING</BANKACCTFROM>\n"
	for _, line := range lines {
		date, text, amount, id, _ := parseTestRow(line)
		file += fmt.Sprintf("<STMTTRN><DTPOSTED>%s<TRNAMT>%s<FITID>%s<NAME>%s</STMTTRN>\n", strings.ReplaceAll(date, "-", ""), amount, id, text)
	}
	return file + "</STMTRS></OFX>"
}

func (o testUser) importFeed(account *ledger.Account, lines ...string) api.ImportCounts {
	o.t.Helper()
	source := &statement.Account{}
	for _, line := range lines {
		date, text, amount, id, status := parseTestRow(line)
		minor, err := account.Currency.Parse(amount)
		require.NoError(o.t, err)
		source.Rows = append(source.Rows, statement.Row{
			Date: money.Date(date), Description: text, Amount: statement.NewAmount(minor, account.Currency), BankID: id, Pending: status != "",
		})
	}
	counts, err := o.Server.Importer.ImportFeed(o.t.Context(), o.ID, importer.Feed{
		AccountID: account.ID, Statement: source, From: "2024-02-01", To: source.Rows[len(source.Rows)-1].Date, IsComplete: true, ListsAllPending: true,
	})
	require.NoError(o.t, err)
	return counts
}
