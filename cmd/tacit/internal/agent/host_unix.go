//go:build unix

package agent

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func kernel() (arch, version string) {
	var name unix.Utsname
	_ = unix.Uname(&name) // both stay empty
	return unix.ByteSliceToString(name.Machine[:]), unix.ByteSliceToString(name.Release[:])
}

func freeSpace(dir string) (uint64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, fmt.Errorf("measuring the free space in %s: %w", dir, err)
	}
	return stat.Bavail * uint64(stat.Bsize), nil
}
