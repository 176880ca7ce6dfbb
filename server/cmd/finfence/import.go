package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type importCommand struct {
	User           string                `required:"" placeholder:"EMAIL" help:"Whose statements they are."`
	Account        string                `placeholder:"NAME" help:"The account that takes the rows. A new name creates one."`
	Type           ledger.AccountType    `placeholder:"TYPE" help:"A new account's type: checking, savings, cash, credit, loan, investment or other."`
	Currency       string                `placeholder:"CODE" help:"A new account's currency, if the file names none. Default: the user's."`
	Balance        string                `placeholder:"AMOUNT" help:"The account's balance. A debt is negative."`
	AsOf           money.Date            `placeholder:"DATE" help:"The date of the balance, or of positions that have none. Default: today."`
	OpeningBalance string                `placeholder:"AMOUNT" help:"The balance before the first row. The file is rejected unless its rows lead from it to --closing-balance."`
	ClosingBalance string                `placeholder:"AMOUNT" help:"The balance after the last posted row. A debt is negative."`
	DateOrder      statement.DateOrder   `enum:",dmy,mdy,ymd" default:"" placeholder:"dmy|mdy|ymd" help:"How to read 01/02/03, if the file does not show it."`
	Sign           statement.Sign        `enum:",invert,keep" default:"" placeholder:"invert|keep" help:"invert if the file writes spending as positive."`
	DecimalMark    statement.DecimalMark `enum:",point,comma" default:"" placeholder:"point|comma" help:"How to read 1.234, if the file does not show it."`
	SkipLines      string                `placeholder:"N,N" help:"Lines of the file to leave out, if they cannot be read."`
	DryRun         bool                  `help:"Say what would happen, and change nothing."`
	JSON           bool                  `help:"Print one line of JSON for each file."`
	Undo           string                `placeholder:"ID" help:"Take back an earlier import, instead of reading files."`
	Files          []string              `arg:"" optional:"" name:"file" help:"CSV, TSV, xlsx, xls, HTML, OFX, QFX, QIF, CAMT.053 or MT940 files, or zip archives of them. A table may be a broker's positions or a Firefly III export."`
}

func (i importCommand) Run(c *console) error {
	switch {
	case (len(i.Files) == 0) == (i.Undo == ""):
		return errors.New("give the files to import, or --undo with the id of an import")
	case i.Undo != "" && i.DryRun:
		return errors.New("--undo has no dry run")
	case i.SkipLines != "" && len(i.Files) > 1:
		return errors.New("--skip-lines is for one file")
	case i.OpeningBalance != "" && len(i.Files) > 1:
		return errors.New("--opening-balance is for one file")
	case i.Balance != "" && len(i.Files) > 1 && i.Account == "":
		return errors.New("--balance is for one account: give one file, or --account")
	}
	return c.withUser(i.User, func(a *app.App, user *identity.User) error {
		if i.Undo != "" {
			keptRowCount, err := a.Importer.Undo(c.ctx, user.ID, i.Undo)
			if err != nil {
				return err
			}
			message := "Undone. Rows that another import or a sync also listed stay.\n"
			if keptRowCount > 0 {
				message += fmt.Sprintf("Rows kept because they were edited: %d\n", keptRowCount)
			}
			_, err = io.WriteString(c.out, message)
			return err
		}
		for n, path := range i.Files {
			if err := i.importFile(c, a, user.ID, path); err != nil {
				if remaining := i.Files[n+1:]; len(remaining) > 0 {
					return fmt.Errorf("%s: %w\nNot read: %s", path, err, strings.Join(remaining, ", "))
				}
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		return nil
	})
}

func (i importCommand) importFile(c *console, a *app.App, userID, path string) error {
	data, err := readStatement(path)
	if err != nil {
		return err
	}
	report, err := a.Importer.Import(c.ctx, importer.Request{
		Viewer: ledger.Owner(userID), FileName: filepath.Base(path), Data: data, DryRun: i.DryRun, Progress: newProgressReporter(c.err),
		Options: importer.Options{
			Account: i.Account, Type: i.Type, Currency: i.Currency, Balance: i.Balance, AsOf: i.AsOf,
			OpeningBalance: i.OpeningBalance, ClosingBalance: i.ClosingBalance,
			ParseOptions: statement.ParseOptions{DateOrder: i.DateOrder, Sign: i.Sign, DecimalMark: i.DecimalMark, SkipLines: i.SkipLines},
		},
	})
	if ambiguity, ok := errors.AsType[*statement.AmbiguityError](err); ok {
		return errors.New(importer.FormatQuestion(ambiguity, formatFlag))
	}
	if err != nil {
		return err
	}
	if i.JSON {
		return json.NewEncoder(c.out).Encode(struct {
			File string `json:"file"`
			api.Import
		}{path, report.Import})
	}
	connections, err := a.Connections.List(c.ctx, userID)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.out, formatImportReport(path, report)+describeNewExclusions(report, connections))
	return err
}

// describeNewExclusions returns a line for each of connections that excludes an account that the import created.
func describeNewExclusions(report importer.Report, connections []*connection.Connection) string {
	var text strings.Builder
	for _, account := range report.Accounts {
		for _, c := range connections {
			if account.IsNew && c.RevokedAt == nil && slices.Contains(c.Policy.Privacy.ExcludedAccounts, account.AccountID) {
				fmt.Fprintf(&text, "  %s is hidden from %s, which excludes other accounts. Change that in the dashboard, under Agents.\n", account.Name, c.Name)
			}
		}
	}
	return text.String()
}

// readStatement returns the contents of path, reading at most one byte more than statement.MaxBytes.
func readStatement(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // the operator names the file
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > statement.MaxBytes {
		return nil, importer.ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, statement.MaxBytes+1)) // a pipe has no size
	return data.Bytes(), err
}

