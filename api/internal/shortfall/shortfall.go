// Package shortfall tells work that is too large for the nodes from work that waits
// its turn. A scheduler says of both that it found no room.
package shortfall

import (
	"slices"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// Explain returns a job's decisions with another reason for each group that waits
// for room which today's nodes would lack even if idle. The job has its defaults.
func Explain(nodes *feasible.Index, job *spec.Job, implicit []spec.Constraint, ownPlacement bool, decisions []spec.Decision) []spec.Decision {
	if !slices.ContainsFunc(decisions, wantsRoom) {
		return decisions
	}
	view := nodes.View()
	defer view.Close()
	found, _ := placement.Shortfalls(view, job, view.Needs(job, implicit), ownPlacement) // a group that it does not reach keeps its reason
	decisions = slices.Clone(decisions)
	for i, d := range decisions {
		if short := found[d.Group]; short != nil && wantsRoom(d) {
			decisions[i].Wait = &spec.Wait{Cause: spec.NoRoom, Detail: "even on idle nodes, " + short.String()}
		}
	}
	return decisions
}

func wantsRoom(d spec.Decision) bool { return spec.Value(d.Wait).Cause == spec.NoRoom }
