package purchase_test

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
)

// The actions of agents and of the user in a schedule.

var simulatedShop = merchant.Merchant{ID: "mer_simulated", Name: "Simulated Shop", MCC: "5411", Country: "US", Currency: "USD"}

// quoteModel is a quote and the state of its order at the shop.
type quoteModel struct {
	name     string
	agent    *connection.Connection
	quote    merchant.Quote
	decision string
	order    merchant.OrderState
}

// intentModel is an intent and the model's record of its history.
type intentModel struct {
	*quoteModel
	id              string
	expires         time.Time
	mandated        bool
	approved        bool
	cancelled       bool
	refundRequested bool
	// firstSentAt is the true time of the first request to authorize it.
	firstSentAt time.Time
}

// buy creates a quote for one of a few carts, so that duplicates are common, and tries to purchase it.
func (w *simulation) buy() {
	if (w.frozen || w.cardPaused) && w.withProbability(0.8) {
		w.toggleAuthorization()
	}
	price := chooseRandom[int64](w, 20_00, 40_00, 40_00, 60_00)
	d := &quoteModel{name: fmt.Sprint("quote ", len(w.quotes)), agent: chooseRandom(w, w.agents[0], w.agents[0], w.agents[1]), decision: merchant.NewID("dec_"), order: merchant.NotPlaced}
	line := merchant.Line{Item: merchant.Item{ProductID: fmt.Sprint(price), Quantity: 1}, Title: "A thing", UnitMinor: price, TotalMinor: price}
	d.quote = merchant.Quote{ID: merchant.NewID("q_"), UserID: w.user.ID, ConnectionID: d.agent.ID, Merchant: simulatedShop, Terms: merchant.Terms{
		Lines: []merchant.Line{line}, TotalMinor: price, Currency: "USD", ExpiresAt: w.server.DB.Now().Add(chooseRandom(w, 20*time.Second, time.Hour, time.Hour)),
	}}
	w.write(func(tx *gorm.DB) error {
		policy, err := wallet.ReadPolicy(tx, w.user.ID)
		return errors.Join(err, merchant.SaveQuote(tx, d.quote), wallet.SaveDecision(tx, wallet.Decision{
			ID: d.decision, UserID: w.user.ID, ConnectionID: d.agent.ID, QuoteID: d.quote.ID, CardRef: cardRef, PolicyVersion: policy.Version,
		}))
	})
	w.quotes = append(w.quotes, d)
	w.purchaseQuote(d, 0.75)
}

// retry tries to purchase an existing quote, which may already have been purchased.
func (w *simulation) retry() { w.purchaseQuote(chooseRandom(w, w.quotes...), 1) }

func (w *simulation) purchaseQuote(d *quoteModel, executeProbability float64) {
	w.log("prepare", d.name, "for", d.quote.TotalMinor, "by the mandated agent:", d.agent == w.agents[0])
	intent, err := w.service.Prepare(w.ctx, d.agent, d.quote.ID, d.decision)
	if !w.recordResult(err) {
		return
	}
	a := w.findIntentModel(intent.ID)
	if a == nil {
		a = &intentModel{quoteModel: d, id: intent.ID, expires: intent.ExpiresAt, mandated: intent.Status == purchase.Approved}
		w.intents = append(w.intents, a)
	}
	if intent.Status == purchase.AwaitingApproval && w.withProbability(0.85) {
		w.log("approve", d.name)
		a.approved = w.recordResult(w.service.Approve(w.ctx, w.user.ID, a.id, intent.Digest()))
	}
	if w.withProbability(0.1) {
		w.toggleAuthorization()
	}
	if w.withProbability(executeProbability) {
		w.execute(a)
	}
}

func (w *simulation) execute(a *intentModel) {
	w.log("execute", a.name)
	w.spawn(func() {
		_, err := w.service.Execute(w.ctx, purchase.Agent(a.agent), a.id)
		w.recordResult(err)
	})
}

