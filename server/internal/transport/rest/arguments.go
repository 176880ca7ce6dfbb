package rest

import (
	"io"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/shared/api"
)

// readArguments merges the body, query, path parameters and idempotency key of the request into the
// arguments of op.
func readArguments(c *gin.Context, op *api.Operation) (api.Arguments, *api.Error) {
	if apiErr := op.CheckSize(c.Request.ContentLength); apiErr != nil {
		return nil, apiErr
	}
	body, err := io.ReadAll(io.LimitReader(c.Request.Body, op.MaxBody+1))
	if err != nil {
		return nil, api.Errorf(api.CodeValidation, "The request's body did not arrive whole. Send it again.")
	}
	if apiErr := op.CheckSize(int64(len(body))); apiErr != nil {
		return nil, apiErr
	}
	args, apiErr := api.ParseArguments(body)
	if apiErr != nil {
		return nil, apiErr
	}

	parameters, err := url.ParseQuery(c.Request.URL.RawQuery)
	if err != nil {
		return nil, api.Errorf(api.CodeValidation, "The query string is malformed: %v.", err)
	}
	for _, param := range c.Params {
		parameters.Add(param.Key, param.Value)
	}
	if key := c.GetHeader(api.HeaderIdempotencyKey); key != "" && op.InputSchema().Properties[api.KeyArgument] != nil {
		parameters.Add(api.KeyArgument, key)
	}
	for name, values := range parameters {
		value := toArgumentValue(values)
		if inBody, isDuplicate := args[name]; isDuplicate && (len(values) > 1 || inBody != value) {
			return nil, api.Errorf(api.CodeValidation, "%.60q is given twice, with different values.", name)
		}
		args[name] = value
	}
	return args, nil
}

func toArgumentValue(values []string) any {
	if len(values) == 1 {
		return values[0]
	}
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}
