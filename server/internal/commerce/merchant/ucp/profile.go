package ucp

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
)

// HandlerName is the payment handler that a shop must accept: an opaque token for one authorized payment.
const HandlerName = "com.github.finfence.token"

// ProfilePath is the path of the server's own UCP profile.
const ProfilePath = "/ucp/profile"

const (
	serviceShopping = "dev.ucp.shopping"
	capCheckout     = "dev.ucp.shopping.checkout"
	capFulfillment  = "dev.ucp.shopping.fulfillment"
	capOrder        = "dev.ucp.shopping.order"
	capSearch       = "dev.ucp.shopping.catalog.search"
	capLookup       = "dev.ucp.shopping.catalog.lookup"
)

type profile struct {
	UCP struct {
		Version           string                    `json:"version"`
		SupportedVersions map[string]string         `json:"supported_versions,omitempty"`
		Services          map[string][]profileEntry `json:"services"`
		Capabilities      map[string][]profileEntry `json:"capabilities"`
		PaymentHandlers   map[string][]profileEntry `json:"payment_handlers"`
	} `json:"ucp"`
}

type profileEntry struct {
	ID        string          `json:"id,omitempty"`
	Version   string          `json:"version"`
	Spec      string          `json:"spec,omitempty"`
	Schema    string          `json:"schema,omitempty"`
	Extends   json.RawMessage `json:"extends,omitempty"`
	Transport string          `json:"transport,omitempty"`
	Endpoint  string          `json:"endpoint,omitempty"`
}

func buildClientProfile() profile {
	const site = "https://ucp.dev/" + Version
	capability := func(page, schema string, extends json.RawMessage) []profileEntry {
		return []profileEntry{{
			Version: Version, Extends: extends,
			Spec: site + "/specification/shopping/" + page, Schema: site + "/schemas/shopping/" + schema + ".json",
		}}
	}
	var own profile
	own.UCP.Version = Version
	own.UCP.Services = map[string][]profileEntry{serviceShopping: {{
		Version: Version, Transport: "rest",
		Spec: site + "/specification/overview", Schema: site + "/services/shopping/rest.openapi.json",
	}}}
	own.UCP.Capabilities = map[string][]profileEntry{
		capCheckout:    capability("checkout", "checkout", nil),
		capFulfillment: capability("extensions/fulfillment", "fulfillment", json.RawMessage(strconv.Quote(capCheckout))),
		capOrder:       capability("order", "order", nil),
		capSearch:      capability("catalog", "catalog_search", nil),
		capLookup:      capability("catalog", "catalog_lookup", nil),
	}
	own.UCP.PaymentHandlers = map[string][]profileEntry{HandlerName: {{
		ID: "finfence", Version: Version,
		Spec:   "https://github.com/finfence/finfence/blob/main/docs/merchants.md",
		Schema: site + "/schemas/common/types/token_credential.json",
	}}}
	return own
}

// ServeProfile responds with the capabilities of this client. The profile contains no user data.
func ServeProfile(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "public, max-age=3600")
	_ = json.NewEncoder(w).Encode(buildClientProfile()) // only a broken connection fails
}

// Discover fetches the profile of the shop at origin, such as https://shop.example.com, and returns its settings.
func (c Client) Discover(ctx context.Context, origin string) (merchant.ShopConfig, error) {
	shopProfile, err := c.fetchProfile(ctx, origin+"/.well-known/ucp")
	if versionURL := shopProfile.UCP.SupportedVersions[Version]; err == nil && shopProfile.UCP.Version != Version && versionURL != "" {
		shopProfile, err = c.fetchProfile(ctx, versionURL)
	}
	if err != nil {
		return merchant.ShopConfig{}, newRejectionError("Its UCP profile could not be read: %v.", err)
	}
	if shopProfile.UCP.Version != Version {
		return merchant.ShopConfig{}, newRejectionError("It does not speak UCP %s.", Version)
	}

	var link merchant.ShopConfig
	for _, service := range shopProfile.UCP.Services[serviceShopping] {
		if service.Transport == "rest" && service.Version == Version {
			link.Endpoint = strings.TrimSuffix(service.Endpoint, "/")
		}
	}
	for name := range buildClientProfile().UCP.Capabilities {
		if slices.ContainsFunc(shopProfile.UCP.Capabilities[name], func(e profileEntry) bool { return e.Version == Version }) {
			link.Capabilities = append(link.Capabilities, name)
		}
	}
	if handlers := shopProfile.UCP.PaymentHandlers[HandlerName]; len(handlers) > 0 {
		link.HandlerID = handlers[0].ID
	}
	switch {
	case !isValidID(link.Endpoint) || !slices.Contains(link.Capabilities, capCheckout):
		return merchant.ShopConfig{}, newRejectionError("It offers no UCP checkout over REST.")
	case !slices.Contains(link.Capabilities, capSearch):
		return merchant.ShopConfig{}, newRejectionError("It offers no catalog search, so an agent could not find its products.")
	case !isValidID(link.HandlerID):
		return merchant.ShopConfig{}, newRejectionError("It does not accept the payment handler %s.", HandlerName)
	}
	return link, nil
}

func (c Client) fetchProfile(ctx context.Context, profileURL string) (profile, error) {
	var fetched profile
	err := shop{c, merchant.ShopConfig{Endpoint: profileURL}}.call(ctx, request{method: http.MethodGet}, &fetched)
	return fetched, err
}
