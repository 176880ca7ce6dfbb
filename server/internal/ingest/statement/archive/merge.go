package archive

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/overlap"
	"github.com/finfence/finfence/shared/money"
)

// minSharedRows is the number of equal dates and amounts that is not a coincidence.
const minSharedRows = 2

// merger combines the accounts of an archive's files.
type merger struct {
	file     *statement.File
	segments overlap.Segments
	unnamed  []*member                      // the members whose file does not identify their account
	latest   map[*statement.Account]*member // the member with the latest row
	listedBy map[rowKey]*member             // the latest member that lists each row
	inactive []inactiveMember
}

// inactiveMember is an unnamed member without rows, which are the evidence for its account and currency.
type inactiveMember struct {
	*member
	source *statement.Account
}

// member is one account's part of one file.
type member struct {
	account     *statement.Account // in the merged file
	fileName    string
	series      string // equal for files whose names differ only in dates and numbers
	layout      string
	isUnnamed   bool
	first, last money.Date
	pending     []statement.Row
}

type rowKey struct {
	date   money.Date
	amount statement.Amount
}

func newMerger(options statement.ParseOptions) *merger {
	file := &statement.File{Format: statement.Zip, FromApp: true, ResolvedOptions: options}
	return &merger{file: file, segments: overlap.Segments{}, listedBy: map[rowKey]*member{}, latest: map[*statement.Account]*member{}}
}

func (m *merger) addFile(file *statement.File, name string) error {
	if m.file.Layout != "" && m.file.Layout != file.Layout {
		if m.file.ResolvedOptions.Sign != "" {
			return statement.NewParseError(0, "the files in the zip archive have different layouts, so one sign cannot apply to all; unpack it and import its files")
		}
		m.file.Layout = string(statement.Zip)
	} else {
		m.file.Layout = file.Layout
	}
	m.file.FromApp = m.file.FromApp && file.FromApp
	m.file.Skipped = append(m.file.Skipped, file.Skipped...)
	if err := m.file.AddCounts(file); err != nil {
		return err
	}
	for _, source := range file.Accounts {
		next := &member{fileName: name, series: extractSeries(name), layout: file.Layout, isUnnamed: source.BankID == "" && source.Name == ""}
		if next.isUnnamed && len(source.Rows)+len(source.Cancelled)+len(source.Holdings) == 0 {
			m.inactive = append(m.inactive, inactiveMember{next, source})
		} else if err := m.addAccount(source, next); err != nil {
			return err
		}
	}
	return nil
}

