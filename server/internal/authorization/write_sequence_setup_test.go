package authorization_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The generated bank accounts. An observer excludes privateAccount, and a bank feed delivers syncedAccount.
const (
	mainAccount    = "Main"
	privateAccount = "Private"
	syncedAccount  = "Checking"
)

// bankPurchase is one generated purchase, which files and the bank feed list first as a hold and later as posted.
type bankPurchase struct {
	reference   string
	description string
	category    string
	date        money.Date
	holdMinor   int64
	postedMinor int64
}

// sequence is the state of one seeded run.
type sequence struct {
	t       *testing.T
	random  *rand.Rand
	user    *apptest.User
	visitor *pagetest.Visitor
	// auditor sees everything and writes nothing. agent sees everything and writes.
	auditor   *apptest.Client
	agent     *apptest.Client
	observers []observer

	purchases map[string][]bankPurchase
	// listedCounts is the number of each account's purchases that the bank has listed so far. The last one is a hold.
	listedCounts        map[string]int
	bank                *simplefintest.Server
	bankLinkID          string
	importIDs           []string
	hasDuplicateAccount bool

	rows  rowsByReference
	edits map[string]userEdit
	// deletedRows has the rows that must stay deleted, by reference.
	deletedRows map[string]api.Transaction
	step        stepOutcome
	log         []string
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func generatePurchases(random *rand.Rand, accountLetter byte) []bankPurchase {
	// Each account has its own merchants, so that merging two unrelated accounts gives the matcher no false candidates.
	merchants := map[byte][]string{
		mainAccount[0]:    {"CVS PHARMACY", "SAFEWAY", "QUIET ROOM", "OLD MILL", "STARBUCKS"},
		privateAccount[0]: {"WALGREENS", "KROGER", "CALM ROOM", "TIMBER MILL", "DUNKIN"},
		syncedAccount[0]:  {"RITE AID", "PUBLIX", "STILLNESS ROOM", "PEPPER MILL", "PEETS"},
	}[accountLetter]
	categories := []string{"Pharmacy", "Groceries", "Therapy", "", ""}
	purchases := make([]bankPurchase, 20)
	for i := range purchases {
		merchantIndex := random.IntN(len(merchants))
		reference := fmt.Sprintf("REF%c%cX", accountLetter, 'A'+i)
		holdMinor := 10_00 + int64(i)*7_13 + int64(accountLetter)
		purchases[i] = bankPurchase{
			reference: reference, description: merchants[merchantIndex] + " " + reference, category: categories[merchantIndex],
			date: money.Date("2026-05-01").AddDays(2 * i), holdMinor: holdMinor, postedMinor: holdMinor + pick(random, []int64{0, 1_50}),
		}
	}
	// One pair of rows is a transfer from the main account to the private one.
	if sign, exists := map[byte]int64{mainAccount[0]: 1, privateAccount[0]: -1}[accountLetter]; exists {
		transfer := &purchases[2]
		transfer.description = "TRANSFER " + transfer.reference
		transfer.category = ""
		transfer.postedMinor = sign * 500_00
	}
	return purchases
}

func newSequence(t *testing.T, random *rand.Rand) *sequence {
	server := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	server.Clock.Set(time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC))
	user := server.NewUser()
	s := &sequence{
		t: t, random: random, user: user, visitor: user.SignIn(), auditor: user.NewKeyClient(), agent: user.NewKeyClient(),
		purchases: map[string][]bankPurchase{}, listedCounts: map[string]int{}, edits: map[string]userEdit{}, deletedRows: map[string]api.Transaction{},
	}
	for _, name := range []string{mainAccount, privateAccount, syncedAccount} {
		s.purchases[name] = generatePurchases(random, name[0])
		s.listedCounts[name] = 5
	}
	s.linkBank()
	require.True(t, s.syncBank())
	for _, name := range []string{mainAccount, privateAccount} {
		require.True(t, s.importAsUser(name, s.writeFile(name, 0, 0)))
	}
	s.rows = s.listRows(s.auditor)
	excludedCategories := []string{user.GetCategory("health").ID}
	if therapy, exists := s.findCategory("Therapy"); exists {
		excludedCategories = append(excludedCategories, therapy.ID)
	}
	s.observers = []observer{
		{user.NewKeyClient(apptest.WithoutAccounts(s.rows["REFPAX"][0].AccountID)), map[string]bool{}},
		{user.NewKeyClient(apptest.WithoutCategories(excludedCategories...)), map[string]bool{}},
	}
	s.checkInvariants()
	return s
}

func (s *sequence) linkBank() {
	server := s.user.Server
	s.bank = simplefintest.Start(s.t, server.Clock.Now, simplefintest.State{
		Version: 2, Accounts: []simplefintest.Account{{Bank: "Example", ID: "1", Name: syncedAccount, Currency: "USD", Balance: "100"}},
	})
	var err error
	s.bankLinkID, err = server.BankSync.Connect(s.t.Context(), s.user.ID, "", s.bank.SetupToken())
	require.NoError(s.t, err)
	s.user.Write(func(v *ledger.View) error {
		link, err := banksync.GetLink(v, s.bankLinkID)
		require.NoError(s.t, err)
		return banksync.Assign(v, s.bankLinkID, map[string]banksync.Assignment{link.Feeds[0].ID: {NewType: ledger.Checking}})
	})
}

