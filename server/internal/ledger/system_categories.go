package ledger

import "github.com/finfence/finfence/server/internal/platform/database"

type categoryName struct{ key, name string }

// systemCategoryTree is what every ledger begins with. Rules and budgets refer to the keys.
var systemCategoryTree = []struct {
	categoryName
	kind     CategoryType
	children []categoryName
}{
	{categoryName{"income", "Income"}, Income, []categoryName{{"paycheck", "Paycheck"}, {"interest", "Interest & Dividends"}, {"other_income", "Other Income"}}},
	{categoryName{"housing", "Housing"}, Expense, []categoryName{{"rent", "Rent"}, {"mortgage", "Mortgage"}, {"home", "Home & Garden"}}},
	{categoryName{"utilities", "Utilities"}, Expense, []categoryName{{"energy", "Energy"}, {"water", "Water"}, {"internet_phone", "Internet & Phone"}}},
	{categoryName{"food", "Food & Drink"}, Expense, []categoryName{{"groceries", "Groceries"}, {"restaurants", "Restaurants"}, {"coffee", "Coffee"}}},
	{categoryName{"transport", "Transport"}, Expense, []categoryName{
		{"gas", "Gas"}, {"transit", "Public Transit"}, {"rideshare", "Taxi & Rideshare"}, {"parking", "Parking & Tolls"}, {"auto", "Car Care"},
	}},
	{categoryName{"shopping", "Shopping"}, Expense, []categoryName{{"clothing", "Clothing"}, {"electronics", "Electronics"}}},
	{categoryName{"entertainment", "Entertainment"}, Expense, []categoryName{{"streaming", "Streaming"}, {"subscriptions", "Subscriptions"}}},
	{categoryName{"travel", "Travel"}, Expense, []categoryName{{"flights", "Flights"}, {"hotels", "Hotels"}}},
	{categoryName{"health", "Health"}, Expense, []categoryName{{"pharmacy", "Pharmacy"}, {"fitness", "Fitness"}}},
	{categoryName{"insurance", "Insurance"}, Expense, nil},
	{categoryName{"education", "Education"}, Expense, nil},
	{categoryName{"personal_care", "Personal Care"}, Expense, nil},
	{categoryName{"pets", "Pets"}, Expense, nil},
	{categoryName{"kids", "Kids"}, Expense, nil},
	{categoryName{"gifts", "Gifts & Donations"}, Expense, []categoryName{{"charity", "Charity"}}}, // a child, so exclusions of the parent include it
	{categoryName{"taxes", "Taxes"}, Expense, nil},
	{categoryName{"fees", "Fees & Interest"}, Expense, nil},
	{categoryName{"cash", "Cash & ATM"}, Expense, nil},
	{categoryName{"loans", "Loan Payments"}, Expense, nil},
	{categoryName{"transfer", "Transfer"}, Transfer, []categoryName{{"card_payment", "Card Payment"}, {"savings_investments", "Savings & Investments"}}},
}

func newSystemCategories(userID string) []Category {
	var categories []Category
	for _, group := range systemCategoryTree {
		parent := Category{ID: database.NewID(), UserID: userID, SystemKey: group.key, Name: group.name, Type: group.kind}
		categories = append(categories, parent)
		for _, child := range group.children {
			categories = append(categories, Category{
				ID: database.NewID(), UserID: userID, ParentID: parent.ID, SystemKey: child.key, Name: child.name, Type: group.kind,
			})
		}
	}
	return categories
}
