package mt940_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const (
	germanStatement = `:20:START
:25:10020030/1234567
:28C:1/1
:60F:C231229EUR100,00
:61:2312310102DR42,1NDDTNONREF//B1
:86:105?00BASISLASTSCHRIFT?20EREF+77?21SVWZ+Strom Abschlag Dezembe?22r 2023?31DE1100
0000000000000011?32Stadtwerke Beispielstadt Gm?33bH
:61:240103RD5,NRTINONREF
/OCMT/USD5,50/
:61:240230CR0,10NINTNONREF
:86:Zinsen
:12:30 Uhr
:62F:C240229EUR63,00
:64:C240229EUR60,00
:86:Not about an entry
-
`
	dutchStatement = `{1:F01BANKNL2AXXXX0000000000}{2:I940BANKNL2AXXXN}{4:
:20:P1
:25:NL00BANK0000000001EUR
:60F:D240313EUR10,00
:61:2403140314C250,00NTRFEREF
:86:/EREF/9//CNTP/NL00BANK0000000002/BANKNL2A/Voorbeeld BV///REMI/US
TD//Factuur 14/
:61:2403150315D3,00N426NONREF
:86:/TRTP/iDEAL/IBAN/NL00BANK0000000003/BIC/BANKNL2A/NAME/Bakkerij/REMI/Brood/EREF/1
:62F:C240315EUR237,00
-}`
)

func TestParse_GermanStatement(t *testing.T) {
	file := statementtest.Parse(t, germanStatement)
	account := file.Accounts[0]
	assert.Equal(t, statement.MT940, file.Format)
	assert.Equal(t, "10020030/1234567", account.BankID)
	assert.Equal(t, []statement.Row{
		{Line: 5, Date: "2024-01-02", Amount: statementtest.NewUSD(-4210), BankID: "B1", Description: "Stadtwerke Beispielstadt GmbH Strom Abschlag Dezember 2023",
			Detail: &statement.Detail{Merchant: "Stadtwerke Beispielstadt GmbH", CounterpartyAccount: "DE11000000000000000011"}},
		{Line: 8, Date: "2024-01-03", Amount: statementtest.NewUSD(500), Type: statement.TypeReversal, Description: "/OCMT/USD5,50/",
			Detail: &statement.Detail{OriginalAmount: statementtest.NewUSD(550), OriginalCurrency: "USD"}},
		{Line: 10, Date: "2024-02-29", Amount: statementtest.NewUSD(10), Type: statement.TypeInterest, Description: "Zinsen :12:30 Uhr"},
	}, account.Rows)
	closing := &statement.Balance{Date: "2024-02-29", Amount: statementtest.NewUSD(6300), Available: new(statementtest.NewUSD(6000))}
	assert.Equal(t, closing, account.Balance)
	assert.Equal(t, []statement.Period{{End: "2024-02-29", Opening: new(statementtest.NewUSD(10000)), Closing: closing}}, account.Periods)
}

func TestParse_DutchStatement(t *testing.T) {
	account := statementtest.Parse(t, dutchStatement).Accounts[0]
	assert.Equal(t, "NL00BANK0000000001", account.BankID)
	assert.Equal(t, statementtest.NewUSD(-1000), *account.Periods[0].Opening)
	require.Len(t, account.Rows, 2)
	assert.Equal(t, "Voorbeeld BV Factuur 14", account.Rows[0].Description)
	assert.Equal(t, "NL00BANK0000000002", account.Rows[0].Details().CounterpartyAccount)
	assert.Equal(t, statement.Detail{Merchant: "Bakkerij", CounterpartyAccount: "NL00BANK0000000003"}, account.Rows[1].Details())
}

func TestParse_CounterpartyInEntryField(t *testing.T) {
	rows := statementtest.Parse(t, ":940:\n:20:A\n:25:1234.56.789EUR\n:60F:C240313EUR000000000010,00\n"+
		":61:240314D000000000004,00N030NONREF          BAKKERIJ UTRECHT   \n:86:Betaalautomaat\n:86:pasnr. 001\n"+
		":61:240315D000000000002,00N102EREF            \nNL00BANK0000000002\n:86:/BENM//NAME/J DOE/REMI/Gift\n:62F:C240315EUR000000000004,00").Accounts[0].Rows
	assert.Equal(t, "BAKKERIJ UTRECHT Betaalautomaat pasnr. 001", rows[0].Description)
	assert.Equal(t, statement.Detail{Merchant: "J DOE", CounterpartyAccount: "NL00BANK0000000002"}, rows[1].Details())
}

func TestParse_RepeatedStatementCountsOnce(t *testing.T) {
	file := statementtest.Parse(t, germanStatement+dutchStatement+"\n"+germanStatement)
	assert.Len(t, file.Accounts, 2)
	assert.Equal(t, "-42.10 5.00 0.10 250.00 -3.00", statementtest.FormatAmounts(file))
}

func TestParse_InterimReport(t *testing.T) {
	file := statementtest.Parse(t, ":20:A\n:25:1234567\n:34F:EURD0,\n:13D:2403141200+0100\n:61:240314RC7,50NMSCNONREF\n:90D:1EUR7,50\n-")
	assert.Equal(t, []string{"2024-03-14 -7.50"}, statementtest.FormatRows(file))
}

func TestParse_RejectsDamagedStatement(t *testing.T) {
	for text, expected := range map[string]string{
		germanStatement[:strings.Index(germanStatement, ":62F:")]:   "cut short",
		strings.Replace(germanStatement, "DR42,1", "X42,1", 1):      "line 5: ",
		strings.Replace(germanStatement, "240103RD", "241303RD", 1): "line 8: ",
		strings.Replace(germanStatement, "EUR100", "ABC100", 1):     "not a currency code",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected)
	}
}

func TestParse_BoundsMemory(t *testing.T) {
	text := ":20:A\n:25:1\n:60F:C240313EUR0,\n:61:240314C1,NMSC\n" + strings.Repeat(":86:x\ny\n", 200_000) + ":62F:C240314EUR1,\n"
	statementtest.AssertBoundedMemory(t, text, "", 6)
}

func FuzzMT940(f *testing.F) {
	statementtest.Fuzz(f, ":20:A\n:25:1\n:60F:C240313EUR0,\n:62F:C240313EUR0,\n", germanStatement, dutchStatement, germanStatement+germanStatement)
}
