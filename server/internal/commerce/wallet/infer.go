package wallet

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
)

// issuerCategories maps the ledger's system category keys to issuer categories, because statements rarely include
// the merchant category code. Any other key earns the base rate.
var issuerCategories = map[string]rewards.Category{
	"food": "dining", "restaurants": "dining", "coffee": "dining", "groceries": "grocery",
	"gas": "gas", "transit": "transit", "rideshare": "transit", "parking": "transit",
	"travel": "travel", "flights": "flights", "hotels": "hotels",
	"shopping": "retail", "clothing": "retail", "electronics": "electronics", "home": "home_improvement",
	"entertainment": "entertainment", "streaming": "streaming", "subscriptions": rewards.Other,
	"pharmacy": "drugstore", "fitness": "fitness",
	"utilities": "utilities", "energy": "utilities", "water": "utilities", "internet_phone": "phone_and_internet",
	"fees": rewards.CashLike, "cash": rewards.CashLike, "loans": rewards.CashLike,
}

const (
	superstore rewards.Category = "superstore"
	// onlineMarker in a merchant name or a description marks a purchase as online.
	onlineMarker = ".com"
)

var (
	superstores = []string{"Walmart", "Target", "Costco", "Sam's Club", "BJ's Wholesale"}
	onlineShops = []string{"Amazon", "AMZN", "eBay", "Etsy", "Wayfair", "Newegg", "Zappos", "Temu", "Shein", "AliExpress"}
)

// toIssuerCategory returns the issuer category for the system category key at merchantName, or "" if key is empty.
func toIssuerCategory(key, merchantName string) rewards.Category {
	if key == "" {
		return ""
	}
	category := cmp.Or(issuerCategories[key], rewards.Other)
	if mayBeSuperstore(category) && rewards.ContainsName(merchantName, superstores...) {
		return superstore
	}
	return category
}

func mayBeSuperstore(category rewards.Category) bool {
	return category == "grocery" || category == "retail"
}

func inferCategory(merchantName string) rewards.Category {
	return toIssuerCategory(categorize.Describe(categorize.Row{Payee: merchantName, Amount: -1, Account: ledger.Credit}).Category, merchantName)
}

func inferChannel(merchantName, description string) rewards.Channel {
	if rewards.ContainsName(merchantName, onlineShops...) || strings.Contains(strings.ToLower(merchantName+" "+description), onlineMarker) {
		return rewards.Online
	}
	return ""
}

// getSystemKey returns the system key of category or, for a custom category, of its parent. If it returns "", the
// category must be inferred from the merchant name.
func getSystemKey(v *ledger.View, category *ledger.Category) string {
	if category != nil && !category.IsSystem() {
		category, _ = v.Category(category.ParentID) // nil where there is no parent
	}
	if category == nil {
		return ""
	}
	return category.SystemKey
}
