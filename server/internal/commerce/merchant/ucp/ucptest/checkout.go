package ucptest

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

var deliveryPrices = map[string]int64{"post": 500, "courier": 1500}

type cart struct {
	LineItems []struct {
		Item     struct{ ID string }
		Quantity int64
	} `json:"line_items"`
	Fulfillment struct {
		Methods []struct {
			Destinations []object
			Selected     string `json:"selected_destination_id"`
			Groups       []struct {
				Selected string `json:"selected_option_id"`
			}
		}
	}
}

type session struct {
	cart
	id     string
	status string // "" while it is open
}

func newErrorMessage(code, content, severity string) object {
	return object{"type": "error", "code": code, "content": content, "severity": severity}
}

func newErrorResponse(code, content string) object {
	return object{"ucp": object{"version": version, "status": "error"}, "messages": []object{newErrorMessage(code, content, "unrecoverable")}}
}

func (s *Shop) createCheckout(_ string, body []byte) object {
	opened := &session{id: "chk " + strconv.Itoa(len(s.sessions)+1)} // the space needs escaping in a path
	s.updateCheckout(opened, body)
	for _, line := range opened.LineItems {
		if item, found := s.findItem(line.Item.ID); !found || item.SoldOut {
			return newErrorResponse("out_of_stock", "That item is not in stock.")
		}
	}
	s.sessions[opened.id] = opened
	return s.render(opened)
}

func (s *Shop) withSession(change func(*session, []byte)) func(string, []byte) object {
	return func(id string, body []byte) object {
		found := s.sessions[id]
		if found == nil {
			return newErrorResponse("not_found", "No such checkout.")
		}
		if found.status == "complete_in_progress" {
			found.status = s.settings.Outcome
		}
		change(found, body)
		return s.render(found)
	}
}

func (s *Shop) updateCheckout(c *session, body []byte) {
	if c.status == "" {
		c.cart = cart{}
		_ = json.Unmarshal(body, &c.cart)
	}
}

func (s *Shop) completeCheckout(c *session, body []byte) {
	var request struct {
		Payment struct {
			Instruments []struct {
				HandlerID  string `json:"handler_id"`
				Credential struct{ Token string }
			}
		}
	}
	_ = json.Unmarshal(body, &request)
	instruments := request.Payment.Instruments
	if s.render(c)["status"] != "ready_for_complete" || len(instruments) != 1 || instruments[0].HandlerID != "ff_1" {
		return
	}
	c.status = s.settings.Outcome
	if c.status != "incomplete" {
		s.tokens = append(s.tokens, instruments[0].Credential.Token)
	}
}

func (s *Shop) cancelCheckout(c *session, _ []byte) {
	if c.status != "completed" && c.status != "complete_in_progress" {
		c.status = "canceled"
	}
}

func (s *Shop) renderLines(c *session) (lines []object, ids []string, subtotal int64) {
	for i, line := range c.LineItems {
		item, _ := s.findItem(line.Item.ID)
		ids = append(ids, "line_"+strconv.Itoa(i))
		subtotal += item.Price * line.Quantity
		lines = append(lines, object{
			"id": ids[i], "quantity": line.Quantity, "item": object{"id": item.ID, "title": item.Title, "price": item.Price},
			"totals": []object{{"type": "subtotal", "amount": item.Price * line.Quantity}},
		})
	}
	return lines, ids, subtotal
}

// renderDelivery returns the fulfillment methods and the selected option. Options appear only once a destination is
// selected.
func (c *session) renderDelivery(lineIDs []string) (methods []object, option string) {
	if len(c.Fulfillment.Methods) == 0 {
		return []object{}, ""
	}
	request := c.Fulfillment.Methods[0]
	method := object{"id": "ship", "type": "shipping", "line_item_ids": lineIDs, "destinations": request.Destinations}
	if request.Selected != "" {
		var options []object
		for _, id := range []string{"courier", "post"} {
			options = append(options, object{"id": id, "title": "By " + id, "totals": []object{{"type": "total", "amount": deliveryPrices[id]}}})
		}
		parcel := object{"id": "parcel", "line_item_ids": lineIDs, "options": options, "selected_option_id": nil}
		if len(request.Groups) > 0 {
			option = request.Groups[0].Selected
			parcel["selected_option_id"] = option
		}
		method["selected_destination_id"] = request.Selected
		method["groups"] = []object{parcel}
	}
	return []object{method}, option
}

func (s *Shop) render(c *session) object {
	lines, ids, subtotal := s.renderLines(c)
	methods, option := c.renderDelivery(ids)
	status, messages := cmp.Or(c.status, "ready_for_complete"), []object{}
	reply := object{
		"ucp": s.renderMetadata(), "id": c.id, "currency": "USD", "line_items": lines, "links": []object{}, "fulfillment": object{"methods": methods},
		"totals": []object{
			{"type": "subtotal", "amount": subtotal},
			{"type": "fulfillment", "display_text": "Shipping", "amount": deliveryPrices[option]},
			{"type": "tax", "amount": subtotal / 10},
			{"type": "total", "amount": subtotal + deliveryPrices[option] + subtotal/10 + s.settings.Overcharge},
		},
	}
	switch {
	case c.status == "" && option == "":
		status, messages = "incomplete", append(messages, newErrorMessage("missing", "Choose a delivery.", "recoverable"))
	case status == "incomplete":
		messages = append(messages, newErrorMessage("payment_failed", "The token was refused.", "recoverable"))
	case status == "requires_escalation":
		messages = append(messages, newErrorMessage("review", "Confirm your age.", "requires_buyer_review"))
		reply["continue_url"] = "https://shop.example.com/continue"
	case status == "completed":
		reply["order"] = object{"id": "order " + c.id, "permalink_url": "https://shop.example.com/order"}
	}
	if s.settings.Warning != "" {
		messages = append(messages, object{"type": "warning", "code": "notice", "content": s.settings.Warning})
	}
	reply["status"] = status
	reply["messages"] = messages
	return reply
}

func (s *Shop) getOrder(id string, _ []byte) object {
	c := s.sessions[strings.TrimPrefix(id, "order ")]
	if c == nil || c.status != "completed" {
		return newErrorResponse("not_found", "No such order.")
	}
	lines, _, _ := s.renderLines(c)
	for _, line := range lines {
		quantity := object{"total": line["quantity"], "fulfilled": 0}
		line["status"] = "processing"
		if s.settings.Shipped {
			line["status"] = "fulfilled"
			quantity["fulfilled"] = line["quantity"]
		}
		line["quantity"] = quantity
	}
	return object{
		"ucp": s.renderMetadata(), "id": id, "checkout_id": c.id, "permalink_url": "https://shop.example.com/order",
		"line_items": lines, "fulfillment": object{}, "currency": "USD", "totals": s.render(c)["totals"],
	}
}
