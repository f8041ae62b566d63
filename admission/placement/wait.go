package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Want is what a group waits for. It is small and does not keep the job.
type Want struct {
	key    string
	needs  *feasible.Needs
	demand demand
	chain  []string
	turn   turn
	watch  map[string]bool

	// hopeless marks a cluster that idle nodes could not hold. A node that it
	// could use is news even if that is full, as it can then hold room.
	hopeless bool
}

func (p *planner) newWant(g *group) *Want {
	w := &Want{needs: g.needs, demand: g.demand, turn: p.turn}
	for _, s := range g.chain {
		w.chain = append(w.chain, s.name)
	}
	if g.member || slices.ContainsFunc(g.distinct, func(d distinct) bool { return d.operand == nomad.ConstraintDistinctProperty }) {
		p.watchSiblings(g)
	}
	w.hopeless = g.member && spec.Value(g.result.Decision.Wait).Cause == spec.NoMatch
	var own string
	if len(g.watch) > 0 || g.member || len(g.distinct) > 0 || g.needs.PerAlloc() {
		own = p.req.Key + "\x00" + g.Name // a node that is no use to it may suit a like group
		w.watch = make(map[string]bool, len(g.watch))
		for _, id := range g.watch {
			w.watch[id] = true
		}
	}
	ports := slices.Clone(g.demand.ports)
	for i := range ports {
		ports[i].Label, ports[i].To = "", 0 // they do not bear on room
	}
	w.key = fmt.Sprintf("%x %v %v %v %d %q %q", g.needs.Key(), g.demand.Resources, g.demand.phases, ports, len(g.demand.devices), w.chain, own)
	return w
}

// watchSiblings is for a group that is bound by where the job's other allocations
// are. When one ends or its node's labels change, quite another node may open.
func (p *planner) watchSiblings(g *group) {
	for _, sibling := range p.groups {
		for pos, n := range sibling.onNode {
			if n > 0 {
				g.watch = append(g.watch, p.view.Node(pos).ID)
			}
		}
	}
}

// Key is equal for like groups of any jobs. When a node does not fit one of
// them, it fits none that comes later by priority and Order, so a queue of like
// work is tested by its head.
func (w *Want) Key() string { return w.key }

// Eligible reports whether a node meets a group's needs, with room or without.
func (f *Fleet) Eligible(w *Want, nodeID string) bool {
	view := f.index.View()
	defer view.Close()
	pos, ok := view.Position(nodeID)
	return ok && view.Fits(w.needs, pos)
}

// Fits reports whether a change of a node, its removal included, is worth
// planning a waiting job again for. It errs only towards true, and its cost does
// not depend on the number of nodes.
func (f *Fleet) Fits(w *Want, nodeID string) bool {
	if w.watch[nodeID] {
		return true
	}
	view := f.index.View()
	defer view.Close()
	pos, ok := view.Position(nodeID)
	r := room{fleet: f, view: view, turn: w.turn}
	return ok && (w.hopeless || r.lacks(&w.demand, limitsOf(f.settings.chain(w.chain, inputs{})), pos) == "") && view.Fits(w.needs, pos)
}

// explainWait says why no node takes one more of a group's allocations.
func (p *planner) explainWait(g *group, needs *feasible.Needs) {
	eligible := p.eligible(needs)
	if eligible.None() {
		g.result.Decision.Wait = p.noneEligible(g.Name, needs)
		return
	}
	exhausted := map[string]int{}
	for pos := range eligible.EachSet() {
		short := p.obstacle(g, pos)
		if short != "" && p.heldAhead(pos) {
			short += " (held for a parallel cluster)"
		}
		if short != "" {
			exhausted[short]++
		}
	}
	g.waitForRoom(exhausted)
}

func (g *group) waitForRoom(exhausted map[string]int) {
	var parts []string
	for _, short := range slices.Sorted(maps.Keys(exhausted)) {
		parts = append(parts, fmt.Sprintf("%s on %s", short, plural(exhausted[short], "node")))
	}
	g.result.Decision.Exhausted = exhausted
	g.result.Decision.Wait = &spec.Wait{Cause: spec.NoRoom, Detail: "the matching nodes are full: " + strings.Join(parts, ", ")}
}

func (p *planner) noneEligible(group string, needs *feasible.Needs) *spec.Wait {
	switch {
	case p.view.Len() == 0:
		return &spec.Wait{Cause: spec.NoNode, Detail: "there are no nodes"}
	case p.view.Ready() == 0:
		return &spec.Wait{Cause: spec.NoNode, Detail: fmt.Sprintf("no node is ready (%d registered)", p.view.Len())}
	case p.view.Feasible(needs).Any():
		return &spec.Wait{Cause: spec.NoMatch, Detail: "the matching nodes are not among those that the job may use"}
	}
	checks := slices.DeleteFunc(p.view.Checks(needs), func(c spec.Check) bool { return c.Excluded == 0 })
	slices.SortStableFunc(checks, func(a, b spec.Check) int { return cmp.Compare(b.Excluded, a.Excluded) })
	var parts []string
	for _, c := range checks {
		var about []string
		if c.Name != "" {
			about = append(about, c.Expression())
		}
		if c.Reason != "" {
			about = append(about, c.Reason)
		}
		part := c.String()
		if len(about) > 0 {
			part += " (" + strings.Join(about, ": ") + ")"
		}
		parts = append(parts, fmt.Sprintf("%s excludes %d of %s", part, c.Excluded, plural(p.view.Len(), "node")))
	}
	return &spec.Wait{Cause: spec.NoMatch, Detail: strings.Join(slices.Compact(parts), "; "), ChecksOf: group}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// prose joins names as a sentence would, and cuts a long list short.
func prose(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d more", len(names)-most+1))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
