// Package tempfile creates temporary files and directories for private data,
// such that a killed process leaves nothing, or nothing that RemoveStale keeps.
package tempfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
)

const (
	namePrefix   = ".finfence-"
	lockFileName = "lock"
	// unlockedMaxAge covers the interval between creating a directory and locking it.
	unlockedMaxAge = time.Minute
)

// namePattern matches the names that os.MkdirTemp and os.CreateTemp generate from namePrefix.
var namePattern = regexp.MustCompile(`^` + regexp.QuoteMeta(namePrefix) + `\d+$`)

// WithDirectory runs fn on a new directory in parent, and then removes it. The
// directory contains a file lock that shows RemoveStale whether its process is alive.
func WithDirectory(parent string, fn func(directory string) error) (err error) {
	directory, err := os.MkdirTemp(parent, namePrefix)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(directory, lockFileName))
	defer func() { err = errors.Join(err, lock.Unlock(), os.RemoveAll(directory)) }()
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(errors.New("lock the temporary directory "+directory), err)
	}
	return fn(directory)
}

// RemoveStale removes the temporary files and directories in parent whose process has exited.
func RemoveStale(parent string) error {
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if path := filepath.Join(parent, entry.Name()); namePattern.MatchString(entry.Name()) && isStale(path, entry) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func isStale(path string, entry fs.DirEntry) bool {
	lockPath := filepath.Join(path, lockFileName)
	if _, err := os.Lstat(lockPath); err != nil {
		info, err := entry.Info()
		return err == nil && time.Since(info.ModTime()) > unlockedMaxAge
	}
	lock := flock.New(lockPath)
	locked, _ := lock.TryLock() // a lock that cannot be tested counts as held
	return locked && lock.Unlock() == nil
}

// WriteFile creates path, readable only by its owner, with the content that write
// produces. The path exists only once the content is complete and synced.
func WriteFile(path string, write func(io.Writer) error) error {
	parent := filepath.Dir(path)
	writeAndSync := func(file *os.File) error { return errors.Join(write(file), file.Sync()) }
	if err := writeUnlinked(path, writeAndSync); !errors.Is(err, errNoUnlinkedFiles) {
		return err
	}
	return WithDirectory(parent, func(directory string) error {
		file, err := os.CreateTemp(directory, "")
		if err != nil {
			return err
		}
		if err := errors.Join(writeAndSync(file), file.Close()); err != nil {
			return err
		}
		return os.Rename(file.Name(), path)
	})
}

var errNoUnlinkedFiles = errors.New("the file system cannot create a file without a name")
