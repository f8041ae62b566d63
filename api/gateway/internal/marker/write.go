package marker

import (
	"cmp"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Write turns an admitted job into the form that Nomad is to store: the author's
// constraints in their order, then the implicit ones behind their markers. The
// same job and constraints always give the same form.
//
// One of the author's gets a marker too, if it has a label or could be taken for
// an implicit one.
func Write(job *spec.Job, implicit []spec.Constraint, derive Derive) {
	ours := assign(job, implicit)
	nomads := nativesByScope(job, derive)
	for h := range holders(job) {
		var list []*nomad.Constraint
		if h.generated { // Strip took these, and Nomad gives none to a task that is there already
			for _, c := range nomads[h.scope] {
				list = append(list, new(Plain(c)))
			}
		}
		for _, c := range *h.list {
			same := func(other spec.Constraint) bool { return Plain(other) == *c }
			likeNative, likeOurs := slices.ContainsFunc(nomads[h.scope], same), slices.ContainsFunc(ours[h.scope], same)
			switch label := job.Label(c); {
			case h.generated && likeNative && label == "": // restored above
			case label != "" || likeNative || likeOurs:
				list = append(list, newMarker(labelPrefix+label, c), c)
			default:
				list = append(list, c)
			}
		}
		for _, c := range ours[h.scope] {
			plain := new(Plain(c))
			list = append(list, newMarker(c.Name, plain), plain)
		}
		*h.list = list
	}
}

// assign gives each implicit constraint a task to sit on. Nomad checks a group's
// and its tasks' constraints together, but one on the group would suppress any
// of Nomad's own on the same target.
func assign(job *spec.Job, implicit []spec.Constraint) map[scope][]spec.Constraint {
	byGroup := make(map[string][]spec.Constraint)
	for _, c := range implicit {
		byGroup[c.Group] = append(byGroup[c.Group], c)
	}
	ours := make(map[scope][]spec.Constraint)
	for g := range job.Groups() {
		constraints := slices.Concat(byGroup[""], byGroup[g.Name])
		for _, c := range constraints {
			if !c.Native {
				at := scope{g.Name, host(g, c.Task)}
				ours[at] = append(ours[at], c)
			}
		}
		// One on a task still suppresses that task's own, which is then ours to write.
		for _, c := range constraints {
			at := scope{g.Name, c.Task}
			if c.Native && slices.ContainsFunc(ours[at], func(o spec.Constraint) bool { return !o.Native && o.LTarget == c.LTarget }) {
				ours[at] = append(ours[at], c)
			}
		}
	}
	for at, list := range ours { // sorted, so that no reordering of hooks or rules makes new versions
		slices.SortFunc(list, byText)
		ours[at] = slices.CompactFunc(list, func(a, b spec.Constraint) bool { return byText(a, b) == 0 })
	}
	return ours
}

func byText(a, b spec.Constraint) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.LTarget, b.LTarget), cmp.Compare(a.Operand, b.Operand), cmp.Compare(a.RTarget, b.RTarget))
}

// host returns the named task or else the group's first. It passes over
// generated tasks, which a job has or lacks depending on where it came from.
// A Connect gateway's group may have no other, and is then the host itself.
func host(g spec.Group, task string) (name string) {
	for _, t := range g.Tasks {
		if !Generated(t.Kind) && (name == "" || t.Name == task) {
			name = t.Name
		}
	}
	return name
}

// nativesByScope returns what Nomad would add to the job if it had no constraint
// of its own. For most jobs that cannot matter, and it returns nothing.
func nativesByScope(job *spec.Job, derive Derive) map[scope][]spec.Constraint {
	matters := false
	for h := range holders(job) {
		matters = matters || h.generated || slices.ContainsFunc(*h.list, h.mayBeNative)
	}
	if !matters {
		return nil
	}
	scoped := make(map[scope][]spec.Constraint)
	for _, c := range derive(asFirstSubmitted(job, none)) {
		if at := (scope{c.Group, c.Task}); c.Native {
			scoped[at] = append(scoped[at], c)
		}
	}
	return scoped
}
