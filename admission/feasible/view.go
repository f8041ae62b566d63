package feasible

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// View is an index held still, for a series of questions that must agree.
//
// Within a view a node is known by its position, a small number that indexes
// bitsets. A node keeps its position until it is deleted; then another may
// take it. The bitsets that a view returns belong to the caller.
type View struct{ ix *Index }

// View opens a view. Until it is closed, Put and Delete wait, and its holder
// must call no method of the index itself.
func (ix *Index) View() View {
	ix.mu.RLock()
	return View{ix}
}

// Close ends the view.
func (v View) Close() { v.ix.mu.RUnlock() }

// Len returns the number of nodes.
func (v View) Len() int { return len(v.ix.positions) }

// Ready returns the number of nodes that accept work.
func (v View) Ready() int { return int(v.ix.passing(equals(statusFact, ready)).Count()) }

// Position finds a node by its ID.
func (v View) Position(nodeID string) (uint, bool) {
	pos, ok := v.ix.positions[nodeID]
	return pos, ok
}

// ByName returns the position of every node, in the order of their names.
func (v View) ByName() []uint {
	positions := slices.AppendSeq(make([]uint, 0, v.Len()), v.ix.live.EachSet())
	slices.SortFunc(positions, func(a, b uint) int {
		x, y := v.Node(a), v.Node(b)
		if order := cmp.Compare(x.Name, y.Name); order != 0 {
			return order
		}
		return cmp.Compare(x.ID, y.ID)
	})
	return positions
}

// Node returns the node at a position. It is valid while the view is open.
func (v View) Node(pos uint) *Node { return &v.ix.rows[pos].Node }

// Status returns a node's Nomad status or, for a ready node that takes no work,
// [Draining] or "ineligible".
func (v View) Status(pos uint) string { return v.ix.lookup(statusFact, pos).text }

// Lookup returns a node's value for a target such as ${meta.rack}. Text that
// is no target is its own value.
func (v View) Lookup(pos uint, target string) (string, bool) {
	if !isTarget(target) {
		return target, true
	}
	found := v.ix.lookup(target, pos)
	return found.text, found.set
}

// Passing returns the nodes that pass one constraint, whatever their status.
func (v View) Passing(c spec.Constraint) *bitset.BitSet { return v.ix.passing(conditionOf(c)).Clone() }

// Running returns the nodes that have detected a driver, healthy or not.
func (v View) Running(driver string) *bitset.BitSet {
	return v.ix.passing(condition{left: driverFact + driver, operand: nomad.ConstraintRegex, right: "^(un)?" + healthy}).Clone()
}

// Feasible returns the nodes that meet the needs.
func (v View) Feasible(needs *Needs) *bitset.BitSet {
	nodes := v.ix.live.Clone()
	for i := range needs.needs {
		nodes.InPlaceIntersection(v.ix.passing(needs.needs[i].condition))
	}
	return nodes
}

// Fits reports whether one node meets the needs. Its cost does not depend on
// the number of nodes.
func (v View) Fits(needs *Needs, pos uint) bool {
	for i := range needs.needs {
		if !v.ix.passes(v.ix.answers.get(needs.needs[i].condition), pos) {
			return false
		}
	}
	return true
}

// Keeps is Fits for work that is already on the node: a node that takes no new
// work may still finish what it has.
func (v View) Keeps(needs *Needs, pos uint) bool {
	others := Needs{needs: needs.needs[1:]} // the status comes first
	return v.Fits(&others, pos)
}

// Checks lists the constraints, and the standing checks that exclude a node,
// each with the number of nodes that fail it.
func (v View) Checks(needs *Needs) []spec.Check {
	checks := make([]spec.Check, 0, len(needs.needs))
	for i := range needs.needs {
		n := &needs.needs[i]
		if excluded := v.Len() - int(v.ix.passing(n.condition).Count()); excluded > 0 || !n.standing {
			checks = append(checks, spec.Check{Constraint: n.constraint, Standing: n.standing, Excluded: excluded})
		}
	}
	return checks
}

