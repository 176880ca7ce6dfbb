// Package ofx parses OFX 1 (SGML) and OFX 2 (XML) bank, card, loan and investment statements.
package ofx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/overlap"
	"github.com/finfence/finfence/shared/money"
)

// aggregate is a flattened OFX aggregate: the first value of each element name within it.
type aggregate struct {
	name   string
	line   int
	values map[string]string
}

// accountStatement is one account's statement during parsing.
type accountStatement struct {
	statement.Account
	available *statement.Amount
	period    statement.Period
	investmentState
	signStats
	hasDecimalPoint  bool  // some amount has a decimal point
	commaGroupedRows []int // indexes of the rows with an amount such as 1,250
}

type reader struct {
	file        *statement.File
	hints       statement.ParseOptions
	skipLines   map[int]bool
	institution string
	current     *accountStatement
	finished    []*accountStatement
	securities  map[string]security
	record      aggregate
	dateCache   field.DateCache
	segments    overlap.Segments
}

var (
	statementTypes = map[string]statement.AccountType{
		"STMTRS": statement.Checking, "CCSTMTRS": statement.Credit, "INVSTMTRS": statement.Investment, "LOANSTMTRS": statement.Loan,
	}
	accountTypes = map[string]statement.AccountType{
		"SAVINGS": statement.Savings, "MONEYMRKT": statement.Savings, "CD": statement.Savings, "CREDITLINE": statement.Credit, "CREDITCARD": statement.Credit,
	}
	rowTypes = map[string]statement.RowType{
		"INT": statement.TypeInterest, "DIV": statement.TypeDividend, "FEE": statement.TypeFee, "SRVCHG": statement.TypeFee,
		"ATM": statement.TypeATM, "CASH": statement.TypeATM, "POS": statement.TypePurchase, "XFER": statement.TypeTransfer,
	}
	aggregateNames = []string{"STMTTRN", "STMTTRNP", "LOANSTMTTRN", "LEDGERBAL", "AVAILBAL", "INVBAL"}
)

// Parse parses text as OFX 1 or 2, which includes QFX.
func Parse(text string, options statement.ParseOptions) (*statement.File, error) {
	r := reader{file: &statement.File{Format: statement.OFX, Layout: string(statement.OFX), ResolvedOptions: statement.ParseOptions{Sign: options.Sign}}, hints: options, securities: map[string]security{}, dateCache: field.DateCache{}}
	r.record.values = map[string]string{}
	r.skipLines = options.ParseSkipLines()
	r.segments = overlap.Segments{}
	depth := 0
	message := ""
	for tag := range scanTags(text) {
		// SGML does not close empty values, so only consecutive opening tags indicate depth.
		depth++
		if tag.closing || tag.text != "" {
			depth = 0
		} else if err := statement.CheckDepth(depth); err != nil {
			return nil, err
		}
		if tag.name == "MESSAGE" && tag.text != "" {
			message = statement.CleanText(tag.text)
		}
		if err := r.handleTag(tag); err != nil {
			return nil, err
		}
	}
	switch {
	case r.current != nil:
		return nil, statement.NewParseError(0, "the OFX file is cut short; download it again")
	case len(r.finished) == 0 && message != "":
		return nil, statement.NewParseError(0, "the OFX file holds no statement, only the bank's message %.200q", message)
	case len(r.finished) == 0:
		return nil, statement.NewParseError(0, "the OFX file holds no statement")
	}
	for _, s := range r.finished { // deferred until now, because the list of securities is at the end
		if err := r.addToFile(s); err != nil {
			return nil, err
		}
	}
	if err := r.segments.RemoveDuplicates(r.file); err != nil {
		return nil, err
	}
	for _, account := range r.file.Accounts {
		r.file.RemoveCorrectedRows(account)
	}
	slices.Sort(r.file.Skipped)
	return r.file, nil
}

