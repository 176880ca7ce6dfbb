package transfer_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// file is a statement for the account with name and accountType.
type file struct {
	name        string
	accountType ledger.AccountType
	text        string
}

// newBankFile returns a file with no evidence but text. Each of lines is "MM-DD,description,amount".
func newBankFile(name string, accountType ledger.AccountType, lines ...string) file {
	text := "Date,Description,Debit,Credit\n"
	for _, line := range lines {
		cells := strings.Split(line, ",")
		sides := "," + cells[2]
		if debit, isDebit := strings.CutPrefix(cells[2], "-"); isDebit {
			sides = debit + ","
		}
		text += "2026-" + cells[0] + "," + cells[1] + "," + sides + "\n"
	}
	return file{name, accountType, text}
}

func newCheckingFile(lines ...string) file { return newBankFile("Everyday", ledger.Checking, lines...) }
func newSavingsFile(lines ...string) file  { return newBankFile("Reserve", ledger.Savings, lines...) }
func newCardFile(lines ...string) file     { return newBankFile("Blue", ledger.Credit, lines...) }

func newVenmoFile(lines ...string) file {
	return file{"Pocket", ledger.Cash, "ID,Datetime,Type,Status,Note,From,To,Amount (total),Amount (fee),Funding Source,Destination\n" + strings.Join(lines, "\n")}
}

func newPayPalFile(lines ...string) file {
	return file{"Pocket", ledger.Cash, "Date,Time,TimeZone,Name,Type,Status,Currency,Gross,Fee,Net,Transaction ID\n" + strings.Join(lines, "\n")}
}

const fundedVenmoPayment = "81001,2026-03-02T18:00:00,Payment,Complete,lunch,Me,Kai Roe,- $75.00,,Example Bank *1234,"

func importFile(u *apptest.User, f file) importer.Report {
	t := u.Server.T
	t.Helper()
	report, err := u.Server.Importer.Import(t.Context(), importer.Request{
		Viewer: ledger.Owner(u.ID), Data: []byte(f.text),
		Options: importer.Options{Account: f.name, Type: f.accountType, ParseOptions: statement.ParseOptions{Sign: statement.Keep}},
	})
	require.NoError(t, err)
	return report
}

func listRows(u *apptest.User) (rows []*ledger.Transaction) {
	u.Read(func(v *ledger.View) (err error) {
		rows, err = v.ListTransactions(ledger.Filter{}, 0)
		return err
	})
	return rows
}

// findRow returns the newest row whose description contains text.
func findRow(u *apptest.User, text string) *ledger.Transaction {
	rows := listRows(u)
	index := slices.IndexFunc(rows, func(row *ledger.Transaction) bool { return strings.Contains(row.Description, text) })
	require.GreaterOrEqual(u.Server.T, index, 0, text)
	return rows[index]
}

// outcome summarizes a ledger. Amounts are in minor units of any currency.
type outcome struct {
	income, expense      int64
	pairCount, itemCount int
}

func getOutcome(u *apptest.User) (actual outcome) {
	for _, row := range listRows(u) {
		actual.income += computeTotals(row).income
		actual.expense += computeTotals(row).expense
		if row.Pair.ID > row.ID {
			actual.pairCount++
		}
	}
	u.Read(func(v *ledger.View) error {
		items, err := u.Server.Reviews.ListItems(v, api.AllScopes, "possible_transfer")
		actual.itemCount = len(items)
		return err
	})
	return actual
}

