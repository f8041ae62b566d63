//go:build e2e

package crash

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// job returns a service of two allocations, which each revision replaces.
func job(id string, revision int) *nomad.Job {
	task := nomad.NewTask("t", "raw_exec").SetConfig("command", "/bin/true")
	task.Env = map[string]string{"SITE": fmt.Sprint("authored-", revision)}
	j := nomad.NewServiceJob(id, id, "global", 50).AddTaskGroup(nomad.NewTaskGroup("g", 2).AddTask(task))
	return j.SetMeta("revision", strconv.Itoa(revision))
}

func site(j *nomad.Job) string { return j.TaskGroups[0].Tasks[0].Env["SITE"] }

const slots = 5

func putNode(client *nomad.Client, id string) error {
	node := nomad.Node{Attributes: map[string]string{"driver.raw_exec": "1"}, Meta: map[string]string{"tacit.slots": strconv.Itoa(slots)}}
	_, err := client.Raw().Write("/v1/tacit/node/"+id, node, nil, nil)
	return err
}

// siteChange gives each revision of a job a value of its own, in place of its author's.
const siteChange = `change "site" {
  when = task.driver == "raw_exec"
  set  = { "task.env.SITE" = "changed-${job.meta.revision}" }
}
`

// writer makes writes in turn, and remembers those that were acknowledged. It has
// few jobs, so that the last of many kills costs no more than the first.
type writer struct {
	name         string
	random       *rand.Rand
	acknowledged int

	sent      int
	revisions [10]int // of each of its jobs; 0 for none
	inDoubt   struct{ job, revision int }
}

func (w *writer) id(job int) string { return fmt.Sprint(w.name, "-", job) }

func (w *writer) write(client *nomad.Client) (err error) {
	w.sent++
	switch i, kind := w.random.IntN(len(w.revisions)), w.random.IntN(6); {
	case kind == 0:
		node := fmt.Sprint("n", w.random.IntN(6))
		if _, _, err = client.Nodes().Purge(node, nil); err == nil || strings.Contains(err.Error(), "not found") {
			err = putNode(client, node)
		}
	case kind == 1 && w.revisions[i] > 0:
		w.inDoubt.job, w.inDoubt.revision = i, 0
		_, _, err = client.Jobs().Deregister(w.id(i), true, nil)
	default:
		w.inDoubt.job, w.inDoubt.revision = i, w.sent
		_, _, err = client.Jobs().Register(job(w.id(i), w.sent), nil)
	}
	if err == nil {
		w.revisions[w.inDoubt.job] = w.inDoubt.revision
		w.acknowledged++
	}
	return err
}

// check wants each job as it was acknowledged, and as its author wrote it. Only the
// write that the kill cut short may have gone either way.
func (w *writer) check(client *nomad.Client) error {
	for i, want := range w.revisions {
		revision := 0
		if read, _, err := client.Jobs().Info(w.id(i), nil); err == nil {
			revision, _ = strconv.Atoi(read.Meta["revision"])
			if site(read) != site(job(w.id(i), revision)) {
				return fmt.Errorf("revision %d of %s reads with the site %q", revision, w.id(i), site(read))
			}
		} else if !strings.Contains(err.Error(), "not found") {
			return err
		}
		if i == w.inDoubt.job && revision == w.inDoubt.revision {
			w.revisions[i] = revision
		} else if revision != want {
			return fmt.Errorf("%s has revision %d, but %d was acknowledged", w.id(i), revision, want)
		}
	}
	w.inDoubt.revision = w.revisions[w.inDoubt.job]
	return nil
}

// The server is killed 50 times, unless TACIT_TEST_KILLS gives the number.
func TestKillsLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	kills, _ := strconv.Atoi(os.Getenv("TACIT_TEST_KILLS"))
	kills = cmp.Or(kills, 50)
	dir := t.TempDir()
	runners := watchRunners(t, dir)
	server := harness.StartServer(t, nil, "-data-dir", dir, "-config", harness.WriteFile(t, "tacit.hcl", siteChange+rivalPools))
	client := server.Client(t)
	var writers []*writer
	for i := range uint64(4) {
		harness.Must(t, putNode(client, fmt.Sprint("n", i)))
		writers = append(writers, &writer{name: fmt.Sprint("w", i), random: rand.New(rand.NewPCG(i, 0))})
	}
	random := rand.New(rand.NewPCG(0, 1))
	for kill := range kills {
		if kill%10 == 0 { // most servers are killed too young to call their provider
			runners.moveDemand(t, server, client, kill/10)
		}
		killAmidWrites(t, server, client, writers, random)
		err := checkNoneForgotten(server)
		server.Restart(t)
		for _, w := range writers {
			err = errors.Join(err, w.check(client))
		}
		if err := errors.Join(err, checkAllocations(client)); err != nil || t.Failed() {
			t.Fatalf("after kill %d: %v", kill, err)
		}
	}
	harness.Eventually(t, func() error { return checkSettled(client) })
	runners.checkAllComeAndGo(t, server, client)

	acknowledged := 0
	for _, w := range writers {
		acknowledged += w.acknowledged
	}
	t.Logf("%d kills, %d acknowledged writes, %d runners", kills, acknowledged, runners.stop())
}

