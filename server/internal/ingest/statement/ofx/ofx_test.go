package ofx_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const cardOFX = `OFXHEADER:100
DATA:OFXSGML

<OFX><SIGNONMSGSRSV1><SONRS><FI><ORG>Example Bank</FI></SONRS></SIGNONMSGSRSV1>
<CREDITCARDMSGSRSV1><CCSTMTTRNRS><CCSTMTRS><CURDEF>CAD<CCACCTFROM><ACCTID>000011112222</CCACCTFROM>
<BANKTRANLIST>
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20240314233000.000[-8:PST]<TRNAMT>-42,10<FITID>a1<SIC>5411<NAME>B&amp;Q <3<MEMO></STMTTRN>
<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20240315<TRNAMT>+100<FITID>a2<NAME><![CDATA[<Payment>]]></NAME>
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20240316<TRNAMT>-10.00<FITID>a3<NAME>Abroad<CURRENCY><CURRATE>1.3333<CURSYM>USD</CURRENCY></STMTTRN>
</BANKTRANLIST>
<LEDGERBAL><BALAMT>-310.50<DTASOF>20240320</LEDGERBAL><AVAILBAL><BALAMT>689.50<DTASOF>20240320</AVAILBAL>
</CCSTMTRS></CCSTMTTRNRS></CREDITCARDMSGSRSV1></OFX>`

const investmentOFX = `<?xml version="1.0"?><?OFX OFXHEADER="200" VERSION="220"?>
<OFX><INVSTMTMSGSRSV1><INVSTMTTRNRS><INVSTMTRS><DTASOF>20240331</DTASOF><CURDEF>USD</CURDEF>
<INVACCTFROM><BROKERID>example.com</BROKERID><ACCTID>77001</ACCTID></INVACCTFROM>
<INVTRANLIST>
<BUYMF><INVBUY><INVTRAN><FITID>1</FITID><DTTRADE>20240305</DTTRADE></INVTRAN><SECID><UNIQUEID>F1</UNIQUEID></SECID>
<UNITS>10.5</UNITS><UNITPRICE>95.2381</UNITPRICE><TOTAL>-1000.0001</TOTAL></INVBUY></BUYMF>
<INCOME><INVTRAN><FITID>2</FITID><DTTRADE>20240320</DTTRADE></INVTRAN><SECID><UNIQUEID>F1</UNIQUEID></SECID><INCOMETYPE>DIV</INCOMETYPE><TOTAL>4.20</TOTAL></INCOME>
<REINVEST><INVTRAN><FITID>3</FITID><DTTRADE>20240321</DTTRADE></INVTRAN><TOTAL>-1.00</TOTAL></REINVEST>
<INVBANKTRAN><STMTTRN><TRNTYPE>CREDIT</TRNTYPE><DTPOSTED>20240301</DTPOSTED><TRNAMT>1200</TRNAMT><FITID>4</FITID><NAME>Deposit</NAME></STMTTRN></INVBANKTRAN>
</INVTRANLIST>
<INVPOSLIST><POSMF><INVPOS><SECID><UNIQUEID>F1</UNIQUEID></SECID><UNITS>10.500</UNITS><UNITPRICE>100</UNITPRICE><MKTVAL>1050</MKTVAL></INVPOS></POSMF></INVPOSLIST>
<INVBAL><AVAILCASH>204.20</AVAILCASH></INVBAL></INVSTMTRS></INVSTMTTRNRS></INVSTMTMSGSRSV1>
<SECLISTMSGSRSV1><SECLIST><MFINFO><SECINFO><SECID><UNIQUEID>F1</UNIQUEID></SECID><SECNAME>World Fund</SECNAME><TICKER>WRLD</TICKER></SECINFO></MFINFO></SECLIST></SECLISTMSGSRSV1></OFX>`

func TestParse_CardStatement(t *testing.T) {
	file := statementtest.Parse(t, cardOFX)
	assert.Equal(t, []string{"2024-03-14 -42.10", "2024-03-15 100.00", "2024-03-16 -13.33"}, statementtest.FormatRows(file))
	account := *file.Accounts[0]
	assert.Equal(t, statement.Row{
		Line: 7, Date: "2024-03-14", Amount: statementtest.NewUSD(-4210), Description: "B&Q <3", BankID: "a1", Detail: &statement.Detail{MCC: "5411"},
	}, account.Rows[0])
	assert.Equal(t, "<Payment>", account.Rows[1].Description)
	assert.Equal(t, []statement.Period{{Closing: account.Balance}}, account.Periods)
	account.Rows = nil
	account.Periods = nil
	assert.Equal(t, statement.Account{
		BankID: "000011112222", Type: statement.Credit, Currency: "CAD", Institution: "Example Bank",
		Balance: &statement.Balance{Date: "2024-03-20", Amount: statementtest.NewUSD(-31050), Available: new(statementtest.NewUSD(68950))},
	}, account)
}

