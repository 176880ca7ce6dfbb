package table

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// typeRule maps keywords in a type column to a row type.
type typeRule struct {
	rowType statement.RowType
	words   keyword.List
}

// matchType returns the type of the first of rules that matches folded.
func matchType(rules []typeRule, folded string) statement.RowType {
	for _, rule := range rules {
		if rule.words.Match(folded) {
			return rule.rowType
		}
	}
	return statement.TypeUnknown
}

// commonTypes have the same meaning in every table.
var commonTypes = []typeRule{
	{statement.TypeReversal, keyword.NewList("reversal, reversed, chargeback, storno*, rücklastschrift, rückbuchung, estorno")},
	{statement.TypeFee, keyword.NewList("fee, fees, service charge, *gebühr*, *entgelt, frais, comisión, commission")},
	{statement.TypeTax, keyword.NewList("tax, taxes, withholding, *steuer")},
	{statement.TypeRefund, append(keyword.NewList("refunded, =return, rückzahlung"), refundTexts...)},
	{statement.TypeDividend, keyword.NewList("dividend*, =div, cdiv, ausschüttung, cap gain, capital gain*")},
	{statement.TypeInterest, keyword.NewList("interest, =int, zinsen, intérêts, intereses")},
	{statement.TypeATM, keyword.NewList("atm, cash withdrawal, geldautomat, bargeldauszahlung")},
	{statement.TypeConversion, keyword.NewList("=exchange, =conversion, currency conversion, currency exchange, *währungsumrechnung, conversion de devise*, conversión de divisas")},
	{statement.TypeInternalTransfer, keyword.NewList("internal transfer, acct xfer, pot transfer, umbuchung")},
	{statement.TypeTransfer, keyword.NewList("transfer, xfer, =tfr, wire, p2p, faster payment, *überweisung, virement, transferencia, overboeking, bonifico")},
	{statement.TypePurchase, keyword.NewList("=sale, purchase, pos, card payment, card transaction, debit card, cash card, merchant transaction, checkout, kartenzahlung")},
}

// brokerTypes take precedence over commonTypes in a broker's table.
var brokerTypes = []typeRule{
	{statement.TypeTrade, keyword.NewList("reinvestment, reinvest shares")},
	{statement.TypeFunding, keyword.NewList(`=deposit, cash deposit, cash top up, funds transfer received, funds received, cash contribution, customer inbound,
		=einzahlung, =insättning`)},
	{statement.TypeCashOut, keyword.NewList("=withdrawal, funds transfer paid, customer outbound*, =auszahlung, =uttag")},
	{statement.TypeInternalTransfer, keyword.NewList("moneylink, =journal, =ach")},
}

// wallet describes the export of a payment service. Their words conflict: a "Deposit" is the holder's own money in Cash
// App, and anyone's payment in Wise.
type wallet struct {
	name string
	// headers lists the variants of the export, each by the folded column names that identify it, separated by commas.
	headers []string
	// typeColumns name the columns whose cells are joined, in this order, and matched against types and commonTypes.
	typeColumns []string
	types       []typeRule
	// fundingColumn names a funding source column whose name does not identify it as one.
	fundingColumn     string
	amountExcludesFee bool
	// memoTypes match a type cell whose row has an amount but never changes the balance.
	memoTypes keyword.List
	// postsInternalRows is true if funding, cash-outs and holds change the balance at once, while their status stays pending.
	postsInternalRows bool
}

