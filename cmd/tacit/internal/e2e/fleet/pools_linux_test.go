//go:build e2e

package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// runnerCommand is in the command line of every runner of a local provider.
const runnerCommand = "tacit.pool="

func pool(name, provider string, settings ...string) string {
	return fmt.Sprintf("pool %q {\nprovider = %q\n%s\n}\n", name, provider, strings.Join(settings, "\n"))
}

func inPool(name string) string { return fmt.Sprintf("runner { pool = %q }", name) }

func (f *fleet) pools() wire.Pools {
	status, _ := f.client.Pools(f.Context()) // callers wait for what they expect
	return spec.Value(status)
}

// awaitPools waits until the pools have settled at counts such as "1/19", in
// the order of their priority, and the real processes agree.
func (f *fleet) awaitPools(want string) {
	f.Helper()
	f.await(want, func() string {
		var counts []string
		for _, p := range f.pools().Pools {
			alive := len(f.processes(runnerCommand + p.Name + " "))
			if p.Starting+p.Stopping > 0 || p.Running != alive || p.Busy != min(p.Demand, p.Running) {
				return fmt.Sprintf("%d processes for %+v", alive, p)
			}
			counts = append(counts, fmt.Sprint(p.Running))
		}
		return strings.Join(counts, "/")
	})
}

func (f *fleet) awaitPoolStatus(words ...string) {
	f.Helper()
	harness.AwaitText(f, func() string { return f.tacit("pool", "status") }, words...)
}

// holdCap fails the test if more than limit runners ever exist at once.
func (f *fleet) holdCap(limit int) {
	done := make(chan struct{})
	f.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; f.Context().Err() == nil; time.Sleep(25 * time.Millisecond) {
			// A scan is no instant, so count those that are there before and after
			// one. A runner that forks has a twin for a moment, so count each once.
			before, lines := f.processes(runnerCommand), map[string]bool{}
			if len(before) <= limit {
				continue
			}
			for pid, line := range f.processes(runnerCommand) {
				if before[pid] == line {
					lines[line] = true
				}
			}
			if len(lines) > limit {
				f.Errorf("%d runners exist under a cap of %d", len(lines), limit)
				return
			}
		}
	}()
}

func (f *fleet) reload(config string) {
	f.write("tacit.hcl", config)
	f.server.Signal(syscall.SIGHUP)
}

// queue keeps a pool's demand at a number of jobs that run until they are ended.
type queue struct {
	*fleet

	team string
	jobs []string
	made int
}

func (q *queue) demand(n int) {
	for len(q.jobs) < n {
		q.made++
		q.jobs = append(q.jobs, fmt.Sprint(q.team, q.made))
		q.submit(batch(q.jobs[len(q.jobs)-1], fmt.Sprintf("runner { target_labels = { team = %q } }", q.team), task("t", forever)))
	}
	for len(q.jobs) > n {
		q.stop(q.jobs[len(q.jobs)-1])
		q.jobs = q.jobs[:len(q.jobs)-1]
	}
}

// finish ends n running jobs, and queues as many new ones.
func (q *queue) finish(n int) {
	total := len(q.jobs)
	q.jobs = slices.DeleteFunc(q.jobs, func(job string) bool {
		if n == 0 || len(q.allocations(job)) == 0 {
			return false
		}
		n--
		q.awaitJob(job, "running") // and so was never killed
		q.stop(job)
		return true
	})
	q.demand(total)
}

