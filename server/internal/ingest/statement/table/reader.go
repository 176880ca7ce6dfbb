package table

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
	"github.com/finfence/finfence/shared/money"
)

// reader converts the records of a table with a known layout to rows.
type reader struct {
	*layout
	source    normalizedSource
	file      *statement.File
	dateCache field.DateCache

	// Results of the first pass.
	order           statement.DateOrder
	mark            statement.DecimalMark
	recordCount     int
	debitsSigned    bool // most debits have a minus sign
	creditsSigned   bool
	feesSigned      bool
	signsTied       bool // exactly half of the debits, or of the credits, have a minus sign
	bothFilledCount int  // records with a number, even zero, in both the debit and the credit column

	rows            []statement.Row
	metadata        []rowMetadata // one for each row
	currencySign    string        // the first on an amount
	grossTradeVotes int           // trades whose amount excludes their fees, minus those whose amount includes them
	cancelled       []cancelledRow
	period          statement.Period // stated by titles and summary rows
	periodBalance   field.Number     // the last balance read into period
	cellClasses     map[string]cellClass
	details         map[detailKey]*statement.Detail
	closingBalances map[*statement.Account]statement.Balance
	signs           signEvidence

	sum            statement.Amount      // of the rows so far
	totalsLine     int                   // the line below the headings of a closing summary
	secondTableErr *statement.ParseError // returned if another transaction follows
	sectionState
	continuationState
}

// rowMetadata is the data about a row that is needed only until signs and balances are resolved.
type rowMetadata struct {
	account       *statement.Account
	balance       statement.Amount
	fee           statement.Amount // negative for a refunded fee; includes the tax on a trade
	hasBalance    bool
	noAmount      bool // the row is a balance or a notice
	amountMissing bool // noAmount is set, and nothing shows that the row is not a transaction
	direction     int8 // -1 or +1 if a flag or suffix states the direction
	typeDirection int8 // the direction that the type column suggests
	plusDirection int8 // +1 when the amount has a plus sign

	isPresumedPosted bool // the status is pending, but wallet.postsInternalRows applies
	hasStatus        bool
}

// Parse infers the layout of source and converts its records to rows.
func Parse(source Source, options statement.ParseOptions) (*statement.File, error) {
	t := normalizeSource(source)
	t.padding = detectPrintLayout(t.readSample())
	l, err := inferLayout(t)
	if err != nil {
		return nil, err
	}
	r := reader{layout: l, source: t, dateCache: field.DateCache{}, closingBalances: map[*statement.Account]statement.Balance{}}
	r.cellClasses = map[string]cellClass{}
	r.details = map[detailKey]*statement.Detail{}
	r.file = &statement.File{Format: source.Format, FromApp: l.fromApp, Layout: l.getSignature()}
	if err := r.inferFormat(options); err != nil {
		return nil, err
	}
	if err = r.readRows(); err == nil {
		err = r.finalizeRows(options.Sign)
	}
	if parseErr, ok := errors.AsType[*statement.ParseError](err); ok && parseErr != r.secondTableErr && parseErr.Line >= r.bodyLine {
		return nil, statement.MarkSkippable(err)
	} else if err != nil {
		return nil, err
	}
	return r.file, nil
}

// scanBody yields the records below the header or, if there is none, from the first transaction.
func (r *reader) scanBody(yield func(Record) bool) {
	for rec := range r.source.scanRecords {
		if rec.Line >= r.bodyLine && !yield(rec) {
			return
		}
	}
}

