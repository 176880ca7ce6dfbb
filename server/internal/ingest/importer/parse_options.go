package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// savedOptionsRecord stores the parse options of one account's files with one layout.
type savedOptionsRecord struct {
	UserID    string
	AccountID string `gorm:"primaryKey"`
	Layout    string `gorm:"primaryKey"`
	ImportID  string
	Options   savedOptions `gorm:"embedded"`
}

// savedOptions are the parse options that apply to every file with one layout.
type savedOptions struct {
	DateOrder   statement.DateOrder
	Sign        statement.Sign
	DecimalMark statement.DecimalMark
}

func (savedOptionsRecord) TableName() string { return "import_answers" }

func hashLayout(file *statement.File) string { return secret.Hash(file.Layout) }

// parseFile parses req.Data with the options saved for its account.
func (im *Importer) parseFile(ctx context.Context, req Request) (*statement.File, error) {
	// The account is known only after parsing, so the first parse uses arbitrary answers.
	var questions []*statement.AmbiguityError
	trialOptions := req.ParseOptions
	file, err := parser.Parse(req.Data, trialOptions)
	for question := (*statement.AmbiguityError)(nil); errors.As(err, &question); {
		questions = append(questions, question)
		trialOptions = trialOptions.With(question.Option, question.Choices[0].Value)
		file, err = parser.Parse(req.Data, trialOptions)
	}
	if err != nil {
		return nil, toAPIError(err)
	}
	var saved savedOptionsRecord
	err = im.ledgers.Read(ctx, ledger.Owner(req.Viewer.UserID), func(v *ledger.View) error {
		var ids []string
		for _, source := range file.Accounts {
			if account := im.findAccount(v, file, source, req.Options); account != nil {
				ids = append(ids, account.ID)
			}
		}
		return v.DB.UserQuery().Where("account_id IN ? AND layout = ?", ids, hashLayout(file)).Limit(1).Find(&saved).Error
	})
	if err != nil {
		return nil, err
	}

	savedParseOptions := statement.ParseOptions{DateOrder: saved.Options.DateOrder, Sign: saved.Options.Sign, DecimalMark: saved.Options.DecimalMark}
	if trialOptions.Sign == "" { // the file resolved its own sign
		if err := parser.CheckSavedSign(file, savedParseOptions.Sign); err != nil {
			return nil, err
		}
	}
	options := req.ParseOptions
	options.Sign = cmp.Or(options.Sign, savedParseOptions.Sign)
	for _, question := range questions {
		options = options.With(question.Option, cmp.Or(options.Get(question.Option), savedParseOptions.Get(question.Option)))
		if options.Get(question.Option) == "" || question.Option == statement.OptionSkipLines {
			return nil, question
		}
	}
	trialOptions.Sign = cmp.Or(trialOptions.Sign, file.ResolvedOptions.Sign)
	if options == trialOptions || (len(questions) == 0 && options == req.ParseOptions) {
		return file, nil
	}
	file, err = parser.Parse(req.Data, options)
	return file, toAPIError(err)
}

// saveParseOptions stores the options that file resolved. They belong to the import that first set them, so undoing that import
// deletes them.
func saveParseOptions(v *ledger.View, accountID, importID string, file *statement.File) error {
	var saved savedOptionsRecord
	if err := v.DB.UserQuery().Where("account_id = ? AND layout = ?", accountID, hashLayout(file)).Limit(1).Find(&saved).Error; err != nil {
		return err
	}
	options := savedOptions{
		DateOrder:   cmp.Or(file.ResolvedOptions.DateOrder, saved.Options.DateOrder),
		Sign:        cmp.Or(file.ResolvedOptions.Sign, saved.Options.Sign),
		DecimalMark: cmp.Or(file.ResolvedOptions.DecimalMark, saved.Options.DecimalMark),
	}
	if options == saved.Options {
		return nil
	}
	return v.DB.Tx().Clauses(clause.OnConflict{UpdateAll: true}).Create(&savedOptionsRecord{v.UserID, accountID, hashLayout(file), importID, options}).Error
}

// toAPIError converts a *statement.ParseError to an *api.Error, and returns any other error unchanged.
func toAPIError(err error) error {
	rejection, ok := errors.AsType[*statement.ParseError](err)
	if !ok {
		return err
	}
	code := api.CodeValidation
	if rejection.TooLarge {
		code = api.CodeTooLarge
	}
	failure := api.Errorf(code, "Nothing was imported: %v.", rejection)
	if rejection.Line > 0 {
		return failure.With("line", rejection.Line)
	}
	return failure
}

// FormatQuestion returns the message for question. formatAnswer formats each option and value in the caller's syntax.
func FormatQuestion(question *statement.AmbiguityError, formatAnswer func(hint, value string) string) string {
	var options []string
	for _, choice := range question.Choices {
		options = append(options, fmt.Sprintf("%s if %s", formatAnswer(question.Option, choice.Value), choice.Meaning))
	}
	return fmt.Sprintf("Nothing was imported: %s. Give %s.", question.Cause, strings.Join(options, ", or "))
}
