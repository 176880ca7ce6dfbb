package importer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_SecondFileMatchesExistingRows(t *testing.T) {
	s := apptest.Start(t)
	cases := []struct {
		name, first, second string
		want                api.ImportCounts
	}{
		{"twins, imported again",
			buildCSV("03-01|METRO FARE|-2.90", "03-01|METRO FARE|-2.90"), buildCSV("03-01|METRO FARE|-2.90", "03-01|METRO FARE|-2.90"),
			api.ImportCounts{Duplicates: 2}},
		{"a twin that came later in the day",
			buildCSV("03-01|METRO FARE|-2.90"), buildCSV("03-01|METRO FARE|-2.90", "03-01|METRO FARE|-2.90"),
			api.ImportCounts{Added: 1, Duplicates: 1}},
		{"the next day's fare",
			buildCSV("03-01|METRO FARE|-2.90|1"), buildCSV("03-02|METRO FARE|-2.90|1"),
			api.ImportCounts{Added: 1}},
		{"the next day's fare in another format",
			buildCSV("02-29|METRO FARE|-2.90", "03-01|METRO FARE|-2.90"), buildOFX("1", "03-02|METRO FARE|-2.90", "03-03|METRO FARE|-2.90"),
			api.ImportCounts{Added: 2}},
		{"the same price at another shop in the same town",
			buildCSV("03-01|POS PURCHASE BLUE BAKERY NEW YORK NY|-5.00"), buildCSV("03-01|POS PURCHASE CORNER BOOKS NEW YORK NY|-5.00"),
			api.ImportCounts{Added: 1}},
		{"the same price at another shop, in another format",
			buildCSV("03-01|BLUE BAKERY|-5.00"), buildOFX("1", "03-01|CORNER BOOKS|-5.00"),
			api.ImportCounts{Added: 1}},
		{"the bank changed its ids",
			buildOFX("1", "03-01|BAKERY|-5.00|A0001", "03-02|BOOKS|-9.00|A0002"), buildOFX("1", "03-01|BAKERY|-5.00|B7777", "03-02|BOOKS|-9.00|A0001"),
			api.ImportCounts{Duplicates: 2}},
		{"the bank reuses an id",
			buildOFX("1", "03-01|BAKERY|-5.00|A0001"), buildOFX("1", "03-02|BOOKS|-9.00|A0001", "03-03|BAKERY|5.00|A0001"),
			api.ImportCounts{Added: 2}},
		{"the bank changed its text",
			buildOFX("1", "03-01|CARD 4471|-5.00|A0001"), buildOFX("1", "03-01|BAKERY|-5.00|A0001"),
			api.ImportCounts{Duplicates: 1}},
		{"another format, with longer text and posting dates",
			buildCSV("03-01|Blue Bakery|-5.00", "03-04|Corner Books|-9.00", "03-08|Acme payroll|900.00"),
			buildOFX("1", "03-04|SQ *BLUE BAKERY 0042 OAKLAND CA|-5.00", "03-06|CORNER BOOKS #12|-9.00", "03-08|ACME PAYROLL PPD|900.00", "03-09|TAXI|-5.00"),
			api.ImportCounts{Added: 1, Duplicates: 3}},
		{"another format, with nothing in common but dates and amounts",
			buildCSV("03-01|Bread|-5.00", "03-04|Novel|-9.00"), buildOFX("1", "03-01|SQ 0042 OAKLAND|-5.00", "03-04|CB RETAIL|-9.00"),
			api.ImportCounts{Duplicates: 2}},
		{"a week of fares that another format dates two days later",
			buildCSV("03-04|FARE|-2.90", "03-05|FARE|-2.90", "03-06|FARE|-2.90", "03-07|FARE|-2.90", "03-08|FARE|-2.90"),
			buildOFX("1", "03-01|RENT|-900.00", "03-06|FARE|-2.90", "03-07|FARE|-2.90", "03-08|FARE|-2.90", "03-09|FARE|-2.90", "03-10|FARE|-2.90"),
			api.ImportCounts{Added: 1, Duplicates: 5}},
		{"a card number in the text",
			buildCSV("03-01|4242 4242 4242 4242|-5.00"), buildCSV("03-01|4242 4242 4242 4242|-5.00"),
			api.ImportCounts{Duplicates: 1}},
		{"pending, again",
			buildCSV("03-01|DINER|-20.00||Pending"), buildCSV("03-01|DINER|-20.00||Pending"),
			api.ImportCounts{Duplicates: 1}},
		{"pending, then posted with a tip",
			buildCSV("03-01|TST* DINER|-20.00||Pending"), buildCSV("03-04|DINER OAKLAND|-24.00"),
			api.ImportCounts{Updated: 1}},
		{"pending, then the same amount elsewhere",
			buildCSV("03-01|DINER|-20.00||Pending"), buildCSV("03-02|GARAGE|-20.00"),
			api.ImportCounts{Added: 1}},
		{"still pending, beside another visit that posted",
			buildCSV("03-01|DINER|-20.00||Pending"), buildCSV("03-01|DINER|-20.00", "03-01|DINER|-20.00||Pending"),
			api.ImportCounts{Added: 1, Duplicates: 1}},
		{"posted, then an older file where it was pending",
			buildCSV("03-04|DINER|-24.00"), buildCSV("03-01|DINER|-20.00||Pending"),
			api.ImportCounts{Duplicates: 1}},
		{"yesterday's fare posted, today's pending",
			buildCSV("03-01|METRO FARE|-2.90"), buildCSV("03-02|METRO FARE|-2.90||Pending"),
			api.ImportCounts{Added: 1}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			first := o.importInto("Main", c.first)
			assert.Equal(t, c.want, o.importInto("Main", c.second).ImportCounts)
			assert.Len(t, o.formatRows(), first.Added+c.want.Added)
			assert.Zero(t, o.importInto("Main", c.second).Added, "a third import")
		})
	}
}

