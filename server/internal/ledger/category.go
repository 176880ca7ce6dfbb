package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// maxCategories limits the category list to one response.
const maxCategories = 300

// CategoryType decides how a category's rows count.
type CategoryType string

// The types of category. A transfer is neither income nor spending.
const (
	Income   CategoryType = "income"
	Expense  CategoryType = "expense"
	Transfer CategoryType = "transfer"
)

// Category groups transactions. Categories nest one level, and a child has its parent's type. The values that a View returns are
// shared: modify a copy, and pass it to UpdateCategory.
type Category struct {
	Num      int64  `json:"-" gorm:"primaryKey"`
	ID       string `json:"id"`
	UserID   string `json:"-"`
	ParentID string `json:"parent_id"`
	// SystemKey is the stable name of a system category, such as "groceries".
	SystemKey string       `json:"-"`
	Name      string       `json:"name"`
	Type      CategoryType `json:"type"`
	Icon      string       `json:"icon"`
	Color     string       `json:"color"`
	BatchNum  int64        `json:"-"`
	// MergedIntoNum is nil for every category that a View returns. See DeleteCategory.
	MergedIntoNum *int64 `json:"-" gorm:"<-:update"`

	// mergeTarget is the category in use that MergedIntoNum leads to, or nil for uncategorized.
	mergeTarget *Category
}

// GetID returns c.ID, or "" if c is nil.
func (c *Category) GetID() string { return cmp.Or(c, &Category{}).ID }

// GetName returns c.Name, or "" if c is nil.
func (c *Category) GetName() string { return cmp.Or(c, &Category{}).Name }

// IsSystem reports whether the category is one of the fixed set that every ledger has.
func (c *Category) IsSystem() bool { return c.SystemKey != "" }

// IsNamed reports whether c has name, ignoring case.
func (c *Category) IsNamed(name string) bool { return strings.EqualFold(c.Name, cleanName(name)) }

// IsWithin reports whether c is other or a child of it. It returns false if c is nil.
func (c *Category) IsWithin(other *Category) bool {
	return c != nil && (c.ID == other.ID || c.ParentID == other.ID)
}

// Categories returns the visible categories, each parent followed by its children.
func (v *View) Categories() []*Category {
	return slices.DeleteFunc(slices.Clone(v.snapshot.categories), func(c *Category) bool { return !v.isCategoryVisible(c) })
}

// Category returns the visible category with id, or a NOT_FOUND error.
func (v *View) Category(id string) (*Category, error) {
	if category := v.snapshot.categoryByID[id]; category != nil && v.isCategoryVisible(category) {
		return category, nil
	}
	return nil, api.NotFound("category")
}

// OptionalCategory is like Category, but returns nil (uncategorized) for an empty id.
func (v *View) OptionalCategory(id string) (*Category, error) {
	if id == "" {
		return nil, nil
	}
	return v.Category(id)
}

// SystemCategory returns the system category with key, or nil if it is excluded.
func (v *View) SystemCategory(key string) *Category {
	if category := v.snapshot.categoryByKey[key]; category != nil && v.isCategoryVisible(category) {
		return category
	}
	return nil
}

// FindCategoryByName returns the visible category with name, ignoring case, or nil.
func (v *View) FindCategoryByName(name string) *Category {
	name = cleanName(name)
	for _, category := range v.snapshot.categories {
		if strings.EqualFold(category.Name, name) && v.isCategoryVisible(category) {
			return category
		}
	}
	return nil
}

// ListCategoriesByName returns each visible category with name, in any letter case, and the
// merge target of each deleted one. A connection can reuse the name of a category that it excludes.
func (v *View) ListCategoriesByName(name string) (categories []*Category) {
	for _, category := range slices.Concat(v.snapshot.categories, v.snapshot.mergedCategories) {
		if resolved := v.snapshot.categoryByNum[category.Num]; resolved != nil && category.IsNamed(name) && v.isCategoryVisible(resolved) {
			categories = append(categories, resolved)
		}
	}
	return categories
}

// CreateCategory stores category and returns it with its id. An empty Type defaults to the parent's or, with no parent, to
// Expense.
func (s MetadataService) CreateCategory(category Category) (*Category, error) {
	category.ID = database.NewID()
	return s.insertCategory(category)
}

