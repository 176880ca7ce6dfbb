package api

import "net/http"

// Category groups transactions. Its type decides how they count in totals.
type Category struct {
	ID        string `json:"id" privacy:"open"`
	ParentID  string `json:"parent_id,omitempty" privacy:"open"`
	Name      string `json:"name" privacy:"open"`
	Icon      string `json:"icon,omitempty" privacy:"open"`
	Color     string `json:"color,omitempty" privacy:"open"`
	TypeTag   string `json:"type_tag" privacy:"open" enum:"income,expense,transfer"`
	IsSystem  bool   `json:"is_system" privacy:"open"`
	SortOrder int    `json:"sort_order" privacy:"open"`
}

// CreateCategoryInput describes a new category.
type CreateCategoryInput struct {
	Keyed
	Name     string `json:"name" min:"1" max:"60"`
	ParentID string `json:"parent_id,omitempty" jsonschema:"A top-level category, whose type the new one takes. Without it the type is expense."`
	Icon     string `json:"icon,omitempty" max:"32"`
	Color    string `json:"color,omitempty" max:"32"`
}

// UpdateCategoryInput contains the category fields to change.
type UpdateCategoryInput struct {
	ByID
	Keyed
	Name        *string `json:"name,omitempty" min:"1" max:"60"`
	ParentID    string  `json:"parent_id,omitempty" jsonschema:"A top-level category of the same type."`
	ClearParent bool    `json:"clear_parent,omitempty"`
	Icon        *string `json:"icon,omitempty" max:"32"`
	Color       *string `json:"color,omitempty" max:"32"`
}

// Validate rejects conflicting arguments and an empty update.
func (in UpdateCategoryInput) Validate() *Error {
	if in.ClearParent && in.ParentID != "" {
		return Invalid("clear_parent", "Give parent_id or clear_parent, not both.")
	}
	if in == (UpdateCategoryInput{ByID: in.ByID, Keyed: in.Keyed}) {
		return newEmptyUpdateError()
	}
	return nil
}

// DeleteCategoryInput identifies a category to delete.
type DeleteCategoryInput struct {
	ByID
	Keyed
	MergeIntoCategoryID string `json:"merge_into_category_id,omitempty"`
}

// DeletedCategory is the result of deleting a category.
type DeletedCategory struct {
	ID                   string `json:"id" privacy:"open"`
	Deleted              bool   `json:"deleted" privacy:"open"`
	MergedIntoCategoryID string `json:"merged_into_category_id,omitempty" privacy:"open"`
	TransactionCount     int    `json:"transaction_count" privacy:"open"`
}

// The category operations.
var (
	ListCategories = declare[None, Result[[]Category]](Operation{
		Name: "list_categories", Title: "List categories", Method: http.MethodGet, Path: "/categories", Scope: CategoriesRead,
		Description: "All categories, nested one level. type_tag says how rows count: transfers are neither income nor spending. " +
			"Use the ids to filter or categorize transactions.",
	})
	CreateCategory = declare[CreateCategoryInput, Result[Category]](Operation{
		Name: "create_category", Title: "Create a category", Method: http.MethodPost, Path: "/categories",
		Scope: CategoriesWrite, Kind: Atomic,
		Description: "Add a category. Check list_categories first for one that fits.",
	})
	UpdateCategory = declare[UpdateCategoryInput, Result[Category]](Operation{
		Name: "update_category", Title: "Change a category", Method: http.MethodPatch, Path: "/categories/{id}",
		Scope: CategoriesWrite, Kind: Atomic,
		Description: "Rename, restyle or move one of the user's own categories. System categories are fixed.",
	})
	DeleteCategory = declare[DeleteCategoryInput, Result[DeletedCategory]](Operation{
		Name: "delete_category", Title: "Delete a category", Method: http.MethodDelete, Path: "/categories/{id}",
		Scope: CategoriesWrite, Kind: Atomic, Destructive: true, RequiresUnfilteredLedger: true,
		Description: "Delete one of the user's own categories that has no children. Its transactions move to " +
			"merge_into_category_id, or become uncategorized without it.",
	})
)
