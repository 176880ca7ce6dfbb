package ucp

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/platform/printable"
	"github.com/finfence/finfence/shared/money"
)

const (
	shipping = "shipping"
	// A shop may need two updates for delivery: one for the destination, then one for the option.
	deliveryRounds = 2
)

// Price opens a checkout for cart and selects its delivery.
func (s shop) Price(ctx context.Context, cart merchant.Cart) (merchant.Terms, error) {
	body := checkoutRequest{Buyer: buyer{Email: s.link.Email}, LineItems: make([]lineRequest, len(cart.Items))}
	for i, item := range cart.Items {
		body.LineItems[i].Item.ID = item.ProductID
		body.LineItems[i].Quantity = item.Quantity
	}
	if cart.Address != nil && s.hasCapability(capFulfillment) {
		body.Fulfillment.Methods = []method{{Type: shipping, Destinations: []destination{toDestination(*cart.Address)}}}
	}
	session, err := s.sendCheckoutRequest(ctx, request{http.MethodPost, "/checkout-sessions", uuid.NewString(), body})
	for round := 0; err == nil && round < deliveryRounds && body.Fulfillment.Methods != nil; round++ {
		choice, isSelected := session.selectDelivery(cart.OptionID)
		if isSelected {
			break
		}
		body.Fulfillment.Methods = []method{choice}
		body.LineItems = make([]lineRequest, len(session.LineItems))
		for i, line := range session.LineItems {
			body.LineItems[i].ID = line.ID
			body.LineItems[i].Item.ID = line.Item.ID
			body.LineItems[i].Quantity = line.Quantity
		}
		session, err = s.sendCheckoutRequest(ctx, request{http.MethodPut, sessionPath(session.ID), uuid.NewString(), body})
	}
	if err != nil {
		return merchant.Terms{}, err
	}
	if session.Status != statusReady {
		return merchant.Terms{}, newRejectionError("%s", session.errorText())
	}
	terms, err := session.toTerms(*cmp.Or(cart.Address, &merchant.Address{}))
	if err == nil && !hasSameItems(cart.Items, terms.Lines) {
		err = newRejectionError("It changed the items or their quantities. %s", strings.Join(terms.Notices, " "))
	}
	return terms, err
}

func (s shop) sendCheckoutRequest(ctx context.Context, r request) (checkout, error) {
	var session checkout
	if err := s.call(ctx, r, &session); err != nil {
		return session, err
	}
	if session.isError() || !isValidID(session.ID) {
		return session, newRejectionError("%s", session.errorText())
	}
	return session, nil
}

func sessionPath(id string) string { return "/checkout-sessions/" + url.PathEscape(id) }

func toDestination(address merchant.Address) destination {
	first, last, _ := strings.CutLast(address.Recipient, " ")
	return destination{
		ID: address.ID, Type: "shipping_address", FirstName: first, LastName: last, Street: address.Street,
		City: address.City, Region: address.Region, PostalCode: address.PostalCode, Country: address.Country,
	}
}

func hasSameItems(items []merchant.Item, lines []merchant.Line) bool {
	requested, returned := map[string]int{}, map[string]int{}
	for _, item := range items {
		requested[item.ProductID] += item.Quantity
	}
	for _, line := range lines {
		returned[line.ProductID] += line.Quantity
	}
	return maps.Equal(requested, returned)
}

// findShippingMethod returns the checkout's shipping method, and whether it has one.
func (c checkout) findShippingMethod() (method, bool) {
	for _, m := range c.Fulfillment.Methods {
		if m.Type == shipping && len(m.Destinations) > 0 {
			return m, true
		}
	}
	return method{}, false
}

// selectDelivery selects the destination and, in each shipment, the option optionID or else the cheapest. It also
// reports whether the checkout already has that selection.
func (c checkout) selectDelivery(optionID string) (choice method, isSelected bool) {
	current, ships := c.findShippingMethod()
	if !ships {
		return choice, true
	}
	choice = current
	choice.Selected = cmp.Or(current.Selected, current.Destinations[0].ID)
	choice.Groups = nil
	isSelected = current.Selected != ""
	for _, shipment := range current.Groups {
		if len(shipment.Options) == 0 {
			continue
		}
		pick := slices.MinFunc(shipment.Options, func(a, b option) int { return cmp.Compare(a.price(), b.price()) }).ID
		if slices.ContainsFunc(shipment.Options, func(o option) bool { return o.ID == optionID }) {
			pick = optionID
		}
		isSelected = isSelected && pick == shipment.Selected
		choice.Groups = append(choice.Groups, group{ID: shipment.ID, Selected: pick})
	}
	return choice, isSelected
}

