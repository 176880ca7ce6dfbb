// Package positions parses a broker's table of the securities that an account holds.
package positions

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
	"github.com/finfence/finfence/shared/money"
)

var (
	// asOfPattern captures the date in a title or a footer, such as "as of 09:30 AM ET, 2026/05/26".
	asOfPattern = regexp.MustCompile(`(?i)(?:as of|as at|downloaded|stand|per)\b.*?\b(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|[a-z]{3,9}[- ]\d\d?,?[- ]\d{4})`)
	// accountTitlePattern captures the account's name in the title of its section.
	accountTitlePattern = regexp.MustCompile(`(?i)^(?:positions for (?:account )?)?(.*?)(?: as of .*)?$`)
)

type reader struct {
	columns
	file          *statement.File
	source        table.Source
	options       statement.ParseOptions
	mark          statement.DecimalMark
	lastLine      int // of the positions, if a table of transactions follows them
	sections      int
	title         string // of the current section
	asOf          money.Date
	sum           statement.Amount // of the values in the current section
	positionCount int
	cash          map[*statement.Account]statement.Amount
}

// Parse parses the positions that start at header, and the table of transactions that may follow them. HoldingsOn and
// the date of the balance are empty unless the file states an unambiguous date.
func Parse(source table.Source, header table.Record, options statement.ParseOptions) (file *statement.File, err error) {
	r := reader{source: source, options: options, cash: map[*statement.Account]statement.Amount{}}
	r.file = &statement.File{Format: source.Format, Layout: keyword.Fold(strings.Join(header.Cells, " "))}
	if err := r.inferFormat(); err != nil {
		return nil, err
	}
	if rest := source.Filter(func(line int) bool { return line > r.lastLine }); r.lastLine > 0 && table.HasTransactions(rest) {
		if r.file, err = table.Parse(rest, options); err != nil {
			return nil, err
		}
	}
	if err := r.readRecords(); err != nil {
		return nil, err
	}
	for account, cash := range r.cash {
		total := statement.Balance{Date: r.asOf, Amount: cash, IncludesHoldings: true}
		for _, holding := range account.Holdings {
			total.Amount += holding.Value
		}
		account.Balance = &total
	}
	for _, account := range r.file.Accounts {
		if _, hasCash := r.cash[account]; hasCash || account.Holdings != nil {
			account.HoldingsOn = r.asOf
		}
	}
	slices.Sort(r.file.Skipped)
	return r.file, nil
}

// inferFormat makes the first pass, which resolves the decimal mark, the number of sections and the last line.
func (r *reader) inferFormat() (err error) {
	marks := field.MarkEvidence{SubCentPrecision: true}
	for rec := range r.source.Records {
		if err := statement.CheckColumnCount(len(rec.Cells)); err != nil {
			return err
		}
		if c, isHeader := findColumns(rec); isHeader {
			r.columns = c
			r.sections++
		} else if r.sections > 0 && rec.IsHeader() {
			r.lastLine = rec.Line - 1
			break
		} else if r.sections > 0 {
			for _, column := range []int{r.value, r.price} {
				if n, ok := field.ParseNumber(rec.GetCell(column)); ok {
					marks.AddNumber(n, rec.Line)
				}
			}
		}
	}
	if r.source.StoresNumbers {
		marks.AssumeStoredNumbers()
	}
	r.mark, err = marks.Resolve(r.options.DecimalMark, "")
	r.columns = columns{}
	return err
}

func (r *reader) readRecords() error {
	lastText := ""
	for rec := range r.source.Records {
		if r.lastLine > 0 && rec.Line > r.lastLine {
			break
		}
		if c, isHeader := findColumns(rec); isHeader {
			r.columns = c
			r.sum = 0
			r.positionCount = 0
			if r.sections > 1 {
				r.title = accountTitlePattern.FindStringSubmatch(lastText)[1]
			}
		} else if r.width == 0 || len(rec.Cells) <= max(min(r.quantity, r.value), 1) {
			lastText = statement.CleanText(strings.Join(rec.Cells, " "))
			if match := asOfPattern.FindStringSubmatch(lastText); match != nil {
				r.asOf = cmp.Or(r.asOf, r.parseDate(match[1]))
			}
		} else if err := r.readPosition(rec); err != nil {
			return statement.MarkSkippable(err)
		}
	}
	return nil
}

