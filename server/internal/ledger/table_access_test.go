package ledger_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ledgerTables = `(ledgers|accounts|account_merge\w+|categories|transactions|transaction_search\w*|split_(amounts|categories)|` +
	`balances|balance_anchors|batches|monthly_\w+|exchange_rates|changes|merchant_changes)\b`

// ledgerTableAccess matches SQL, a gorm call or a database helper that names a ledger table, and a gorm call on a ledger model.
var ledgerTableAccess = regexp.MustCompile(`\b(FROM|JOIN|INTO|UPDATE)\s+` + ledgerTables +
	"|\\b(Table\\(|(InsertRows|DeleteInBatches)\\([^,]*,)[\"`]" + ledgerTables +
	`|\b(Model|Create|Save|Delete|Find|Take|First)\(&(ledger\.(Account|AccountMerge|Category)|undo\.Change|exchangerate\.ExchangeRate)\{`)

// findLedgerTableAccess returns the matches of ledgerTableAccess in the Go code source, ignoring comments.
func findLedgerTableAccess(source []byte) []string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var code strings.Builder
	for _, kind, literal := tokens.Scan(); kind != token.EOF; _, kind, literal = tokens.Scan() {
		if literal == "" {
			literal = kind.String()
		}
		code.WriteString(literal)
	}
	return ledgerTableAccess.FindAllString(code.String(), -1)
}

func TestFindLedgerTableAccess_MatchesQueriesOnly(t *testing.T) {
	for source, expectedCount := range map[string]int{
		"tx.Raw(`SELECT 1 FROM\n\ttransactions JOIN accounts`)": 2,
		`tx.Table("batches").Find(&rows)`:                       1,
		`database.InsertRows(v.DB.Tx(), "changes (at)", rows)`:  1,
		`tx.Model(&ledger.Account{})`:                           1,
		`tx.Raw("SELECT 1 FROM goals") // FROM accounts`:        0,
		`redirect("/accounts", "Removed from accounts.")`:       0,
	} {
		assert.Len(t, findLedgerTableAccess([]byte(source)), expectedCount, source)
	}
}

func TestLedgerTables_AreQueriedOnlyByLedgerPackages(t *testing.T) {
	server := os.DirFS("../..")
	fileCount := 0
	require.NoError(t, fs.WalkDir(server, ".", func(path string, _ fs.DirEntry, err error) error {
		if path == "internal/ledger" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(server, path)
		assert.Empty(t, findLedgerTableAccess(source), "%s queries a ledger table; add a function to package ledger instead", path)
		fileCount++
		return err
	}))
	assert.Positive(t, fileCount)
}
