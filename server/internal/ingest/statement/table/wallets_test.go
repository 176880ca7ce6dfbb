package table_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestWallets_TypesFeesAndFundingSources(t *testing.T) {
	for _, c := range []struct {
		wallet, text string
		expected     []string // amount|type|counterparty|fee|funding source
	}{
		{"Venmo", `,ID,Datetime,Type,Status,Note,From,To,Amount (total),Amount (fee),Funding Source,Destination
,1,2024-03-14T10:00:00,Payment,Complete,rent,Jo Holder,Al,- $50.00,,Example Bank *1234,
,2,2024-03-15T10:00:00,Charge,Complete,taxi,Bea,Jo Holder,- $8.00,,Venmo balance,
,3,2024-03-16T10:00:00,Payment,Complete,gift,Cy,Jo Holder,+ $30.00,,,Venmo balance
,4,2024-03-17T10:00:00,Instant Transfer,Issued,,,,- $20.00,- $0.35,,Example Bank *1234
`, []string{"-50.00|transfer|Al|0.00|Example Bank *1234", "-8.00|transfer|Bea|0.00|", "30.00|transfer|Cy|0.00|", "-20.00|cash_out||0.35|"}},
		{"PayPal", `Date,Name,Type,Status,Currency,Gross,Fee,Net,Balance
2024-03-14,,General Card Deposit,Completed,USD,15.00,0.00,15.00,15.00
2024-03-14,Games Ltd,Express Checkout Payment,Completed,USD,-15.00,0.00,-15.00,0.00
2024-03-15,Buyer,Website Payment,Completed,USD,40.00,-1.50,38.50,38.50
2024-03-16,Games Ltd,Payment Refund,Completed,USD,15.00,0.00,15.00,53.50
2024-03-17,,User Initiated Withdrawal,Completed,USD,-53.50,0.00,-53.50,0.00
`, []string{"15.00|funding||0.00|", "-15.00|purchase|Games Ltd|0.00|", "38.50||Buyer|1.50|", "15.00|refund|Games Ltd|0.00|", "-53.50|cash_out||0.00|"}},
		{"Cash App", `Date,Transaction Type,Currency,Amount,Fee,Net Amount,Status,Notes,Name of sender/receiver,Account
2024-03-14,Cash in,USD,$60,$0,$60,TRANSFER SENT,,,Visa Debit 1234
2024-03-15,Cash Card Debit,USD,-$9.00,$0,-$9.00,CARD CHARGED,NOODLE BAR,,Your Cash
2024-03-16,Sent P2P,USD,-$5.00,$0,-$5.00,PAYMENT SENT,cake,Al,Visa Debit 1234
2024-03-17,Cash out,USD,-$40.00,-$0.50,-$40.50,TRANSFER SENT,,,Your Cash
`, []string{"60.00|funding||0.00|", "-9.00|purchase||0.00|", "-5.00|transfer|Al|0.00|Visa Debit 1234", "-40.50|cash_out||0.50|"}},
		{"Wise", `ID,Status,Direction,Finished on,Source fee amount,Source name,Source amount (after fees),Source currency,Target name,Target amount (after fees),Target currency
TRANSFER-1,COMPLETED,IN,2024-03-14 08:00:00,0.00,Client,300.00,USD,Jo Holder,300.00,USD
BALANCE_TRANSACTION-2,COMPLETED,NEUTRAL,2024-03-15 08:00:00,1.00,Jo Holder,99.00,USD,Jo Holder,90.00,EUR
CARD_TRANSACTION-3,COMPLETED,OUT,2024-03-16 08:00:00,0.00,Jo Holder,12.00,EUR,Bakery,12.00,EUR
`, []string{"300.00|transfer|Client|0.00|", "-100.00|conversion|Jo Holder|1.00|", "90.00|conversion|Jo Holder|0.00|", "-12.00|purchase|Bakery|0.00|"}},
		{"Revolut", `Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance
ATM,Current,2024-03-14 09:00:00,2024-03-14 09:00:00,Cash at Station,-20.00,1.00,EUR,COMPLETED,79.00
TOPUP,Current,2024-03-15 09:00:00,2024-03-15 09:00:00,Apple Pay top-up by *1234,50.00,0.00,EUR,COMPLETED,129.00
TOPUP,Current,2024-03-16 09:00:00,2024-03-16 09:00:00,Payment from Acme,900.00,0.00,EUR,COMPLETED,1029.00
EXCHANGE,Current,2024-03-17 09:00:00,2024-03-17 09:00:00,Exchanged to GBP,-29.00,0.00,EUR,COMPLETED,1000.00
CARD_PAYMENT,Current,2024-03-18 09:00:00,2024-03-18 09:00:00,The Tax Vault,-5.00,0.00,EUR,COMPLETED,995.00
`, []string{"-21.00|atm||1.00|", "50.00|funding||0.00|", "900.00|transfer||0.00|", "-29.00|conversion||0.00|", "-5.00|purchase||0.00|"}},
	} {
		t.Run(c.wallet, func(t *testing.T) {
			var actual []string
			for _, account := range statementtest.Parse(t, c.text).Accounts {
				assert.Equal(t, c.wallet, account.Institution)
				assert.Empty(t, account.Name)
				for _, row := range account.Rows {
					d := row.Details()
					actual = append(actual, fmt.Sprintf("%s|%s|%s|%s|%s", row.Amount, row.Type, d.Merchant, d.Fee, d.FundingSource))
				}
			}
			assert.Equal(t, c.expected, actual)
		})
	}
}

func TestNeutralFlag_DirectionFromDescriptionOrQuestion(t *testing.T) {
	const text = `交易时间,商品说明,收/支,金额,收/付款方式,交易状态
2024-03-14 10:00:00,书,支出,20.00,余额,交易关闭
2024-03-15 10:00:00,退款-书,不计收支,20.00,余额,退款成功
2024-03-16 10:00:00,茶,不计收支,9.00,,交易关闭
2024-03-17 10:00:00,基金-买入,不计收支,100.00,余额,交易成功
`
	assert.Equal(t, "-20.00 20.00 -100.00", statementtest.FormatAmounts(statementtest.Parse(t, text)))
	_, err := parser.Parse([]byte(text+"2024-03-18 10:00:00,其他,不计收支,5.00,余额,交易成功\n"), statement.ParseOptions{})
	var question *statement.AmbiguityError
	require.ErrorAs(t, err, &question)
	assert.Equal(t, 6, question.Line)
}

func TestTrades_FeeAndTaxFromQuantityTimesPrice(t *testing.T) {
	const header = "Date,Action,Symbol,Exchange Quantity,Quantity,Price,Amount,Fee,Tax\n"
	for _, rows := range []string{
		"2024-03-14,Buy,WRLD,0,5,100.00,-500.00,-1.00,\n2024-03-15,Sell,WRLD,0,-2,110.00,220.00,-1.00,-5.00\n",
		"2024-03-14,Buy,WRLD,0,5,100.00,-501.00,1.00,\n2024-03-15,Sell,WRLD,0,-2,110.00,214.00,1.00,5.00\n",
	} {
		file := statementtest.Parse(t, header+rows)
		assert.Equal(t, "-501.00 214.00", statementtest.FormatAmounts(file))
		sale := file.Accounts[0].Rows[1]
		assert.Equal(t, statement.TypeTrade, sale.Type)
		assert.Equal(t, statementtest.NewUSD(100), sale.Details().Fee)
		assert.Equal(t, statementtest.NewUSD(500), sale.Details().Tax)
	}
}
