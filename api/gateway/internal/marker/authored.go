package marker

import (
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Plain returns all that Nomad keeps of a constraint.
func Plain(c spec.Constraint) nomad.Constraint {
	return nomad.Constraint{LTarget: c.LTarget, Operand: c.Operand, RTarget: c.RTarget}
}

func (s scope) named(name string, c *nomad.Constraint) spec.Constraint {
	return spec.Constraint{Name: name, Group: s.group, Task: s.task, LTarget: c.LTarget, Operand: c.Operand, RTarget: c.RTarget}
}

// Authored lists the constraints of a job without markers, each with its scope
// and label.
func Authored(job *spec.Job) (all []spec.Constraint) {
	for h := range holders(job) {
		for _, c := range *h.list {
			if c != nil {
				all = append(all, h.named(job.Label(c), c))
			}
		}
	}
	return all
}

// AuthoredAmong is Authored for stored constraints that have lost their order, as
// they do in a diff.
func AuthoredAmong(stored []*nomad.Constraint) (all []spec.Constraint) {
	for _, c := range stored {
		label, authored := "", !Resembles(c)
		if i := slices.IndexFunc(stored, func(m *nomad.Constraint) bool { return owns(m, c) }); i >= 0 {
			label, authored = labelOf(stored[i])
		}
		if authored {
			all = append(all, scope{}.named(label, c))
		}
	}
	return all
}

// Relabel gives each of a job's constraints the label of its equal among others.
func Relabel(job *spec.Job, others []spec.Constraint) {
	labels := make(map[placed][]string)
	for _, c := range others {
		labels[place(c)] = append(labels[place(c)], c.Name)
	}
	for h := range holders(job) {
		for _, c := range *h.list {
			if at := (placed{h.scope, spec.Value(c)}); len(labels[at]) > 0 {
				job.SetLabel(c, labels[at][0])
				labels[at] = labels[at][1:]
			}
		}
	}
}

// Lacking returns those of the wanted constraints that are Tacit's to write, and that
// some group of the job which they bind has in no form among the held ones.
func Lacking(job *spec.Job, wanted, held []spec.Constraint) []spec.Constraint {
	holds := func(c spec.Constraint, group string) bool {
		return slices.ContainsFunc(held, func(h spec.Constraint) bool { return h.Binds(group) && Plain(h) == Plain(c) })
	}
	lacking := []spec.Constraint{}
	for _, c := range wanted {
		for g := range job.Groups() {
			if !c.Native && c.Binds(g.Name) && !holds(c, g.Name) {
				lacking = append(lacking, c)
				break
			}
		}
	}
	return lacking
}
