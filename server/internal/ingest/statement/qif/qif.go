// Package qif parses the Quicken Interchange Format.
package qif

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
)

var (
	accountTypes = map[string]statement.AccountType{
		"bank": statement.Checking, "cash": statement.Cash, "ccard": statement.Credit, "invst": statement.Investment,
		"port": statement.Investment, "oth a": statement.Savings, "oth l": statement.Loan,
	}
	// listSections are the sections that contain no transactions.
	listSections = keyword.NewList("=cat, =class, =tag, =memorized, =security, =prices, =budget, =invitem, =template")

	// Investment amounts are unsigned, and the action determines the direction. An action that ends in X is paid from or to
	// another account, and the other non-cash actions move only shares.
	outflowActions = keyword.NewList("=buy, =cvrshrt, =xout, =withdrwx, =miscexp, =margint")
	inflowActions  = keyword.NewList("=sell, =shtsell, =xin, =contribx, =div, =intinc, =cglong, =cgmid, =cgshort, =miscinc, =rtrncap, =cash")
	nonCashActions = keyword.NewList("*x, reinv*, shrs*, stksplit, reminder, grant, vest, exercise, expire, reprice")
	actionTypes    = map[string]statement.RowType{
		"buy": statement.TypeTrade, "sell": statement.TypeTrade, "cvrshrt": statement.TypeTrade, "shtsell": statement.TypeTrade,
		"xin": statement.TypeFunding, "contribx": statement.TypeFunding, "xout": statement.TypeCashOut, "withdrwx": statement.TypeCashOut,
		"div": statement.TypeDividend, "cglong": statement.TypeDividend, "cgmid": statement.TypeDividend, "cgshort": statement.TypeDividend,
		"intinc": statement.TypeInterest, "margint": statement.TypeInterest,
	}
)

type reader struct {
	order     statement.DateOrder
	mark      statement.DecimalMark
	dateCache field.DateCache
	// signedOutflowVotes is positive if most buys and withdrawals have a minus sign, which Quicken omits.
	signedOutflowVotes int
}

// Parse parses text as QIF.
func Parse(text string, options statement.ParseOptions) (*statement.File, error) {
	r := reader{dateCache: field.DateCache{}}
	file := &statement.File{Format: statement.QIF, Layout: string(statement.QIF)}
	if err := r.inferFormat(text, options); err != nil {
		return nil, err
	}
	file.ResolvedOptions = statement.ParseOptions{DateOrder: r.order, DecimalMark: r.mark, Sign: options.Sign}
	name := ""
	skipLines := options.ParseSkipLines()
	for record := range scanRecords(text) {
		if record.isAccount() {
			name = statement.CleanText(record.getField('N'))
			continue
		}
		if record.lacksTerminator() {
			return nil, statement.NewParseError(record.line, "the transaction runs on into the next; a line with ^ must end each")
		}
		row, movesCash, err := r.parseRow(record)
		if err != nil && !skipLines[record.line] {
			return nil, statement.MarkSkippable(err)
		}
		if !movesCash || skipLines[record.line] {
			file.Skipped = append(file.Skipped, record.line)
			continue
		}
		if err := file.CountItems(len(row.Details().Splits) + len(row.Details().Tags)); err != nil {
			return nil, err
		}
		template := statement.Account{Name: name, Type: accountTypes[record.section]}
		if name == "" && len(file.Accounts) > 0 && file.Accounts[0].Type != template.Type {
			template.Name = string(template.Type) // keeps unnamed accounts of different types separate
		}
		account, err := file.FindOrAddAccount(template)
		if err != nil {
			return nil, err
		}
		account.Rows = append(account.Rows, row)
		file.FromApp = file.FromApp || name != "" || len(row.Details().Splits) > 0
	}
	if options.Sign == "" && !file.FromApp && len(file.Accounts) == 1 && file.Accounts[0].Type == statement.Credit {
		var err error
		if file.ResolvedOptions.Sign, err = inferCardSign(file.Accounts[0].Rows); err != nil {
			return nil, err
		}
	}
	if file.ResolvedOptions.Sign == statement.Invert {
		for _, account := range file.Accounts {
			polarity.InvertRows(account.Rows)
		}
	}
	return file, nil
}

// inferCardSign returns "" if a card's rows follow the QIF convention that charges are negative, and Invert if they are
// positive, as some issuers export them.
func inferCardSign(rows []statement.Row) (statement.Sign, error) {
	var payments polarity.Votes
	var positiveCount, negativeCount int
	for _, row := range rows {
		if row.Amount > 0 {
			positiveCount++
		} else if row.Amount < 0 {
			negativeCount++
		}
		if positiveCount+negativeCount <= polarity.SampleSize && polarity.CardPaymentTexts.Match(keyword.Fold(row.Description)) {
			payments.Add(1, row.Amount)
		}
	}
	switch sign := payments.Resolve(); {
	case sign == statement.Invert && positiveCount >= negativeCount:
		return statement.Invert, nil
	case sign == statement.Keep || positiveCount <= negativeCount+1:
		return "", nil
	}
	return "", polarity.NewAmbiguityError(rows)
}

