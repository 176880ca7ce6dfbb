//go:build !linux

package tempfile

import "os"

func writeUnlinked(string, func(*os.File) error) error { return errNoUnlinkedFiles }
