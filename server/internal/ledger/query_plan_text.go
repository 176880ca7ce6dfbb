package ledger

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger/search"
	"github.com/finfence/finfence/shared/api"
)

// buildTextScan returns a scan of the merchant index or of a text index, or of all rows if the filter has no indexed term.
func (p *queryPlan) buildTextScan() (indexScan, error) {
	if p.WholeMerchant != nil {
		err := p.loadPeriods()
		isMerchant := " AND " + buildMerchantPrefixSQL(p.view, "merchant") + " = " + buildMerchantPrefixSQL(p.view, "CAST(? AS TEXT)")
		return p.buildPeriodScan("transactions_by_merchant").withCondition(isMerchant, *p.WholeMerchant), err
	}
	index := allTextIndex
	if p.Words == "" && p.Merchant == "" || p.view.Privacy.Hides(api.FieldMerchant) {
		index = notesIndex
	}
	terms := slices.Concat(p.words, p.merchant, search.ParseTerms(p.Tag))
	if len(terms) == 0 {
		return dateScan, nil
	}
	from, order, args := index.table.BuildScan(p.view.tx, terms)
	// The best plan depends on the frequency of the terms.
	return indexScan{from, order, args}, forceCustomPlans(p.view.tx)
}

// planText selects the text or merchant index. All its rows are checked again after decoding.
func (p *queryPlan) planText() error {
	scan, err := p.buildTextScan()
	if err != nil {
		return err
	}
	scan = scan.withCondition(p.buildConditions())
	if p.Category != nil {
		scan = scan.withCondition(" AND category_num" + buildInClause(append(p.view.listSubtreeCategoryNums(p.Category), splitNum)))
	}
	p.candidateScans = []indexScan{p.applyAmountBounds(scan)}
	return nil
}