func TestParse_CorrectsPositiveDebits(t *testing.T) {
	unsigned := strings.ReplaceAll(cardOFX, "<TRNAMT>-", "<TRNAMT>")
	inverted := strings.ReplaceAll(unsigned, "<TRNAMT>+", "<TRNAMT>-")
	assert.Equal(t, statementtest.FormatRows(statementtest.Parse(t, cardOFX)), statementtest.FormatRows(statementtest.Parse(t, unsigned)))
	assert.Equal(t, statementtest.Parse(t, cardOFX), statementtest.Parse(t, strings.ReplaceAll(inverted, "<BALAMT>-", "<BALAMT>")))
}

const annotatedOFX = `<OFX><STMTRS><CURDEF>BRL
<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20240314<TRNAMT>500.00<MEMO>Saldo Anterior</STMTTRN>
<!-- <STMTTRN><DTPOSTED>20240314<TRNAMT>-1.00</STMTTRN> -->
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20240315<TRNAMT>-42.10<!-- a > b --><MEMO>Mercado</STMTTRN>
<STMTTRN><TRNTYPE>CREDIT<DTPOSTED>20240315<TRNAMT> . <MEMO>SALDO DIA</STMTTRN>
</STMTRS></OFX>`

func TestParse_SkipsBalancesAndComments(t *testing.T) {
	file := statementtest.Parse(t, annotatedOFX)
	assert.Equal(t, []string{"2024-03-15 -42.10"}, statementtest.FormatRows(file))
	assert.Equal(t, []int{2, 5}, file.Skipped)
}

func TestParse_InvestmentStatement(t *testing.T) {
	file := statementtest.Parse(t, investmentOFX)
	assert.Equal(t, []string{"2024-03-05 -1000.00", "2024-03-20 4.20", "2024-03-01 1200.00"}, statementtest.FormatRows(file))
	account := file.Accounts[0]
	assert.Equal(t, "Buy World Fund", account.Rows[0].Description)
	assert.True(t, account.Rows[0].Details().Category.Transfer)
	assert.Equal(t, []statement.Holding{
		{AssetType: "mutual_fund", Ticker: "WRLD", Name: "World Fund", Quantity: "10.5", Price: "100", Value: statementtest.NewUSD(105000)},
	}, account.Holdings)
	assert.Equal(t, &statement.Balance{Date: "2024-03-31", Amount: statementtest.NewUSD(125420), IncludesHoldings: true}, account.Balance)
}

// buildStatement returns an OFX statement with transactions given as "TYPE amount", with any further tags.
func buildStatement(kind string, transactions ...string) string {
	var text strings.Builder
	for _, transaction := range transactions {
		kind, rest, _ := strings.Cut(transaction, " ")
		text.WriteString("<STMTTRN><TRNTYPE>" + kind + "<DTPOSTED>20240314<TRNAMT>" + rest + "</STMTTRN>")
	}
	return "<OFX><" + kind + "><ACCTID>55501234" + text.String() + "</" + kind + "></OFX>"
}

