package positions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const (
	withAccountColumn = `Account Number,Account Name,Symbol,Description,Quantity,Last Price,Last Price Change,Current Value,Type
X1111,Joint,CASH**,HELD IN MONEY MARKET,,,,$20.50,Cash,
X1111,Joint,WRLD,WORLD FUND,"1,000.12345",$2.00,+$0.10,"$2,000.25",Cash,
X1111,Joint,Pending Activity,,,,,-$5.00,
X2222,Roth IRA,BOND,BOND FUND,3,$10.00,-$0.10,$30.00,Cash,

"Date downloaded Mar-14-2024 2:35 a.m ET"
`
	withSections = `"Positions for account Joint ...111 as of 05:35 PM ET, 2024/03/14"
Symbol,Description,Qty (Quantity),Price,Price Chng $ (Price Change $),Mkt Val (Market Value),Div Pay Date,Asset Type
WRLD,WORLD FUND,5,100.00,0.3,$500.00,3/1/2024,ETFs & Closed End Funds
Cash & Cash Investments,--,--,--,--,$40.00,--,Cash and Money Market
Account Total,--,--,--,--,$540.00,--,--
Roth IRA ...222
Symbol,Description,Qty (Quantity),Price,Price Chng $ (Price Change $),Mkt Val (Market Value),Div Pay Date,Asset Type
TOT,TOTAL MARKET FUND,2,10.00,0.1,$20.00,N/A,Mutual Fund
`
	withTransactions = `Account Number,Investment Name,Symbol,Shares,Share Price,Total Value
11112222,World Fund,WRLD,5,100.00,500.00

Account Number,Trade Date,Transaction Type,Symbol,Shares,Net Amount
11112222,2024-03-14,Buy,WRLD,5,-480.00
`
	german = "Bezeichnung;ISIN;Stück;Wert in EUR\nWelt ETF;IE0000000001;2,5;1.250,00\nSumme;;;1.250,00\n"
)

func TestParse_AccountColumnAndCash(t *testing.T) {
	file := statementtest.Parse(t, withAccountColumn)
	require.Len(t, file.Accounts, 2)
	joint := file.Accounts[0]
	assert.Equal(t, "Joint", joint.Name)
	assert.Equal(t, statement.Investment, joint.Type)
	assert.EqualValues(t, "2024-03-14", joint.HoldingsOn)
	assert.Equal(t, []statement.Holding{
		{AssetType: "other", Ticker: "WRLD", Name: "WORLD FUND", Quantity: "1000.12345", Price: "2", Value: statementtest.NewUSD(200025)},
	}, joint.Holdings)
	assert.Equal(t, &statement.Balance{Date: "2024-03-14", Amount: statementtest.NewUSD(201575), IncludesHoldings: true}, joint.Balance)
	assert.Nil(t, file.Accounts[1].Balance, "the file states no cash for it")
}

func TestParse_SectionPerAccount(t *testing.T) {
	file := statementtest.Parse(t, withSections)
	require.Len(t, file.Accounts, 2)
	assert.Equal(t, "Joint ...111", file.Accounts[0].Name)
	assert.Equal(t, &statement.Balance{Date: "2024-03-14", Amount: statementtest.NewUSD(54000), IncludesHoldings: true}, file.Accounts[0].Balance)
	assert.Equal(t, "Roth IRA ...222", file.Accounts[1].Name)
	assert.Equal(t, "mutual_fund", file.Accounts[1].Holdings[0].AssetType)
}

func TestParse_TransactionsBelowPositions(t *testing.T) {
	file := statementtest.Parse(t, withTransactions)
	require.Len(t, file.Accounts, 1)
	assert.Equal(t, []string{"2024-03-14 -480.00"}, statementtest.FormatRows(file))
	assert.Len(t, file.Accounts[0].Holdings, 1)
}

func TestParse_DecimalCommaWithoutPriceOrDate(t *testing.T) {
	account := statementtest.Parse(t, german).Accounts[0]
	assert.EqualValues(t, "EUR", account.Currency)
	assert.Empty(t, account.HoldingsOn)
	assert.Equal(t, []statement.Holding{
		{AssetType: "other", Ticker: "IE0000000001", Name: "Welt ETF", Quantity: "2.5", Price: "500.0000", Value: statementtest.NewUSD(125000)},
	}, account.Holdings)
}

func TestParse_TotalRowWithAQuantity(t *testing.T) {
	file := statementtest.Parse(t, "Name,Quantity,Market Value\nAlpha,1,5.00\nTotal SA,2,7.00\nTotal,3,12.00\n")
	assert.Len(t, file.Accounts[0].Holdings, 2)
	assert.Equal(t, []int{4}, file.Skipped)
}

func TestParse_RejectsUnreadablePosition(t *testing.T) {
	for text, expected := range map[string]string{
		"Symbol,Quantity,Market Value\nA,1,5.00\nB,2,n/a\n":                             `line 3: "n/a" is not an amount`,
		"Symbol,Quantity,Market Value\nA,1,5.00\nB,2,1,200.00\n":                        "line 3: the row has 4 cells",
		"Symbol,Quantity,Market Value\nA,1,5.00\nB,,7.00\n":                             `line 3: "" is not a quantity`,
		"Symbol,Quantity,Market Value\nA,1,5.00\nB,2\n":                                 "line 3: ",
		"Date,Symbol,Quantity,Market Value\n2024-03-14,A,1,5.00\n2024-03-15,A,1,6.00\n": "those of one day",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func FuzzPositions(f *testing.F) {
	statementtest.Fuzz(f, "", withAccountColumn, withSections, withTransactions, german)
}
