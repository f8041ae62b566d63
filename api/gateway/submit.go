package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/access"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// validation is the reply to a request to validate. Without its flag, Nomad's CLI
// says that it could not reach an agent.
type validation struct {
	*spec.Report

	DriverConfigValidated bool
}

// validate gives Tacit's verdict and, for a sound job, Nomad's too: only Nomad
// knows its own settings.
func (g *Gateway) validate(w http.ResponseWriter, r *http.Request, req *request) error {
	report, err := g.judge(r, req, pipeline.Validate)
	if err != nil {
		return err
	}
	if !report.Valid() && len(verdict.Faults(report.Diagnostics)) > 0 {
		return api.WriteJSON(w, validation{report, true})
	}
	return g.send(w, r, req, func(out *reply, answer rawjson.Value) {
		if more := findings(answer); len(more) > 0 {
			report = report.With(slices.Concat(verdict.Beside(answer.Get("Warnings").Str, report.Diagnostics), more))
		}
		for key, value := range rawjson.Parse(rawjson.Text(report)).Root.ForEach {
			out.Set(answer, key.Str, value.Raw)
		}
	})
}

// findings returns what Nomad's validation says, as diagnostics.
func findings(answer rawjson.Value) (diags spec.Diagnostics) {
	add := func(severity spec.Severity, code, summary string, text rawjson.Value) {
		if detail := strings.TrimSpace(text.Str); detail != "" {
			diags = append(diags, spec.Diagnostic{Severity: severity, Code: code, Rule: "nomad", Summary: summary, Detail: detail})
		}
	}
	errs := answer.Get("ValidationErrors").Array()
	if len(errs) == 0 {
		errs = append(errs, answer.Get("Error"))
	}
	for _, text := range errs {
		add(spec.Error, "nomad-refuses", "Nomad refuses the job", text)
	}
	add(spec.Warning, "nomad-warns", "Nomad warns", answer.Get("Warnings"))
	return diags
}

func (g *Gateway) register(w http.ResponseWriter, r *http.Request, req *request) error {
	req, err := g.preserving(r, req)
	if err != nil {
		return err
	}
	return g.store(w, r, req, pipeline.Register)
}

// store has Nomad register a job, if it is admitted.
func (g *Gateway) store(w http.ResponseWriter, r *http.Request, req *request, operation pipeline.Operation) error {
	report, err := g.judge(r, req, operation, g.stoppedSystemWork, countsKept)
	if err != nil {
		return err
	}
	if !report.Valid() {
		if may, answered := g.may(req, access.Register); answered && !may {
			return submitting.denial()
		}
		return api.Refusal(report)
	}
	if !g.warnOnly {
		if err := g.complete(req); err != nil {
			return err
		}
	}
	return g.send(w, r, req, func(out *reply, answer rawjson.Value) {
		out.followBinding(answer, req)
		out.report(answer, report)
	})
}

// send forwards an admitted job, with its implicit changes and constraints.
func (g *Gateway) send(w http.ResponseWriter, r *http.Request, req *request, edit editor) error {
	if g.warnOnly {
		return g.nomad.RelayEdited(w, req.caller.Request(r, req.asSent), g.editing(r, edit))
	}
	implicit, err := req.amend()
	if err != nil {
		return err
	}
	marker.Write(req.Job, implicit, g.natives())
	req.lists.write(req.body)
	body, err := g.gate(req, req.body.Bytes())
	if err != nil {
		return err
	}
	if req.unchanged && req.operation != pipeline.Plan {
		return g.nomad.RelayWrite(w, req.reevaluation(r), g.editing(r, edit), nil)
	}
	return g.nomad.RelayWrite(w, req.caller.Request(r, body), g.editing(r, edit), req.overtaken)
}

// report adds Tacit's findings to the reply to a registration or a plan.
func (out *reply) report(answer rawjson.Value, report *spec.Report) {
	out.warn(answer, report)
	out.setImplicit(answer, report.ImplicitConstraints)
	out.setChanges(answer, report.ImplicitChanges)
	out.Set(answer, "Feasibility", rawjson.Text(report.Feasibility))
}

// warn adds Tacit's warnings to Nomad's.
func (out *reply) warn(answer rawjson.Value, report *spec.Report) {
	nomads := answer.Get("Warnings").Str
	if ours := verdict.Beside(nomads, report.Diagnostics).Lines(spec.Warning); len(ours) > 0 {
		out.Set(answer, "Warnings", rawjson.Text(strings.TrimSpace(nomads+"\n\n"+strings.Join(ours, "\n"))))
	}
}
