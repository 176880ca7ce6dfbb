package privacy

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/finfence/finfence/shared/api"
)

// TagOpen is the privacy tag of a field that is never hidden.
const TagOpen = "open"

// Redact zeroes the hidden fields of result, a pointer, and sets its api.Notes. It also replaces nil slices with empty ones, so
// that none is encoded as null.
func (s Settings) Redact(result any) {
	value := reflect.ValueOf(result)
	var redacted []api.Field
	for _, field := range listHideableFields(value.Type()) {
		if s.Hides(field) {
			redacted = append(redacted, field)
		}
	}
	walkFields(value, func(tagged taggedField, value reflect.Value) bool {
		switch {
		case len(redacted) > 0 && s.HidesAny(tagged.hiddenBy...):
			value.SetZero()
			return false
		case tagged.isRequiredSlice && value.Kind() == reflect.Slice && value.IsNil():
			value.Set(reflect.MakeSlice(value.Type(), 0, 0))
		}
		return true
	})
	if noted, ok := result.(interface{ SetNotes(api.Notes) }); ok {
		noted.SetNotes(api.Notes{RedactedFields: redacted, Filtered: s.HasExclusions()})
	}
}

// SetsHiddenField reports whether input, a pointer, has a non-zero value in a field whose privacy tag names a hidden field.
func (s Settings) SetsHiddenField(input any) bool {
	found := false
	walkFields(reflect.ValueOf(input), func(tagged taggedField, value reflect.Value) bool {
		found = found || !value.IsZero() && s.HidesAny(tagged.hiddenBy...)
		return !found
	})
	return found
}

// taggedField is a struct field that has a privacy tag, is a required slice, or contains such a field.
type taggedField struct {
	index           int
	hiddenBy        []api.Field
	isRequiredSlice bool
	// inner is the field's struct type, after removing slices and pointers, if it has tagged fields.
	inner reflect.Type
}

// walkFields calls visit for each tagged field under value, and descends into a field if visit returns true.
func walkFields(value reflect.Value, visit func(taggedField, reflect.Value) bool) {
	switch value.Kind() {
	case reflect.Pointer:
		walkFields(value.Elem(), visit)
	case reflect.Slice:
		for i := range value.Len() {
			walkFields(value.Index(i), visit)
		}
	case reflect.Struct:
		for _, tagged := range listTaggedFields(value.Type()) {
			if field := value.Field(tagged.index); visit(tagged, field) && tagged.inner != nil {
				walkFields(field, visit)
			}
		}
	default:
	}
}

var fieldsByType, hideableByType sync.Map

func listTaggedFields(t reflect.Type) []taggedField {
	return memoize(&fieldsByType, t, func() (fields []taggedField) {
		for i := range t.NumField() {
			field := t.Field(i)
			if !field.IsExported() {
				continue
			}
			tagged := taggedField{index: i, hiddenBy: ParseTag(field), inner: findStructType(field.Type)}
			tagged.isRequiredSlice = field.Type.Kind() == reflect.Slice && !strings.Contains(field.Tag.Get("json"), ",omit")
			if tagged.inner != nil && len(listTaggedFields(tagged.inner)) == 0 {
				tagged.inner = nil
			}
			if tagged.hiddenBy != nil || tagged.isRequiredSlice || tagged.inner != nil {
				fields = append(fields, tagged)
			}
		}
		return fields
	})
}

// listHideableFields returns the sorted fields named by privacy tags anywhere in t.
func listHideableFields(t reflect.Type) []api.Field {
	return memoize(&hideableByType, t, func() (fields []api.Field) {
		for _, tagged := range listTaggedFields(findStructType(t)) {
			fields = append(fields, tagged.hiddenBy...)
			if tagged.inner != nil {
				fields = append(fields, listHideableFields(tagged.inner)...)
			}
		}
		slices.Sort(fields)
		return slices.Compact(fields)
	})
}

// ParseTag returns the fields named in field's privacy tag. Hiding any of them hides field.
func ParseTag(field reflect.StructField) []api.Field {
	var fields []api.Field
	for name := range strings.SplitSeq(field.Tag.Get("privacy"), ",") {
		if name != "" && name != TagOpen {
			fields = append(fields, api.Field(name))
		}
	}
	return fields
}

func findStructType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}

func memoize[T any](cache *sync.Map, t reflect.Type, compute func() T) T {
	stored, ok := cache.Load(t)
	if !ok {
		stored = compute()
		cache.Store(t, stored)
	}
	value, _ := stored.(T)
	return value
}
