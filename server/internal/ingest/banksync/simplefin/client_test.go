package simplefin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/platform/safehttp"
	"github.com/finfence/finfence/shared/money"
)

var now = time.Date(2026, 6, 15, 9, 30, 0, 0, time.UTC)

func newGuardedClient(t *testing.T, allow ...string) Client {
	guard, err := safehttp.NewGuard(allow)
	require.NoError(t, err)
	return Client{guard.Client(10*time.Second, 1<<20)}
}

func startBank(t *testing.T, version int) *simplefintest.Server {
	return simplefintest.Start(t, func() time.Time { return now }, simplefintest.State{Version: version, Accounts: []simplefintest.Account{
		{Bank: "First Example", ID: "1", Name: "Checking", Currency: "USD", Balance: "10.50", Rows: []simplefintest.Row{
			{ID: "a", Amount: "-3.00", At: now.AddDate(0, 0, -10)},
			{ID: "b", Amount: "-4.00", At: now.AddDate(0, 0, -1), Pending: true},
		}},
		{Bank: "Second Example", ID: "1", Name: "Card", Currency: "USD", Balance: "-1"},
	}})
}

func claimAccessURL(t *testing.T, bank *simplefintest.Server) (Client, string) {
	client := newGuardedClient(t, "127.0.0.1")
	access, err := client.Claim(t.Context(), bank.SetupToken())
	require.NoError(t, err)
	return client, access
}

func getProblemCode(t *testing.T, err error) Code {
	var problem *Problem
	require.ErrorAs(t, err, &problem)
	require.NotContains(t, problem.Message, "://")
	return problem.Code
}

func TestClaim_ExchangesTokenOnce(t *testing.T) {
	bank := startBank(t, 2)
	client := newGuardedClient(t, "127.0.0.1")
	token := bank.SetupToken()

	_, err := newGuardedClient(t).Claim(t.Context(), token)
	assert.Equal(t, CodeUnavailable, getProblemCode(t, err))
	assert.ErrorContains(t, err, "FF_OUTBOUND_ALLOW")

	_, err = client.Claim(t.Context(), " "+token[:20]+"\r\n"+strings.TrimRight(token[20:], "="))
	require.NoError(t, err, "a token wrapped in an email")
	_, err = client.Claim(t.Context(), token)
	assert.Equal(t, CodeBadToken, getProblemCode(t, err))
	assert.ErrorContains(t, err, "someone else may have")

	for _, bad := range []string{"", "not a token!", "aGVsbG8="} {
		_, err = client.Claim(t.Context(), bad)
		assert.Equal(t, CodeBadToken, getProblemCode(t, err))
	}
}

func TestFetchAccounts_DecodesBothVersions(t *testing.T) {
	for version := 1; version <= 2; version++ {
		client, access := claimAccessURL(t, startBank(t, version))
		reply, err := client.FetchAccounts(t.Context(), access, Query{Start: now.AddDate(0, 0, -30)})
		require.NoError(t, err)
		require.Len(t, reply.Accounts, 2)
		first := reply.Accounts[0]
		assert.NotEqual(t, first.Key, reply.Accounts[1].Key, "two banks may use one id")
		assert.Equal(t, "First Example", first.Institution)
		assert.Equal(t, Decimal("10.50"), first.Balance)
		require.Len(t, first.Transactions, 2)
		assert.True(t, first.Transactions[1].Pending)
		assert.Nil(t, reply.FindGeneralProblem())

		reply, err = client.FetchAccounts(t.Context(), access, Query{Start: now.AddDate(0, 0, -30), End: now})
		require.NoError(t, err)
		assert.Len(t, reply.Accounts[0].Transactions, 1, "a closed window has no pending rows")
	}
}

func TestFetchAccounts_MapsErrorsToCodes(t *testing.T) {
	bank := startBank(t, 2)
	client, access := claimAccessURL(t, bank)
	bank.Change(func(s *simplefintest.State) {
		s.Faults = []simplefintest.Fault{
			{Code: "gen.api", Message: "Long window"},
			{Code: "con.auth", Bank: "Second Example", Message: "Sign\x00 in\nat " + access},
		}
	})
	reply, err := client.FetchAccounts(t.Context(), access, Query{})
	require.NoError(t, err)
	assert.Equal(t, CodeNotice, reply.FindGeneralProblem().Code)
	assert.Nil(t, reply.FindAccountProblem(reply.Accounts[0].Key))
	assert.Equal(t, &Problem{CodeLoginRequired, "Sign in at [address]"}, reply.FindAccountProblem(reply.Accounts[1].Key))

	for status, expected := range map[int]Code{402: CodePaymentRequired, 429: CodeRateLimited, http.StatusBadGateway: CodeUnavailable, 0: CodeBadResponse} {
		bank.Change(func(s *simplefintest.State) {
			s.Status = status
			s.CutShort = true
		})
		_, err = client.FetchAccounts(t.Context(), access, Query{})
		assert.Equal(t, expected, getProblemCode(t, err))
	}
	bank.Revoke()
	_, err = client.FetchAccounts(t.Context(), access, Query{})
	assert.Equal(t, CodeRevoked, getProblemCode(t, err))
}

func TestFetchAccounts_RejectsResponseWithTooManyValues(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"accounts": [`+strings.Repeat("{},", 300_000)+`{}]}`)
	}))
	defer server.Close()
	_, err := newGuardedClient(t, "127.0.0.1").FetchAccounts(t.Context(), server.URL, Query{})
	assert.Equal(t, CodeBadResponse, getProblemCode(t, err))
}

func TestTimestamp_ConvertsToDate(t *testing.T) {
	west, east := time.FixedZone("", -8*3600), time.FixedZone("", 13*3600)
	for _, c := range []struct {
		utc  string
		zone *time.Location
		want money.Date
	}{
		{"2026-03-01T00:00:00Z", west, "2026-03-01"},
		{"2026-03-01T12:00:00Z", east, "2026-03-01"},
		{"2026-03-01T03:15:00Z", west, "2026-02-28"},
		{"2026-02-28T11:05:00Z", east, "2026-03-01"},
	} {
		at, err := time.Parse(time.RFC3339, c.utc)
		require.NoError(t, err)
		got, err := Timestamp(at.Unix()).Date(c.zone)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c.utc)
	}
}
