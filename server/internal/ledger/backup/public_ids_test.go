package backup_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

var uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// listPublicIDs returns the sorted ids in the first page of each list operation, by operation name.
// Some ids, such as those of recurring payments, are computed and not stored.
func listPublicIDs(t *testing.T, client *apptest.Client) map[string][]string {
	idsByOperation := map[string][]string{}
	for _, operation := range []*api.Operation{
		api.ListAccounts.Operation, api.ListConnections.Operation, api.ListTransactions.Operation, api.ListCategories.Operation,
		api.ListBudgets.Operation, api.ListRecurring.Operation, api.ListGoals.Operation, api.ListHoldings.Operation, api.ListLiabilities.Operation,
	} {
		response := client.Send(operation, nil)
		require.Nil(t, response.Err, operation.Name)
		ids := uuidPattern.FindAllString(string(response.Body), -1)
		slices.Sort(ids)
		idsByOperation[operation.Name] = slices.Compact(ids)
	}
	return idsByOperation
}

// checkPublicIDs asserts that client still receives every id in the file at path. With -freeze, it creates a missing file.
func checkPublicIDs(t *testing.T, client *apptest.Client, path string) {
	actual := listPublicIDs(t, client)
	content, err := os.ReadFile(path)
	if *freeze && errors.Is(err, fs.ErrNotExist) {
		content, err = json.Marshal(actual, json.Deterministic(true), jsontext.WithIndent(" "))
		require.NoError(t, err)
		err = os.WriteFile(path, content, 0o644)
	}
	require.NoError(t, err)
	var expected map[string][]string
	require.NoError(t, json.Unmarshal(content, &expected))
	for operation, ids := range expected {
		assert.Subset(t, actual[operation], ids, operation)
	}
}
