//go:build reference

package main

import (
	"cmp"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// importCase is one item of cases.json.
type importCase struct {
	Name         string         `json:"name"`
	UserCurrency money.Currency `json:"user_currency"`
	Imports      []struct {
		File    string   `json:"file"`
		Account string   `json:"account"`
		Flags   []string `json:"flags"`
		Answer  []string `json:"answer"` // the flags for a second attempt, if the first asks for them
	} `json:"imports"`
	Expected map[string]any `json:"expected"`
}

// TestReferenceImportCases runs each case through the import command, and compares the ledger with its expected values.
func TestReferenceImportCases(t *testing.T) {
	directory := os.Getenv("FF_TEST_CASES")
	require.NotEmpty(t, directory, "FF_TEST_CASES must name a directory with a cases.json")
	data, err := os.ReadFile(filepath.Join(directory, "cases.json"))
	require.NoError(t, err)
	var cases []importCase
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases)

	server := apptest.Start(t)
	env := apptest.Env{"FF_DATA_DIR": server.Config.DataDir, "FF_DATABASE_URL": server.Config.DatabaseURL}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			runCommand := func(args ...string) error {
				var out strings.Builder
				return run(&console{ctx: t.Context(), getenv: func(name string) string { return env[name] }, out: &out, err: &out}, args)
			}
			user := server.NewUser()
			require.NoError(t, server.Users.SetRegion(t.Context(), user.ID, "UTC", cmp.Or(c.UserCurrency, "USD")))
			for _, step := range c.Imports {
				args := append([]string{"import", "--user", user.Email, "--account", step.Account, filepath.Join(directory, step.File)}, step.Flags...)
				err := runCommand(args...)
				if err != nil && step.Answer != nil {
					require.ErrorContains(t, err, strings.Join(step.Answer, " "))
					err = runCommand(append(args, step.Answer...)...)
				}
				require.NoError(t, err)
			}
			actual := measureLedger(user)
			for key, expected := range c.Expected {
				require.Contains(t, actual, key)
				if alternatives, isList := expected.([]any); isList && (key == "income" || key == "expenses") {
					assert.Contains(t, alternatives, actual[key], key)
				} else if isList {
					assert.Subset(t, actual[key], expected, key)
				} else {
					assert.EqualValues(t, expected, actual[key], key)
				}
			}
		})
	}
}

// measureLedger returns the values of user's ledger under the keys that a case may expect.
func measureLedger(user *apptest.User) map[string]any {
	var rows []*ledger.Transaction
	var accounts []*ledger.Account
	user.Read(func(v *ledger.View) (err error) {
		accounts = v.Accounts()
		rows, err = v.ListTransactions(ledger.Filter{}, 0)
		return err
	})
	var sum int64
	var merchants, descriptions []any
	for _, row := range rows {
		sum += row.Amount
		merchants = append(merchants, row.Merchant)
		descriptions = append(descriptions, row.Description)
	}
	var currencies []string
	for _, account := range accounts {
		currencies = append(currencies, string(account.Currency))
	}
	client := user.NewKeyClient()
	total := apptest.Call(client, api.GetIncomeVsExpenses, apptest.Args{"start_date": "2020-01-01", "end_date": "2026-12-31"}).Total
	return map[string]any{
		"row_count": len(rows), "account_count": len(accounts), "merchants": merchants, "descriptions": descriptions,
		"currency": strings.Join(slices.Compact(currencies), " "), "sum": accounts[0].Currency.Format(sum),
		"income": total.Income, "expenses": total.Expenses, "net_worth": apptest.Call(client, api.GetNetWorth, nil).Data.NetWorth,
	}
}
