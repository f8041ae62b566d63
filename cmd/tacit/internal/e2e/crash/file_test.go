//go:build e2e

package crash

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
	bolt "go.etcd.io/bbolt"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func dataFile(dir string) string { return filepath.Join(dir, "tacit.db") }

func register(t *testing.T, client *nomad.Client, ids ...string) {
	t.Helper()
	for _, id := range ids {
		_, _, err := client.Jobs().Register(job(id, 1), nil)
		harness.Must(t, err)
	}
}

func wantJobs(t *testing.T, client *nomad.Client, want ...string) {
	t.Helper()
	stubs, _, err := client.Jobs().List(&nomad.QueryOptions{Namespace: "*"})
	harness.Must(t, err)
	var got []string
	for _, stub := range stubs {
		got = append(got, stub.ID)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the jobs are %v, want %v", got, want)
	}
}

func TestUnusableDataFileStopsTheStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := harness.StartServer(t, nil, "-data-dir", dir)
	register(t, server.Client(t), "web")
	refused := func(why string) {
		t.Helper()
		before, err := os.ReadFile(dataFile(dir))
		harness.Must(t, err)
		out := server.Tacit(t, "server", "-data-dir", dir, "-http", fmt.Sprint("127.0.0.1:", harness.FreePort(t)))
		if out.Code == 0 || !strings.Contains(out.Stderr, dataFile(dir)) || !strings.Contains(out.Stderr, why) {
			t.Errorf("exit %d, want a failure with the file's name and %q:\n%s", out.Code, why, out)
		}
		if after, _ := os.ReadFile(dataFile(dir)); !bytes.Equal(before, after) {
			t.Errorf("the file that is %s was changed", why)
		}
	}
	refused("locked")
	server.Stop()

	db, err := bolt.Open(dataFile(dir), 0o600, nil)
	harness.Must(t, err)
	harness.Must(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99")) }))
	harness.Must(t, db.Close())
	refused("newer")

	harness.Must(t, os.Truncate(dataFile(dir), int64(3*os.Getpagesize())))
	refused("damaged")
}

func TestSnapshotMovesBetweenLiveServers(t *testing.T) {
	t.Parallel()
	config := harness.WriteFile(t, "tacit.hcl", siteChange)
	from, to := harness.StartServer(t, nil, "-config", config), harness.StartServer(t, nil, "-config", config, "-data-dir", t.TempDir())
	harness.Must(t, putNode(from.Client(t), "n1"))
	register(t, from.Client(t), "a", "b", "c")
	register(t, to.Client(t), "replaced")
	snapshot := filepath.Join(t.TempDir(), "backup.snap")
	if out := from.Tacit(t, "operator", "snapshot", "save", snapshot); out.Code != 0 {
		t.Fatal(out)
	}

	notOne := harness.WriteFile(t, "notes.txt", "no snapshot")
	if out := to.Tacit(t, "operator", "snapshot", "restore", notOne); out.Code == 0 || !strings.Contains(out.Stderr, "nothing was restored") {
		t.Fatalf("exit %d: %s", out.Code, out)
	}
	wantJobs(t, to.Client(t), "replaced")

	if out := to.Tacit(t, "operator", "snapshot", "restore", snapshot); out.Code != 0 {
		t.Fatal(out)
	}
	register(t, to.Client(t), "d")
	to.Kill()
	to.Restart(t)
	wantJobs(t, to.Client(t), "a", "b", "c", "d")
	harness.Must(t, checkAllocations(to.Client(t)))
	harness.Must(t, checkSettled(to.Client(t)))
}
