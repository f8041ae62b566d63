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
	values int                // distinct among the eligible nodes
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
	seen := map[string]bool{}
	for pos := range eligible.EachSet() {
		value, ok := view.Lookup(pos, s.target)
		if _, targeted := s.shares[value]; ok && !targeted {
			seen[value] = true
		}
	}
	s.values = max(len(seen), 1)
}

// spreadFor scores a node from -1 to 1: above 0 while its values are short of
// their shares. The score only falls as the group is placed.
func (g *group) spreadFor(view feasible.View, pos uint) (score float64) {
	for _, s := range g.spreads {
		if s.values == 0 {
			s.survey(view, g.eligible)
		}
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
