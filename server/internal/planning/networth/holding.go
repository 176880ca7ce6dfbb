// Package networth computes assets, liabilities and debt payoff plans. Every holding and debt belongs to an account, so excluding
// the account excludes it, and nothing is counted twice.
package networth

import (
	"cmp"
	"maps"
	"math/big"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// AssetTypes lists the kinds of holding.
var AssetTypes = []string{"stock", "etf", "mutual_fund", "bond", "option", "crypto", "cash", "other"}

// Holding is a position in an account, in that account's currency.
type Holding struct {
	ID        string
	UserID    string
	AccountID string
	AssetType string
	Ticker    string
	Name      string
	// Quantity and Price are decimals.
	Quantity, Price string
	// Value is Quantity times Price, unless a statement states another value, as it does for bonds and options.
	Value int64
	// CostBasis is what the whole position cost, if that is known.
	CostBasis *int64
	AsOf      money.Date
}

// LoadHoldings returns the holdings of the visible accounts, oldest first.
func LoadHoldings(v *ledger.View) (holdings []Holding, err error) {
	err = v.DB.UserQuery().Order("id").Find(&holdings).Error
	return slices.DeleteFunc(holdings, func(h Holding) bool {
		_, accountErr := v.Account(h.AccountID)
		return accountErr != nil
	}), err
}

// FindHolding reads one of the user's holdings.
func FindHolding(v *ledger.View, id string) (Holding, error) {
	return database.FindOne[Holding](v.DB.UserQuery().Where("id = ?", id), "holding")
}

// SaveHolding inserts h or, if h.ID is set, updates it. If Quantity and Price are unchanged, it preserves Value and AsOf, which
// may come from a statement.
func SaveHolding(v *ledger.View, h Holding) error {
	if h.ID != "" {
		stored, err := FindHolding(v, h.ID)
		if err != nil {
			return err
		}
		if stored.AccountID == h.AccountID && isSameDecimal(stored.Quantity, h.Quantity) && isSameDecimal(stored.Price, h.Price) {
			h.Value = stored.Value
			h.AsOf = stored.AsOf
		}
	}
	if err := h.validate(v); err != nil {
		return err
	}
	h.ID = cmp.Or(h.ID, database.NewID())
	return v.DB.Tx().Save(&h).Error
}

func isSameDecimal(a, b string) bool {
	x, errX := money.ParseDecimal(a)
	y, errY := money.ParseDecimal(b)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

func (h *Holding) validate(v *ledger.View) error {
	account, err := v.Account(h.AccountID)
	if err != nil {
		return err
	}
	h.UserID = v.UserID
	h.AsOf = cmp.Or(h.AsOf, v.Today())
	if !slices.Contains(AssetTypes, h.AssetType) {
		h.AssetType = "other"
	}
	if h.Ticker, err = ledger.ValidateLabel("ticker", h.Ticker, 0, 40); err != nil {
		return err
	}
	if h.Name, err = ledger.ValidateLabel("name", cmp.Or(h.Name, h.Ticker), 1, 200); err != nil {
		return err
	}
	quantity, err := money.ParseDecimal(h.Quantity)
	if err != nil {
		return api.Invalid("quantity", "The quantity %v.", err)
	}
	price, err := money.ParseDecimal(h.Price)
	if err != nil || price.Sign() < 0 {
		return api.Invalid("price", "The price must be a number, zero or more.")
	}
	if h.Value == 0 {
		value := new(big.Rat).Mul(quantity, price)
		h.Value = money.Round(value.Quo(value, account.Currency.Units(1)))
	}
	if h.Value > money.MaxMinor || h.Value < -money.MaxMinor {
		return api.Invalid("quantity", "The holding's value is beyond the largest amount.")
	}
	return nil
}

// ReplaceHoldings replaces all holdings of account with holdings, unless a stored one is newer than asOf. An unchanged position
// retains its id and cost basis.
func ReplaceHoldings(v *ledger.View, account *ledger.Account, asOf money.Date, holdings []Holding) error {
	var old []Holding
	if err := v.DB.UserQuery().Where("account_id = ?", account.ID).Find(&old).Error; err != nil {
		return err
	}
	type position struct{ ticker, name, quantity string }
	known := map[position]Holding{}
	for _, h := range old {
		if h.AsOf > asOf {
			return nil
		}
		known[position{h.Ticker, h.Name, h.Quantity}] = h
	}
	holdings = slices.Clone(holdings)
	for i := range holdings {
		h := &holdings[i]
		h.AccountID = account.ID
		h.AsOf = asOf
		if err := h.validate(v); err != nil {
			return err
		}
		key := position{h.Ticker, h.Name, h.Quantity}
		h.ID = cmp.Or(known[key].ID, database.NewID())
		h.CostBasis = cmp.Or(h.CostBasis, known[key].CostBasis)
		delete(known, key)
	}
	if err := v.DB.UserQuery().Where("account_id = ?", account.ID).Delete(&Holding{}).Error; err != nil || len(holdings) == 0 {
		return err
	}
	return v.DB.Tx().CreateInBatches(holdings, 50).Error
}

// DeleteHolding removes a holding.
func DeleteHolding(v *ledger.View, id string) error {
	return v.DB.UserQuery().Where("id = ?", id).Delete(&Holding{}).Error
}

// AccountRemoved hands an account's holdings and terms to the one that it is
// merged into, unless that has its own: the two are then the same real account.
func AccountRemoved(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil {
		return nil
	}
	for _, table := range []string{"holdings", "debt_terms"} {
		move := "UPDATE " + table + " SET account_id = ? WHERE account_id = ? AND NOT EXISTS (SELECT 1 FROM " + table + " WHERE account_id = ?)"
		if err := v.DB.Tx().Exec(move, into.ID, removed.ID, into.ID).Error; err != nil {
			return err
		}
	}
	return nil
}

// ListHoldings implements list_holdings. Holdings are sorted by descending value unless values are hidden.
func ListHoldings(v *ledger.View, in api.ByAccountInput) (out api.Holdings, err error) {
	if err := checkAccount(v, in.AccountID); err != nil {
		return out, err
	}
	holdings, err := LoadHoldings(v)
	if err != nil {
		return out, err
	}
	if !v.Privacy.Hides(api.FieldHoldingValue) {
		slices.SortStableFunc(holdings, func(a, b Holding) int { return cmp.Compare(b.Value, a.Value) })
	}
	var rows []api.Holding
	totals := map[money.Currency]int64{}
	for _, h := range holdings {
		if account, _ := v.Account(h.AccountID); cmp.Or(in.AccountID, account.ID) == account.ID {
			rows = append(rows, h.toAPI(account))
			totals[account.Currency] += h.Value
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(totals)) {
		out.Totals = append(out.Totals, api.NewMoney(totals[currency], currency))
	}
	out.Page, err = api.PaginateByID(rows, in.Paged, func(h api.Holding) string { return h.ID })
	return out, err
}

func (h Holding) toAPI(account *ledger.Account) api.Holding {
	out := api.Holding{
		ID: h.ID, AccountID: account.ID, AccountName: account.Name, AssetType: h.AssetType, Ticker: h.Ticker, Name: h.Name,
		Quantity: h.Quantity, CurrentPrice: api.Money{Amount: h.Price, Currency: account.Currency},
		CurrentValue: api.NewMoney(h.Value, account.Currency), AsOf: h.AsOf,
	}
	if h.CostBasis != nil {
		out.CostBasis = api.NewMoney(*h.CostBasis, account.Currency)
		out.Gain = api.NewMoney(h.Value-*h.CostBasis, account.Currency)
	}
	return out
}

// checkAccount returns NOT_FOUND if id is set and v cannot see that account.
func checkAccount(v *ledger.View, id string) (err error) {
	if id != "" {
		_, err = v.Account(id)
	}
	return err
}
