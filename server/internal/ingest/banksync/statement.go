package banksync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Error codes of a feed, in addition to those that its server reports.
const (
	codeMissing        simplefin.Code = "missing"
	codeUnreadable     simplefin.Code = "unreadable"
	codeImportRejected simplefin.Code = "import_refused"
)

// importAccount imports the rows of feed. Invalid rows set feed.SyncError and leave the account unchanged.
func (r *syncRun) importAccount(ctx context.Context, feed *Feed, w window, isComplete bool) error {
	account, err := r.buildStatement(feed, w, isComplete)
	if err != nil {
		feed.SyncError = SyncError{codeUnreadable, "Nothing was taken from the bank's reply, because " + err.Error() + "."}
		return nil
	}
	// Only a complete list of the latest rows shows that a pending row was cancelled.
	rows := importer.Feed{AccountID: *feed.AccountID, Statement: account, From: w.first, To: cmp.Or(w.last, money.DateOf(r.now))}
	rows.IsComplete = isComplete && feed.remoteAccount.Transactions != nil
	rows.ListsAllPending = rows.IsComplete && w.isLatest()
	// An older pending row may have posted on a day that has not been fetched.
	if _, gap := feed.findGapBefore(w); gap {
		rows.PendingFrom = w.first
	} else if feed.CoveredFrom > feed.WantedFrom {
		rows.PendingFrom = feed.CoveredFrom
	}
	_, err = r.Importer.ImportFeed(ctx, r.link.UserID, rows)
	if rejection, ok := errors.AsType[*api.Error](err); ok {
		feed.SyncError = SyncError{codeImportRejected, rejection.Message}
		return nil
	}
	return err
}

func (r *syncRun) buildStatement(feed *Feed, w window, isComplete bool) (*statement.Account, error) {
	remoteAccount := feed.remoteAccount
	currency := feed.Currency
	today := money.DateOf(r.now)
	if sent, _ := money.ParseCurrency(remoteAccount.Currency); sent != currency {
		return nil, fmt.Errorf("the account is no longer in %s", currency)
	}
	parseAmount := func(decimal simplefin.Decimal) (statement.Amount, error) {
		minor, err := currency.Parse(string(decimal))
		return statement.NewAmount(minor, currency), err
	}

	account := &statement.Account{Currency: currency}
	for _, t := range remoteAccount.Transactions {
		row := statement.Row{Date: today, Description: statement.CleanText(t.Description), BankID: statement.CleanText(t.ID), Pending: t.Pending || t.Posted == 0}
		var err error
		if index := cmp.Or(t.Posted, t.TransactedAt); index != 0 {
			if row.Date, err = index.Date(r.now.Location()); err != nil {
				return nil, err
			}
		}
		if row.Amount, err = parseAmount(t.Amount); err != nil {
			return nil, err
		}
		if t.MCC != "" {
			row.Detail = &statement.Detail{MCC: string(t.MCC)}
		}
		if w.isLatest() && (row.Pending || row.Date >= w.first) || !row.Pending && row.Date >= w.first && row.Date <= w.last {
			account.Rows = append(account.Rows, row)
		}
	}

	balance, amountErr := parseAmount(remoteAccount.Balance)
	// A server that failed to read an account may return a zero balance, with an error that does not name the account.
	if !w.isLatest() || feed.hasFailed() || !isComplete && balance == 0 {
		return account, nil
	}
	date, dateErr := remoteAccount.BalanceDate.Date(r.now.Location())
	if remoteAccount.BalanceDate == 0 || dateErr != nil {
		date = today
	}
	account.Balance = &statement.Balance{Date: min(date, today), Amount: balance, IncludesHoldings: true}
	if available, err := parseAmount(remoteAccount.Available); err == nil {
		account.Balance.Available = &available
	}
	return account, amountErr
}
