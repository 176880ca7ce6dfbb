package transfer

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
)

// Repetition identifies transfers in any language: if nearly every row with some name has an opposite row in one other account,
// the matches are not coincidences.
const (
	weightVariedSeries = 4 // a series whose rows match, in different amounts
	weightFixedSeries  = 2 // a series whose rows match, in one or two amounts
	weightRareMatch    = -3
	weightConfirmed    = 4 // the user has paired two rows of the same two series

	minSeriesMatches = 3
	seriesWordCount  = 3
)

// series identifies the rows of one account and direction whose merchant names start with the same words.
type series struct {
	account  *ledger.Account
	isInflow bool
	name     string
}

// seriesNames caches the series name of each merchant.
type seriesNames map[string]string

func (n seriesNames) getName(r *row) string {
	if r.isStatedTransfer() {
		return r.evidence.Type
	}
	name, isCached := n[r.merchant]
	if !isCached {
		words := splitWords(r.merchant)
		name = strings.Join(words[:min(len(words), seriesWordCount)], " ")
		n[r.merchant] = name
	}
	return name
}

// route identifies the links between two series.
type route struct{ out, in series }

func (l *link) getRoute() route { return route{l.out.series, l.in.series} }

// seriesIndex contains the rows of each series, and the days on which each account has rows.
type seriesIndex struct {
	rowsBySeries  map[series][]*row
	daysByAccount map[*ledger.Account][]int
	// isRepeatedMatch contains the rows of every route that has at least minSeriesMatches matches.
	isRepeatedMatch map[*row]bool
}

// addSeriesScores adds to each of links the evidence from the other links of its route.
func addSeriesScores(rows []*row, links []*link) {
	linksByRoute := map[route][]*link{}
	for _, l := range links {
		key := l.getRoute()
		linksByRoute[key] = append(linksByRoute[key], l)
	}
	index := newSeriesIndex(rows)
	matchesByRoute := map[route][]*link{}
	for key, routeLinks := range linksByRoute {
		matches := selectConsistentLinks(routeLinks)
		matchesByRoute[key] = matches
		for _, l := range matches {
			if l.isAmountExact && len(matches) >= minSeriesMatches {
				index.isRepeatedMatch[l.out] = true
				index.isRepeatedMatch[l.in] = true
			}
		}
	}
	for key, routeLinks := range linksByRoute {
		matches := matchesByRoute[key]
		outWeight := index.weighSeries(key.out, key.in.account, matches)
		inWeight := index.weighSeries(key.in, key.out.account, matches)
		if inWeight == weightVariedSeries && key.in.account.Type == ledger.Credit { // nobody else pays the user's card
			inWeight += weightOwnMoney
		}
		weight := max(outWeight, 0) + max(inWeight, 0)
		if first := routeLinks[0]; first.out.isThirdParty() || first.in.isThirdParty() { // someone may repay a bill every month
			weight = max(outWeight, inWeight, 0)
		}
		if weight == 0 {
			weight = min(outWeight, inWeight)
		}
		isConfirmed := slices.ContainsFunc(routeLinks, func(l *link) bool {
			return l.out.pair.ID == l.in.id && max(l.out.full.EditLevel, l.in.full.EditLevel) == ledger.CategoryEdited
		})
		for _, l := range routeLinks {
			switch {
			case !l.isAmountExact && (len(matches) == 0 || !isNear(l.getRate(), matches[0].getRate(), maxRateDeviation)):
				l.score += min(weight, 0)
			case isConfirmed:
				l.score += max(weight, 0) + weightConfirmed
			case weight > 0: // a whole series that matches is always worth a question
				l.score = max(l.score+weight, minReviewScore)
			case l.score <= minPairScore+weightRareAmount: // rarity does not outweigh evidence from both rows
				l.score += weight
			}
		}
	}
}

func newSeriesIndex(rows []*row) seriesIndex {
	index := seriesIndex{rowsBySeries: map[series][]*row{}, daysByAccount: map[*ledger.Account][]int{}, isRepeatedMatch: map[*row]bool{}}
	for _, r := range rows {
		index.rowsBySeries[r.series] = append(index.rowsBySeries[r.series], r)
		index.daysByAccount[r.account] = append(index.daysByAccount[r.account], r.day)
	}
	return index
}

// selectConsistentLinks returns links of one route that share no row. For two currencies, they are the largest group whose
// rates are near that of the first.
func selectConsistentLinks(links []*link) (selected []*link) {
	if links[0].out.account.Currency != links[0].in.account.Currency {
		var largest []*link
		for _, center := range links[:min(len(links), maxLinksPerRow)] {
			group := []*link{center}
			for _, l := range links {
				if l != center && isNear(l.getRate(), center.getRate(), maxRateDeviation/2) {
					group = append(group, l)
				}
			}
			if len(group) > len(largest) {
				largest = group
			}
		}
		links = largest
	}
	isUsed := map[*row]bool{}
	for _, l := range links {
		if !isUsed[l.out] && !isUsed[l.in] {
			isUsed[l.out] = true
			isUsed[l.in] = true
			selected = append(selected, l)
		}
	}
	return selected
}

// weighSeries returns the weight of how completely s is matched. matches are those of one route from s to the account other.
func (index seriesIndex) weighSeries(s series, other *ledger.Account, matches []*link) int {
	// maxGapDays is the longest time without rows in other that is not taken for a missing statement.
	const maxGapDays = 62
	amounts := map[int64]bool{}
	isMatched := map[*row]bool{}
	for _, l := range matches {
		amounts[l.out.amount] = true
		isMatched[l.out] = true
		isMatched[l.in] = true
	}
	unmatchedCount := 0
	days := index.daysByAccount[other]
	for _, r := range index.rowsBySeries[s] {
		next, _ := slices.BinarySearch(days, r.day)
		isImported := next > 0 && next < len(days) && days[next]-days[next-1] <= maxGapDays
		// One series can go to several accounts, as the payments of two cards from one issuer do.
		if isImported && !isMatched[r] && (len(matches) < minSeriesMatches || !index.isRepeatedMatch[r]) {
			unmatchedCount++
		}
	}
	isMostlyMatched := len(matches) >= 4*unmatchedCount
	switch {
	case 3*len(matches) < unmatchedCount:
		return weightRareMatch
	case len(amounts) >= minSeriesMatches && isMostlyMatched:
		return weightVariedSeries
	case len(matches) >= minSeriesMatches && isMostlyMatched, len(amounts) > 1 && unmatchedCount == 0:
		return weightFixedSeries
	}
	return 0
}
