//go:build e2e

package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// puzzle is a small random cluster and fleet.
type puzzle struct {
	nodes    nodes
	pin      string
	distinct string // "", "job", "group" or "rack"
	members  []puzzleMember
}

type puzzleMember struct {
	group  string
	class  string
	memory int
}

func newPuzzle(rng *rand.Rand) (puzzle, *spec.Job) {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	p := puzzle{pin: pick("", "", "host", "region", "host region"), distinct: pick("", "", "", "job", "group", "rack")}
	for i := range 1 + rng.IntN(6) {
		p.nodes = append(p.nodes, newNode(fmt.Sprint("n", i), pick("host=a", "host=a", "host=b", "z"), pick("region=e", "region=e", "region=w", "z"),
			pick("x", "x", "z"), pick("y", "y", "z"), pick("rack=1", "rack=2", "rack=3"), pick(oneHostOnly, "z", "z", "z", "z"), "tacit.slots="+pick("1", "1", "2", "9")))
	}
	var list groups
	heavy := rng.IntN(2)
	for i := range 1 + rng.IntN(3) {
		m := puzzleMember{fmt.Sprint("g", i), pick("x", "y", "-x", "-none", "-none"), 64 + heavy*rng.IntN(7)<<10}
		g := withMemory(newGroup(m.group, 1+rng.IntN(2), m.class), m.memory)
		if p.distinct == "group" {
			g.Constrain(&nomad.Constraint{Operand: "distinct_hosts"})
		}
		list, p.members = append(list, g), append(p.members, slices.Repeat([]puzzleMember{m}, *g.Count)...)
	}
	job := parallel("j", p.pin, list...)
	switch p.distinct {
	case "job":
		job.Constrain(&nomad.Constraint{Operand: "distinct_hosts"})
	case "rack":
		job.Constrain(nomad.NewConstraint("${meta.rack}", "distinct_property", "2"))
	}
	return p, job
}

// allows judges the first members' nodes straight from the rules.
func (p puzzle) allows(on nodes) bool {
	pins := strings.Fields(p.pin)
	if slices.ContainsFunc(on, func(n *spec.Node) bool { return n.Meta[spec.MetaOneHostOnly] != "" }) {
		pins = append(pins, "host")
	}
	count := map[string]int{}
	over := func(key string, add, limit int) bool { count[key] += add; return count[key] > limit }
	for i, n := range on {
		m := p.members[i]
		class, negative := strings.CutPrefix(m.class, "-")
		if (n.Meta["class."+class] == "") != negative ||
			over("slots"+n.ID, 1, int(n.Meta[spec.MetaSlots][0]-'0')) || over("memory"+n.ID, m.memory, 10<<10) ||
			p.distinct == "job" && over(n.ID, 1, 1) || p.distinct == "group" && over(n.ID+m.group, 1, 1) ||
			p.distinct == "rack" && over(n.Meta["rack"], 1, 2) {
			return false
		}
		for _, key := range pins {
			ownHost := key == "host" && n == on[0]
			if !ownHost && (n.Meta[key] == "" || n.Meta[key] != on[0].Meta[key]) {
				return false
			}
		}
	}
	return true
}

func (p puzzle) solvable(on nodes) bool {
	return p.allows(on) && (len(on) == len(p.members) ||
		slices.ContainsFunc(p.nodes, func(n *spec.Node) bool { return p.solvable(append(on, n)) }))
}

func TestClusterSearchAgreesWithExhaustiveSearch(t *testing.T) {
	const cases = 5000
	solved := 0
	for seed := range uint64(cases) {
		p, job := newPuzzle(rand.New(rand.NewPCG(seed, 7)))
		w := newWorld(t, Settings{}, p.nodes...)
		placed := w.submit(job).Place
		slices.SortFunc(placed, func(a, b Placement) int { return strings.Compare(a.Group, b.Group) })
		var on nodes
		for _, placement := range placed {
			on = append(on, p.nodes[placement.Claim.NodeID[1]-'0'])
		}
		view := w.Index().View()
		never := NeverFits(view, w.jobs["j"].job, nil)
		view.Close()
		want := 0
		if p.solvable(nil) {
			want = len(p.members)
			solved++
		}
		if len(on) != want || !p.allows(on) || (never == "") != (want > 0) {
			t.Fatalf("seed %d: placed %q, want %d members; NeverFits = %q", seed, w.where("j"), want, never)
		}
	}
	if solved < cases/5 || solved > cases*4/5 {
		t.Errorf("%d of %d puzzles have a solution, which tests one side too little", solved, cases)
	}
}
