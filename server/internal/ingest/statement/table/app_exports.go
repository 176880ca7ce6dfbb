package table

import (
	"regexp"
	"strconv"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// Budgeting apps export a split as one row per split line, marked in its notes: YNAB with "Split (1/2)" or "(Split
// 1/2)", and Actual with "(SPLIT 1 OF 2)" below an empty parent marked "(SPLIT INTO 2)".
var (
	splitLineMarker   = regexp.MustCompile(`^(?i)\(?split \(?(\d+)(?:/| of )(\d+)\)\s*`)
	splitParentMarker = regexp.MustCompile(`^\(SPLIT INTO \d+\)\s*`)
)

// markTransfers marks Actual's transfers, which have no category and another account's name as their payee.
func markTransfers(accounts []*statement.Account) {
	names := map[string]bool{}
	for _, account := range accounts {
		names[account.Name] = account.Name != ""
	}
	for _, account := range accounts {
		for i, row := range account.Rows {
			if d := row.Details(); names[d.Merchant] && d.Merchant != account.Name && d.Category == (statement.Category{}) && d.Splits == nil {
				d.Category.Transfer = true
				account.Rows[i].SetDetail(d)
			}
		}
	}
}

// mergeSplitLines merges each complete sequence of split lines into one row. An incomplete sequence, as in a filtered
// export, remains separate rows.
func mergeSplitLines(rows []statement.Row) []statement.Row {
	gathered := rows[:0]
	for position := 0; position < len(rows); {
		row := rows[position]
		notes := rows[position].Details().Notes
		isParent := row.Amount == 0 && splitParentMarker.MatchString(notes)
		if isParent {
			position++
		}
		run := findSplitLines(rows[position:])
		switch {
		case len(run) > 0:
			detail := statement.Detail{Merchant: row.Details().Merchant, Tags: row.Detail.Tags}
			if isParent {
				detail.Notes = splitParentMarker.ReplaceAllString(notes, "")
			}
			row.Amount = 0
			for _, splitLine := range run {
				row.Amount += splitLine.Amount
				detail.Splits = append(detail.Splits, statement.Split{
					Amount: splitLine.Amount, Category: splitLine.Detail.Category, Notes: splitLineMarker.ReplaceAllString(splitLine.Detail.Notes, ""),
				})
			}
			row.Detail = &detail
			position += len(run)
		case isParent:
			continue
		default:
			position++
		}
		gathered = append(gathered, row)
	}
	return gathered
}

// findSplitLines returns the lines of one complete split at the start of rows, or nil.
func findSplitLines(rows []statement.Row) []statement.Row {
	seen := map[string]bool{}
	for i, row := range rows[:min(len(rows), statement.MaxSplits)] {
		mark := splitLineMarker.FindStringSubmatch(row.Details().Notes)
		if mark == nil || seen[mark[1]] || row.Date != rows[0].Date {
			return nil
		}
		seen[mark[1]] = true
		if mark[2] == strconv.Itoa(i+1) {
			return rows[:i+1]
		}
	}
	return nil
}