// inferFormat makes the first pass, which resolves the date order, the decimal mark and which columns are signed.
func (r *reader) inferFormat(options statement.ParseOptions) (err error) {
	orders := field.OrderEvidence{YearMayBeFirst: r.source.numericDates != nil && r.source.numericDates.sixDigits != nil}
	var marks, balanceMarks field.MarkEvidence
	var signs [4]polarity.Votes // in amount, debit, credit and fee
	currency := cmp.Or(r.headerCurrencies[:]...)
	for rec := range r.scanBody {
		dated := false
		for i, column := range r.dates {
			if date, ok := field.ParseCellDate(rec.GetCell(column), r.source.Epoch); ok {
				orders.Observe(date, rec.GetCell(column), rec.Line, i == 0 || !dated)
				dated = true
			}
		}
		if !dated {
			continue
		}
		r.recordCount++
		if err := statement.CheckRowCount(r.recordCount); err != nil {
			return err
		}
		if !isPlaceholder(rec.GetCell(r.debit)) && !isPlaceholder(rec.GetCell(r.credit)) {
			r.bothFilledCount++
		}
		for i, column := range r.listAmountColumns() {
			if n, ok := field.ParseNumber(rec.GetCell(column)); ok {
				marks.AddNumber(n, rec.Line)
				if currency == "" {
					currency = cmp.Or(n.Currency, field.ParseCurrencyCell(rec.GetCell(r.currency)))
				}
				signs[i].AddNumber(n)
			}
		}
		for _, column := range [2]int{r.fee, r.tax} {
			if n, ok := field.ParseNumber(rec.GetCell(column)); ok {
				signs[3].AddNumber(n)
			}
		}
		if n, ok := field.ParseNumber(rec.GetCell(r.balance)); ok {
			balanceMarks.AddNumber(n, rec.Line)
		}
	}
	r.debitsSigned = signs[1].Invert > signs[1].Keep || r.hasColumnPerCurrency()
	r.creditsSigned = signs[2].Invert > signs[2].Keep
	r.feesSigned = signs[3].Invert > signs[3].Keep || (signs[3].IsTied() && r.debitsSigned)
	r.signsTied = r.debitCreditNamed && (signs[1].IsTied() || signs[2].IsTied())
	marks.FallBackTo(balanceMarks)
	marks.SubCentPrecision = r.hasTrades
	if r.source.StoresNumbers {
		marks.AssumeStoredNumbers()
	}
	if r.order, err = orders.Resolve(cmp.Or(options.DateOrder, r.parseHeaderDateOrder())); err != nil {
		return err
	}
	if err = orders.CheckSwaps(r.order); err != nil {
		return err
	}
	r.mark, err = marks.Resolve(options.DecimalMark, currency)
	r.file.ResolvedOptions = statement.ParseOptions{DateOrder: r.order, DecimalMark: r.mark}
	return err
}

