package statement

import (
	"errors"
	"fmt"
)

// ParseError describes why a file cannot be parsed. Its message may be shown to the file's owner, but quotes the file
// and so must not be logged.
type ParseError struct {
	Line     int // zero when the cause is the file as a whole
	Cause    string
	TooLarge bool
	// Skippable is true if the cause is confined to the row on Line, so that ParseOptions.SkipLines avoids it.
	Skippable bool
}

func (e *ParseError) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// NewParseError returns a ParseError for line, or for the whole file if line is 0.
func NewParseError(line int, format string, args ...any) *ParseError {
	return &ParseError{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// MarkSkippable sets Skippable if err is a ParseError with a line. It returns err.
func MarkSkippable(err error) error {
	if parseErr, ok := errors.AsType[*ParseError](err); ok {
		parseErr.Skippable = parseErr.Line > 0
	}
	return err
}

// NewTooLargeError returns a ParseError for a file that exceeds a limit.
func NewTooLargeError(format string, args ...any) *ParseError {
	return &ParseError{Cause: fmt.Sprintf(format, args...), TooLarge: true}
}

// AmbiguityError reports a file with more than one valid interpretation. Each transport presents the choices in its own
// way: as a flag, an argument or a form field.
type AmbiguityError struct {
	Option  string // the name of the option that resolves it, such as "date_order"
	Cause   string
	Line    int // set for OptionSkipLines
	Choices []Choice
}

// Choice is one value that resolves an AmbiguityError.
type Choice struct {
	Value   string
	Meaning string // how this value interprets an example from the file
}

func (q *AmbiguityError) Error() string { return q.Cause }

// The option names that an AmbiguityError can contain.
const (
	OptionDateOrder   = "date_order"
	OptionSign        = "sign"
	OptionDecimalMark = "decimal_mark"
	OptionSkipLines   = "skip_lines"
)
