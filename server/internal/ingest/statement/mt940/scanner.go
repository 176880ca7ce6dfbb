package mt940

import (
	"iter"
	"regexp"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// maxFieldLines limits the lines that are retained of one field. The standard allows six, and banks write more.
const maxFieldLines = 40

var (
	// tagPattern lists the known tags, because a wrapped text can also start with a colon and digits.
	tagPattern = regexp.MustCompile(`^:(13|20|21|25|28|34|60|61|62|64|65|86|90|NS)[A-Z]?:`)
	// trailerPattern matches the end of a message, and the start of the next one's header blocks.
	trailerPattern = regexp.MustCompile(`^(-\s*$|-}|-XXX|\{1:)`)
)

// taggedField is a tag, without its option letter, and the lines up to the next tag.
type taggedField struct {
	tag   string
	line  int
	lines []string // at least one
}

func scanFields(text string) iter.Seq[taggedField] {
	return func(yield func(taggedField) bool) {
		var current taggedField
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.Trim(line[:min(len(line), statement.MaxRawTextBytes)], "\n\x01\x03")
			tag := tagPattern.FindStringSubmatch(line)
			if tag == nil && !trailerPattern.MatchString(line) {
				if current.tag != "" && len(current.lines) < maxFieldLines {
					current.lines = append(current.lines, line)
				}
				continue
			}
			if current.tag != "" && !yield(current) {
				return
			}
			current = taggedField{}
			if tag != nil {
				current = taggedField{tag: tag[1], line: number, lines: []string{line[len(tag[0]):]}}
			}
		}
		if current.tag != "" {
			yield(current)
		}
	}
}
