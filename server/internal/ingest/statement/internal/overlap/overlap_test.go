package overlap_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// buildEntry returns a CAMT entry of 2.00 on a day in March 2024.
func buildEntry(day int, id string) string {
	return fmt.Sprintf(`<Ntry><Amt Ccy="EUR">2.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2024-03-%d</Dt></BookgDt>`+
		"<AcctSvcrRef>%s</AcctSvcrRef><AddtlNtryInf>Bus</AddtlNtryInf></Ntry>\n", day, id)
}

// buildStatement returns a CAMT statement, which has no balances if opening is zero.
func buildStatement(opening int, entries ...string) string {
	const balance = `<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">%d</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2024-03-20</Dt></Dt></Bal>`
	balances := ""
	if opening > 0 {
		balances = fmt.Sprintf(balance+balance, "OPBD", opening, "CLBD", opening-2*len(entries))
	}
	return "<Stmt><Acct><Id><IBAN>DE001234</IBAN></Id></Acct>" + balances + strings.Join(entries, "") + "</Stmt>"
}

func buildDocument(statements string) string {
	return "<Document><BkToCstmrStmt>" + statements + "</BkToCstmrStmt></Document>"
}

func TestRemoveDuplicates_RetainsEachEntryOnce(t *testing.T) {
	a, b, bare := buildEntry(14, "r1"), buildEntry(15, "r2"), buildEntry(15, "")
	for name, c := range map[string]struct {
		statements string
		expected   int
	}{
		"an id repeats":                 {buildStatement(0, a, b) + buildStatement(0, b, buildEntry(16, "r3")), 3},
		"equal rows with their own ids": {buildStatement(0, b) + buildStatement(0, buildEntry(15, "r3")), 2},
		"equal rows that share an id":   {buildStatement(0, b) + buildStatement(0, b, b), 2},
		"no ids, overlapping balances":  {buildStatement(50, buildEntry(14, ""), bare, bare) + buildStatement(48, bare, bare, bare), 4},
		"no ids, from partway in a day": {buildStatement(50, buildEntry(14, ""), bare, bare) + buildStatement(46, bare, bare, buildEntry(16, "")), 5},
		"no ids, one within the other":  {buildStatement(50, bare, bare, bare) + buildStatement(48, bare), 3},
		"no ids, adjoining balances":    {buildStatement(50, bare) + buildStatement(48, bare), 2},
		"the same, newest first":        {buildStatement(48, bare) + buildStatement(50, bare), 2},
		"a word in place of an id":      {buildStatement(50, buildEntry(15, "NONREF")) + buildStatement(48, buildEntry(15, "NONREF")), 2},
		"two statements, each twice":    {strings.Repeat(buildStatement(50, buildEntry(14, ""))+buildStatement(48, bare), 2), 2},
		"three on one day":              {buildStatement(50, bare) + buildStatement(48, b) + buildStatement(46, bare), 3},
		"pending, and booked later":     {buildStatement(0, strings.Replace(b, "BOOK", "PDNG", 1)) + buildStatement(0, b), 1},
		"the same id in other accounts": {buildStatement(0, b) + strings.Replace(buildStatement(0, b), "DE001234", "DE009876", 1), 2},
	} {
		file := statementtest.Parse(t, buildDocument(c.statements))
		assert.Len(t, statementtest.FormatRows(file), c.expected, name)
		assert.Equal(t, strings.Count(c.statements, "<Ntry>")-c.expected, file.Accounts[0].DuplicateCount, name)
		assert.False(t, file.Accounts[0].Rows[0].Pending, name)
	}

	_, err := parser.Parse([]byte(buildDocument(buildStatement(0, bare)+buildStatement(0, bare)+buildStatement(0, a))), statement.ParseOptions{})
	assert.EqualError(t, err, "line 2: an earlier statement lists the same transaction on line 1, and no id or balance shows whether it "+
		"happened once or twice; download the period as one statement")
}

// entry is a transaction of the generated history, in whole euros on a day in March 2024.
type entry struct{ day, amount int }

// buildPartialStatement returns a statement of history[from:to] with correct balances and no ids.
func buildPartialStatement(history []entry, from, to int, newestFirst bool) string {
	balanceAt := func(at int) string {
		balance := 1000
		for _, e := range history[:at] {
			balance += e.amount
		}
		return fmt.Sprint(balance)
	}
	var entries []string
	for _, e := range history[from:to] {
		text := strings.Replace(buildEntry(e.day, ""), "2.00", fmt.Sprint(max(e.amount, -e.amount)), 1)
		if e.amount > 0 {
			text = strings.Replace(text, "DBIT", "CRDT", 1)
		}
		entries = append(entries, text)
	}
	if newestFirst {
		slices.Reverse(entries)
	}
	return "<Stmt><Acct><Ccy>EUR</Ccy></Acct>" + statementtest.BuildCAMTBalance("OPBD", balanceAt(from), "2024-03-10") +
		statementtest.BuildCAMTBalance("CLBD", balanceAt(to), "2024-03-31") + strings.Join(entries, "") + "</Stmt>"
}

// partitionRandomly returns a document that covers history with overlapping or adjacent statements, in any order.
func partitionRandomly(random *rand.Rand, history []entry) string {
	var statements []string
	newestFirst := random.IntN(2) == 0
	for covered := 0; covered < len(history) || len(statements) < 2; {
		from := min(max(covered-random.IntN(6), 0), len(history)-1)
		to := from + 1 + random.IntN(len(history)-from)
		statements = append(statements, buildPartialStatement(history, from, to, newestFirst))
		covered = max(covered, to)
	}
	random.Shuffle(len(statements), reflect.Swapper(statements))
	return buildDocument(strings.Join(statements, ""))
}

func TestRemoveDuplicates_RestoresHistoryOrRejects(t *testing.T) {
	const histories = 1000
	for name, c := range map[string]struct {
		amounts     []int
		maxRejected int
	}{
		"spending only":        {[]int{-2, -2, -2, -3, -7}, 0},
		"with income":          {[]int{-2, -2, -2, -3, 101}, 0},
		"refunds undo a spend": {[]int{-2, -2, -2, -3, 2, 5}, histories / 2},
	} {
		rejected := 0
		for seed := range uint64(histories) {
			random := rand.New(rand.NewPCG(seed, 0))
			history := make([]entry, 2+random.IntN(10))
			day := 11
			var expected []string
			for i := range history {
				day += random.IntN(4) / 3
				history[i] = entry{day, c.amounts[random.IntN(len(c.amounts))]}
				expected = append(expected, fmt.Sprintf("2024-03-%d %d.00", day, history[i].amount))
			}
			file, err := parser.Parse([]byte(partitionRandomly(random, history)), statement.ParseOptions{})
			if err != nil {
				require.ErrorContains(t, err, "once or twice", "%s, seed %d", name, seed)
				rejected++
				continue
			}
			require.ElementsMatch(t, expected, statementtest.FormatRows(file), "%s, seed %d", name, seed)
		}
		assert.LessOrEqual(t, rejected, c.maxRejected, name)
	}
}
