package issuingtest

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Authorization is the fake's record of one authorization, with its captures and refunds.
type Authorization struct {
	ID         string
	Card       string
	TerminalID string // the merchant's terminal id
	Amount     int64
	Currency   string
	Approved   bool
	Reason     string
	Status     string
	Created    time.Time
	Captures   []Transaction
	Refunds    []Transaction
}

// Transaction is one capture or refund.
type Transaction struct {
	ID      string
	Amount  int64
	Created time.Time
}

// Authorizations returns a copy of all authorizations, oldest first.
func (f *Fake) Authorizations() []Authorization {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies := make([]Authorization, len(f.authorizations))
	for i, authorization := range f.authorizations {
		copies[i] = *authorization
	}
	return copies
}

func (f *Fake) createCardholder(r *http.Request) reply {
	if r.Form.Get("name") == "" || r.Form.Get("billing[address][line1]") == "" {
		return newBadRequestReply("parameter_missing")
	}
	return reply{http.StatusOK, object{"id": f.newID("ich"), "object": "issuing.cardholder"}}
}

func (f *Fake) createCard(r *http.Request) reply {
	id := f.newID("ic")
	f.cards[id] = r.Form.Get("status") == "active"
	return reply{http.StatusOK, object{"id": id, "object": "issuing.card"}}
}

func (f *Fake) authorize(r *http.Request) reply {
	active, exists := f.cards[r.Form.Get("card")]
	if !exists {
		return newBadRequestReply("resource_missing")
	}
	a := &Authorization{
		ID: f.newID("iauth"), Card: r.Form.Get("card"), TerminalID: r.Form.Get("merchant_data[terminal_id]"),
		Amount: parseFormInt(r, "amount", 0), Currency: r.Form.Get("currency"), Status: "pending", Created: f.Now(),
	}
	f.authorizations = append(f.authorizations, a)
	if a.Approved, a.Reason = f.evaluateAuthorization(a, active); !a.Approved {
		a.Status = "closed"
	}
	f.emitEvent("issuing_authorization.created", a.render())
	return reply{http.StatusOK, a.render()}
}

func (f *Fake) capture(r *http.Request) reply {
	return f.closeHold(r, "closed", func(a *Authorization) {
		capture := Transaction{ID: f.newID("ipi"), Amount: parseFormInt(r, "capture_amount", a.Amount), Created: f.Now()}
		a.Captures = append(a.Captures, capture)
		f.emitEvent("issuing_transaction.created", a.renderTransaction(capture, "capture"))
	})
}

func (f *Fake) reverse(r *http.Request) reply {
	return f.closeHold(r, "reversed", func(*Authorization) {})
}

func (f *Fake) closeHold(r *http.Request, status string, effect func(*Authorization)) reply {
	a := f.findAuthorization(r.PathValue("id"))
	if a == nil || a.Status != "pending" || !a.Approved {
		return newBadRequestReply("")
	}
	a.Status = status
	effect(a)
	f.emitEvent("issuing_authorization.updated", a.render())
	return reply{http.StatusOK, a.render()}
}

// refund does not check the amount against earlier refunds, like a card network, so a client's duplicate refund is
// recorded.
func (f *Fake) refund(r *http.Request) reply {
	for _, a := range f.authorizations {
		for _, capture := range a.Captures {
			if capture.ID == r.PathValue("id") {
				refund := Transaction{ID: f.newID("ipi"), Amount: parseFormInt(r, "refund_amount", capture.Amount), Created: f.Now()}
				a.Refunds = append(a.Refunds, refund)
				f.emitEvent("issuing_transaction.created", a.renderTransaction(refund, "refund"))
				return reply{http.StatusOK, a.renderTransaction(refund, "refund")}
			}
		}
	}
	return newBadRequestReply("resource_missing")
}

func (f *Fake) getAuthorization(r *http.Request) reply {
	if a := f.findAuthorization(r.PathValue("id")); a != nil {
		return reply{http.StatusOK, a.render()}
	}
	return newErrorReply(http.StatusNotFound, "invalid_request_error", "resource_missing")
}

func (f *Fake) listAuthorizations(r *http.Request) reply {
	var rows []object
	for _, a := range slices.Backward(f.authorizations) {
		if a.Card == r.Form.Get("card") && a.Created.Unix() >= parseFormInt(r, "created[gte]", 0) {
			rows = append(rows, a.render())
		}
	}
	return newListReply(rows, r.Form)
}

func (f *Fake) listRefunds(r *http.Request) reply {
	if r.Form.Get("type") != "refund" {
		return newBadRequestReply("parameter_unknown")
	}
	var rows []object
	for _, a := range slices.Backward(f.authorizations) {
		for _, refund := range a.Refunds {
			if a.Card == r.Form.Get("card") && refund.Created.Unix() >= parseFormInt(r, "created[gte]", 0) {
				rows = append(rows, a.renderTransaction(refund, "refund"))
			}
		}
	}
	return newListReply(rows, r.Form)
}

func (f *Fake) findAuthorization(id string) *Authorization {
	if i := slices.IndexFunc(f.authorizations, func(a *Authorization) bool { return a.ID == id }); i >= 0 {
		return f.authorizations[i]
	}
	return nil
}

func (a *Authorization) render() object {
	transactions := []object{}
	history := []object{}
	for _, capture := range a.Captures {
		transactions = append(transactions, a.renderTransaction(capture, "capture"))
	}
	for _, refund := range a.Refunds {
		transactions = append(transactions, a.renderTransaction(refund, "refund"))
	}
	if a.Reason != "" {
		history = append(history, object{"approved": a.Approved, "reason": a.Reason})
	}
	return object{
		"id": a.ID, "object": "issuing.authorization", "amount": a.Amount, "currency": a.Currency,
		"approved": a.Approved, "status": a.Status, "created": a.Created.Unix(), "card": object{"id": a.Card},
		"merchant_data": object{"terminal_id": a.TerminalID}, "request_history": history, "transactions": transactions,
	}
}

func (a *Authorization) renderTransaction(transaction Transaction, kind string) object {
	amount := transaction.Amount
	if kind == "capture" {
		amount = -amount
	}
	return object{
		"id": transaction.ID, "object": "issuing.transaction", "type": kind, "amount": amount, "currency": a.Currency,
		"authorization": a.ID, "card": a.Card, "created": transaction.Created.Unix(), "merchant_data": object{"terminal_id": a.TerminalID},
	}
}

func parseFormInt(r *http.Request, name string, fallback int64) int64 {
	if value, err := strconv.ParseInt(r.Form.Get(name), 10, 64); err == nil {
		return value
	}
	return fallback
}
