package bookkeeping

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

var (
	accountsPage = page.Parse[accountsView](files, "accounts.html")
	accountPage  = page.Parse[accountView](files, "account.html")
)

type accountsView struct {
	Accounts      []networth.AccountValue
	StaleAccounts []api.StaleAccount
	Types         []page.Option
	Currency      money.Currency
	Merges        []*ledger.AccountMerge
}

type accountView struct {
	networth.AccountValue
	Types, Others []page.Option
}

func (p pages) listAccounts(r *page.Request) error {
	return page.Show(r, p.ledgers, accountsPage, func(v *ledger.View, view *accountsView) (err error) {
		if view.Accounts, err = networth.ListAccountValues(v); err != nil {
			return err
		}
		if view.StaleAccounts, err = freshness.ListStaleAccounts(v, v.Today()); err != nil {
			return err
		}
		view.Merges, err = importer.ListMerges(v)
		view.Types = page.AccountTypeOptions()
		view.Currency = v.Currency()
		slices.SortStableFunc(view.Accounts, func(a, b networth.AccountValue) int {
			return slices.Index(ledger.AccountTypes, a.Type) - slices.Index(ledger.AccountTypes, b.Type)
		})
		return err
	})
}

func (p pages) showAccount(r *page.Request) error {
	return page.Show(r, p.ledgers, accountPage, func(v *ledger.View, view *accountView) error {
		value, err := networth.GetAccountValue(v, r.Param("id"))
		if err != nil {
			return err
		}
		*view = accountView{AccountValue: value, Types: page.AccountTypeOptions(), Others: listMergeTargets(v, value.Account)}
		return nil
	})
}

// readBalance parses the balance field. A debt account's balance is negative whatever its typed sign, unless in_credit is checked.
func readBalance(r *page.Request, account ledger.Account) int64 {
	amount := r.Amount("balance", account.Currency)
	switch {
	case !account.Type.IsDebt():
		return amount
	case r.Checked("in_credit"):
		return max(amount, -amount)
	default:
		return min(amount, -amount)
	}
}

func (p pages) createAccount(r *page.Request) error {
	account := ledger.Account{Name: r.Required("name"), Type: ledger.AccountType(r.Text("type")), Currency: r.Currency("currency")}
	snapshot := ledger.BalanceSnapshot{Date: r.Today()}
	if r.Has("balance") && account.Currency != "" {
		snapshot.Amount = readBalance(r, account)
	}
	if err := r.Err(); err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.ledgers, "/accounts", func(v *ledger.View) (string, error) {
		created, err := v.Metadata.CreateAccount(account)
		if err == nil && r.Has("balance") {
			err = v.AccountBalances.SetSnapshot(created, snapshot)
		}
		return "Added " + account.Name + ".", err
	})
}

// changeAccount calls fn in a write transaction with a copy of the account in the URL, then redirects to next.
func (p pages) changeAccount(r *page.Request, next string, fn func(*ledger.View, ledger.Account) (message string, err error)) error {
	return page.WriteAndRedirect(r, p.ledgers, next, func(v *ledger.View) (string, error) {
		account, err := v.Account(r.Param("id"))
		if err != nil {
			return "", err
		}
		return fn(v, *account)
	})
}

func (p pages) updateAccount(r *page.Request) error {
	return p.changeAccount(r, "/accounts/"+r.Param("id"), func(v *ledger.View, account ledger.Account) (string, error) {
		account.Name = r.Text("name")
		account.Type = ledger.AccountType(r.Text("type"))
		account.Institution = r.Text("institution")
		return "Saved.", v.Metadata.UpdateAccount(account)
	})
}

func (p pages) setBalance(r *page.Request) error {
	return p.changeAccount(r, "/accounts/"+r.Param("id"), func(v *ledger.View, account ledger.Account) (string, error) {
		snapshot := ledger.BalanceSnapshot{Amount: readBalance(r, account), Date: r.Date("as_of"), IncludesHoldings: r.Checked("includes_holdings")}
		if snapshot.Date > v.Today() {
			r.AddFieldError("as_of", "Choose today or an earlier day.")
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		message := fmt.Sprintf("The balance on %s is now %s.", page.Date(snapshot.Date), page.Money(snapshot.Amount, account.Currency))
		return message, v.AccountBalances.SetSnapshot(&account, snapshot)
	})
}

// deleteAccount requires reauthentication, because it cannot be undone.
func (p pages) deleteAccount(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	return p.changeAccount(r, "/accounts", func(v *ledger.View, account ledger.Account) (string, error) {
		return "Deleted " + account.Name + ".", v.Metadata.DeleteAccount(account.ID)
	})
}
