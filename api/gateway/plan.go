package gateway

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

func (g *Gateway) plan(w http.ResponseWriter, r *http.Request, req *request) error {
	report, err := g.judge(r, req, pipeline.Plan, g.stoppedSystemWork)
	if err != nil {
		return err
	}
	if err := api.Refusal(report); err != nil {
		return err
	}
	if g.warnOnly {
		return g.send(w, r, req, func(out *reply, answer rawjson.Value) { out.report(answer, report) })
	}
	g.restoreLabels(req)
	submitted, authored := req.Job, marker.Authored(req.Job)
	return g.send(w, r, req, func(out *reply, answer rawjson.Value) {
		constraints := slices.Concat(report.ImplicitConstraints, authored, req.gated.Constraints(submitted))
		out.failures(answer, constraints)
		for _, eval := range rawjson.Elements(answer.Get("CreatedEvals")) {
			out.failures(eval, constraints)
		}
		if diff := answer.Get("Diff"); diff.IsObject() && isChange(diff) {
			if from := g.plannedFrom(req, answer); !out.diff(diff, from, plannedView(req, submitted, authored, from)) {
				report = report.With(slices.Concat(report.Diagnostics, unseenChange(from, report)))
			}
		}
		out.report(answer, report)
	})
}

// plannedFrom returns the stored job that Nomad made its plan against, or nil if
// the caller may not read it or it has changed since.
func (g *Gateway) plannedFrom(req *request, plan rawjson.Value) *view {
	index := plan.Get("JobModifyIndex").Uint()
	if index == 0 {
		return &view{}
	}
	if stored, err := req.stored(); err == nil && stored.Get("JobModifyIndex").Uint() == index {
		return g.viewOf(stored.Raw)
	}
	return nil
}

// plannedView returns the view that a judged request's job would have once it is
// stored, as far as a diff from another needs it.
func plannedView(req *request, submitted *spec.Job, authored []spec.Constraint, from *view) *view {
	v := &view{authored: authored}
	if len(req.outcome.Report.ImplicitChanges) > 0 {
		v.text, v.running = rawjson.Text(submitted.WithDefaults()), rawjson.Text(req.outcome.Job)
	} else if from != nil && from.running != "" {
		v.text = rawjson.Text(req.outcome.Job)
	}
	return v
}

// unseenChange explains a plan that makes a new version but shows no diff.
func unseenChange(from *view, report *spec.Report) spec.Diagnostics {
	list := func(constraints []spec.Constraint, changes []spec.Change) string {
		return cmp.Or(strings.Join(additions(constraints, changes), ", "), "none")
	}
	was := ""
	if from != nil {
		was = " It is stored with " + list(from.implicit, from.changes.All()) + "."
	}
	return warning("only-implicit-change", "Only what admission adds changes",
		"The job is the same, but registering it makes a new version with %s.%s", list(report.ImplicitConstraints, report.ImplicitChanges), was)
}
