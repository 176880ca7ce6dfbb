//go:build browser

package imports_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
)

func TestBrowserUpload_ImportsFile(t *testing.T) {
	s := apptest.Start(t)
	u := s.NewUser()
	const name = "<img src=x onerror=alert(1)>.csv"
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(ambiguousCSV), 0o600))

	b := browsertest.New(t, s.URL)
	b.Open("/import")
	b.SignIn(u.Email, u.Password)
	b.Upload("file", path)
	b.Press("Preview")
	b.Check("import-question")
	b.Click("input[value=dmy]")
	b.Press("Continue")
	b.Click("input[value=invert]")
	b.Press("Continue")
	assert.Contains(t, b.Text(), name)
	assert.Contains(t, b.Text(), "<b>Noodles</b>")
	b.Check("import-preview")
	b.Press("Import this file")
	b.Check("import-result")
	assert.Equal(t, []string{"2024-02-03 -8.00", "2024-02-01 -12.50"}, listAmounts(u))

	b.Open("/import")
	assert.Contains(t, b.Text(), name)
	b.Check("import-list")
}
