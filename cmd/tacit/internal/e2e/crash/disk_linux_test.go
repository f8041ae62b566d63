//go:build e2e

package crash

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// A limit on the size of the server's files fails its writes as a full disk
// does, and needs no privilege to set or to lift.
func TestFullDiskFailsWritesUntilThereIsSpace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := harness.StartServer(t, nil, "-data-dir", dir)
	client := server.Client(t)
	harness.Must(t, putNode(client, "n1"))
	register(t, client, "before")

	var roomy unix.Rlimit
	harness.Must(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, nil, &roomy))
	info, err := os.Stat(dataFile(dir))
	harness.Must(t, err)
	// The first limit stops the file from growing, and the second a write half way.
	for _, limit := range []uint64{uint64(info.Size()), 64 << 10} {
		harness.Must(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: roomy.Max}, nil))
		for i := range 3 {
			large := job(fmt.Sprint("refused", i), 1).SetMeta("padding", strings.Repeat("x", int(limit)))
			if _, _, err := client.Jobs().Register(large, nil); err == nil || !strings.Contains(err.Error(), "is full") {
				t.Fatalf("got %v, want an error that says that the disk is full", err)
			}
		}
		wantJobs(t, client, "before")
	}

	ready := func() error { _, err := client.Raw().Query("/v1/tacit/ready", new(any), nil); return err }
	if ready() == nil {
		t.Error("the server says that it is ready")
	}

	harness.Must(t, unix.Prlimit(server.PID(), unix.RLIMIT_FSIZE, &roomy, nil))
	harness.Must(t, ready())
	register(t, client, "later", "later-still")
	harness.Must(t, checkSettled(client)) // the refused jobs hold no room
	server.Kill()
	server.Restart(t)
	wantJobs(t, client, "before", "later", "later-still")
}
