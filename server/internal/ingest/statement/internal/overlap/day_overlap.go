package overlap

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// dayGroup contains each statement's rows for one day of one account. If equal rows have no ids, only balances show
// whether the statements overlap.
type dayGroup []*daySegment

// daySegment is one statement's rows for a day. The statement may begin or end within that day.
type daySegment struct {
	rows             []*statement.Row
	hasBalances      bool // opening and closing are valid
	opening, closing boundary
}

func (p *daySegment) listPostedRows() []*statement.Row {
	return slices.DeleteFunc(slices.Clone(p.rows), func(row *statement.Row) bool { return row.Pending })
}

// boundary is the start or the end of a daySegment.
type boundary struct {
	balance    statement.Amount
	atMidnight bool // the statement has rows of another day beyond this boundary
}

func (d dayGroup) findDuplicates() ([]duplicate, error) {
	if len(d) < 2 {
		return nil, nil
	}
	matches := d.matchRows(nil)
	undecided := slices.IndexFunc(matches, func(r duplicate) bool { return newRowKey(r.later).id == "" })
	if undecided < 0 {
		return matches, nil
	}
	if !slices.ContainsFunc(d, func(p *daySegment) bool { return !p.hasBalances }) {
		if d.sharesBoundary(func(p *daySegment) boundary { return p.opening }) || d.sharesBoundary(func(p *daySegment) boundary { return p.closing }) {
			return matches, nil
		}
		pending := slices.ContainsFunc(matches, func(r duplicate) bool { return r.original.Pending || r.later.Pending }) // balances exclude pending rows
		if duplicates, resolved := d.matchRowsByBalance(); resolved && !pending {
			return duplicates, nil
		}
	}
	return nil, statement.NewParseError(int(matches[undecided].later.Line),
		"an earlier statement lists the same transaction on line %d, and no id or balance shows whether it "+
			"happened once or twice; download the period as one statement", matches[undecided].original.Line)
}

// sharesBoundary reports whether all segments have the same boundary, as selected by getBoundary. The longest then
// contains the others, in whatever order they list their rows.
func (d dayGroup) sharesBoundary(getBoundary func(*daySegment) boundary) bool {
	atMidnight := true
	for _, p := range d {
		if getBoundary(p).balance != getBoundary(d[0]).balance {
			return false
		}
		atMidnight = atMidnight && getBoundary(p).atMidnight
	}
	return atMidnight || !slices.ContainsFunc(d, (*daySegment).repeatsBoundaryBalance)
}

// repeatsBoundaryBalance reports whether the opening or closing balance occurs twice in the segment, as after a refund,
// and so identifies no single point of the day.
func (p *daySegment) repeatsBoundaryBalance() bool {
	balance := p.opening.balance
	for _, row := range p.listPostedRows() {
		before := balance
		balance += row.Amount
		if before == p.closing.balance || balance == p.opening.balance {
			return true
		}
	}
	return false
}

// matchRowsByBalance treats equal rows as duplicates if the balance before them is equal. Banks list a day's rows in
// either direction, so resolved is false if the two directions disagree.
func (d dayGroup) matchRowsByBalance() (duplicates []duplicate, resolved bool) {
	for _, newestFirst := range []bool{false, true} {
		balances := d.computeBalancesBefore(newestFirst)
		isPath, hasCycle := analyzeBalanceGraph(balances)
		found := d.matchRows(balances)
		switch {
		case hasCycle, isPath && resolved && len(found) != len(duplicates):
			return nil, false
		case isPath:
			duplicates = found
			resolved = true
		}
	}
	return duplicates, resolved
}

func (d dayGroup) computeBalancesBefore(newestFirst bool) map[*statement.Row]statement.Amount {
	balances := map[*statement.Row]statement.Amount{}
	for _, p := range d {
		balance := p.opening.balance
		booked := p.listPostedRows()
		if newestFirst {
			slices.Reverse(booked)
		}
		for _, row := range booked {
			balances[row] = balance
			balance += row.Amount
		}
	}
	return balances
}

// analyzeBalanceGraph treats each row as an edge between two balances. It reports whether the edges form a single path,
// and whether they contain a cycle, which a day could traverse any number of times.
func analyzeBalanceGraph(balancesBefore map[*statement.Row]statement.Amount) (isPath, hasCycle bool) {
	edges := map[rowKey]bool{}
	successors := map[statement.Amount][]statement.Amount{}
	inDegree := map[statement.Amount]int{}
	for row, before := range balancesBefore {
		edge := newRowKey(row)
		edge.balanceBefore = before
		if !edges[edge] {
			edges[edge] = true
			successors[before] = append(successors[before], before+row.Amount)
			inDegree[before+row.Amount]++
		}
	}
	run := slices.DeleteFunc(slices.Collect(maps.Keys(successors)), func(balance statement.Amount) bool { return inDegree[balance] > 0 })
	isPath = len(run) == 1 && len(successors) == len(edges)
	visitedCount := 0
	for i := 0; i < len(run); i++ {
		for _, next := range successors[run[i]] {
			visitedCount++
			inDegree[next]--
			if inDegree[next] == 0 {
				run = append(run, next)
			}
		}
	}
	return isPath, visitedCount < len(edges)
}
