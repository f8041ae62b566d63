package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/rawjson"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
)

// request is a submitted job on its way to Nomad.
type request struct {
	*api.Submission

	ctx     context.Context
	caller  upstream.Caller
	verbose bool

	body                *rawjson.Document // what Nomad is sent, once it has been edited
	lists               *layout
	jobJSON, sourceJSON rawjson.Value // within body

	// stored reads the job that Nomad has under this one's id, at most once.
	stored func() (rawjson.Value, error)

	// These are known once it has been judged.
	result       admission.Result
	mayReadNodes bool
}

// submitted returns the handler of a route whose body is a job.
func (g *Gateway) submitted(serve func(http.ResponseWriter, *http.Request, *request) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		s, err := g.intake.Read(r)
		var req *request
		if err == nil {
			req, err = g.newRequest(r, s)
		}
		switch {
		case err == nil:
			return serve(w, r, req)
		case g.warnOnly && bytes.HasPrefix(bytes.TrimSpace(api.Body(r)), []byte("{")):
			g.log.Warn("warn-only: an unreadable request is relayed", "request", api.RequestID(r))
			return g.nomad.Relay(w, r)
		}
		return err
	}
}

// newRequest readies a submission for admission, as the job of its author even
// if it was copied from Nomad with its markers.
func (g *Gateway) newRequest(r *http.Request, s *api.Submission) (*request, error) {
	req := &request{Submission: s, ctx: r.Context(), caller: g.nomad.As(r), verbose: api.Verbose(r)}
	if s.Job == nil {
		return req, nil
	}
	req.caller.Namespace = s.Namespace
	req.caller.Region = cmp.Or(req.caller.Region, s.Region, ownRegion(s.Job))
	req.stored = sync.OnceValues(func() (rawjson.Value, error) { return readJob(req.ctx, req.caller, spec.Value(s.Job.ID)) })

	text := s.JSON
	var err error
	if text == nil {
		if text, err = json.Marshal(s); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the job cannot be written as JSON for Nomad: %v", err)
		}
	}
	req.body = rawjson.Parse(string(text))
	members, _ := rawjson.Members(req.body.Root, "Job", "Submission") // the intake has refused repeats
	req.jobJSON, req.sourceJSON = members[0], members[1]
	if req.lists, err = newLayout(s.Job, req.jobJSON); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the job is ambiguous: %v", err)
	}
	if marker.Present(s.Job) {
		marker.Strip(s.Job, g.derive)
	}
	return req, nil
}

// ownRegion returns the region that a job asks for. Nomad reads the default as
// that of the agent which gets the request.
func ownRegion(job *spec.Job) string {
	if region := spec.Value(job.Region); region != nomad.GlobalRegion {
		return region
	}
	return ""
}

// nodeCheck is one more look at an admitted job beside the nodes.
type nodeCheck func(req *request, nodes *feasible.Index) spec.Diagnostics

// judge admits the job and gives the verdict. That is the same for any caller;
// only its particulars depend on the right to read nodes.
func (g *Gateway) judge(req *request, checks ...nodeCheck) *spec.Report {
	req.result = g.intake.Admit(req.Submission, refusals)
	req.result.Constraints = marker.Sources(req.result.Constraints)

	config := g.intake.Policy().Admission
	nodes, caveat := g.nodesFor(req)
	config.RefuseUnplaceable = config.RefuseUnplaceable && caveat == nil
	req.mayReadNodes = nodes != nil && g.nodeReaders.include(req.ctx, req.caller)

	found := config.Report(req.result, nodes, req.verbose && req.mayReadNodes)
	if !req.mayReadNodes {
		withhold(found)
	}
	final := req.result
	final.Diagnostics = slices.Concat(found.Diagnostics, caveat)
	if nodes != nil && found.Valid() {
		for _, check := range checks {
			final.Diagnostics = append(final.Diagnostics, check(req, nodes)...)
		}
	}

	report := g.intake.Report(req.Submission, final, nil, false)
	report.Feasibility = found.Feasibility
	if g.warnOnly && req.Job != nil {
		return g.soften(req, report)
	}
	return report
}

// nodesFor returns the nodes to judge a request by, and a warning if there are
// none or they may be out of date.
func (g *Gateway) nodesFor(req *request) (*feasible.Index, spec.Diagnostics) {
	if req.result.Job == nil {
		return nil, nil
	}
	const unaffected = "The job's constraints do not depend on them."
	switch state := g.mirror.State(); {
	case !g.mirrors(state, req.caller.Region):
		return nil, warning("Nodes not consulted", "The gateway may not be mirroring the nodes of this job's region. "+unaffected)
	case state.Nodes == nil:
		return nil, warning("Node mirror is stale", "The gateway has not read Nomad's nodes (%v), so none was consulted. "+unaffected, state.Stale)
	case state.Stale != nil:
		return state.Nodes, warning("Node mirror is stale",
			"What is said of nodes is %s old (%v). "+unaffected, state.Age.Round(time.Second), state.Stale)
	default:
		return state.Nodes, nil
	}
}

// withhold takes from a report the particulars that came from nodes.
func withhold(report *spec.Report) {
	report.Feasibility = []spec.Feasibility{}
	for i, d := range report.Diagnostics {
		if d.Rule == admission.FeasibilityRule {
			report.Diagnostics[i].Detail = "The particulars need a token that may read nodes."
		}
	}
}

// soften turns a verdict into news of what it would have been.
func (g *Gateway) soften(req *request, report *spec.Report) *spec.Report {
	diags, names := report.Diagnostics, written(report.ImplicitConstraints)
	for i, d := range diags {
		if d.Severity == spec.Error {
			diags[i].Severity, diags[i].Summary = spec.Warning, "Would be refused, but for warn-only mode: "+d.Summary
		}
	}
	if len(names) > 0 {
		diags = append(diags, warning("Implicit constraints not applied",
			"The gateway is in warn-only mode, and would add %s.", strings.Join(names, ", "))...)
	}
	if refused := report.Error != ""; refused || len(names) > 0 {
		g.log.Info("warn-only", "namespace", req.Namespace, "job", spec.Value(req.Job.ID), "would_refuse", refused, "would_add", names)
	}
	return spec.NewReport(diags, report.ImplicitConstraints, report.Feasibility)
}

// written names the constraints that are the gateway's to write.
func written(constraints []spec.Constraint) (names []string) {
	for _, c := range constraints {
		if !c.Native {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func warning(summary, format string, args ...any) spec.Diagnostics {
	return spec.Diagnostics{{Severity: spec.Warning, Rule: rule, Summary: summary, Detail: fmt.Sprintf(format, args...)}}
}
