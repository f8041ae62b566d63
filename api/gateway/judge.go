package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/access"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
)

// check is one more look at an admitted job. The nodes are nil if none is consulted.
type check func(req *request, nodes *feasible.Index) spec.Diagnostics

// judge admits the job and gives the verdict. That is the same for any caller;
// only its particulars depend on the right to read nodes.
func (g *Gateway) judge(r *http.Request, req *request, operation pipeline.Operation, checks ...check) (*spec.Report, error) {
	defer api.Judged(r)
	req.mirrored = req.Judgeable() && g.mirrors(req.ctx, req.caller.Region)
	req.controlled = req.mirrored && g.controller != nil
	nodes, caveat := g.nodesFor(req)
	if nodes != nil {
		ctx, cancel := briefly(req.ctx)
		req.mayReadNodes, _ = g.access.MayReadNodes(ctx, req.caller)
		cancel()
	}
	review := func(outcome *pipeline.Outcome) {
		req.outcome, req.operation = outcome, operation
		g.expectRunners(req, outcome)
		if !req.mayReadNodes {
			g.withhold(req, operation, outcome.Report)
		}
		diags := slices.Concat(outcome.Report.Diagnostics, caveat)
		if outcome.Report.Valid() {
			for _, check := range checks {
				diags = append(diags, check(req, nodes)...)
			}
		}
		if g.warnOnly && req.Job != nil {
			diags = g.soften(req, diags)
		}
		outcome.Report = outcome.Report.With(diags)
	}
	outcome, err := g.intake.Submit(r, req.Submission, pipeline.Request{
		Operation: operation, Target: g.target(req), Stored: req.held != nil, Caller: g.identify(r, req.caller), Review: review,
		Nodes: nodes, StaleNodes: caveat != nil, Verbose: req.verbose && req.mayReadNodes, Unpin: g.unpin(r, req),
	})
	if err != nil {
		return nil, err
	}
	if req.unread != nil {
		return g.discreet(req, outcome.Report), nil
	}
	return outcome.Report, nil
}

func (g *Gateway) target(req *request) pipeline.Target {
	target := verdict.Target
	if req.held != nil || len(req.counts) > 0 {
		target = verdict.Kept
	}
	if req.controlled {
		return verdict.Controlled(target, g.controller.Hooks()...)
	}
	return target
}

// nodesFor returns the nodes to judge a request by, and a warning if there are
// none or they may be out of date.
func (g *Gateway) nodesFor(req *request) (*feasible.Index, spec.Diagnostics) {
	if req.Job == nil {
		return nil, nil
	}
	const unaffected = "The job's constraints do not depend on them."
	switch state := g.mirror.State(); {
	case !req.mirrored:
		return nil, warning("nodes-not-consulted", "Nodes not consulted", "The gateway does not mirror the nodes of this job's region. "+unaffected)
	case state.Nodes == nil:
		return nil, warning("stale-nodes", "Node mirror is stale",
			"The gateway has not read Nomad's nodes (%v), so none was consulted. "+unaffected, state.Stale)
	case state.Stale != nil:
		return state.Nodes, warning("stale-nodes", "Node mirror is stale",
			"What is said of nodes is %s old (%v). "+unaffected, state.Age.Round(time.Second), state.Stale)
	default:
		return state.Nodes, nil
	}
}

// withhold takes from a report what came from nodes. Of a refusal for want of a
// node the bare fact stays, for a caller who could try the job: Nomad would show
// as much. One who may only validate it hears nothing.
func (g *Gateway) withhold(req *request, operation pipeline.Operation, report *spec.Report) {
	mayHear := sync.OnceValue(func() bool {
		if operation != pipeline.Validate {
			return true
		}
		may, _ := g.may(req, access.Plan)
		return may
	})
	report.Feasibility = []spec.Feasibility{}
	report.Diagnostics = slices.DeleteFunc(report.Diagnostics, func(d spec.Diagnostic) bool {
		return verdict.AboutNodes(d) && (d.Severity != spec.Error || !mayHear())
	})
	for i, d := range report.Diagnostics {
		if verdict.AboutNodes(d) {
			report.Diagnostics[i].Detail = "The operator refuses jobs that cannot be placed. The particulars need a token that may read nodes."
		}
	}
}

// may asks after a right that only shapes the reply to a request.
func (g *Gateway) may(req *request, right access.Right) (may, answered bool) {
	if req.Job == nil || g.access.Silent() { // without a job, the namespace is not known
		return false, false
	}
	ctx, cancel := briefly(req.ctx)
	defer cancel()
	may, err := g.access.May(ctx, req.caller, right)
	return may, err == nil
}

// soften turns a verdict into news of what it would have been.
func (g *Gateway) soften(req *request, diags spec.Diagnostics) spec.Diagnostics {
	refused := diags.HasErrors()
	verdict.Soften(diags)
	var names []string
	if req.held == nil {
		names = additions(req.outcome.Constraints, req.outcome.Report.ImplicitChanges)
	}
	if len(names) > 0 {
		diags = append(diags, warning("warn-only", "Implicit constraints not applied",
			"The gateway is in warn-only mode, and would add %s.", strings.Join(names, ", "))...)
	}
	if refused || len(names) > 0 {
		g.log.Info("warn-only", "namespace", req.Namespace, "job", spec.Value(req.Job.ID), "would_refuse", refused, "would_add", names)
	}
	return diags
}

// additions names the constraints that are the gateway's to write, and the changes.
func additions(constraints []spec.Constraint, changes []spec.Change) (names []string) {
	for _, c := range constraints {
		if !c.Native {
			names = append(names, c.Name)
		}
	}
	for _, c := range changes {
		names = append(names, "the change "+c.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func warning(code, summary, format string, args ...any) spec.Diagnostics {
	return spec.Diagnostics{{Severity: spec.Warning, Code: code, Rule: verdict.Rule, Summary: summary, Detail: fmt.Sprintf(format, args...)}}
}

func fault(code, summary, format string, args ...any) spec.Diagnostics {
	diags := warning(code, summary, format, args...)
	diags[0].Severity = spec.Error
	return diags
}
