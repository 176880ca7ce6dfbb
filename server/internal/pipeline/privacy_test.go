package pipeline_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

// Non-interference: two servers start from copies of one database, and in one copy all data that is hidden from a connection is
// changed. The connection makes the same calls on both, and the responses must be equal.

type probe struct {
	op   *api.Operation
	args args
}

// household is a demo user with a probe for every operation.
type household struct {
	user   *apptest.User
	client *apptest.Client
	probes []probe
}

func newHousehold(t *testing.T) *household {
	server := apptest.Start(t)
	server.Clock.Set(noon)
	h := &household{user: server.NewDemoUser()}
	h.client = h.user.NewKeyClient(withHighLimits)
	for _, op := range api.Catalog() {
		server.Clock.Advance(time.Millisecond)
		h.probes = append(h.probes, probe{op, buildSampleArguments(t, op, h.user, h.client)})
	}
	// Reads run both before and after the writes.
	reads := slices.DeleteFunc(slices.Clone(h.probes), func(p probe) bool { return p.op.Scope.IsWrite() })
	writes := slices.DeleteFunc(h.probes, func(p probe) bool { return !p.op.Scope.IsWrite() })
	h.probes = slices.Concat(reads, h.buildLedgerProbes(), writes, writes, reads)
	return h
}

// buildLedgerProbes returns calls with the filters, searches and groupings from which hidden values could be inferred.
func (h *household) buildLedgerProbes() (probes []probe) {
	today := h.user.Today()
	for _, arguments := range []args{
		{"page_size": 500}, {"uncategorized": true, "include_totals": true}, {"pending": true}, {"tag": marker}, {"merchant": marker},
		{"min_amount": "-90", "max_amount": "-40", "start_date": today.AddDays(-90), "include_totals": true}, {"source": "purchase"},
	} {
		probes = append(probes, probe{api.ListTransactions.Operation, arguments})
	}
	for _, q := range []string{marker, "payment", "m"} {
		probes = append(probes, probe{api.SearchTransactions.Operation, args{"q": q, "start_date": today.AddDays(-200), "include_totals": true}})
	}
	for _, group := range []string{"category", "merchant", "tag"} {
		probes = append(probes, probe{api.GetSpendingByCategory.Operation, args{"start_date": today.AddDays(-200), "end_date": today, "group_by": group}})
	}
	for _, period := range []string{"30d", "1y"} {
		probes = append(probes, probe{api.GetNetWorthHistory.Operation, args{"period": period}})
	}
	for _, goal := range apptest.Call(h.client, api.ListGoals, nil).Data {
		probes = append(probes,
			probe{api.GetGoalProgress.Operation, args{"id": goal.ID}},
			probe{api.GetGoalHistory.Operation, args{"id": goal.ID, "start_date": today.AddDays(-90), "resolution": "daily"}})
	}
	return append(probes, probe{api.CreateCategory.Operation, args{"name": marker}})
}

// generateSettings returns privacy settings in which seed selects the hidden field and random exclusions.
func (h *household) generateSettings(seed int) (settings privacy.Settings) {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	if i := seed % (len(api.AllFields) + 2); i < len(api.AllFields) {
		settings.Hidden = []api.Field{api.AllFields[i]}
	}
	h.user.Read(func(v *ledger.View) error {
		if settings.Hidden == nil || random.IntN(2) == 0 {
			accounts := v.Accounts()
			settings.ExcludedAccounts = []string{accounts[random.IntN(len(accounts))].ID, accounts[random.IntN(len(accounts))].ID}
		}
		if settings.Hidden == nil || random.IntN(2) == 0 {
			keys := []string{"health", "groceries", "food", "entertainment", "income", "housing", "transfer", "transport", "shopping"}
			settings.ExcludedCategories = []string{v.SystemCategory(keys[random.IntN(len(keys))]).ID}
		}
		return nil
	})
	settings.ShowBalances, settings.ShowUncategorized = random.IntN(3) == 0, random.IntN(3) == 0
	return settings
}

