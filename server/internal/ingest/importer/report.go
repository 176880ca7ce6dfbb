package importer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// SampleRow is a row of a preview.
type SampleRow struct {
	Date        money.Date
	Description string
	Amount      api.Money
	IsNew       bool
}

func (p *plan) buildReport(file *statement.File) Report {
	report := Report{Import: api.Import{
		Format: string(file.Format), ImportCounts: p.sumCounts(), FirstDate: p.first, LastDate: p.last, Accounts: []api.ImportedAccount{},
		Skipped: len(file.Skipped), SkippedLines: file.Skipped[:min(len(file.Skipped), maxReportedLines)],
	}}
	var possibleDuplicateLines []int
	for _, accountPlan := range p.accountPlans {
		account := accountPlan.account
		for _, inherited := range accountPlan.inheritances {
			if inherited.Scope == dedupe.InheritExclusion {
				report.PossibleExcludedPostings++
			}
		}
		for _, pair := range accountPlan.possibleDuplicates {
			possibleDuplicateLines = append(possibleDuplicateLines, int(accountPlan.Rows[pair.Index].Line))
		}
		report.Accounts = append(report.Accounts, api.ImportedAccount{
			AccountID: account.ID, Name: account.Name, Type: string(account.Type), IsNew: accountPlan.isNew,
			ImportCounts: accountPlan.counts, Net: api.NewMoney(accountPlan.net, account.Currency),
		})
		for i, row := range accountPlan.Rows[:min(len(accountPlan.Rows), maxSampleRows-len(report.Sample))] {
			amount := api.NewMoney(accountPlan.toMinorUnits(row.Amount), account.Currency)
			report.Sample = append(report.Sample, SampleRow{row.Date, money.MaskIBANsAndCards(row.Description), amount, accountPlan.actions[i] == actionAdd})
		}
	}
	slices.Sort(possibleDuplicateLines)
	report.PossibleDuplicates = len(possibleDuplicateLines)
	report.PossibleDuplicateLines = possibleDuplicateLines[:min(len(possibleDuplicateLines), maxReportedLines)]
	return report
}
