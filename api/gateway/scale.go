package gateway

import (
	"context"
	"errors"
	"net/http"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/access"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// scale judges a job with the count that it is to have, if that is higher. Less
// work is never refused, whatever is wrong with the job.
func (g *Gateway) scale(w http.ResponseWriter, r *http.Request) error {
	var ask nomad.ScalingRequest
	if err := api.ReadJSON(r, &ask); err != nil {
		return g.undecided(w, r, err)
	}
	count := spec.Value(ask.Count)
	switch {
	case ask.Count == nil: // the request only records an event
		return g.nomad.Relay(w, r)
	case count <= 0:
		return g.shrink(w, r, g.nomad.As(r), api.Body(r), nil)
	}
	caller, err := g.callerFor(r, nomad.WriteRequest{}, rights{access.Scale}) // Nomad reads neither from this body
	if err != nil {
		return err
	}
	id, name := api.Param(r, "job"), ask.Target["Group"]
	stored, err := findJob(r.Context(), caller, id)
	switch {
	case errors.Is(err, errUnreadable) && count <= desiredCount(r.Context(), caller, id, name):
		return g.shrink(w, r, caller, api.Body(r), nil)
	case client.Status(err) == http.StatusNotFound:
		return api.Errorf(http.StatusNotFound, "job %q not found", id)
	case err != nil:
		return g.undecided(w, r, asReply(err))
	}

	req, err := g.heldRequest(r, caller, stored)
	if err != nil {
		return g.undecided(w, r, err)
	}
	group, exists := req.Job.Group(name)
	if !exists {
		return api.Errorf(http.StatusBadRequest, "job %q has no group %q; name one of its groups in Target.Group", id, name)
	}
	body := rawjson.Parse(string(api.Body(r)))
	if ask.JobModifyIndex == 0 && !g.warnOnly {
		req.overtaken = pin(r.Context(), caller, id, stored, body)
	}
	if count <= int64(spec.Value(group.Count)) {
		return g.shrink(w, r, caller, body.Bytes(), req.overtaken)
	}
	group.Count, req.PolicyOverride = new(int(count)), ask.PolicyOverride
	return g.act(w, r, req, pipeline.Scale, body.Bytes())
}

// shrink logs a request for less work, and relays it.
func (g *Gateway) shrink(w http.ResponseWriter, r *http.Request, caller upstream.Caller, body []byte, overtaken func() error) error {
	report := g.intake.Pass(r, caller.Namespace, api.Param(r, "job"), pipeline.Request{Operation: pipeline.Scale, Caller: g.identify(r, caller)})
	edit := func(out *reply, answer rawjson.Value) { out.warn(answer, report) }
	return g.nomad.RelayWrite(w, caller.Request(r, body), g.editing(r, edit), overtaken)
}

// desiredCount returns a group's count from the job's scaling status, which an
// autoscaler's token may read, or else 0.
func desiredCount(ctx context.Context, caller upstream.Caller, id, group string) int64 {
	var status nomad.JobScaleStatusResponse
	if caller.Decode(ctx, upstream.JobPath(id)+"/scale", &status) != nil {
		return 0
	}
	return int64(status.TaskGroups[group].Desired)
}
