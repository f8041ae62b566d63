package placement

import (
	"slices"
	"strconv"
	"sync"

	"github.com/bits-and-blooms/bitset"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// group is a task group while it is planned.
type group struct {
	spec.Group
	needs    *feasible.Needs
	eligible *bitset.BitSet
	demand   demand
	digest   func() string
	member   bool // of the parallel cluster

	chain, limits []strategy
	distinct      []distinct
	affinities    []affinity
	spreads       []*spread
	tallies       []*tally     // those that its allocations count in
	onNode        map[uint]int // its allocations

	vacancies []vacancy
	running   []*Alloc      // what stays and has not ended
	ended     []*Alloc      // what stays and will not run again
	deferred  bool          // failed work is not yet due
	failedOn  bitset.BitSet // where the work that is now rescheduled failed
	served    bitset.BitSet // where a system job needs nothing more
	placed    bitset.BitSet // where this plan adds to it
	watch     []string      // nodes on which any change concerns it
	result    GroupPlan
}

// tally counts allocations by their node's value for a target.
type tally struct {
	target string
	counts map[string]int
}

// distinct is a distinct_hosts or distinct_property constraint.
type distinct struct {
	operand string
	limit   int
	jobWide bool
	*tally
}

const targetNodeID = "${node.unique.id}"

// newGroup prepares a group. jobWide holds the tallies that all groups share.
func (p *planner) newGroup(sg spec.Group, implicit []spec.Constraint, jobWide map[string]*tally) *group {
	runner, _, _ := p.job.Runner(sg) // admission has refused a malformed one
	g := &group{
		Group: sg, needs: feasible.NeedsOf(p.job, sg, implicit), demand: demandOf(p.job, sg),
		digest: sync.OnceValue(func() string { return digest(p.job, sg) }),
		chain:  p.fleet.settings.chain(runner.Strategy, inputs{spec.Value(p.job.Namespace), runner.Inputs}), onNode: map[uint]int{},
	}
	g.limits = limitsOf(g.chain)
	g.eligible = p.view.Feasible(g.needs)
	g.result.Decision = spec.Decision{Group: g.Name, Nodes: p.view.Len(), Feasible: int(g.eligible.Count()), Checks: p.view.Checks(g.needs)}
	p.confine(g.eligible)
	own := map[string]*tally{}
	for _, c := range g.result.Decision.Checks {
		if c.Group == "" {
			g.addDistinct(c.Constraint, jobWide)
		} else {
			g.addDistinct(c.Constraint, own)
		}
	}
	p.addPreferences(g, own)
	return g
}

func (g *group) count() int { return spec.Value(g.Count) }

func (p *planner) eligible(needs *feasible.Needs) *bitset.BitSet {
	return p.confine(p.view.Feasible(needs))
}

// confine removes the nodes that the request does not allow.
func (p *planner) confine(nodes *bitset.BitSet) *bitset.BitSet {
	if p.allowed != nil {
		nodes.InPlaceIntersection(p.allowed)
	}
	return nodes
}

func (g *group) addDistinct(c spec.Constraint, scope map[string]*tally) {
	switch c.Operand {
	case nomad.ConstraintDistinctHosts:
		if on, err := strconv.ParseBool(c.RTarget); on || err != nil {
			g.distinct = append(g.distinct, distinct{c.Operand, 1, c.Group == "", g.tallyOf(targetNodeID, scope)})
		}
	case nomad.ConstraintDistinctProperty:
		limit, _ := strconv.Atoi(c.RTarget)
		g.distinct = append(g.distinct, distinct{c.Operand, max(limit, 1), c.Group == "", g.tallyOf(c.LTarget, scope)})
	}
}

func (g *group) tallyOf(target string, scope map[string]*tally) *tally {
	if scope[target] == nil {
		scope[target] = &tally{target, map[string]int{}}
	}
	if !slices.Contains(g.tallies, scope[target]) {
		g.tallies = append(g.tallies, scope[target])
	}
	return scope[target]
}

// tally counts one of the group's allocations on a node, or with -1 forgets it.
func (g *group) tally(view feasible.View, pos uint, times int) {
	g.onNode[pos] += times
	for _, t := range g.tallies {
		if value, ok := view.Lookup(pos, t.target); ok {
			t.counts[value] += times
		}
	}
}

// allowance returns how many more of the group's allocations its distinct
// constraints allow on a node, and the one that allows the fewest.
func (g *group) allowance(view feasible.View, pos uint) (n int64, operand string) {
	n = feasible.Unlimited
	for _, d := range g.distinct {
		value, _ := view.Lookup(pos, d.target)
		if left := int64(max(d.limit-d.counts[value], 0)); left < n {
			n, operand = left, d.operand
		}
	}
	return n, operand
}

// excess names the constraint that one more allocation on a node would break.
func (g *group) excess(view feasible.View, pos uint) string {
	if n, operand := g.allowance(view, pos); n == 0 {
		return operand
	}
	return ""
}

// obstacle names what keeps one more of a group's allocations off an eligible
// node, or is "".
func (r *room) obstacle(g *group, pos uint) string {
	if operand := g.excess(r.view, pos); operand != "" {
		return operand
	}
	return r.lacks(&g.demand, g.limits, pos)
}

// take claims room for an allocation on a node without an obstacle.
func (r *room) take(g *group, pos uint) Claim {
	c, _ := r.claim(&g.demand, pos)
	r.claims++
	r.add(pos, c, 1).turn = r.fleet.turn + r.claims
	g.tally(r.view, pos, 1)
	return c
}

// giveBack undoes take, given the node's turn before it.
func (r *room) giveBack(g *group, pos uint, c Claim, turn uint64) {
	r.add(pos, c, -1).turn = turn
	g.tally(r.view, pos, -1)
}
