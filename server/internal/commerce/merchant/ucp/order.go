package ucp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/platform/printable"
)

func (s shop) fetchCheckout(ctx context.Context, quote merchant.Quote) (checkout, error) {
	return s.sendCheckoutRequest(ctx, request{method: http.MethodGet, path: sessionPath(quote.Session)})
}

func (c checkout) isPayable(quote merchant.Quote) bool {
	terms, err := c.toTerms(quote.Delivery.Address)
	return err == nil && c.Status == statusReady && terms.Hash() == quote.Hash()
}

func (s shop) Recheck(ctx context.Context, quote merchant.Quote) error {
	session, err := s.fetchCheckout(ctx, quote)
	if session.isError() || err == nil && !session.isPayable(quote) {
		return merchant.ErrQuoteChanged
	}
	return err
}

// Place fetches the checkout before completing it, because the protocol forbids a new completion while one is in
// progress, and a completion request includes no expected total.
func (s shop) Place(ctx context.Context, quote merchant.Quote, payment merchant.Payment) (merchant.Order, error) {
	session, err := s.fetchCheckout(ctx, quote)
	if err != nil {
		return merchant.Order{}, err
	}
	if session.isOpen() && !session.isPayable(quote) {
		return s.cancelAsRejected(ctx, quote, "The shop changed the terms.")
	}
	if !session.isOpen() {
		return session.toOrder()
	}

	// The key and the body are derived from the quote and the token, so a retry sends identical bytes.
	key := uuid.NewSHA1(uuid.NameSpaceOID, []byte(quote.ID)).String()
	body := map[string]any{"payment": map[string]any{"instruments": []any{map[string]any{
		"id": key, "handler_id": s.link.HandlerID, "type": "token", "selected": true,
		"credential": map[string]string{"type": HandlerName, "token": payment.Token},
	}}}}
	session, err = s.sendCheckoutRequest(ctx, request{http.MethodPost, sessionPath(quote.Session) + "/complete", key, body})
	if session.isError() || err == nil && session.isOpen() {
		return s.cancelAsRejected(ctx, quote, session.errorText())
	}
	if err != nil {
		return merchant.Order{}, err
	}
	return session.toOrder()
}

// cancelAsRejected cancels the checkout and reports it as Rejected with reason. A checkout left open could still be
// completed.
func (s shop) cancelAsRejected(ctx context.Context, quote merchant.Quote, reason string) (merchant.Order, error) {
	order, err := s.Cancel(ctx, quote)
	if order.State == merchant.Cancelled {
		order = merchant.Order{State: merchant.Rejected, Reason: reason}
	}
	return order, err
}

func (s shop) Lookup(ctx context.Context, quote merchant.Quote) (merchant.Order, error) {
	session, err := s.fetchCheckout(ctx, quote)
	if err != nil {
		return merchant.Order{}, err
	}
	order, err := session.toOrder()
	if order.State == merchant.Accepted && s.hasCapability(capOrder) && s.isFulfilled(ctx, session.Order.ID) {
		order.State = merchant.Fulfilled
	}
	return order, err
}

// isFulfilled reports whether the order with id is fulfilled. It returns false on any error, which leaves the order
// accepted.
func (s shop) isFulfilled(ctx context.Context, id string) bool {
	type line struct {
		Status string `json:"status"`
	}
	var order struct {
		LineItems []line `json:"line_items"`
	}
	err := s.call(ctx, request{method: http.MethodGet, path: "/orders/" + url.PathEscape(id)}, &order)
	return err == nil && slices.Contains(order.LineItems, line{"fulfilled"}) &&
		!slices.ContainsFunc(order.LineItems, func(l line) bool { return l.Status != "fulfilled" && l.Status != "removed" })
}

// Cancel can lose a race with completion, so it looks the order up unless the shop confirms the cancellation.
func (s shop) Cancel(ctx context.Context, quote merchant.Quote) (merchant.Order, error) {
	session, err := s.sendCheckoutRequest(ctx, request{http.MethodPost, sessionPath(quote.Session) + "/cancel", uuid.NewString(), nil})
	if err == nil && session.Status == statusCanceled {
		return session.toOrder()
	}
	return s.Lookup(ctx, quote)
}

func (c checkout) isOpen() bool { return c.Status == statusIncomplete || c.Status == statusReady }

func (c checkout) toOrder() (merchant.Order, error) {
	switch c.Status {
	case statusIncomplete, statusReady:
		return merchant.Order{State: merchant.NotPlaced}, nil
	case statusInProgress:
		return merchant.Order{State: merchant.InProgress}, nil
	case statusCompleted:
		return merchant.Order{State: merchant.Accepted, Reference: printable.SanitizeLine(c.Order.ID, maxTitleRunes)}, nil
	case statusCanceled:
		return merchant.Order{State: merchant.Cancelled}, nil
	case statusEscalated:
		order := merchant.Order{State: merchant.RequiresAction, Reason: c.errorText()}
		if link, err := url.Parse(c.ContinueURL); err == nil && link.Scheme == "https" && len(c.ContinueURL) <= maxTextRunes {
			order.ContinueURL = link.String()
		}
		return order, nil
	}
	return merchant.Order{}, errors.New("the shop reported a checkout status that UCP does not define")
}
