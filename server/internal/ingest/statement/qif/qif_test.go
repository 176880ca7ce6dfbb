package qif_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const quickenQIF = `!Type:Cat
NFood
DThings to eat
^
!Account
NEveryday
TBank
^
!Type:Bank
D3/14' 4
T-1,042.10
N1005
PMarket
SFood:Groceries
Ebread
$-1,000.00
S[Rainy day]
$-40.00
^
!Account
NBroker
TInvst
^
!Type:Invst
D3/15' 4
NBuy
YWorld Fund
T500.00
^
D3/16' 4
NReinvDiv
T3.00
^
`

func TestParse_QuickenExport(t *testing.T) {
	file := statementtest.Parse(t, quickenQIF)
	assert.Equal(t, []string{"2004-03-14 -1042.10", "2004-03-15 -500.00"}, statementtest.FormatRows(file))
	assert.Equal(t, "Everyday", file.Accounts[0].Name)
	assert.Equal(t, statement.Investment, file.Accounts[1].Type)
	assert.Equal(t, statement.Detail{CheckNumber: "1005", Splits: []statement.Split{
		{Amount: statementtest.NewUSD(-100000), Category: statement.Category{Group: "Food", Name: "Groceries"}, Notes: "bread"},
		{Amount: statementtest.NewUSD(-4000), Category: statement.Category{Transfer: true}},
		{Amount: statementtest.NewUSD(-210)},
	}}, file.Accounts[0].Rows[0].Details())
}

const cardQIF = "!Type:CCard\nD14/03/2024\nT-1250.00\nPPAYMENT - THANK YOU\n^\nD15/03/2024\nT42.10\nPShop\n^\nD18/03/2024\nT7.00\nPBus\n^\n"

func TestParse_InvertsPositiveCardCharges(t *testing.T) {
	assert.Equal(t, []string{"2024-03-14 1250.00", "2024-03-15 -42.10", "2024-03-18 -7.00"}, statementtest.FormatRows(statementtest.Parse(t, cardQIF)))
}

func TestParse_NeverDropsAnAmount(t *testing.T) {
	file := statementtest.Parse(t, "!Account\nNMain\nTBank\n^\nD3/15/2024\nT-42.10\n^\n!Type:Bank\nD3/14/2024\nPOpening Balance\n^\n")
	assert.Equal(t, []string{"2024-03-15 -42.10"}, statementtest.FormatRows(file))

	for text, cause := range map[string]string{
		"!Type:Bank\nD3/14/2024\nT-1.00\nD3/15/2024\nT-2.00\n^\n": "line 2: the transaction runs on",
		"!Type:Bank\nD3/14/2024\nPShop\n^\n":                      "line 2: \"\" is not an amount",
		"!Type:Invst\nD3/14/2024\nNKauf\nT1.00\n^\n":              "line 2: \"Kauf\" is not an investment action",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, cause)
	}
}

func TestParse_SignsInvestmentActions(t *testing.T) {
	for name, c := range map[string]struct{ text, expected string }{
		"signed buys":      {"!Type:Invst\nD3/14/2024\nNBuy\nT-5.00\n^\nD3/15/2024\nNSell\nT2.00\n^\n", "-5.00 2.00"},
		"a fee given back": {"!Type:Invst\nD3/14/2024\nNBuy\nT5.00\n^\nD3/15/2024\nNMiscExp\nT-2.00\n^\n", "-5.00 2.00"},
	} {
		assert.Equal(t, c.expected, statementtest.FormatAmounts(statementtest.Parse(t, c.text)), name)
	}
}

func FuzzQIF(f *testing.F) {
	statementtest.Fuzz(f, "!Option:AutoSwitch\n", quickenQIF, cardQIF, "!Type:Cash\nD1.2.24\nU1.250\nLFood:Out/Trip\nMNote\n^\n",
		"!Type:Invst\nD2 Mar 2024\nNXIn\nT5,00\nL[Main]\n$5,00\n^\n")
}
