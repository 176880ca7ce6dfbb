package dedupe_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
)

// parseEntries parses rows of the form "day|text|amount", optionally followed by "|bank id" and "|pending".
func parseEntries(t *testing.T, lines []string) (entries []dedupe.Entry) {
	for _, line := range lines {
		fields := append(strings.Split(line, "|"), "", "")
		day, err := strconv.ParseInt(fields[0], 10, 32)
		require.NoError(t, err)
		amount, err := strconv.ParseInt(fields[2], 10, 64)
		require.NoError(t, err)
		entry := dedupe.Entry{ID: uuid.New(), Day: int32(day), Text: fields[1], Amount: amount, IsPending: fields[4] != ""}
		entry.SetBankID(fields[3])
		entries = append(entries, entry)
	}
	return entries
}

// matchFiles matches the file incoming against the file existing.
func matchFiles(t *testing.T, isSameLayout bool, existing, incoming []string) *dedupe.Matcher {
	entries := parseEntries(t, existing)
	period := dedupe.ComputeRange(entries)
	for i := range entries {
		entries[i].Source = &dedupe.Source{Period: period, AsOf: period.Last, IsSameOrigin: isSameLayout}
	}
	candidates := &dedupe.Candidates{Entries: entries, Coverage: []dedupe.CoverageRange{{DayRange: period, IsSameOrigin: isSameLayout}}}
	return dedupe.Match(candidates, parseEntries(t, incoming), nil, dedupe.NewNameParser(strings.TrimSpace))
}

func TestMatch_MatchesOneToOne(t *testing.T) {
	for name, c := range map[string]struct {
		isSameLayout       bool
		existing, incoming []string
		// expected contains the day of each incoming row's match, or 0 for none.
		expected []int32
	}{
		"second equal row":       {true, []string{"1|FARE|-290"}, []string{"1|FARE|-290", "1|FARE|-290"}, []int32{1, 0}},
		"next day":               {true, []string{"1|FARE|-290"}, []string{"2|FARE|-290"}, []int32{0}},
		"same id, other text":    {true, []string{"1|CARD|-500|A0001"}, []string{"1|BAKERY|-500|A0001"}, []int32{1}},
		"refund with same id":    {true, []string{"1|SHOP|-500|A0001"}, []string{"2|SHOP|500|A0001"}, []int32{0}},
		"tip":                    {true, []string{"1|DINER|-2000||pending"}, []string{"3|DINER|-2700"}, []int32{1}},
		"more than a tip":        {true, []string{"1|DINER|-2000||pending"}, []string{"3|DINER|-2701"}, []int32{0}},
		"single amount match":    {false, []string{"1|BAKERY|-500"}, []string{"1|BOOKS|-500"}, []int32{0}},
		"several amount matches": {false, []string{"1|Bread|-500", "4|Novel|-900"}, []string{"1|SQ|-500", "4|CB|-900"}, []int32{1, 4}},
		"largest date shift":     {false, []string{"2|SHOP|-500"}, []string{"1|RENT|-9", "7|SHOP|-500"}, []int32{0, 2}},
		"beyond the date shift":  {false, []string{"2|SHOP|-500"}, []string{"1|RENT|-9", "8|SHOP|-500"}, []int32{0, 0}},
	} {
		m := matchFiles(t, c.isSameLayout, c.existing, c.incoming)
		actual := make([]int32, len(c.incoming))
		for i := range actual {
			if match := m.GetMatch(i); match != nil {
				actual[i] = match.Day
			}
		}
		assert.Equal(t, c.expected, actual, name)
	}
}

func TestMatch_MatchesThousandsOfEqualRows(t *testing.T) {
	rows := slices.Repeat([]string{"1|FARE|-290"}, 5000)
	assert.Equal(t, 4000, matchFiles(t, true, rows[:4000], rows).MatchCount)
}

func TestListObsoleteIDs_ListsCorrectedRowsAndExpiredHolds(t *testing.T) {
	m := matchFiles(t, true,
		[]string{"1|RENT|-9", "2|SHOP|-500|A0001", "3|HOTEL|-10000||pending"},
		[]string{"1|RENT|-9", "20|FUEL|-3000"})
	assert.Equal(t, []string{m.Entries[1].ID.String(), m.Entries[2].ID.String()}, m.ListObsoleteIDs([]string{"A0001"}))
}
