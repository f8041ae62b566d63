package capability

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

// finding is a constraint that a rule asks for.
type finding struct {
	spec.Constraint
	match *match
}

// findings are those of one group or, if the group is zero, of the whole job.
type findings struct {
	group spec.Group
	list  []finding
}

// precedence is the order in which a server adds its constraints, as far as one
// of them can displace another. Those that it does not add come first.
var precedence = []string{"", unlessIdentical, unlessTarget, nativeAlways}

// settle appends the constraints that the findings come to: without repeats,
// and without those that Nomad would leave out. Their order does not depend on
// where a rule is written, so moving one changes no job.
func (f findings) settle(constraints []spec.Constraint) []spec.Constraint {
	slices.SortStableFunc(f.list, func(a, b finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(precedence, a.match.native), slices.Index(precedence, b.match.native)),
			cmp.Compare(a.Name, b.Name))
	})
	kept := f.list[:0]
	for _, found := range f.list {
		found.Group = f.group.Name
		if i := slices.IndexFunc(kept, found.joins); i >= 0 {
			kept[i].join(found)
		} else {
			kept = append(kept, found)
		}
	}
	start := len(constraints)
	constraints = slices.Grow(constraints, len(kept))
	for _, found := range kept {
		if !f.overridden(found, constraints[start:]) {
			constraints = append(constraints, found.Constraint)
		}
	}
	return constraints
}

// joins reports whether one constraint can state both findings of a rule.
func (f finding) joins(other finding) bool {
	return f.match.rule == other.match.rule && f.Task == other.Task && f.LTarget == other.LTarget &&
		f.Operand == other.Operand && (f.RTarget == other.RTarget || f.Operand == "set_contains")
}

func (f *finding) join(other finding) {
	if f.RTarget == other.RTarget {
		return
	}
	members := strings.Split(f.RTarget+","+other.RTarget, ",")
	slices.Sort(members)
	if joined := strings.Join(slices.Compact(members), ","); joined != f.RTarget {
		f.RTarget, f.Reason = joined, f.Reason+"; "+other.Reason
	}
}

// overridden reports whether a Nomad server would leave a constraint of its own
// out, because of one that the user wrote or that it added earlier.
func (f findings) overridden(found finding, earlier []spec.Constraint) bool {
	policy := found.match.native
	if policy == "" || policy == nativeAlways || f.group.TaskGroup == nil {
		return false
	}
	replaces := func(left, operand, right string) bool {
		return left == found.LTarget && (policy == unlessTarget || operand == found.Operand && right == found.RTarget)
	}
	written := f.group.Constraints
	if found.Task != "" {
		written = nil
		for _, t := range f.group.Tasks {
			if t.Name == found.Task {
				written = t.Constraints
			}
		}
	}
	for _, c := range written {
		if replaces(c.LTarget, c.Operand, c.RTarget) {
			return true
		}
	}
	return slices.ContainsFunc(earlier, func(c spec.Constraint) bool {
		return c.Native && c.Task == found.Task && replaces(c.LTarget, c.Operand, c.RTarget)
	})
}
