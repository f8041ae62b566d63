package capability

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// finding is a constraint that a rule asks for.
type finding struct {
	spec.Constraint
	rule *rule

	written []*nomad.Constraint // the user's, on the task that it goes on
	members map[string]bool     // of its set, once that has been joined with another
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
			cmp.Compare(slices.Index(precedence, a.rule.native), slices.Index(precedence, b.rule.native)),
			cmp.Compare(a.Name, b.Name))
	})
	var onGroup []*nomad.Constraint // the user's, then those that a server has added
	if f.group.TaskGroup != nil {
		onGroup = slices.Clip(f.group.Constraints)
	}
	for _, found := range merge(f.list) {
		if found.Group = f.group.Name; found.Task == "" {
			found.written = onGroup
		}
		if slices.ContainsFunc(found.written, found.yieldsTo) {
			continue
		}
		if found.Native && found.Task == "" {
			onGroup = append(onGroup, nomad.NewConstraint(found.LTarget, found.Operand, found.RTarget))
		}
		constraints = append(constraints, found.Constraint)
	}
	return constraints
}

// yieldsTo reports whether a Nomad server would leave the constraint out of a
// list that already has c.
func (f finding) yieldsTo(c *nomad.Constraint) bool {
	identical := c.Operand == f.Operand && c.RTarget == f.RTarget
	return c.LTarget == f.LTarget && (f.rule.native == unlessTarget || f.rule.native == unlessIdentical && identical)
}

// merge drops repeats from a list, in place, and joins the sets that one rule
// requires of one target.
func merge(list []finding) []finding {
	if len(list) < 2 {
		return list
	}
	kept, places := list[:0], make(map[[5]string]int)
	for _, found := range list {
		key := [...]string{found.Name, found.Task, found.LTarget, found.Operand, found.RTarget}
		if found.Operand == "set_contains" {
			key[4] = ""
		}
		if i, seen := places[key]; !seen {
			places[key], kept = len(kept), append(kept, found)
		} else if kept[i].RTarget != found.RTarget {
			kept[i].join(found)
		}
	}
	for i, found := range kept {
		if found.members != nil {
			kept[i].RTarget, kept[i].members = strings.Join(slices.Sorted(maps.Keys(found.members)), ","), nil
		}
	}
	return kept
}

// longReason is the length at which a joined reason stops growing.
const longReason = 200

func (f *finding) join(other finding) {
	if f.members == nil {
		f.members = make(map[string]bool)
		f.include(f.RTarget)
	}
	if f.include(other.RTarget) && len(f.Reason) < longReason {
		f.Reason += "; " + other.Reason
	}
}

// include adds to the finding's set, and reports whether that grew.
func (f *finding) include(set string) bool {
	before := len(f.members)
	for member := range strings.SplitSeq(set, ",") {
		f.members[member] = true
	}
	return len(f.members) > before
}
