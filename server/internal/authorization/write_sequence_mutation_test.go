//go:build reliability

package authorization_test

import (
	"testing"

	"github.com/finfence/finfence/scripts/harness"
)

// skipDisclosureCheck returns a mutation that allows every move made under a function whose qualified name contains caller.
func skipDisclosureCheck(name, caller string) harness.Mutation {
	const original = "!slices.ContainsFunc(connections, needsConfirmation)"
	return harness.Mutation{
		Name: name, Files: "*.go", Original: original,
		Replacement: `BUG && isCalledFrom("` + caller + `") || ` + original, ViolationPattern: "hidden row .* became visible",
	}
}

func TestReliabilityWriteSequences_DetectMutations(t *testing.T) {
	harness.RequireDetection(t, []harness.Mutation{
		skipDisclosureCheck("no disclosure check on edits", ".SaveEdited("),
		skipDisclosureCheck("no disclosure check on undo", "/undo."),
		skipDisclosureCheck("no disclosure check on account merges", "AccountMerger"),
		skipDisclosureCheck("no disclosure check on category merges", ".DeleteCategory("),
		{
			Name: "a new account is not excluded", Files: "*.go", Original: "account.Provider == ",
			Replacement: "BUG || account.Provider == ", ViolationPattern: "hidden row .* became visible to observer 0",
		},
		{
			Name: "no inheritance of edits", Files: "../ledger/*.go", Original: "InheritEdits(replaced *Transaction) (hasConflict bool) {",
			Replacement: "InheritEdits(replaced *Transaction) (hasConflict bool) { if BUG { return false }", ViolationPattern: "the user's .* vanished",
		},
		{
			Name: "no tombstones", Files: "../ingest/importer/*.go", Original: "CreateInBatches(tombstones",
			Replacement: "CreateInBatches(when(BUG, nil, tombstones)", ViolationPattern: "deleted row .* returned|hidden row .* became visible",
		},
		{
			Name: "totals are not updated", Files: "../ledger/*.go", Original: "(before, -1)",
			Replacement: "(before, when[int64](BUG, 0, -1))", ViolationPattern: "totals? .*differs? from",
		},
	}, "^TestWriteSequences_", "FF_TEST_SEED=0", "FF_TEST_SEQUENCES=200")
}
