package page

import (
	"cmp"
	"errors"
	"maps"
	"net/url"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/shared/api"
)

// confirmedConnectionsField lists the ids of the connections that the confirmation page named.
const confirmedConnectionsField = "reveal_to"

// cancelURLField retains the URL of the page that submitted the change, across failed confirmations.
const cancelURLField = "cancel_url"

var disclosurePage = Parse[disclosureView](files, "disclosure.html")

type disclosureView struct {
	Connections []*connection.Connection
	// Fields is the submitted form, without credentials.
	Fields    url.Values
	CancelURL string
}

// withDisclosureConfirmation responds to an *authorization.DisclosureError from action with
// a page that names the connections and submits the form again with the user's credentials.
func withDisclosureConfirmation(action Handler) Handler {
	return func(r *Request) error {
		rejection := api.Errorf(api.CodeConflict, "This change needs your confirmation. Nothing hidden has been shown yet.")
		if connectionIDs := r.Request.PostForm[confirmedConnectionsField]; len(connectionIDs) > 0 {
			err := r.Reauthenticate()
			if failure, ok := errors.AsType[*api.Error](err); ok {
				rejection = failure
			} else if err != nil {
				return err
			} else {
				r.Request = r.Request.WithContext(authorization.WithConfirmation(r.Ctx(), connectionIDs))
			}
		}
		err := action(r)
		disclosure, ok := errors.AsType[*authorization.DisclosureError](err)
		if !ok {
			return err
		}
		r.setError(rejection)
		view := disclosureView{Connections: disclosure.Connections, Fields: r.getFieldsToResubmit()}
		view.CancelURL = cmp.Or(SanitizeLocalURL(r.Text(cancelURLField)), r.GetRefererURL())
		view.Fields.Set(cancelURLField, view.CancelURL)
		return disclosurePage.Render(r, view)
	}
}

// getFieldsToResubmit returns the submitted form without its token, credentials and confirmations.
func (r *Request) getFieldsToResubmit() url.Values {
	fields := url.Values{}
	maps.Copy(fields, r.Request.PostForm)
	for _, name := range []string{"password", "passkey", formTokenField, confirmedConnectionsField} {
		fields.Del(name)
	}
	return fields
}
