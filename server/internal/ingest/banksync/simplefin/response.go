package simplefin

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/platform/printable"
	"github.com/finfence/finfence/shared/money"
)

// Code is the kind of a Problem.
type Code string

// The kinds of problem.
const (
	CodeBadToken        Code = "bad_token"
	CodeRevoked         Code = "revoked"
	CodePaymentRequired Code = "payment_required"
	CodeRateLimited     Code = "rate_limited"
	CodeUnavailable     Code = "unavailable"
	CodeBadResponse     Code = "bad_reply"
	CodeLoginRequired   Code = "login_required" // the user must sign in to the bank again
	CodeBankError       Code = "bank_error"
	CodeIncomplete      Code = "incomplete"
	CodeNotice          Code = "notice" // about how the server was called; the data is good
)

// Problem is a failure with a message that is safe to show to the link's owner.
type Problem struct {
	Code    Code
	Message string
}

func (p *Problem) Error() string { return p.Message }

// Response is an account set of either version.
type Response struct {
	Accounts []Account
	errors   []serverError
}

// AccountKey identifies an account: its id is unique only within one bank login.
type AccountKey struct{ Connection, ID string }

// Account is one account of a Reply.
type Account struct {
	Key         AccountKey `json:"-"`
	Institution string     `json:"-"`
	Name        string     `json:"name"`
	// Currency is an ISO 4217 code, or a URL for miles and points.
	Currency     string        `json:"currency"`
	Balance      Decimal       `json:"balance"`
	Available    Decimal       `json:"available-balance"`
	BalanceDate  Timestamp     `json:"balance-date"`
	Transactions []Transaction `json:"transactions"`
}

// Transaction is one row of an Account.
type Transaction struct {
	ID           string    `json:"id"`
	Posted       Timestamp `json:"posted"` // may be zero while pending
	TransactedAt Timestamp `json:"transacted_at"`
	Amount       Decimal   `json:"amount"` // positive is money in
	Description  string    `json:"description"`
	Pending      bool      `json:"pending"`
	MCC          Decimal   `json:"mcc"`
}

// Decimal is a numeric string. It is checked where it is used, so that one bad
// value fails its own account and not the whole reply.
type Decimal string

// UnmarshalJSON accepts a string or a number, and preserves its digits.
func (d *Decimal) UnmarshalJSON(data []byte) error {
	if text := string(data); text != "null" {
		*d = Decimal(strings.Trim(text, `"`))
	}
	return nil
}

// Timestamp is Unix seconds.
type Timestamp int64

// Date returns the date of t in zone. A bank that knows only the date sends midnight or noon UTC, which is not converted.
func (t Timestamp) Date(zone *time.Location) (money.Date, error) {
	const halfDay = 12 * 60 * 60
	if t%halfDay == 0 {
		zone = time.UTC
	}
	return money.ParseDate(time.Unix(int64(t), 0).In(zone).Format(time.DateOnly))
}

// serverError is an entry of version 2's errlist.
type serverError struct {
	Code       string `json:"code"`
	Message    string `json:"msg"`
	Connection string `json:"conn_id"`
	Account    string `json:"account_id"`
}

// toProblem treats an unknown subcode as its prefix, as the protocol requires.
func (f serverError) toProblem() *Problem {
	code := CodeBankError
	switch {
	case f.Code == "gen.api":
		code = CodeNotice
	case f.Code == "gen.auth":
		code = CodeRevoked
	case f.Code == "con.auth":
		code = CodeLoginRequired
	case strings.HasPrefix(f.Code, "act."):
		code = CodeIncomplete
	}
	return &Problem{code, cmp.Or(sanitizeText(f.Message), "The SimpleFIN server reported an error and gave no reason.")}
}

// FindAccountProblem returns the error that the server reported for the account with key or for its login, or nil. The response
// need not list that account.
func (r *Response) FindAccountProblem(key AccountKey) *Problem {
	for _, f := range r.errors {
		if f.Connection+f.Account != "" && cmp.Or(f.Connection, key.Connection) == key.Connection && cmp.Or(f.Account, key.ID) == key.ID {
			return f.toProblem()
		}
	}
	return nil
}

// FindGeneralProblem returns an error that names no account or login, as all version 1 errors do. It prefers a failure to a
// notice.
func (r *Response) FindGeneralProblem() (worst *Problem) {
	for _, f := range r.errors {
		if f.Connection+f.Account == "" && (worst == nil || worst.Code == CodeNotice) {
			worst = f.toProblem()
		}
	}
	return worst
}

// accountSet is the union of both versions' bodies.
type accountSet struct {
	Errors      []string      `json:"errors"`
	ErrList     []serverError `json:"errlist"`
	Connections []struct {
		ID   string `json:"conn_id"`
		Name string `json:"name"`
	} `json:"connections"`
	Accounts []struct {
		Account
		ID         string `json:"id"`
		Connection string `json:"conn_id"`
		Org        struct{ Domain, Name string }
	} `json:"accounts"`
}

func (s accountSet) toResponse() *Response {
	reply := &Response{errors: s.ErrList}
	if len(s.ErrList) == 0 { // version 2 may repeat its errors in the old list
		for _, message := range s.Errors {
			reply.errors = append(reply.errors, serverError{Code: "gen.", Message: message})
		}
	}
	names := map[string]string{}
	for _, connection := range s.Connections {
		names[connection.ID] = connection.Name
	}
	for _, a := range s.Accounts {
		a.Key = AccountKey{cmp.Or(a.Connection, a.Org.Domain, a.Org.Name), a.ID}
		a.Name = sanitizeText(a.Name)
		a.Institution = sanitizeText(cmp.Or(names[a.Connection], a.Org.Name, a.Org.Domain))
		reply.Accounts = append(reply.Accounts, a.Account)
	}
	return reply
}

var urlPattern = regexp.MustCompile(`\S*://\S*`)

// sanitizeText makes a server's text printable, and removes URLs, which may contain the link's credentials.
func sanitizeText(text string) string {
	const maxRunes = 300
	return printable.SanitizeLine(urlPattern.ReplaceAllString(text, "[address]"), maxRunes)
}
