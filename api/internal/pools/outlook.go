package pools

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/poolconfig"
	"github.com/tacit/tacit/api/wire"
)

// Outlook is the pools at one moment. It tells work that has no node whether a
// runner is coming. It never changes, so it may be used from anywhere.
type Outlook struct {
	Status *wire.Pools

	pools []pool // as in Status
}

// NewOutlook returns the outlook of pools on Nomad that another server manages,
// from the status that it has published. Only their labels are known.
func NewOutlook(config *poolconfig.Config, status *wire.Pools) *Outlook {
	m := newManager(nil, Options{OnNomad: true})
	m.apply(config)
	o := m.outlook(m.report(time.Time{}))
	for i, p := range o.Status.Pools {
		if at := slices.IndexFunc(spec.Value(status).Pools, func(s wire.PoolStatus) bool { return s.Name == p.Name }); at >= 0 {
			o.Status.Pools[i] = status.Pools[at]
		}
	}
	if status != nil {
		o.Status.Providers = status.Providers
	}
	return o
}

func (m *Manager) outlook(status *wire.Pools) *Outlook {
	o := &Outlook{Status: status}
	for _, p := range m.pools {
		o.pools = append(o.pools, pool{Pool: p.Pool, meta: p.meta, model: p.model, sampled: p.sampled})
	}
	return o
}

// serving returns the pools that could run a group, by falling priority.
func (o *Outlook) serving(job *spec.Job, implicit []spec.Constraint, group string) (found []wire.PoolStatus) {
	g, exists := job.Group(group)
	if !exists || len(o.pools) == 0 {
		return nil
	}
	needs, pin := feasible.NeedsOf(job, g, implicit), pinOf(job, g)
	for i, p := range o.pools {
		if _, pinned := pinnedBy(pin, p.meta); pinned && p.Max > 0 && p.suits(needs, g) {
			found = append(found, o.Status.Pools[i])
		}
	}
	return found
}

// Explain adds to the decisions of a job that waits what its pools are doing, and
// reports whether there was anything to add. The job has its defaults.
func (o *Outlook) Explain(job *spec.Job, implicit []spec.Constraint, decisions []spec.Decision) (added bool) {
	for i, d := range decisions {
		if d.Wait == nil {
			continue
		}
		wait := *d.Wait // it may be shared
		unmatched := wait.Cause == spec.NoMatch || wait.Cause == spec.NoNode
		for _, p := range slices.Backward(o.serving(job, implicit, d.Group)) {
			if p.Reason == "" && unmatched && together(job, d.Group) <= p.Max {
				p.Reason = "about to start a runner" // it has yet to count this work
			}
			if p.Reason == "" {
				continue
			}
			wait.Detail, added = fmt.Sprintf("pool %q: %s; %s", p.Name, p.Reason, wait.Detail), true
			if d.Feasible == 0 {
				wait.Cause = spec.NoRunner
			}
		}
		decisions[i].Wait = &wait
	}
	return added
}

// together counts the allocations that must have a node before any of a group starts.
func together(job *spec.Job, group string) (count int) {
	members := placement.Members(job)
	if !slices.Contains(members, group) {
		return 1
	}
	for _, name := range members {
		g, _ := job.Group(name)
		count += spec.Value(g.Count)
	}
	return count
}

// Review returns the report on a job with its defaults, in which work that today's
// nodes cannot take is told so if a pool will start runners for it.
func (o *Outlook) Review(job *spec.Job, report *spec.Report) *spec.Report {
	if job == nil || len(o.pools) == 0 || len(report.Feasibility) == 0 {
		return report
	}
	diags, fits := slices.Clone(report.Diagnostics), slices.Clone(report.Feasibility)
	excuse := func(path spec.Path, subject string, p wire.PoolStatus) {
		for i, d := range diags {
			if d.Rule == admission.FeasibilityRule && d.Path.Within(path) {
				diags[i] = spec.Diagnostic{
					Severity: spec.Warning, Code: "runner-coming", Rule: d.Rule, Path: path, Summary: subject + " waits for a runner",
					Detail: fmt.Sprintf("No node can take it yet, so pool %q will start a runner for it (%s).", p.Name, cmp.Or(p.Reason, "it has none to spare")),
				}
			}
		}
	}
	members, coming := placement.Members(job), o.forCluster(job, report)
	if coming != nil {
		excuse(spec.Path("Meta").Field(spec.MetaParallel), "The parallel cluster", *coming)
	}
	for i, fit := range fits {
		serving, member := o.serving(job, report.ImplicitConstraints, fit.Group), slices.Contains(members, fit.Group)
		for _, rival := range spec.Value(fit.Shortfall).Groups { // a runner for one leaves room for the rest
			serving = append(serving, o.serving(job, report.ImplicitConstraints, rival)...)
		}
		if g, _ := job.Group(fit.Group); len(serving) > 0 && (!member || coming != nil) {
			excuse(g.Path, fmt.Sprintf("Group %q", g.Name), serving[0])
		} else if !member || coming == nil {
			continue
		}
		fits[i].Conflict, fits[i].Shortfall = "", nil
	}
	reviewed := report.With(diags)
	reviewed.Feasibility = fits
	return reviewed
}

// forCluster returns a pool that will start runners for a job's parallel cluster, or
// nil if there is none or it would not help.
func (o *Outlook) forCluster(job *spec.Job, report *spec.Report) (first *wire.PoolStatus) {
	members, most, wanted := placement.Members(job), map[string]int{}, 0
	for _, fit := range report.Feasibility {
		if !slices.Contains(members, fit.Group) {
			continue
		}
		for _, p := range o.serving(job, report.ImplicitConstraints, fit.Group) {
			first, most[p.Name] = cmp.Or(first, &p), p.Max
		}
		if g, _ := job.Group(fit.Group); fit.Feasible == 0 {
			wanted += spec.Value(g.Count)
		}
	}
	for _, n := range most {
		wanted -= n
	}
	if wanted > 0 {
		return nil
	}
	return first
}
