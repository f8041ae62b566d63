package marker

import (
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/amendment"
)

// Present reports whether the job holds a marker that owns a constraint, as
// only one read straight from Nomad does.
func Present(job *spec.Job) bool {
	for h := range holders(job) {
		for _, owner := range owned(*h.list) {
			if owner != nil {
				return true
			}
		}
	}
	return false
}

// Strip takes the implicit constraints out of a job as Nomad stores it, and returns
// them: Tacit's, then Nomad's own. Whatever neither of them added stays, a marker
// that owns nothing included. The record of its amendments is nil if it has none.
func Strip(job *spec.Job, derive Derive) ([]spec.Constraint, *amendment.Record) {
	marked, suspects := stripMarkers(job)
	if len(marked) == 0 && len(suspects) == 0 {
		return nil, nil
	}
	derived := derive(asFirstSubmitted(job, none))
	explain(marked, derived)

	native := natives(derived)
	isNative := func(c *nomad.Constraint) bool {
		_, ok := native[suspects[c]]
		return ok
	}
	// Beside another constraint on its target, Nomad might not add one again.
	// Hiding such a one would lose it when the job is submitted as it was read.
	if sharesTarget(job, isNative) {
		native = natives(derive(asFirstSubmitted(job, func(c *nomad.Constraint) bool { return !isNative(c) })))
	}
	listed := natives(marked) // Nomad repeats some at every registration
	for h := range holders(job) {
		*h.list = slices.DeleteFunc(*h.list, func(c *nomad.Constraint) bool {
			found, ok := native[suspects[c]]
			if ok && !listed[suspects[c]].Native {
				marked, listed[suspects[c]] = append(marked, found), found
			}
			return ok
		})
	}
	return takeRecord(marked)
}

// stripMarkers takes out markers and the implicit constraints that they own.
// The suspects are the unowned constraints that Nomad may have added.
func stripMarkers(job *spec.Job) (marked []spec.Constraint, suspects map[*nomad.Constraint]placed) {
	suspects = make(map[*nomad.Constraint]placed)
	for h := range holders(job) {
		var kept []*nomad.Constraint
		for c, owner := range owned(*h.list) {
			if owner == nil {
				if kept = append(kept, c); h.mayBeNative(c) {
					suspects[c] = placed{h.scope, *c}
				}
			} else if label, authored := labelOf(owner); authored {
				kept = append(kept, c)
				job.SetLabel(c, label)
			} else {
				marked = append(marked, h.named(owner.LTarget, c))
			}
		}
		*h.list = kept
	}
	return marked, suspects
}

// explain gives stored constraints what a marker has no room for: the reason,
// and the scope that called for them.
func explain(marked, derived []spec.Constraint) {
	type identity struct{ name, group, expression string }
	known := make(map[identity][]spec.Constraint, len(derived))
	for _, c := range derived {
		id := identity{c.Name, c.Group, c.Expression()}
		known[id] = append(known[id], c)
	}
	for i, c := range marked {
		same := known[identity{c.Name, c.Group, c.Expression()}]
		if len(same) == 0 {
			same = known[identity{c.Name, "", c.Expression()}]
		}
		if len(same) == 0 {
			marked[i].Reason = "a rule in force when the job was registered called for it"
			continue
		}
		onTask := slices.IndexFunc(same, func(d spec.Constraint) bool { return d.Task == c.Task })
		marked[i] = same[max(onTask, 0)]
		marked[i].Group = c.Group
	}
}

// sharesTarget reports whether some list has a native constraint and another
// sort on the same target.
func sharesTarget(job *spec.Job, isNative func(*nomad.Constraint) bool) bool {
	for h := range holders(job) {
		sorts := make(map[string]bool)
		for _, c := range *h.list {
			if c == nil {
				continue
			}
			if earlier, seen := sorts[c.LTarget]; seen && earlier != isNative(c) {
				return true
			}
			sorts[c.LTarget] = isNative(c)
		}
	}
	return false
}
