package authorization_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// writes lists the writes that a sequence chooses from. Each run function reports whether the server accepted the write.
var writes = []struct {
	name string
	run  func(*sequence) bool
}{
	{"user import", (*sequence).importFile},
	{"user import without an account", (*sequence).importFileWithoutAccount},
	{"user import into a duplicate account", (*sequence).importDuplicateAccount},
	{"agent import", (*sequence).importFileAsAgent},
	{"bank sync", (*sequence).syncBank},
	{"user annotation", (*sequence).annotateAsUser},
	{"user categorization", (*sequence).categorizeAsUser},
	{"user split", (*sequence).splitAsUser},
	{"user deletion", (*sequence).deleteAsUser},
	{"agent annotation", (*sequence).annotateAsAgent},
	{"agent deletion", (*sequence).deleteAsAgent},
	{"agent category creation", (*sequence).createCategoryAsAgent},
	{"agent category move", (*sequence).moveCategoryAsAgent},
	{"agent category merge", (*sequence).mergeCategoryAsAgent},
	{"user category merge", (*sequence).mergeCategoryAsUser},
	{"account merge", (*sequence).mergeAccounts},
	{"rule", (*sequence).addAndApplyRule},
	{"rule deletion", (*sequence).deleteRule},
	{"user manual row", (*sequence).enterRowAsUser},
	{"agent manual row", (*sequence).enterRowAsAgent},
	{"transfer marking", (*sequence).toggleTransfer},
	{"deleted row allowed", (*sequence).allowDeletedRow},
	{"agent undo since", (*sequence).undoSince},
	{"import undo", (*sequence).undoImport},
	{"agent change undo", func(s *sequence) bool { return s.undoOnPage("/activity") }},
	{"account merge undo", func(s *sequence) bool { return s.undoOnPage("/accounts") }},
	{"category merge undo", func(s *sequence) bool { return s.undoOnPage("/categories") }},
}

func (s *sequence) importFile() bool {
	account := pick(s.random, []string{mainAccount, privateAccount, syncedAccount})
	return s.importAsUser(account, s.writeFile(account, s.random.IntN(4), 0))
}

func (s *sequence) importFileWithoutAccount() bool {
	return s.importAsUser("", s.writeFile(privateAccount, s.random.IntN(4), 0))
}

func (s *sequence) importDuplicateAccount() bool {
	s.hasDuplicateAccount = true
	return s.importAsUser("Main again", s.writeFile(mainAccount, s.random.IntN(4), 1))
}

func (s *sequence) importFileAsAgent() bool {
	account := pick(s.random, []string{mainAccount, privateAccount})
	return s.callAsAgent(api.ImportStatement.Operation, apptest.Args{"account": account, "content": s.writeFile(account, s.random.IntN(4), 0)})
}

func (s *sequence) syncBank() bool {
	var rows []simplefintest.Row
	purchases := s.listPurchases(syncedAccount)
	for i, purchase := range purchases {
		row := simplefintest.Row{ID: purchase.reference, Description: purchase.description, At: purchase.date.Time().Add(12 * time.Hour)}
		row.Amount = money.Currency("USD").Format(-purchase.postedMinor)
		if i == len(purchases)-1 {
			row.ID += "-hold"
			row.Pending = true
			row.Amount = money.Currency("USD").Format(-purchase.holdMinor)
		}
		rows = append(rows, row)
	}
	s.bank.Change(func(state *simplefintest.State) { state.Accounts[0].Rows = rows })
	s.user.Server.Clock.Advance(time.Minute)
	err := s.user.Server.BankSync.SyncNow(s.t.Context(), s.user.ID, s.bankLinkID)
	s.logDetail("%d rows, error %v", len(rows), err)
	return err == nil
}

// updateEdit applies change to the expected user edit of reference.
func (s *sequence) updateEdit(reference string, change func(*userEdit)) {
	edit := s.edits[reference]
	change(&edit)
	s.edits[reference] = edit
}

