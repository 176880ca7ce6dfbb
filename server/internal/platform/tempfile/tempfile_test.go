package tempfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/platform/tempfile"
)

func listNames(t *testing.T, directory string) (names []string) {
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestWriteFile_CreatesOnlyACompleteFile(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "backup")
	failure := errors.New("interrupted")
	for _, result := range []error{failure, nil} {
		assert.Empty(t, listNames(t, directory))
		err := tempfile.WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, "content")
			assert.NoFileExists(t, path)
			return errors.Join(err, result)
		})
		require.ErrorIs(t, err, result)
	}
	assert.Equal(t, []string{"backup"}, listNames(t, directory))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "content", string(content))
}

func TestRemoveStale_KeepsLiveDirectoriesAndOtherFiles(t *testing.T) {
	parent := t.TempDir()
	yesterday := time.Now().Add(-24 * time.Hour)
	require.NoError(t, os.Mkdir(filepath.Join(parent, ".finfence-1"), 0o700))
	for _, name := range []string{".finfence-1/lock", ".finfence-1/upgrade.db", ".finfence-2", ".finfence-notes"} {
		require.NoError(t, os.WriteFile(filepath.Join(parent, name), nil, 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(parent, name), yesterday, yesterday))
	}
	require.NoError(t, tempfile.WithDirectory(parent, func(live string) error {
		require.NoError(t, tempfile.RemoveStale(parent))
		assert.ElementsMatch(t, []string{filepath.Base(live), ".finfence-notes"}, listNames(t, parent))
		return nil
	}))
	assert.Equal(t, []string{".finfence-notes"}, listNames(t, parent))
}