func formatFlag(option, value string) string {
	if option == importer.OptionAccount {
		value = strconv.Quote(value)
	}
	return "--" + strings.ReplaceAll(option, "_", "-") + " " + value
}

// newProgressReporter returns a callback that writes progress to w at most once per second, and not in the first second.
func newProgressReporter(w io.Writer) func(done, total int) {
	lastReport := time.Now()
	return func(done, total int) {
		if time.Since(lastReport) >= time.Second {
			lastReport = time.Now()
			_, _ = fmt.Fprintf(w, "%d of %d rows (%d%%)\n", done, total, 100*done/total) // a write error must not fail the import
		}
	}
}

func formatImportReport(path string, report importer.Report) string {
	var text strings.Builder
	if len(report.Accounts) == 0 || report.FirstDate == "" {
		fmt.Fprintf(&text, "%s: no transactions\n", path)
	} else {
		fmt.Fprintf(&text, "%s: %s to %s\n", path, report.FirstDate, report.LastDate)
	}
	for _, account := range report.Accounts {
		name := account.Name
		if account.IsNew {
			name += " (new " + account.Type + " account)"
		}
		fmt.Fprintf(&text, "  %s: %d added, %d already there, %d updated; net %s %s\n",
			name, account.Added, account.Duplicates, account.Updated, account.Net.Amount, account.Net.Currency)
	}
	if report.PreviouslyDeleted > 0 {
		fmt.Fprintf(&text, "  Rows that were deleted earlier and stay deleted: %d\n", report.PreviouslyDeleted)
		text.WriteString("    To get one back, allow it in the dashboard under Import, Deleted transactions, and import again.\n")
	}
	if report.PossibleExcludedPostings > 0 {
		fmt.Fprintf(&text, "  Rows hidden from assistants until you categorize them: %d\n", report.PossibleExcludedPostings)
		text.WriteString("    Any of them may be the posting of a pending row in an excluded category.\n")
	}
	if report.Skipped > 0 {
		fmt.Fprintf(&text, "  Lines that are not transactions: %s\n", formatLineNumbers(report.SkippedLines, report.Skipped))
	}
	if report.PossibleDuplicates > 0 {
		fmt.Fprintf(&text, "  Lines that may count twice: %s\n", formatLineNumbers(report.PossibleDuplicateLines, report.PossibleDuplicates))
		text.WriteString("    The account has a similar row for each. Say whether they are the same in the dashboard, under Review.\n")
	}
	if !report.DryRun {
		return text.String() + "  To take it back: --undo " + report.ID + "\n"
	}
	for _, row := range report.Sample {
		fmt.Fprintf(&text, "    %s %12s  %.60s\n", row.Date, row.Amount.Amount, row.Description)
	}
	return text.String() + "  Dry run: nothing was changed.\n"
}

// formatLineNumbers formats the line numbers in first, followed by the number of the remaining count - len(first) lines.
func formatLineNumbers(first []int, count int) string {
	text := strings.Trim(fmt.Sprint(first), "[]")
	if count > len(first) {
		text += fmt.Sprintf(" and %d more", count-len(first))
	}
	return text
}
