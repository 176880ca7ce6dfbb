package camt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const bankCAMT = `<?xml version="1.0" encoding="ISO-8859-1"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt>
<Acct><Id><IBAN>DE00000000000000001234</IBAN></Id></Acct>
<Bal><Tp><CdOrPrtry><Cd>OPBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">10</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2024-03-15</Dt></Dt></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">32.10</Amt><CdtDbtInd>DBIT</CdtDbtInd><Dt><Dt>2024-03-15</Dt></Dt></Bal>
<Ntry><Amt Ccy="EUR">42.10</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>2024-03-15+01:00</Dt></BookgDt><AcctSvcrRef>r1</AcctSvcrRef>
<NtryDtls><TxDtls><RltdPties><Dbtr><Pty><Nm>Holder</Nm></Pty></Dbtr><Cdtr><Pty><Nm>Markt</Nm></Pty></Cdtr></RltdPties><RmtInf><Ustrd>Einkauf</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>
<Ntry><Amt Ccy="EUR">7</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>PDNG</Sts><ValDt><DtTm>2024-03-18T23:59:00Z</DtTm></ValDt><AddtlNtryInf>Bus</AddtlNtryInf></Ntry>
</Stmt></BkToCstmrStmt></Document>`

func TestParse_Statement(t *testing.T) {
	assert.Equal(t, []*statement.Account{{
		BankID: "DE00000000000000001234", Currency: "EUR",
		Balance: &statement.Balance{Date: "2024-03-15", Amount: statementtest.NewUSD(-3210)},
		Periods: []statement.Period{{
			Opening: new(statementtest.NewUSD(1000)), Closing: &statement.Balance{Date: "2024-03-15", Amount: statementtest.NewUSD(-3210)},
		}},
		Rows: []statement.Row{
			{Line: 6, Date: "2024-03-15", Amount: statementtest.NewUSD(-4210), Description: "Markt Einkauf", BankID: "r1", Detail: &statement.Detail{Merchant: "Markt"}},
			{Line: 8, Date: "2024-03-18", Amount: statementtest.NewUSD(-700), Description: "Bus", Pending: true},
		},
	}}, statementtest.Parse(t, bankCAMT).Accounts)
}

func buildStatement(parts ...string) string {
	return "<Document><BkToCstmrStmt><Stmt><Acct><Ccy>EUR</Ccy></Acct>" + strings.Join(parts, "") + "</Stmt></BkToCstmrStmt></Document>"
}

func TestParse_StatedEvidence(t *testing.T) {
	account := statementtest.Parse(t, `<Document><BkToCstmrStmt><Stmt>
<FrToDt><FrDtTm>2024-03-01T00:00:00</FrDtTm><ToDtTm>2024-03-31T23:59:59</ToDtTm></FrToDt><Acct><Ccy>EUR</Ccy></Acct>
<Ntry><Amt>94.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2024-03-15</Dt></BookgDt>
<BkTxCd><Domn><Cd>PMNT</Cd><Fmly><Cd>ICDT</Cd><SubFmlyCd>XBCT</SubFmlyCd></Fmly></Domn></BkTxCd>
<AmtDtls><InstdAmt><Amt Ccy="USD">100</Amt></InstdAmt></AmtDtls><Chrgs><Rcrd><Amt Ccy="EUR">2.50</Amt><ChrgInclInd>true</ChrgInclInd></Rcrd></Chrgs>
<NtryDtls><TxDtls><RltdPties><DbtrAcct><Id><IBAN>DE01</IBAN></Id></DbtrAcct><CdtrAcct><Id><Othr><Id>4455</Id></Othr></Id></CdtrAcct></RltdPties></TxDtls></NtryDtls>
</Ntry></Stmt></BkToCstmrStmt></Document>`).Accounts[0]
	assert.Equal(t, []statement.Period{{Start: "2024-03-01", End: "2024-03-31"}}, account.Periods)
	assert.Equal(t, statement.TypeTransfer, account.Rows[0].Type)
	assert.Equal(t, statement.Detail{
		CounterpartyAccount: "4455", Fee: statementtest.NewUSD(250), OriginalAmount: statementtest.NewUSD(10000), OriginalCurrency: "USD",
	}, account.Rows[0].Details())
}

const undatedReversal = "<Ntry><Amt>4</Amt><CdtDbtInd>CRDT</CdtDbtInd><RvslInd>true</RvslInd></Ntry>"

func TestParse_SignsReversals(t *testing.T) {
	opening := statementtest.BuildCAMTBalance("OPBD", "10", "2024-03-14")
	for name, c := range map[string]struct{ text, expected string }{
		"a reversal":                     {buildStatement(opening, statementtest.BuildCAMTBalance("CLBD", "14", "2024-03-14"), undatedReversal), "4.00"},
		"a reversal the wrong way round": {buildStatement(opening, statementtest.BuildCAMTBalance("CLBD", "6", "2024-03-14"), undatedReversal), "-4.00"},
	} {
		assert.Equal(t, c.expected, statementtest.FormatAmounts(statementtest.Parse(t, c.text)), name)
	}
}

func TestParse_RejectsUndatedEntry(t *testing.T) {
	for text, expected := range map[string]string{
		buildStatement(statementtest.BuildCAMTBalance("OPBD", "10", "2024-03-01"), statementtest.BuildCAMTBalance("CLBD", "14", "2024-03-14"), undatedReversal): "is not a booking date",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func FuzzCAMT(f *testing.F) {
	const entry = `<BkToCstmrAcctRpt><Acct><Id><Othr><Id>1</Id></Othr></Id><Tp><Cd>CARD</Cd></Tp><Ccy>JPY</Ccy></Acct>` +
		`<Ntry><Amt>7</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>2024-03-14</Dt></BookgDt>` +
		`<NtryDtls><TxDtls><Refs><ChqNb>1</ChqNb></Refs></TxDtls><TxDtls/></NtryDtls></Ntry></BkToCstmrAcctRpt>`
	statementtest.Fuzz(f, "<!---->", bankCAMT, entry, strings.Replace(entry, "BOOK", "INFO", 1),
		bankCAMT+strings.Replace(bankCAMT, "r1", "", 1))
}

func TestParse_NoCurrencyCode(t *testing.T) {
	file := statementtest.Parse(t, `<Document><BkToCstmrStmt><Ntry><Amt Ccy="XXX">3.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><BookgDt><Dt>2024-03-14</Dt></BookgDt></Ntry></BkToCstmrStmt></Document>`)
	assert.Equal(t, []string{"2024-03-14 -3.00"}, statementtest.FormatRows(file))
	assert.Empty(t, file.Accounts[0].Currency)
}