func (r *reader) readRows() error {
	r.rows = make([]statement.Row, 0, r.recordCount)
	r.metadata = make([]rowMetadata, 0, r.recordCount)
	r.indexTitles()
	for rec := range r.scanBody {
		var err error
		if r.secondTableErr != nil {
			if rec.looksLikeTransaction() { // a second table may belong to another account, so it must be empty
				err = r.secondTableErr
			}
		} else if date, dated := r.parseRowDate(rec); dated {
			err = r.readRow(rec, date)
		} else if !r.appendContinuationLine(rec) && !r.readTitle(rec) {
			err = r.readUndated(rec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseRowDate returns the posting date of rec or, if it has not posted, a fallback date.
func (r *reader) parseRowDate(rec Record) (money.Date, bool) {
	for _, column := range r.dates {
		cell := rec.GetCell(column)
		if parsed, ok := field.ParseCellDate(cell, r.source.Epoch); ok {
			return r.dateCache.Resolve(parsed, r.order)
		}
		if field.HasNonzeroDigit(cell) {
			break
		}
	}
	return "", false
}

func (r *reader) readRow(rec Record, date money.Date) error {
	if legs := r.splitExchange(rec); legs != nil {
		return r.readExchange(legs, date)
	}
	r.recentTitles = r.recentTitles[:0]
	r.signedBySection = r.signedBySection || r.section.direction != 0
	status := r.classifyCell(rec.GetCell(r.status))
	if r.isMemoRow(rec) {
		return r.file.SkipLine(rec.Line)
	}
	row := statement.Row{Line: int32(rec.Line), Date: date, Type: r.parseRowType(rec), Description: strings.Clone(r.buildDescription(rec)),
		BankID: strings.Clone(statement.CleanText(rec.GetCell(r.bankID)))}
	posted := rec.GetCell(r.dates[0])
	if status.void || r.classifyCell(posted).void || (status.closed && rec.GetCell(r.fundingSource) == "") {
		return r.readCancelledRow(rec, row)
	}
	row.Pending = status.pending || r.section.pending || r.classifyCell(posted).pending
	meta := rowMetadata{direction: r.classifyCell(rec.GetCell(r.flag)).flagDirection,
		typeDirection: cmp.Or(r.section.direction, r.classifyCell(rec.GetCell(r.transactionType)).typeDirection)}
	meta.hasStatus = !isPlaceholder(rec.GetCell(r.status))
	if row.Pending && r.wallet.postsInternalRows && row.Type.IsInternal() {
		row.Pending = false
		meta.isPresumedPosted = true
	}
	if r.classifyCell(rec.GetCell(r.flag)).neutral {
		if meta.direction = inferNeutralDirection(&row); meta.direction == 0 {
			return polarity.NewUnsignedRowError(&row)
		}
	}
	currency, err := r.readMoney(rec, &row, &meta)
	if err != nil {
		return err
	}
	if r.pendingIfUndated && isPlaceholder(posted) && (meta.noAmount || !meta.hasBalance) {
		row.Pending = true
	}
	if meta.account, err = r.file.FindOrAddAccount(*r.identifyAccount(rec, currency)); err != nil {
		return err
	}
	if !r.fromApp && r.readSummary(rec, &row, &meta) {
		return r.file.SkipLine(rec.Line)
	}
	meta.amountMissing = meta.noAmount && !row.Pending && !explainsNoAmount(rec, row.Description, meta.hasBalance)
	var newTagCount int
	row.Detail, newTagCount = r.parseDetail(rec, &row, &meta)
	if r.hasTrades {
		r.readTrade(rec, &row, &meta)
	}
	if err := cmp.Or(r.file.CountRow(), r.file.CountItems(newTagCount)); err != nil {
		return err
	}
	r.signs.observeRow(&row, meta, rec.GetCell(r.transactionType))
	r.sum += row.Amount
	r.rows = append(r.rows, row)
	r.metadata = append(r.metadata, meta)
	r.trackBatchItems(rec)
	return nil
}

func (r *reader) buildDescription(rec Record) string {
	text := ""
	for _, column := range r.description {
		text = statement.JoinText(text, rec.GetCell(column))
	}
	if text == "" {
		text = statement.CleanText(rec.getFirstCell([]int{r.merchant, r.notes, r.transactionType}))
	}
	return text
}

// identifyAccount returns a template for the account of rec.
func (r *reader) identifyAccount(rec Record, currency money.Currency) *statement.Account {
	template := &statement.Account{Currency: currency, Name: statement.CleanText(rec.GetCell(r.account)), Institution: r.wallet.name}
	if isAccountNumber(template.Name) {
		template.BankID, template.Name = template.Name, ""
	}
	return template
}

// finalizeRows normalizes signs, applies fees and balances, and distributes the rows to their accounts.
func (r *reader) finalizeRows(option statement.Sign) error {
	balances := r.analyzeBalances()
	if err := r.normalizeSigns(option, balances); err != nil {
		return err
	}
	var inferredType statement.AccountType
	if r.hasTrades {
		inferredType = statement.Investment
	} else if !r.fromApp && len(r.file.Accounts) == 1 && r.looksLikeCard() {
		inferredType = statement.Credit
	}
	for _, account := range r.file.Accounts {
		account.Type = cmp.Or(InferAccountType(account.Name), inferredType)
		if account.Currency == "" {
			account.PossibleCurrencies = field.ListCurrenciesWithSign(cmp.Or(r.currencySign, field.FindCurrencySymbolInTitle(r.header.GetCell(max(r.amount, r.debit)))))
		}
	}
	balances = r.analyzeBalances() // recomputed, because the signs may have changed
	if err := r.checkMissingAmounts(balances); err != nil {
		return err
	}
	if err := r.applyFees(balances); err != nil {
		return err
	}
	r.restorePendingStatus(balances)
	r.markHolds(balances)
	r.setBalances(balances)
	r.addPeriod()
	if r.hasTrades {
		r.roundTrades()
	}
	if len(r.file.Accounts) == 1 {
		r.file.Accounts[0].Rows = r.rows[:0] // reuses the array
	}
	for i, row := range r.rows {
		if meta := r.metadata[i]; meta.noAmount {
			r.file.Skipped = append(r.file.Skipped, int(row.Line))
		} else {
			meta.account.Rows = append(meta.account.Rows, row)
		}
	}
	slices.Sort(r.file.Skipped)
	if r.fromApp {
		for _, account := range r.file.Accounts {
			account.Rows = mergeSplitLines(account.Rows)
		}
		markTransfers(r.file.Accounts)
	}
	if err := r.addInactiveAccount(); err != nil {
		return err
	}
	return r.addCancelledRows()
}
