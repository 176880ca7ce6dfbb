package recurring

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// windowMonths is the length of the detection window, which is long enough to contain a yearly payment twice.
const windowMonths = 26

// ListStreams returns the streams that v can see, sorted by next due date.
func ListStreams(v *ledger.View) ([]Stream, error) {
	streams, err := listSharedStreams(v)
	for i, s := range streams {
		streams[i].Payments = slices.Clone(s.Payments)
		streams[i].Changes = slices.Clone(s.Changes)
	}
	return streams, err
}

// listSharedStreams is ListStreams, but Payments and Changes belong to the cache and must not be modified.
func listSharedStreams(v *ledger.View) ([]Stream, error) {
	detection, err := loadStreams(v)
	if err != nil {
		return nil, err
	}
	if detection.coverages, err = LoadCoverages(v); err != nil {
		return nil, err
	}
	detection.streams = assignDueDates(detection.streams, detection.coverages, v.Today())
	rules, err := loadVisibleRules(v)
	return applyRules(detection, rules, v.Today()), err
}

// FindStreamID returns the id of the stream that t belongs to, or "".
func FindStreamID(v *ledger.View, t *ledger.Transaction) (string, error) {
	if t.Merchant == "" || t.Date < getWindowStart(v) || v.Privacy.Hides(api.FieldMerchant) {
		return "", nil
	}
	streams, err := listSharedStreams(v)
	for _, s := range streams {
		if s.Status != NotRecurring && slices.ContainsFunc(s.Payments, func(p Payment) bool { return p.ID == t.ID }) {
			return s.ID, nil
		}
	}
	return "", err
}

func getWindowStart(v *ledger.View) money.Date { return v.Today().AddMonths(-windowMonths) }

// detectMatching returns the streams among the rows in the detection window that match filter.
func detectMatching(v *ledger.View, filter ledger.Filter) ([]Stream, error) {
	filter.Start = getWindowStart(v)
	payments, err := loadPayments(v, filter)
	return detectStreams(payments), err
}

// loadPayments returns the rows that match filter, newest first.
func loadPayments(v *ledger.View, filter ledger.Filter) ([]Payment, error) {
	filter.SummaryColumnsOnly = true
	mask := newFieldMask(v)
	var payments []Payment
	for t, err := range v.Transactions(filter) {
		if err != nil {
			return nil, err
		}
		p := mask.toPayment(t)
		p.prior = getBillPrior(v, t.Category)
		if t.IsPairedTransfer() {
			if other, err := v.Account(t.Pair.AccountID); err == nil {
				p.OtherAccountID = other.ID
			}
		}
		payments = append(payments, p)
	}
	return payments, nil
}

func getBillPrior(v *ledger.View, category *ledger.Category) billPrior {
	if category == nil {
		return unknownPrior
	}
	if prior, listed := billPriors[category.SystemKey]; listed {
		return prior
	}
	parent, _ := v.OptionalCategory(category.ParentID) // the parent of a visible category is visible
	return getBillPrior(v, parent)
}

// joinRecentPayments joins renamed streams, and finds the recent payments that belong to no stream.
func joinRecentPayments(v *ledger.View, detected []Stream) (result detectionResult, err error) {
	// With amounts hidden, every payment would match by amount.
	if !newFieldMask(v).amounts {
		recent, err := loadPayments(v, ledger.Filter{Start: v.Today().AddDays(-recentDays)})
		if err != nil {
			return result, err
		}
		slices.Reverse(recent)
		for i := range recent {
			recent[i].setDayNumbers()
		}
		detected, result.unmatched = joinRenamedStreams(detected, recent)
	}
	result.streams = detected
	return result, nil
}

// fieldMask removes hidden fields before detection. Redacting only the response would be insufficient, because the grouping of
// rows would reveal them.
type fieldMask struct{ merchants, amounts bool }

func newFieldMask(v *ledger.View) fieldMask {
	return fieldMask{merchants: v.Privacy.Hides(api.FieldMerchant), amounts: v.Privacy.Hides(api.FieldAmount)}
}

func (m fieldMask) maskMerchant(name string) string {
	if m.merchants {
		return ""
	}
	return name
}

// maskAmount returns minor or, if amounts are hidden, a placeholder of one unit whose sign depends only on category.
func (m fieldMask) maskAmount(minor int64, category *ledger.Category) int64 {
	switch {
	case !m.amounts:
		return minor
	case category != nil && category.Type == ledger.Income:
		return 1
	default:
		return -1
	}
}

func (m fieldMask) toPayment(t *ledger.Transaction) Payment {
	category := t.Category
	if t.IsSplit() {
		category = t.Splits[0].Category
	}
	amount := m.maskAmount(t.Amount, category)
	p := Payment{ID: t.ID, AccountID: t.Account.ID, Merchant: m.maskMerchant(t.Merchant), Date: t.Date, Amount: amount, Type: getStreamType(amount, category, t.Account)}
	if category != nil {
		p.CategoryID = category.ID
		p.categoryName = category.Name
	}
	return p
}

func getStreamType(amount int64, category *ledger.Category, account *ledger.Account) Type {
	switch income, expenses := (ledger.SplitLine{Amount: amount, Category: category}).ComputeIncomeAndExpense(account); {
	case income != 0:
		return Income
	case expenses != 0:
		return Expense
	default:
		return Transfer
	}
}

func loadVisibleRules(v *ledger.View) ([]Rule, error) {
	mask := newFieldMask(v)
	var stored, visible []Rule
	if err := v.DB.UserQuery().Order("id").Find(&stored).Error; err != nil {
		return nil, err
	}
	for _, rule := range stored {
		account, accountErr := v.Account(rule.AccountID)
		category, _ := v.OptionalCategory(rule.CategoryID)
		// A rule whose category was deleted is uncategorized, but v cannot distinguish a deleted category from an excluded one.
		isCategoryHidden := category == nil && (v.Privacy.HidesUncategorized() || rule.CategoryID != "" && len(v.Privacy.ExcludedCategories) > 0)
		if accountErr != nil || isCategoryHidden {
			continue
		}
		if category == nil {
			rule.CategoryID = ""
		}
		rule.Merchant = mask.maskMerchant(rule.Merchant)
		rule.FoundAs = mask.maskMerchant(rule.FoundAs)
		rule.Amount = mask.maskAmount(rule.Amount, category)
		if mask.merchants || mask.amounts {
			rule.StreamID = "" // it is derived from the merchant and the sign
		}
		rule.Type = getStreamType(rule.Amount, category, account)
		visible = append(visible, rule)
	}
	return visible, nil
}