// killAmidWrites waits for some replies, and then a while, to land anywhere in a commit.
func killAmidWrites(t *testing.T, server *harness.Server, client *nomad.Client, writers []*writer, random *rand.Rand) {
	var running sync.WaitGroup
	var killed atomic.Bool
	var awaited atomic.Int32
	awaited.Store(1 + random.Int32N(16))
	underWay := make(chan struct{}, 1+len(writers))
	for _, w := range writers {
		running.Go(func() {
			for err := error(nil); err == nil; {
				if err = w.write(client); err != nil && !killed.Load() {
					t.Errorf("a write failed before the kill: %v", err)
				}
				if awaited.Add(-1) == 0 || err != nil {
					underWay <- struct{}{}
				}
			}
		})
	}
	<-underWay
	time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
	killed.Store(true)
	server.Kill()
	running.Wait()
}

func liveAllocations(client *nomad.Client) ([]*nomad.AllocationListStub, error) {
	allocs, _, err := client.Allocations().List(&nomad.QueryOptions{Filter: `ClientStatus == "pending"`})
	return allocs, err
}

func checkAllocations(client *nomad.Client) error {
	allocs, err := liveAllocations(client)
	names, used := map[string]int{}, map[string]int{}
	for _, a := range allocs {
		if names[a.Name]++; names[a.Name] > 1 {
			err = errors.Join(err, fmt.Errorf("%s is doubled", a.Name))
		}
		if used[a.NodeID]++; used[a.NodeID] > slots {
			err = errors.Join(err, fmt.Errorf("%s is over its cap", a.NodeID))
		}
		err = errors.Join(err, checkChanged(client, a.ID))
	}
	return err
}

// checkChanged wants an allocation to have the change that was made to its own revision.
func checkChanged(client *nomad.Client, id string) error {
	var a spec.Allocation
	if _, err := client.Raw().Query("/v1/allocation/"+id, &a, nil); err != nil {
		return err
	}
	revision := a.Job.Meta["revision"]
	if len(a.ImplicitChanges) != 1 || string(a.ImplicitChanges[0].Value) != `"changed-`+revision+`"` || site(a.Job) != "authored-"+revision {
		return fmt.Errorf("%s has revision %s, the site %q and the changes %s", a.Name, revision, site(a.Job), a.ImplicitChanges)
	}
	return nil
}

// checkSettled finds room that a crash has leaked.
func checkSettled(client *nomad.Client) error {
	allocs, err := liveAllocations(client)
	nodes, _, nodesErr := client.Nodes().List(&nomad.QueryOptions{Filter: `ID matches "^n[0-9]$"`})
	jobs, _, jobsErr := client.Jobs().List(nil)
	if len(allocs) != min(slots*len(nodes), 2*len(jobs)) {
		err = fmt.Errorf("%d jobs have %d allocations on %d nodes", len(jobs), len(allocs), len(nodes))
	}
	return errors.Join(err, nodesErr, jobsErr)
}

func TestOneOfRacingWritersWins(t *testing.T) {
	t.Parallel()
	jobs := harness.StartServer(t, nil).Client(t).Jobs()
	var index uint64
	for round := range 5 {
		var racing sync.WaitGroup
		winners := make(chan int, 16)
		for i := range cap(winners) {
			racing.Go(func() {
				if _, _, err := jobs.EnforceRegister(job("web", 100*round+i), index, nil); err == nil {
					winners <- 100*round + i
				} else if !strings.Contains(err.Error(), nomad.RegisterEnforceIndexErrPrefix) {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		stored, _, err := jobs.Info("web", nil)
		if err != nil || len(winners) != 1 {
			t.Fatalf("round %d has %d winners: %v", round, len(winners), err)
		}
		if winner := strconv.Itoa(<-winners); stored.Meta["revision"] != winner || int(*stored.Version) != round {
			t.Fatalf("%s won round %d, but version %d has %v", winner, round, *stored.Version, stored.Meta)
		}
		index = *stored.JobModifyIndex
	}
}
