package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// In each of these, shares were bought for 500.00 on 14 March 2024 and sold for
// 120.00 on the 18th, and 30.00 was withdrawn on the 20th.
func TestTrades_BrokerLayouts(t *testing.T) {
	for name, text := range map[string]string{
		"no signs": "Date,Action,Ticker,Shares,Price,Total\n2024-03-14,Limit buy,WRLD,5,100.00,500.00\n2024-03-18,Sale,WRLD,1,120.00,120.00\n" +
			"2024-03-20,Withdrawal,,,,30.00\n",
		"no signs on trades": "Date,Type,Ticker,Quantity,Amount\n2024-03-14,BUY,WRLD,5,500.00\n2024-03-18,SELL,WRLD,1,120.00\n2024-03-20,CARD PURCHASE,,0,-30.00\n",
		"no header":          "2024-03-18,2024-03-14,Buy,WRLD,5,-500.00\n2024-03-20,2024-03-18,Sell,WRLD,-1,120.00\n2024-03-20,2024-03-20,Cash,,,-30.00\n",
		"French, parts of a cent": "Date de règlement;Date;Type;Symbole;Quantité;Montant\n2024-03-18;2024-03-14;Achat;WRLD;4,9;-499,998\n" +
			"2024-03-20;2024-03-18;Vente;WRLD;1;120,0041\n2024-03-20;-;Retrait;;;-30\n",
	} {
		t.Run(name, func(t *testing.T) {
			file := statementtest.Parse(t, text)
			assert.Equal(t, []string{"2024-03-14 -500.00", "2024-03-18 120.00", "2024-03-20 -30.00"}, statementtest.FormatRows(file))
			assert.Equal(t, statement.Investment, file.Accounts[0].Type)
			for i, row := range file.Accounts[0].Rows {
				assert.Equal(t, i < 2, row.Details().Category.Transfer, "whether row %d is a transfer", i)
			}
		})
	}
}

func TestTrades_RejectsMissingCashAmount(t *testing.T) {
	for text, expected := range map[string]string{
		"Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,-500.00\n2024-03-15,Sell,WRLD,1,\n":                         "line 3: the row has no amount",
		"Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,-500.00\n2024-03-15,Deposit,,,\n":                           "line 3: the row has no amount",
		"Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,-500.00\n2024-03-15,Wire,,,\n":                              "line 3: the row has no amount",
		"Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,-500.00\n2024-03-15,Dividend,WRLD,5,\n":                     "line 3: the row has no amount",
		"Date,Action,Symbol,Quantity,Amount,Currency\n2024-03-14,Buy,WRLD,0.1,-10.125,USD\n":                                   "does not show its decimal mark",
		"Date,Side,Symbol,Quantity,Price\n2024-03-14,buy,WRLD,5,100.00\n":                                                      "no column holds amounts",
		"Date,Side,Symbol,Quantity,Price,Notional\n2024-03-14,buy,WRLD,5,100.00,500.00\n":                                      "no column is named as the cash",
		"Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,500.00\n2024-03-15,Buy,WRLD,1,99.00\n2024-03-16,Wire,,,9\n": "line 4: amounts have no sign",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected)
	}
}

func TestTrades_SkipsNonCashEvents(t *testing.T) {
	file := statementtest.Parse(t, "Date,Action,Symbol,Quantity,Amount\n2024-03-14,Buy,WRLD,5,-500.00\n2024-03-15,Split,WRLD,5,\n2024-03-18,Stock dividend,WRLD,1,\n")
	assert.Equal(t, []int{3, 4}, file.Skipped)
}

func TestTrades_NotDetectedInBankTable(t *testing.T) {
	for _, text := range []string{
		"2024-03-14,Buy,-20.00,80.00\n2024-03-15,Grocer,-42.10,37.90\n",
		"2024-03-14,Buy,Town,-20.00,80.00\n2024-03-15,Grocer,Town,-42.10,37.90\n2024-03-18,Bus,City,-7.00,30.90\n",
		"Date,Type,Text,Amount,Balance\n2024-03-14,Buy,Shop,-20.00,80.00\n2024-03-15,Sale,Grocer,-42.10,37.90\n",
	} {
		account := statementtest.Parse(t, text).Accounts[0]
		assert.NotEqual(t, statement.Investment, account.Type, text)
		assert.False(t, account.Rows[0].Details().Category.Transfer, text)
	}
}
