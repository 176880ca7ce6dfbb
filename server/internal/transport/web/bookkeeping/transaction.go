package bookkeeping

import (
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

var (
	transactionPage    = page.Parse[transactionView](files, "transaction.html", "transaction_fields.html")
	newTransactionPage = page.Parse[transactionView](files, "transaction_new.html", "transaction_fields.html")
)

type transactionView struct {
	*ledger.Transaction
	Accounts, Categories []page.Option
	CategoryID           string
	// AbsoluteAmount is the amount without its sign, and Direction is "in" or "out".
	AbsoluteAmount, Direction string
	SplitRows                 []splitRow
	// Candidates are the rows that may be the other side of an unpaired transfer.
	Candidates []*ledger.Transaction
}

// TagList returns the tags in the format of their form field.
func (v transactionView) TagList() string { return strings.Join(v.Tags, ", ") }

func (p pages) showNewTransaction(r *page.Request) error {
	return page.Show(r, p.ledgers, newTransactionPage, func(v *ledger.View, view *transactionView) error {
		*view = transactionView{
			Transaction: &ledger.Transaction{Date: v.Today()}, Direction: "out",
			Accounts: page.AccountOptions(v.Accounts()), Categories: page.CategoryOptions(v.Categories()),
		}
		return nil
	})
}

func (p pages) showTransaction(r *page.Request) error {
	return page.Show(r, p.ledgers, transactionPage, func(v *ledger.View, view *transactionView) error {
		t, err := v.Transaction(r.Param("id"))
		if err != nil {
			return err
		}
		*view = transactionView{
			Transaction: t, Categories: page.CategoryOptions(v.Categories()), CategoryID: operations.PresentTransaction(v, t).CategoryID,
			AbsoluteAmount: t.Account.Currency.Format(max(t.Amount, -t.Amount)), Direction: "out", SplitRows: buildSplitRows(t),
		}
		if t.Amount > 0 {
			view.Direction = "in"
		}
		if t.GetPrincipalCategory().IsTransfer() {
			view.Candidates, err = transfer.ListCandidates(v, t)
		}
		return err
	})
}

// readAmount parses the amount field and takes its sign from the direction field, because users rarely type a minus for spending.
func readAmount(r *page.Request, currency money.Currency) string {
	amount := r.Amount("amount", currency)
	if r.Text("direction") != "in" {
		amount = min(amount, -amount)
	} else if amount < 0 {
		r.AddFieldError("amount", "Money in cannot be negative. Drop the minus, or choose Money out.")
	}
	return currency.Format(amount)
}

func readLocation(r *page.Request) api.Location {
	return api.Location{
		Street: r.Text("street"), City: r.Text("city"), State: r.Text("state"), PostalCode: r.Text("postal_code"), Country: r.Text("country"),
	}
}

func (p pages) createTransaction(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/transactions", func(v *ledger.View) (string, error) {
		account, err := v.Account(r.Text("account_id"))
		if err != nil {
			return "", api.Invalid("account_id", "Choose an account.")
		}
		in := api.CreateTransactionInput{
			AccountID: account.ID, Amount: readAmount(r, account.Currency), Date: r.Date("date"), Merchant: r.Text("merchant"),
			CategoryID: r.Text("category_id"), Tags: r.CommaList("tags"), Memo: r.Text("memo"), Description: r.Text("description"), Location: readLocation(r),
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		_, err = operations.CreateTransaction(v, in)
		return "Added the transaction to " + account.Name + ".", err
	})
}

// editTransaction calls fn in a write transaction with the transaction in the URL, then redirects to its page. It rejects a form whose
// version field is outdated.
func (p pages) editTransaction(r *page.Request, fn func(*ledger.View, *ledger.Transaction) (message string, err error)) error {
	return page.WriteAndRedirect(r, p.ledgers, "/transactions/"+r.Param("id"), func(v *ledger.View) (message string, err error) {
		t, err := v.Transaction(r.Param("id"))
		if err != nil {
			return "", err
		}
		if r.Has("version") && r.Text("version") != strconv.Itoa(t.Version) {
			return "", api.Errorf(api.CodeVersionConflict,
				"This transaction changed after you opened it. Open it again to see how, or send this form again to keep what is below.")
		}
		return fn(v, t)
	})
}

func (p pages) updateTransaction(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		in := api.UpdateTransactionInput{
			ByID: api.ByID{ID: t.ID}, Merchant: new(r.Text("merchant")), Description: new(r.Text("description")),
			Annotations: api.Annotations{Memo: new(r.Text("memo")), Location: new(readLocation(r))},
		}
		if r.Text("tags") != (transactionView{Transaction: t}).TagList() { // a tag set through the API may contain a comma
			in.Tags = new(r.CommaList("tags"))
		}
		// The form omits the fields that are read-only for this transaction.
		isSubmitted := r.Request.PostForm.Has
		if isSubmitted("amount") {
			in.Amount = new(readAmount(r, t.Account.Currency))
		}
		if isSubmitted("date") {
			in.Date = r.Date("date")
		}
		if isSubmitted("category_id") {
			in.CategoryID = new(r.Text("category_id"))
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		if _, err := operations.UpdateTransaction(v, in); err != nil {
			return "", err
		}
		ruleMessage, err := learnRules(r, v, t.ID)
		return "Saved." + ruleMessage, err
	})
}

func (p pages) revertTransaction(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		fields := []string{"date", "merchant", "description"}
		if t.GetBankValues().Amount != t.Amount {
			fields = append(fields, "amount")
		}
		_, err := operations.UpdateTransaction(v, api.UpdateTransactionInput{ByID: api.ByID{ID: t.ID}, RevertToProvider: fields})
		return "The bank's values are back.", err
	})
}

func (p pages) markTransfer(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		marked, err := transfer.SetTransfer(v, api.SetTransferInput{ByID: api.ByID{ID: t.ID}, CounterpartID: r.Text("counterpart_id")})
		if marked.Data.Transaction.TransferPairID != "" {
			return "Marked as a transfer, on both sides.", err
		}
		return "Marked as a transfer.", err
	})
}

func (p pages) unmarkTransfer(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		_, err := transfer.SetTransfer(v, api.SetTransferInput{ByID: api.ByID{ID: t.ID}, Clear: true})
		return "No longer a transfer. Choose its category.", err
	})
}

func (p pages) deleteTransaction(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/transactions", func(v *ledger.View) (string, error) {
		_, err := importer.DeleteTransaction(v, api.DeleteInput{ByID: api.ByID{ID: r.Param("id")}})
		return "Deleted the transaction.", err
	})
}
