// Package safexml tokenizes XML in bounded memory.
package safexml

import (
	"encoding/xml"
	"errors"
	"io"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// encoding/xml buffers a whole token, and retains the namespace attributes of every open element.
const (
	maxTokenBytes = 1 << 20
	maxAttributes = 256
)

// Reader is an xml.TokenReader that limits the nesting depth, the size of a token and the number of attributes.
type Reader struct {
	decoder *xml.Decoder
	input   io.LimitedReader
	depth   int
}

// NewReader returns a Reader for input, which is UTF-8 whatever encoding the document declares.
func NewReader(input io.Reader) *Reader {
	r := &Reader{input: io.LimitedReader{R: input}}
	r.decoder = xml.NewDecoder(&r.input)
	r.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return r
}

// Token implements xml.TokenReader. It returns a *statement.ParseError if the token exceeds a limit.
func (r *Reader) Token() (xml.Token, error) {
	r.input.N = maxTokenBytes
	token, err := r.decoder.Token()
	if r.input.N == 0 {
		return nil, statement.NewTooLargeError("the XML has a tag or a text of more than %d MiB", maxTokenBytes>>20)
	}
	switch element := token.(type) {
	case xml.StartElement:
		if len(element.Attr) > maxAttributes {
			return nil, statement.NewTooLargeError("the XML has an element with more than %d attributes", maxAttributes)
		}
		r.depth++
		err = statement.CheckDepth(r.depth)
	case xml.EndElement:
		r.depth--
	}
	if err != nil {
		return nil, err
	}
	return token, nil
}

// Line returns the number of the line on which the last token ended.
func (r *Reader) Line() int {
	line, _ := r.decoder.InputPos()
	return line
}

// ToParseError returns the *statement.ParseError in err, or else one that reports malformed XML at the current line.
func (r *Reader) ToParseError(err error) error {
	if parseErr, ok := errors.AsType[*statement.ParseError](err); ok {
		return parseErr
	}
	return statement.NewParseError(r.Line(), "the XML is damaged or cut short; download the file again")
}
