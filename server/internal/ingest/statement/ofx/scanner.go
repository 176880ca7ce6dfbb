package ofx

import (
	"html"
	"iter"
	"strings"
)

// token is an opening or closing tag with the text that follows it.
type token struct {
	name    string
	closing bool
	text    string
	line    int
}

// scanTags yields the tags of OFX 1 (SGML, where values have no closing tag) and OFX 2 (XML), because banks mix the two
// in one file.
func scanTags(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		line := 1
		advance := func(bytes int) string {
			passed := text[:bytes]
			text = text[bytes:]
			line += strings.Count(passed, "\n")
			return passed
		}
		for advance(findNextTag(text)); text != ""; {
			if strings.HasPrefix(text, "<!--") {
				_, after, _ := strings.Cut(text, "-->")
				advance(len(text) - len(after) + findNextTag(after))
				continue
			}
			tag := token{line: line}
			name := advance(strings.IndexByte(text, '>') + 1)
			name, _, _ = strings.Cut(name[1:len(name)-1], " ")
			tag.name = strings.ToUpper(strings.Trim(name, "/\t\n"))
			tag.closing = strings.HasPrefix(name, "/")
			tag.text = strings.TrimSpace(advance(findNextTag(text)))
			if literal, ok := strings.CutPrefix(tag.text, "<![CDATA["); ok {
				tag.text = strings.TrimSuffix(literal, "]]>")
			} else if strings.Contains(tag.text, ";") { // without one, "B&notes" is not an entity
				tag.text = html.UnescapeString(tag.text)
			}
			if !yield(tag) {
				return
			}
		}
	}
}

// findNextTag returns the offset of the next tag or comment, or len(text). It skips CDATA sections and an unescaped < in
// a payee's name.
func findNextTag(text string) int {
	for position := 0; ; position++ {
		offset := strings.IndexByte(text[position:], '<')
		if offset < 0 {
			return len(text)
		}
		position += offset
		if strings.HasPrefix(text[position:], "<!--") {
			return position
		}
		if strings.HasPrefix(text[position:], "<![CDATA[") {
			end := strings.Index(text[position:], "]]>")
			if end < 0 {
				return len(text)
			}
			position += end
		} else if end := strings.IndexAny(text[position+1:], "<>"); end > 0 && text[position+1+end] == '>' && text[position+1] != ' ' {
			return position
		}
	}
}
