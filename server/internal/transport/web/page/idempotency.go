package page

import (
	"context"
	"crypto/subtle"
	"encoding/json/v2"
	"errors"
	"maps"
	"net/http"

	"github.com/finfence/finfence/server/internal/access/submission"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// formTokenField contains a random value that is new each time a form is rendered.
const formTokenField = "form_token"

var errAlreadySubmitted = api.Errorf(api.CodeConflict,
	"This form was already sent, so nothing was done this time. Check the result before you send it again.")

// storedResponse is the response to a submission, as it is replayed to a duplicate.
type storedResponse struct {
	Status int
	Header http.Header
	Body   []byte
	// CredentialsHash is set if the response may contain a secret, such as an API key or a session cookie.
	CredentialsHash string
	UploadHash      string
}

// withIdempotency runs action once for each combination of form token and submitted values. A duplicate
// waits for the original and receives its response. A request with no token did not come from a form, and always runs.
func withIdempotency(action Handler, isPublic bool) Handler {
	return func(r *Request) error {
		fields := maps.Clone(r.Request.PostForm)
		// A passkey assertion differs on each attempt, and page.js clears the password after the first.
		fields.Del("password")
		key := submission.Key{Token: fields.Get(formTokenField), Digest: hashForm(r.Request.URL.RequestURI(), fields)}
		if key.Token == "" {
			return action(r)
		}
		key.Owner = key.Token
		if !isPublic {
			key.Owner = r.User.ID
			key.UserID = &r.User.ID
		}
		isClaimed, response, err := r.site.submissions.Claim(r.Ctx(), key)
		switch {
		case errors.Is(err, submission.ErrNoResponse):
			return errAlreadySubmitted
		case err != nil:
			return err
		case !isClaimed:
			return r.replayResponse(response, isPublic)
		}
		// On a double click the browser aborts the first request, whose action must still finish.
		clientCtx := r.Ctx()
		r.Request = r.Request.WithContext(context.WithoutCancel(clientCtx))
		r.releaseClaim = func() error {
			err := r.site.submissions.Release(r.Ctx(), key)
			r.Request = r.Request.WithContext(clientCtx)
			r.releaseClaim = nil
			return err
		}
		err = action(r)
		if r.releaseClaim == nil {
			return err
		}
		if recordErr := r.recordOutcome(key, err, isPublic); recordErr != nil {
			r.logError(recordErr)
		}
		return err
	}
}

// recordOutcome completes or releases the claim on key, after the action returned actionErr.
func (r *Request) recordOutcome(key submission.Key, actionErr error, isPublic bool) error {
	store := r.site.submissions
	response := storedResponse{Status: r.Writer.Status(), Header: r.Writer.Header(), Body: r.renderedPage, UploadHash: r.upload.getHash()}
	location := response.Header.Get("Location")
	isDownloadOrJSON := r.Writer.Written() && location == "" && response.Body == nil
	if rejection, ok := errors.AsType[*api.Error](actionErr); ok {
		response.Status = rejection.Code.Info().Status
	} else if actionErr != nil {
		response.Status = http.StatusInternalServerError
	}
	switch {
	case isDownloadOrJSON, response.Status/100 == 4:
		return r.releaseClaim()
	case response.Status >= http.StatusInternalServerError: // the action may have had an effect
		return store.Complete(r.Ctx(), key, "")
	}
	if isPublic || SanitizeLocalURL(location) == "" {
		response.CredentialsHash = r.hashCredentials()
	}
	encoded, err := json.Marshal(response)
	return errors.Join(err, store.Complete(r.Ctx(), key, string(encoded)))
}

func (r *Request) hashCredentials() string {
	credentials := r.ReadCredentials()
	return secret.Hash(credentials.Passkey + " " + credentials.Password)
}

// replayResponse writes encoded, a storedResponse. One that may contain a secret requires
// the original credentials or a new reauthentication, so that the token alone cannot retrieve it.
func (r *Request) replayResponse(encoded string, isPublic bool) error {
	var response storedResponse
	if err := json.Unmarshal([]byte(encoded), &response); err != nil {
		return err
	}
	if response.CredentialsHash != "" && subtle.ConstantTimeCompare([]byte(response.CredentialsHash), []byte(r.hashCredentials())) != 1 {
		if isPublic || r.site.auth.Reauthenticate(r.Ctx(), r.Session, r.ReadCredentials()) != nil {
			return errAlreadySubmitted
		}
	}
	if response.UploadHash != r.upload.getHash() {
		return api.Invalid("file", "This page has already sent a different file. Choose this one again.")
	}
	maps.Copy(r.Writer.Header(), response.Header)
	r.Data(response.Status, htmlType, response.Body)
	return nil
}
