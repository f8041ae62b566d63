//go:build e2e

package crash

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/localprovider"
)

const runnerCap = 3

// rivalPools could each use more than the whole cap. Their runners are real agents.
var rivalPools = fmt.Sprintf(`provider "local" {
  max_runners   = %d
  timeout       = "10s"
  list_interval = "1s"
}
pool "p0" {%s}
pool "p1" {%[2]s}
`, runnerCap, `
  provider     = "local"
  max          = 5
  namespaces   = ["ci"]
  idle_timeout = "100ms"
`)

var inCI = &nomad.WriteOptions{Namespace: "ci"}

// moveDemand gives the other pool more work than the cap allows, and returns as the
// server begins to create or delete a runner.
func (w *runnerWatch) moveDemand(t *testing.T, server *harness.Server, client *nomad.Client, turn int) {
	if turn > 0 { // or its old version would run until the new one had room
		_, _, err := client.Jobs().Deregister("pooled", true, inCI)
		harness.Must(t, err)
	}
	pooled := job("pooled", turn).SetMeta(spec.MetaRunner, `{"pool": "p`+strconv.Itoa(turn%2)+`"}`)
	pooled.Namespace, pooled.TaskGroups[0].Count = &inCI.Namespace, new(runnerCap+1)
	pooled.TaskGroups[0].Tasks[0].Config = map[string]any{
		"command": "/bin/sh", "args": []string{"-c", fmt.Sprintf("echo %d $SITE >> %q; exec sleep 600", turn, w.sites)},
	}
	_, _, err := client.Jobs().Register(pooled, inCI)
	harness.Must(t, err)
	// If every place is held by a runner in doubt, nothing may happen for a while.
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if log := server.Log(); strings.Contains(log, "creating runner") || strings.Contains(log, "deleting runner") {
			return
		}
	}
}

// checkNoneForgotten fails if the server found a runner of which it had no record.
func checkNoneForgotten(server *harness.Server) error {
	if log := server.Log(); strings.Contains(log, "leaked runner") {
		return errors.New("a runner was forgotten:\n" + log)
	}
	return nil
}

// runnerWatch sees runners as their provider has them, whatever a server believes:
// each has a folder from before its agent starts until after that has ended.
type runnerWatch struct {
	dir   string
	sites string // a file, in which each task notes its revision and the site that it got
	stop  func() (seen int)
}

// watchRunners fails the test if there are ever more runners than the cap. Call it
// before the server starts, so that it removes what is left after that has stopped.
func watchRunners(t *testing.T, dataDir string) *runnerWatch {
	w := &runnerWatch{dir: filepath.Join(dataDir, "providers", "local"), sites: filepath.Join(t.TempDir(), "sites")}
	ctx, cancel := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	seen := map[string]bool{}
	watching.Go(func() {
		for ; ctx.Err() == nil && !t.Failed(); time.Sleep(5 * time.Millisecond) {
			folders := w.folders()
			if len(folders) > runnerCap {
				t.Errorf("the cap of %d is passed: %q", runnerCap, folders)
			}
			for _, folder := range folders {
				seen[folder] = true
			}
		}
	})
	w.stop = func() int {
		cancel()
		watching.Wait()
		return len(seen)
	}
	t.Cleanup(func() {
		w.stop()
		for _, folder := range w.folders() {
			request, _ := json.Marshal(wire.ProviderRequest{
				Dir: w.dir, Controller: filepath.Base(filepath.Dir(folder)), Runner: &wire.RunnerRequest{ID: filepath.Base(folder)},
			})
			harness.Must(t, localprovider.Run(context.Background(), "delete", bytes.NewReader(request), io.Discard))
		}
	})
	return w
}

func (w *runnerWatch) folders() []string {
	folders, _ := filepath.Glob(filepath.Join(w.dir, "*", "*")) // the pattern is sound
	return folders
}

// checkAllComeAndGo wants every place under the cap to be usable still, nothing
// left once the work has gone, and every task to have run with its change.
func (w *runnerWatch) checkAllComeAndGo(t *testing.T, server *harness.Server, client *nomad.Client) {
	await := func(want int) {
		harness.Eventually(t, func() error {
			var status wire.Pools
			_, err := client.Raw().Query("/v1/tacit/pools", &status, nil)
			harness.Must(t, err)
			nodes, _, err := client.Nodes().List(&nomad.QueryOptions{Filter: `Name matches "^p[01]-"`})
			harness.Must(t, err)
			running, _, err := client.Allocations().List(&nomad.QueryOptions{Namespace: inCI.Namespace, Filter: `ClientStatus == "running"`})
			harness.Must(t, err)
			if have := [...]int{len(w.folders()), status.Providers[0].Runners, len(nodes), len(running)}; have != [...]int{want, want, want, want} {
				return fmt.Errorf("there are %v runners, records, nodes and tasks, want %d of each: %+v", have, want, status)
			}
			return nil
		})
	}
	await(runnerCap)
	_, _, err := client.Jobs().Deregister("pooled", true, inCI)
	harness.Must(t, err)
	await(0)
	harness.Must(t, checkNoneForgotten(server))

	sites, err := os.ReadFile(w.sites)
	harness.Must(t, err)
	for line := range strings.Lines(string(sites)) {
		if revision, site, _ := strings.Cut(strings.TrimSpace(line), " "); site != "changed-"+revision {
			t.Errorf("revision %s ran with the site %q", revision, site)
		}
	}
}
