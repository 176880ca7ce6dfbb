package importer

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// alwaysLoadedDays is how far beyond the incoming rows' dates an account's rows are always loaded. The days beyond
// dedupe.MaxShiftDays are enough to detect a run of equal purchases that continues further.
const alwaysLoadedDays = 3 * dedupe.MaxShiftDays

// existingRows contains an account's rows near the dates of some incoming rows, with their sources.
type existingRows struct {
	dedupe.Candidates
	feedSource     *dedupe.Source
	sourcesByBatch map[int64]*dedupe.Source
}

// candidateLoader loads the existing rows that can match rows from incomingSource dated from first to last.
type candidateLoader struct {
	*ledger.View
	incomingSource ledger.Source
	first, last    money.Date
	// feedCoverage, if set, contains the dates that each feed has fetched, by account id.
	feedCoverage map[string]dedupe.FeedCoverage

	// privacySettings are those of the user's connections.
	privacySettings []privacy.Settings
	// editedHolds contains the edited or excluded rows among the loaded pending rows, by id.
	editedHolds map[uuid.UUID]*editedHold

	calendar        dedupe.Calendar
	rangesByBatch   map[int64]dedupe.CoverageRange    // by batch
	rangesByAccount map[string][]dedupe.CoverageRange // by account id
	// corrected contains the corrections in earlier files of the incoming layout, by the hash of the account number.
	corrected map[string]correctedIDs
	// cancelledHashes contains the set of the rows that earlier files cancelled, by account id.
	cancelledHashes map[string]map[string]bool
}

// newCandidateLoader loads the ranges of the user's imports. layout is that of the incoming file.
func newCandidateLoader(v *ledger.View, source ledger.Source, layout string, first, last money.Date) (*candidateLoader, error) {
	r := &candidateLoader{
		View: v, incomingSource: source, first: first, last: last, calendar: dedupe.Calendar{}, rangesByBatch: map[int64]dedupe.CoverageRange{}, rangesByAccount: map[string][]dedupe.CoverageRange{},
		corrected: map[string]correctedIDs{}, editedHolds: map[uuid.UUID]*editedHold{}, cancelledHashes: map[string]map[string]bool{},
	}
	var records []Record
	err := r.DB.UserQuery().Select("batch_num", "layout", "covered_from", "report", "corrections", "cancellations", "created_at").Where("undone_at IS NULL").Order("created_at").Find(&records).Error
	for _, file := range records {
		r.addCancellations(file)
		if file.Layout == layout {
			r.addCorrections(file)
		}
		if file.Report.FirstDate == "" {
			continue
		}
		period := dedupe.DayRange{First: r.calendar.GetDay(cmp.Or(file.CoveredFrom, file.Report.LastDate)), Last: r.calendar.GetDay(file.Report.LastDate)}
		r.rangesByBatch[file.BatchNum] = dedupe.CoverageRange{DayRange: period, Layout: file.Layout, IsSameOrigin: file.Layout == layout}
		for _, account := range file.Report.Accounts {
			r.rangesByAccount[account.AccountID] = append(r.rangesByAccount[account.AccountID], r.rangesByBatch[file.BatchNum])
		}
	}
	return r, err
}

