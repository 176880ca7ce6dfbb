package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// maxListedTransactionIDs limits the ids of one item in a response.
const maxListedTransactionIDs = 20

// Service lists and resolves the items of a set of sources.
type Service struct{ sources map[Kind]Source }

// NewService returns a Service for sources, which must have distinct kinds.
func NewService(sources ...Source) *Service {
	service := &Service{sources: map[Kind]Source{}}
	for _, source := range sources {
		service.sources[source.Kind] = source
	}
	return service
}

// GetSource returns the Source of kind.
func (s *Service) GetSource(kind Kind) Source { return s.sources[kind] }

// isVisibleTo reports whether a caller with v and scopes may list the items of source.
func (source Source) isVisibleTo(v *ledger.View, scopes api.Scopes) bool {
	// A stored item was found in the owner's view, so its existence may depend on the other rows of its accounts.
	if source.Compute == nil && len(v.Privacy.ExcludedCategories) > 0 {
		return false
	}
	return (source.Scope == "" || scopes.Allow(source.Scope)) && !v.Privacy.HidesAny(source.RequiredFields...) &&
		(source.IsVisible == nil || source.IsVisible(v))
}

// ListItems returns the open items that a caller with v and scopes can see, most important first. An empty kind selects all kinds.
func (s *Service) ListItems(v *ledger.View, scopes api.Scopes, kind Kind) ([]Item, error) {
	sources := map[Kind]Source{}
	for _, source := range s.sources {
		if cmp.Or(kind, source.Kind) == source.Kind && source.isVisibleTo(v, scopes) {
			sources[source.Kind] = source
		}
	}
	items, err := loadStoredItems(v, sources)
	if err != nil {
		return nil, err
	}
	isResolved, err := loadResolvedIDs(v)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if source.Compute == nil {
			continue
		}
		computed, err := source.Compute(v)
		if err != nil {
			return nil, err
		}
		for _, item := range computed {
			item.Kind = source.Kind
			item.ID = deriveID(v.UserID, item.Kind, item.Key)
			if !isResolved[item.ID] {
				items = append(items, item)
			}
		}
	}
	sortByImportance(items, v.Privacy.Hides(api.FieldAmount))
	return items, nil
}

// sortByImportance sorts items by kind, then by descending size unless amounts are hidden, then newest first.
func sortByImportance(items []Item, hidesAmounts bool) {
	getSize := func(item Item) int64 {
		if hidesAmounts {
			return 0
		}
		return max(item.Amount, -item.Amount)
	}
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(slices.Index(kindsByImportance, a.Kind)-slices.Index(kindsByImportance, b.Kind),
			cmp.Compare(getSize(b), getSize(a)), cmp.Compare(b.Date, a.Date), cmp.Compare(a.ID, b.ID))
	})
}

// Resolve applies resolution to the open item with id. It returns NOT_FOUND if ListItems does not return that item.
func (s *Service) Resolve(v *ledger.View, scopes api.Scopes, id, resolution string) error {
	items, err := s.ListItems(v, scopes, "")
	if err != nil {
		return err
	}
	index := slices.IndexFunc(items, func(item Item) bool { return item.ID == id })
	if index < 0 {
		return api.NotFound("review item")
	}
	item := items[index]
	source := s.sources[item.Kind]
	names := source.listResolutionNames()
	_, categoryErr := v.Category(resolution)
	isCategory := source.AcceptsCategory && categoryErr == nil
	if !isCategory && !slices.Contains(names, resolution) {
		if source.AcceptsCategory {
			names = append(names, "a category id")
		}
		return api.Invalid("resolution", "This item's resolutions are: %s.", strings.Join(names, ", "))
	}
	if resolution != Dismiss.Name {
		rowsByID, err := v.TransactionsByID(item.TransactionIDs...)
		if err != nil {
			return err
		}
		if err := source.Resolve(v, item, selectRows(rowsByID, item.TransactionIDs), resolution); err != nil || isCategory {
			return err
		}
	}
	return saveResolution(v, item, resolution)
}

func (source Source) listResolutionNames() (names []string) {
	for _, resolution := range source.Resolutions {
		names = append(names, resolution.Name)
	}
	return append(names, Dismiss.Name)
}

// ListPage implements list_review_items.
func (s *Service) ListPage(v *ledger.View, scopes api.Scopes, in api.ListReviewItemsInput) (api.Page[api.ReviewItem], error) {
	items, err := s.ListItems(v, scopes, Kind(in.Kind))
	if err != nil {
		return api.Page[api.ReviewItem]{}, err
	}
	rows := make([]api.ReviewItem, len(items))
	for i, item := range items {
		rows[i] = api.ReviewItem{
			ID: item.ID, Kind: string(item.Kind), Date: item.Date, Reason: item.Reason, Merchant: item.Merchant, AccountIDs: item.AccountIDs,
			TransactionIDs: item.TransactionIDs[:min(len(item.TransactionIDs), maxListedTransactionIDs)], TransactionCount: len(item.TransactionIDs),
			CategoryID: item.CategoryID, Resolutions: s.sources[item.Kind].listResolutionNames(),
		}
		if item.Currency != "" {
			rows[i].Amount = api.NewMoney(item.Amount, item.Currency)
		}
	}
	return api.PaginateByID(rows, in.Paged, func(row api.ReviewItem) string { return row.ID })
}
