package table

import (
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// A file may repeat its header for each page, month or kind of row, with
// titles above it. The sections are one table, unless they are of two accounts.

// maxTitles limits the lines that are retained as the titles of a section.
const maxTitles = 30

// section is what a heading such as "Withdrawals" implies for the rows below it.
type section struct {
	direction int8
	pending   bool
}

// sectionState is the reader's state for title lines and headings.
type sectionState struct {
	section         section
	signedBySection bool     // a heading has determined the direction of some rows
	recentTitles    []Record // the undated records since the last row
	titleAccounts   []string
	titleKeys       map[string]bool
}

// parseSectionHeading returns the section that title starts. A heading is alone on its line and not to the right of the
// date column. Any other line returns the zero value, which ends the current section.
func (l *layout) parseSectionHeading(title Record) (s section) {
	last := len(title.Cells) - 1
	switch heading := keyword.Fold(title.Cells[last]); {
	case last > l.dates[0] || len(removeEmptyCells(title.Cells)) > 1:
	case pendingHeadings.Match(heading):
		s.pending = true
	case outflowHeadings.Match(heading):
		s.direction = -1
	case inflowHeadings.Match(heading):
		s.direction = 1
	}
	return s
}

// readTitle reports whether the undated record rec repeats the header, or one of the initial titles with different
// numbers.
func (r *reader) readTitle(rec Record) bool {
	if slices.EqualFunc(rec.Cells, r.header.Cells, strings.EqualFold) {
		if r.account == noColumn && slices.ContainsFunc(extractAccountNames(r.recentTitles),
			func(name string) bool { return !slices.Contains(r.titleAccounts, name) }) {
			r.secondTableErr = statement.NewParseError(rec.Line, "a second table, of another account, starts here; save each table as a file of its own")
		}
		r.recentTitles = r.recentTitles[:0]
		if r.textLine > 0 { // a page can end within a row's description
			r.textLine = rec.Line + 1
		}
		return true
	}
	r.section = r.parseSectionHeading(rec)
	if len(r.recentTitles) < maxTitles {
		r.recentTitles = append(r.recentTitles, Record{rec.Line, slices.Clone(rec.Cells)})
	}
	return len(r.header.Cells) > 0 && r.titleKeys[rec.extractLetters()]
}

// indexTitles stores the initial titles for comparison with those of later sections.
func (r *reader) indexTitles() {
	titles := r.titles[max(len(r.titles)-maxTitles, 0):]
	r.titleAccounts = extractAccountNames(titles)
	r.titleKeys = map[string]bool{}
	for _, title := range titles {
		r.section = r.parseSectionHeading(title)
		r.readPeriodLine(title)
		r.titleKeys[title.extractLetters()] = title.extractLetters() != ""
	}
}

// extractLetters returns the letters of all cells of r.
func (r Record) extractLetters() string {
	return strings.Join(strings.FieldsFunc(strings.Join(r.Cells, ""), func(c rune) bool { return !unicode.IsLetter(c) }), "")
}

// extractAccountNames returns the account numbers in titles, and the account types in short titles.
func extractAccountNames(titles []Record) (names []string) {
	for _, title := range titles {
		text := statement.CleanText(strings.Join(title.Cells, " "))
		words := strings.Fields(text)
		folded := keyword.Fold(text)
		ofAccount := accountTitles.Match(folded)
		namesType := len(words) <= 3 && !mentionsTotals(folded) && (ofAccount || !ambiguousAccountTypes.Match(folded))
		if kind := InferAccountType(text); namesType && kind != "" && kind != statement.Credit { // the cards of one account have a section each
			names = append(names, string(kind))
		}
		if number := findLongestNumber(trimBalance(words)); ofAccount && number != "" && !phoneTitles.Match(folded) {
			names = append(names, number)
		}
	}
	return names
}

// trimBalance removes the last number from words if it is a balance, which may be an integer and so resemble an account
// number.
func trimBalance(words []string) []string {
	end := len(words)
	ofBalance := false
	for i, word := range words {
		switch folded := keyword.Fold(word); {
		case balanceWords.Match(folded), accountTitles.Match(folded):
			ofBalance = balanceWords.Match(folded)
		case ofBalance && field.IsNumber(word):
			end = i
		case isAccountNumber(word) && !field.IsDate(word):
			end = len(words)
		}
	}
	return words[:end]
}

// findLongestNumber returns the longest number in words, which is the account number and not that of a page or
// statement. It may be split into groups.
func findLongestNumber(words []string) (longest string) {
	run := ""
	for _, word := range words {
		isYear := run == "" && len(word) == 4 && "1950" < word && word < "2100"
		if !isAccountNumber(word) || field.IsDate(word) || isYear || field.IsMoney(word) {
			run = ""
		} else if run += word; len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}
