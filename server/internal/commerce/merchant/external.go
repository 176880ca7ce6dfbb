package merchant

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/shared/api"
)

const (
	maxExternalShops        = 20
	configEncryptionPurpose = "outside shop links"
)

// ExternalShop is a shop that the user added. The user supplied its name, category and country.
type ExternalShop struct {
	ID         string
	UserID     string
	Name       string
	Origin     string
	MCC        string
	Country    string
	SealedLink string
	Removed    bool
}

// TableName returns the table name for gorm.
func (ExternalShop) TableName() string { return "outside_shops" }

// Category returns the reward category of the shop.
func (o ExternalShop) Category() rewards.Category { return rewards.CategoryFromMCC(o.MCC) }

func (o ExternalShop) toMerchant() Merchant {
	return Merchant{ID: o.ID, Name: o.Name, MCC: o.MCC, Provenance: UserDeclared, Country: o.Country, External: true}
}

// ListExternalShops returns the external shops of userID, sorted by name.
func ListExternalShops(tx *gorm.DB, userID string) ([]ExternalShop, error) {
	var found []ExternalShop
	err := tx.Where("user_id = ? AND NOT removed", userID).Order("name, id").Find(&found).Error
	return found, err
}

// RemoveShop blocks new quotes and purchases at the shop with id. In-flight orders are still settled.
func RemoveShop(tx *gorm.DB, userID, id string) error {
	return tx.Exec("UPDATE outside_shops SET removed = TRUE WHERE user_id = ? AND id = ?", userID, id).Error
}

// ShopInput is the user's input for AddShop.
type ShopInput struct {
	Name, URL, Country string
	Category           rewards.Category
	APIKey, Email      string
}

func (n ShopInput) validate() (shop ExternalShop, err error) {
	shop = ExternalShop{ID: NewID("shop_"), Name: n.Name, MCC: n.Category.MCC()}
	if err := ValidateText("name", &shop.Name, true); err != nil {
		return shop, err
	}
	if !strings.Contains(n.URL, "://") {
		n.URL = "https://" + n.URL
	}
	parsedURL, err := url.Parse(n.URL)
	if err != nil || parsedURL.Host == "" || parsedURL.User != nil {
		return shop, api.Invalid("address", "Enter the shop's web address, such as https://shop.example.com.")
	}
	shop.Origin = parsedURL.Scheme + "://" + strings.ToLower(parsedURL.Host)
	if shop.MCC == "" {
		return shop, api.Invalid("category", "Choose a category.")
	}
	if parsed, err := mail.ParseAddress(n.Email); n.Email != "" && (err != nil || parsed.Address != n.Email) {
		return shop, api.Invalid("email", "Enter an email address such as name@example.com.")
	}
	if strings.ContainsFunc(n.APIKey, func(r rune) bool { return r < ' ' || r > '~' }) {
		return shop, api.Invalid("api_key", "An API key is one line of ASCII text. Paste it again.")
	}
	shop.Country, err = ParseCountry("country", n.Country)
	return shop, err
}

// AddShop validates input, discovers the shop's connection settings, and stores them encrypted.
func (s *Service) AddShop(ctx context.Context, userID string, input ShopInput) error {
	shop, err := input.validate()
	if err != nil {
		return err
	}
	link, err := s.protocol.Discover(ctx, shop.Origin)
	if rejection, ok := errors.AsType[*RejectionError](err); ok {
		return api.Invalid("address", "This shop cannot be added. %s", rejection.Reason)
	}
	if err != nil {
		return err
	}
	link.APIKey = input.APIKey
	link.Email = input.Email
	encoded, err := json.Marshal(link) //nolint:gosec // sealed on the next line
	if err != nil {
		return err
	}
	shop.UserID = userID
	shop.SealedLink = s.keys.Seal(configEncryptionPurpose, string(encoded))
	return s.db.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
		existing, err := ListExternalShops(tx, userID)
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(existing, func(o ExternalShop) bool { return o.Origin == shop.Origin }):
			return api.Invalid("address", "You have added this shop already. Remove it first to change its details.")
		case len(existing) >= maxExternalShops:
			return api.Errorf(api.CodeTooLarge, "You can have at most %d outside shops.", maxExternalShops)
		}
		return tx.Create(&shop).Error
	})
}

func (s *Service) openExternalShop(ctx context.Context, userID, id string) (Shop, error) {
	var shop ExternalShop
	if err := s.db.Query(ctx).Where("user_id = ? AND id = ?", userID, id).Take(&shop).Error; err != nil {
		return nil, err
	}
	encoded, err := s.keys.Open(configEncryptionPurpose, shop.SealedLink)
	if err != nil {
		return nil, err
	}
	var link ShopConfig
	if err := json.Unmarshal([]byte(encoded), &link); err != nil {
		return nil, err
	}
	return s.protocol.Open(link), nil
}

// encodeProductID returns the API id of productID. An external shop's ids can collide with another's and contain
// any character, so they are prefixed with the shop's id and base64-encoded.
func (m Merchant) encodeProductID(productID string) string {
	if !m.External {
		return productID
	}
	return m.ID + "." + base64.RawURLEncoding.EncodeToString([]byte(productID))
}

// decodeProductID is the inverse of encodeProductID. It returns empty strings if publicID is malformed.
func decodeProductID(publicID string) (merchantID, productID string) {
	for _, shop := range builtInShops {
		if slices.ContainsFunc(shop.products, func(p Product) bool { return p.ID == publicID }) {
			return shop.ID, publicID
		}
	}
	merchantID, wrapped, _ := strings.Cut(publicID, ".")
	decoded, err := base64.RawURLEncoding.DecodeString(wrapped)
	if err != nil || len(decoded) == 0 {
		return "", ""
	}
	return merchantID, string(decoded)
}