var versionPattern = regexp.MustCompile(`"(current_)?version":\d+|now at version \d+`)

// findDifferences returns the probes whose responses differ between the two servers. injectLeak is applied to both servers.
func (h *household) findDifferences(t *testing.T, seed int, settings privacy.Settings, probes []probe, injectLeak func(*apptest.Server)) (differences []string) {
	h.user.Server.Clock.Set(noon.Add(time.Second))
	var clients [2]*apptest.Client
	for i := range clients {
		fork := h.user.Server.StartCopy(t)
		injectLeak(fork)
		clients[i] = &apptest.Client{Server: fork, Token: h.client.Token, Connection: new(*h.client.Connection)}
		clients[i].UpdatePolicy(func(f *connection.Policy) { f.Privacy = settings })
	}
	excludedIDs := scrambleHiddenData(t, clients[1].Server, h.user.ID, settings, rand.New(rand.NewPCG(uint64(seed), 2)))

	// New ids are random, so each server's ids are replaced by their order of appearance.
	known := [2]map[string]string{{}, {}}
	compareResponses := func(p probe) (cursor string) {
		h.user.Server.Clock.Advance(time.Millisecond) // records with equal timestamps are ordered by their random ids
		p.args = apptest.WithIdempotencyKey(p.op, p.args)
		var responses [2]string
		for i, client := range clients {
			response := client.Send(p.op, p.args)
			assert.Less(t, response.Status, 500, "%s: %s", p.op.Name, response.Body)
			responses[i] = string(response.Body)
			if response.Err != nil {
				responses[i] = string(mustJSON(t, response.Err))
			}
			if match := nextCursorPattern.FindStringSubmatch(responses[i]); match != nil {
				cursor = match[1]
			}
			responses[i] = idPattern.ReplaceAllStringFunc(versionPattern.ReplaceAllString(responses[i], ""), func(id string) string {
				known[i][id] = cmp.Or(known[i][id], "id"+strconv.Itoa(len(known[i])))
				return known[i][id]
			})
		}
		if responses[0] != responses[1] {
			differences = append(differences, fmt.Sprintf("%s %v\n%s", p.op.Name, p.args, formatDifference(responses[0], responses[1])))
			known = [2]map[string]string{{}, {}}
		}
		return cursor
	}

	for _, p := range appendExcludedIDProbes(probes, excludedIDs) {
		if cursor := compareResponses(p); cursor != "" && !idPattern.MatchString(cursor) {
			next := maps.Clone(p.args)
			if next == nil {
				next = args{}
			}
			next["cursor"] = cursor
			compareResponses(probe{p.op, next})
		}
	}
	return differences
}

var nextCursorPattern = regexp.MustCompile(`"next_cursor":"([^"]+)"`)

// appendExcludedIDProbes appends probes that reference excludedIDs, some of which exist on only one server.
func appendExcludedIDProbes(probes []probe, excludedIDs []string) []probe {
	var added []probe
	tried := map[string]bool{}
	for _, p := range probes {
		for _, name := range []string{"id", "account_id", "category_id", "parent_id"} {
			if p.op.InputSchema().Properties[name] == nil || tried[p.op.Name+name] {
				continue
			}
			tried[p.op.Name+name] = true
			for _, id := range excludedIDs {
				arguments := args{}
				maps.Copy(arguments, p.args)
				arguments[name] = id
				delete(arguments, api.KeyArgument)
				added = append(added, probe{p.op, arguments})
			}
		}
	}
	return append(slices.Clone(probes), added...)
}

func formatDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	from := max(0, at-150)
	return fmt.Sprintf("   %.400s\n   %.400s", a[from:], b[from:])
}

