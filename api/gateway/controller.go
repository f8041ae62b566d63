package gateway

import (
	"errors"
	"net/http"
	"slices"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/poolconfig"
	"github.com/tacit/tacit/api/gateway/internal/controller"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// Controller configures the part of a gateway that brings parallel clusters,
// strategies and pools to Nomad. Every replica that has one needs the same settings.
type Controller struct {
	Placement placement.Settings
	Pools     poolconfig.Config

	// Dir holds a folder for each provider. It cannot be reloaded.
	Dir string
}

// ControllerTarget is [Target] for a gateway with a controller, but for its pools.
func ControllerTarget() pipeline.Target { return verdict.Controlled(verdict.Target) }

func (g *Gateway) newController(opts Options) (*controller.Controller, error) {
	switch {
	case opts.Controller == nil:
		return nil, nil
	case opts.WarnOnly:
		return nil, errors.New("the controller changes jobs, which a gateway in warn-only mode must not; drop one of the two")
	}
	return controller.New(controller.Options{
		Settings: controller.Settings{Placement: opts.Controller.Placement, Pools: opts.Controller.Pools},
		Nomad:    g.nomad.Own, Read: g.readRunning, Judge: g.reassess,
		Dir: opts.Controller.Dir, Metrics: opts.Metrics, Logger: g.log,
	}), opts.Controller.Placement.Validate()
}

// ReloadController gives the controller new settings, and has it judge waiting jobs
// by the intake's policy. It does nothing if the gateway was made without one.
func (g *Gateway) ReloadController(settings Controller) {
	if g.controller != nil {
		g.controller.Reload(controller.Settings{Placement: settings.Placement, Pools: settings.Pools})
	}
}

// readRunning decodes a stored job as it runs, with its changes in force.
func (g *Gateway) readRunning(stored string) (controller.Stored, error) {
	job, err := decodeJob(stored)
	if err != nil {
		return controller.Stored{}, err
	}
	implicit, record := marker.Strip(job, g.derive())
	return controller.Stored{Job: job.WithDefaults(), Implicit: implicit, Unpin: record.Unpin(job)}, nil
}

func (g *Gateway) reassess(stored controller.Stored, nodes *feasible.Index) spec.Diagnostics {
	target := verdict.Controlled(verdict.Kept, g.controller.Hooks()...)
	return g.intake.Pipeline().Reassess(stored.Job, target, nodes, stored.Unpin...).Diagnostics
}

// expectRunners says of work that fits no node whether a pool will start one.
func (g *Gateway) expectRunners(req *request, outcome *pipeline.Outcome) {
	if req.controlled && slices.ContainsFunc(outcome.Report.Diagnostics, verdict.AboutNodes) {
		outcome.Report = g.controller.Outlook(req.ctx).Review(outcome.Job, outcome.Report)
	}
}

func (g *Gateway) pools(w http.ResponseWriter, r *http.Request) error {
	if g.controller == nil {
		return api.Unsupported(r, "pools belong to the embedded server, or to a gateway with -controller")
	}
	caller := g.nomad.As(r)
	caller.Region = g.region // the pools', whichever the request names
	if err := g.requireNodeRead(r.Context(), caller); err != nil {
		return err
	}
	return api.WriteJSON(w, g.controller.Outlook(r.Context()).Status)
}

// decision adds to an allocation why the controller chose its node.
func (out *reply) decision(alloc rawjson.Value, v *view) {
	if d := v.binding.Why(alloc.Get("TaskGroup").Str, alloc.Get("NodeID").Str); d != nil {
		out.Set(alloc, "Decision", rawjson.Text(d))
	}
}
