package baseurl_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/baseurl"
)

func TestParse_NormalizesOrRejectsURL(t *testing.T) {
	for raw, expected := range map[string]string{
		" HTTPS://Money.Example.com:443/ ": "https://money.example.com",
		"https://money.example.com:8443":   "https://money.example.com:8443",
		"http://localhost:8403/":           "http://localhost:8403",
		"http://127.0.0.1:8080":            "http://127.0.0.1:8080",
		"http://[::1]:80":                  "http://[::1]",
	} {
		u, err := baseurl.Parse(raw)
		require.NoError(t, err, raw)
		assert.Equal(t, expected, u.String())
	}
	for raw, expected := range map[string]string{
		"":                               "a URL such as",
		"localhost:8403":                 "a URL such as",
		"ftp://example.com":              "a URL such as",
		"https://example.com/mcp":        "use https://example.com",
		"https://me:hunter2@example.com": "use https://example.com",
		"http://example.com":             "must use https",
		"http://localhost.example.com":   "must use https",
		"http://192.0.2.1":               "must use https",
	} {
		_, err := baseurl.Parse(raw)
		require.ErrorContains(t, err, expected, raw)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
