package page

import "strings"

// section is a menu entry that links to its first tab.
type section struct {
	Heading string // starts a group of sections
	Label   string
	Icon    string // an SVG path on a 24-unit square
	Tabs    []tab
}

type tab struct{ Label, Path string }

var sections = []section{
	{"", "Overview", "M4 11l8-7 8 7v9h-5v-6H9v6H4z", []tab{{"Overview", "/"}}},
	{"", "Review", "M4 13l2-8h12l2 8v6H4zM4 13h5l1 2h4l1-2h5", []tab{{"Review", "/review"}}},
	{"Assistants", "Agents", "M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4", []tab{{"Agents", "/agents"}}},
	{"", "Activity", "M3 12h4l3-7 4 14 3-7h4", []tab{{"Activity", "/activity"}}},
	{"Money", "Transactions", "M4 8h15m-4-4l4 4-4 4M20 16H5m4-4l-4 4 4 4", []tab{{"Transactions", "/transactions"}}},
	{"", "Accounts", "M4 9l8-5 8 5zM6 12v5m6-5v5m6-5v5M4 20h16", []tab{
		{"Accounts", "/accounts"}, {"Import", "/import"}, {"Bank links", "/banks"}, {"Deleted transactions", "/deleted-transactions"},
	}},
	{"", "Categories", "M4 4h8l8 8-8 8-8-8zM8.5 8.5h.1", []tab{{"Categories", "/categories"}, {"Rules", "/rules"}}},
	{"Plans", "Budgets", "M12 4a8 8 0 1 0 8 8h-8zM15.5 3.5a7 7 0 0 1 5 5h-5z", []tab{
		{"Budgets", "/budgets"}, {"Recurring", "/budgets/recurring"},
	}},
	{"", "Goals", "M6 21V4h12l-3 4.5 3 4.5H6", []tab{{"Goals", "/goals"}}},
	{"", "Wealth", "M3 18l6-6 4 3 8-8m-5 0h5v5", []tab{
		{"Holdings", "/holdings"}, {"Liabilities", "/liabilities"}, {"Exchange rates", "/rates"},
	}},
	{"Buying", "Purchases", "M5 8h14l1 12H4zM9 11V7a3 3 0 0 1 6 0v4", []tab{
		{"Purchases", "/purchases"}, {"Mandates", "/mandates"}, {"Bookings", "/bookings"},
	}},
	{"", "Wallet", "M3 6h18v13H3zM3 10.5h18M7 15h3", []tab{
		{"Cards", "/wallet"}, {"Addresses", "/addresses"}, {"Shops", "/shops"},
	}},
	{"You", "Settings", "M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5m-6 5v5", []tab{
		{"General", "/settings"}, {"Security", "/settings/security"},
		{"Notifications", "/settings/notifications"}, {"Your data", "/settings/data"},
	}},
}

// findSection returns the section and tab whose path is the longest prefix of path.
func findSection(path string) (found section, tabPath string) {
	for _, candidate := range sections {
		for _, tab := range candidate.Tabs {
			if (path == tab.Path || strings.HasPrefix(path, tab.Path+"/")) && len(tab.Path) > len(tabPath) {
				found = candidate
				tabPath = tab.Path
			}
		}
	}
	return found, tabPath
}