func (s *sequence) annotateAsUser() bool {
	row, reference, exists := s.pickRow()
	marker := fmt.Sprint("user", len(s.log))
	if !exists || !s.submit(s.visitor.Get("/transactions/"+row.ID), "Save", pagetest.Fields{"memo": marker, "tags": marker}) {
		return false
	}
	s.updateEdit(reference, func(edit *userEdit) { edit.memo, edit.tag = marker, marker })
	return true
}

func (s *sequence) categorizeAsUser() bool {
	row, reference, exists := s.pickRow()
	category, _ := s.pickCategory(false)
	if !exists || len(row.Splits) > 0 || row.CategoryID == category.ID ||
		!s.submit(s.visitor.Get("/transactions/"+row.ID), "Save", pagetest.Fields{"category_id": category.ID}) {
		return false
	}
	s.updateEdit(reference, func(edit *userEdit) { edit.categoryID = category.ID })
	return true
}

func (s *sequence) splitAsUser() bool {
	row, reference, exists := s.pickRow()
	first, _ := s.pickCategory(false)
	second, _ := s.pickCategory(false)
	fields := pagetest.Fields{"category_1": first.ID, "amount_1": "1", "category_2": second.ID, "amount_2": ""}
	if !exists || row.IsPending || !s.submit(s.visitor.Get("/transactions/"+row.ID), "Save the split", fields) {
		return false
	}
	s.updateEdit(reference, func(edit *userEdit) {
		edit.categoryID = ""
		edit.isSplit = true
	})
	return true
}

func (s *sequence) recordDeletion(row api.Transaction, reference string) {
	delete(s.edits, reference)
	if len(s.rows[reference]) == 1 && row.Source != "manual" {
		s.deletedRows[reference] = row
	}
}

func (s *sequence) deleteAsUser() bool {
	row, reference, exists := s.pickRow()
	if !exists {
		return false
	}
	page := s.visitor.Get("/transactions/" + row.ID)
	if !strings.Contains(page.Text(), "Delete this transaction") || !s.submit(page, "Delete this transaction", nil) {
		return false
	}
	s.recordDeletion(row, reference)
	return true
}

func (s *sequence) deleteAsAgent() bool {
	row, reference, exists := s.pickRow()
	if !exists || !s.callAsAgent(api.DeleteTransaction.Operation, apptest.Args{"id": row.ID}) {
		return false
	}
	s.recordDeletion(row, reference)
	return true
}

func (s *sequence) annotateAsAgent() bool {
	row, reference, exists := s.pickRow()
	category, _ := s.pickCategory(false)
	if !exists || !s.callAsAgent(api.AnnotateTransaction.Operation, apptest.Args{"id": row.ID, "category_id": category.ID}) {
		return false
	}
	s.updateEdit(reference, func(edit *userEdit) { edit.categoryID = "" })
	return true
}

// createCategoryAsAgent uses names that also occur in the files' Category column.
func (s *sequence) createCategoryAsAgent() bool {
	name := pick(s.random, []string{"Pharmacy", "Therapy", "Hobbies"})
	return s.callAsAgent(api.CreateCategory.Operation, apptest.Args{"name": name, "parent_id": s.user.GetCategory(pick(s.random, []string{"housing", "health"})).ID})
}

func (s *sequence) moveCategoryAsAgent() bool {
	category, exists := s.pickCategory(true)
	parent := s.user.GetCategory(pick(s.random, []string{"housing", "health"}))
	return exists && s.callAsAgent(api.UpdateCategory.Operation, apptest.Args{"id": category.ID, "parent_id": parent.ID})
}

// forgetCategoryEdits stops expecting the user's choices of category for which isOverwritten reports true.
func (s *sequence) forgetCategoryEdits(isOverwritten func(reference string, edit userEdit) bool) {
	for reference, edit := range s.edits {
		if isOverwritten(reference, edit) {
			s.updateEdit(reference, func(edit *userEdit) { edit.categoryID = "" })
		}
	}
}