// inferFormat resolves the date order and the decimal mark, which in QIF depend on the exporting program's locale.
func (r *reader) inferFormat(text string, options statement.ParseOptions) (err error) {
	var orders field.OrderEvidence
	var marks field.MarkEvidence
	rows := 0
	for record := range scanRecords(text) {
		if record.isAccount() {
			continue
		}
		rows++
		if err := statement.CheckRowCount(rows); err != nil {
			return err
		}
		if date, ok := field.ParseDate(record.getField('D')); ok {
			orders.Observe(date, record.getField('D'), record.line, true)
		}
		if n, ok := field.ParseNumber(record.getAmount()); ok {
			marks.AddNumber(n, record.line)
			switch isOut := accountTypes[record.section] == statement.Investment && outflowActions.Match(keyword.Fold(record.getField('N'))); {
			case isOut && n.Negative:
				r.signedOutflowVotes++
			case isOut:
				r.signedOutflowVotes--
			}
		}
	}
	if r.order, err = orders.Resolve(options.DateOrder); err != nil {
		return err
	}
	r.mark, err = marks.Resolve(options.DecimalMark, "")
	return err
}

func (r *reader) parseRow(record record) (row statement.Row, movesCash bool, err error) {
	row = statement.Row{Line: int32(record.line), Description: statement.JoinText(record.getField('P'), record.getField('M'))}
	detail := statement.Detail{CheckNumber: field.ParseCheckNumber(record.getField('N'))}
	detail.Category, detail.Tags = parseCategory(record.getField('L'))
	if detail.Category.Transfer {
		row.Type = statement.TypeInternalTransfer
		name, _, _ := strings.Cut(record.getField('L')[1:], "]")
		detail.CounterpartyAccount = statement.CleanText(name)
	}
	action := ""
	if accountTypes[record.section] == statement.Investment {
		action = keyword.Fold(record.getField('N'))
		switch known := action == "" || inflowActions.Match(action) || outflowActions.Match(action); {
		case record.getAmount() == "" || (!known && nonCashActions.Match(action)):
			return row, false, nil
		case !known:
			return row, false, statement.NewParseError(record.line,
				"%.40q is not an investment action of QIF, so its amount could be in or out", record.getField('N'))
		}
		row.Description = statement.JoinText(record.getField('N'), record.getField('Y'), row.Description)
		row.Type = cmp.Or(actionTypes[action], row.Type)
		detail.Category.Transfer = detail.Category.Transfer || row.Type.IsInternal()
	}
	if record.getAmount() == "" && field.IsNotice(row.Description) {
		return row, false, nil
	}
	if row.Date, err = r.dateCache.Parse(record.getField('D'), r.order, record.line); err != nil {
		return row, false, err
	}
	if _, row.Amount, err = field.ParseAmount(record.getAmount(), r.mark, record.line); err != nil {
		return row, false, err
	}
	if outflowActions.Match(action) && r.signedOutflowVotes <= 0 {
		row.Amount = -row.Amount
	}
	if detail.Splits, err = r.parseSplits(record, row.Amount); err != nil {
		return row, false, err
	}
	if len(detail.Splits) > 0 {
		detail.Category = statement.Category{}
		detail.CounterpartyAccount = "" // the record repeats its first split line
		row.Type = statement.TypeUnknown
	}
	row.SetDetail(detail)
	return row, true, nil
}

// parseSplits returns the split lines of a record, with an uncategorized line for any remainder of total.
func (r *reader) parseSplits(record record, total statement.Amount) ([]statement.Split, error) {
	var splits []statement.Split
	var splitLine statement.Split
	for _, line := range record.fields {
		switch value := strings.TrimSpace(line[1:]); {
		case line[0] == 'S':
			splitLine.Category, _ = parseCategory(value)
		case line[0] == 'E':
			splitLine.Notes = statement.CleanText(value)
		case line[0] == '$' && value != "" && accountTypes[record.section] != statement.Investment:
			var err error
			if _, splitLine.Amount, err = field.ParseAmount(value, r.mark, record.line); err != nil {
				return nil, err
			}
			total -= splitLine.Amount
			splits = append(splits, splitLine)
			splitLine = statement.Split{}
		}
	}
	if len(splits) > statement.MaxSplits {
		return nil, statement.NewParseError(record.line, "the transaction has more than %d splits", statement.MaxSplits)
	}
	if len(splits) > 0 && total != 0 {
		splits = append(splits, statement.Split{Amount: total})
	}
	return splits, nil
}

// parseCategory parses "Group:Name/class", or "[Account]" for a transfer. It returns the classes as tags.
func parseCategory(text string) (statement.Category, []string) {
	text, classes, _ := strings.Cut(text, "/")
	switch {
	case strings.HasPrefix(text, "["):
		return statement.Category{Transfer: true}, field.ParseTags(classes)
	case strings.HasPrefix(text, "--"): // --Split--
		return statement.Category{}, nil
	}
	return field.ParseCategory("", text), field.ParseTags(classes)
}