// ChecksOn returns a copy of checks, which came from [View.Checks] with the
// same needs, that shows one node's values.
func (v View) ChecksOn(needs *Needs, checks []spec.Check, pos uint) []spec.Check {
	checks = slices.Clone(checks)
	next := 0
	for i := range needs.needs {
		if n := &needs.needs[i]; next < len(checks) && checks[next].Constraint == n.constraint {
			checks[next].Have = v.have(n, pos)
			next++
		}
	}
	return checks
}

// Explain is [Index.Explain] within the view.
func (v View) Explain(needs *Needs, verdicts bool) spec.Feasibility {
	f := spec.Feasibility{Group: needs.group, Nodes: v.Len(), Filtered: map[string]int{}}
	feasible := v.ix.live.Clone()
	passing := make([]*bitset.BitSet, len(needs.needs))
	byName := map[string]*bitset.BitSet{} // tasks may repeat a name; a node counts once
	for i := range needs.needs {
		n := &needs.needs[i]
		nodes := v.ix.passing(n.condition)
		passing[i] = nodes
		if int(nodes.Count()) == f.Nodes {
			continue
		}
		feasible.InPlaceIntersection(nodes)
		if earlier, ok := byName[n.name]; ok {
			nodes = nodes.Intersection(earlier)
		}
		byName[n.name] = nodes
		f.Filtered[n.name] = f.Nodes - int(nodes.Count())
	}
	f.Feasible, f.NotChecked = int(feasible.Count()), v.notChecked(needs, feasible)
	if !verdicts {
		return f
	}
	f.Verdicts = make([]spec.Verdict, 0, f.Nodes)
	for pos := range v.ix.live.EachSet() {
		f.Verdicts = append(f.Verdicts, v.verdict(needs, pos, func(i int) bool { return passing[i].Test(pos) }))
	}
	slices.SortFunc(f.Verdicts, func(a, b spec.Verdict) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.NodeID, b.NodeID))
	})
	return f
}

// notChecked adds each host volume that is dynamic on a node that fits: a node's
// document has neither its namespace nor its access modes.
func (v View) notChecked(needs *Needs, feasible *bitset.BitSet) []string {
	list := slices.Clip(needs.notChecked)
	for _, source := range needs.volumes {
		name, _, _ := strings.Cut(source, "[")
		if v.ix.passing(equals(dynamicFact+name, present)).IntersectionCardinality(feasible) > 0 {
			list = append(list, fmt.Sprintf("the namespace and access modes of dynamic host volume %q", source))
		}
	}
	return list
}

// VerdictBytes estimates the size, as JSON, of every node's verdict on the needs.
// It makes none of them, so a caller can refuse an answer that would be too large.
func (v View) VerdictBytes(needs *Needs) int64 {
	const verdict, failure = 110, 50 // their keys, and a node's name, id and value
	size := int64(v.Len()) * verdict
	for i := range needs.needs {
		n := &needs.needs[i]
		excluded := int64(v.Len()) - int64(v.ix.passing(n.condition).Count())
		size += excluded * int64(failure+len(n.name)+len(n.want)+len(n.left))
	}
	return size
}

// Verdict lists every need that one node fails.
func (v View) Verdict(needs *Needs, pos uint) spec.Verdict {
	return v.verdict(needs, pos, func(i int) bool {
		return v.ix.passes(v.ix.answers.get(needs.needs[i].condition), pos)
	})
}

func (v View) verdict(needs *Needs, pos uint, passes func(need int) bool) spec.Verdict {
	failed := []spec.Failure{}
	for i := range needs.needs {
		if passes(i) {
			continue
		}
		n := &needs.needs[i]
		failure := spec.Failure{Name: n.name, Want: n.want, Have: v.have(n, pos)}
		if n.paired {
			failure.Want += " (" + cmp.Or(v.ix.lookup(n.right, pos).text, "unset") + ")"
		}
		if !slices.Contains(failed, failure) {
			failed = append(failed, failure)
		}
	}
	node := v.Node(pos)
	return spec.Verdict{Node: node.Name, NodeID: node.ID, Feasible: len(failed) == 0, Failed: failed}
}

// have returns what a node offers for a need.
func (v View) have(n *need, pos uint) string {
	text := v.ix.leftSide(n.condition, pos).text
	if n.standing && n.operand == operandDevices {
		return describeDevices(text)
	}
	return text
}
