package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

func decodeArguments(op *api.Operation, text string) (any, *api.Error) {
	args, apiErr := api.ParseArguments([]byte(text))
	if apiErr != nil {
		return nil, apiErr
	}
	return op.Decode(args)
}

func TestParseArguments_AcceptsOnlyOneJSONObject(t *testing.T) {
	for _, text := range []string{"[]", "1", "{} {}", "{", "{\"a\":\"\xff\"}"} {
		_, apiErr := api.ParseArguments([]byte(text))
		require.NotNil(t, apiErr, text)
		assert.Equal(t, api.CodeValidation, apiErr.Code)
	}
	args, apiErr := api.ParseArguments([]byte(`{"n": 9007199254740993}`))
	require.Nil(t, apiErr)
	assert.Equal(t, json.Number("9007199254740993"), args["n"], "2^53+1 must not be rounded")
}

func TestDecode_ConvertsStringsToSchemaTypes(t *testing.T) {
	op := api.ListTransactions.Operation
	expected, apiErr := decodeArguments(op, `{"page_size": 5, "pending": true, "min_amount": "-12.50"}`)
	require.Nil(t, apiErr)
	actual, apiErr := decodeArguments(op, `{"page_size": "5", "pending": "true", "min_amount": -12.50, "cursor": null}`)
	require.Nil(t, apiErr)
	assert.Equal(t, expected, actual)
	assert.Equal(t, 5, actual.(*api.ListTransactionsInput).Size())
}

func TestDecode_NamesTheInvalidField(t *testing.T) {
	list := api.ListTransactions.Operation
	for _, c := range []struct {
		op                       *api.Operation
		arguments, expectedField string
	}{
		{list, `{"page_size": 0}`, "page_size"},
		{list, `{"page_size": 501}`, "page_size"},
		{list, `{"page_size": 1.5}`, "page_size"},
		{list, `{"pending": "yes"}`, "pending"},
		{list, `{"cursor": "a\u0000"}`, "cursor"},
		{list, `{"start_date": "2027-02-29"}`, "start_date"},
		{list, `{"start_date": "2027-02-02", "end_date": "2027-02-01"}`, "end_date"},
		{list, `{"user_id": "another"}`, ""},
		{api.GetTransaction.Operation, `{}`, "id"},
		{api.DeleteTransaction.Operation, `{"id": "t", "idempotency_key": "` + strings.Repeat("k", 129) + `"}`, "idempotency_key"},
	} {
		_, apiErr := decodeArguments(c.op, c.arguments)
		require.NotNil(t, apiErr, c.arguments)
		assert.Equal(t, api.CodeValidation, apiErr.Code, c.arguments)
		assert.Equal(t, c.expectedField, apiErr.Field(), c.arguments)
	}
}

func TestNewRequest_EscapesPathParameters(t *testing.T) {
	op := api.AnnotateTransaction.Operation
	request, err := op.NewRequest(t.Context(), "https://example.com", api.Arguments{"id": "a/b?c", "memo": "AT&T"})
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/v1/transactions/a%2Fb%3Fc/annotate", request.URL.String())
	body, err := io.ReadAll(request.Body)
	require.NoError(t, err)
	assert.JSONEq(t, `{"memo": "AT&T"}`, string(body))

	for _, id := range []any{nil, "", ".", ".."} {
		_, err := op.NewRequest(t.Context(), "https://example.com", api.Arguments{"id": id})
		assert.Equal(t, api.CodeValidation, api.CodeOf(err), id)
	}
}

func TestMarshal_MatchesEncodingJSONWithoutHTMLEscaping(t *testing.T) {
	value := struct {
		Nil     []int
		Omitted int `json:",omitempty"`
		Map     map[string]string
	}{Map: map[string]string{"b": "<AT&T>", "a": "\xff\u2028"}}
	var expected strings.Builder
	encoder := json.NewEncoder(&expected)
	encoder.SetEscapeHTML(false)
	require.NoError(t, encoder.Encode(value))
	actual, err := api.Marshal(value)
	require.NoError(t, err)
	assert.Equal(t, expected.String(), string(actual)+"\n")
}

func TestEncode_TruncatedPagesContainEveryRowOnce(t *testing.T) {
	var rows, received []string
	for i := range 300 {
		rows = append(rows, strconv.Itoa(i)+strings.Repeat("x", i*7))
	}
	request := api.Paged{PageSize: 100}
	for {
		page, err := api.PaginateByID(rows, request, func(row string) string { return row })
		require.NoError(t, err)
		encoded, err := api.Encode(&page)
		require.NoError(t, err)
		require.LessOrEqual(t, len(encoded), api.MaxPageBytes)
		received = append(received, page.Data...)
		if !page.Pagination.HasMore {
			break
		}
		request.Cursor = page.Pagination.NextCursor
	}
	assert.Equal(t, rows, received)

	_, err := api.PaginateByID(rows, api.Paged{Cursor: "unknown"}, func(row string) string { return row })
	assert.Equal(t, api.CodeValidation, api.CodeOf(err))
}

func TestErrorResponse_DecodesProblemOrReportsOutage(t *testing.T) {
	expected := api.Invalid("amount", "Too large.")
	body, err := api.Marshal(api.Problem{Error: expected})
	require.NoError(t, err)
	assert.Equal(t, expected, api.ParseErrorResponse(http.StatusBadRequest, body))
	for _, body := range []string{"<html>", "{}", `{"error": "text"}`, `{"error": {}}`} {
		assert.Equal(t, api.CodeUnavailable, api.ParseErrorResponse(http.StatusBadGateway, []byte(body)).Code, body)
	}
	assert.Equal(t, api.CodeValidation, api.CodeOf(fmt.Errorf("wrapped: %w", expected)))
	assert.Equal(t, api.CodeInternal, api.CodeOf(io.EOF))
}

func TestScopes_ImplicationIsTransitiveAndReadsImplyNothing(t *testing.T) {
	allows := func(granted, required api.Scope) bool { return api.Scopes{granted}.Allow(required) }
	assert.True(t, allows(api.TransactionsWrite, api.AnnotateWrite))
	assert.False(t, allows(api.AnnotateWrite, api.TransactionsWrite))
	for _, a := range api.AllScopes {
		for _, b := range api.AllScopes {
			assert.False(t, !a.IsWrite() && a != b && allows(a, b), "%s implies %s", a, b)
			for _, c := range api.AllScopes {
				assert.False(t, allows(a, b) && allows(b, c) && !allows(a, c), "%s, %s, %s", a, b, c)
			}
		}
	}
}
