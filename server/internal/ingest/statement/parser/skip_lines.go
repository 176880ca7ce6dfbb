package parser

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// The file is parsed again for each unreadable row, up to these limits.
const (
	maxOfferedLines  = 100
	maxReparsedBytes = 16 << 20
)

// offerSkipLines returns an AmbiguityError that offers to skip the unreadable rows of data, the first of which caused
// rowErr. It returns rowErr if they are not a minority, or if the file has another error.
func offerSkipLines(data []byte, options statement.ParseOptions, rowErr *statement.ParseError) error {
	maxLines := min(maxOfferedLines, 1+maxReparsedBytes/int(GetUnpackedSize(data)))
	line := rowErr.Line
	for count := 1; count <= maxLines; count++ {
		options.SkipLines = strings.TrimPrefix(options.SkipLines+","+strconv.Itoa(line), ",")
		file, err := parseFile(data, options)
		if next, failed := errors.AsType[*statement.ParseError](err); failed {
			if !next.Skippable || options.ParseSkipLines()[next.Line] {
				break
			}
			line = next.Line
			continue
		}
		if file != nil && countEntries(file) < count {
			break
		}
		meaning := "the rest should be imported without that line"
		if count > 1 {
			meaning = fmt.Sprintf("the rest should be imported without that line and %d more that cannot be read", count-1)
		}
		return &statement.AmbiguityError{
			Option: statement.OptionSkipLines, Cause: rowErr.Error(), Line: rowErr.Line,
			Choices: []statement.Choice{{Value: options.SkipLines, Meaning: meaning}},
		}
	}
	return rowErr
}

func countEntries(file *statement.File) (count int) {
	for _, account := range file.Accounts {
		count += len(account.Rows) + len(account.Holdings)
	}
	return count
}