func (o option) price() int64 {
	price, _ := o.Totals.findAmount("total")
	return price
}

// toTerms converts c to merchant.Terms. It rejects a checkout whose amounts are out of range or do not sum to its
// total.
func (c checkout) toTerms(requested merchant.Address) (merchant.Terms, error) {
	currency, err := money.ParseCurrency(c.Currency)
	terms := merchant.Terms{Currency: currency, Notices: c.listMessages("warning"), Session: c.ID, ExpiresAt: c.ExpiresAt}
	valid := err == nil && len(c.Totals) <= maxEntries && len(c.LineItems) <= merchant.MaxLines

	var sum int64
	for _, line := range c.LineItems {
		total, found := line.Totals.findAmount("subtotal")
		if !found {
			total = line.Item.Price * int64(line.Quantity)
		}
		valid = valid && inRange(line.Item.Price, 0) && inRange(total, 0) && line.Quantity > 0 && line.Quantity <= merchant.MaxQuantity
		sum += total
		terms.Lines = append(terms.Lines, merchant.Line{
			Item:  merchant.Item{ProductID: line.Item.ID, Quantity: line.Quantity},
			Title: printable.SanitizeLine(line.Item.Title, maxTitleRunes), UnitMinor: line.Item.Price, TotalMinor: total,
		})
	}
	for _, total := range c.Totals {
		if total.Type != "subtotal" && total.Type != "total" {
			valid = valid && inRange(total.Amount, -money.MaxMinor)
			sum += total.Amount
			label := printable.SanitizeLine(cmp.Or(total.DisplayText, total.Type), maxTitleRunes)
			terms.Charges = append(terms.Charges, merchant.Charge{Label: label, AmountMinor: total.Amount})
		}
	}
	terms.TotalMinor, _ = c.Totals.findAmount("total")
	if !valid || sum != terms.TotalMinor || !inRange(sum, 1) {
		return merchant.Terms{}, newRejectionError("Its items and charges do not add up to a total that can be paid.")
	}
	if current, ships := c.findShippingMethod(); ships {
		terms.Delivery, terms.Options, err = current.toDelivery(requested)
	}
	return terms, err
}

func inRange(amount, lowest int64) bool { return amount >= lowest && amount <= money.MaxMinor }

// toDelivery returns the selected delivery and all options. It uses the address that the shop returned, so that the
// user approves the actual destination. Multiple shipments are combined into one option.
func (m method) toDelivery(requested merchant.Address) (merchant.Delivery, []merchant.DeliveryOption, error) {
	i := slices.IndexFunc(m.Destinations, func(d destination) bool { return d.ID == m.Selected })
	if i < 0 || len(m.Groups) > maxEntries {
		return merchant.Delivery{}, nil, newRejectionError("It did not confirm the delivery.")
	}
	to := m.Destinations[i]
	text := func(parts ...string) string { return printable.SanitizeLine(strings.Join(parts, " "), maxTitleRunes) }
	delivery := merchant.Delivery{Address: merchant.Address{
		ID: requested.ID, Label: requested.Label, Recipient: text(to.FirstName, to.LastName), Street: text(to.Street, to.Extended),
		City: text(to.City), Region: text(to.Region), PostalCode: text(to.PostalCode), Country: text(to.Country),
	}}
	var options []merchant.DeliveryOption
	var ids, titles []string
	for _, shipment := range m.Groups {
		for _, offered := range shipment.Options {
			if !isValidID(offered.ID) {
				return merchant.Delivery{}, nil, newRejectionError("It offered a delivery with an id that cannot be used.")
			}
			converted := merchant.DeliveryOption{ID: offered.ID, Title: text(offered.Title), PriceMinor: offered.price()}
			if offered.ID == shipment.Selected && len(ids) < len(m.Groups) {
				ids = append(ids, converted.ID)
				titles = append(titles, converted.Title)
				delivery.Option.PriceMinor += converted.PriceMinor
			}
			if len(options) < maxEntries && !slices.Contains(options, converted) {
				options = append(options, converted)
			}
		}
	}
	delivery.Option.ID = strings.Join(slices.Compact(ids), "+")
	delivery.Option.Title = strings.Join(slices.Compact(titles), " and ")
	return delivery, options, nil
}
