package parser

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/firefly"
	"github.com/finfence/finfence/server/internal/ingest/statement/positions"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
)

// maxTitleRecords limits the search for the header of a schema.
const maxTitleRecords = 20

// schema is a kind of table that does not list one account's transactions, and is recognized by its header.
type schema struct {
	matches func(header table.Record) bool
	parse   func(source table.Source, header table.Record, options statement.ParseOptions) (*statement.File, error)
}

var schemas = []schema{{firefly.Matches, firefly.Parse}, {positions.Matches, positions.Parse}}

// findSchema returns the schema of source and its header, or nil.
func findSchema(source table.Source) (*schema, table.Record) {
	count := 0
	for record := range source.Records {
		if i := slices.IndexFunc(schemas, func(s schema) bool { return s.matches(record) }); i >= 0 {
			return &schemas[i], table.Record{Line: record.Line, Cells: slices.Clone(record.Cells)}
		}
		count++
		if count == maxTitleRecords || record.IsHeader() {
			break
		}
	}
	return nil, table.Record{}
}

func hasSchema(source table.Source) bool {
	found, _ := findSchema(source)
	return found != nil
}

// withTables returns the parse function of a format whose sheets read returns.
func withTables[T []byte | string](read func(T) ([]table.Source, error)) func(T, statement.ParseOptions) (*statement.File, error) {
	return func(content T, options statement.ParseOptions) (*statement.File, error) {
		sheets, err := read(content)
		if err != nil {
			return nil, err
		}
		source, err := chooseSheet(sheets)
		if err != nil {
			return nil, err
		}
		return parseTable(source, options)
	}
}

// chooseSheet returns the one sheet with transactions, or else one with a schema, or else the first, whose error will
// name the cause.
func chooseSheet(sheets []table.Source) (table.Source, error) {
	if len(sheets) == 0 {
		return table.Source{}, statement.NewParseError(0, "the workbook is empty")
	}
	if len(sheets) == 1 {
		return sheets[0], nil
	}
	withRows := slices.DeleteFunc(slices.Clone(sheets), func(s table.Source) bool { return hasSchema(s) || !table.HasTransactions(s) })
	if len(withRows) > 1 {
		return table.Source{}, statement.NewParseError(0, "sheets %q and %q both hold transactions; save each as a file of its own",
			withRows[0].Name, withRows[1].Name)
	}
	return append(withRows, sheets[max(slices.IndexFunc(sheets, hasSchema), 0)])[0], nil
}

func parseTable(source table.Source, options statement.ParseOptions) (file *statement.File, err error) {
	skipLines := options.ParseSkipLines()
	if len(skipLines) > 0 {
		source = source.Filter(func(line int) bool { return !skipLines[line] })
	}
	if found, header := findSchema(source); found != nil {
		file, err = found.parse(source, header, options)
	} else {
		file, err = table.Parse(source, options)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(file.Accounts, func(a *statement.Account) bool {
		return len(a.Rows)+len(a.Cancelled)+len(a.Holdings)+len(a.Periods) > 0 || a.Balance != nil
	}) {
		return nil, statement.NewParseError(0, "the table has no row that can be read as a transaction")
	}
	for line := range skipLines {
		file.Skipped = append(file.Skipped, line)
	}
	slices.Sort(file.Skipped)
	return file, nil
}