func (s *sequence) mergeCategory(merge func(from, into api.Category) bool) bool {
	from, exists := s.pickCategory(true)
	into, _ := s.pickCategory(false)
	if !exists || from.ID == into.ID || !merge(from, into) {
		return false
	}
	s.forgetCategoryEdits(func(_ string, edit userEdit) bool { return edit.categoryID == from.ID })
	return true
}

func (s *sequence) mergeCategoryAsAgent() bool {
	return s.mergeCategory(func(from, into api.Category) bool {
		return s.callAsAgent(api.DeleteCategory.Operation, apptest.Args{"id": from.ID, "merge_into_category_id": into.ID})
	})
}

func (s *sequence) mergeCategoryAsUser() bool {
	return s.mergeCategory(func(from, into api.Category) bool {
		return s.submit(s.visitor.Get("/categories/"+from.ID), "Delete this category", pagetest.Fields{"merge_into_category_id": into.ID})
	})
}

func (s *sequence) mergeAccounts() bool {
	accounts := apptest.Call(s.auditor, api.ListAccounts, nil).Data
	from, into := pick(s.random, accounts), pick(s.random, accounts)
	for _, account := range accounts {
		if strings.HasPrefix(account.Name, from.Name) && account.ID != from.ID || strings.HasPrefix(from.Name, account.Name+" ") {
			into = account // the two copies of one account
		}
	}
	s.logDetail("%s into %s", from.Name, into.Name)
	path := "/accounts/" + from.ID + "/merge?into=" + into.ID
	getAccountLetters := func(accountID string) (letters string) {
		for reference, rows := range s.rows {
			if slices.ContainsFunc(rows, func(row api.Transaction) bool { return row.AccountID == accountID }) {
				letters += reference[3:4]
			}
		}
		return letters
	}
	// The user combines duplicates only if both accounts have rows of one real account.
	if strings.ContainsAny(getAccountLetters(from.ID), getAccountLetters(into.ID)) {
		path += "&drop_repeats=on"
		s.step.isAccountMerge = true
	}
	preview := s.visitor.Get(path)
	if from.ID == into.ID || preview.Find("input[type=hidden][name=into]").Length() == 0 || !s.submit(preview, "Merge", nil) {
		return false
	}
	// Where the user gave the two copies different categories, the preview showed which one the merge uses.
	conflicts := preview.Find("#conflicts").Length() > 0
	for reference := range s.edits {
		if conflicts && len(s.rows[reference]) > 1 {
			s.updateEdit(reference, func(edit *userEdit) { *edit = userEdit{memo: edit.memo, tag: edit.tag} })
		}
	}
	return true
}

func (s *sequence) addAndApplyRule() bool {
	pattern := pick(s.random, []string{"CVS", "ROOM", "MILL"})
	category, _ := s.pickCategory(false)
	if !s.submit(s.visitor.Get("/rules"), "Add rule", pagetest.Fields{"kind": "text", "pattern": pattern, "category_id": category.ID}) {
		return false
	}
	if s.random.IntN(2) == 0 && s.submit(s.visitor.Get("/rules").Follow(pattern), "Apply it to them all", nil) {
		s.forgetCategoryEdits(func(reference string, _ userEdit) bool {
			return len(s.rows[reference]) > 0 && strings.Contains(s.rows[reference][0].Description, pattern)
		})
	}
	return true
}

func (s *sequence) undoImport() bool { return s.undoOnPage("/import/" + pick(s.random, s.importIDs)) }

// undoOnPage presses a random undo button of the page at path.
func (s *sequence) undoOnPage(path string) bool {
	s.step.isUndo = true
	_, isAccepted := s.pressRandomButton(path, `form[action$="/undo"], form[action*="/undo/"]`)
	return isAccepted
}