// loadCandidates returns the rows of account that can match incoming. If the loader has no dates, it returns only pending rows.
func (r *candidateLoader) loadCandidates(account *ledger.Account, incoming []dedupe.Entry) (*existingRows, error) {
	existing := &existingRows{
		Candidates:     dedupe.Candidates{Coverage: slices.Clip(r.rangesByAccount[account.ID]), FeedPeriod: dedupe.EmptyRange, FeedCoverage: r.feedCoverage[account.ID]},
		sourcesByBatch: map[int64]*dedupe.Source{},
		feedSource:     &dedupe.Source{Period: dedupe.EmptyRange, IsFeed: true, IsSameOrigin: r.incomingSource == ledger.FromBankSync},
	}
	if account.ID == "" { // the account does not exist yet
		return existing, nil
	}
	err := r.loadRows(existing, ledger.Filter{Account: account, Pending: new(true)}, func(*ledger.Transaction) bool { return true })
	if err != nil || r.first == "" {
		return existing, err
	}
	// An edit can move a row away from the date that its bank stated.
	farFirst, farLast := r.widenRange(dedupe.MaxRunDays)
	err = r.loadRows(existing, ledger.Filter{Account: account, Pending: new(false), Edited: true}, func(t *ledger.Transaction) bool {
		return farFirst <= t.Bank.Date && t.Bank.Date <= farLast
	})
	if err != nil {
		return nil, err
	}

	if err := r.loadManualRows(existing, account, dedupe.DayRange{First: r.calendar.GetDay(farFirst), Last: r.calendar.GetDay(farLast)}); err != nil {
		return nil, err
	}

	loadDays := func(start, end money.Date) error {
		return r.loadRows(existing, ledger.Filter{Account: account, Pending: new(false), Start: start, End: end}, func(t *ledger.Transaction) bool {
			return t.Bank == nil && t.Source != ledger.FromManual
		})
	}
	first, last := r.widenRange(alwaysLoadedDays)
	if err := loadDays(first, last); err != nil {
		return nil, err
	}
	if r.needsFarRows(existing, account, incoming) {
		if err := cmp.Or(loadDays(last.AddDays(1), farLast), loadDays(farFirst, first.AddDays(-1))); err != nil {
			return nil, err
		}
		first, last = farFirst, farLast
	}
	return existing, r.addFeedCoverage(existing, account, first, last)
}

// loadManualRows loads the posted manual rows near within. It scans all of them, because editing the date of a manual row does not
// set Bank.
func (r *candidateLoader) loadManualRows(existing *existingRows, account *ledger.Account, within dedupe.DayRange) error {
	before := len(existing.Entries)
	err := r.loadRows(existing, ledger.Filter{Account: account, Pending: new(false), Source: ledger.FromManual}, func(t *ledger.Transaction) bool { return t.Bank == nil })
	kept := slices.DeleteFunc(existing.Entries[before:], func(e dedupe.Entry) bool { return !within.IsNear(e.Day) })
	existing.Entries = existing.Entries[:before+len(kept)]
	return err
}

func (r *candidateLoader) widenRange(by int) (first, last money.Date) {
	return max(r.first.AddDays(-by), money.MinDate), min(r.last.AddDays(by), money.MaxDate)
}

// needsFarRows reports whether rows up to dedupe.MaxRunDays away could change the result of matching.
func (r *candidateLoader) needsFarRows(existing *existingRows, account *ledger.Account, incoming []dedupe.Entry) bool {
	dates := dedupe.DayRange{First: r.calendar.GetDay(r.first), Last: r.calendar.GetDay(r.last)}
	far := dedupe.DayRange{First: dates.First - dedupe.MaxRunDays, Last: dates.Last + dedupe.MaxRunDays}
	// A feed's period is derived from its source records of the files' rows.
	if existing.hasFeed(account) && slices.ContainsFunc(existing.Coverage, func(c dedupe.CoverageRange) bool { return c.First <= far.Last && far.First <= c.Last }) {
		return true
	}
	amounts := map[int64]bool{}
	for i := range existing.Entries {
		e := &existing.Entries[i]
		if e.IsPending && !dates.IsNear(e.Day) && far.IsNear(e.Day) {
			return true // its posting may be among them
		}
		if !e.IsSameOrigin || !dates.IsNear(e.Day) {
			amounts[e.Amount] = true
		}
	}
	// The row may be part of a run, or at the boundary between two sources.
	return len(amounts) > 0 && slices.ContainsFunc(incoming, func(e dedupe.Entry) bool { return amounts[e.Amount] })
}

func (existing *existingRows) hasFeed(account *ledger.Account) bool {
	return existing.feedSource.Period != dedupe.EmptyRange || account.BankLinkID != "" || existing.feedSource.IsSameOrigin
}