// cancelOrRefund cancels, refunds or executes a random intent, which may have ended.
func (w *simulation) cancelOrRefund() {
	if len(w.intents) == 0 {
		return
	}
	a := chooseRandom(w, w.intents...)
	caller := chooseRandom(w, purchase.Agent(a.agent), purchase.Owner(w.user.ID))
	intent, err := w.service.Get(w.ctx, caller, a.id)
	w.expectNoError(err)
	switch {
	case w.withProbability(0.2):
		w.execute(a)
	case intent.Status == purchase.Completed:
		w.log("refund", a.name)
		a.refundRequested = true
		for range chooseRandom(w, 1, 2) {
			w.spawn(func() {
				_, err := w.service.Refund(w.ctx, caller, intent.PurchaseID)
				w.recordResult(err)
			})
		}
	default:
		w.log("cancel", a.name)
		a.cancelled = true
		w.spawn(func() {
			_, err := w.service.Cancel(w.ctx, caller, a.id)
			w.recordResult(err)
		})
	}
}

// reconcile advances the clock, past the lease of a suspended task in half the cases, and runs the reconciler.
func (w *simulation) reconcile() {
	w.setClock(w.now.Add(chooseRandom(w, 2*time.Second, 15*time.Second)), w.skew)
	w.log("reconcile")
	w.spawn(func() { w.expectNoError(w.service.Reconcile(w.ctx)) })
}

// toggleAuthorization unfreezes the wallet or resumes the card if needed. Otherwise it removes a random
// authorization.
func (w *simulation) toggleAuthorization() {
	switch {
	case w.frozen:
		w.setFrozen(false)
	case w.cardPaused:
		w.setCard(wallet.Active)
	default:
		chooseRandom(w, func() {
			w.recordEvent("mandate revoked")
			w.mandateRevoked = true
			w.expectNoError(w.service.RevokeMandate(w.ctx, w.user.ID, w.mandate.ID))
		}, func() {
			if agent := chooseRandom(w, w.agents...); !w.revoked[agent.ID] {
				w.recordEvent("connection revoked")
				w.revoked[agent.ID] = true
				w.expectNoError(w.server.Connections.Revoke(w.ctx, w.user.ID, agent.ID))
			}
		}, func() {
			w.recordEvent("frozen")
			w.setFrozen(true)
		}, func() {
			w.recordEvent("card paused")
			w.setCard(wallet.Paused)
		})()
	}
}

func (w *simulation) setFrozen(frozen bool) {
	w.frozen = frozen
	w.user.Write(func(v *ledger.View) error { return wallet.SetFrozen(v, frozen) })
}

func (w *simulation) setCard(status wallet.Status) {
	w.cardPaused = status != wallet.Active
	w.user.Write(func(v *ledger.View) error { return wallet.SetStatus(v, cardRef, status) })
}

// jumpClock advances true time, or changes the server's clock skew.
func (w *simulation) jumpClock() {
	if w.withProbability(0.3) {
		skew := chooseRandom(w, -maxSkew, maxSkew)
		if skew < w.skew {
			w.recordEvent("clock set back")
		}
		w.setClock(w.now, skew)
		return
	}
	by := chooseRandom(w, 3*time.Minute, 7*time.Minute, 40*time.Minute, 23*time.Hour, 25*time.Hour, 8*day, 31*day)
	if by > time.Hour {
		w.drainNetwork() // no request stays in a network for hours
	}
	w.recordEvent("clock jump")
	w.setClock(w.now.Add(by), w.skew)
}

func (w *simulation) deliverWebhook() {
	if len(w.events) == 0 {
		w.reconcile()
		return
	}
	event := popRandom(w, &w.events)
	w.recordEvent("webhook late")
	if w.withProbability(0.4) {
		w.recordEvent("webhook repeated")
		w.events = append(w.events, event)
	}
	response := event.Deliver(w.webhook)
	defer response.Body.Close()
	w.expect(response.StatusCode == http.StatusOK, "a webhook returned status %d", response.StatusCode)
}

func (w *simulation) findIntentModel(intentID string) *intentModel {
	for _, a := range w.intents {
		if a.id == intentID {
			return a
		}
	}
	return nil
}