func (r *reader) handleTag(tag token) error {
	accountType, isStatement := statementTypes[tag.name]
	isRecord := tag.text == "" && (slices.Contains(aggregateNames, tag.name) || isInvestmentAggregate(tag.name))
	if isStatement || isRecord || (tag.closing && (tag.name == "OFX" || tag.name == r.record.name)) {
		if err := r.endAggregate(); err != nil {
			return err
		}
	}
	switch {
	case isStatement || (tag.closing && tag.name == "OFX"):
		if r.current != nil {
			r.finished = append(r.finished, r.current)
		}
		r.current = nil
		if len(r.finished) > 100*statement.MaxAccounts {
			return statement.NewTooLargeError("the file has more than %d statements", 100*statement.MaxAccounts)
		}
		if !tag.closing {
			r.current = &accountStatement{Account: statement.Account{Type: accountType, Institution: r.institution}}
		}
	case tag.closing:
	case isRecord:
		r.record.name = tag.name
		r.record.line = tag.line
	case r.record.name != "":
		if tag.name == "CURRENCY" {
			tag.text = "foreign" // unlike ORIGCURRENCY, it indicates that amounts are not yet converted
		}
		if r.record.values[tag.name] == "" && len(r.record.values) < statement.MaxColumns {
			r.record.values[tag.name] = tag.text
		}
	case tag.name == "ORG":
		r.institution = statement.CleanText(tag.text)
	case r.current != nil:
		r.setAccountField(tag)
	}
	return nil
}

func (r *reader) setAccountField(tag token) {
	switch s := r.current; tag.name {
	case "ACCTID", "LOANACCTID":
		s.BankID = cmp.Or(s.BankID, statement.CleanText(tag.text))
	case "CURDEF":
		s.Currency = field.ParseCurrencyCode(strings.ToUpper(tag.text))
	case "ACCTTYPE":
		s.Type = cmp.Or(accountTypes[strings.ToUpper(tag.text)], s.Type)
	case "DTASOF":
		if s.asOf == "" {
			s.asOf, _ = r.dateCache.ParseISO(tag.text)
		}
	case "DTSTART":
		s.period.Start, _ = r.dateCache.ParseISO(tag.text)
	case "DTEND":
		s.period.End, _ = r.dateCache.ParseISO(tag.text)
	case "INVPOSLIST":
		s.hasPositionList = true
	}
}

func (r *reader) endAggregate() error {
	record := r.record
	s := r.current
	defer clear(record.values)
	r.record.name = ""
	switch {
	case record.name == "":
	case securityTypes[record.name] != "":
		r.addSecurity(record)
		return r.file.CountItems(1)
	case s == nil && record.values["TRNAMT"] != "":
		return statement.NewParseError(record.line, "the transaction is outside any account's statement")
	case s == nil:
	case record.name == "LEDGERBAL":
		amount, readable := field.ParseDecimal(record.values["BALAMT"])
		if date, dated := r.dateCache.ParseISO(record.values["DTASOF"]); readable && dated {
			s.UpdateBalance(statement.Balance{Date: date, Amount: amount})
		}
	case record.name == "AVAILBAL":
		if amount, ok := field.ParseDecimal(record.values["BALAMT"]); ok {
			s.available = &amount
		}
	case r.skipLines[record.line]:
		return r.file.SkipLine(record.line)
	case strings.Contains(record.name, "STMTTRN"):
		return statement.MarkSkippable(r.addTransaction(record))
	default:
		return statement.MarkSkippable(r.addInvestmentAggregate(record))
	}
	return nil
}

func (r *reader) addTransaction(record aggregate) error {
	s := r.current
	v := record.values
	description := statement.JoinText(v["NAME"], v["EXTDNAME"], v["MEMO"])
	corrected, deletes := s.addCorrection(record)
	if corrected != "" {
		if err := r.file.CountItems(1); err != nil {
			return err
		}
	}
	if description == "" && v["TRNAMT"] == "" && v["DTPOSTED"] == "" {
		return nil // some banks emit one empty transaction for a period without activity
	}
	// Brazilian banks list each day's balance as a transaction.
	if field.IsBalanceLabel(description) || deletes {
		return r.file.SkipLine(record.line)
	}
	row, err := r.newRow(record, cmp.Or(v["DTPOSTED"], v["DTUSER"], v["DTTRAN"]), v["TRNAMT"])
	if err != nil {
		return err
	}
	row.Description = description
	row.Pending = record.name == "STMTTRNP"
	row.Type = rowTypes[strings.ToUpper(v["TRNTYPE"])]
	detail := statement.Detail{
		CounterpartyAccount: statement.CleanText(v["ACCTID"]), // of BANKACCTTO or CCACCTTO
		CheckNumber:         field.ParseCheckNumber(v["CHECKNUM"]), MCC: field.ParseMCC(v["SIC"]), Replaces: corrected,
	}
	detail.OriginalAmount, detail.OriginalCurrency = s.parseOriginalAmount(record)
	row.SetDetail(detail)
	s.observeSign(row, strings.ToUpper(v["TRNTYPE"]))
	s.observeDecimalMark(v["TRNAMT"])
	s.Rows = append(s.Rows, row)
	return nil
}

