package table

import (
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// cellClass is the classification of a flag, type or status cell.
type cellClass struct {
	flagDirection, typeDirection, tradeDirection int8
	rowType                                      statement.RowType
	pending, void, closed                        bool
	neutral                                      bool // the flag says that the row is neither income nor spending
	isBalance                                    bool // such as "Opening balance"; the single word may only be a funding source
}

// classifyCell classifies cell. It caches its results, because these columns repeat a few values.
func (r *reader) classifyCell(cell string) cellClass {
	if cell == "" || field.IsDigit(cell[0]) {
		return cellClass{}
	}
	meaning, known := r.cellClasses[cell]
	if !known {
		folded := keyword.Fold(cell)
		meaning = cellClass{
			flagDirection: parseFlagDirection(cell), typeDirection: parseTypeDirection(cell), tradeDirection: parseTradeDirection(cell),
			rowType: r.matchRowType(folded), neutral: isNeutralFlag(cell),
			pending: pendingStatuses.Match(folded), void: voidStatuses.Match(folded), closed: closedStatuses.Match(folded),
			isBalance: field.IsBalanceLabel(cell) && strings.Contains(folded, " "),
		}
		if len(r.cellClasses) < 1000 {
			r.cellClasses[cell] = meaning
		}
	}
	return meaning
}

// parseTypeDirection returns -1 if the transaction type in cell is an outflow, +1 if it is an inflow, and otherwise 0.
func parseTypeDirection(cell string) int8 {
	if direction := parseFlagDirection(cell); direction != 0 && len(cell) > 1 {
		return direction
	}
	switch folded := keyword.Fold(cell); {
	case inflowTypes.Match(folded):
		return 1
	case outflowTypes.Match(folded):
		return -1
	}
	return 0
}

// parseFlagDirection returns -1 for a debit flag, +1 for a credit flag, and otherwise 0.
func parseFlagDirection(cell string) int8 {
	switch folded := keyword.Fold(cell); {
	case cell == "-" || debitFlags.Match(folded):
		return -1
	case cell == "+" || creditFlags.Match(folded):
		return 1
	}
	return 0
}

func isNeutralFlag(cell string) bool { return neutralFlags.Match(keyword.Fold(cell)) }
