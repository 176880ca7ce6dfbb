//go:build unix

package database

import "golang.org/x/sys/unix"

func getFreeDiskBytes(directory string) (uint64, error) {
	var stats unix.Statfs_t
	err := unix.Statfs(directory, &stats)
	return stats.Bavail * uint64(stats.Bsize), err
}
