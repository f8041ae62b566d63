package marker

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Derive returns a job's implicit constraints, Nomad's own among them, each
// with its one source (see [Sources]). It must not change the job.
type Derive func(*spec.Job) []spec.Constraint

// scope is a job, a group or a task: whatever holds a list of constraints.
type scope struct{ group, task string }

// placed is a constraint's text in a scope.
type placed struct {
	scope
	nomad.Constraint
}

func place(c spec.Constraint) placed {
	return placed{scope{c.Group, c.Task}, Plain(c)}
}

// holder is a scope of one job, with its list.
type holder struct {
	scope
	list      *[]*nomad.Constraint
	generated bool // a Connect task that Nomad made
}

func holders(job *spec.Job) iter.Seq[holder] {
	return func(yield func(holder) bool) {
		if !yield(holder{list: &job.Constraints}) {
			return
		}
		for g := range job.Groups() {
			if !yield(holder{scope: scope{group: g.Name}, list: &g.Constraints}) {
				return
			}
			for _, t := range g.Tasks {
				if t != nil && !yield(holder{scope{g.Name, t.Name}, &t.Constraints, Generated(t.Kind)}) {
					return
				}
			}
		}
	}
}

// mayBeNative reports whether c is of the sort that Nomad adds: on a group or a
// task, and about an attribute. It spares most jobs a second admission.
func (h holder) mayBeNative(c *nomad.Constraint) bool {
	return h.group != "" && c != nil && strings.HasPrefix(c.LTarget, "${attr.")
}

// Generated reports whether a task of this kind is a Connect proxy or gateway. Nomad
// adds those at registration, so only a job that was read back has them.
func Generated(kind string) bool {
	return strings.HasPrefix(kind, "connect-") && !strings.HasPrefix(kind, "connect-native:")
}

// asFirstSubmitted returns a shallow copy of the job without generated tasks,
// and with only the constraints of groups and tasks that keep accepts. Nomad
// omits a constraint of its own that is there already, and so does Derive.
func asFirstSubmitted(job *spec.Job, keep func(*nomad.Constraint) bool) *spec.Job {
	kept := func(list []*nomad.Constraint) []*nomad.Constraint {
		return slices.DeleteFunc(slices.Clone(list), func(c *nomad.Constraint) bool { return !keep(c) })
	}
	first := &spec.Job{Job: job.Job}
	first.TaskGroups = nil
	for g := range job.Groups() {
		group := *g.TaskGroup
		group.Constraints, group.Tasks = kept(g.Constraints), nil
		for _, t := range g.Tasks {
			if t != nil && !Generated(t.Kind) {
				task := *t
				task.Constraints = kept(t.Constraints)
				group.Tasks = append(group.Tasks, &task)
			}
		}
		first.TaskGroups = append(first.TaskGroups, &group)
	}
	return first
}

func none(*nomad.Constraint) bool { return false }

// natives indexes Nomad's own among a job's implicit constraints.
func natives(constraints []spec.Constraint) map[placed]spec.Constraint {
	index := make(map[placed]spec.Constraint)
	for _, c := range constraints {
		if c.Native {
			index[place(c)] = c
		}
	}
	return index
}

// Sources gives each constraint on a capability the one target that Nomad is to
// read: its fingerprint or, where there is none, the node meta that advertises
// it. It changes the constraints in place, and returns them.
func Sources(constraints []spec.Constraint) []spec.Constraint {
	for i := range constraints {
		c := &constraints[i]
		if key, isCapability := strings.CutPrefix(c.LTarget, "${attr.taskdriver."); isCapability {
			c.LTarget, c.Fingerprint = cmp.Or(c.Fingerprint, "${meta.taskdriver."+key), ""
		}
	}
	return constraints
}
