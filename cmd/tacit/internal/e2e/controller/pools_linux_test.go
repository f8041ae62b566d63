//go:build e2e

package controller

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// farm is a world with pools. Its providers are the local one behind a script, which
// notes when each runner begins and ceases to count against the cap.
type farm struct {
	*world

	settings string
	jobs     map[string][]string // by pool; those that have not been told to end
	serial   int
}

func newFarm(w *world, providers ...string) *farm {
	f := &farm{world: w, settings: "{}", jobs: map[string][]string{}}
	if w.cluster != nil {
		f.settings = w.cluster.RunnerSettings(w)
	}
	w.write("provider", fmt.Sprintf(`#!/bin/sh
request=$(cat)
[ -n "$request" ] || exit 1 # the server was killed before it had asked for anything
id=$(printf %%s "$request" | sed -n 's/.*"Runner":{"ID":"\([^"]*\)".*/\1/p')
[ $2 = create ] && [ -e %[1]s/broken ] && { echo out of quota >&2; exit 1; }
[ $2 = create ] && echo "+$id" >>%[1]s/$1.log
printf %%s "$request" | %[2]s provider local $2 || exit
[ $2 != delete ] || echo "-$id" >>%[1]s/$1.log
`, w.dir, harness.TacitBinary(w)))
	for _, name := range providers { // the clients are unprivileged
		harness.Must(w, os.MkdirAll(w.path("server/providers/"+name), 0o755))
	}
	w.Cleanup(f.deleteRunners) // after the servers, which start later, have ended
	return f
}

func (f *farm) provider(name string, limit int) string {
	return fmt.Sprintf("provider %q {\ncommand = [%q, %q]\nmax_runners = %d\ntimeout = \"30s\"\n}\n", name, f.path("provider"), name, limit)
}

func (f *farm) pool(name, provider string, priority, least, most int, more ...string) string {
	return fmt.Sprintf("pool %q {\nprovider = %q\npriority = %d\nmin = %d\nmax = %d\nidle_timeout = \"2s\"\nsettings = %s\n%s\n}\n",
		name, provider, priority, least, most, f.settings, strings.Join(more, "\n"))
}

func (f *farm) deleteRunners() {
	if f.cluster != nil {
		f.cluster.StopTasks(f)
	}
	dirs, _ := filepath.Glob(f.path("server/providers/*/*/*"))
	for _, dir := range dirs {
		controller := filepath.Dir(dir)
		request, _ := json.Marshal(wire.ProviderRequest{Dir: filepath.Dir(controller), Controller: filepath.Base(controller), Runner: &wire.RunnerRequest{ID: filepath.Base(dir)}})
		f.write("request", string(request))
		if out := harness.Run(f, nil, "sh", "-c", `"$0" provider local delete <"$1"`, harness.TacitBinary(f), f.path("request")); out.Code != 0 {
			f.Errorf("deleting a runner: %s", out)
		}
	}
}

// checkCap fails if the provider "p" ever had more runners than its cap.
func (f *farm) checkCap(limit int) {
	f.Helper()
	existing := map[string]bool{}
	for _, line := range f.lines("p.log") {
		if existing[line[1:]] = true; line[0] == '-' {
			delete(existing, line[1:])
		}
		if len(existing) > limit {
			f.Fatalf("the provider had %d runners, above its cap of %d: %q", len(existing), limit, f.lines("p.log"))
		}
	}
}

// queue submits a job for a runner block, which runs until it is told to end.
func (f *farm) queue(kind, runner string) {
	f.serial++
	id := fmt.Sprint(kind, f.serial)
	f.submit(batch(id, group("g", f.until(id), small, once, "runner {\n"+runner+"\n}")))
	f.jobs[kind] = append(f.jobs[kind], id)
}

// demand queues or ends jobs until a pool has so many. Waiting ones go first.
func (f *farm) demand(pool string, want int) {
	for len(f.jobs[pool]) < want {
		f.queue(pool, fmt.Sprintf("pool = %q", pool))
	}
	for _, id := range slices.Backward(f.jobs[pool][want:]) {
		if f.write(id, ""); f.history(id) == "" {
			f.stop(id)
		}
	}
	f.jobs[pool] = f.jobs[pool][:want]
}

