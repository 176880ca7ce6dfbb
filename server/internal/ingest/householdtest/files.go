package householdtest

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// format names a file layout.
type format string

const (
	formatCSV             format = "bank.csv"
	formatCounterpartyCSV format = "counterparty.csv"
	formatOFX             format = "bank.ofx"
	formatCAMT            format = "camt.xml"
	formatBroker          format = "broker.csv"
	formatVenmo           format = "venmo.csv"
	formatCashApp         format = "cashapp.csv"
	formatPayPal          format = "paypal.csv"
	formatRevolut         format = "revolut.csv"
	formatWise            format = "wise.csv"
)

// holdDays is the number of days for which an entry with a hold is pending.
const holdDays = 3

// period is the content of one file.
type period struct {
	*Account
	start, end       money.Date
	opening, closing int64
	posted           []*Entry
	// pending are the entries whose hold exists on end.
	pending []*Entry
}

var renderers = map[format]func(period) []byte{
	formatCSV: renderCSV, formatCounterpartyCSV: renderCounterpartyCSV, formatOFX: renderOFX, formatCAMT: renderCAMT, formatBroker: renderBroker,
	formatVenmo: renderVenmo, formatCashApp: renderCashApp, formatPayPal: renderPayPal, formatRevolut: renderRevolut, formatWise: renderWise,
}

// renderFiles returns the statements of account. Each covers three to ten months, and most overlap the previous one.
func (g *generator) renderFiles(account *Account) (files []File) {
	lastDate := account.Entries[len(account.Entries)-1].Date
	for start := FirstDate; ; {
		p := selectPeriod(account, start, min(start.AddDays(90+g.IntN(210)), lastDate))
		if layout := choose(g, account.formats); len(p.posted) > 0 {
			files = append(files, File{Name: fmt.Sprintf("%s %s %s", account.Name, start, layout), Account: account, Data: renderers[layout](p)})
		}
		if p.end == lastDate {
			return files
		}
		start = p.end.AddDays(1 - choose(g, []int{0, 10, 45}))
	}
}

func selectPeriod(account *Account, start, end money.Date) period {
	p := period{Account: account, start: start, end: end, opening: account.openingBalance, closing: account.openingBalance}
	for _, entry := range account.Entries {
		switch {
		case entry.Date < start:
			p.opening = entry.balance
			p.closing = entry.balance
		case entry.Date <= end:
			p.posted = append(p.posted, entry)
			p.closing = entry.balance
		case entry.holdAmount != 0 && entry.Date.AddDays(-holdDays) <= end:
			p.pending = append(p.pending, entry)
		}
	}
	return p
}

// encodeCSV returns the comma-separated header followed by the record of each of entries.
func encodeCSV(header string, entries []*Entry, toRecord func(*Entry) []string) []byte {
	records := [][]string{strings.Split(header, ",")}
	for _, entry := range entries {
		records = append(records, toRecord(entry))
	}
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(records) // a bytes.Buffer returns no error
	return file.Bytes()
}

// renderCSV writes the newest row first, with holds and running balances.
func renderCSV(p period) []byte {
	entries := slices.Concat(p.posted, p.pending)
	slices.Reverse(entries)
	formatSides := func(amount int64) []string {
		if amount < 0 {
			return []string{p.Currency.Format(-amount), ""}
		}
		return []string{"", p.Currency.Format(amount)}
	}
	return encodeCSV("Date,Description,Status,Balance,Debit,Credit", entries, func(e *Entry) []string {
		if e.Date > p.end {
			return append([]string{string(e.Date.AddDays(-holdDays)), e.Description, "Pending", ""}, formatSides(e.holdAmount)...)
		}
		return append([]string{string(e.Date), e.Description, "Posted", p.Currency.Format(e.balance)}, formatSides(e.Amount)...)
	})
}

func renderCounterpartyCSV(p period) []byte {
	return encodeCSV("Account Number,Date,Amount,Currency,Counterparty Account,Description,Balance", p.posted, func(e *Entry) []string {
		return []string{p.Number, string(e.Date), p.Currency.Format(e.Amount), string(p.Currency), e.counterpartyNumber, e.Description, p.Currency.Format(e.balance)}
	})
}

func renderOFX(p period) []byte {
	compact := func(date money.Date) string { return strings.ReplaceAll(string(date), "-", "") }
	element := "STMTRS"
	account := fmt.Sprintf("<BANKACCTFROM><ACCTID>%s<ACCTTYPE>%s</BANKACCTFROM>", p.Number, strings.ToUpper(p.Type))
	if p.Type == "credit" {
		element = "CCSTMTRS"
		account = fmt.Sprintf("<CCACCTFROM><ACCTID>%s</CCACCTFROM>", p.Number)
	}
	file := fmt.Appendf(nil, "<OFX><%s><CURDEF>%s%s<BANKTRANLIST><DTSTART>%s<DTEND>%s\n", element, p.Currency, account, compact(p.start), compact(p.end))
	for _, e := range p.posted {
		direction := "CREDIT"
		if e.Amount < 0 {
			direction = "DEBIT"
		}
		file = fmt.Appendf(file, "<STMTTRN><TRNTYPE>%s<DTPOSTED>%s<TRNAMT>%s<FITID>%d<NAME>%s</STMTTRN>\n",
			direction, compact(e.Date), p.Currency.Format(e.Amount), e.id, html.EscapeString(e.Description))
	}
	return fmt.Appendf(file, "</BANKTRANLIST><LEDGERBAL><BALAMT>%s<DTASOF>%s</LEDGERBAL></%s></OFX>", p.Currency.Format(p.closing), compact(p.end), element)
}

func renderCAMT(p period) []byte {
	formatAmount := func(amount int64) string {
		direction := "CRDT"
		if amount < 0 {
			direction = "DBIT"
		}
		return fmt.Sprintf(`<Amt Ccy="%s">%s</Amt><CdtDbtInd>%s</CdtDbtInd>`, p.Currency, p.Currency.Format(max(amount, -amount)), direction)
	}
	const balance = "<Bal><Tp><CdOrPrtry><Cd>%s</Cd></CdOrPrtry></Tp>%s<Dt><Dt>%s</Dt></Dt></Bal>\n"
	file := fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt><Stmt>`+
		"<Acct><Id><Othr><Id>%s</Id></Othr></Id><Ccy>%s</Ccy></Acct>\n", p.Number, p.Currency)
	file = fmt.Appendf(file, balance, "OPBD", formatAmount(p.opening), p.start)
	file = fmt.Appendf(file, balance, "CLBD", formatAmount(p.closing), p.end)
	for _, e := range p.posted {
		element := "DbtrAcct"
		if e.Amount < 0 {
			element = "CdtrAcct"
		}
		parties := ""
		if e.counterpartyNumber != "" {
			parties = fmt.Sprintf("<RltdPties><%[1]s><Id><Othr><Id>%[2]s</Id></Othr></Id></%[1]s></RltdPties>", element, e.counterpartyNumber)
		}
		file = fmt.Appendf(file, "<Ntry>%s<Sts>BOOK</Sts><BookgDt><Dt>%s</Dt></BookgDt><AcctSvcrRef>%d</AcctSvcrRef>"+
			"<NtryDtls><TxDtls>%s<RmtInf><Ustrd>%s</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>\n", formatAmount(e.Amount), e.Date, e.id, parties, html.EscapeString(e.Description))
	}
	return append(file, "</Stmt></BkToCstmrStmt></Document>"...)
}
