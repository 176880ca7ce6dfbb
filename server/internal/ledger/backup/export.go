package backup

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// unexportedTables lists the user-owned tables that an export omits. All others are included.
var unexportedTables = []string{
	"transactions",                          // written out in a readable form instead
	"ledgers", "batches", "import_listings", // bookkeeping
	"monthly_totals", "monthly_flows", "monthly_categories", "monthly_category_flows", "split_categories", "merchant_changes", // derived from transactions
	"sessions", "form_submissions", "oauth_grants", "oauth_tokens", "idempotency_keys", "connection_usage", // authentication and rate limiting
}

// A column is not exported if one of the words of its name is in credentialWords.
var credentialWords = []string{"hash", "secret", "sealed", "token", "signature", "credential"}

func isCredential(column database.Column) bool {
	return slices.ContainsFunc(strings.Split(column.Name, "_"), func(word string) bool { return slices.Contains(credentialWords, word) })
}

// exportedTransaction is api.Transaction with the fields that only the owner may see.
type exportedTransaction struct {
	api.Transaction
	BankID     string             `json:"bank_id,omitempty"`
	BankValues *ledger.BankValues `json:"bank_values,omitempty"`
}

// ExportJSON writes all of a user's data to w as one object: "transactions" in the API's format, and the rows of each other table
// under its name. v must be the owner's view.
func ExportJSON(v *ledger.View, w io.Writer) error {
	tables, err := listPersistentTables(v.DB.Tx())
	if err != nil {
		return err
	}
	out := &listWriter{buffer: bufio.NewWriter(w)}
	out.writeRaw(`{"format": "finfence-export", "exported_on": "` + string(v.Today()) + `"`)
	ownedBy := buildOwnerConditions(tables)
	for _, table := range tables {
		condition, owned := ownedBy[table.Name]
		if !owned || slices.Contains(unexportedTables, table.Name) {
			continue
		}
		columns := slices.DeleteFunc(table.Columns, isCredential)
		out.beginList(table.Name)
		err := scanPortableRows(v.DB.Tx().Table(table.Name).Where(condition, v.UserID).Order("1"), columns, func(row []any) error {
			object := make(map[string]any, len(row))
			for i, column := range columns {
				object[column.Name] = row[i]
			}
			return out.addRow(object)
		})
		if err != nil {
			return err
		}
		out.writeRaw("]")
	}

	out.beginList("transactions")
	filters := []ledger.Filter{{}}
	if !v.IsDemo() { // elsewhere, test purchases are listed only when asked for
		filters = append(filters, ledger.Filter{Source: ledger.FromPurchase})
	}
	for _, filter := range filters {
		for t, err := range v.Transactions(filter) {
			if err == nil {
				err = out.addRow(exportedTransaction{operations.PresentTransaction(v, t), t.ExternalID, t.Bank})
			}
			if err != nil {
				return err
			}
		}
	}
	out.writeRaw("]}\n")
	return out.buffer.Flush()
}

// buildOwnerConditions returns, for each table whose rows are deleted with a user, the SQL condition that selects one user's rows.
// tables must list parents before children.
func buildOwnerConditions(tables []database.Table) map[string]string {
	conditions := map[string]string{"users": "id = ?"}
	for _, table := range tables {
		for _, owner := range table.Owners {
			if parent, ok := conditions[owner.Parent]; ok && (conditions[table.Name] == "" || owner.Parent == "users") {
				conditions[table.Name] = owner.Column + " IN (SELECT " + owner.ParentColumn + " FROM " + owner.Parent + " WHERE " + parent + ")"
			}
		}
	}
	return conditions
}

// listWriter streams the arrays of a JSON object, one row per line. bufio.Writer retains its first error, so addRow and Flush
// report that of any earlier write.
type listWriter struct {
	buffer    *bufio.Writer
	separator string
}

func (w *listWriter) writeRaw(text string) { _, _ = w.buffer.WriteString(text) }

func (w *listWriter) beginList(name string) {
	w.writeRaw(",\n" + strconv.Quote(name) + ": [")
	w.separator = "\n"
}

func (w *listWriter) addRow(row any) error {
	line, err := json.Marshal(row)
	if err != nil {
		return err
	}
	w.writeRaw(w.separator)
	w.separator = ",\n"
	_, err = w.buffer.Write(line)
	return err
}

// ExportCSV writes a user's transactions to w as CSV, newest first. A split has a record for each split line, so that the amounts
// sum by category.
func ExportCSV(v *ledger.View, w io.Writer) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	err := out.Write([]string{"Date", "Account", "Merchant", "Description", "Category", "Amount", "Currency", "Status", "Tags", "Notes", "Transaction ID"})
	if err != nil {
		return err
	}
	for t, err := range v.Transactions(ledger.Filter{}) {
		if err != nil {
			return err
		}
		status := "posted"
		currency := t.Account.Currency
		if t.Pending {
			status = "pending"
		}
		for line := range t.Lines() {
			var category string
			if line.Category != nil {
				category = line.Category.Name
			}
			err := out.Write([]string{
				string(t.Date), escapeCSVFormula(t.Account.Name), escapeCSVFormula(t.Merchant), escapeCSVFormula(t.Description), escapeCSVFormula(category), currency.Format(line.Amount),
				string(currency), status, escapeCSVFormula(strings.Join(t.Tags, ", ")), escapeCSVFormula(strings.TrimSpace(t.Memo + " " + line.Memo)), t.ID,
			})
			if err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

// formulaStart finds where a spreadsheet could see a formula begin: at the start
// of a cell, or after a character that ends one where ";" is the list separator.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])`)

// escapeCSVFormula inserts an apostrophe wherever a spreadsheet would parse text as a formula.
func escapeCSVFormula(text string) string { return formulaStart.ReplaceAllString(text, "$1'$2") }
