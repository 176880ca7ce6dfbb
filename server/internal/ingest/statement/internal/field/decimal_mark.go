package field

import (
	"fmt"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/money"
)

// MarkEvidence accumulates the evidence for a file's decimal mark.
type MarkEvidence struct {
	pointCount, commaCount int    // numbers that are valid with only that mark
	ambiguous              Number // the first number, such as 1.234, that is valid with either mark
	ambiguousLine          int
	// SubCentPrecision is set for a broker's totals and a workbook's cells, which may have three decimal places in any
	// currency.
	SubCentPrecision bool
}

// AddNumber records the number n, found on line.
func (e *MarkEvidence) AddNumber(n Number, line int) {
	if !strings.ContainsAny(n.Digits, ".,") {
		return
	}
	_, point := n.ToAmount(statement.Point)
	_, comma := n.ToAmount(statement.Comma)
	switch {
	case !comma:
		e.pointCount++
	case !point:
		e.commaCount++
	case e.ambiguousLine == 0:
		e.ambiguous = n
		e.ambiguousLine = line
	}
}

// FallBackTo uses the unambiguous numbers of other if e has none.
func (e *MarkEvidence) FallBackTo(other MarkEvidence) {
	if e.pointCount+e.commaCount == 0 {
		e.pointCount, e.commaCount = other.pointCount, other.commaCount
	}
}

// AssumeStoredNumbers counts the decimal point with which a workbook stores every number. A stored number rarely ends in
// zero, so 2.500 may be a text cell with a thousands separator and remains ambiguous.
func (e *MarkEvidence) AssumeStoredNumbers() {
	if e.pointCount+e.commaCount > 0 || strings.Contains(e.ambiguous.Digits, ",") {
		return
	}
	e.SubCentPrecision = true
	if !strings.HasSuffix(e.ambiguous.Digits, "0") {
		e.pointCount++
	}
}

// Resolve returns option if it is set, or else the inferred mark, which is "" if it affects no value. currency may be
// empty. A number that does not fit the result is rejected later, with its line.
func (e *MarkEvidence) Resolve(option statement.DecimalMark, currency money.Currency) (statement.DecimalMark, error) {
	separator, other := statement.Point, statement.Comma
	if strings.Contains(e.ambiguous.Digits, ",") {
		separator, other = statement.Comma, statement.Point
	}
	switch {
	case option != "":
		return option, nil
	case e.commaCount > e.pointCount:
		return statement.Comma, nil
	case e.pointCount > 0:
		return statement.Point, nil
	case e.ambiguousLine == 0:
		return "", nil // no number has a mark
	case e.SubCentPrecision:
	case currency != "" && currency.Digits() == 3:
		return separator, nil
	case currency != "" || separator == statement.Comma || e.ambiguous.hasSymbol:
		// Three digits are too many for cents. Dinars have three, but are written with a point and no currency symbol.
		return other, nil
	}
	asPoint, _ := e.ambiguous.ToAmount(statement.Point)
	asComma, _ := e.ambiguous.ToAmount(statement.Comma)
	return "", &statement.AmbiguityError{
		Option: statement.OptionDecimalMark,
		Cause:  fmt.Sprintf("the file does not show its decimal mark: %s on line %d can be read two ways", e.ambiguous.Digits, e.ambiguousLine),
		Choices: []statement.Choice{
			{Value: string(statement.Point), Meaning: "it is " + strings.TrimPrefix(asPoint.String(), "-")},
			{Value: string(statement.Comma), Meaning: "it is " + strings.TrimPrefix(asComma.String(), "-")},
		},
	}
}
