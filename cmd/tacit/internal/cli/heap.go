package cli

import (
	"runtime"
	"runtime/debug"
)

// heapBallast returns memory that, while it is kept, makes the collector wait
// for as much more garbage. With a live heap of a few megabytes a server would
// collect every few requests, for a fifth of its CPU. The ballast is never
// touched, so it is not itself resident.
func heapBallast() []byte { return make([]byte, 24<<20) }

// delayFirstCollection moves the first garbage collection from 4 MB to 16, so
// that a short run ends without one. That is both faster and smaller.
func delayFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
