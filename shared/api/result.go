package api

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"slices"
)

// Limits on a page.
const (
	DefaultPageSize = 50
	MaxPageBytes    = 60_000
)

// Notes is embedded in each ledger result and set by the pipeline. It depends only on the privacy
// settings, never on the data.
type Notes struct {
	RedactedFields []Field `json:"redacted_fields,omitempty" privacy:"open"`
	Filtered       bool    `json:"filtered,omitempty" privacy:"open"`
}

// SetNotes records what the privacy settings remove from the result.
func (n *Notes) SetNotes(notes Notes) { *n = notes }

// Result is a ledger result without pagination.
type Result[T any] struct {
	Data T `json:"data" privacy:"open"`
	Notes
}

// Page is one page of a ledger list.
type Page[T any] struct {
	Data       []T        `json:"data" privacy:"open"`
	Pagination Pagination `json:"pagination" privacy:"open"`
	Notes
}

// Paged is embedded in the input of each list.
type Paged struct {
	Cursor   string `json:"cursor,omitempty"`
	PageSize int    `json:"page_size,omitempty" min:"1" max:"500"`
}

// Size returns the requested number of rows, or DefaultPageSize.
func (p Paged) Size() int { return cmp.Or(p.PageSize, DefaultPageSize) }

// InvalidCursor returns the error for a cursor that no list operation issued.
func InvalidCursor() *Error {
	return Invalid("cursor", "The cursor is not valid. Pass next_cursor unchanged, or start again without one.")
}

// Pagination indicates whether a list has more pages. A result with this field stores its rows in its
// first slice field, which Encode truncates if the result is too large.
type Pagination struct {
	NextCursor string `json:"next_cursor,omitempty" privacy:"open"`
	HasMore    bool   `json:"has_more" privacy:"open"`

	cursorAfter func(row int) string
}

// Paginate returns the first size elements of rows, which must contain at least size+1 elements if more pages
// exist. cursor returns the cursor that resumes after a row.
func Paginate[T any](rows []T, size int, cursor func(T) string) ([]T, Pagination) {
	pagination := Pagination{cursorAfter: func(row int) string { return cursor(rows[row]) }}
	if len(rows) > size {
		pagination.HasMore = true
		pagination.NextCursor = cursor(rows[size-1])
		return rows[:size], pagination
	}
	return rows, pagination
}

// PaginateByID returns the requested page of rows, a complete and sorted list. The cursor is a row's id.
func PaginateByID[T any](rows []T, request Paged, id func(T) string) (Page[T], error) {
	if request.Cursor != "" {
		last := slices.IndexFunc(rows, func(row T) bool { return id(row) == request.Cursor })
		if last < 0 {
			return Page[T]{}, InvalidCursor()
		}
		rows = rows[last+1:]
	}
	data, pagination := Paginate(rows, request.Size(), id)
	if data == nil {
		data = []T{}
	}
	return Page[T]{Data: data, Pagination: pagination}, nil
}

// Encode encodes result, a pointer, as JSON, and truncates a page that would exceed MaxPageBytes. Redact
// result first: the page boundary must not depend on the length of hidden text.
func Encode(result any) ([]byte, error) {
	for {
		data, err := Marshal(result)
		if err != nil || len(data) <= MaxPageBytes || !truncatePage(reflect.ValueOf(result).Elem(), len(data)) {
			return data, err
		}
	}
}

// truncatePage removes rows from result in proportion to how far size, its encoded size, exceeds
// MaxPageBytes. It reports whether result could be truncated.
func truncatePage(result reflect.Value, size int) bool {
	var rows reflect.Value
	var pagination *Pagination
	for _, field := range reflect.VisibleFields(result.Type()) {
		switch {
		case field.Type == reflect.TypeFor[Pagination]():
			pagination, _ = reflect.TypeAssert[*Pagination](result.FieldByIndex(field.Index).Addr())
		case field.Type.Kind() == reflect.Slice && !rows.IsValid():
			rows = result.FieldByIndex(field.Index)
		}
	}
	if pagination == nil || pagination.cursorAfter == nil || rows.Len() < 2 {
		return false
	}
	const margin = 1000 // so that one truncation is nearly always sufficient
	rowCount := max(1, rows.Len()*(MaxPageBytes-margin)/size)
	pagination.HasMore = true
	pagination.NextCursor = pagination.cursorAfter(rowCount - 1)
	rows.SetLen(rowCount)
	return true
}

// Marshal is encoding/json.Marshal without HTML escaping: a model reads "AT&T" more reliably than
// "AT\u0026T", and copies a URL verbatim.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
}
