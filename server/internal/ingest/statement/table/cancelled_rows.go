package table

import "github.com/finfence/finfence/server/internal/ingest/statement"

// cancelledRow is a row that moved no money, so it is no evidence for the table's signs or balances.
type cancelledRow struct {
	statement.Row
	account   *statement.Account // a template
	direction int8
}

// readCancelledRow skips rec, and retains row in r.cancelled if it has a valid amount.
func (r *reader) readCancelledRow(rec Record, row statement.Row) error {
	meta := rowMetadata{direction: r.classifyCell(rec.GetCell(r.flag)).flagDirection}
	if currency, err := r.readMoney(rec, &row, &meta); err == nil && !meta.noAmount {
		r.cancelled = append(r.cancelled, cancelledRow{row, r.identifyAccount(rec, currency), meta.direction})
	}
	return r.file.SkipLine(rec.Line)
}

// addCancelledRows signs the cancelled rows like the others, and adds them to their accounts.
func (r *reader) addCancelledRows() error {
	for _, row := range r.cancelled {
		if row.account.Currency == "" && len(r.file.Accounts) > 0 {
			row.account.Currency = r.file.Accounts[0].Currency
		}
		account, err := r.file.FindOrAddAccount(*row.account)
		if err != nil {
			return err
		}
		if row.direction != 0 {
			row.Amount = row.Amount.Abs() * statement.Amount(row.direction)
		} else if r.file.ResolvedOptions.Sign == statement.Invert {
			row.Invert()
		}
		account.Cancelled = append(account.Cancelled, row.Row)
	}
	return nil
}
