package importer

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/server/internal/platform/database"
)

// rowsPerWrite keeps each transaction short enough that other writes barely wait.
const rowsPerWrite = 4000

// prepare stages the accounts and categories that the rows need.
func (p *plan) prepare(v *ledger.View) (err error) {
	for _, accountPlan := range p.accountPlans {
		if !accountPlan.isNew {
			continue
		}
		requested := *accountPlan.account
		requested.ExternalID = accountPlan.externalID
		requested.Mask = accountPlan.mask
		requested.Institution = accountPlan.Institution
		if accountPlan.account, err = v.Metadata.CreateAccount(requested); err != nil {
			return err
		}
		p.reversal.Accounts = append(p.reversal.Accounts, accountPlan.account.ID)
	}
	if p.classifier, err = categorize.Load(v); err != nil {
		return err
	}
	p.systemCategories = transfer.LoadSystemCategories(v)
	return p.prepareCategories(v)
}

// newRow is a row to add, with the plan of its account.
type newRow struct {
	*statement.Row
	accountPlan *accountPlan
}

// listNewRows returns the rows to add, oldest first. That is the order of the ledger's table, and it preserves the bank's order
// within a day.
func (p *plan) listNewRows() []newRow {
	rows := make([]newRow, 0, p.sumCounts().Added)
	for _, accountPlan := range p.accountPlans {
		start := len(rows)
		for i, action := range accountPlan.actions {
			if action == actionAdd {
				rows = append(rows, newRow{&accountPlan.Rows[i], accountPlan})
			}
		}
		if own := rows[start:]; len(own) > 0 && own[0].Date > own[len(own)-1].Date {
			slices.Reverse(own)
		}
	}
	slices.SortStableFunc(rows, func(a, b newRow) int { return cmp.Compare(a.Date, b.Date) })
	return rows
}

// stagedWrite runs fn in one short transaction of a batch, and counts its rows as done.
type stagedWrite func(rows int, fn func(*ledger.View) error) error

func (p *plan) stageRows(write stagedWrite) error {
	rows := p.listNewRows()
	// The next chunk is classified while this one is written.
	chunks := make(chan []*ledger.Transaction, 1)
	stop := make(chan struct{})
	defer close(stop)
	go func() {
		defer close(chunks)
		for chunk := range slices.Chunk(rows, rowsPerWrite) {
			transactions := make([]*ledger.Transaction, len(chunk))
			for i, row := range chunk {
				transactions[i] = p.buildTransaction(row)
				transactions[i].ID = cmp.Or(row.accountPlan.reservedIDs[row.Row], database.NewID())
			}
			select {
			case chunks <- transactions:
			case <-stop:
				return
			}
		}
	}()
	for transactions := range chunks {
		if err := write(len(transactions), func(v *ledger.View) error { return v.Insert(transactions...) }); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) buildTransaction(row newRow) *ledger.Transaction {
	detail := row.Details()
	t := &ledger.Transaction{
		Account: row.accountPlan.account, Date: row.Date, Amount: row.accountPlan.toMinorUnits(row.Amount), Description: row.Description, Memo: detail.Notes,
		CheckNumber: detail.CheckNumber, Pending: row.Pending, Source: p.source, ExternalID: row.BankID,
	}
	t.Evidence = p.buildEvidence(row)
	decision := p.classifier.Decide(categorize.Row{
		Payee: detail.Merchant, Description: row.Description, BankCategory: detail.Category.Name, MCC: detail.MCC, Amount: t.Amount,
		Account: t.Account.Type, Currency: t.Account.Currency,
	})
	t.Merchant = decision.Merchant
	t.Category = decision.Category
	if p.isFromApp {
		t.Merchant = cmp.Or(detail.Merchant, t.Merchant)
	}
	if fileCategory := p.getFileCategory(detail.Category); fileCategory != nil && (p.isFromApp || !row.Type.IsInternal()) {
		t.Category = fileCategory
	} else if len(detail.Splits) == 0 {
		p.systemCategories.ApplyEvidence(t, row.Type, decision.Source)
	}
	for _, tag := range detail.Tags[:min(len(detail.Tags), ledger.MaxTags)] {
		t.Tags = append(t.Tags, truncate(tag, ledger.MaxTagLength))
	}
	for _, split := range detail.Splits {
		t.Category = nil
		t.Splits = append(t.Splits, ledger.SplitLine{Amount: row.accountPlan.toMinorUnits(split.Amount), Category: p.getFileCategory(split.Category), Memo: split.Notes})
	}
	if inherited, exists := row.accountPlan.inheritances[row.Row]; exists {
		p.loader.editedHolds[inherited.Hold.ID].passTo(t, inherited.Scope)
	}
	return t
}

func (p *plan) buildSourceRecord(batchNum int64, id string, row newRow) sourceRecord {
	return sourceRecord{id, batchNum, p.source, row.Date, row.accountPlan.toMinorUnits(row.Amount), row.Description, row.BankID, row.Pending}
}

// stageSourceRecords stores the incoming values of the matched rows. Like staged rows, they take effect when the batch is
// published.
func (p *plan) stageSourceRecords(batchNum int64, write stagedWrite) error {
	for _, accountPlan := range p.accountPlans {
		for shifts := range slices.Chunk(accountPlan.dateShifts, rowsPerWrite) {
			if err := write(0, func(v *ledger.View) error { return reconcile.SaveDateShifts(v, accountPlan.account, batchNum, shifts) }); err != nil {
				return err
			}
		}
		slices.SortFunc(accountPlan.matches, func(a, b rowMatch) int { return bytes.Compare(a.existingID[:], b.existingID[:]) }) // the table's order
		for matches := range slices.Chunk(accountPlan.matches, rowsPerWrite) {
			records := make([]sourceRecord, len(matches))
			for i, match := range matches {
				records[i] = p.buildSourceRecord(batchNum, match.existingID.String(), newRow{&accountPlan.Rows[match.index], accountPlan})
			}
			if err := write(len(records), func(v *ledger.View) error { return saveSourceRecords(v, records) }); err != nil {
				return err
			}
		}
	}
	return nil
}