// pressRandomButton submits a random one of the forms that match selector on the page at path, and returns its action.
func (s *sequence) pressRandomButton(path, selector string) (action string, isAccepted bool) {
	page := s.visitor.Get(path)
	forms := page.Find(selector)
	if forms.Length() == 0 {
		return "", false
	}
	page.Selection = forms.Eq(s.random.IntN(forms.Length()))
	s.logDetail("%.120s", strings.Join(strings.Fields(page.Closest("tr, li, section").Text()), " "))
	return page.AttrOr("action", ""), s.submit(page, strings.TrimSpace(page.Find("button").Text()), nil)
}

func (s *sequence) undoSince() bool {
	s.step.isUndo = true
	agent := pick(s.random, []*apptest.Client{s.agent, s.observers[0].client, s.observers[1].client})
	page := s.visitor.Get("/activity")
	return strings.Contains(page.Text(), "Undo them all") && s.submit(page, "Undo them all", pagetest.Fields{"agent": agent.Connection.ID, "date": "2026-06-01"})
}

func (s *sequence) deleteRule() bool {
	_, isAccepted := s.pressRandomButton("/rules", `form[action$="/delete"]`)
	return isAccepted
}

func (s *sequence) allowDeletedRow() bool {
	action, isAccepted := s.pressRandomButton("/deleted-transactions", `form[action$="/allow"]`)
	maps.DeleteFunc(s.deletedRows, func(_ string, row api.Transaction) bool { return isAccepted && strings.Contains(action, row.ID) })
	return isAccepted
}

// enterRow calls create with the fields of a purchase that the bank has not listed yet, and that no row records.
func (s *sequence) enterRow(create func(fields map[string]string) bool) bool {
	name := pick(s.random, []string{mainAccount, privateAccount, syncedAccount})
	accounts := apptest.Call(s.auditor, api.ListAccounts, nil).Data
	index := slices.IndexFunc(accounts, func(account api.Account) bool { return account.Name == name })
	unlisted := s.purchases[name][s.listedCounts[name]:]
	if index < 0 || len(unlisted) == 0 || s.rows[unlisted[0].reference] != nil {
		return false
	}
	category, _ := s.pickCategory(false)
	return create(map[string]string{
		"account_id": accounts[index].ID, "date": string(unlisted[0].date), "amount": money.Currency("USD").Format(-unlisted[0].postedMinor),
		"merchant": strings.Fields(unlisted[0].description)[0], "description": unlisted[0].description, "category_id": category.ID,
	})
}

func (s *sequence) enterRowAsUser() bool {
	return s.enterRow(func(fields map[string]string) bool {
		if !s.submit(s.visitor.Get("/transactions/new"), "Add transaction", fields) {
			return false
		}
		s.edits[referencePattern.FindString(fields["description"])] = userEdit{categoryID: fields["category_id"]}
		return true
	})
}

func (s *sequence) enterRowAsAgent() bool {
	return s.enterRow(func(fields map[string]string) bool {
		args := apptest.Args{}
		for name, value := range fields {
			args[name] = value
		}
		return s.callAsAgent(api.CreateTransaction.Operation, args)
	})
}

func (s *sequence) toggleTransfer() bool {
	row, reference, exists := s.pickRow()
	label := "Mark as a transfer"
	if row.IsTransfer {
		label = "Not a transfer"
	}
	if !exists || len(row.Splits) > 0 || !s.submit(s.visitor.Get("/transactions/"+row.ID), label, nil) {
		return false
	}
	transferID := s.user.GetCategory("transfer").ID
	if row.IsTransfer { // the other side is unmarked too
		s.forgetCategoryEdits(func(_ string, edit userEdit) bool { return edit.categoryID == transferID })
	} else {
		s.updateEdit(reference, func(edit *userEdit) { edit.categoryID = transferID })
	}
	return true
}
