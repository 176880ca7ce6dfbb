package ucp

import (
	"cmp"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/platform/printable"
)

// The statuses of a checkout.
const (
	statusIncomplete = "incomplete"
	statusEscalated  = "requires_escalation"
	statusReady      = "ready_for_complete"
	statusInProgress = "complete_in_progress"
	statusCompleted  = "completed"
	statusCanceled   = "canceled"
)

// responseEnvelope contains the status and messages that are common to all responses.
type responseEnvelope struct {
	UCP struct {
		Status string `json:"status"`
	} `json:"ucp"`
	Messages []struct {
		Type    string `json:"type"`
		Content string `json:"content"`
	} `json:"messages"`
}

func (o responseEnvelope) isError() bool { return o.UCP.Status == "error" }

func (o responseEnvelope) listMessages(kind string) []string {
	var texts []string
	for _, message := range o.Messages {
		if message.Type == kind && len(texts) < maxEntries {
			texts = append(texts, printable.SanitizeLine(message.Content, maxTextRunes))
		}
	}
	return texts
}

func (o responseEnvelope) errorText() string {
	return cmp.Or(printable.SanitizeLine(strings.Join(o.listMessages("error"), " "), maxTextRunes), "It gave no reason.")
}

type checkout struct {
	responseEnvelope
	ID        string `json:"id"`
	Status    string `json:"status"`
	Currency  string `json:"currency"`
	LineItems []struct {
		ID   string `json:"id"`
		Item struct {
			ID    string `json:"id"`
			Title string `json:"title"`
			Price int64  `json:"price"`
		} `json:"item"`
		Quantity int    `json:"quantity"`
		Totals   totals `json:"totals"`
	} `json:"line_items"`
	Totals      totals      `json:"totals"`
	Fulfillment fulfillment `json:"fulfillment"`
	ExpiresAt   time.Time   `json:"expires_at"`
	ContinueURL string      `json:"continue_url"`
	Order       struct {
		ID string `json:"id"`
	} `json:"order"`
}

type totals []struct {
	Type        string `json:"type"`
	DisplayText string `json:"display_text"`
	Amount      int64  `json:"amount"`
}

func (t totals) findAmount(kind string) (amount int64, found bool) {
	for _, total := range t {
		if total.Type == kind {
			return total.Amount, true
		}
	}
	return 0, false
}

// The delivery types are used in both requests and responses. Requests leave the shop-only fields empty.
type fulfillment struct {
	Methods []method `json:"methods"`
}

type method struct {
	ID           string        `json:"id,omitempty"`
	Type         string        `json:"type"`
	LineItemIDs  []string      `json:"line_item_ids,omitempty"`
	Destinations []destination `json:"destinations"`
	Selected     string        `json:"selected_destination_id,omitempty"`
	Groups       []group       `json:"groups,omitempty"`
}

type destination struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	FirstName  string `json:"first_name,omitempty"`
	LastName   string `json:"last_name,omitempty"`
	Street     string `json:"street_address"`
	Extended   string `json:"extended_address,omitempty"`
	City       string `json:"address_locality"`
	Region     string `json:"address_region,omitempty"`
	PostalCode string `json:"postal_code,omitempty"`
	Country    string `json:"address_country"`
}

type group struct {
	ID       string   `json:"id"`
	Options  []option `json:"options,omitempty"`
	Selected string   `json:"selected_option_id,omitempty"`
}

type option struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Totals totals `json:"totals"`
}

// checkoutRequest creates a checkout or replaces an existing one.
type checkoutRequest struct {
	LineItems   []lineRequest `json:"line_items"`
	Buyer       buyer         `json:"buyer,omitzero"`
	Fulfillment fulfillment   `json:"fulfillment,omitzero"`
}

type lineRequest struct {
	ID   string `json:"id,omitempty"`
	Item struct {
		ID string `json:"id"`
	} `json:"item"`
	Quantity int `json:"quantity"`
}

type buyer struct {
	Email string `json:"email"`
}
