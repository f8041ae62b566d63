package placement

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// affinity draws work to some nodes or, with a negative weight, away from them.
// The sizes of a group's weights add up to 1.
type affinity struct {
	nodes  *bitset.BitSet
	weight float64
}

// spread shares a group's allocations out over the values of a target.
type spread struct {
	*tally
	weight float64
	total  float64            // allocations to share out
	shares map[string]float64 // of the total, for the values that have a target
	rest   float64            // the share of all other values together

	// From a survey of the eligible nodes.
	values int  // without a target
	own    bool // no two nodes share a value
}

func (p *planner) addPreferences(g *group, tallies map[string]*tally) {
	affinities := slices.Concat(p.job.Affinities, g.Affinities)
	for t := range g.WrittenTasks() {
		affinities = append(affinities, t.Affinities...)
	}
	var sum float64
	for _, a := range affinities {
		sum += math.Abs(float64(spec.Value(a.Weight)))
	}
	for _, a := range affinities {
		nodes := p.view.Passing(spec.Constraint{LTarget: a.LTarget, Operand: a.Operand, RTarget: a.RTarget})
		g.affinities = append(g.affinities, affinity{nodes, float64(spec.Value(a.Weight)) / max(sum, 1)})
	}

	spreads := slices.Concat(p.job.Spreads, g.Spreads)
	sum = 0
	for _, s := range spreads {
		sum += float64(spec.Value(s.Weight))
	}
	for _, s := range spreads {
		next := &spread{
			tally: g.tallyOf(s.Attribute, tallies), weight: float64(spec.Value(s.Weight)) / max(sum, 1),
			total: float64(g.count()), shares: map[string]float64{},
		}
		percent := 100
		for _, target := range s.SpreadTarget {
			if target.Value != "*" {
				next.shares[target.Value] = float64(target.Percent) / 100
				percent -= int(target.Percent)
			}
		}
		next.rest = float64(max(percent, 0)) / 100
		g.spreads = append(g.spreads, next)
	}
}

// affinityFor scores a node from -1 to 1.
func (g *group) affinityFor(pos uint) (score float64) {
	for _, a := range g.affinities {
		if a.nodes.Test(pos) {
			score += a.weight
		}
	}
	return score
}

// survey counts the values without a target, which split the rest evenly.
func (s *spread) survey(view feasible.View, eligible *bitset.BitSet) {
	if s.values > 0 {
		return
	}
	seen := map[string]bool{}
	s.own = true
	for pos := range eligible.EachSet() {
		value, ok := view.Lookup(pos, s.target)
		if !ok {
			continue
		}
		if _, targeted := s.shares[value]; seen[value] {
			s.own = false
		} else if !targeted {
			s.values++
		}
		seen[value] = true
	}
	s.values = max(s.values, 1)
}

// spreadScore rates a node from -1 to 1: above 0 while its values are short of
// their shares. The score only falls as the group is placed.
func spreadScore(spreads []*spread, view feasible.View, pos uint) (score float64) {
	for _, s := range spreads {
		value, ok := view.Lookup(pos, s.target)
		share, targeted := s.shares[value]
		if !targeted {
			share = s.rest / float64(s.values)
		}
		if !ok {
			share = 0
		}
		// Counting the next allocation as a half rounds every share fairly.
		due, used := share*s.total, float64(s.counts[value])+0.5
		score += s.weight * (due - used) / (due + used)
	}
	return score
}

// criterion is one step of a choice. The highest score wins.
type criterion struct {
	name  string
	score func(pos uint) float64
	ranks bool // it may tell nodes apart before anything is placed
}

// order is what decides among a group's nodes.
type order struct {
	criteria []criterion

	// The score of a spread whose values are shared belongs to no single node,
	// and is left to be added to the criterion at spreadAt.
	shared   []*spread
	spreadAt int
}

func (r *room) orderOf(g *group) (o order) {
	if g.failedOn.Any() {
		o.criteria = append(o.criteria, criterion{"reschedule-penalty", func(pos uint) float64 {
			if g.failedOn.Test(pos) {
				return -1
			}
			return 0
		}, true})
	}
	var own []*spread
	for _, s := range g.spreads {
		if s.survey(r.view, g.eligible); s.own {
			own = append(own, s)
		} else {
			o.shared = append(o.shared, s)
		}
	}
	if name := g.preference(); name != "" {
		o.spreadAt = len(o.criteria)
		o.criteria = append(o.criteria, criterion{name, func(pos uint) float64 { return g.affinityFor(pos) + spreadScore(own, r.view, pos) }, true})
	}
	for _, s := range g.chain {
		o.criteria = append(o.criteria, criterion{s.name, func(pos uint) float64 { return s.score(r.candidate(pos)) }, s.rank != nil})
	}
	if g.demand.lasting && g.count() > 1 { // replicas of a service should not fail together
		o.criteria = append(o.criteria, criterion{"job-anti-affinity", func(pos uint) float64 { return float64(-g.onNode[pos]) }, len(g.onNode) > 0})
	}
	return o
}

// preference names the step that weighs a group's affinities and spreads.
func (g *group) preference() string {
	switch affinity, spread := len(g.affinities) > 0, len(g.spreads) > 0; {
	case affinity && spread:
		return "affinity+spread"
	case affinity:
		return "affinity"
	case spread:
		return "spread"
	}
	return ""
}