func TestPairRows_GivesTheSameTotalsInEitherOrder(t *testing.T) {
	s := apptest.Start(t)
	for name, c := range map[string]struct {
		files    []file
		expected outcome
	}{
		"card bill with no known word": {
			[]file{newCheckingFile("03-03,QUUXBANK 3700 BP,-310.00"), newCardFile("03-04,PAYMENT RECEIVED - THANK YOU,310.00")}, outcome{pairCount: 1},
		},
		"transfer and a plain deposit": {
			[]file{newCheckingFile("03-03,TRANSFER TO SAVINGS,-50.00"), newSavingsFile("03-04,DEPOSIT,50.00")}, outcome{pairCount: 1},
		},
		"the holder's name on both sides": {
			[]file{newCheckingFile("03-03,TRANSFER A QUILL,-50.00"), newSavingsFile("03-04,TFR A QUILL,50.00")}, outcome{pairCount: 1},
		},
		"a series in an unknown language": {
			[]file{
				newCheckingFile("01-03,ATUTALAS,-50.00", "02-03,ATUTALAS,-80.00", "03-03,ATUTALAS,-120.00"),
				newSavingsFile("01-04,JOVAIRAS,50.00", "02-04,JOVAIRAS,80.00", "03-04,JOVAIRAS,120.00"),
			}, outcome{pairCount: 3},
		},
		"a bill that someone repays": {
			[]file{
				newCheckingFile("01-03,COMCAST,-51.10", "02-03,COMCAST,-82.20", "03-03,COMCAST,-63.30"),
				newSavingsFile("01-04,K ROE,51.10", "02-04,K ROE,82.20", "03-04,K ROE,63.30"),
			}, outcome{196_60, 196_60, 0, 1},
		},
		"counterparty account": {
			[]file{
				{"First", ledger.Checking, "Account Number,Date,Amount,Counterparty Account,Description\nNL91ABNA0417164300,2026-03-03,-600.00,NL39RABO0300065264,Storting\n" +
					"NL91ABNA0417164300,2026-04-03,-70.00,NL39RABO0300065264,Opzij\nNL91ABNA0417164300,2026-04-05,-9.00,NL20INGB0001234567,Kiosk\n"},
				{"Second", ledger.Savings, "Account Number,Date,Amount,Counterparty Account,Description\nNL39RABO0300065264,2026-03-03,600.00,NL91ABNA0417164300,Bij\n" +
					"NL39RABO0300065264,2026-03-05,-1.00,NL20INGB0001234567,Kiosk\n"},
			}, outcome{expense: 10_00, pairCount: 1},
		},
		"two currencies with a quoted amount": {
			[]file{
				{"Everyday", ledger.Checking, "Date,Description,Amount,Currency\n2026-03-03,INTL TRANSFER EUR 460.00,-500.00,USD\n"},
				{"Abroad", ledger.Checking, "Date,Description,Amount,Currency\n2026-03-04,INCOMING TRANSFER,460.00,EUR\n2026-03-05,LIDL,-4.00,EUR\n"},
			}, outcome{expense: 4_00, pairCount: 1},
		},
		"equal amounts alone": {
			[]file{newCheckingFile("03-03,QUUXCO,-500.00"), newSavingsFile("03-03,DEPOSIT,500.00")}, outcome{500_00, 500_00, 0, 1},
		},
		"payments to and from other people": {
			[]file{newCheckingFile("03-03,TRANSFER TO J SMITH,-200.00"), newSavingsFile("03-03,TRANSFER FROM M JONES,200.00")}, outcome{200_00, 200_00, 0, 1},
		},
		"a repaid purchase": {
			[]file{newCardFile("03-03,KROGER 0412,-84.20"), newCheckingFile("03-04,ZELLE FROM SAM,84.20")}, outcome{income: 84_20, expense: 84_20},
		},
		"too far apart": {
			[]file{newCheckingFile("03-03,TRANSFER TO SAVINGS,-50.00"), newSavingsFile("03-10,DEPOSIT,50.00")}, outcome{income: 50_00, itemCount: 1},
		},
		"two cards match": {
			[]file{newCheckingFile("03-03,CHASE CARD PAYMENT,-50.00"), newCardFile("03-03,PAYMENT,50.00"), newBankFile("Red", ledger.Credit, "03-03,PAYMENT,50.00")}, outcome{itemCount: 1},
		},
		"a later file has the better match": {
			[]file{newSavingsFile("03-03,QUUXCO,-500.00"), newCardFile("03-03,PAYMENT THANK YOU,500.00"), newCheckingFile("03-04,AMEX EPAYMENT,-500.00")},
			outcome{expense: 500_00, pairCount: 1},
		},
		"a loan payment is spending": {
			[]file{newCheckingFile("03-03,AUTO LOAN PMT,-400.00"), newBankFile("Car", ledger.Loan, "03-03,PAYMENT RECEIVED,400.00")}, outcome{expense: 400_00},
		},
		"wallet payment funded by the bank": {
			[]file{newCheckingFile("03-03,VENMO PAYMENT 10400,-75.00"), newVenmoFile(fundedVenmoPayment)}, outcome{expense: 75_00, pairCount: 1},
		},
		"wallet income of the same amount as a payment": {
			[]file{newCheckingFile("03-03,VENMO PAYMENT 10400,-75.00"), newVenmoFile("81002,2026-03-03T18:00:00,Payment,Complete,gift,Kai Roe,Me,+ $75.00,,,Venmo balance")},
			outcome{income: 75_00, expense: 75_00},
		},
		"cash-out with a fee": {
			[]file{newCheckingFile("03-03,VENMO CASHOUT,98.25"), newVenmoFile("81003,2026-03-03T18:00:00,Instant Transfer,Issued,,,,- $100.00,- $1.75,,Visa *9034")},
			outcome{expense: 1_75, pairCount: 1},
		},
		"wallet purchase funded by a card": {
			[]file{newCardFile("03-03,PAYPAL *SPOTIFY,-9.99"), newPayPalFile(
				"2026-03-02,10:00:00,GMT,Spotify,Express Checkout Payment,Completed,USD,-9.99,0.00,-9.99,7AA000001",
				"2026-03-02,10:00:00,GMT,,General Card Deposit,Completed,USD,9.99,0.00,9.99,7AA000002")},
			outcome{expense: 9_99, pairCount: 1},
		},
		"trade in a shop's shares": {
			[]file{{"Stocks", ledger.Investment, "Date,Action,Symbol,Description,Quantity,Price,Commission,Amount\n" +
				"2026-03-03,YOU BOUGHT,COST,COSTCO WHOLESALE,1,900.00,1.00,-901.00\n2026-03-04,DIVIDEND RECEIVED,SBUX,STARBUCKS CORP,,,,12.00\n"}},
			outcome{income: 12_00, expense: 1_00},
		},
		"refund from an unknown shop": {
			[]file{newCheckingFile("03-03,DEBIT CARD PURCHASE OAKUM AND TWINE,-500.00"), newCheckingFile("04-09,DEBIT CARD CREDIT OAKUM AND TWINE,300.00")},
			outcome{expense: 200_00},
		},
		"credit larger than the purchase": {
			[]file{newCheckingFile("03-03,OAKUM AND TWINE,-20.00"), newCheckingFile("04-09,OAKUM AND TWINE,900.00")}, outcome{income: 900_00, expense: 20_00},
		},
	} {
		for range 2 {
			u := s.NewUser()
			for _, f := range c.files {
				importFile(u, f)
			}
			assert.Equal(t, c.expected, getOutcome(u), "%s, starting with %s", name, c.files[0].name)
			slices.Reverse(c.files)
		}
	}
}

