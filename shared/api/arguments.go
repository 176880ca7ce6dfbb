package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/finfence/finfence/shared/money"
)

// Arguments contains the path, query and body fields of a call, as parsed JSON. Numbers are json.Number,
// so that none is rounded.
type Arguments map[string]any

// ParseArguments parses data as a JSON object. Empty data yields empty Arguments.
func ParseArguments(data []byte) (Arguments, *Error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return Arguments{}, nil
	}
	if !utf8.Valid(data) {
		return nil, Errorf(CodeValidation, "The request is not UTF-8 text.")
	}
	object, err := parseObject(data)
	if err != nil {
		return nil, Errorf(CodeValidation, "The arguments must be one JSON object: %v.", err)
	}
	return object, nil
}

func parseObject(data []byte) (map[string]any, error) {
	value, err := parseJSON(data)
	if err != nil || value == nil {
		return map[string]any{}, err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("found another kind of value")
	}
	return object, nil
}

func parseJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows it")
	}
	return value, nil
}

// Decode validates args against the input schema and returns a pointer to the operation's input type. It
// normalizes args in place.
//
// A query string contains only text, and some MCP clients quote numbers and lists, so strings are
// converted to the type in the schema. Each validation error is worded so that a model can correct its
// call.
func (op *Operation) Decode(args Arguments) (any, *Error) {
	if err := validateObject(args, op.InputSchema(), ""); err != nil {
		return nil, err
	}
	input := reflect.New(op.Input).Interface()
	data, err := json.Marshal(args)
	if err == nil {
		err = json.Unmarshal(data, input)
	}
	if err != nil {
		return nil, Errorf(CodeValidation, "The arguments do not fit %s: %v.", op.Name, err)
	}
	if validator, ok := input.(interface{ Validate() *Error }); ok {
		if err := validator.Validate(); err != nil {
			return nil, err
		}
	}
	return input, nil
}

func validateObject(object map[string]any, schema *jsonschema.Schema, prefix string) *Error {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property := schema.Properties[name]
		if property == nil {
			known := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
			return Errorf(CodeValidation, "Unknown field %.60q. The fields are: [%s].", prefix+name, known)
		}
		if object[name] == nil {
			delete(object, name)
			continue
		}
		value, err := validateValue(object[name], property, prefix+name)
		if err != nil {
			return err
		}
		object[name] = value
	}
	for _, name := range schema.Required {
		if object[name] == nil {
			return Invalid(prefix+name, "%s is required.", prefix+name)
		}
	}
	return nil
}

func validateValue(value any, schema *jsonschema.Schema, path string) (any, *Error) {
	value = coerceValue(value, schema.Type)
	switch typed := value.(type) {
	case map[string]any:
		if schema.Type == "object" {
			return typed, validateObject(typed, schema, path+".")
		}
	case []any:
		if schema.Type == "array" {
			return typed, validateArray(typed, schema, path)
		}
	case string:
		if schema.Type == "string" {
			return typed, validateString(typed, schema, path)
		}
	case json.Number:
		if number, err := typed.Int64(); err == nil && schema.Type == "integer" {
			return typed, validateInteger(number, schema, path)
		}
	case bool:
		if schema.Type == "boolean" {
			return typed, nil
		}
	}
	return nil, Invalid(path, "%s must be %s.", path, typeDescriptions[schema.Type])
}

var typeDescriptions = map[string]string{
	"object": "an object", "array": "a list", "string": "text", "integer": "a whole number", "boolean": "true or false",
}

// coerceValue converts value to schemaType if the conversion is unambiguous, and otherwise returns value.
func coerceValue(value any, schemaType string) any {
	if schemaType == "string" {
		switch typed := value.(type) {
		case json.Number:
			return string(typed)
		case bool:
			return strconv.FormatBool(typed)
		}
		return value
	}
	text, isText := value.(string)
	if !isText {
		return value
	}
	if schemaType == "array" && !strings.HasPrefix(text, "[") {
		list := []any{}
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			list = append(list, strings.TrimSpace(item))
		}
		return list
	}
	if parsed, err := parseJSON([]byte(text)); err == nil {
		return parsed
	}
	return value
}

func validateArray(list []any, schema *jsonschema.Schema, path string) *Error {
	if err := checkLength(len(list), schema.MinItems, schema.MaxItems, path, "items"); err != nil {
		return err
	}
	for i, item := range list {
		value, err := validateValue(item, schema.Items, fmt.Sprintf("%s[%d]", path, i))
		if err != nil {
			return err
		}
		list[i] = value
	}
	return nil
}

func validateString(text string, schema *jsonschema.Schema, path string) *Error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return Invalid(path, "%s must be UTF-8 text with no NUL character.", path)
	}
	if len(schema.Enum) > 0 && !slices.Contains(schema.Enum, any(text)) {
		return Invalid(path, "%s must be one of %v.", path, schema.Enum)
	}
	var err error
	switch {
	case schema.Format == formatDate:
		_, err = money.ParseDate(text)
	case schema.Pattern == monthPattern:
		_, err = money.ParseMonth(text)
	}
	if err != nil {
		return Invalid(path, "%s: %v.", path, err)
	}
	return checkLength(utf8.RuneCountInString(text), schema.MinLength, schema.MaxLength, path, "characters")
}

func validateInteger(number int64, schema *jsonschema.Schema, path string) *Error {
	if schema.Minimum != nil && float64(number) < *schema.Minimum {
		return Invalid(path, "%s must be at least %.0f.", path, *schema.Minimum)
	}
	if schema.Maximum != nil && float64(number) > *schema.Maximum {
		return Invalid(path, "%s must be at most %.0f.", path, *schema.Maximum)
	}
	return nil
}

func checkLength(length int, low, high *int, path, unit string) *Error {
	if low != nil && length < *low {
		return Invalid(path, "%s has %d %s and needs at least %d.", path, length, unit, *low)
	}
	if high != nil && length > *high {
		return Invalid(path, "%s has %d %s and the limit is %d.", path, length, unit, *high)
	}
	return nil
}

// CheckRange returns an error if end is before start. Either may be empty.
func CheckRange(start, end money.Date) *Error {
	if start != "" && end != "" && end < start {
		return Invalid("end_date", "end_date is before start_date.")
	}
	return nil
}
