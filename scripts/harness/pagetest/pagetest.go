// Package pagetest is a test client that requests pages and submits forms like a browser without JavaScript.
package pagetest

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

// Fields maps field names to input values. "" clears a field or unchecks a checkbox.
type Fields map[string]string

// Visitor is a client with its own cookie jar.
type Visitor struct {
	// Client follows redirects within the site and stops at a redirect to another host.
	Client *http.Client
	t      testing.TB
	base   *url.URL
}

// New returns a Visitor that is not signed in.
func New(t testing.TB, baseURL string) *Visitor {
	base, err := url.Parse(baseURL)
	require.NoError(t, err)
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &Visitor{t: t, base: base, Client: &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != base.Host || len(via) > 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

// SignIn returns a Visitor that is signed in with email and password.
func SignIn(t testing.TB, baseURL, email, password string) *Visitor {
	t.Helper()
	visitor := New(t, baseURL)
	page := visitor.Post("/signin", url.Values{"email": {email}, "password": {password}, "next": {"/notices"}})
	require.Equal(t, "/notices", page.URL.Path, page.Text())
	return visitor
}

// Get requests rawURL, which may be relative.
func (v *Visitor) Get(rawURL string) *Page {
	v.t.Helper()
	return v.Do(v.newRequest(http.MethodGet, rawURL, nil))
}

// Post sends values to rawURL without loading a form.
func (v *Visitor) Post(rawURL string, values url.Values) *Page {
	v.t.Helper()
	return v.Do(v.newRequest(http.MethodPost, rawURL, values))
}

func (v *Visitor) newRequest(method, rawURL string, values url.Values) *http.Request {
	target, err := v.base.Parse(rawURL)
	require.NoError(v.t, err)
	request, err := http.NewRequestWithContext(v.t.Context(), method, target.String(), strings.NewReader(values.Encode()))
	require.NoError(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

// Do sends request and parses the response.
func (v *Visitor) Do(request *http.Request) *Page {
	v.t.Helper()
	response, err := v.Client.Do(request)
	require.NoError(v.t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	require.NoError(v.t, response.Body.Close())
	document, err := goquery.NewDocumentFromReader(strings.NewReader(string(body)))
	require.NoError(v.t, err)
	return &Page{Status: response.StatusCode, Header: response.Header, URL: response.Request.URL, Body: string(body), Selection: document.Selection, visitor: v}
}

// Page is a parsed response, or the element of it that Within selected.
type Page struct {
	*goquery.Selection
	Status  int
	Header  http.Header
	URL     *url.URL
	Body    string
	visitor *Visitor
}

func collapseText(selection *goquery.Selection) string {
	return strings.Join(strings.Fields(selection.Text()), " ")
}

// Text returns the page's text with white space collapsed.
func (p *Page) Text() string { return collapseText(p.Selection) }

// OK fails the test unless the status is 200.
func (p *Page) OK() *Page {
	p.visitor.t.Helper()
	require.Equal(p.visitor.t, http.StatusOK, p.Status, "%s: %s", p.URL.Path, collapseText(p.Find("h1, [role=alert]")))
	return p
}

// Problems returns the text of the displayed errors.
func (p *Page) Problems() string { return collapseText(p.Find("[role=alert]")) }

// Within returns the first element that matches selector and contains text.
func (p *Page) Within(selector, text string) *Page {
	p.visitor.t.Helper()
	part := *p
	part.Selection = p.Find(selector).FilterFunction(func(_ int, s *goquery.Selection) bool { return strings.Contains(collapseText(s), text) }).First()
	require.NotZero(p.visitor.t, part.Length(), "no %s with %q in: %s", selector, text, p.Text())
	return &part
}

// Follow requests the first link that contains text.
func (p *Page) Follow(text string) *Page {
	p.visitor.t.Helper()
	target, err := p.URL.Parse(p.Within("a", text).AttrOr("href", ""))
	require.NoError(p.visitor.t, err)
	return p.visitor.Get(target.String())
}

// Form returns the form of the first button with label, with its initial values.
func (p *Page) Form(label string) *Form {
	p.visitor.t.Helper()
	button := p.Find("form button").FilterFunction(func(_ int, s *goquery.Selection) bool { return collapseText(s) == label }).First()
	require.NotZero(p.visitor.t, button.Length(), "no button %q in: %s", label, p.Text())
	element := button.Closest("form")
	form := &Form{
		Action: button.AttrOr("formaction", element.AttrOr("action", p.URL.RequestURI())),
		Values: url.Values{}, element: element, page: p,
	}
	for _, field := range element.Find("input, textarea, select").AddSelection(button).Filter("[name]:not([disabled])").EachIter() {
		name := field.AttrOr("name", "")
		switch {
		case field.Is("textarea"):
			form.Values.Add(name, field.Text())
		case field.Is("select"):
			form.Values.Add(name, field.Find("option[selected]").AttrOr("value", field.Find("option").AttrOr("value", "")))
		case field.Is("[checked], :not([type=checkbox]):not([type=radio])"):
			form.Values.Add(name, field.AttrOr("value", ""))
		}
	}
	return form
}

// Press sets fields and submits the form of the first button with label.
func (p *Page) Press(label string, fields ...Fields) *Page {
	p.visitor.t.Helper()
	merged := Fields{}
	for _, more := range fields {
		maps.Copy(merged, more)
	}
	return p.Form(label).Fill(merged).Send()
}

// Form is an unsubmitted form.
type Form struct {
	Action  string
	Values  url.Values
	element *goquery.Selection
	page    *Page
}

// Fill sets fields, each of which must exist in the form. A select accepts an option's label or value.
func (f *Form) Fill(fields Fields) *Form {
	f.page.visitor.t.Helper()
	for name, value := range fields {
		field := f.element.Find(`[name="` + name + `"]`)
		require.NotZero(f.page.visitor.t, field.Length(), "the form for %s has no field %q", f.Action, name)
		for _, option := range field.Find("option").EachIter() {
			if collapseText(option) == value {
				value = option.AttrOr("value", "")
				break
			}
		}
		f.Values.Set(name, value)
		if value == "" && field.Is("[type=checkbox]") {
			f.Values.Del(name)
		}
	}
	return f
}

// Send submits the form.
func (f *Form) Send() *Page {
	visitor := f.page.visitor
	visitor.t.Helper()
	if !strings.EqualFold(f.element.AttrOr("method", ""), http.MethodPost) {
		return visitor.Get(f.Action + "?" + f.Values.Encode())
	}
	request := visitor.newRequest(http.MethodPost, f.Action, f.Values)
	request.Header.Set("Referer", f.page.URL.String())
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	return visitor.Do(request)
}
