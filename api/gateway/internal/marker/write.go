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
func Write(job *spec.Job, implicit []spec.Constraint, derive Derive) {
	ours := assign(job, implicit)
	var derived []spec.Constraint
	if needsNatives(job) {
		derived = derive(asFirstSubmitted(job, none))
	}
	native := natives(derived)

	for h := range holders(job) {
		var list []*nomad.Constraint
		if h.generated {
			list = restored(h, derived)
		}
		for _, c := range *h.list {
			_, likeNative := native[placed{h.scope, *c}]
			likeOurs := slices.ContainsFunc(ours[h.scope], func(o spec.Constraint) bool { return Plain(o) == *c })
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
func host(g spec.Group, task string) (name string) {
	for _, t := range slices.Backward(g.Tasks) {
		if name == "" || !generated(t) {
			name = t.Name
		}
		if t.Name == task && !generated(t) {
			break
		}
	}
	return name
}

func needsNatives(job *spec.Job) bool {
	for h := range holders(job) {
		if h.generated || slices.ContainsFunc(*h.list, h.mayBeNative) {
			return true
		}
	}
	return false
}

// restored returns the constraints that Nomad gave a generated task and Strip
// took away. Nomad does not give them to a task that it finds already there.
func restored(h holder, derived []spec.Constraint) (list []*nomad.Constraint) {
	for _, c := range derived {
		if p := place(c); c.Native && p.scope == h.scope {
			list = append(list, &p.Constraint)
		}
	}
	return list
}
