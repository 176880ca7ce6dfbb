package positions

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
	"github.com/finfence/finfence/shared/money"
)

// Column names.
var (
	quantityWords    = keyword.NewList("quantity, qty, shares, units, =position, stück*, anzahl, bestand, aantal, antal, antall, quantité, quantità, cantidad")
	symbolWords      = keyword.NewList("symbol*, ticker, =code, =epic")
	identifierWords  = keyword.NewList("isin, cusip, wkn")
	nameWords        = keyword.NewList("description, =name, investment name, security name, fund name, =investment, =security, =stock, =holding, =instrument, product, produkt, bezeichnung, wertpapier, namn, libellé")
	priceWords       = keyword.NewList("last price, share price, current price, market price, unit price, =price*, =last, =kurs, aktueller kurs, slotkoers, =koers, =cours")
	marketValueWords = keyword.NewList("market value, current value, mkt val, position value, marktwert, marknadsvärde, valorisation, valor de mercado")
	plainValueWords  = keyword.NewList("total value, =value*, =wert*, kurswert, =waarde*")
	// derivedWords exclude columns such as "Price change" and "Market value %".
	derivedWords     = keyword.NewList("change, chng, gain, loss, cost, percent, date, currency, indicator")
	dateWords        = keyword.NewList("=date, =datum, =time, =date time, as of")
	transactionWords = keyword.NewList("action, activity, side, buy sell, transaction*, transaktion*, trade date, settle*, run date, amount, betrag, proceeds, buchung*")
	accountNames     = keyword.NewList("=account name, =account")
	accountNumbers   = keyword.NewList("=account number, =account no, =account id")
	currencyWords    = keyword.NewList("=currency, =ccy, =währung, =valuta, =devise")
	assetTypeWords   = keyword.NewList("security type, asset type, asset class, product type")
)

// Cell values.
var (
	totalLabels = keyword.NewList("total, totals, subtotal, summe, gesamt*, totaal")
	cashLabels  = keyword.NewList("cash, money market, sweep, core, fcash, pending activity, guthaben")
	assetTypes  = []struct {
		name  string
		words keyword.List
	}{
		{"option", keyword.NewList("option*")},
		{"mutual_fund", keyword.NewList("mutual fund*")},
		{"bond", keyword.NewList("bond*, fixed income")},
		{"stock", keyword.NewList("equit*, stock*, etf*")},
	}
)

// columns contains the index of each field, or -1.
type columns struct {
	quantity, symbol, name, price, value int
	date, currency, assetType            int
	accountName, accountNumber           int
	valueCurrency                        money.Currency // from the name of the value column
	width                                int
}

// Matches reports whether header is that of a table of positions.
func Matches(header table.Record) bool {
	_, ok := findColumns(header)
	return ok
}

func findColumns(header table.Record) (columns, bool) {
	if len(header.Cells) < 3 || slices.ContainsFunc(header.Cells, field.IsMoney) {
		return columns{}, false
	}
	names := make([]string, len(header.Cells))
	for i, cell := range header.Cells {
		names[i] = keyword.Fold(cell)
	}
	find := func(lists ...keyword.List) int {
		for _, words := range lists {
			if i := slices.IndexFunc(names, func(name string) bool { return words.Match(name) && !derivedWords.Match(name) }); i >= 0 {
				return i
			}
		}
		return -1
	}
	c := columns{
		quantity: find(quantityWords), symbol: find(symbolWords, identifierWords), name: find(nameWords), price: find(priceWords),
		value: find(marketValueWords), date: slices.IndexFunc(names, dateWords.Match), currency: slices.IndexFunc(names, currencyWords.Match),
		assetType: find(assetTypeWords), accountName: find(accountNames), accountNumber: find(accountNumbers), width: len(names),
	}
	if c.value < 0 && c.date < 0 { // next to a date, a plain value is that of a trade
		c.value = find(plainValueWords)
	}
	for i, name := range names { // a value that is converted to the account's currency takes precedence
		if currency := field.ParseTitleCurrency(header.Cells[i]); c.value >= 0 && currency != "" && c.valueCurrency == "" &&
			(marketValueWords.Match(name) || plainValueWords.Match(name)) && !derivedWords.Match(name) {
			c.value = i
			c.valueCurrency = currency
		}
	}
	return c, c.quantity >= 0 && c.value >= 0 && max(c.symbol, c.name) >= 0 && !slices.ContainsFunc(names, transactionWords.Match)
}

func parseAssetType(cell string) string {
	for _, candidate := range assetTypes {
		if candidate.words.Match(keyword.Fold(cell)) {
			return candidate.name
		}
	}
	return "other"
}