// parseDate returns the date in text, or "" if it is invalid or its order is ambiguous.
func (r *reader) parseDate(text string) money.Date {
	parsed, ok := field.ParseCellDate(text, r.source.Epoch)
	if !ok {
		return ""
	}
	var orders field.OrderEvidence
	orders.Observe(parsed, text, 1, true)
	order, err := orders.Resolve(r.options.DateOrder)
	if err != nil {
		return ""
	}
	date, _ := field.DateCache{}.Resolve(parsed, order)
	return date
}

func (r *reader) readPosition(rec table.Record) error {
	clean := func(column int) string { return strings.Clone(statement.CleanText(rec.GetCell(column))) }
	label := keyword.Fold(rec.Cells[0] + " " + clean(r.symbol) + " " + clean(r.name))
	quantity, hasQuantity := r.parseDecimal(rec.GetCell(r.quantity))
	isCash := !hasQuantity && cashLabels.Match(label) && !totalLabels.Match(label)
	isSummary := totalLabels.Match(label) || clean(r.symbol)+clean(r.name) == ""
	if !hasQuantity && ((isSummary && !isCash) || !field.IsNumber(rec.GetCell(r.value))) {
		return r.file.SkipLine(rec.Line)
	}
	if !hasQuantity && !isCash {
		return statement.NewParseError(rec.Line, "%.40q is not a quantity", rec.GetCell(r.quantity))
	}
	if len(rec.Cells) > r.width {
		return statement.NewParseError(rec.Line, "the row has %d cells where the table has %d", len(rec.Cells), r.width)
	}
	n, value, err := field.ParseAmount(rec.GetCell(r.value), r.mark, rec.Line)
	if err != nil {
		return err
	}
	if isSummary && !isCash && value == r.sum && r.positionCount > 1 { // a security can also be called Total
		return r.file.SkipLine(rec.Line)
	}
	r.sum += value
	r.positionCount++
	if date := r.parseDate(rec.GetCell(r.date)); date != "" {
		if r.asOf != "" && date != r.asOf {
			return statement.NewParseError(0, "the table lists positions on %s and on %s; export those of one day", r.asOf, date)
		}
		r.asOf = date
	}
	template := statement.Account{
		Name: cmp.Or(clean(r.accountName), r.title), Type: statement.Investment, PossibleCurrencies: field.ListCurrenciesWithSign(n.Sign),
		Currency: cmp.Or(r.valueCurrency, n.Currency, field.ParseCurrencyCell(clean(r.currency))),
	}
	if template.Name == "" { // a table of transactions also prefers the name, so both find the same account
		template.BankID = clean(r.accountNumber)
	}
	account, err := r.file.FindOrAddAccount(template)
	if err != nil {
		return err
	}
	value = value.Round(account.Currency)
	if isCash {
		r.cash[account] += value
		return nil
	}
	price, hasPrice := r.parseDecimal(rec.GetCell(r.price))
	if !hasPrice {
		price = dividePrice(value, quantity)
	}
	ticker := strings.TrimRight(clean(r.symbol), "*") // a footnote mark
	account.Holdings = append(account.Holdings, statement.Holding{
		AssetType: parseAssetType(rec.GetCell(r.assetType)), Ticker: ticker, Name: cmp.Or(clean(r.name), ticker),
		Quantity: quantity, Price: price, Value: value,
	})
	return r.file.CountItems(1)
}

// parseDecimal returns the number in cell as a plain decimal, with all of its precision.
func (r *reader) parseDecimal(cell string) (string, bool) {
	n, ok := field.ParseNumber(cell)
	if _, fitsMark := n.ToAmount(r.mark); !ok || !fitsMark {
		return "", false
	}
	return strconv.FormatFloat(n.ToFloat(r.mark), 'f', -1, 64), true
}

// dividePrice returns the price of one unit, for a table that states none.
func dividePrice(value statement.Amount, quantity string) string {
	total, _ := strconv.ParseFloat(value.String(), 64)
	units, _ := strconv.ParseFloat(quantity, 64)
	if units == 0 {
		return "0"
	}
	return strconv.FormatFloat(total/units, 'f', statement.AmountDigits, 64)
}