func TestNonInterference_HiddenDataChangesNoResponse(t *testing.T) {
	h := newHousehold(t)
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("FF_TEST_PRIVACY_SEEDS"), "14"))
	require.NoError(t, err)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			settings := h.generateSettings(seed)
			if differences := h.findDifferences(t, seed, settings, h.probes, func(*apptest.Server) {}); len(differences) > 0 {
				t.Errorf("with %+v, %d responses differ:\n%s", settings, len(differences), strings.Join(differences[:min(len(differences), 5)], "\n"))
			}
		})
	}
}

func TestNonInterference_DetectsInjectedLeaks(t *testing.T) {
	h := newHousehold(t)
	var card string
	for _, account := range apptest.Call(h.client, api.ListAccounts, nil).Data {
		if account.Type == string(ledger.Credit) {
			card = account.ID
		}
	}
	noHealth := privacy.Settings{ExcludedCategories: []string{h.user.GetCategory("health").ID}}
	openOwnerView := func(s *apptest.Server, v *ledger.View) *ledger.View {
		unfiltered, err := s.Ledgers.Open(v.DB.Tx(), ledger.Owner(v.UserID))
		require.NoError(t, err)
		return unfiltered
	}
	list := func(s *apptest.Server, leak func(*ledger.View, api.ListTransactionsInput, *api.TransactionPage)) {
		pipeline.Bind(s.Executor, api.ListTransactions, func(v *ledger.View, in api.ListTransactionsInput) (api.TransactionPage, error) {
			page, err := operations.ListTransactions(v, in)
			leak(v, in, &page)
			return page, err
		})
	}

	for name, c := range map[string]struct {
		op         *api.Operation
		settings   privacy.Settings
		injectLeak func(*apptest.Server)
	}{
		"search matches hidden memos": {api.SearchTransactions.Operation, privacy.Settings{Hidden: []api.Field{api.FieldMemo}}, func(s *apptest.Server) {
			pipeline.Bind(s.Executor, api.SearchTransactions, func(v *ledger.View, in api.SearchTransactionsInput) (api.TransactionPage, error) {
				return operations.SearchTransactions(openOwnerView(s, v), in)
			})
		}},
		"a hidden merchant in an open field": {api.ListTransactions.Operation, privacy.Settings{Hidden: []api.Field{api.FieldMerchant}}, func(s *apptest.Server) {
			list(s, func(_ *ledger.View, _ api.ListTransactionsInput, page *api.TransactionPage) {
				for i, row := range page.Data {
					page.Data[i].CheckNumber = strconv.Itoa(len(row.Merchant))
				}
			})
		}},
		"a count that includes excluded rows": {api.ListTransactions.Operation, noHealth, func(s *apptest.Server) {
			list(s, func(v *ledger.View, in api.ListTransactionsInput, page *api.TransactionPage) {
				unfiltered, _ := operations.ListTransactions(openOwnerView(s, v), in)
				page.Totals = unfiltered.Totals
			})
		}},
		"cursor depends on excluded rows": {api.ListTransactions.Operation, noHealth, func(s *apptest.Server) {
			list(s, func(v *ledger.View, in api.ListTransactionsInput, page *api.TransactionPage) {
				unfiltered, _ := operations.ListTransactions(openOwnerView(s, v), in)
				page.Pagination.NextCursor = unfiltered.Pagination.NextCursor
			})
		}},
		"error distinguishes excluded from unknown": {api.GetTransaction.Operation, privacy.Settings{ExcludedAccounts: []string{card}}, func(s *apptest.Server) {
			pipeline.Bind(s.Executor, api.GetTransaction, func(v *ledger.View, in api.ByID) (out api.Result[api.Transaction], err error) {
				if _, err := openOwnerView(s, v).Transaction(in.ID); err != nil {
					return out, err
				}
				return out, api.HiddenDataError()
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			probes := slices.DeleteFunc(slices.Clone(h.probes), func(p probe) bool { return p.op != c.op })
			assert.NotEmpty(t, h.findDifferences(t, 0, c.settings, probes, c.injectLeak))
		})
	}
}
