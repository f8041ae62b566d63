package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its
// own, so that not even a daemon escapes, and has the task die with it.
func adoptOrphans(task *syscall.SysProcAttr) {
	task.Pdeathsig = syscall.SIGKILL
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it there is still the process group
}

// killOrphans kills this process's children until it has none. A child's id
// cannot be reused before it is reaped here.
func killOrphans() {
	for {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
		var killed []int
		for pid := range processes() {
			if parent(pid) == os.Getpid() && syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed = append(killed, pid)
			}
		}
		if len(killed) == 0 {
			return
		}
		for _, pid := range killed {
			_, _ = syscall.Wait4(pid, nil, 0, nil) // one that is missed is found again
		}
	}
}

// killMarked kills the processes whose environment names a record. Each is
// opened before it is examined, so a signal cannot reach the heir of its id.
func killMarked(record string) {
	const rounds = 10 // a process may fork as it is killed
	for range rounds {
		found := false
		for pid := range processes() {
			process, _ := os.FindProcess(pid) // it never fails here
			environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
			if slices.Contains(strings.Split(string(environ), "\x00"), markerVariable+"="+record) {
				found = process.Kill() == nil || found
			}
			_ = process.Release()
		}
		if !found {
			return
		}
	}
}

func processes() iter.Seq[int] {
	return func(yield func(int) bool) {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && !yield(pid) {
				return
			}
		}
	}
}

// parent returns the id of a process's parent, or 0.
func parent(pid int) (ppid int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The state and the parent follow the name, which may hold any character.
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		ppid, _ = strconv.Atoi(string(fields[1]))
	}
	return ppid
}

// Conceal keeps tasks of the same user from reading this process's memory and
// environment, where its token is. It does not stop root.
func Conceal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
