package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// held is the stored job from which Nomad itself will make a version or a child.
// The gateway can refuse that, but can add nothing to it.
type held struct {
	job      *spec.Job         // without its implicit constraints
	implicit []spec.Constraint // those that it is stored with
	record   *amendment.Record
	bound    bool // the controller places it

	// mustBeComplete refuses it for lacking any constraint that it now calls for.
	mustBeComplete bool
}

// lacking returns those of some constraints that the job would run without.
func (h *held) lacking(wanted []spec.Constraint) []spec.Constraint {
	return marker.Lacking(h.job, wanted, slices.Concat(h.implicit, marker.Authored(h.job)))
}

// heldRequest returns the request to judge a stored job. Its Job is for the caller
// to change as Nomad will.
func (g *Gateway) heldRequest(r *http.Request, caller upstream.Caller, stored storedJob) (*request, error) {
	text, record := binding.Remove(stored.Raw)
	job, err := decodeJob(text)
	if err != nil {
		return nil, api.Errorf(http.StatusBadGateway, "the stored job is unreadable: %v", err)
	}
	h := &held{job: job, bound: record != nil}
	job.Payload = nil // a child's data, which is no part of what is judged
	h.implicit, h.record = marker.Strip(job, g.natives())
	req := &request{Submission: &api.Submission{Job: h.job.Clone(), Namespace: caller.Namespace}, ctx: r.Context(), caller: caller, held: h}
	if stored.byGateway {
		req.unread = h.job
	}
	return req, nil
}

// unpin returns what takes the pins out of a stored job that is judged as it runs:
// one that is held, or that an audit asks about.
func (g *Gateway) unpin(r *http.Request, req *request) []spec.Change {
	if req.held != nil {
		return req.held.record.Unpin(req.Job)
	}
	if req.Job != nil && api.AsStored(r) && g.intake.Pipeline().Amends() {
		if stored, err := req.stored(); err == nil {
			return g.viewOf(stored.Raw).record.Unpin(req.Job)
		}
	}
	return nil
}

// act sends Nomad the body that makes a held request's job, if that is admitted.
func (g *Gateway) act(w http.ResponseWriter, r *http.Request, req *request, operation pipeline.Operation, body []byte) error {
	report, err := g.judge(r, req, operation, g.constraintsHeld, staysBound)
	if err != nil {
		return err
	}
	if err := api.Refusal(report); err != nil {
		return err
	}
	lacking := req.held.lacking(report.ImplicitConstraints) // the reply lists those in force
	report = spec.NewReport(report.Diagnostics, report.ImplicitConstraints, report.Feasibility)
	report.ImplicitConstraints = slices.DeleteFunc(report.ImplicitConstraints, func(c spec.Constraint) bool { return slices.Contains(lacking, c) })
	edit := func(out *reply, answer rawjson.Value) { out.report(answer, report) }
	return g.nomad.RelayWrite(w, req.caller.Request(r, body), g.editing(r, edit), req.overtaken)
}

// constraintsHeld is the [check] that a held job has the constraints it calls for.
// To lack one that it always did is no worse than before; to lack one that this
// request calls for would be a way round the rule.
func (g *Gateway) constraintsHeld(req *request, _ *feasible.Index) spec.Diagnostics {
	lacking := req.held.lacking(req.outcome.Constraints)
	if len(lacking) == 0 {
		return nil
	}
	listed := func(constraints []spec.Constraint) string { return strings.Join(additions(constraints, nil), ", ") }
	const remedy = "Register the job through the gateway, which adds them."
	if req.held.mustBeComplete {
		return fault("lacks-constraints", "Version lacks constraints",
			"It was stored without %s, and a token that may only revert cannot add them. Revert with one that has submit-job.", listed(lacking))
	}
	before := g.intake.Pipeline().Judge(pipeline.Draft{Job: req.held.job}, g.target(req))
	if caused := marker.Lacking(req.held.job, lacking, before.Constraints); len(caused) > 0 {
		return fault("lacks-constraints", "Request calls for new constraints",
			"With these values the job needs %s, and Nomad would run it without. Put the values in the job. "+remedy, listed(caused))
	}
	return warning("lacks-constraints", "Job lacks constraints", "It is stored without %s. "+remedy, listed(lacking))
}

// discreet returns a report for a caller who may not read the job. Findings quote
// it, so only the errors that the request itself causes keep their particulars.
func (g *Gateway) discreet(req *request, report *spec.Report) *spec.Report {
	if report.Valid() {
		return spec.NewReport(nil, nil, nil)
	}
	before := g.intake.Pipeline().Judge(pipeline.Draft{Job: req.unread}, g.target(req)).Diagnostics
	var told spec.Diagnostics
	for _, d := range report.Diagnostics {
		if slices.ContainsFunc(before, func(old spec.Diagnostic) bool { return old.Code == d.Code && old.Path == d.Path }) {
			d = spec.Diagnostic{
				Severity: d.Severity, Code: d.Code, Rule: d.Rule,
				Summary: "The stored job fails " + d.Code, Detail: "The particulars need a token with read-job.",
			}
		}
		if d.Severity == spec.Error {
			told = append(told, d)
		}
	}
	return spec.NewReport(told, nil, nil)
}
