package rest

import (
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/finfence/finfence/shared/api"
)

type object = map[string]any

// buildOpenAPI returns the OpenAPI 3.1 document for the catalog. Its schemas are plain JSON Schema.
func buildOpenAPI(baseURL string) object {
	paths := map[string]object{"/me": {"get": object{
		"operationId": "get_me", "summary": "Describe this connection", "responses": describeResponses(api.MeSchema()),
	}}}
	for _, op := range api.Catalog() {
		if paths[op.Path] == nil {
			paths[op.Path] = object{}
		}
		paths[op.Path][strings.ToLower(op.Method)] = describeOperation(op)
	}
	scopes := object{}
	for _, scope := range api.AllScopes {
		scopes[string(scope)] = string(scope)
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Finfence", "version": api.Version},
		"servers":  []object{{"url": baseURL + "/v1"}},
		"paths":    paths,
		"security": []object{{"bearer": []string{}}, {"apiKey": []string{}}},
		"components": object{
			"securitySchemes": object{
				"bearer": object{"type": "http", "scheme": "bearer"},
				"apiKey": object{"type": "apiKey", "in": "header", "name": api.HeaderAPIKey},
				"oauth": object{"type": "oauth2", "flows": object{"authorizationCode": object{
					"authorizationUrl": baseURL + "/oauth/authorize", "tokenUrl": baseURL + "/oauth/token", "scopes": scopes,
				}}},
			},
			"schemas": object{"Problem": buildProblemSchema()},
		},
	}
}

func describeOperation(op *api.Operation) object {
	input := op.InputSchema()
	body := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: input.AdditionalProperties}
	parameters := []object{}
	for _, name := range input.PropertyOrder {
		schema := input.Properties[name]
		required := slices.Contains(input.Required, name)
		switch {
		case slices.Contains(op.PathParams(), name):
			parameters = append(parameters, object{"name": name, "in": "path", "required": true, "schema": schema})
		case name == api.KeyArgument:
			parameters = append(parameters, object{"name": api.HeaderIdempotencyKey, "in": "header", "required": true, "schema": schema})
		case !op.HasBody():
			parameters = append(parameters, object{"name": name, "in": "query", "required": required, "schema": schema})
		default:
			body.Properties[name] = schema
			if required {
				body.Required = append(body.Required, name)
			}
		}
	}
	described := object{
		"operationId": op.Name, "summary": op.Title, "description": op.Description, "parameters": parameters,
		"security":  []object{{"bearer": []string{}}, {"apiKey": []string{}}, {"oauth": []api.Scope{op.Scope}}},
		"responses": describeResponses(op.OutputSchema()),
	}
	if len(body.Properties) > 0 {
		described["requestBody"] = object{"required": len(body.Required) > 0, "content": object{"application/json": object{"schema": body}}}
	}
	return described
}

func describeResponses(result *jsonschema.Schema) object {
	return object{
		"200": object{"description": "The result.", "content": object{"application/json": object{"schema": result}}},
		"default": object{
			"description": "A refusal or a failure.",
			"content":     object{"application/problem+json": object{"schema": object{"$ref": "#/components/schemas/Problem"}}},
		},
	}
}

func buildProblemSchema() object {
	var codes []api.Code
	for _, info := range api.Codes {
		codes = append(codes, info.Code)
	}
	text := object{"type": "string"}
	return object{
		"type": "object", "required": []string{"type", "title", "status", "detail", "request_id", "error"},
		"properties": object{
			"type": text, "title": text, "status": object{"type": "integer"}, "detail": text, "request_id": text,
			"error": object{
				"type": "object", "required": []string{"code", "message"},
				"properties": object{"code": object{"type": "string", "enum": codes}, "message": text},
			},
		},
	}
}