func TestTwentyRunnersAreLentAndTakenBack(t *testing.T) {
	config := longLease + strings.ReplaceAll(fixture(t, "server.hcl"), "  owner", "  idle_timeout = \"1h\"\n  owner")
	f := start(t, config)
	f.holdCap(20)
	a, b := &queue{fleet: f, team: "release"}, &queue{fleet: f, team: "batch"}
	f.awaitPools("1/0")

	b.demand(30)
	f.awaitPools("1/19")
	harness.AwaitText(f, func() string { return fmt.Sprintf("%+v", f.pools().Pools[1]) }, "Demand:30 Target:19", "Borrowed:9", "at its cap of 20")

	a.demand(5)
	f.awaitPoolStatus("giving up 4 of its runners", "waiting for other runners")
	f.awaitPools("1/19")
	b.finish(4)
	f.awaitPools("5/15")

	a.demand(10)
	f.awaitPoolStatus("giving up 5 of its runners")
	b.finish(5)
	f.awaitPools("10/10")

	a.demand(25)
	f.awaitPoolStatus("at its max of 10")
	f.awaitPools("10/10")

	f.reload(strings.Replace(config, "max_runners = 20", "max_runners = 12", 1))
	f.awaitPoolStatus("giving up 8 of its runners")
	f.awaitPools("10/10")
	b.finish(8)
	f.awaitPools("10/2")
	f.reload(strings.NewReplacer("max_runners = 20", "max_runners = 12", "max      = 20", "max = 20\nmin = 12").Replace(config))
	harness.AwaitText(f, f.server.Log, "add up to 13")
	f.awaitPools("10/2")

	f.reload(config)
	a.demand(0)
	f.awaitPools("1/19")
	for _, job := range b.jobs {
		if allocs := f.allocations(job); len(allocs) > 1 || len(allocs) == 1 && allocs[0].DesiredStatus != "run" {
			t.Errorf("job %s was interrupted", job)
		}
	}
}

func TestWorkAtAFullPoolIsRemembered(t *testing.T) {
	f := start(t, longLease+"provider \"local\" {}\n"+pool("release", "local", "max = 3", `idle_timeout = "0s"`, `labels = { team = "release" }`))
	f.holdCap(3)
	f.submit(batch("five", "count = 5", inPool("release"), task("t", until("go"))))
	f.awaitJob("five", "running running running")
	f.awaitPoolStatus("at its max of 3")
	f.write("go", "")
	f.awaitJob("five", "complete complete complete complete complete")
	f.awaitPools("0")

	f.submit(fixture(t, "build.nomad.hcl"))
	f.awaitJob("build", "complete complete complete complete complete")
	f.awaitPools("0")
	harness.AwaitText(f, func() string { return f.tacit("alloc", "logs", "-job", "build") }, "on release-") // the runner is gone by now

	typo := harness.WriteFile(t, "typo.hcl", batch("typo", inPool("relaese"), task("t", "true")))
	harness.AwaitText(f, func() string { return f.tacit("job", "run", typo) }, `no pool "relaese"`, "release")
}

func TestChoiceAmongMatchingPools(t *testing.T) {
	for balancer, want := range map[string]string{"pack": "3/1", "round-robin": "2/2"} {
		t.Run(balancer, func(t *testing.T) {
			const labels = `labels = { team = "ci" }`
			f := start(t, longLease+fmt.Sprintf("pools { balancer = %q }\n", balancer)+
				"provider \"local\" { max_runners = 3 }\nprovider \"cloud\" { command = [\"tacit\", \"provider\", \"local\"] }\n"+
				pool("local", "local", labels, "max = 5", "priority = 10")+pool("cloud", "cloud", labels, "max = 5", "priority = 1"))
			(&queue{fleet: f, team: "ci"}).demand(4)
			f.awaitProcesses("sleep 600 ", 4)
			f.awaitPools(want)
		})
	}
}

func TestCapHoldsAcrossKillsOfTheServer(t *testing.T) {
	const churn = `idle_timeout = "0s"`
	f := start(t, longLease+"provider \"local\" {\nmax_runners = 4\ntimeout = \"5s\"\n}\n"+
		pool("a", "local", "max = 3", "priority = 1", churn)+pool("b", "local", "max = 4", churn))
	f.holdCap(4)
	random := rand.New(rand.NewPCG(1, 1))
	const jobs = 10
	for i := range jobs {
		f.submit(batch(fmt.Sprint("j", i), "count = 3", inPool([]string{"a", "b"}[i%2]), task("t", "echo $NOMAD_ALLOC_NAME >> $WORK/runs")))
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		f.server.Kill()
		f.server.Restart(t)
	}
	for i := range jobs {
		f.awaitJob(fmt.Sprint("j", i), "complete complete complete")
	}
	f.awaitPools("0/0")
	if runs := strings.Fields(f.read("runs")); len(runs) != 3*jobs {
		t.Errorf("%d allocations ran %d times: %v", 3*jobs, len(runs), runs)
	}
}