func (s MetadataService) insertCategory(category Category) (*Category, error) {
	if err := s.requireCategoryCapacity(); err != nil {
		return nil, err
	}
	category.Num = 0
	category.UserID = s.view.UserID
	category.SystemKey = ""
	category.BatchNum = s.view.getStagingBatchNum()
	if parent := s.view.snapshot.categoryByID[category.ParentID]; parent != nil && category.Type == "" {
		category.Type = parent.Type
	}
	category.Type = cmp.Or(category.Type, Expense)
	if err := s.validateCategory(&category); err != nil {
		return nil, err
	}
	if err := s.view.tx.Create(&category).Error; err != nil {
		return nil, err
	}
	if err := s.view.Record(Change{Kind: KindCategory, ID: category.ID, After: category}); err != nil {
		return nil, err
	}
	return &category, s.view.invalidateMetadata()
}

func (s MetadataService) requireCategoryCapacity() error {
	if len(s.view.Categories()) >= maxCategories {
		return api.Errorf(api.CodeTooLarge, "A ledger holds at most %d categories. Delete or merge some first.", maxCategories)
	}
	return nil
}

// UpdateCategory stores the name, parent, icon and color of category. The type cannot change.
func (s MetadataService) UpdateCategory(category Category) error {
	stored, err := s.getCustomCategory(category.ID)
	if err != nil {
		return err
	}
	if category.ParentID != stored.ParentID {
		if s.view.Privacy.HasExclusions() {
			return api.HiddenDataError()
		}
		if category.ParentID != "" && s.hasChildren(stored) {
			return api.Invalid("parent_id", "Categories nest one level, and %s has children of its own.", stored.Name)
		}
	}
	changed := *stored
	changed.Name, changed.ParentID, changed.Icon, changed.Color = category.Name, category.ParentID, category.Icon, category.Color
	if err := s.validateCategory(&changed); err != nil {
		return err
	}
	if err := s.view.Disclosure.AuthorizeCategoryMove(stored, &changed); err != nil {
		return err
	}
	if err := s.view.tx.Save(&changed).Error; err != nil {
		return err
	}
	if err := s.view.Record(Change{Kind: KindCategory, ID: stored.ID, Before: stored, After: changed}); err != nil {
		return err
	}
	return s.view.invalidateMetadata()
}

// getCustomCategory returns the visible category with id, or an error if it is a system category.
func (s MetadataService) getCustomCategory(id string) (*Category, error) {
	category, err := s.view.Category(id)
	if err == nil && category.IsSystem() {
		return nil, api.Errorf(api.CodeFieldImmutable, "%s is a system category, which is fixed. Create a category of your own instead.", category.Name)
	}
	return category, err
}

func (s MetadataService) hasChildren(category *Category) bool {
	return slices.ContainsFunc(s.view.snapshot.categories, func(c *Category) bool { return c.ParentID == category.ID })
}

func (s MetadataService) validateCategory(category *Category) (err error) {
	if category.Name, err = validateName(category.Name, 60); err != nil {
		return err
	}
	category.Icon, category.Color = cleanName(category.Icon), cleanName(category.Color)
	if !slices.Contains([]CategoryType{Income, Expense, Transfer}, category.Type) {
		return api.Invalid("type", "A category's type is income, expense or transfer.")
	}
	// Only visible names conflict, so that the error cannot disclose an excluded category.
	if other := s.view.FindCategoryByName(category.Name); other != nil && other.ID != category.ID {
		return api.Errorf(api.CodeConflict, "There is already a category named %s. Use that one, or choose another name.", other.Name).With("field", "name")
	}
	if category.ParentID == "" {
		return nil
	}
	parent, err := s.view.Category(category.ParentID)
	switch {
	case err != nil:
		return err
	case parent.ParentID != "" || parent.ID == category.ID:
		return api.Invalid("parent_id", "Categories nest one level, so the parent must be another top-level category.")
	case parent.Type != category.Type:
		return api.Invalid("parent_id", "%s is for %s, so it cannot hold a category for %s.", parent.Name, parent.Type, category.Type)
	}
	return nil
}
