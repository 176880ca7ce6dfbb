package budget

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// Method is a budgeting method: a preset of groups and a rollover rule.
type Method struct {
	Key     string
	Name    string
	Summary string

	rollover Rollover
	groups   []preset
}

// preset is a group and the space-separated system keys of its initial categories.
type preset struct {
	Group
	keys string
}

const (
	essentials = "housing rent mortgage utilities energy water internet_phone groceries transport gas transit parking auto " +
		"health pharmacy insurance education kids pets taxes fees loans"
	// extras are children of essential categories that are not essential themselves.
	extras = "home rideshare fitness"
)

func newPercentagePreset(name string, percent int, keys string) preset {
	return preset{Group{Name: name, Allocation: Percentage, Percent: percent}, keys}
}

func newFixedPreset(name, keys string) preset {
	return preset{Group{Name: name, Allocation: Fixed}, keys}
}

func newRemainderPreset(name string) preset {
	return preset{Group: Group{Name: name, Allocation: Remainder}}
}

func markSavings(p preset) preset { p.Savings = true; return p }

func markCatchAll(p preset) preset { p.CatchAll = true; return p }

// Methods lists the budgeting methods.
var Methods = []Method{
	{"fifty_thirty_twenty", "50/30/20", "Half of income for needs, 30% for wants and 20% saved.", NoRollover, []preset{
		newPercentagePreset("Needs", 50, essentials), markCatchAll(newPercentagePreset("Wants", 30, extras)), markSavings(newPercentagePreset("Savings", 20, "")),
	}},
	{"pay_yourself_first", "Pay yourself first", "Save 20% first, and spend the rest freely.", NoRollover, []preset{
		markSavings(newPercentagePreset("Savings", 20, "")), markCatchAll(newRemainderPreset("Everything else")),
	}},
	{"zero_based", "Zero-based", "Give each category an amount. All the income left over is savings.", NoRollover, []preset{
		newFixedPreset("Essentials", essentials), markCatchAll(newFixedPreset("Lifestyle", extras)), markSavings(newRemainderPreset("Savings")),
	}},
	{"envelope", "Envelopes", "Each category keeps what it did not spend, and repays what it overspent.", Full, []preset{
		newFixedPreset("Essentials", essentials), markCatchAll(newFixedPreset("Lifestyle", extras)),
	}},
	{"kakeibo", "Kakeibo", "Needs, wants, culture and the unexpected, after 20% saved.", NoRollover, []preset{
		newPercentagePreset("Needs", 50, essentials), markCatchAll(newPercentagePreset("Wants", 15, extras)),
		newPercentagePreset("Culture", 10, "entertainment streaming subscriptions education"), newPercentagePreset("Unexpected", 5, "auto home fees gifts"),
		markSavings(newPercentagePreset("Savings", 20, "")),
	}},
	{"fire", "Financial independence", "Invest half of income, and live on the rest.", NoRollover, []preset{
		markSavings(newPercentagePreset("Investing", 50, "")), newPercentagePreset("Essentials", 35, essentials), markCatchAll(newPercentagePreset("Discretionary", 15, extras)),
	}},
	{"values_based", "Values-based", "Amounts grouped by what matters to you. What is not spent stays with its category.", Surplus, []preset{
		newFixedPreset("Home and security", "housing utilities groceries transport insurance taxes loans"),
		newFixedPreset("Health and growth", "health fitness education personal_care"),
		newFixedPreset("Family and giving", "kids pets gifts"),
		newFixedPreset("Experiences", "travel entertainment restaurants"),
		markCatchAll(newFixedPreset("Everything else", "")),
	}},
	{"custom", "Custom", "One group to start from. Add your own, with any rollover rule.", NoRollover, []preset{
		markCatchAll(newFixedPreset("Spending", "")),
	}},
}

// FindMethod returns the method with key, and whether it exists.
func FindMethod(key string) (Method, bool) {
	i := slices.IndexFunc(Methods, func(m Method) bool { return m.Key == key })
	if i < 0 {
		return Method{}, false
	}
	return Methods[i], true
}

// newGroups returns the method's groups with categories assigned. If two presets list a category, the later one wins.
func (m Method) newGroups(categories []Category) []Group {
	groups := make([]Group, len(m.groups))
	groupIndexes := map[string]int{}
	for i, p := range m.groups {
		groups[i] = p.Group
		groups[i].ID = database.NewID()
		groups[i].Rollover = m.rollover
		for key := range strings.FieldsSeq(p.keys) {
			groupIndexes[key] = i
		}
	}
	for _, category := range categories {
		if i, listed := groupIndexes[category.SystemKey]; listed {
			groups[i].Categories = append(groups[i].Categories, category.ID)
		}
	}
	return groups
}
