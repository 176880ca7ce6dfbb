package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestOverview_TotalsOldStatementAndListsOmissions(t *testing.T) {
	h := newHousehold(t)
	card := h.CreateAccount("Card", ledger.Credit)
	h.AddTransaction(h.checking, "2020-02-01", -999_00, "Too early", "rent")
	h.AddTransaction(h.checking, "2020-03-01", 2000_00, "Employer", "paycheck")
	h.AddTransaction(h.checking, "2020-03-02", -300_00, "Card bill", "card_payment")
	h.AddTransaction(card, "2020-03-03", -120_00, "Market", "groceries")
	h.AddTransaction(card, "2020-03-04", 20_00, "Market", "groceries")
	h.SetBalance(h.checking, "2020-03-01", 5000_00)

	overview := h.visitor.Get("/").OK()
	for label, figure := range map[string]string{"Net worth": "$4,700.00", "Income": "$2,000.00", "Spending": "$100.00"} {
		assert.Equal(t, figure, overview.Within(".stats > div", label).Find(".money").First().Text(), label)
	}
	assert.Contains(t, overview.Text(), "Net worth leaves out Card")
	assert.Contains(t, overview.Text(), "February 2020, income $0.00, spending $999.00")
	assert.Equal(t, 2, overview.Follow("Groceries").Find("tbody tr").Length())
}

func TestSettings_ExportAndDeleteRequireReauthentication(t *testing.T) {
	h := newHousehold(t)
	h.AddTransaction(h.checking, "2026-03-04", -5_00, "Kiosk", "")
	data := h.visitor.Get("/settings/data")
	for _, format := range []string{"csv", "json"} {
		assert.NotContains(t, data.Press("Download", fields{"format": format}).Body, "Kiosk")
		file := data.Press("Download", fields{"format": format, "password": h.Password}).OK()
		assert.Contains(t, file.Body, "Kiosk")
		assert.Contains(t, file.Header.Get("Content-Disposition"), "."+format)
	}

	assert.Equal(t, http.StatusForbidden, data.Press("Delete everything", fields{"email": h.Email}).Status)
	assert.Equal(t, http.StatusBadRequest, data.Press("Delete everything", fields{"email": "x", "password": h.Password}).Status)
	assert.Contains(t, data.Press("Delete everything", fields{"email": h.Email, "password": h.Password}).OK().Text(), "have been deleted")
	apptest.CallExpectingError(h.agent, api.ListAccounts, nil, api.CodeInvalidCredential)
}

// blockingWriter is a response writer that blocks, like a download whose client has stopped reading.
type blockingWriter struct {
	*httptest.ResponseRecorder
	began  func()
	resume chan struct{}
}

func (s blockingWriter) Write(p []byte) (int, error) {
	s.began()
	<-s.resume
	return len(p), nil
}

func TestExport_PausedDownloadsBlockOnlyTheirUser(t *testing.T) {
	h := newHousehold(t)
	data := h.visitor.Get("/settings/data")
	form := data.Form("Download").Fill(fields{"password": h.Password})
	resume := make(chan struct{})
	var downloads sync.WaitGroup
	for range 2 {
		request := httptest.NewRequest(http.MethodPost, h.Server.URL+form.Action, strings.NewReader(form.Values.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.AddCookie(h.visitor.Client.Jar.Cookies(data.URL)[0])
		began := make(chan struct{})
		downloads.Go(func() {
			h.Server.Handler.ServeHTTP(blockingWriter{httptest.NewRecorder(), sync.OnceFunc(func() { close(began) }), resume}, request)
		})
		<-began
	}
	assert.Contains(t, form.Send().Text(), "already downloading 2 exports")
	other := h.Server.NewUser()
	otherExport := other.SignIn().Get("/settings/data").Press("Download", fields{"password": other.Password}).OK()
	assert.Contains(t, otherExport.Body, "Date,Account,Merchant")
	apptest.Call(h.agent, api.ListAccounts, nil)
	close(resume)
	downloads.Wait()
	assert.Contains(t, form.Send().OK().Header.Get("Content-Disposition"), "attachment")
}
