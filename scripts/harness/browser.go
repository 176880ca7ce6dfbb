package harness

import (
	"maps"
	"net/url"
	"testing"

	"github.com/finfence/finfence/scripts/harness/pagetest"
)

// Browser simulates the test user's browser. It follows every redirect, so that a consent reaches its
// client, and enters Password in any form with a password field.
type Browser struct {
	// Page is the current page.
	*pagetest.Page
	visitor *pagetest.Visitor
}

// Visit opens link in a new Browser, and signs in if redirected to the sign-in page.
func Visit(t testing.TB, link string) *Browser {
	t.Helper()
	b := &Browser{visitor: pagetest.New(t, link)}
	b.visitor.Client.CheckRedirect = nil
	b.visitor.Client.Timeout = waitTimeout
	b.Open(link)
	if b.URL.Path == "/signin" {
		b.Press("Sign in", url.Values{"email": {Email}})
	}
	return b
}

// Open navigates to link.
func (b *Browser) Open(link string) { b.Page = b.visitor.Get(link) }

// Press submits the form that has a button with label, after applying changes to its values.
func (b *Browser) Press(label string, changes url.Values) {
	form := b.Form(label)
	if form.Values.Has("password") {
		form.Values.Set("password", Password)
	}
	maps.Copy(form.Values, changes)
	b.Page = form.Send()
}
