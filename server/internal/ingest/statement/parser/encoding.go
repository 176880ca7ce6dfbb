package parser

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// declarationPattern captures the encoding in an OFX 1 header, an XML declaration or an HTML meta element.
var declarationPattern = regexp.MustCompile(`(?is)^\s*(?:OFXHEADER.*?CHARSET:|<\?xml[^>]*encoding=|<.*?charset=)["']?([\w-]+)`)

// findDeclaredEncoding returns the encoding that data declares, or nil. data is not valid UTF-8, so a declaration of
// UTF-8 is false.
func findDeclaredEncoding(data []byte) encoding.Encoding {
	match := declarationPattern.FindSubmatch(data[:min(len(data), headBytes)])
	if match == nil {
		return nil
	}
	for _, prefix := range []string{"", "windows-"} { // OFX states only the number of a code page
		if declared, name := charset.Lookup(prefix + string(match[1])); declared != nil && !strings.HasPrefix(name, "utf-") {
			return declared
		}
	}
	return nil
}

// decodeText returns data as UTF-8 with \n line endings and no byte-order mark.
func decodeText(data []byte) (string, error) {
	if !utf8.Valid(data) { // the detector misclassifies English UTF-8 with a single accent as Latin-1
		unknown := statement.NewParseError(0, "the file is not text in a known encoding; save it as UTF-8")
		textEncoding := findDeclaredEncoding(data)
		if textEncoding == nil {
			detected, err := chardet.NewTextDetector().DetectBest(data)
			if err != nil {
				return "", unknown
			}
			textEncoding, _ = charset.Lookup(detected.Charset)
		}
		if textEncoding == nil {
			return "", unknown
		}
		// UTF-8 can be three times as long, so it is measured before it is allocated.
		size, err := io.Copy(io.Discard, io.LimitReader(textEncoding.NewDecoder().Reader(bytes.NewReader(data)), statement.MaxBytes+1))
		if size > statement.MaxBytes {
			return "", statement.NewTooLargeError("the file's text is larger than %d MiB as UTF-8; export a shorter period", statement.MaxBytes>>20)
		}
		decoded := make([]byte, size)
		if _, readErr := io.ReadFull(textEncoding.NewDecoder().Reader(bytes.NewReader(data)), decoded); err != nil || readErr != nil {
			return "", unknown
		}
		data = decoded
	}
	var text strings.Builder // one copy of the file, where strings.Replace would make three
	text.Grow(len(data))
	for line := range bytes.SplitSeq(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r")) {
		if text.Len() > 0 && !bytes.HasPrefix(line, []byte("\n")) {
			text.WriteByte('\n')
		}
		text.Write(line)
	}
	return text.String(), nil
}
