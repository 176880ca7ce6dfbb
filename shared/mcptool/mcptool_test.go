package mcptool_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/mcptool"
)

var update = flag.Bool("update", false, "rewrite the tool snapshots and docs/tools.md")

func assertMatchesFile(t *testing.T, path, expected string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(expected), 0o644))
	}
	stored, err := os.ReadFile(path)
	assert.NoError(t, err)
	assert.Equal(t, string(stored), expected, "if the change is intended, run make generate")
}

func TestTools_MatchSnapshots(t *testing.T) {
	for _, op := range api.Catalog() {
		definition, err := json.MarshalIndent(mcptool.NewTool(op), "", "  ")
		require.NoError(t, err)
		assertMatchesFile(t, filepath.Join("testdata", op.Name+".json"), string(definition)+"\n")
	}
	snapshots, err := os.ReadDir("testdata")
	require.NoError(t, err)
	assert.Len(t, snapshots, len(api.Catalog()), "a tool was removed")
}

func walkSchema(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	for _, inner := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.AnyOf, []*jsonschema.Schema{schema.Items}) {
		walkSchema(inner, visit)
	}
}

func TestTools_HavePortableDefinitions(t *testing.T) {
	defaultBytes := 0
	for _, op := range api.Catalog() {
		tool := mcptool.NewTool(op)
		assert.Regexp(t, `^[a-z_]{1,30}$`, tool.Name)
		assert.NotEmpty(t, op.Title, op.Name)
		assert.NotEmpty(t, op.Description, op.Name)
		assert.Contains(t, api.AllScopes, op.Scope)
		hints := tool.Annotations
		assert.NotContains(t, []*bool{hints.ReadOnlyHint, hints.DestructiveHint, hints.IdempotentHint, hints.OpenWorldHint}, (*bool)(nil))
		assert.False(t, op.Scope.IsWrite() && op.Kind == api.Read, op.Name)
		for _, name := range op.PathParams() {
			assert.Contains(t, op.InputSchema().Required, name, op.Name)
		}
		assert.NotContains(t, op.InputSchema().Properties, "user_id")

		for _, root := range []*jsonschema.Schema{op.InputSchema(), op.OutputSchema()} {
			assert.Equal(t, "object", root.Type, op.Name)
			_, err := root.CloneSchemas().Resolve(nil)
			assert.NoError(t, err, op.Name)
			walkSchema(root, func(s *jsonschema.Schema) {
				assert.Empty(t, s.Types, "%s: some model APIs reject a list of types", op.Name)
				assert.Equal(t, s.Type == "array", s.Items != nil, op.Name)
			})
		}
		walkSchema(op.InputSchema(), func(s *jsonschema.Schema) {
			assert.Contains(t, []string{"object", "array", "string", "integer", "boolean"}, s.Type, "%s: Decode supports only these types", op.Name)
		})
		if api.LedgerReads.Allow(op.Scope) {
			defaultBytes += len(tool.Name) + len(tool.Description) + len(tool.RawInputSchema)
		}
	}
	t.Logf("the default tools take %d bytes", defaultBytes)
	assert.LessOrEqual(t, defaultBytes, 16_000)
}

func TestOutputFields_HavePrivacyTag(t *testing.T) {
	var check func(path string, kind reflect.Type)
	check = func(path string, kind reflect.Type) {
		for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice {
			kind = kind.Elem()
		}
		assert.NotContains(t, []reflect.Kind{reflect.Map, reflect.Interface, reflect.Float64}, kind.Kind(), "%s cannot be classified, or is inexact", path)
		if kind.Kind() != reflect.Struct || kind == reflect.TypeFor[time.Time]() {
			return
		}
		for _, field := range reflect.VisibleFields(kind) {
			if field.Anonymous || !field.IsExported() || field.Tag.Get("json") == "-" {
				continue
			}
			name := path + "." + api.JSONName(field)
			class := field.Tag.Get("privacy")
			if class != "open" {
				for hiddenBy := range strings.SplitSeq(class, ",") {
					assert.Contains(t, api.AllFields, api.Field(hiddenBy), `%s needs privacy:"open", or the fields that hide it`, name)
				}
				omission := map[bool]string{true: ",omitzero", false: ",omit"}[field.Type.Kind() == reflect.Struct]
				assert.Contains(t, field.Tag.Get("json"), omission, "%s must be omitted when it is hidden", name)
			}
			check(name, field.Type)
		}
	}
	for _, op := range api.Catalog() {
		check(op.Name, op.Output)
	}
}

const referenceHeader = `# Tools and errors

This page is generated from the catalog by ` + "`make generate`" + `. Each operation is one MCP tool and one REST route under ` + "`/v1`" + `.
A star marks a required argument. ` + "`/v1/openapi.json`" + ` has the full schemas, and [the API page](api.md) has the conventions.
`

func TestReferencePage_MatchesCatalog(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceHeader)
	for _, group := range []struct {
		title  string
		scopes api.Scopes
	}{
		{"Ledger reads", api.LedgerReads}, {"Ledger writes", api.LedgerWrites}, {"Purchases", api.PurchaseScopes}, {"Extras", api.ExtraScopes},
		{"Maintenance", api.MaintenanceScopes},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n| Tool | Route and scope | Arguments | What it does |\n|---|---|---|---|\n", group.title)
		for _, scope := range group.scopes {
			for _, op := range api.Catalog() {
				if op.Scope == scope {
					page.WriteString(formatReferenceRow(op))
				}
			}
		}
	}
	page.WriteString("\n## Errors\n\n| Code | HTTP status | Problem type | Meaning |\n|---|---|---|---|\n")
	for _, info := range api.Codes {
		fmt.Fprintf(&page, "| `%s` | %d | %s | %s |\n", info.Code, info.Status, info.Slug, info.Meaning)
	}
	assertMatchesFile(t, filepath.Join("..", "..", "docs", "tools.md"), page.String())
}

func formatReferenceRow(op *api.Operation) string {
	var arguments []string
	for _, name := range op.InputSchema().PropertyOrder {
		if slices.Contains(op.InputSchema().Required, name) {
			name += `\*`
		}
		arguments = append(arguments, name)
	}
	name := "`" + op.Name + "`"
	if op.Destructive {
		name += " (destructive)"
	}
	return fmt.Sprintf("| %s | `%s %s`<br>`%s` | %s | %s |\n", name, op.Method, op.Path, op.Scope, strings.Join(arguments, ", "), op.Description)
}
