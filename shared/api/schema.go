package api

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/finfence/finfence/shared/money"
)

// Formats that Decode enforces.
const (
	formatDate   = "date"
	monthPattern = `^\d{4}-\d{2}$`
)

// buildSchema derives a JSON Schema from t and its struct tags. It panics if t has no schema, which is a
// programming error.
func buildSchema(t reflect.Type, input bool) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[money.Date]():  {Type: "string", Format: formatDate},
		reflect.TypeFor[money.Month](): {Type: "string", Pattern: monthPattern},
	}})
	if err != nil {
		panic(err)
	}
	refineSchema(schema, t, input)
	return schema
}

// refineSchema applies this package's struct tags to schema and removes the ["null", T] types of pointers
// and slices, which several model APIs reject.
func refineSchema(schema *jsonschema.Schema, t reflect.Type, input bool) {
	if len(schema.Types) > 0 {
		schema.Type = schema.Types[len(schema.Types)-1]
		schema.Types = nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case schema.Items != nil:
		refineSchema(schema.Items, t.Elem(), input)
	case t.Kind() == reflect.Map:
		refineSchema(schema.AdditionalProperties, t.Elem(), input)
	case schema.Type == "object":
		refineObject(schema, t, input)
	}
}

func refineObject(schema *jsonschema.Schema, t reflect.Type, input bool) {
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	if !input {
		// Clients cache schemas, so an output schema must allow fields that are added later.
		schema.AdditionalProperties = nil
	}
	for _, field := range reflect.VisibleFields(t) {
		name := JSONName(field)
		property := schema.Properties[name]
		if property == nil {
			continue
		}
		refineSchema(property, field.Type, input)
		applyConstraintTags(property, field.Tag)
		if !input && field.Type.Kind() == reflect.Pointer && slices.Contains(schema.Required, name) {
			// A nil pointer without omitempty is encoded as null.
			value := *property
			*property = jsonschema.Schema{AnyOf: []*jsonschema.Schema{&value, {Type: "null"}}}
		}
	}
}

func applyConstraintTags(schema *jsonschema.Schema, tag reflect.StructTag) {
	low := parseBoundTag(tag, "min")
	high := parseBoundTag(tag, "max")
	switch schema.Type {
	case "string":
		schema.MinLength = low
		schema.MaxLength = high
	case "array":
		schema.MinItems = low
		schema.MaxItems = high
		schema = schema.Items
	case "integer":
		if low != nil {
			schema.Minimum = new(float64(*low))
		}
		if high != nil {
			schema.Maximum = new(float64(*high))
		}
	}
	if values, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			schema.Enum = append(schema.Enum, value)
		}
	}
}

func parseBoundTag(tag reflect.StructTag, name string) *int {
	text, ok := tag.Lookup(name)
	if !ok {
		return nil
	}
	value, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return &value
}

// JSONName returns the name in the json tag of field, or "" if it has none or is omitted.
func JSONName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "-" {
		return ""
	}
	return name
}
