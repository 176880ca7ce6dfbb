package tempfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// writeUnlinked runs write on an O_TMPFILE file, then links it at path through /proc, as open(2) describes.
func writeUnlinked(path string, write func(*os.File) error) (err error) {
	file, err := os.OpenFile(filepath.Dir(path), os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return errNoUnlinkedFiles // any other cause recurs with a named file
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	descriptorPath := fmt.Sprintf("/proc/self/fd/%d", file.Fd())
	if _, err := os.Lstat(descriptorPath); err != nil {
		return errNoUnlinkedFiles
	}
	if err := write(file); err != nil {
		return err
	}
	if err := unix.Linkat(unix.AT_FDCWD, descriptorPath, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	return nil
}
