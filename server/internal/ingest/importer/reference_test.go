//go:build reference

package importer_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
)

func readReferenceFile(t *testing.T, name string) string {
	t.Helper()
	directory := os.Getenv("FF_TEST_STATEMENTS")
	require.NotEmpty(t, directory, "set FF_TEST_STATEMENTS to a directory of statements with an expected.tsv")
	data, err := os.ReadFile(filepath.Join(directory, name))
	require.NoError(t, err)
	return string(data)
}

// TestReferenceImport_MatchesExpectedRows imports public bank files, and compares the ledger with each one's line in expected.tsv.
func TestReferenceImport_MatchesExpectedRows(t *testing.T) {
	s := apptest.Start(t)
	lines := strings.Split(strings.TrimRight(readReferenceFile(t, "expected.tsv"), "\n"), "\n")
	require.Greater(t, len(lines), 1)
	for _, line := range lines[1:] {
		expected := strings.Split(line, "\t")
		name, currency, hint := expected[0], expected[4], expected[8]
		t.Run(name, func(t *testing.T) {
			o := newTestUser(t, s)
			file := readReferenceFile(t, name)
			options := importer.Options{Account: "Main"}
			report, err := o.tryImport(file, options)
			if hint != "" && err != nil { // an ambiguous file is right or refused, and right with its hint
				assert.Contains(t, hint, requireAmbiguity(t, err).Option)
				hinted := options
				for pair := range strings.SplitSeq(hint, ";") {
					key, value, _ := strings.Cut(pair, "=")
					hinted.ParseOptions = hinted.With(key, value)
				}
				report, err = o.tryImport(file, hinted)
			}
			require.NoError(t, err)

			rows := o.listTransactions()
			sum := int64(0)
			for _, row := range rows {
				sum += row.Amount
				if currency != "" {
					assert.EqualValues(t, currency, row.Account.Currency)
				}
			}
			assert.Equal(t, expected[1:7], []string{
				report.Format, strconv.Itoa(len(rows)), strconv.FormatInt(sum, 10), currency, string(rows[0].Date), string(rows[len(rows)-1].Date),
			})
			assert.Equal(t, len(rows), o.importInto("Main", file).Duplicates, "a second import, with no hint")
		})
	}
}

func TestReferenceImport_CardFileHasNoIncome(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	assert.Equal(t, "credit", o.importInto("", readReferenceFile(t, "chase-card.csv")).Accounts[0].Type)
	income, expenses := o.getCashFlow("2026-01-01", "2026-02-28")
	assert.Equal(t, []string{"0.00", "93.83"}, []string{income, expenses})
}