func TestChangedPoolReplacesItsRunnersAsTheyFinish(t *testing.T) {
	config := func(version string) string {
		return longLease + "provider \"local\" { list_interval = \"200ms\" }\n" +
			pool("p", "local", "min = 2", "max = 2", fmt.Sprintf("labels = { version = %q }", version))
	}
	f := start(t, config("old"))
	f.holdCap(2)
	f.submit(batch("busy", task("t", until("go"))))
	f.awaitJob("busy", "running")
	f.reload(config("new"))
	f.awaitProcesses("version=new", 1)
	f.write("go", "")
	f.awaitJob("busy", "complete")
	f.awaitProcesses("version=new", 2)

	f.reload(longLease)
	f.awaitProcesses(runnerCommand, 0)
}

func TestPoolsIgnoreWorkThatTheyCouldNeverRun(t *testing.T) {
	f := start(t, longLease+"provider \"local\" {}\n"+pool("p", "local", "max = 2", `idle_timeout = "0s"`)+
		pool("private", "local", "max = 2", `namespaces = ["other"]`))
	f.submit(batch("label", wantsProd, task("t", "true")))
	f.submit(batch("artifact", task("t", "true", `artifact { source = "http://127.0.0.1/a" }`)))
	f.submit(batch("huge", task("t", "true", "resources { memory = 100000000 }")))
	f.submit(strings.Replace(batch("trio", "count = 3", task("t", "true")), "group", "parallel {}\ngroup", 1))
	f.submit(batch("fine", task("t", "true")))
	f.awaitJob("fine", "complete")
	f.awaitPools("0/0")
	if status := f.pools(); status.Pools[0].Demand+status.Pools[1].Demand != 0 {
		t.Errorf("the pools are %+v", status)
	}
}

// wrapper returns a provider block whose script can stand between the server
// and the local provider.
func wrapper(t *testing.T, script, settings string) string {
	return fmt.Sprintf("provider \"odd\" {\ncommand = [\"sh\", \"-c\", %q, %q]\n%s\n}\n",
		script+"\nexec $0 provider local $1", harness.TacitBinary(t), settings)
}

func TestFailedAndSlowCreationBacksOff(t *testing.T) {
	f := start(t, longLease+wrapper(t, `[ $1 = create ] && echo try >> $WORK/tries && case $(cat $WORK/mode) in
		slow) sleep 601 ;; well) ;; *) echo out of quota: $(cat) >&2; exit 1 ;; esac`, `timeout = "3s"`)+pool("p", "odd", "max = 3"))
	began := time.Now()
	f.submit(batch("three", "count = 3", task("t", forever)))
	f.awaitPoolStatus("backing off", "out of quota", "[token]")
	f.write("mode", "slow")
	f.awaitPoolStatus("create gave no answer within 3s")
	if tries := len(strings.Fields(f.read("tries"))); tries > 3+int(time.Since(began).Seconds()) {
		t.Errorf("%d tries in %s", tries, time.Since(began))
	}
	f.write("mode", "well")
	f.awaitJob("three", "running running running")
	f.awaitProcesses("sleep 601", 0)
}

func TestRunnerThatNeverRegistersIsDeleted(t *testing.T) {
	f := start(t, longLease+wrapper(t, `[ $1 = list ] || { echo $1 >> $WORK/calls; exit; }`, `boot_timeout = "200ms"`)+pool("p", "odd", "min = 1", "max = 1"))
	harness.AwaitText(f, func() string { return f.read("calls") }, "create delete create")
	f.awaitPoolStatus("backing off", "register")
}

