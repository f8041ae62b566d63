package audit

import (
	"cmp"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/running"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
)

// Advertising is what admission { advertised = true } would do to a cluster today.
type Advertising struct {
	Silent   []SilentNode
	Affected []AffectedGroup
}

// SilentNode is a Nomad client that advertises nothing.
type SilentNode struct{ ID, Name string }

// AffectedGroup is a group that would gain constraints when its job is next registered.
type AffectedGroup struct {
	JobRef

	Group string
	Gains []spec.Constraint

	FitsNow, FitsThen int // how many nodes
	Displaced         int // its live allocations whose nodes fail what it gains
}

// SilentNodes returns the Nomad clients that advertise nothing, by name. Those
// that are down cannot, and Tacit's own agents have no need to.
func SilentNodes(nodes []*spec.Node) []SilentNode {
	silent := []SilentNode{}
	for _, node := range nodes {
		_, advertises := node.Meta[capability.MetaAdvertised]
		if _, isAgent := node.Attributes[spec.AttrAgent]; !advertises && !isAgent && node.Status != nomad.NodeStatusDown {
			silent = append(silent, SilentNode{ID: node.ID, Name: node.Name})
		}
	}
	slices.SortFunc(silent, func(a, b SilentNode) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return silent
}

// Advertising judges the jobs with and without the setting. A constraint that a
// job is given already is no gain.
func (c *Cluster) Advertising() Advertising {
	report := Advertising{Silent: SilentNodes(c.nodes), Affected: []AffectedGroup{}}
	derive := func(advertised bool) marker.Derive {
		config := c.config
		config.Advertised = advertised
		return verdict.Derive(pipeline.New(pipeline.Policy{Admission: config}, nil))
	}
	before, after := derive(false), derive(true)
	view := c.index.View()
	defer view.Close()

	for _, j := range c.jobs {
		if j.over {
			continue
		}
		gains := marker.Lacking(j.job, after(j.job), slices.Concat(before(j.job), j.required))
		for g := range j.job.Groups() {
			own := slices.DeleteFunc(slices.Clone(gains), func(c spec.Constraint) bool { return !c.Binds(g.Name) })
			if len(own) > 0 {
				report.Affected = append(report.Affected, j.gaining(view, g, own))
			}
		}
	}
	return report
}

func (j *job) gaining(view feasible.View, g spec.Group, gains []spec.Constraint) AffectedGroup {
	now, then := j.needs(g), feasible.NeedsOf(j.job, g, slices.Concat(j.constraints(), gains))
	affected := AffectedGroup{
		JobRef: j.JobRef, Group: g.Name, Gains: gains,
		FitsNow: view.Explain(now, false).Feasible, FitsThen: view.Explain(then, false).Feasible,
	}
	for _, a := range j.allocs {
		if a.TaskGroup == g.Name && len(running.Unmet(view, then, a)) > len(running.Unmet(view, now, a)) {
			affected.Displaced++
		}
	}
	return affected
}
