package ofx

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/shared/money"
)

var (
	// tradeDescriptions contains the investment aggregates that move cash. Reinvestments, stock splits and transfers of
	// securities move none, so they produce no row.
	tradeDescriptions = map[string]string{
		"BUYSTOCK": "Buy", "BUYMF": "Buy", "BUYDEBT": "Buy", "BUYOPT": "Buy", "BUYOTHER": "Buy",
		"SELLSTOCK": "Sell", "SELLMF": "Sell", "SELLDEBT": "Sell", "SELLOPT": "Sell", "SELLOTHER": "Sell",
		"INCOME": "Income", "RETOFCAP": "Return of capital", "INVEXPENSE": "Expense", "MARGININTEREST": "Margin interest",
	}
	positionTypes = map[string]string{"POSSTOCK": "stock", "POSMF": "mutual_fund", "POSDEBT": "bond", "POSOPT": "option", "POSOTHER": "other"}
	securityTypes = map[string]string{"STOCKINFO": "stock", "MFINFO": "mutual_fund", "DEBTINFO": "bond", "OPTINFO": "option", "OTHERINFO": "other"}
	incomeTypes   = map[string]string{"DIV": "Dividend", "INTEREST": "Interest", "CGLONG": "Capital gain", "CGSHORT": "Capital gain"}
	// investmentRowTypes is keyed by the values of tradeDescriptions and incomeTypes.
	investmentRowTypes = map[string]statement.RowType{
		"Buy": statement.TypeTrade, "Sell": statement.TypeTrade, "Dividend": statement.TypeDividend, "Capital gain": statement.TypeDividend,
		"Interest": statement.TypeInterest, "Margin interest": statement.TypeInterest, "Expense": statement.TypeFee,
	}
)

type security struct{ ticker, name string }

// investmentState is the part of a statement that is resolved after the list of securities has been read.
type investmentState struct {
	asOf            money.Date
	cash            *statement.Amount
	hasPositionList bool
	positionIDs     []string // the security of each holding
	trades          []trade
}

type trade struct {
	rowIndex   int
	securityID string
	memo       string
}

func isInvestmentAggregate(name string) bool {
	return tradeDescriptions[name] != "" || positionTypes[name] != "" || securityTypes[name] != ""
}

func (r *reader) addSecurity(record aggregate) {
	v := record.values
	r.securities[v["UNIQUEID"]] = security{statement.CleanText(v["TICKER"]), statement.CleanText(v["SECNAME"])}
}

func (r *reader) addInvestmentAggregate(record aggregate) error {
	s := r.current
	v := record.values
	switch {
	case record.name == "INVBAL":
		if cash, ok := field.ParseDecimal(v["AVAILCASH"]); ok {
			s.cash = &cash
		}
	case positionTypes[record.name] != "":
		value, ok := field.ParseDecimal(v["MKTVAL"])
		quantity, price := parseRatio(v["UNITS"]), parseRatio(v["UNITPRICE"])
		if !ok || quantity == nil || price == nil {
			return statement.NewParseError(record.line, "the position lacks a readable quantity, price or value")
		}
		s.positionIDs = append(s.positionIDs, v["UNIQUEID"])
		s.Holdings = append(s.Holdings, statement.Holding{
			AssetType: positionTypes[record.name],
			Quantity:  formatDecimal(quantity),
			Price:     formatDecimal(price),
			Value:     s.convertAmount(value, record).Round(s.Currency),
		})
		return r.file.CountItems(1)
	default:
		row, err := r.newRow(record, cmp.Or(v["DTTRADE"], v["DTSETTLE"]), v["TOTAL"])
		if err != nil {
			return err
		}
		row.Description = tradeDescriptions[record.name]
		switch row.Description {
		case "Buy", "Sell": // exchanging cash and securities is neither spending nor income
			fee := sumAmounts(v["COMMISSION"], v["FEES"], v["LOAD"])
			tax := sumAmounts(v["TAXES"], v["WITHHOLDING"])
			row.SetDetail(statement.Detail{Category: statement.Category{Transfer: true}, Fee: s.convertAmount(fee, record), Tax: s.convertAmount(tax, record)})
			row.Amount = signTradeTotal(row.Amount, parseRatio(v["UNITS"]), row.Description == "Buy")
		case "Income":
			row.Description = cmp.Or(incomeTypes[v["INCOMETYPE"]], row.Description)
		}
		row.Type = investmentRowTypes[row.Description]
		s.trades = append(s.trades, trade{len(s.Rows), v["UNIQUEID"], v["MEMO"]})
		s.Rows = append(s.Rows, row)
	}
	return nil
}

// sumAmounts returns the sum of those of texts that are amounts.
func sumAmounts(texts ...string) (sum statement.Amount) {
	for _, text := range texts {
		amount, _ := field.ParseDecimal(text)
		sum += amount
	}
	return sum
}

// signTradeTotal returns a trade's total with its sign, which some brokers omit. If units and total have opposite signs,
// total is already signed, as on a cancelled trade.
func signTradeTotal(total statement.Amount, units *big.Rat, isBuy bool) statement.Amount {
	switch {
	case units != nil && statement.Amount(units.Sign())*total < 0:
		return total
	case isBuy:
		return -total.Abs()
	}
	return total.Abs()
}

// finishInvestment rounds the rows, resolves security names, and sets the balance to the positions plus cash.
func (s *accountStatement) finishInvestment(securities map[string]security) {
	if s.Type == statement.Investment || len(s.trades) > 0 {
		for i, row := range s.Rows {
			s.Rows[i].Amount = row.Amount.Round(s.Currency)
		}
	}
	for _, t := range s.trades {
		row := &s.Rows[t.rowIndex]
		row.Description = statement.JoinText(row.Description, cmp.Or(securities[t.securityID].name, t.securityID), t.memo)
	}
	var total statement.Amount
	for i, id := range s.positionIDs {
		holding := &s.Holdings[i]
		holding.Ticker = securities[id].ticker
		holding.Name = cmp.Or(securities[id].name, statement.CleanText(id))
		total += holding.Value
	}
	if !s.hasPositionList || s.asOf == "" {
		return
	}
	// Brokers that list a sweep fund as a position report the same money as cash.
	if s.cash != nil && !s.hasCashPosition(*s.cash) {
		total += s.cash.Round(s.Currency)
	}
	s.HoldingsOn = s.asOf
	s.UpdateBalance(statement.Balance{Date: s.asOf, Amount: total, IncludesHoldings: true})
}

func (s *accountStatement) hasCashPosition(value statement.Amount) bool {
	return slices.ContainsFunc(s.Holdings, func(h statement.Holding) bool { return h.Value == value && h.Price == "1" })
}

// parseRatio parses a quantity, price or rate, which may be more precise than an Amount. It returns nil if text is
// invalid.
func parseRatio(text string) *big.Rat {
	if len(text) > 40 || strings.Trim(text, "+-0123456789.,") != "" {
		return nil
	}
	ratio, _ := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	return ratio
}

func formatDecimal(value *big.Rat) string {
	return strings.TrimSuffix(strings.TrimRight(value.FloatString(8), "0"), ".")
}
