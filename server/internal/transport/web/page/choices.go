package page

import "github.com/finfence/finfence/server/internal/ledger"

// AccountOptions returns an option for each of accounts, with its id as the value.
func AccountOptions(accounts []*ledger.Account) []Option {
	list := make([]Option, len(accounts))
	for i, account := range accounts {
		list[i] = Option{Value: account.ID, Label: account.Name}
	}
	return list
}

// AccountTypeOptions returns an option for each account type.
func AccountTypeOptions() []Option { return EnumOptions(ledger.AccountTypes) }

// CategoryOptions returns an option for each of categories, which must be in ledger order. A parent and its children are grouped
// under the parent's name.
func CategoryOptions(categories []*ledger.Category) []Option {
	list := make([]Option, len(categories))
	for i, category := range categories {
		list[i] = Option{Value: category.ID, Label: category.Name}
		if i+1 < len(categories) && categories[i+1].ParentID == category.ID {
			list[i].Group = category.Name
		} else if i > 0 && category.ParentID != "" {
			list[i].Group = list[i-1].Group
		}
	}
	return list
}

// EnumOptions returns an option for each of names, labelled by Humanize.
func EnumOptions[T ~string](names []T) []Option {
	options := make([]Option, len(names))
	for i, name := range names {
		options[i] = Option{Value: string(name), Label: Humanize(name)}
	}
	return options
}
