package operations

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// ListCategories implements list_categories.
func ListCategories(v *ledger.View, _ api.None) (out api.Result[[]api.Category], err error) {
	visible := v.Categories()
	for _, category := range visible {
		out.Data = append(out.Data, presentCategory(category, visible))
	}
	return out, nil
}

// CreateCategory implements create_category.
func CreateCategory(v *ledger.View, in api.CreateCategoryInput) (out api.Result[api.Category], err error) {
	category, err := v.Metadata.CreateCategory(ledger.Category{Name: in.Name, ParentID: in.ParentID, Icon: in.Icon, Color: in.Color})
	if err != nil {
		return out, err
	}
	out.Data = presentCategory(category, v.Categories())
	return out, nil
}

// UpdateCategory implements update_category.
func UpdateCategory(v *ledger.View, in api.UpdateCategoryInput) (out api.Result[api.Category], err error) {
	stored, err := v.Category(in.ID)
	if err != nil {
		return out, err
	}
	category := *stored
	setIfPresent(&category.Name, in.Name)
	setIfPresent(&category.Icon, in.Icon)
	setIfPresent(&category.Color, in.Color)
	if in.ParentID != "" || in.ClearParent {
		category.ParentID = in.ParentID
	}
	if err := v.Metadata.UpdateCategory(category); err != nil {
		return out, err
	}
	updated, err := v.Category(in.ID)
	if err != nil {
		return out, err
	}
	out.Data = presentCategory(updated, v.Categories())
	return out, nil
}

// DeleteCategory implements delete_category.
func DeleteCategory(v *ledger.View, in api.DeleteCategoryInput) (out api.Result[api.DeletedCategory], err error) {
	rowCount, err := v.Metadata.DeleteCategory(in.ID, in.MergeIntoCategoryID)
	out.Data = api.DeletedCategory{ID: in.ID, Deleted: true, MergedIntoCategoryID: in.MergeIntoCategoryID, TransactionCount: rowCount}
	return out, err
}

// setIfPresent copies *value to *field unless value is nil.
func setIfPresent[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
