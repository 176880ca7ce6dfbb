package bookkeeping

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var (
	categoriesPage = page.Parse[categoriesView](files, "categories.html")
	categoryPage   = page.Parse[categoryView](files, "category.html")
)

type categoryGroup struct {
	*ledger.Category
	Children []*ledger.Category
}

type categoriesView struct {
	Groups  []categoryGroup
	Parents []page.Option
	Deleted []deletedCategory
}

// deletedCategory is a deletion that the user can undo.
type deletedCategory struct {
	Name, RequestID string
	DeletedAt       time.Time
}

const maxDeletedCategories = 20

func (p pages) listDeletedCategories(r *page.Request) ([]deletedCategory, error) {
	changes, err := p.undo.ListOwnerChanges(r.Ctx(), r.User.ID, ledger.KindCategory, maxDeletedCategories)
	if err != nil {
		return nil, err
	}
	deleted := make([]deletedCategory, len(changes))
	for i, change := range changes {
		var category ledger.Category
		if err := json.Unmarshal([]byte(change.OldState), &category); err != nil {
			return nil, err
		}
		deleted[i] = deletedCategory{Name: category.Name, RequestID: change.RequestID, DeletedAt: change.At}
	}
	return deleted, nil
}

type categoryView struct {
	*ledger.Category
	Parents, Others []page.Option
}

func (p pages) listCategories(r *page.Request) error {
	deleted, err := p.listDeletedCategories(r)
	if err != nil {
		return err
	}
	return page.Show(r, p.ledgers, categoriesPage, func(v *ledger.View, view *categoriesView) error {
		view.Deleted = deleted
		for _, category := range v.Categories() {
			if category.ParentID == "" {
				view.Groups = append(view.Groups, categoryGroup{Category: category})
				view.Parents = append(view.Parents, page.Option{Value: category.ID, Label: category.Name})
				continue
			}
			parent := &view.Groups[len(view.Groups)-1]
			parent.Children = append(parent.Children, category)
		}
		return nil
	})
}

func (p pages) showCategory(r *page.Request) error {
	return page.Show(r, p.ledgers, categoryPage, func(v *ledger.View, view *categoryView) error {
		category, err := v.Category(r.Param("id"))
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(v.Categories(), func(other *ledger.Category) bool { return other.IsWithin(category) })
		view.Category = category
		view.Others = page.CategoryOptions(others)
		view.Parents = page.CategoryOptions(slices.DeleteFunc(others, func(other *ledger.Category) bool {
			return other.ParentID != "" || other.Type != category.Type
		}))
		return nil
	})
}

func (p pages) createCategory(r *page.Request) error {
	category := ledger.Category{Name: r.Text("name"), ParentID: r.Text("parent_id")}
	if category.ParentID == "" {
		category.Type = ledger.CategoryType(r.Text("type"))
	}
	return page.WriteAndRedirect(r, p.ledgers, "/categories", func(v *ledger.View) (string, error) {
		_, err := v.Metadata.CreateCategory(category)
		return "Added " + category.Name + ".", err
	})
}

func (p pages) updateCategory(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/categories", func(v *ledger.View) (string, error) {
		stored, err := v.Category(r.Param("id"))
		if err != nil {
			return "", err
		}
		changed := *stored
		changed.Name, changed.ParentID = r.Text("name"), r.Text("parent_id")
		return "Saved " + changed.Name + ".", v.Metadata.UpdateCategory(changed)
	})
}

func (p pages) deleteCategory(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/categories", func(v *ledger.View) (string, error) {
		category, err := v.Category(r.Param("id"))
		if err != nil {
			return "", err
		}
		var moved int
		err = v.RecordChanges(func() (err error) {
			moved, err = v.Metadata.DeleteCategory(category.ID, r.Text("merge_into_category_id"))
			return err
		})
		return "Deleted " + category.Name + ", which held " + page.Count(moved, "transaction") + ".", err
	})
}
