package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/running"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
)

// maxNamedNodes keeps a warning readable in a large cluster.
const maxNamedNodes = 10

// stoppedSystemWork is the [check] that warns of the running allocations
// which a new version of a system job would stop. Nothing takes their place, and
// Nomad's plan counts them as ordinary updates.
func (g *Gateway) stoppedSystemWork(req *request, nodes *feasible.Index) (diags spec.Diagnostics) {
	job := req.outcome.Job
	if nodes == nil || !spec.Everywhere(spec.Value(job.Type)) || spec.Value(job.Stop) {
		return nil
	}
	var allocs []*nomad.AllocationListStub
	ctx, cancel := briefly(req.ctx)
	defer cancel()
	err := req.caller.Decode(ctx, upstream.JobPath(spec.Value(job.ID))+"/allocations", &allocs)
	if err != nil {
		return warning("system-not-checked", "System allocations not checked",
			"The job's allocations could not be read (%v). Any that run on a node which fails its constraints would stop.", err)
	}

	byGroup := make(map[string][]*nomad.AllocationListStub)
	for _, a := range allocs {
		if running.Live(a) {
			byGroup[a.TaskGroup] = append(byGroup[a.TaskGroup], a)
		}
	}
	view := nodes.View()
	defer view.Close()
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		where, why := evicted(req, view, name, byGroup[name])
		if len(where) == 0 {
			continue
		}
		detail := fmt.Sprintf("This change stops %d of the %d running allocations of group %q, %s.", len(where), len(byGroup[name]), name, why)
		if req.mayReadNodes {
			detail += " They run on " + abridge(where) + "."
		}
		if g.warnOnly {
			detail += " That counts the implicit constraints, which warn-only mode does not add."
		}
		diags = append(diags, warning("system-would-stop", "Running system allocations would stop", "%s", detail)...)
	}
	return diags
}

// evicted names the nodes that could not keep their allocation of a group.
func evicted(req *request, view feasible.View, group string, allocs []*nomad.AllocationListStub) (nodes []string, why string) {
	job := req.outcome.Job
	g, kept := job.Group(group)
	if !kept {
		for _, a := range allocs {
			nodes = append(nodes, a.NodeName)
		}
		return nodes, "which the job no longer has"
	}
	needs := feasible.NeedsOf(job, g, req.outcome.Constraints)
	failed := make(map[string]bool)
	for _, a := range allocs {
		failures := running.Unmet(view, needs, a)
		for _, f := range failures {
			failed[f.Name] = true
		}
		if len(failures) > 0 {
			nodes = append(nodes, a.NodeName)
		}
	}
	return nodes, "whose nodes fail " + strings.Join(slices.Sorted(maps.Keys(failed)), ", ")
}

func abridge(names []string) string {
	slices.Sort(names)
	if rest := len(names) - maxNamedNodes; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamedNodes], ", "), rest)
	}
	return strings.Join(names, ", ")
}