var wallets = []wallet{
	{name: "Venmo", headers: []string{"funding source,destination", "from,to,amount total"}, typeColumns: []string{"type"}, types: []typeRule{
		{statement.TypeCashOut, keyword.NewList("standard transfer, instant transfer")},
		{statement.TypeFunding, keyword.NewList("add funds, add money")},
		{statement.TypeTransfer, keyword.NewList("=payment, =charge")},
	}},
	{name: "PayPal", headers: []string{
		"name,gross,fee,net", "name,brutto,gebuhr,netto", "name,brutto,entgelt,netto", "name,type,status,receipt id",
	},
		memoTypes: keyword.NewList(`=general authorization, =general authorisation, =authorization, =authorisation, =reauthorization, =reauthorisation,
			=void of authorization, =void of authorisation, =order, =shopping cart item, =invoice item, =invoice sent, =invoice received,
			=request sent, =request received, =allgemeine autorisierung, =stornierung der autorisierung`),
		postsInternalRows: true,
		typeColumns:       []string{"type", "typ", "description", "beschreibung"}, types: []typeRule{
			{statement.TypeInternalTransfer, keyword.NewList("account hold, payment hold, payment release, hold on available, reserve hold, reserve release")},
			{statement.TypeReversal, keyword.NewList("reversal")},
			{statement.TypeFunding, keyword.NewList("bank deposit, card deposit, add funds, buyer credit funding, bankgutschrift, gutschrift auf kreditkarte")},
			{statement.TypeCashOut, keyword.NewList("general withdrawal, initiated withdrawal, card withdrawal, withdraw funds, auto sweep, autosweep, allgemeine abbuchung, eingeleitete abbuchung")},
		}},
	{name: "Cash App", headers: []string{"name of sender receiver"}, typeColumns: []string{"transaction type"}, fundingColumn: "account", types: []typeRule{
		{statement.TypeFunding, keyword.NewList("=cash in, =deposits")},
		{statement.TypeCashOut, keyword.NewList("=cash out, =withdrawal")},
		{statement.TypeTrade, keyword.NewList("buy, sell, bitcoin sale, stock sale")},
	}},
	{name: "Wise", headers: []string{"transferwise id", "source amount after fees"}, typeColumns: []string{"transaction details type", "transferwise id", "id"}, types: []typeRule{
		{statement.TypeFee, keyword.NewList("fee, accrual charge")},
		{statement.TypeFunding, keyword.NewList("money added")},
		{statement.TypeConversion, keyword.NewList("conversion, balance transaction")},
		{statement.TypePurchase, keyword.NewList("card")},
	}},
	{name: "Revolut", headers: []string{"product,started date,completed date"}, typeColumns: []string{"type", "description"}, amountExcludesFee: true, types: []typeRule{
		{statement.TypePurchase, keyword.NewList("=card payment*")},
		{statement.TypeRefund, keyword.NewList("=card refund*, =refund*")},
		{statement.TypeConversion, keyword.NewList("=exchange*")},
		{statement.TypeATM, keyword.NewList("=atm*")},
		{statement.TypeFunding, keyword.NewList("top up by, deposit by")}, // a salary also has the type "Topup"
		{statement.TypeInternalTransfer, keyword.NewList("to pocket, pocket withdrawal, vault, to investment account")},
		{statement.TypeTransfer, keyword.NewList("=transfer*, =topup*, =deposit*")},
	}},
}

// findWallet returns the wallet whose export has columns, or the zero value.
func findWallet(columns []*column) wallet {
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(columns, func(c *column) bool { return c.name == name })
	}
	for _, w := range wallets {
		if slices.ContainsFunc(w.headers, func(header string) bool { return !slices.ContainsFunc(strings.Split(header, ","), isMissing) }) {
			return w
		}
	}
	return wallet{}
}

// isMemoRow reports whether rec moved no money, according to its balance impact cell or, if that is empty, its type.
func (r *reader) isMemoRow(rec Record) bool {
	if impact := rec.GetCell(r.balanceImpact); impact != "" {
		return r.classifyCell(impact).void
	}
	return r.wallet.memoTypes != nil && r.wallet.memoTypes.Match(keyword.Fold(rec.getFirstCell(r.walletTypes)))
}

// parseRowType returns the type that rec states.
func (r *reader) parseRowType(rec Record) statement.RowType {
	if payer := rec.GetCell(r.payer); payer != "" && strings.EqualFold(payer, rec.GetCell(r.payee)) {
		return statement.TypeInternalTransfer
	}
	if r.wallet.name == "" {
		if action := r.classifyCell(rec.GetCell(r.action)).rowType; action != statement.TypeUnknown {
			return action
		}
		return r.classifyCell(rec.GetCell(r.transactionType)).rowType
	}
	text := ""
	for _, column := range r.walletTypes {
		text += rec.GetCell(column) + " "
	}
	return r.matchRowType(keyword.Fold(text))
}

// matchRowType matches folded against the rules that are specific to the table, and then against commonTypes.
func (l *layout) matchRowType(folded string) statement.RowType {
	specific := l.wallet.types
	if l.hasTrades {
		specific = brokerTypes
	}
	if rowType := matchType(specific, folded); rowType != statement.TypeUnknown {
		return rowType
	}
	return matchType(commonTypes, folded)
}
