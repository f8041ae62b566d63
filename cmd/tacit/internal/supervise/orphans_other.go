//go:build !linux

package supervise

import "syscall"

// Only Linux lets a process adopt and find orphans. Elsewhere a task's
// descendants are those in its process group or, on Windows, its job object.

func adoptOrphans(*syscall.SysProcAttr) {}

func killOrphans() {}

func killMarked(string) {}

// Conceal has no effect on this system.
func Conceal() error { return nil }