func TestParse_BankDeviations(t *testing.T) {
	const bank, card = "STMTRS", "CCSTMTRS"
	for name, c := range map[string]struct{ text, expected string }{
		"no signs":             {buildStatement(bank, "DEP 9", "DEBIT 2", "ATM 3", "XFER 4<NAME>Transfer to savings"), "9.00 -2.00 -3.00 -4.00"},
		"only money in":        {buildStatement(bank, "ATM 9", "PAYMENT 2"), "9.00 2.00"},
		"a deposited check":    {buildStatement(bank, "CHECK 9<NAME>Check deposit", "INT 2"), "9.00 2.00"},
		"a card turned round":  {buildStatement(card, "PAYMENT -9", "DEBIT 2", "DEBIT 3"), "9.00 -2.00 -3.00"},
		"a card's refund":      {buildStatement(card, "PAYMENT -9", "PAYMENT -2", "POS 3"), "-9.00 -2.00 3.00"},
		"thousands":            {buildStatement(bank, "DEBIT -1,250", "DEBIT -5.10"), "-1250.00 -5.10"},
		"three decimal places": {buildStatement(bank, "DEBIT -1,250", "DEBIT -5,100"), "-1.25 -5.10"},
		"overlapping statements": {
			buildStatement(bank, "DEBIT -1<FITID>a", "DEBIT -2<FITID>b", "DEBIT -2<FITID>b") + buildStatement(bank, "DEBIT -1<FITID>a", "DEBIT -3<FITID>b"),
			"-1.00 -2.00 -2.00 -3.00",
		},
		"statements with no ids": {buildStatement(bank, "DEBIT -1", "DEBIT -1") + buildStatement(bank, "DEBIT -2"), "-1.00 -1.00 -2.00"},
		"corrections": {
			buildStatement(bank, "DEBIT -1<FITID>a", "DEBIT -2<FITID>b", "DEBIT -1<FITID>c<CORRECTFITID>a<CORRECTACTION>DELETE",
				"DEBIT -3<FITID>d<CORRECTFITID>b<CORRECTACTION>REPLACE", "DEBIT -4<FITID>e<CORRECTFITID>e<CORRECTACTION>REPLACE"),
			"-3.00 -4.00",
		},
		"an unsigned buy and its cancellation": {
			"<OFX><INVSTMTRS><BUYMF><DTTRADE>20240314<UNITS>1<TOTAL>5</BUYMF><BUYMF><DTTRADE>20240315<UNITS>-1<TOTAL>5</BUYMF></INVSTMTRS></OFX>",
			"-5.00 5.00",
		},
		"a broker's fee in parts of a cent": {buildStatement("INVSTMTRS", "FEE -8.4870"), "-8.49"},
	} {
		assert.Equal(t, c.expected, statementtest.FormatAmounts(statementtest.Parse(t, c.text)), name)
	}
}

func TestParse_RejectsAmbiguousStatements(t *testing.T) {
	for text, expected := range map[string]string{
		buildStatement("STMTRS", "DEBIT 2", "XFER 3"):                                 "amounts have no sign",
		buildStatement("STMTRS", "DEBIT 2", "CREDIT -3"):                              "was spent or received",
		strings.Repeat(buildStatement("STMTRS", "DEBIT -1"), 2):                       "once or twice",
		"<OFX><STMTRS></STMTRS><STMTTRN><DTPOSTED>20240314<TRNAMT>-5</STMTTRN></OFX>": "outside any account's statement",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func TestParse_StatedEvidence(t *testing.T) {
	account := statementtest.Parse(t, `<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>1111</BANKACCTFROM><BANKTRANLIST><DTSTART>20240301<DTEND>20240331120000
<STMTTRN><TRNTYPE>XFER<DTPOSTED>20240314<TRNAMT>-50.00<BANKACCTTO><ACCTID>2222</BANKACCTTO></STMTTRN>
<STMTTRN><TRNTYPE>POS<DTPOSTED>20240315<TRNAMT>-25.00<ORIGCURRENCY><CURRATE>1.25<CURSYM>GBP</ORIGCURRENCY></STMTTRN>
</BANKTRANLIST></STMTRS></OFX>`).Accounts[0]
	assert.Equal(t, "1111", account.BankID)
	assert.Equal(t, []statement.Period{{Start: "2024-03-01", End: "2024-03-31"}}, account.Periods)
	assert.Equal(t, statement.TypeTransfer, account.Rows[0].Type)
	assert.Equal(t, "2222", account.Rows[0].Details().CounterpartyAccount)
	assert.Equal(t, statement.TypePurchase, account.Rows[1].Type)
	assert.Equal(t, statement.Detail{OriginalAmount: statementtest.NewUSD(2000), OriginalCurrency: "GBP"}, account.Rows[1].Details())
}

func FuzzOFX(f *testing.F) {
	statementtest.Fuzz(f, "OFXHEADER:100\n", cardOFX, investmentOFX, annotatedOFX,
		"<OFX><LOANSTMTRS><LOANACCTID>1<STMTTRNP><TRNTYPE>POS<DTTRAN>20240314<TRNAMT>1,5</STMTTRNP></OFX>",
		"<OFX><STATUS><MESSAGE>Try later</STATUS></OFX>")
}
