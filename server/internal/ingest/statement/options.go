package statement

import (
	"slices"
	"strconv"
	"strings"
)

// ParseOptions resolve ambiguities in a file. An empty option is inferred from the content.
type ParseOptions struct {
	DateOrder   DateOrder
	Sign        Sign
	DecimalMark DecimalMark
	// SkipLines lists, separated by commas, the numbers of the lines whose rows are not read. It applies to one file only.
	SkipLines string
}

// IsValid reports whether every option is empty or one of its constants.
func (o ParseOptions) IsValid() bool {
	return slices.Contains([]DateOrder{"", DMY, MDY, YMD}, o.DateOrder) && slices.Contains([]Sign{"", Keep, Invert}, o.Sign) &&
		slices.Contains([]DecimalMark{"", Point, Comma}, o.DecimalMark) && !o.ParseSkipLines()[0]
}

// ParseSkipLines returns the set of numbers in o.SkipLines. It contains 0 if any item is not a positive number.
func (o ParseOptions) ParseSkipLines() map[int]bool {
	lines := map[int]bool{}
	for item := range strings.FieldsFuncSeq(o.SkipLines, func(r rune) bool { return r == ',' || r == ' ' }) {
		line, _ := strconv.Atoi(item)
		lines[max(line, 0)] = true
	}
	return lines
}

// With returns a copy of o with the option called name set to value.
func (o ParseOptions) With(name, value string) ParseOptions {
	switch name {
	case OptionDateOrder:
		o.DateOrder = DateOrder(value)
	case OptionSign:
		o.Sign = Sign(value)
	case OptionDecimalMark:
		o.DecimalMark = DecimalMark(value)
	case OptionSkipLines:
		o.SkipLines = value
	}
	return o
}

// Get returns the value of the option called name.
func (o ParseOptions) Get(name string) string {
	return map[string]string{
		OptionDateOrder: string(o.DateOrder), OptionSign: string(o.Sign), OptionDecimalMark: string(o.DecimalMark), OptionSkipLines: o.SkipLines,
	}[name]
}

// DecimalMark is the character that separates the integer and fractional parts of a number.
type DecimalMark string

// The values of the decimal_mark option.
const (
	Point DecimalMark = "point"
	Comma DecimalMark = "comma"
)

// DateOrder is the order of day, month and year in a numeric date.
type DateOrder string

// The values of the date_order option.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

// Sign specifies whether a file's outflows are negative or positive.
type Sign string

// The values of the sign option.
const (
	Keep   Sign = "keep"   // outflows are negative
	Invert Sign = "invert" // outflows are positive, as on many card statements
)
