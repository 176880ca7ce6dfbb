package page

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

// HTML is markup that a template has already escaped.
type HTML = template.HTML

const htmlType = "text/html; charset=utf-8"

// Template renders a T as a page. Its files define "title" and "content", and optionally "lead" (a sentence under the title) and
// "actions" (buttons beside the title).
type Template[T any] struct {
	files     fs.FS
	names     []string
	isFocused bool
	renderers sync.Pool // of *renderer
}

// Parse returns a Template for the named files, which are parsed on first use.
func Parse[T any](files fs.FS, names ...string) *Template[T] {
	return &Template[T]{files: files, names: names}
}

// ParseFocused is Parse for a narrow page with no navigation.
func ParseFocused[T any](files fs.FS, names ...string) *Template[T] {
	return &Template[T]{files: files, names: names, isFocused: true}
}

// Render writes the page for data as the response to r.
func (t *Template[T]) Render(r *Request, data T) error { return t.render(r, "layout", data) }

func (t *Template[T]) render(r *Request, name string, data any) error {
	d, ok := t.renderers.Get().(*renderer)
	if !ok {
		d = new(renderer)
		var err error
		if d.templates, err = template.New("").Funcs(d.buildFuncMap()).ParseFS(files, "layout.html", "parts.html"); err == nil {
			_, err = d.templates.ParseFS(t.files, t.names...)
		}
		if err != nil {
			return fmt.Errorf("parse %v: %w", t.names, err)
		}
	}
	defer func() {
		*d = renderer{templates: d.templates}
		t.renderers.Put(d)
	}()
	d.request = r
	d.isFocused = t.isFocused
	d.renderedErrors = map[string]bool{}

	var out bytes.Buffer
	if err := d.templates.ExecuteTemplate(&out, name, data); err != nil {
		return err
	}
	r.renderedPage = out.Bytes()
	r.Data(r.status, htmlType, r.renderedPage)
	return nil
}

// renderer is a copy of a page's templates whose functions are bound to one request, so that a field at any depth can read its
// submitted value.
type renderer struct {
	templates         *template.Template
	request           *Request
	isFocused         bool
	isInSubmittedForm bool            // whether the form being rendered is the submitted one
	renderedErrors    map[string]bool // fields whose error has been rendered
	fieldCount        int
}

func (d *renderer) buildFuncMap() template.FuncMap {
	return template.FuncMap{
		"layoutData": d.buildLayoutData, "content": d.renderContent, "asset": assetURL, "newToken": rand.Text,

		"form": d.renderPostForm, "uploadForm": d.renderUploadForm, "filterForm": d.renderFilterForm, "action": d.renderActionButton,
		"input": d.renderInput, "textarea": d.renderTextarea, "select": d.renderSelect, "radios": d.renderRadios,
		"checkbox": d.renderCheckbox, "checkboxes": d.renderCheckboxes, "options": newOptions,
		"confirm": d.renderCredentialFields, "passkey": d.renderPasskeyField,

		"money": d.renderMoney, "signed": d.renderSignedMoney, "decimal": formatDecimal, "number": formatNumber, "count": Count, "words": Humanize,
		"date": d.renderDate, "month": formatMonth, "when": d.renderDateTime, "ago": d.renderRelativeTime, "countdown": d.renderCountdown,
		"meter": d.renderMeter, "empty": d.renderEmptyState, "snippet": d.renderSnippet,
	}
}

func (d *renderer) renderPartial(name string, data any) (HTML, error) {
	var out strings.Builder
	err := d.templates.ExecuteTemplate(&out, name, data)
	return HTML(out.String()), err
}

type layoutData struct {
	Sections []section
	Section  section
	Tab      string
	Email    string
	Flash    string
	Notices  []Notice
	UsesKey  bool
	// IsUnconfirmed is set if the page shows input that was not saved, because reauthentication failed.
	IsUnconfirmed bool
}

func (d *renderer) buildLayoutData() layoutData {
	r := d.request
	view := layoutData{Flash: r.takeFlash(), UsesKey: r.site.usesBrowserKeys(), IsUnconfirmed: r.hasFailedReauthentication}
	if r.User != nil && !d.isFocused {
		view.Sections = sections
		view.Email = r.User.Email
		view.Notices = r.collectNotices()
		view.Section, view.Tab = findSection(r.Request.URL.Path)
	}
	return view
}

// formErrorsPlaceholder marks the top of the submitted form, where errors that belong to no rendered field are inserted.
const formErrorsPlaceholder = "<!--sent-->"

// renderContent renders the "content" template and inserts the errors that no field has displayed.
func (d *renderer) renderContent(data any) (HTML, error) {
	body, err := d.renderPartial("content", data)
	if err != nil || len(d.request.fieldErrors) == 0 {
		return body, err
	}
	var unrendered []string
	for _, fieldErr := range d.request.fieldErrors {
		if !d.renderedErrors[fieldErr.Field()] {
			unrendered = append(unrendered, FormatSentence(fieldErr.Message))
		}
	}
	errorsHTML, err := d.renderPartial("errors", unrendered)
	before, after, found := strings.Cut(string(body), formErrorsPlaceholder)
	if !found {
		return errorsHTML + body, err
	}
	return HTML(openDetails(before)) + errorsHTML + HTML(after), err
}

// openDetails adds the open attribute to each <details> element that is unclosed at the end of markup.
func openDetails(markup string) string {
	pieces := strings.Split(markup, "<details")
	closed := 0
	for i := len(pieces) - 1; i > 0; i-- {
		closed += strings.Count(pieces[i], "</details>")
		if closed > 0 {
			closed--
		} else {
			pieces[i] = " open" + pieces[i]
		}
	}
	return strings.Join(pieces, "<details")
}

// collectNotices returns the notices of all sources. A source's error is logged and does not fail the page.
func (r *Request) collectNotices() []Notice {
	var all []Notice
	for _, source := range r.site.noticeSources {
		notices, err := source(r)
		if err != nil {
			r.logError(err)
		}
		all = append(all, notices...)
	}
	return all
}

func showNotices(r *Request) error {
	notices := r.collectNotices()
	if len(notices) == 0 {
		r.Status(http.StatusNoContent)
		return nil
	}
	return errorPage.render(r, "notices", notices) // every Template includes layout.html
}
