package audit

import (
	"iter"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/running"
)

// Report is what is wrong in a cluster today.
type Report struct {
	Checked struct{ Jobs, Allocations, Nodes int }

	// OnlyNamespace is set if no other namespace was read. HiddenNamespaces says
	// that all were asked for, but that the token cannot list every one.
	OnlyNamespace    string `json:",omitempty"`
	HiddenNamespaces bool   `json:",omitempty"`

	Jobs        []JobFinding
	Allocations []Allocation // those whose nodes cannot support them
	Deaths      []Death

	// Lapses are notice for the operator, and no finding.
	Lapses []Lapse `json:",omitempty"`

	// Mended is for the caller to fill in, if [Cluster.Mend] came first.
	Mended []Mended `json:",omitempty"`

	// Advertising is for the operator to weigh, and no finding.
	Advertising Advertising
}

// Clean reports whether the audit found nothing to mend. The death of a version
// that has been replaced is only history.
func (r *Report) Clean() bool {
	return len(r.Jobs)+len(r.Allocations) == 0 && !slices.ContainsFunc(r.Deaths, func(d Death) bool { return !d.Superseded })
}

// JobFinding is a stored job that is not as admission would have it.
type JobFinding struct {
	JobRef

	Missing  []spec.Constraint // called for, but not stored
	Obsolete []spec.Constraint // stored, but no longer called for
	Errors   []string          // why the job would be refused
}

// Allocation is a live allocation, with the needs that its node fails.
type Allocation struct {
	JobRef

	ID     string
	Name   string
	Group  string
	Node   string // its name
	NodeID string
	Failed []spec.Failure // none if the node itself goes
}

// Audit finds the jobs that lack their constraints, the allocations that run on
// nodes which cannot support them, and those that died at their start.
func (c *Cluster) Audit() *Report {
	report := &Report{Jobs: []JobFinding{}, Allocations: []Allocation{}}
	report.OnlyNamespace, report.HiddenNamespaces = c.scope.only, c.scope.hidden
	report.Advertising = c.Advertising()
	report.Checked.Jobs, report.Checked.Nodes = len(c.jobs), len(c.nodes)
	view := c.index.View()
	defer view.Close()
	report.Lapses = c.lapses()
	report.Deaths = c.deaths(view)

	for _, j := range c.jobs {
		if f := j.finding(); !j.over && len(f.Missing)+len(f.Obsolete)+len(f.Errors) > 0 {
			report.Jobs = append(report.Jobs, f)
		}
		for a, needs := range j.placed() {
			report.Checked.Allocations++
			if failed := running.Unmet(view, needs, a); len(failed) > 0 {
				report.Allocations = append(report.Allocations, j.allocation(a, failed))
			}
		}
	}
	return report
}

func (v *version) finding() JobFinding {
	var required []spec.Constraint
	for g := range v.job.Groups() { // one for the whole job is stored in each group
		for _, c := range v.required {
			if c.Binds(g.Name) {
				c.Group = g.Name
				required = append(required, c)
			}
		}
	}
	return JobFinding{
		JobRef:   v.JobRef,
		Missing:  marker.Lacking(v.job, required, slices.Concat(v.stored, marker.Authored(v.job))),
		Obsolete: v.obsolete,
		Errors:   v.errors,
	}
}

// placed yields each live allocation with the needs of its own version.
func (j *job) placed() iter.Seq2[*nomad.AllocationListStub, *feasible.Needs] {
	type key struct {
		version uint64
		group   string
	}
	return func(yield func(*nomad.AllocationListStub, *feasible.Needs) bool) {
		known := make(map[key]*feasible.Needs)
		for _, a := range j.allocs {
			v, k := j.versionOf(a), key{a.JobVersion, a.TaskGroup}
			if g, ok := v.job.Group(a.TaskGroup); ok && known[k] == nil {
				known[k] = v.needs(g)
			}
			if known[k] != nil && !yield(a, known[k]) {
				return
			}
		}
	}
}

func (j *job) allocation(a *nomad.AllocationListStub, failed []spec.Failure) Allocation {
	return Allocation{
		JobRef: j.versionOf(a).JobRef, ID: a.ID, Name: a.Name, Group: a.TaskGroup,
		Node: a.NodeName, NodeID: a.NodeID, Failed: append([]spec.Failure{}, failed...),
	}
}