func TestImport_PostingPreservesEdits(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-01|DINER|-20.00||Pending"))
	id := o.listTransactions()[0].ID
	gifts := o.GetCategory("gifts")
	apptest.Call(o.NewKeyClient(), api.UpdateTransaction, apptest.Args{"id": id, "expected_version": 1, "merchant": "Birthday", "memo": "cake", "category_id": gifts.ID})

	posting := o.importInto("Main", buildCSV("03-04|DINER OAKLAND|-24.00"))
	assert.Equal(t, []string{"03-04|DINER OAKLAND|-24.00"}, o.formatRows())
	got := o.listTransactions()[0]
	assert.Equal(t, []string{id, "Birthday", "cake", gifts.ID}, []string{got.ID, got.Merchant, got.Memo, got.Category.ID})

	o.undoImport(posting)
	assert.Equal(t, []string{"03-01|DINER|-20.00||pending"}, o.formatRows())
	assert.Equal(t, "Birthday", o.listTransactions()[0].Merchant)
}

func TestImport_MatchesEditedAndManualRows(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	file := buildCSV("03-01|BAKERY|-5.00")
	o.importInto("Main", file)
	key := o.NewKeyClient()
	row := o.listTransactions()[0]
	apptest.Call(key, api.UpdateTransaction, apptest.Args{"id": row.ID, "expected_version": 1, "date": "2023-01-01", "amount": "-1", "description": "x"})
	assert.Equal(t, api.ImportCounts{Duplicates: 1}, o.importInto("Main", file).ImportCounts)

	apptest.Call(key, api.CreateTransaction, apptest.Args{"account_id": row.Account.ID, "date": "2024-04-01", "amount": "-9.00", "merchant": "Corner Books"})
	assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 1}, o.importInto("Main", buildCSV("04-01|GARAGE|-9.00", "04-03|CORNER BOOKS 12|-9.00")).ImportCounts)
	assert.Equal(t, api.ImportCounts{Added: 1}, o.importInto("Main", buildCSV("04-04|CORNER BOOKS 12|-9.00")).ImportCounts, "a typed row stands for one of the bank's")
}

func TestImportFeed_MatchesUpdatesAndRemovesRows(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|Books|-9.00"))

	counts := o.importFeed(account, "03-02|BAKERY 42|-5.00|t-0001", "03-04|BOOKS|-9.00|t-0002", "03-05|FUEL STOP|-1.00|p-0001|pending", "03-05|HOTEL|-100.00|p-0002|pending")
	assert.Equal(t, api.ImportCounts{Added: 2, Duplicates: 2}, counts)

	assert.Equal(t, api.ImportCounts{Duplicates: 1, Updated: 2}, o.importFeed(account, "03-04|BOOKS|-9.00|t-0002", "03-07|FUEL STOP 19|-41.00|t-0003"))
	assert.Equal(t, []string{"03-01|Bakery|-5.00", "03-04|Books|-9.00", "03-07|FUEL STOP 19|-41.00"}, o.formatRows(), "the hotel's hold was released")

	assert.Equal(t, api.ImportCounts{Updated: 1}, o.importFeed(account, "03-07|FUEL STOP 19|-40.00|t-0003"), "a correction")
	assert.Len(t, o.formatRows(), 3)

	o.importInto("Main", buildCSV("06-10|Garage|-80.00"))
	assert.Equal(t, api.ImportCounts{Duplicates: 1}, o.importFeed(account, "06-12|GARAGE 7|-80.00|t-0004"), "a file's last row, first in the feed's window")
}

func TestImport_MatchesPendingRowAmongManyRowsOfOneDay(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV(append(slices.Repeat([]string{"03-01|STAMPS|-1.00"}, 70), "03-01|DINER|-20.00||Pending")...))
	assert.Equal(t, api.ImportCounts{Updated: 1}, o.importInto("Main", buildCSV("03-04|DINER|-24.00")).ImportCounts)
}
