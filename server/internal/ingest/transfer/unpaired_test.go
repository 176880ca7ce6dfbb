package transfer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestReviewSource_AsksAboutUnpairedTransfersByCounterparty(t *testing.T) {
	u := apptest.Start(t).NewUser()
	c := u.NewKeyClient()
	importRows := func(lines string) {
		importFile(u, file{"Everyday", ledger.Checking, "Details,Posting Date,Description,Amount,Type\n" + lines})
	}
	listItems := func() []api.ReviewItem {
		return apptest.Call(c, api.ListReviewItems, apptest.Args{"kind": "possible_transfer"}).Data
	}
	importRows("DEBIT,01/22/2026,Online Transfer to CHK ...5120 JAN RENT transaction#: 880011,-900.00,ACCT_XFER\n" +
		"DEBIT,02/22/2026,Online Transfer to CHK ...5120 FEB RENT transaction#: 880012,-900.00,ACCT_XFER\n" +
		"DEBIT,02/23/2026,Online Transfer to CHK ...6034 transaction#: 880013,-40.00,ACCT_XFER\n")
	items := listItems()
	require.Len(t, items, 2)
	assert.Equal(t, "1800.00", items[0].Amount.Amount)
	assert.Equal(t, 2, items[0].TransactionCount)

	apptest.Call(c, api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "not_transfer"})
	apptest.Call(c, api.ResolveReviewItem, apptest.Args{"id": items[1].ID, "resolution": "transfer"})
	assert.Equal(t, outcome{expense: 1800_00}, getOutcome(u))

	importRows("DEBIT,03/22/2026,Online Transfer to CHK ...5120 MAR RENT transaction#: 880014,-900.00,ACCT_XFER\n" +
		"DEBIT,03/23/2026,Online Transfer to CHK ...6034 transaction#: 880015,-45.00,ACCT_XFER\n")
	items = listItems()
	require.Len(t, items, 1, "only the rejected counterparty is asked about again")
	assert.Equal(t, "900.00", items[0].Amount.Amount)
}

func TestReviewSource_ListsOnlyTransfersGuessedFromText(t *testing.T) {
	s := apptest.Start(t)
	for name, c := range map[string]struct {
		file              file
		expectedItemCount int
	}{
		"references and dates vary": {newCheckingFile("01-03,TRANSFER TO SAVINGS 01/03 REF A7K2Q,-50.00", "02-03,TRANSFER TO SAVINGS 02/03 REF B9Z4M,-60.00"), 1},
		"two account numbers": {newCheckingFile("01-03,TRANSFER TO SAVINGS 5120,-50.00", "02-03,TRANSFER TO SAVINGS 5120,-50.00",
			"01-09,TRANSFER TO SAVINGS 6034,-70.00", "02-09,TRANSFER TO SAVINGS 6034,-70.00"), 2},
		"an inflow":              {newCheckingFile("01-03,TRANSFER FROM SAVINGS,50.00"), 1},
		"a bill of another card": {newCheckingFile("01-03,AMEX EPAYMENT,-50.00"), 1},
		"a payment into a card":  {newCardFile("01-03,PAYMENT THANK YOU,50.00"), 0},
		"a stated cash-out":      {newVenmoFile("81003,2026-03-03T18:00:00,Instant Transfer,Issued,,,,- $100.00,,,Visa *9034"), 0},
	} {
		u := s.NewUser()
		importFile(u, c.file)
		assert.Equal(t, outcome{itemCount: c.expectedItemCount}, getOutcome(u), name)
	}
}
