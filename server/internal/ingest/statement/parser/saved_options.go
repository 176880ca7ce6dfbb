package parser

import (
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/polarity"
)

// minContradictingRows is the number of outflows that a month of refunds alone does not explain.
const minContradictingRows = 3

// CheckSavedSign returns an AmbiguityError if the rows of file, which was parsed with no sign option, contradict a
// saved sign that would invert them. A few rows with no telling description do not: a card's month with one refund
// looks like any bank statement.
func CheckSavedSign(file *statement.File, saved statement.Sign) error {
	isInverted := file.ResolvedOptions.Sign == statement.Invert
	if saved == "" || isInverted == (saved == statement.Invert) {
		return nil
	}
	var sample []statement.Row
	for _, account := range file.Accounts {
		sample = append(sample, account.Rows[:min(len(account.Rows), polarity.SampleSize-len(sample))]...)
	}
	var texts polarity.Votes
	outflowCount := 0
	for i, row := range sample {
		folded := keyword.Fold(row.Description)
		if polarity.CardPaymentTexts.Match(folded) {
			texts.Add(1, row.Amount)
		} else {
			texts.Add(polarity.InferDirection(folded), row.Amount)
		}
		if row.Amount < 0 {
			outflowCount++
		}
		if isInverted { // the question quotes the amounts as written
			sample[i].Amount = -row.Amount
		}
	}
	if texts.Keep <= texts.Invert && (outflowCount < minContradictingRows || 3*outflowCount <= 2*len(sample)) {
		return nil
	}
	question := polarity.NewAmbiguityError(sample)
	question.Cause = "the account's earlier files were read with the opposite sign, so " + question.Cause
	return question
}