// hasOtherSource reports whether account has a file layout or a feed other than that of the incoming rows.
func (existing *existingRows) hasOtherSource(account *ledger.Account) bool {
	return !existing.feedSource.IsSameOrigin && existing.hasFeed(account) || slices.ContainsFunc(existing.Coverage, func(c dedupe.CoverageRange) bool { return !c.IsSameOrigin })
}

func (r *candidateLoader) loadRows(existing *existingRows, filter ledger.Filter, requested func(*ledger.Transaction) bool) error {
	for rows, err := range r.Chunks(filter) {
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(rows, func(t *ledger.Transaction) bool { return t.IsTest() || !requested(t) })
		others := rows
		if !existing.hasOtherSource(filter.Account) {
			others = slices.DeleteFunc(slices.Clone(rows), func(t *ledger.Transaction) bool { return r.isPostedBySameOrigin(existing, t) })
		}
		records, err := loadSourceRecords(r.View, listIDs(others))
		for i := 0; i < len(rows) && err == nil; i++ {
			err = r.addCandidate(existing, rows[i], records[rows[i].ID])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isPostedBySameOrigin reports whether t is posted and has the origin of the incoming rows.
func (r *candidateLoader) isPostedBySameOrigin(existing *existingRows, t *ledger.Transaction) bool {
	return !t.Pending && r.getSource(existing, t.Source, t.BatchNum).IsSameOrigin
}

// addCandidate adds t to existing, with the values that the incoming rows' source last stated for it, if any.
func (r *candidateLoader) addCandidate(existing *existingRows, t *ledger.Transaction, records []sourceRecord) error {
	stated := getMatchedRecord(t)
	for _, l := range append(records, stated) {
		if l.Source == ledger.FromBankSync && !l.Pending {
			existing.feedSource.Period = existing.feedSource.Period.ExtendTo(r.calendar.GetDay(l.Date))
		}
		if !l.Pending && l.Date != stated.Date {
			existing.AlternateDays = append(existing.AlternateDays, dedupe.AmountDay{Amount: l.Amount, Day: r.calendar.GetDay(l.Date)}, dedupe.AmountDay{Amount: stated.Amount, Day: r.calendar.GetDay(stated.Date)})
		}
	}
	if r.isPostedBySameOrigin(existing, t) {
		records = nil
	}
	index := slices.IndexFunc(records, func(l sourceRecord) bool {
		return l.Pending == t.Pending && r.getSource(existing, l.Source, l.BatchNum).IsSameOrigin
	})
	if index < 0 && t.Source == ledger.FromManual && len(records) > 0 && records[0].Pending == t.Pending && !records[0].isSimilarTo(stated) {
		index = 0 // it has been edited since a bank listed it
	}
	usesRecord := index >= 0 && (stated.Source != ledger.FromBankSync || r.incomingSource != ledger.FromBankSync)
	if usesRecord {
		stated = records[index]
	}
	id, err := uuid.Parse(t.ID)
	e := r.newEntry(stated)
	e.Source = r.getSource(existing, stated.Source, stated.BatchNum)
	e.ID = id
	e.IsFromSourceRecord = usesRecord
	e.IsVoided = t.IsVoided()
	if hold := r.newEditedHold(t); hold != nil {
		r.editedHolds[id] = hold
		e.IsEditedHold = hold.isEdited
		e.IsExcludedHold = hold.isExcluded()
	}
	if e.IsPending {
		e.Source = r.newPendingSource(e, t, records)
	}
	existing.Entries = append(existing.Entries, e)
	return err
}

// getMatchedRecord returns the values on which t is matched. They include a manual row's merchant, which its description may lack.
func getMatchedRecord(t *ledger.Transaction) sourceRecord {
	stated := getOwnRecord(t)
	if t.Source == ledger.FromManual {
		stated.Description = t.GetBankValues().Merchant + " " + stated.Description
	}
	return stated
}

func (r *candidateLoader) newEntry(l sourceRecord) dedupe.Entry {
	e := dedupe.Entry{Text: l.Description, Amount: l.Amount, Day: r.calendar.GetDay(l.Date), IsPending: l.Pending}
	e.SetBankID(l.BankID)
	return e
}

// newPendingSource returns e's source with AsOf set to the last day on which a source listed t as pending. If a linked feed lists
// t, only that feed can end it.
func (r *candidateLoader) newPendingSource(e dedupe.Entry, t *ledger.Transaction, records []sourceRecord) *dedupe.Source {
	p := *e.Source
	p.AsOf = e.Day
	for _, l := range append(records, getOwnRecord(t)) {
		p.AsOf = max(p.AsOf, r.rangesByBatch[l.BatchNum].Last)
		if l.Source == ledger.FromBankSync && t.Account.BankLinkID != "" {
			p.AsOf = dedupe.MaxDay
		}
	}
	return &p
}

var manualSource = &dedupe.Source{Period: dedupe.EmptyRange, IsManual: true}

func (r *candidateLoader) getSource(existing *existingRows, source ledger.Source, batchNum int64) *dedupe.Source {
	if source == ledger.FromBankSync {
		return existing.feedSource
	}
	if source == ledger.FromManual {
		return manualSource
	}
	if existing.sourcesByBatch[batchNum] == nil {
		file := r.rangesByBatch[batchNum]
		period := file.MergeAdjacent(existing.Coverage, func(other dedupe.CoverageRange) bool { return other.Layout == file.Layout })
		existing.sourcesByBatch[batchNum] = &dedupe.Source{Period: period, IsSameOrigin: file.IsSameOrigin}
	}
	return existing.sourcesByBatch[batchNum]
}

// addFeedCoverage extends the feed's period to its nearest rows outside first to last, and adds the fetched days of that period to
// existing.Coverage, whether or not they have rows.
func (r *candidateLoader) addFeedCoverage(existing *existingRows, account *ledger.Account, first, last money.Date) error {
	if !existing.hasFeed(account) {
		return nil
	}
	for _, outside := range []ledger.Filter{{End: first}, {Start: last}} {
		outside.Account = account
		outside.Source = ledger.FromBankSync
		rows, err := r.ListTransactions(outside, 1)
		if err != nil {
			return err
		}
		for _, t := range rows {
			existing.feedSource.Period = existing.feedSource.Period.ExtendTo(r.calendar.GetDay(t.GetBankValues().Date))
		}
	}
	existing.FeedPeriod = existing.feedSource.Period
	fetched := []dedupe.DayRange{existing.feedSource.Period}
	if c, linked := r.feedCoverage[account.ID]; linked {
		fetched = c.Intersect(existing.feedSource.Period, r.calendar)
	}
	for _, s := range fetched {
		existing.Coverage = append(existing.Coverage, dedupe.CoverageRange{DayRange: s, IsSameOrigin: existing.feedSource.IsSameOrigin})
	}
	return nil
}

// newEntries converts rows for the matcher. It rejects an amount that is not valid in currency.
func newEntries(rows []statement.Row, currency money.Currency) ([]dedupe.Entry, error) {
	entries := make([]dedupe.Entry, len(rows))
	calendar := dedupe.Calendar{}
	for i := range rows {
		row := &rows[i]
		amount, err := row.Amount.Minor(currency)
		for _, split := range row.Details().Splits {
			if err == nil {
				_, err = split.Amount.Minor(currency)
			}
		}
		if err != nil {
			return nil, api.Errorf(api.CodeValidation, "Nothing was imported: line %d: %v.", row.Line, err).With("line", row.Line)
		}
		entries[i] = dedupe.Entry{Text: row.Description, Amount: amount, Day: calendar.GetDay(row.Date), IsPending: row.Pending}
		entries[i].SetBankID(row.BankID)
	}
	return entries, nil
}

func newNameParser() *dedupe.NameParser { return dedupe.NewNameParser(categorize.Merchant) }