func setCategory(u *apptest.User, row *ledger.Transaction, key string) {
	category := u.GetCategory(key)
	u.Write(func(v *ledger.View) error {
		current, err := v.Transaction(row.ID)
		require.NoError(u.Server.T, err)
		current.Category = category
		return v.SaveEdited(current)
	})
}

func TestPairRows_RefundTakesTheCategoryOfItsPurchase(t *testing.T) {
	u := apptest.Start(t).NewUser()
	importFile(u, newCardFile("03-03,TARGET 0021,-40.00"))
	setCategory(u, findRow(u, "TARGET"), "gifts")
	importFile(u, newCardFile("03-20,TARGET 0021 RETURN,40.00"))
	assert.Equal(t, "gifts", findRow(u, "RETURN").Category.SystemKey)
}

func TestPairRows_KeepsChosenAndExcludedCategories(t *testing.T) {
	s := apptest.Start(t)
	wallet := newPayPalFile("2026-03-02,10:00:00,GMT,,General Card Deposit,Completed,USD,9.99,0.00,9.99,7AA000002")
	for name, protect := range map[string]func(*apptest.User, *ledger.Transaction){
		"edited by the user": func(u *apptest.User, row *ledger.Transaction) { setCategory(u, row, "gifts") },
		"edited by a connection": func(u *apptest.User, row *ledger.Transaction) {
			apptest.Call(u.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": u.GetCategory("gifts").ID})
		},
		"excluded": func(u *apptest.User, row *ledger.Transaction) {
			u.NewKeyClient(apptest.WithoutCategories(row.Category.ID))
		},
	} {
		u := s.NewUser()
		importFile(u, newCardFile("03-03,PAYPAL *SPOTIFY,-9.99"))
		protect(u, findRow(u, "SPOTIFY"))
		expected := findRow(u, "SPOTIFY")
		importFile(u, wallet)
		assert.Equal(t, expected.Version, findRow(u, "SPOTIFY").Version, name)
	}
}

func TestUndo_RestoresTheRowThatFundedAWallet(t *testing.T) {
	u := apptest.Start(t).NewUser()
	importFile(u, newCheckingFile("03-03,VENMO PAYMENT 10400,-75.00"))
	report := importFile(u, newVenmoFile(fundedVenmoPayment))
	require.True(t, findRow(u, "VENMO PAYMENT").IsTransfer())
	_, err := u.Server.Importer.Undo(t.Context(), u.ID, report.ID)
	require.NoError(t, err)
	assert.Equal(t, outcome{expense: 75_00}, getOutcome(u))
}

func TestReviewSource_GroupsLinksAndLearnsFromTheUser(t *testing.T) {
	u := apptest.Start(t).NewUser()
	importFile(u, newCheckingFile("01-03,ATUTALAS,-50.00", "02-03,ATUTALAS,-50.00"))
	importFile(u, newSavingsFile("01-04,JOVAIRAS,50.00", "02-04,JOVAIRAS,50.00"))
	list := func(c *apptest.Client) []api.ReviewItem {
		return apptest.Call(c, api.ListReviewItems, apptest.Args{"kind": "possible_transfer"}).Data
	}
	assert.Empty(t, list(u.NewKeyClient(apptest.WithoutAccounts(findRow(u, "JOVAIRAS").Account.ID))))
	items := list(u.NewKeyClient())
	require.Len(t, items, 1)
	assert.Equal(t, 4, items[0].TransactionCount)

	u.Write(func(v *ledger.View) error { return u.Server.Reviews.Resolve(v, api.AllScopes, items[0].ID, "transfer") })
	assert.Equal(t, outcome{pairCount: 2}, getOutcome(u))
	importFile(u, newCheckingFile("03-03,ATUTALAS,-70.00"))
	importFile(u, newSavingsFile("03-04,JOVAIRAS,70.00"))
	assert.Equal(t, outcome{pairCount: 3}, getOutcome(u))
}

func TestDashboard_OffersTheCandidatesOfAMarkedTransfer(t *testing.T) {
	u := apptest.Start(t).NewUser()
	importFile(u, newCheckingFile("04-03,KIMENO,-80.00"))
	importFile(u, newSavingsFile("04-03,ELSO,80.00", "04-04,MASODIK,80.00"))
	marked := u.SignIn().Get("/transactions/" + findRow(u, "KIMENO").ID).Press("Mark as a transfer")
	assert.Equal(t, outcome{income: 160_00, itemCount: 1}, getOutcome(u))
	marked.Press("Pair with this")
	assert.Equal(t, findRow(u, "ELSO").ID, findRow(u, "KIMENO").Pair.ID)
}

func TestSetTransfer_PairsOneClearSideOrOffersCandidates(t *testing.T) {
	u := apptest.Start(t).NewUser()
	importFile(u, newCheckingFile("03-03,ATUTALAS,-50.00", "04-03,KIMENO,-80.00"))
	importFile(u, newSavingsFile("03-04,JOVAIRAS,50.00", "04-03,ELSO,80.00", "04-04,MASODIK,80.00"))
	c := u.NewKeyClient()

	marked := apptest.Call(c, api.SetTransfer, apptest.Args{"id": findRow(u, "ATUTALAS").ID}).Data
	assert.Equal(t, findRow(u, "JOVAIRAS").ID, marked.Transaction.TransferPairID)

	id := findRow(u, "KIMENO").ID
	marked = apptest.Call(c, api.SetTransfer, apptest.Args{"id": id}).Data
	assert.Empty(t, marked.Transaction.TransferPairID)
	require.Len(t, marked.Candidates, 2)
	apptest.Call(c, api.SetTransfer, apptest.Args{"id": id, "counterpart_id": marked.Candidates[1].ID})
	assert.Equal(t, outcome{income: 80_00, pairCount: 2}, getOutcome(u))

	apptest.Call(c, api.SetTransfer, apptest.Args{"id": id, "clear": true})
	assert.Equal(t, outcome{income: 160_00, expense: 80_00, pairCount: 1, itemCount: 1}, getOutcome(u))
}
