//go:build reference

package ucp_test

import (
	"bytes"
	"io/fs"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp"
)

const checkoutSchema = "shopping/fulfillment.json#/$defs/dev.ucp.shopping.checkout"

// routes maps each route to its schemas, and to the operation whose annotations apply to its request.
var routes = map[string]struct {
	operation, request, reply string
	keyed                     bool
}{
	"GET /.well-known/ucp":                  {reply: "profile.json#/$defs/business_schema"},
	"POST /catalog/search":                  {"search", "shopping/catalog_search.json#/$defs/search_request", "shopping/catalog_search.json#/$defs/search_response", false},
	"POST /catalog/lookup":                  {"lookup", "shopping/catalog_lookup.json#/$defs/lookup_request", "shopping/catalog_lookup.json#/$defs/lookup_response", false},
	"POST /checkout-sessions":               {"create", checkoutSchema, checkoutSchema, true},
	"PUT /checkout-sessions/{id}":           {"update", checkoutSchema, checkoutSchema, true},
	"POST /checkout-sessions/{id}/complete": {"complete", checkoutSchema, checkoutSchema, true},
	"POST /checkout-sessions/{id}/cancel":   {reply: checkoutSchema, keyed: true},
	"GET /checkout-sessions/{id}":           {reply: checkoutSchema},
	"GET /orders/{id}":                      {reply: "shopping/order.json"},
}

// schemas maps each request operation to its compiler. The key "" is for responses.
type schemas map[string]*jsonschema.Compiler

func (s schemas) validate(t *testing.T, operation, location string, message []byte) error {
	if s[operation] == nil {
		s[operation] = loadSchemas(t, operation)
	}
	schema, err := s[operation].Compile("https://ucp.dev/schemas/" + location)
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(message))
	require.NoError(t, err)
	return schema.Validate(value)
}

func loadSchemas(t *testing.T, operation string) *jsonschema.Compiler {
	directory := os.Getenv("FF_TEST_UCP")
	require.NotEmpty(t, directory, "set FF_TEST_UCP to the source directory of UCP "+ucp.Version)
	files := os.DirFS(directory)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, fs.WalkDir(files, "schemas", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".json") {
			return err
		}
		data, err := fs.ReadFile(files, path)
		require.NoError(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		require.NoError(t, err)
		if operation != "" {
			applyRequestAnnotations(document, operation)
		}
		return compiler.AddResource("https://ucp.dev/"+path, document)
	}))
	return compiler
}

// applyRequestAnnotations applies the ucp_request annotations for operation to node. Unmodified, the schemas
// describe responses.
func applyRequestAnnotations(node any, operation string) {
	if list, ok := node.([]any); ok {
		for _, child := range list {
			applyRequestAnnotations(child, operation)
		}
	}
	schema, _ := node.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		annotated, _ := property.(map[string]any)
		rule := annotated["ucp_request"]
		if byOperation, ok := rule.(map[string]any); ok {
			rule = byOperation[operation]
		}
		if rule == nil {
			continue
		}
		required, _ := schema["required"].([]any)
		required = slices.DeleteFunc(append([]any{}, required...), func(field any) bool { return field == name })
		switch {
		case rule == "required":
			required = append(required, name)
		// A method's destinations are omitted in general, and allowed again for shipping.
		case rule == "omit" && name != "destinations":
			properties[name] = false
		}
		schema["required"] = required
	}
	for _, child := range schema {
		applyRequestAnnotations(child, operation)
	}
}

func TestReferenceMessages_MatchUCPSchemas(t *testing.T) {
	compiled := schemas{}
	seen := map[string]bool{}
	messages := 0
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			v := connectToFakeShop(t)
			scenario(v)
			for _, exchange := range v.fake.Exchanges() {
				route := routes[exchange.Route]
				seen[exchange.Route] = true
				assert.Regexp(t, `^profile="https://[^"]+"$`, exchange.Header.Get("UCP-Agent"))
				require.NoError(t, uuid.Validate(exchange.Header.Get("Request-Id")))
				assert.Equal(t, route.keyed, uuid.Validate(exchange.Header.Get("Idempotency-Key")) == nil, exchange.Route)
				if route.request == "" {
					assert.Empty(t, exchange.Request)
				} else {
					messages++
					require.NoError(t, compiled.validate(t, route.operation, route.request, exchange.Request), "%s", exchange.Request)
				}
				if bytes.Contains(exchange.Reply, []byte(`"status":"error"`)) {
					route.reply = "common/types/error_response.json"
				}
				messages++
				require.NoError(t, compiled.validate(t, "", route.reply, exchange.Reply), "%s", exchange.Reply)
			}
		})
	}
	assert.Len(t, seen, len(routes), "every route is exercised")
	t.Logf("%d messages checked", messages)

	profile := httptest.NewRecorder()
	ucp.ServeProfile(profile, nil)
	require.NoError(t, compiled.validate(t, "", "profile.json#/$defs/platform_schema", profile.Body.Bytes()))

	priced := `{"line_items": [{"item": {"id": "mug", "price": 1}, "quantity": 1}]}`
	require.Error(t, compiled.validate(t, "create", checkoutSchema, []byte(priced)), "a buyer must not name a price")
	require.Error(t, compiled.validate(t, "complete", checkoutSchema, []byte(`{}`)), "completing needs a payment")
}