// finish lets a pool's oldest job end, and queues another.
func (f *farm) finish(pool string) {
	f.Helper()
	id := f.jobs[pool][0]
	f.awaitJob(id, "g:running@*")
	f.write(id, "")
	f.awaitJob(id, "g:complete@*")
	f.jobs[pool] = f.jobs[pool][1:]
	f.demand(pool, len(f.jobs[pool])+1)
}

// awaitRunners waits until the pools have settled, as in "a=1 b=5".
func (f *farm) awaitRunners(want string) {
	f.Helper()
	harness.Eventually(f, func() error {
		status, err := f.client.Pools(f.Context())
		if err != nil {
			return err
		}
		var counts []string
		for _, p := range status.Pools {
			if counts = append(counts, fmt.Sprintf("%s=%d", p.Name, p.Running)); p.Starting+p.Stopping > 0 || p.Busy < min(p.Demand, p.Running) {
				counts = append(counts, "("+p.Reason+")")
			}
		}
		if slices.Sort(counts); strings.Join(counts, " ") != want {
			return fmt.Errorf("the pools have %s, want %s: %+v", counts, want, status)
		}
		return nil
	})
}

func (f *farm) awaitPools(words ...string) {
	f.Helper()
	harness.AwaitText(f, func() string { return f.tacit("pool", "status") }, words...)
}

// checkNoneKilled fails if any work that began was cut short.
func (f *farm) checkNoneKilled() {
	f.Helper()
	allocs, _, err := f.server.Client(f).Allocations().List(nil)
	harness.Must(f, err)
	for _, a := range allocs {
		if a.ClientStatus == nomad.AllocClientStatusFailed || a.ClientStatus == nomad.AllocClientStatusLost {
			f.Errorf("%s is %s", a.Name, a.ClientStatus)
		}
	}
}

// This is the manual's example of 1 and 19, 5 and 15, 10 and 10, with a cap of 6.
func TestAPoolBorrowsAndGivesBack(t *testing.T) {
	inBothModes(t, func(w *world) {
		f := newFarm(w, "p")
		pools := f.pool("a", "p", 10, 1, 3) + f.pool("b", "p", 0, 0, 6)
		f.serve(f.provider("p", 6) + pools)
		f.awaitRunners("a=1 b=0")
		f.demand("b", 8)
		f.awaitRunners("a=1 b=5")
		f.awaitReason(f.jobs["b"][7], `pool "b": provider "p" is at its cap of 6`)

		for _, want := range []string{"a=2 b=4", "a=3 b=3"} {
			f.demand("a", max(2, len(f.jobs["a"])+1))
			f.awaitPools("giving up 1 of its runners as their work ends")
			f.finish("b")
			f.awaitRunners(want)
		}
		f.demand("a", 5)
		f.awaitPools("at its max of 3")
		f.awaitRunners("a=3 b=3")

		f.reload(f.provider("p", 5) + pools)
		f.awaitPools("giving up 1 of its runners as their work ends")
		f.finish("b")
		f.awaitRunners("a=3 b=2")

		f.demand("a", 0)
		f.awaitRunners("a=1 b=4")
		f.checkCap(6)
		f.checkNoneKilled()
	})
}

func TestPoolsShareByPriorityAndSpill(t *testing.T) {
	inBothModes(t, func(w *world) {
		f := newFarm(w, "p", "q")
		providers := f.provider("p", 3) + f.provider("q", 9)
		f.write("broken", "") // until all the demand is there
		f.serve(providers + f.pool("a", "p", 10, 0, 3) + f.pool("b", "p", 0, 1, 3))
		reply := f.submit(batch("first", group("g", forever, small, `runner { pool = "a" }`)))
		if strings.Contains(reply, "fits no node") || !strings.Contains(reply, "will start a runner") {
			f.Errorf("a pool at zero should promise a runner: %s", reply)
		}
		f.awaitReason("first", "no runner", "out of quota")
		harness.AwaitText(f, f.metrics, `tacit_pool_demand{pool="a"} 1`)
		if strings.Contains(f.metrics(), `tacit_provider_failures_total{operation="create",provider="p"} 0`) {
			f.Error("the provider's failure is not counted")
		}
		f.stop("first")

		f.demand("b", 3)
		f.demand("a", 3)
		harness.Must(f, os.Remove(f.path("broken")))
		f.awaitRunners("a=2 b=1")
		f.demand("a", 0)
		f.demand("b", 0)

		const linux = `labels = { os = "linux" }`
		f.reload(`pools { balancer = "pack" }` + "\n" + f.provider("p", 2) + f.provider("q", 9) + f.pool("local", "p", 10, 0, 5, linux) + f.pool("cloud", "q", 1, 0, 5, linux))
		f.awaitRunners("cloud=0 local=0")
		for range 3 {
			f.queue("any", "target_"+linux)
		}
		f.awaitRunners("cloud=1 local=2")
		f.checkCap(3)
	})
}

