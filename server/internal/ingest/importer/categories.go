package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
)

const maxCategoryName = 60

var transferLabel = statement.Category{Transfer: true}

// prepareCategories finds or creates the categories of a budgeting app's export.
func (p *plan) prepareCategories(v *ledger.View) error {
	p.categories = map[statement.Category]*ledger.Category{}
	net := map[statement.Category]statement.Amount{}
	for _, accountPlan := range p.accountPlans {
		for i := 0; p.isFromApp && i < len(accountPlan.Rows); i++ {
			if row := &accountPlan.Rows[i]; accountPlan.actions[i] == actionAdd && row.Detail != nil {
				net[row.Detail.Category] += row.Amount
				for _, split := range row.Detail.Splits {
					net[split.Category] += split.Amount
				}
			}
		}
	}
	labels := slices.SortedFunc(maps.Keys(net), func(a, b statement.Category) int {
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
	})
	for _, label := range labels {
		if label.Transfer || label.Name == "" || strings.HasPrefix(strings.ToLower(label.Name), "uncategori") {
			continue
		}
		category, err := p.findOrCreateCategory(v, label, net[label] > 0)
		if err != nil {
			return err
		}
		p.categories[label] = category
	}
	p.categories[transferLabel] = v.SystemCategory("transfer")
	return nil
}

// resolveCategory returns the existing category for label, or nil if one must be created.
//
// A connection can create or rename a category to match any label. So if label could also
// mean a category that some connection excludes, it resolves to that one.
func resolveCategory(v *ledger.View, label statement.Category) (*ledger.Category, error) {
	resolved := cmp.Or(v.FindCategoryByName(truncate(label.Name, maxCategoryName)), findSystemCategory(v, label.Name))
	alternatives := listCategoryMatches(v, label.Name)
	if resolved != nil && !slices.ContainsFunc(alternatives, (*ledger.Category).IsSystem) {
		// Without resolved, the category would be created under its group.
		alternatives = append(alternatives, listCategoryMatches(v, label.Group)...)
	}
	for _, alternative := range alternatives {
		isDisclosure, err := v.Disclosure.IsCategoryMoveDisclosure(alternative, resolved)
		if err != nil {
			return nil, err
		}
		if isDisclosure {
			resolved = alternative
		}
	}
	return resolved, nil
}

// listCategoryMatches returns every category that name can mean.
func listCategoryMatches(v *ledger.View, name string) []*ledger.Category {
	matches := v.ListCategoriesByName(truncate(name, maxCategoryName))
	if category := findSystemCategory(v, name); category != nil {
		matches = append(matches, category)
	}
	return matches
}

func findSystemCategory(v *ledger.View, name string) *ledger.Category {
	key, _ := categorize.CategoryNamed(name)
	return v.SystemCategory(key)
}

// findOrCreateCategory returns the category for label. A new category has the type of its group or, with no known group, the one
// that isNetInflow implies.
func (p *plan) findOrCreateCategory(v *ledger.View, label statement.Category, isNetInflow bool) (category *ledger.Category, err error) {
	if category, err = resolveCategory(v, label); category != nil || err != nil {
		return category, err
	}
	requested := ledger.Category{Name: label.Name, Type: ledger.Expense}
	if isNetInflow {
		requested.Type = ledger.Income
	}
	if label.Group != "" && !strings.EqualFold(label.Group, label.Name) {
		parent, err := resolveCategory(v, statement.Category{Name: label.Group})
		if err != nil {
			return nil, err
		}
		if parent == nil {
			if parent, err = p.createCategory(v, ledger.Category{Name: label.Group, Type: requested.Type}); err != nil {
				return nil, err
			}
		}
		requested.ParentID = cmp.Or(parent.ParentID, parent.ID)
		requested.Type = parent.Type
	}
	return p.createCategory(v, requested)
}

func (p *plan) createCategory(v *ledger.View, requested ledger.Category) (*ledger.Category, error) {
	requested.Name = truncate(requested.Name, maxCategoryName)
	category, err := v.Metadata.CreateCategory(requested)
	if err == nil {
		p.reversal.Categories = append(p.reversal.Categories, category.ID)
	}
	return category, err
}

// getFileCategory returns the category that the file assigns with label, or nil.
func (p *plan) getFileCategory(label statement.Category) *ledger.Category {
	if label.Transfer {
		label = transferLabel
	}
	return p.categories[label]
}
