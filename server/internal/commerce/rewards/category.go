package rewards

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Category is a merchant category, at the granularity of card issuers' reward rules.
type Category string

// The categories that the engine itself refers to.
const (
	// Other is a known merchant that fits no other category.
	Other Category = "other"
	// CashLike covers cash advances, transfers, fees and interest, which earn nothing.
	CashLike Category = "cash_like"
)

// categoryCodes lists each category's ISO 18245 merchant category codes, the most typical first.
var categoryCodes = []struct {
	category Category
	codes    []int
}{
	{"dining", []int{5812, 5811, 5813, 5814}},
	{"grocery", []int{5411}},
	{"specialty_food", []int{5499, 5422, 5441, 5451, 5462}},
	{"superstore", []int{5310, 5300}},
	{"gas", []int{5541, 5542}},
	{"vehicle_charging", []int{5552}},
	{"transit", []int{4111, 4112, 4121, 4131, 4784, 7523}},
	{"flights", []int{4511}},
	{"hotels", []int{7011}},
	{"car_rental", []int{7512}},
	{"travel", []int{4722, 4411}},
	{"entertainment", []int{7922, 7832, 7932, 7933, 7941, 7991, 7996, 7998}},
	{"streaming", []int{5815, 4899}},
	{"electronics", []int{5732, 5045, 5722, 5734}},
	{"retail", []int{5999, 5311, 5331, 5399, 5651, 5661, 5691, 5712, 5941, 5942, 5945}},
	{"home_improvement", []int{5200, 5211, 5251, 5261}},
	{"drugstore", []int{5912}},
	{"fitness", []int{7997}},
	{"utilities", []int{4900}},
	{"phone_and_internet", []int{4814}},
	{CashLike, []int{6011, 4829, 6010, 6051, 7995}},
	{Other, []int{7299}},
}

// ListCategories returns every category.
func ListCategories() []Category {
	all := make([]Category, len(categoryCodes))
	for i, entry := range categoryCodes {
		all[i] = entry.category
	}
	return all
}

// ListRewardableCategories returns the categories that can earn a bonus: all except Other and CashLike.
func ListRewardableCategories() []Category {
	return slices.DeleteFunc(ListCategories(), func(c Category) bool { return c == Other || c == CashLike })
}

// CategoryFromMCC returns the category of the merchant category code mcc, or Other if mcc is not recognized.
func CategoryFromMCC(mcc string) Category {
	code, _ := strconv.Atoi(mcc) // an invalid code parses as 0 and matches nothing
	switch {                     // large airlines, car rental companies and hotels each have a code of their own
	case code >= 3000 && code < 3351:
		return "flights"
	case code >= 3351 && code < 3501:
		return "car_rental"
	case code >= 3501 && code < 4000:
		return "hotels"
	}
	for _, entry := range categoryCodes {
		if slices.Contains(entry.codes, code) {
			return entry.category
		}
	}
	return Other
}

// MCC returns the most typical merchant category code of c, or "" if c is unknown.
func (c Category) MCC() string {
	for _, entry := range categoryCodes {
		if entry.category == c {
			return strconv.Itoa(entry.codes[0])
		}
	}
	return ""
}

// Channel is how a purchase is made. The zero value is unknown.
type Channel string

// The channels.
const (
	Online  Channel = "online"
	InStore Channel = "in_store"
)

// ContainsName reports whether text contains any of names as whole words, ignoring case and punctuation: "Target"
// matches "TARGET #1042" but not "Targeted Ads".
func ContainsName(text string, names ...string) bool {
	if len(names) == 0 {
		return false
	}
	// A replay calls this for every transaction, so the buffers are stack-allocated.
	var textBuffer, nameBuffer [128]byte
	normalizedText := appendNormalizedWords(textBuffer[:0], text)
	for _, name := range names {
		if normalizedName := appendNormalizedWords(nameBuffer[:0], name); len(normalizedName) > 1 && bytes.Contains(normalizedText, normalizedName) {
			return true
		}
	}
	return false
}

// appendNormalizedWords appends text to out in lower case, with one space around each word and without apostrophes.
func appendNormalizedWords(out []byte, text string) []byte {
	out = append(out, ' ')
	for _, r := range text + " " {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			out = utf8.AppendRune(out, unicode.ToLower(r))
		case r != '\'' && r != '’' && out[len(out)-1] != ' ':
			out = append(out, ' ')
		}
	}
	return out
}
