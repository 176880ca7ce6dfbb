package mcp

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"net/http"
	"strconv"

	"github.com/finfence/finfence/server/internal/pipeline"
)

// responseBuffer is the http.ResponseWriter that receives mcp-go's response to one request.
//
// A tool result is already JSON, and mcp-go would scan it several more times while encoding the response,
// which adds more than half to the CPU time of a 50-row page. So mcp-go encodes a short placeholder, and
// buildBody substitutes the result.
type responseBuffer struct {
	caller pipeline.Caller
	result []byte

	header http.Header
	status int
	body   bytes.Buffer
}

type responseBufferKey struct{}

func getResponseBuffer(ctx context.Context) *responseBuffer {
	buffer, _ := ctx.Value(responseBufferKey{}).(*responseBuffer)
	return buffer
}

func (buffer *responseBuffer) Header() http.Header         { return buffer.header }
func (buffer *responseBuffer) WriteHeader(status int)      { buffer.status = status }
func (buffer *responseBuffer) Write(p []byte) (int, error) { return buffer.body.Write(p) }

// Flush does nothing. mcp-go requires http.Flusher, but a stateless server does not stream.
func (buffer *responseBuffer) Flush() {}

// buildPlaceholder returns a JSON object that contains the request id. A client cannot predict the id, so
// it cannot cause the placeholder to appear elsewhere in the response.
func (buffer *responseBuffer) buildPlaceholder() []byte {
	return []byte(`{"` + buffer.caller.RequestID + `":0}`)
}

// deferResult stores result and returns the placeholder to pass to mcp-go.
func (buffer *responseBuffer) deferResult(result []byte) []byte {
	buffer.result = result
	return buffer.buildPlaceholder()
}

// buildBody returns mcp-go's response with the result substituted for the placeholder, both as text and as
// structured content.
func (buffer *responseBuffer) buildBody() []byte {
	encoded := buffer.body.Bytes()
	if buffer.result == nil {
		return encoded
	}
	// mcp-go writes the text first.
	before, rest, _ := bytes.Cut(encoded, []byte(strconv.Quote(string(buffer.buildPlaceholder()))))
	between, after, _ := bytes.Cut(rest, buffer.buildPlaceholder())
	reply := append(make([]byte, 0, len(encoded)+len(buffer.result)*9/4), before...)
	reply, _ = jsontext.AppendQuote(reply, buffer.result) // encoded JSON is valid UTF-8
	reply = append(reply, between...)
	return append(append(reply, buffer.result...), after...)
}