func TestPoolsOfEqualPriorityShareEvenly(t *testing.T) {
	inBothModes(t, func(w *world) {
		f := newFarm(w, "p")
		f.write("broken", "") // until all the demand is there
		f.serve(f.provider("p", 4) + f.pool("x", "p", 0, 0, 4) + f.pool("y", "p", 0, 0, 4) + f.pool("z", "p", 0, 0, 4))
		f.demand("x", 1)
		f.demand("y", 3)
		f.demand("z", 3)
		harness.AwaitText(f, f.metrics, `tacit_pool_demand{pool="z"} 3`)
		harness.Must(f, os.Remove(f.path("broken")))
		f.awaitRunners("x=1 y=2 z=1") // the odd runner goes by name
		f.checkCap(4)
	})
}

func (w *world) metrics() string {
	resp, err := w.client.Do(w.Context(), "GET", "/v1/tacit/metrics", nil)
	harness.Must(w, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	harness.Must(w, err)
	return string(text)
}

func TestChildJobsDriveSingleUseRunners(t *testing.T) {
	f := newFarm(onNomad(t), "p")
	f.serve(f.provider("p", 2) + f.pool("ci", "p", 0, 0, 2, "single_use = true"))
	note := func(more ...string) string {
		return group("g", "echo $NOMAD_JOB_NAME ${node.unique.name} >>"+f.path("ran"), small, append(more, `runner { pool = "ci" }`)...)
	}
	escaped := func(hcl string) string { return strings.ReplaceAll(hcl, "${", "$${") }
	f.submit(escaped(batch("build", "parameterized {}", note(once))))
	f.submit(escaped(batch("nightly", `periodic { crons = ["0 0 1 1 *"] }`, note(once))))
	api := f.server.Client(t)
	for range 2 {
		_, _, err := api.Jobs().Dispatch("build", nil, nil, "", nil)
		harness.Must(f, err)
	}
	_, _, err := api.Jobs().PeriodicForce("nightly", nil)
	harness.Must(f, err)
	f.submit(batch("flaky", group("g", "false", small, retried, `runner { pool = "ci" }`)))

	f.awaitJob("flaky", "g:failed@* g:failed@*")
	harness.AwaitText(f, func() string { return f.tacit("job", "status", "-short", "flaky") }, "= dead")
	harness.AwaitText(f, func() string { return fmt.Sprint(len(f.lines("ran"))) }, "3")
	f.awaitRunners("ci=0")
	allocs, _, err := api.Allocations().List(nil)
	harness.Must(f, err)
	used := map[string]bool{}
	for _, a := range allocs {
		used[a.NodeID] = true
	}
	if len(allocs) != 5 || len(used) != 5 {
		t.Errorf("%d allocations ran on %d runners, want 5 on 5", len(allocs), len(used))
	}
	if nodes, _, _ := api.Nodes().List(nil); len(nodes) > 0 {
		t.Errorf("%d nodes are left", len(nodes))
	}
	f.checkCap(2)

	f.refuses(batch("never", "parameterized {}", together, group("g", "true", small)), "parallel block", "periodic or parameterized")
	f.refuses(batch("never", `periodic { crons = ["@daily"] }`, group("g", "true", small, `runner { strategy = ["binpack"] }`)), "strategy")
	f.refuses(batch("never", group("g", "true", small, `runner { pool = "other" }`)), `no pool "other"`)
}
