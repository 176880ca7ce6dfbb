package page

import (
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Option is one option of a select, a radio group or a checkbox group. Adjacent options with the same Group are listed under it.
type Option struct{ Value, Label, Hint, Group string }

// newOptions returns an Option for each value and label in pairs.
func newOptions(pairs ...string) []Option {
	var list []Option
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, Option{Value: pair[0], Label: pair[1]})
	}
	return list
}

type formView struct {
	Method, Action string
	Upload         bool
}

func (d *renderer) renderPostForm(urlParts ...any) (HTML, error) {
	return d.renderFormTag(formView{Method: http.MethodPost, Action: toString(urlParts)})
}

func (d *renderer) renderUploadForm(urlParts ...any) (HTML, error) {
	return d.renderFormTag(formView{Method: http.MethodPost, Action: toString(urlParts), Upload: true})
}

func (d *renderer) renderFilterForm(urlParts ...any) (HTML, error) {
	return d.renderFormTag(formView{Method: http.MethodGet, Action: toString(urlParts)})
}

// renderFormTag renders the opening tag of form. It compares the method and URL with the request's, so that only the submitted
// form is refilled.
func (d *renderer) renderFormTag(form formView) (HTML, error) {
	request := d.request.Request
	if form.Action == "" {
		form.Action = request.URL.RequestURI()
	}
	action, err := url.Parse(form.Action)
	if err != nil {
		return "", err
	}
	d.isInSubmittedForm = form.Method == request.Method && action.Path == request.URL.Path &&
		(action.RawQuery == "" || action.Query().Encode() == request.URL.Query().Encode())
	tag, err := d.renderPartial("form", form)
	if d.isInSubmittedForm && len(d.request.fieldErrors) > 0 {
		tag += formErrorsPlaceholder
	}
	return tag, err
}

// renderActionButton renders a form that contains one button.
func (d *renderer) renderActionButton(label, style string, urlParts ...any) (HTML, error) {
	return d.renderPartial("action", struct{ Label, Style, Action string }{label, style, toString(urlParts)})
}

type field struct {
	ID, Name, Label, Hint, Error string
	Unlabelled                   bool
	Attributes                   template.HTMLAttr
	Values                       []string
	Groups                       []optionGroup
}

type optionGroup struct {
	Name    string
	Options []Option
}

// Value returns the field's first value, or "".
func (f *field) Value() string {
	if len(f.Values) == 0 {
		return ""
	}
	return f.Values[0]
}

// IsSelected reports whether value is one of the field's values.
func (f *field) IsSelected(value string) bool { return slices.Contains(f.Values, value) }

// newField returns the view of one form control. Each of settings is "hint=TEXT", "blank=LABEL" for a first option with an empty
// value, "unlabelled" for a label that only screen readers announce, or an HTML attribute.
func (d *renderer) newField(name, label string, value any, settings []string, choices ...Option) *field {
	d.fieldCount++
	f := &field{ID: "field-" + strconv.Itoa(d.fieldCount), Name: name, Label: label, Values: toStrings(value), Error: d.takeFieldError(name)}
	if sent, ok := d.request.Request.Form[name]; d.isInSubmittedForm && (ok || d.request.Request.Method == http.MethodPost) {
		f.Values = sent
	}
	for _, setting := range settings {
		switch key, content, _ := strings.Cut(setting, "="); key {
		case "":
		case "hint":
			f.Hint = content
		case "blank":
			choices = append([]Option{{Label: content}}, choices...)
		case "unlabelled":
			f.Unlabelled = true
		default:
			f.Attributes += template.HTMLAttr(fmt.Sprintf(` %s="%s"`, key, template.HTMLEscapeString(content))) //nolint:gosec // a template wrote the key
		}
		if setting == "type=password" {
			f.Values = nil
		}
	}
	for i, choice := range choices {
		if i == 0 || choice.Group != choices[i-1].Group {
			f.Groups = append(f.Groups, optionGroup{Name: choice.Group})
		}
		group := &f.Groups[len(f.Groups)-1]
		group.Options = append(group.Options, choice)
	}
	return f
}

func (d *renderer) takeFieldError(name string) string {
	for _, fieldErr := range d.request.fieldErrors {
		if d.isInSubmittedForm && fieldErr.Field() == name {
			d.renderedErrors[name] = true
			return FormatSentence(fieldErr.Message)
		}
	}
	return ""
}

func (d *renderer) renderInput(name, label string, value any, settings ...string) (HTML, error) {
	return d.renderPartial("input", d.newField(name, label, value, settings))
}

func (d *renderer) renderTextarea(name, label string, value any, settings ...string) (HTML, error) {
	return d.renderPartial("textarea", d.newField(name, label, value, settings))
}

func (d *renderer) renderCheckbox(name, label string, checked bool, settings ...string) (HTML, error) {
	value := ""
	if checked {
		value = "on"
	}
	return d.renderPartial("checkbox", d.newField(name, label, value, settings))
}

func (d *renderer) renderSelect(name, label string, value any, choices []Option, settings ...string) (HTML, error) {
	return d.renderPartial("select", d.newField(name, label, value, settings, choices...))
}

func (d *renderer) renderRadios(name, label string, value any, choices []Option, settings ...string) (HTML, error) {
	return d.renderPartial("choices", d.newField(name, label, value, append(settings, "type=radio"), choices...))
}

func (d *renderer) renderCheckboxes(name, label string, values any, choices []Option, settings ...string) (HTML, error) {
	return d.renderPartial("choices", d.newField(name, label, values, append(settings, "type=checkbox"), choices...))
}

// toStrings formats value, or each of its elements if it is a slice. It returns nil for a nil pointer.
func toStrings(value any) []string {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return nil
	}
	if v.Kind() != reflect.Slice {
		return []string{fmt.Sprint(v.Interface())}
	}
	list := make([]string, v.Len())
	for i := range list {
		list[i] = fmt.Sprint(v.Index(i).Interface())
	}
	return list
}

func toString(value any) string { return strings.Join(toStrings(value), "") }
