package database

import "golang.org/x/sys/windows"

func getFreeDiskBytes(directory string) (available uint64, err error) {
	path, err := windows.UTF16PtrFromString(directory)
	if err != nil {
		return 0, err
	}
	err = windows.GetDiskFreeSpaceEx(path, &available, nil, nil)
	return available, err
}
