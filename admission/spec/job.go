package spec

import (
	"iter"

	nomad "github.com/hashicorp/nomad/api"
)

// Job is a Nomad job as its author wrote it, together with the labels of its
// constraints. It never holds an implicit constraint.
//
// Its JSON is Nomad's, with a "Name" in each labelled constraint.
type Job struct {
	nomad.Job

	labels map[*nomad.Constraint]string
}

// Label returns the label of one of the job's constraints, or "".
func (j *Job) Label(c *nomad.Constraint) string { return j.labels[c] }

// SetLabel labels one of the job's constraints. An empty label removes it.
func (j *Job) SetLabel(c *nomad.Constraint, label string) {
	if label == "" {
		delete(j.labels, c)
		return
	}
	if j.labels == nil {
		j.labels = make(map[*nomad.Constraint]string)
	}
	j.labels[c] = label
}

// AllConstraints yields the constraints of the job, its groups and their
// tasks, each with its path.
func (j *Job) AllConstraints() iter.Seq2[Path, *nomad.Constraint] {
	return func(yield func(Path, *nomad.Constraint) bool) {
		each := func(owner Path, list []*nomad.Constraint) bool {
			for i, c := range list {
				if c != nil && !yield(owner.Item("Constraints", i), c) {
					return false
				}
			}
			return true
		}
		if !each("", j.Constraints) {
			return
		}
		for g := range j.Groups() {
			if !each(g.Path, g.Constraints) {
				return
			}
			for t := range g.WrittenTasks() {
				if !each(t.Path, t.Constraints) {
					return
				}
			}
		}
	}
}

// UserConstraints returns what the author wrote that binds group g: the job's
// constraints, then the group's, then its tasks'.
func (j *Job) UserConstraints(g Group) []Constraint {
	var all []Constraint
	add := func(list []*nomad.Constraint, group, task string) {
		for _, c := range list {
			if c != nil {
				all = append(all, Constraint{
					Name: j.Label(c), Group: group, Task: task,
					LTarget: c.LTarget, Operand: c.Operand, RTarget: c.RTarget,
				})
			}
		}
	}
	add(j.Constraints, "", "")
	add(g.Constraints, g.Name, "")
	for t := range g.WrittenTasks() {
		add(t.Constraints, g.Name, t.Name)
	}
	return all
}