func TestLeakedRunnersCountUntilTheyAreRemoved(t *testing.T) {
	f := start(t, longLease+wrapper(t, `[ -e $WORK/removed ] || case $1 in
		list) echo '["stray"]'; exit ;;
		delete) [ -e $WORK/may ] || { echo locked >&2; exit 1; }; grep -o stray > $WORK/removed; exit ;; esac`, "max_runners = 2")+
		pool("p", "odd", "min = 2", "max = 2"))
	f.awaitPoolStatus("locked", "waiting for other runners")
	f.awaitPools("1")
	f.write("may", "")
	f.awaitFile("removed", "stray")
	f.awaitPools("2")
}

func TestRunnerThatDiesIsReplaced(t *testing.T) {
	f := start(t, shortLease+"provider \"local\" {}\n"+pool("p", "local", "max = 1"))
	f.submit(batch("long", task("t", forever)))
	f.awaitJob("long", "running")
	f.kill(runnerCommand)
	f.awaitJob("long", "lost running")
	f.awaitPools("1")
}

func TestShellScriptCanBeAProvider(t *testing.T) {
	f := start(t, longLease+wrapper(t, `field() { echo "$request" | sed "s/.*\"$1\":\"\([^\"]*\)\".*/\1/"; }
		request=$(cat)
		case $1 in
		create) $0 agent -address $(field ServerURL) -node-id $(field ID) -data-dir $(field Dir) -driver raw_exec -label tacit.pool=p & ;;
		list) echo [] ;;
		esac; exit`, "")+pool("p", "odd", "max = 1", `labels = { env = "prod" }`))
	for _, name := range []string{"first", "second"} {
		f.submit(batch(name, wantsProd, task("t", "true")))
		f.awaitJob(name, "complete")
		f.server.Restart(t)
	}
	f.awaitPools("1")
}

func TestPinnedClusterRunsOnOnePool(t *testing.T) {
	on := func(host, size string) string {
		return pool(host, "local", size, fmt.Sprintf(`labels = { host = %q, "class.tap" = "true" }`, host))
	}
	f := start(t, longLease+"provider \"local\" {}\n"+on("h0", "max = 1")+on("h1", "max = 2")+on("h2", "max = 2"))
	f.submit(fixture(t, "pair.nomad.hcl"))
	f.awaitJob("pair", "complete complete")
	f.awaitPools("0/2/0")
}

func TestRestoredSnapshotLeavesNoRunnerUncounted(t *testing.T) {
	f := start(t, longLease+"provider \"local\" { max_runners = 2 }\n"+pool("p", "local", "min = 1", "max = 5"))
	f.holdCap(2)
	f.awaitPools("1")
	f.tacit("operator", "snapshot", "save", f.path("snapshot"))
	f.submit(batch("before", "count = 3", task("t", forever)))
	f.awaitJob("before", "running running")

	f.tacit("operator", "snapshot", "restore", f.path("snapshot"))
	f.awaitProcesses("sleep 600 ", 0)
	f.submit(batch("after", "count = 3", task("t", forever)))
	f.awaitProcesses("sleep 600 ", 2)
	f.awaitPools("2")
}

func TestServerThatKeepsNothingTakesItsRunnersWithIt(t *testing.T) {
	t.Parallel()
	f := &fleet{T: t, dir: t.TempDir()}
	t.Cleanup(f.leaveNothing)
	f.write("tacit.hcl", "provider \"local\" {}\n"+pool("p", "local", "min = 3", "max = 3"))
	f.server = harness.StartServer(t, append(f.env(), "TMPDIR="+f.dir), "-config", f.path("tacit.hcl"))
	harness.AwaitText(f, f.server.Log, "creating runner")
	f.server.Stop()
	f.awaitProcesses("", 0)
}
