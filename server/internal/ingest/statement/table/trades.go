package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// tradeColumns contains the columns that only a broker's table has.
type tradeColumns struct {
	hasTrades      bool
	action         int // contains buy or sell
	quantity       int // the ISIN column if there is no quantity
	price          int
	unsignedTrades bool // buys have no minus sign, although other outflows do
}

// parseTradeDirection returns -1 for a buy, +1 for a sell, and otherwise 0.
func parseTradeDirection(cell string) int8 {
	switch folded := keyword.Fold(cell); {
	case reversalTypes.Match(folded):
	case buyTypes.Match(folded):
		return -1
	case sellTypes.Match(folded):
		return 1
	}
	return 0
}

// detectTrades recognizes a broker's table by its column names or, without a header, by an action column beside a
// security, a quantity and an amount. It must run before any column is assigned, and assigns none.
func (l *layout) detectTrades() {
	numeric, texts := 0, 0
	for _, c := range l.unassigned {
		if c.isMajority(c.numberCount) {
			numeric++
		} else if c.isMajority(c.textCount) && c.dateCount == 0 {
			texts++
		}
	}
	named := securityWords.Match(l.getSignature()) && (quantityWords.Match(l.getSignature()) || isinWords.Match(l.getSignature()))
	position := slices.IndexFunc(l.unassigned, func(c *column) bool {
		if len(l.header.Cells) == 0 {
			return numeric > 1 && texts > 1 && isActionColumn(c)
		}
		return named && (actionWords.Match(c.name) || typeWords.Match(c.name)) &&
			slices.ContainsFunc(c.values, func(cell string) bool { return parseTradeDirection(cell) != 0 })
	})
	l.hasTrades = named || position != noColumn
	l.action = position
	l.price = slices.IndexFunc(l.unassigned, func(c *column) bool { return priceWords.Match(c.name) && c.numberCount > 0 })
	l.quantity = slices.IndexFunc(l.unassigned, func(c *column) bool {
		return quantityWords.Match(c.name) && !originalAmountWords.Match(c.name) && !strings.HasPrefix(c.name, "exchange")
	})
	if l.quantity == noColumn {
		l.quantity = slices.IndexFunc(l.unassigned, func(c *column) bool { return isinWords.Match(c.name) })
	}
}

// isActionColumn distinguishes a buy/sell column from a description that contains those words by chance.
func isActionColumn(c *column) bool {
	trades, others := 0, 0
	for _, cell := range c.values {
		if exactTradeTypes.Match(keyword.Fold(cell)) {
			trades++
		} else if parseTypeDirection(cell) != 0 {
			others++
		}
	}
	return trades > 1 || (trades == 1 && 2*(trades+others) >= c.filledCount)
}

// movesShares distinguishes a trade from a purchase with the account's card.
func (l *layout) movesShares(rec Record) bool {
	return l.quantity == noColumn || field.HasNonzeroDigit(rec.GetCell(l.quantity))
}

// hasUnsignedTrades reports whether amount has negative values, none of which belongs to a trade.
func (l *layout) hasUnsignedTrades(amount *column) bool {
	for i, row := range l.sampleRows {
		if amount.amounts[i] < 0 && parseTradeDirection(row.GetCell(l.action)) != 0 && l.movesShares(row) {
			return false
		}
	}
	return amount.negativeCount > 0
}

// readTrade marks a buy or a sell as a transfer, because exchanging cash and securities is neither spending nor income.
func (r *reader) readTrade(rec Record, row *statement.Row, meta *rowMetadata) {
	action := r.classifyCell(rec.GetCell(r.action))
	if action.tradeDirection == 0 || !r.movesShares(rec) {
		meta.typeDirection = cmp.Or(meta.typeDirection, action.typeDirection)
		// Shares can move without cash, but any other row with text may be missing its amount.
		if meta.amountMissing && (r.movesShares(rec) || row.Description+rec.GetCell(r.action) == "") {
			meta.amountMissing = meta.typeDirection != 0 && !shareTransferTypes.Match(keyword.Fold(rec.GetCell(r.action)+" "+rec.GetCell(r.transactionType)))
		}
		return
	}
	row.Type = statement.TypeTrade
	r.observeTradeFee(rec, row.Amount, meta.fee)
	meta.typeDirection = action.tradeDirection
	if r.unsignedTrades && action.tradeDirection < 0 {
		row.Amount = -row.Amount
	}
	detail := row.Details()
	detail.Category = statement.Category{Transfer: true}
	row.SetDetail(detail)
}

// observeTradeFee compares amount with the quantity times the price in rec, which shows whether it includes fee.
func (r *reader) observeTradeFee(rec Record, amount, fee statement.Amount) {
	quantity, hasQuantity := field.ParseNumber(rec.GetCell(r.quantity))
	price, hasPrice := field.ParseNumber(rec.GetCell(r.price))
	if !hasQuantity || !hasPrice || fee == 0 {
		return
	}
	gross := statement.Amount(math.Round(quantity.ToFloat(r.mark) * price.ToFloat(r.mark) * math.Pow10(statement.AmountDigits)))
	difference := (amount.Abs() - gross.Abs()).Abs()
	if 4*difference < fee.Abs() {
		r.grossTradeVotes++
	} else {
		r.grossTradeVotes--
	}
}

// inferNeutralDirection returns the direction of a row that is flagged as neither income nor spending, or 0 if its
// description does not show one. It also sets the row's type.
func inferNeutralDirection(row *statement.Row) int8 {
	if refundTexts.Match(keyword.Fold(row.Description)) {
		row.Type = statement.TypeRefund
		return 1
	}
	row.Type = statement.TypeTrade
	return parseTradeDirection(row.Description)
}

// roundTrades rounds amounts and balances to minor units, because brokers multiply prices by fractional quantities.
func (r *reader) roundTrades() {
	for i, meta := range r.metadata {
		r.rows[i].Amount = r.rows[i].Amount.Round(meta.account.Currency)
		r.rows[i].Balance = r.rows[i].Balance.Round(meta.account.Currency)
	}
	for _, account := range r.file.Accounts {
		if account.Balance != nil {
			account.Balance.Amount = account.Balance.Amount.Round(account.Currency)
		}
	}
}