// addInactiveMembers adds m.inactive after the other members, so that each can take the currency of its series. One
// without a dated balance is omitted, unless the archive has no other account.
func (m *merger) addInactiveMembers() error {
	for _, next := range m.inactive {
		hasDatedBalance := next.source.Balance != nil || slices.ContainsFunc(next.source.Periods, func(p statement.Period) bool { return p.Closing != nil })
		if !hasDatedBalance && len(m.file.Accounts) > 0 {
			continue
		}
		for _, other := range m.unnamed {
			if other.series == next.series && other.layout == next.layout {
				next.source.Currency = cmp.Or(next.source.Currency, other.account.Currency)
			}
		}
		if err := m.addAccount(next.source, next.member); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) addAccount(source *statement.Account, next *member) (err error) {
	sharedCounts := map[*member]int{}
	for _, row := range source.Rows {
		if next.first == "" || row.Date < next.first {
			next.first = row.Date
		}
		next.last = max(next.last, row.Date)
		if earlier := m.listedBy[rowKey{row.Date, row.Amount}]; earlier != nil {
			sharedCounts[earlier]++
		}
	}
	template := statement.Account{
		BankID: source.BankID, Name: source.Name, Type: source.Type, Currency: source.Currency,
		PossibleCurrencies: source.PossibleCurrencies, Institution: source.Institution, NewestFirst: source.NewestFirst,
	}
	if next.isUnnamed {
		template.Name = m.nameAccount(next, source.Currency, sharedCounts)
		m.unnamed = append(m.unnamed, next)
	}
	if next.account, err = m.file.FindOrAddAccount(template); err != nil {
		return err
	}
	for earlier, count := range sharedCounts {
		// Only the duplicates within one account and layout have equal descriptions, and are removed later.
		isRemovable := earlier.account == next.account && earlier.layout == next.layout
		mayBeSameAccount := earlier.account == next.account || earlier.isUnnamed || next.isUnnamed
		if mayBeSameAccount && !isRemovable && 2*count > countRowsInRange(source.Rows, earlier) && count >= min(minSharedRows, len(source.Rows)) {
			return statement.NewParseError(0, "%.100q and %.100q in the zip archive list the same transactions; unpack it and import its files",
				earlier.fileName, next.fileName)
		}
	}
	for _, row := range source.Rows {
		m.listedBy[rowKey{row.Date, row.Amount}] = next
	}
	m.extractPendingRows(source, next)
	appendAccount(next.account, source)
	var opening, closing *statement.Amount
	if len(source.Periods) == 1 && source.Periods[0].Closing != nil {
		opening = source.Periods[0].Opening
		closing = &source.Periods[0].Closing.Amount
	}
	m.segments.EndStatement(next.account, opening, closing)
	return nil
}

func countRowsInRange(rows []statement.Row, other *member) (count int) {
	for _, row := range rows {
		if other.first <= row.Date && row.Date <= other.last {
			count++
		}
	}
	return count
}

// extractPendingRows moves the pending rows of source to next. Only those of an account's latest file are imported,
// because that file lists the earlier holds as posted, or omits them if they were cancelled.
func (m *merger) extractPendingRows(source *statement.Account, next *member) {
	source.Rows = slices.DeleteFunc(source.Rows, func(row statement.Row) bool {
		if row.Pending {
			next.pending = append(next.pending, row)
		}
		return row.Pending
	})
	superseded := m.latest[next.account]
	if superseded == nil || next.last > superseded.last || (next.last == superseded.last && len(next.pending) < len(superseded.pending)) {
		m.latest[next.account] = next
	} else {
		superseded = next
	}
	if superseded != nil {
		next.account.DuplicateCount += len(superseded.pending)
	}
}

// nameAccount returns the name of the account that next continues, or else one made from its file name. Files of one
// series are of different accounts if their dates overlap but their rows do not.
func (m *merger) nameAccount(next *member, currency money.Currency, sharedCounts map[*member]int) string {
	conflicts := map[*statement.Account]bool{}
	for _, earlier := range m.unnamed {
		if earlier.first < next.last && next.first < earlier.last {
			conflicts[earlier.account] = true
		}
	}
	for earlier := range sharedCounts {
		delete(conflicts, earlier.account)
	}
	for _, earlier := range m.unnamed {
		if earlier.series == next.series && earlier.layout == next.layout && earlier.account.Currency == currency && !conflicts[earlier.account] {
			return earlier.account.Name
		}
	}
	return strings.TrimSuffix(next.fileName, path.Ext(next.fileName))
}

// extractSeries returns the words of fileName other than numbers and month names.
func extractSeries(fileName string) string {
	words := strings.FieldsFunc(keyword.Fold(fileName), func(r rune) bool { return !field.IsWordRune(r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return field.IsDate("1 " + word + " 2000") }), " ")
}

func appendAccount(account, source *statement.Account) {
	if source.NewestFirst != account.NewestFirst {
		slices.Reverse(source.Rows)
	}
	account.Rows = append(account.Rows, source.Rows...)
	account.Cancelled = append(account.Cancelled, source.Cancelled...)
	account.Corrected = append(account.Corrected, source.Corrected...)
	account.Periods = append(account.Periods, source.Periods...)
	account.DuplicateCount += source.DuplicateCount
	if source.Balance != nil {
		account.UpdateBalance(*source.Balance)
	}
	if source.HoldingsOn >= account.HoldingsOn && (source.HoldingsOn != "" || source.Holdings != nil) {
		account.Holdings = source.Holdings
		account.HoldingsOn = source.HoldingsOn
	}
}

func (m *merger) finish() *statement.File {
	m.segments.RemoveExportDuplicates(m.file)
	for _, account := range m.file.Accounts {
		account.Rows = append(account.Rows, m.latest[account].pending...)
		m.file.RemoveCorrectedRows(account)
		account.SortRows() // file names need not sort by date
	}
	if len(m.file.Accounts) == 1 && len(m.unnamed) > 0 {
		m.file.Accounts[0].Name = ""
	}
	slices.Sort(m.file.Skipped)
	return m.file
}