// listPurchases lets the bank list up to one more purchase of account, and returns all that it has listed.
func (s *sequence) listPurchases(account string) []bankPurchase {
	s.listedCounts[account] = min(s.listedCounts[account]+s.random.IntN(2), len(s.purchases[account]))
	return s.purchases[account][:s.listedCounts[account]]
}

// writeFile returns a CSV file of the purchases of account from firstIndex on, with their dates shifted by dayOffset.
func (s *sequence) writeFile(account string, firstIndex, dayOffset int) string {
	lines := []string{"Date,Description,Debit,Credit,Category,Status"}
	if dayOffset != 0 { // one export format always gives a row the same date
		lines[0] = "Posting Date,Description,Debit,Credit,Category,Status"
	}
	purchases := s.listPurchases(account)[firstIndex:]
	for i, purchase := range purchases {
		minor := purchase.postedMinor
		status := "Posted"
		if i == len(purchases)-1 {
			minor = purchase.holdMinor
			status = "Pending"
		}
		amountColumns := money.Currency("USD").Format(minor) + ","
		if minor < 0 {
			amountColumns = "," + money.Currency("USD").Format(-minor)
		}
		lines = append(lines, strings.Join([]string{string(purchase.date.AddDays(dayOffset)), purchase.description, amountColumns, purchase.category, status}, ","))
	}
	s.logDetail("%s[%d:%d]", account, firstIndex, s.listedCounts[account])
	return strings.Join(lines, "\n")
}

// importAsUser imports content as the import command does. An empty account leaves the choice to the importer.
func (s *sequence) importAsUser(account, content string) bool {
	request := importer.Request{Viewer: ledger.Owner(s.user.ID), Data: []byte(content), Options: importer.Options{Account: account}}
	report, err := s.user.Server.Importer.Import(s.t.Context(), request)
	s.logDetail("into %q: %+v, error %v", account, report.ImportCounts, err)
	if err == nil && report.ID != "" {
		s.importIDs = append(s.importIDs, report.ID)
	}
	return err == nil
}

func (s *sequence) logDetail(format string, args ...any) {
	s.log = append(s.log, "    "+fmt.Sprintf(format, args...))
}

// submit presses a button. If the response asks to confirm a disclosure, the user does so in one case out of four.
func (s *sequence) submit(page *pagetest.Page, label string, fields pagetest.Fields) bool {
	response := page.Press(label, fields)
	if response.Find("[name=reveal_to]").Length() > 0 && s.random.IntN(4) == 0 {
		s.step.isReauthenticated = true
		response = response.Press("Go ahead", pagetest.Fields{"password": s.user.Password})
	}
	s.logDetail("%s %v: status %d, reauthenticated %t %s", label, fields, response.Status, s.step.isReauthenticated, response.Problems())
	require.Less(s.t, response.Status, http.StatusInternalServerError, s.log)
	return response.Status == http.StatusOK && response.Find("[name=reveal_to]").Length() == 0
}

// callAsAgent calls operation as the unrestricted agent or as an observer.
func (s *sequence) callAsAgent(operation *api.Operation, args apptest.Args) bool {
	client := pick(s.random, []*apptest.Client{s.agent, s.agent, s.observers[0].client, s.observers[1].client})
	response := client.Send(operation, args)
	delete(args, "content")
	s.logDetail("%s %v: %d %v", operation.Name, args, response.Status, response.Err)
	require.Less(s.t, response.Status, http.StatusInternalServerError, s.log)
	return response.Err == nil
}

// pickRow returns a random row and its reference. Holds are chosen more often, because a later import replaces them.
func (s *sequence) pickRow() (row api.Transaction, reference string, exists bool) {
	var candidates []api.Transaction
	for _, reference := range slices.Sorted(maps.Keys(s.rows)) {
		for _, row := range s.rows[reference] {
			candidates = append(candidates, row)
			if row.IsPending {
				candidates = append(candidates, row, row, row)
			}
		}
	}
	if len(candidates) == 0 {
		return row, "", false
	}
	row = pick(s.random, candidates)
	reference = referencePattern.FindString(row.Description)
	s.logDetail("row %s in %s, %s, pending %t", reference, row.AccountName, row.CategoryName, row.IsPending)
	return row, reference, true
}

func (s *sequence) findCategory(name string) (api.Category, bool) {
	categories := apptest.Call(s.auditor, api.ListCategories, nil).Data
	index := slices.IndexFunc(categories, func(category api.Category) bool { return category.Name == name })
	return categories[max(index, 0)], index >= 0
}

// pickCategory returns a random expense category: a system category or, if isCustom is set, one that can be deleted.
func (s *sequence) pickCategory(isCustom bool) (api.Category, bool) {
	candidates := slices.DeleteFunc(apptest.Call(s.auditor, api.ListCategories, nil).Data, func(category api.Category) bool {
		return category.IsSystem && (isCustom || !slices.Contains([]string{"Health", "Fitness", "Pets", "Housing"}, category.Name))
	})
	if len(candidates) == 0 {
		return api.Category{}, false
	}
	category := pick(s.random, candidates)
	s.logDetail("category %s", category.Name)
	return category, true
}
