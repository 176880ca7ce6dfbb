//go:build stripemock

package issuing_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/server/internal/commerce/rail/railtest"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
)

// TestStripeMockRequests_MatchOpenAPISchema sends each request to stripe-mock, which validates it against Stripe's
// OpenAPI description. stripe-mock is stateless, so the responses come from the fake.
func TestStripeMockRequests_MatchOpenAPISchema(t *testing.T) {
	mock := startStripeMock(t)
	fake := issuingtest.New()
	db := railtest.OpenDatabase(t)
	routes := map[string]bool{}
	stripe := startRail(t, db, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		status, responseBody := sendToMock(t, mock, r, body)
		assert.Equal(t, http.StatusOK, status, "%s %s %s: %s", r.Method, r.URL, body, responseBody)
		r.Body = io.NopCloser(bytes.NewReader(body))
		fake.ServeHTTP(w, r)
		routes[r.Pattern] = true
	}))

	charge := railtest.NewCharge(db)
	payment, err := stripe.Authorize(t.Context(), charge)
	require.NoError(t, err)
	charge.Reference = payment.Reference
	railtest.AssertPayment(t, stripe.Capture, charge, railtest.Captured)
	railtest.AssertPayment(t, stripe.Refund, charge, railtest.Refunded)
	codes := []string{"5310", "5311", "5462", "5542", "5814", "5942", "0000"}
	for _, category := range rewards.ListCategories() {
		codes = append(codes, category.MCC())
	}
	for _, code := range codes {
		charge = railtest.NewCharge(db)
		charge.MerchantMCC = code
		railtest.AssertPayment(t, stripe.Authorize, charge, railtest.Authorized)
		railtest.AssertPayment(t, stripe.Void, charge, railtest.Voided)
	}
	assert.Len(t, routes, 9, "every route of the fake is used")

	invalid := httptest.NewRequest(http.MethodPost, "/v1/test_helpers/issuing/authorizations", nil)
	invalid.Header = http.Header{"Authorization": {"Bearer " + issuingtest.Key}, "Content-Type": {"application/x-www-form-urlencoded"}}
	status, _ := sendToMock(t, mock, invalid, []byte("card=ic_1&amount=1&merchant_data[category]=5732"))
	assert.Equal(t, http.StatusBadRequest, status, "stripe-mock rejects an invalid request")
}

func sendToMock(t *testing.T, mock string, r *http.Request, body []byte) (int, []byte) {
	request, _ := http.NewRequestWithContext(t.Context(), r.Method, "http://"+mock+r.URL.RequestURI(), bytes.NewReader(body))
	request.Header = r.Header.Clone()
	response, err := http.DefaultClient.Do(request)
	if !assert.NoError(t, err) {
		return 0, nil
	}
	defer response.Body.Close()
	responseBody, _ := io.ReadAll(response.Body)
	return response.StatusCode, responseBody
}

func startStripeMock(t *testing.T) (address string) {
	var addresses [2]string
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		addresses[i] = listener.Addr().String()
		require.NoError(t, listener.Close())
	}
	// Unless it is given both addresses, it listens on every interface.
	mock := exec.CommandContext(t.Context(), "stripe-mock", "-http-addr", addresses[0], "-https-addr", addresses[1])
	require.NoError(t, mock.Start(), "install it with: go install github.com/stripe/stripe-mock@v0.208.0")
	t.Cleanup(func() { _ = mock.Wait() })
	require.Eventually(t, func() bool {
		connection, err := net.Dial("tcp", addresses[0])
		return err == nil && connection.Close() == nil
	}, time.Minute, 50*time.Millisecond)
	return addresses[0]
}
