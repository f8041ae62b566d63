package gateway

import (
	"slices"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/controller"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/internal/shortfall"
)

// waits adds to an evaluation that left work unplaced what that work waits for now.
func (out *reply) waits(eval rawjson.Value, v *view) {
	g, failed := out.gateway, eval.Get("FailedTGAllocs")
	if !failed.IsObject() {
		return
	}
	if region, err := g.regionNamed(out.ctx, out.caller.Region); err != nil || !g.mirrors(out.ctx, region) {
		return
	}
	var decisions []spec.Decision
	if g.controller != nil {
		key := controller.Key{Namespace: eval.Get("Namespace").Str, ID: eval.Get("JobID").Str}
		decisions = g.controller.Why(out.ctx, key, eval.Get("SnapshotIndex").Uint())
	}
	if may, _ := g.access.MayReadNodes(out.ctx, out.caller); may {
		decisions = g.withShortfalls(v, failed, decisions)
	} else {
		withoutParticulars(decisions)
	}
	if len(decisions) > 0 {
		out.Set(eval, "Decisions", rawjson.Text(decisions))
	}
}

// withShortfalls says which groups are too large for the nodes, be it the controller
// or Nomad that has found no room for them.
func (g *Gateway) withShortfalls(v *view, failed rawjson.Value, decisions []spec.Decision) []spec.Decision {
	mirrored := g.mirror.State()
	job, _ := v.jobs()
	if job == nil || mirrored.Nodes == nil || mirrored.Stale != nil {
		return decisions
	}
	unexplained := &spec.Wait{Cause: spec.NoRoom}
	for group, metric := range failed.ForEach {
		if metric.Get("NodesExhausted").Int() > 0 && !slices.ContainsFunc(decisions, func(d spec.Decision) bool { return d.Group == group.Str }) {
			decisions = append(decisions, spec.Decision{Group: group.Str, Wait: unexplained})
		}
	}
	bindings := v.binding.Constraints(job)
	implicit := slices.DeleteFunc(slices.Clone(v.implicit), func(c spec.Constraint) bool { return slices.Contains(bindings, c) })
	decisions = shortfall.Explain(mirrored.Nodes, job, implicit, false, decisions)
	return slices.DeleteFunc(decisions, func(d spec.Decision) bool { return d.Wait == unexplained })
}

// withoutParticulars leaves of decisions what a caller may know who cannot read nodes.
func withoutParticulars(decisions []spec.Decision) {
	for i, d := range decisions {
		decisions[i] = spec.Decision{Group: d.Group, Wait: d.Wait}
		if d.Wait.Cause != spec.NotBound {
			decisions[i].Wait = &spec.Wait{Cause: d.Wait.Cause, Detail: "the particulars need a token that may read nodes"}
		}
	}
}