// observeDecimalMark records the amount of the row that is about to be appended. OFX has no thousands separators, but
// the comma in 1,250 must be one if another amount is 5.10.
func (s *accountStatement) observeDecimalMark(amount string) {
	if strings.Contains(amount, ".") {
		s.hasDecimalPoint = true
	} else if before, after, _ := strings.Cut(amount, ","); len(after) == 3 && strings.Trim(before, "+-0") != "" && len(before) <= len("-999") {
		s.commaGroupedRows = append(s.commaGroupedRows, len(s.Rows))
	}
}

func (r *reader) newRow(record aggregate, date, amount string) (statement.Row, error) {
	row := statement.Row{Line: int32(record.line), BankID: statement.CleanText(record.values["FITID"])}
	var ok bool
	if row.Date, ok = r.dateCache.ParseISO(date); !ok {
		return row, statement.NewParseError(record.line, "%.40q is not a date written YYYYMMDD", date)
	}
	if row.Amount, ok = field.ParseDecimal(amount); !ok {
		return row, statement.NewParseError(record.line, "%.40q is not an amount", amount)
	}
	if r.current.Currency == "" && record.values["CURRENCY"] != "" {
		r.current.Currency = field.ParseCurrencyCode(record.values["CURSYM"])
	}
	row.Amount = r.current.convertAmount(row.Amount, record)
	return row, r.file.CountRow()
}

// convertAmount converts amount to the statement's currency at the rate in record.
func (s *accountStatement) convertAmount(amount statement.Amount, record aggregate) statement.Amount {
	v := record.values
	if v["CURRENCY"] == "" || money.Currency(v["CURSYM"]) == s.Currency {
		return amount
	}
	rate := parseRatio(v["CURRATE"])
	if rate == nil || rate.Sign() <= 0 {
		return amount
	}
	return statement.Amount(money.Convert(int64(amount), s.Currency, s.Currency, rate)).Round(s.Currency)
}

// parseOriginalAmount returns the absolute amount of a transaction in a foreign currency, or zero values.
func (s *accountStatement) parseOriginalAmount(record aggregate) (statement.Amount, money.Currency) {
	v := record.values
	currency := field.ParseCurrencyCode(v["CURSYM"])
	if currency == "" || currency == s.Currency {
		return 0, ""
	}
	amount, _ := field.ParseDecimal(v["TRNAMT"])
	if v["CURRENCY"] != "" {
		return amount.Abs(), currency
	}
	rate := parseRatio(v["CURRATE"])
	if rate == nil || rate.Sign() <= 0 {
		return 0, ""
	}
	return statement.Amount(money.Convert(int64(amount.Abs()), currency, currency, rate.Inv(rate))).Round(currency), currency
}

// addToFile finalizes the amounts of s and merges it into its account in r.file.
func (r *reader) addToFile(s *accountStatement) error {
	if s.hasDecimalPoint {
		for _, i := range s.commaGroupedRows {
			s.Rows[i].Amount *= 1000
		}
	}
	if err := s.normalizeSigns(r.hints.Sign); err != nil {
		return err
	}
	s.finishInvestment(r.securities)
	account, err := r.file.FindOrAddAccount(statement.Account{BankID: s.BankID, Type: s.Type, Currency: s.Currency, Institution: s.Institution})
	if err != nil {
		return err
	}
	if s.Balance != nil {
		s.Balance.Available = s.available
		account.UpdateBalance(*s.Balance)
	}
	s.period.Closing = s.Balance
	account.AddPeriod(s.period)
	if s.HoldingsOn != "" && s.HoldingsOn >= account.HoldingsOn {
		account.Holdings = s.Holdings
		account.HoldingsOn = s.HoldingsOn
	}
	if account.Rows != nil {
		s.Rows = append(account.Rows, s.Rows...)
	}
	account.Rows = s.Rows
	account.Corrected = append(account.Corrected, s.Corrected...)
	r.segments.EndStatement(account, nil, nil)
	return nil
}
