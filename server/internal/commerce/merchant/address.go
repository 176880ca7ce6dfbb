package merchant

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

const maxAddresses = 20

type addressRow struct {
	Address
	UserID    string
	IsDefault bool
}

func (addressRow) TableName() string { return "addresses" }

// ListAddresses returns the delivery addresses of userID, the default first.
func ListAddresses(tx *gorm.DB, userID string) ([]Address, error) {
	var found []Address
	err := tx.Where("user_id = ?", userID).Order("is_default DESC, label, id").Find(&found).Error
	return found, err
}

// findAddress returns the address with id. If id is "", it returns the default address, or nil if there is none.
func findAddress(tx *gorm.DB, userID, id string) (*Address, error) {
	all, err := ListAddresses(tx, userID)
	if i := slices.IndexFunc(all, func(a Address) bool { return id == "" || a.ID == id }); i >= 0 {
		return &all[i], nil
	}
	if err == nil && id != "" {
		err = api.NotFound("address")
	}
	return nil, err
}

// AddAddress validates and stores address. The first becomes the default. Addresses are immutable, so that the
// destination that a mandate allows cannot change.
func AddAddress(tx *gorm.DB, userID string, address Address) (err error) {
	row := addressRow{Address: address, UserID: userID}
	row.ID = NewID("addr_")
	row.Country, err = ParseCountry("country", row.Country)
	err = cmp.Or(
		ValidateText("label", &row.Label, true), ValidateText("recipient", &row.Recipient, true), ValidateText("street", &row.Street, true),
		ValidateText("city", &row.City, true), ValidateText("region", &row.Region, false), ValidateText("postal_code", &row.PostalCode, false), err)
	if err != nil {
		return err
	}
	existing, err := ListAddresses(tx, userID)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(existing, func(a Address) bool { return a.Label == row.Label }):
		return api.Invalid("label", "Another address has this label, and agents tell them apart by it.")
	case len(existing) >= maxAddresses:
		return api.Errorf(api.CodeTooLarge, "You can have at most %d addresses.", maxAddresses)
	}
	row.IsDefault = len(existing) == 0
	return tx.Create(&row).Error
}

// SetDefaultAddress makes id the address for quotes that specify none.
func SetDefaultAddress(tx *gorm.DB, userID, id string) error {
	if _, err := findAddress(tx, userID, id); err != nil {
		return err
	}
	return tx.Exec("UPDATE addresses SET is_default = (id = ?) WHERE user_id = ?", id, userID).Error
}

// RemoveAddress deletes the address with id. Quotes that use it can no longer be paid.
func RemoveAddress(tx *gorm.DB, userID, id string) error {
	return tx.Exec("DELETE FROM addresses WHERE user_id = ? AND id = ?", userID, id).Error
}
