package purchase_test

import (
	"context"
	"errors"
	"runtime"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
)

// The simulated network between the service and external systems, and the simulated shop.

var errLost = errors.New("lost in the network")

// task is one call into the service, which represents a request on some replica.
type task struct{ resume chan struct{} }

// spawn runs fn until it returns, is killed or is suspended.
func (w *simulation) spawn(fn func()) {
	w.running = &task{resume: make(chan struct{})}
	go func() {
		defer func() { w.yielded <- struct{}{} }()
		fn()
	}()
	<-w.yielded
}

func (w *simulation) resumeOne() {
	if len(w.suspendedTasks) == 0 {
		w.retry()
		return
	}
	w.log("resume")
	w.running = popRandom(w, &w.suspendedTasks)
	w.running.resume <- struct{}{}
	<-w.yielded
}

func (w *simulation) deliverDelayed() {
	if len(w.delayedRequests) == 0 {
		w.cancelOrRefund()
		return
	}
	popRandom(w, &w.delayedRequests)()
}

// drainNetwork resumes all suspended tasks and delivers all delayed requests.
func (w *simulation) drainNetwork() {
	for len(w.suspendedTasks) > 0 {
		w.resumeOne()
	}
	for len(w.delayedRequests) > 0 {
		w.deliverDelayed()
	}
}

// maybeInterrupt may suspend the running task, or kill it to simulate a crash. It is called before and after each
// external call.
func (w *simulation) maybeInterrupt() {
	switch {
	case w.withProbability(w.faultRate / 3):
		w.recordEvent("task suspended")
		self := w.running
		w.suspendedTasks = append(w.suspendedTasks, self)
		w.yielded <- struct{}{}
		<-self.resume
	case w.withProbability(w.faultRate / 10):
		w.recordEvent("task killed")
		runtime.Goexit()
	}
}

// sendOverNetwork calls deliver over the simulated network, which may drop or delay the request or drop the reply.
func sendOverNetwork[Reply any](w *simulation, label string, deliver func() (Reply, error)) (zero Reply, err error) {
	w.log("  send", label)
	w.maybeInterrupt()
	fault := ""
	if w.withProbability(w.faultRate / 1.5) {
		fault = chooseRandom(w, "request lost", "request late", "reply lost")
		w.recordEvent(fault)
	}
	arrive := func() (Reply, error) {
		reply, err := deliver()
		w.log("  arrives:", label, reply, err)
		return reply, err
	}
	switch fault {
	case "request lost":
		return zero, errLost
	case "request late":
		w.delayedRequests = append(w.delayedRequests, func() { _, _ = arrive() })
		return zero, errLost
	}
	reply, err := arrive()
	w.maybeInterrupt()
	if fault != "" {
		return zero, errLost
	}
	return reply, err
}

func (w *simulation) interceptRail(_ context.Context, call rail.Method, charge rail.Charge, send rail.CallFunc) (rail.Payment, error) {
	a := w.findIntentModel(charge.ID)
	if call == rail.MethodAuthorize {
		w.checkAuthorized(a, "a payment")
		if a.firstSentAt.IsZero() {
			a.firstSentAt = w.now
			w.expect(w.server.DB.Now().Before(a.expires), "%s was executed after it expired", a.name)
		}
	}
	return sendOverNetwork(w, string(call)+" "+a.name, func() (rail.Payment, error) {
		payment, err := send(w.ctx, charge)
		if _, seen := w.captures[a.id]; !seen && payment.State == rail.Captured {
			w.captures[a.id] = w.now
		}
		return payment, err
	})
}

// unreliableShop implements merchant.Checkout with the worst behaviour that its contract allows.
type unreliableShop struct{ *simulation }

func (s unreliableShop) Recheck(context.Context, merchant.Quote) error {
	s.maybeInterrupt()
	if s.withProbability(s.faultRate / 8) {
		return chooseRandom(s.simulation, merchant.ErrQuoteChanged, errLost)
	}
	return nil
}

func (s unreliableShop) Place(_ context.Context, quote merchant.Quote, _ merchant.Payment) (merchant.Order, error) {
	for _, a := range s.intents {
		if a.quote.ID == quote.ID && !a.firstSentAt.IsZero() {
			s.checkAuthorized(a, "an order")
		}
	}
	return s.sendRequest("place", quote, func(d *quoteModel) {
		if d.order != merchant.NotPlaced {
			return
		}
		d.order = merchant.Accepted
		if s.withProbability(s.faultRate) {
			d.order = chooseRandom(s.simulation, merchant.Rejected, merchant.InProgress, merchant.RequiresAction)
		}
	})
}

func (s unreliableShop) Lookup(_ context.Context, quote merchant.Quote) (merchant.Order, error) {
	return s.sendRequest("look up order", quote, func(d *quoteModel) {
		switch {
		case d.isUndecided() && s.withProbability(0.6):
			d.order = chooseRandom(s.simulation, merchant.Accepted, merchant.Accepted, merchant.Rejected)
		case d.order == merchant.Accepted:
			d.order = merchant.Fulfilled
		}
	})
}

// Cancel can lose the race with the order's acceptance.
func (s unreliableShop) Cancel(_ context.Context, quote merchant.Quote) (merchant.Order, error) {
	return s.sendRequest("cancel order", quote, func(d *quoteModel) {
		switch {
		case d.isUndecided() && s.withProbability(0.3):
			d.order = merchant.Accepted
		case d.isUndecided(), d.order == merchant.NotPlaced:
			d.order = merchant.Cancelled
		}
	})
}

func (s unreliableShop) sendRequest(what string, quote merchant.Quote, effect func(*quoteModel)) (merchant.Order, error) {
	for _, d := range s.quotes {
		if d.quote.ID != quote.ID {
			continue
		}
		return sendOverNetwork(s.simulation, what+" "+d.name, func() (merchant.Order, error) {
			effect(d)
			if d.order == merchant.RequiresAction {
				return merchant.Order{State: d.order, ContinueURL: "https://shop.example.com/continue"}, nil
			}
			return merchant.Order{State: d.order}, nil
		})
	}
	panic("the service passed an unknown quote")
}

func (d *quoteModel) isUndecided() bool {
	return d.order == merchant.InProgress || d.order == merchant.RequiresAction
}

func (d *quoteModel) isAccepted() bool {
	return d.order == merchant.Accepted || d.order == merchant.Fulfilled
}
