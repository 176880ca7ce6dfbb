package ucp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
)

// searchFixedReply queries a shop that always responds with reply, and measures the bytes allocated.
func searchFixedReply(t *testing.T, reply string) (products []merchant.Product, allocated uint64, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
	defer server.Close()
	shop := newClient(t, "127.0.0.1").Open(merchant.ShopConfig{Endpoint: server.URL})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	products, _, err = shop.Search(t.Context(), "", "")
	runtime.ReadMemStats(&after)
	return products, after.TotalAlloc - before.TotalAlloc, err
}

func repeatAsJSONArray(entry string, count int) string {
	return "[" + strings.Repeat(entry+",", count-1) + entry + "]"
}

func TestSearch_RejectsTooManyElementsBeforeDecoding(t *testing.T) {
	for _, products := range []string{repeatAsJSONArray("{}", 690_000), repeatAsJSONArray("0", 1_000_000), repeatAsJSONArray(`{"variants":`+repeatAsJSONArray("null", 1000)+"}", 400),
		"[],\"products\":" + repeatAsJSONArray("{}", 600_000), "[\"\xff\"," + repeatAsJSONArray("0", 900_000)[1:],
	} {
		_, allocated, err := searchFixedReply(t, `{"products":`+products+"}")
		require.ErrorContains(t, err, "more than 20000 entries")
		assert.Less(t, allocated, uint64(20<<20))
	}
}

func TestSearch_SharesProductTextBetweenVariants(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	variants := repeatAsJSONArray(`{"id":"v","title":"Red","price":{"amount":1,"currency":"USD"}}`, 500)
	products, allocated, err := searchFixedReply(t, `{"products":[{"title":"`+long+`","description":{"plain":"`+long+`"},"variants":`+variants+"}]}")
	require.NoError(t, err)
	require.Len(t, products, 500)
	assert.Len(t, []rune(products[499].Description), 1000)
	assert.Less(t, allocated, uint64(20<<20))
}
