package imports_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

// ambiguousCSV has an ambiguous date order and sign.
const ambiguousCSV = "Date,Description,Amount\n01/02/2024,<b>Noodles</b>,12.50\n03/02/2024,Taxi,8.00\n"

func uploadFile(t *testing.T, s *apptest.Server, v *pagetest.Visitor, name, content string) *pagetest.Page {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	require.NoError(t, err)
	_, err = file.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, form.Close())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/import", &body)
	require.NoError(t, err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	return v.Do(request)
}

func listAmounts(u *apptest.User) (rows []string) {
	for _, row := range apptest.Call(u.NewKeyClient(), api.ListTransactions, nil).Data {
		rows = append(rows, string(row.Date)+" "+row.Amount.Amount)
	}
	return rows
}

func listStoredChunks(t *testing.T, s *apptest.Server) (chunks []string) {
	t.Helper()
	require.NoError(t, s.DB.Query(t.Context()).Table("import_upload_chunks").Pluck("sealed_content", &chunks).Error)
	return chunks
}

func TestUpload_ResolvesAmbiguityImportsAndUndoes(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	v := u.SignIn()

	p := uploadFile(t, s, v, "card.csv", ambiguousCSV).OK()
	assert.Contains(t, p.Text(), "It is 1 February 2024.")
	assert.NotContains(t, listStoredChunks(t, s)[0], "Noodles")
	p = p.Press("Continue", pagetest.Fields{"date_order": "dmy"}).OK()
	assert.Contains(t, p.Text(), "It is money spent.")
	p = p.Press("Continue", pagetest.Fields{"sign": "invert"}).OK()
	assert.Contains(t, p.Text(), "<b>Noodles</b>")
	assert.Empty(t, listAmounts(u))

	confirm := p.Form("Import this file")
	assert.Contains(t, confirm.Send().OK().Text(), "Imported: card.csv")
	assert.Contains(t, confirm.Send().OK().Text(), "Imported: card.csv", "sent twice")
	assert.Equal(t, []string{"2024-02-03 -8.00", "2024-02-01 -12.50"}, listAmounts(u))
	assert.Empty(t, listStoredChunks(t, s))

	again := uploadFile(t, s, v, "again.csv", ambiguousCSV).OK().Press("Preview again", pagetest.Fields{"account": "Credit card"}).OK()
	assert.Contains(t, again.Text(), "New0 Already here2", "the account's answers are remembered")
	again.Press("Discard").OK()
	assert.Empty(t, listStoredChunks(t, s))

	assert.Contains(t, v.Get("/import").OK().Follow("card.csv").Press("Undo this import").OK().Text(), "Undone")
	assert.Empty(t, listAmounts(u))
}

func TestUpload_OverlappingRowsRequireAccountChoice(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	v := u.SignIn()
	const file = "Date,Description,Amount\n2024-02-01,Taxi,-8.00\n"
	uploadFile(t, s, v, "one.csv", file).OK().Press("Import this file").OK()
	p := uploadFile(t, s, v, "two.csv", file).OK()
	assert.Contains(t, p.Text(), "Which account is this file from?")
	p.Press("Continue", pagetest.Fields{"account": "Checking"}).OK().Press("Import this file").OK()
	assert.Len(t, listAmounts(u), 1)

	uploadFile(t, s, v, "three.csv", file).OK().Press("Continue", pagetest.Fields{"account": "Checking 2"}).OK().Press("Import this file").OK()
	assert.Len(t, listAmounts(u), 2)
}

func TestPreview_ListsPossibleDuplicates(t *testing.T) {
	s := apptest.Start(t)
	v := s.NewUser().SignIn()
	uploadFile(t, s, v, "one.csv", "Date,Description,Amount\n2024-02-01,Taxi,-8.00\n").OK().Press("Import this file").OK()
	p := uploadFile(t, s, v, "two.qif", "!Type:Bank\nD2024-02-02\nT-8.00\nPTaxi\n^\n").OK().Press("Preview again", pagetest.Fields{"account": "Checking"}).OK()
	assert.Contains(t, p.Text(), "May count twice: 1 line (2).")
	assert.Contains(t, p.Press("Import this file").OK().Text(), "May count twice: 1 line (2).")
}

func TestUpload_IsValidatedPrivateAndExpires(t *testing.T) {
	s := apptest.Start(t)
	v := s.NewUser().SignIn()
	assert.Contains(t, uploadFile(t, s, v, "", "").Problems(), "Choose a file.")
	assert.Contains(t, uploadFile(t, s, v, "scan.pdf", "%PDF-1.7").Problems(), "a PDF cannot be imported")

	importURL := uploadFile(t, s, v, "card.csv", ambiguousCSV).OK().URL.Path
	otherUser := s.NewUser().SignIn()
	assert.Equal(t, http.StatusNotFound, otherUser.Get(importURL).Status)
	assert.Equal(t, http.StatusNotFound, otherUser.Post(importURL, nil).Status)
	otherUser.Post(importURL+"/discard", nil)
	v.Get(importURL).OK()

	s.Clock.Advance(61 * time.Minute)
	s.RunJobs()
	assert.Empty(t, listStoredChunks(t, s))
}

func TestImport_ShowsProgressWhileRunning(t *testing.T) {
	s := apptest.Start(t)
	v := s.NewUser().SignIn()
	importURL := uploadFile(t, s, v, "card.csv", ambiguousCSV).OK().URL.Path
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Exec("UPDATE import_uploads SET running = TRUE, done = 4000, total = 9000").Error
	}))
	p := v.Get(importURL).OK()
	assert.Contains(t, p.Text(), "4,000 of 9,000 rows")
	assert.NotEmpty(t, p.Header.Get("Refresh"))

	s.Clock.Advance(3 * time.Minute)
	assert.Contains(t, v.Get(importURL).OK().Problems(), "stopped before it finished")
}
