package importer

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// maskRows masks IBANs and the user's account numbers in the text of the plan's
// rows, before matching, classification or a listing can copy any part of them.
func (p *plan) maskRows(v *ledger.View) {
	p.accountMasks = map[string]bool{}
	for _, account := range v.Accounts() {
		p.accountMasks[account.Mask] = true
	}
	for _, accountPlan := range p.accountPlans {
		p.accountMasks[accountPlan.mask] = true
	}
	for _, accountPlan := range p.accountPlans {
		for i := range accountPlan.Rows {
			row := &accountPlan.Rows[i]
			row.Description = p.maskText(row.Description)
			if row.Detail == nil {
				continue
			}
			row.Detail.Merchant = p.maskText(row.Detail.Merchant)
			row.Detail.Notes = p.maskText(row.Detail.Notes)
			for j, split := range row.Detail.Splits {
				row.Detail.Splits[j].Notes = p.maskText(split.Notes)
			}
		}
	}
}

func (p *plan) maskText(text string) string {
	return money.MaskAccountNumbers(money.MaskIBANs(text), func(digits string) bool { return p.accountMasks[digits[len(digits)-4:]] })
}
