//go:build e2e

package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Under any run of submissions, changes, endings and node changes, no node is
// overfilled, waking by Fits misses nothing, and nothing is left behind.
func TestChurnKeepsTheFleetSound(t *testing.T) {
	for seed := range uint64(60) {
		w := newWorld(t, Settings{})
		w.rand = rand.New(rand.NewPCG(seed, 3))
		docs := map[string]*spec.Node{}
		for step := range 40 {
			w.stir(docs)
			if fault := w.fault(docs); fault != "" {
				t.Fatalf("seed %d, step %d: %s", seed, step, fault)
			}
		}
		for id := range docs {
			w.DeleteNode(id)
		}
		for _, r := range w.queue {
			r.job.Stop = new(true)
			w.evaluate(*r.job.ID)
		}
		if len(w.nodes)+len(w.holds) > 0 {
			t.Fatalf("seed %d: an empty fleet remembers %d nodes and %d holds", seed, len(w.nodes), len(w.holds))
		}
	}
}

func (w *world) pick(options ...string) string { return options[w.rand.IntN(len(options))] }

// stir makes one change, and plans what a server would plan after it.
func (w *world) stir(docs map[string]*spec.Node) {
	w.now = w.now.Add(time.Second)
	node, job := fmt.Sprint("n", w.rand.IntN(5)), fmt.Sprint("j", w.rand.IntN(8))
	switch r := w.jobs[job]; w.pick("node", "node", "remove", "job", "job", "job", "end", "end", "end") {
	case "node":
		docs[node] = newNode(node, w.pick("x", "y"), w.pick("host=a", "host=b"), "tacit.slots="+w.pick("1", "2", "4"))
		if w.nodes[node] != nil && w.nodes[node].slots > 0 { // a node that shrinks keeps its work
			docs[node].Meta[spec.MetaSlots] = fmt.Sprint(w.nodes[node].slots)
		}
		w.PutNode(docs[node])
	case "remove":
		delete(docs, node)
		w.DeleteNode(node)
		for _, r := range w.queue {
			if slices.ContainsFunc(r.allocs, func(a Alloc) bool { return a.Claim.NodeID == node }) {
				w.evaluate(*r.job.ID)
			}
		}
	case "job":
		w.submit(w.someJob(job))
	case "end":
		if r != nil && isBatch(r.job) {
			if i := slices.IndexFunc(r.allocs, func(a Alloc) bool { return a.live() }); i >= 0 {
				w.end(job, r.allocs[i].Group, w.pick("complete", "lost"))
				w.evaluate(job)
			}
		}
	}
	for range 4 { // a plan may free room in its turn
		for i := range 5 {
			w.changed(fmt.Sprint("n", i))
		}
	}
}

func (w *world) someJob(id string) *spec.Job {
	kind := []string{"batch", "batch", "service", "system"}[id[1]%4]
	job := newJob(id, kind)
	for i := range 1 + w.rand.IntN(2) {
		g := withMemory(newGroup(fmt.Sprint("g", i), 1+w.rand.IntN(2), w.pick("x", "-x", "-none", "-none")), (1+w.rand.IntN(6))<<10)
		switch w.pick("port", "distinct", "", "") {
		case "port":
			g.Networks = []*nomad.NetworkResource{{ReservedPorts: []nomad.Port{{Label: "p", Value: 80}}}}
		case "distinct":
			g.Constrain(&nomad.Constraint{Operand: "distinct_hosts"})
		}
		job.AddTaskGroup(g)
	}
	if kind != "system" && w.rand.IntN(3) == 0 {
		withBlock(job, spec.MetaParallel, spec.Parallel{Pin: []string{"host"}[:w.rand.IntN(2)]})
	}
	return job
}

func (w *world) fault(docs map[string]*spec.Node) string {
	used := map[string]*usage{}
	for id := range docs {
		used[id] = new(usage)
	}
	for _, r := range w.queue {
		for _, a := range r.allocs {
			if a.live() {
				used[a.Claim.NodeID].add(a.Claim, 1)
			}
		}
		if plan := w.Plan(w.request(*r.job.ID)); len(plan.Place) > 0 {
			return fmt.Sprintf("job %s was not woken, and fits on %v", *r.job.ID, perNode(plan))
		}
	}
	for id, u := range used {
		if n := w.nodes[id]; u.MemoryMB > 10<<10 || u.allocs > n.slots || u.taken[exclusive{network: "default", port: 80}] > 1 || u.Resources != n.used.Resources {
			return fmt.Sprintf("node %s has %+v, and the fleet counts %+v", id, *u, n.used)
		}
	}
	return ""
}
