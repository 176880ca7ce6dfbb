package page

import (
	"crypto/rand"

	"github.com/finfence/finfence/server/internal/access/submission"
	"github.com/finfence/finfence/shared/api"
)

const downloadTicketField = "download_ticket"

var downloadPage = ParseFocused[downloadView](files, "download.html")

type downloadView struct {
	Fields map[string][]string
	Back   string
}

// WithReauthenticatedDownload returns an action that reauthenticates the user and calls download. A download
// leaves its form on screen, where page.js clears the password. Without JavaScript the response is
// instead a page that replaces the form and contains a single-use ticket for the download.
func WithReauthenticatedDownload(download Handler) Handler {
	return func(r *Request) error {
		if ticket := r.Request.PostForm.Get(downloadTicketField); ticket != "" {
			isValid, err := r.site.submissions.RedeemTicket(r.Ctx(), r.getTicketKey(ticket))
			if err != nil {
				return err
			}
			if !isValid {
				return api.Errorf(api.CodeForbidden, "That download was already used or has expired. Ask for it again.")
			}
			return startDownload(r, download)
		}
		if err := r.Reauthenticate(); err != nil {
			return err
		}
		if r.Request.PostForm.Get("scripts") != "off" {
			return startDownload(r, download)
		}
		ticket := rand.Text()
		fields := r.getFieldsToResubmit()
		fields.Set(downloadTicketField, ticket)
		if err := r.site.submissions.IssueTicket(r.Ctx(), r.getTicketKey(ticket)); err != nil {
			return err
		}
		return downloadPage.Render(r, downloadView{Fields: fields, Back: r.GetRefererURL()})
	}
}

// startDownload calls download with no claim held. A download changes nothing, and a duplicate must not wait for a paused one.
func startDownload(r *Request, download Handler) error {
	if r.releaseClaim != nil {
		if err := r.releaseClaim(); err != nil {
			return err
		}
	}
	return download(r)
}

func (r *Request) getTicketKey(ticket string) submission.Key {
	return submission.Key{UserID: &r.User.ID, Owner: r.Session.ID, Token: ticket, Digest: r.Request.URL.Path}
}
