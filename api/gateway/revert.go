package gateway

import (
	"cmp"
	"encoding/json"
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

// revert registers an earlier version afresh. Nomad's own revert would restore it
// as it was stored, with the constraints of that day or none, so it serves only
// where a registration cannot: for a caller who may not register, for a child,
// which would lose its parent, and in a region that no registration reaches.
func (g *Gateway) revert(w http.ResponseWriter, r *http.Request) error {
	var ask nomad.JobRevertRequest
	if err := api.ReadJSON(r, &ask); err != nil {
		return g.undecided(w, r, err)
	}
	if id := api.Param(r, "job"); ask.JobID != id || id == "" {
		return api.Errorf(http.StatusBadRequest, "the path names the job %q but JobID is %q; make them the same", id, ask.JobID)
	}
	caller, err := g.callerFor(r, ask.WriteRequest, rights{access.Revert})
	if err != nil {
		return err
	}
	history, byGateway, err := readAnyway(caller, func(c upstream.Caller) (string, error) {
		return c.Read(r.Context(), upstream.JobPath(ask.JobID)+"/versions")
	})
	current, target, err := findVersions(history, err, ask)
	if err != nil {
		return g.undecided(w, r, err)
	}
	mayRegister, err := g.access.May(r.Context(), caller, access.Register)
	if err != nil {
		return asReply(err)
	}
	if isChild := target.Get("ParentID").Str != ""; isChild || !mayRegister || !g.registersIn(r.Context(), caller.Region) {
		req, err := g.heldRequest(r, caller, storedJob{target, byGateway})
		if err != nil {
			return g.undecided(w, r, err)
		}
		req.held.mustBeComplete = !isChild
		return g.act(w, r, req, pipeline.Revert, api.Body(r))
	}

	req, err := g.revival(r, caller, ask, current, storedJob{target, byGateway})
	switch {
	case err != nil:
		return g.undecided(w, r, err)
	case g.warnOnly:
		report, err := g.judge(r, req, pipeline.Revert, g.stoppedSystemWork)
		if err != nil {
			return err
		}
		return g.nomad.RelayEdited(w, r, g.editing(r, func(out *reply, answer rawjson.Value) { out.report(answer, report) }))
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/v1/jobs", ""
	return g.store(w, r, req, pipeline.Revert)
}

// revival returns the registration that a request to revert comes down to.
func (g *Gateway) revival(r *http.Request, caller upstream.Caller, ask nomad.JobRevertRequest, current rawjson.Value, target storedJob) (*request, error) {
	reader := caller
	if target.byGateway {
		reader = caller.AsGateway()
	}
	source, err := reader.Read(r.Context(), submissionPath(ask.JobID, ask.JobVersion))
	if err := unlessRefused(err); err != nil {
		return nil, err
	}

	version := g.viewOf(target.Raw)
	job := rawjson.Parse(version.text)
	job.Set(job.Root, "VersionTag", "null") // a tag belongs to one version
	secrets, _ := rawjson.Members(rawjson.Parse(string(api.Body(r))).Root, secretFields...)
	for i, secret := range secrets {
		if secret.Exists() {
			job.Set(job.Root, secretFields[i], secret.Raw)
		}
	}
	body := rawjson.Parse("{}")
	body.Set(body.Root, "Job", job.String())
	body.Set(body.Root, "Submission", cmp.Or(source, "null"))
	if ask.EnforcePriorVersion != nil {
		body.Set(body.Root, "EnforceIndex", "true")
		body.Set(body.Root, "JobModifyIndex", current.Get("JobModifyIndex").Raw)
	}

	s := &api.Submission{JSON: body.Bytes()}
	if err := json.Unmarshal(s.JSON, s); err != nil {
		return nil, api.Errorf(http.StatusBadGateway, "version %d of job %q is unreadable: %v", ask.JobVersion, ask.JobID, err)
	}
	s.Namespace, s.Region = spec.Value(s.Job.Namespace), caller.Region
	s.Job.SubmitTime = nil // its labels and source are its own, not the current version's
	req, err := g.newRequest(r, s, caller)
	if err != nil {
		return nil, err
	}
	if target.byGateway {
		req.unread = s.Job.Clone()
	}
	return req, req.recall(version.record, false)
}

// findVersions returns a job's current version and the one to go back to. Where
// Nomad would refuse to revert, the status is the one that it gives: always 500.
func findVersions(history string, unread error, ask nomad.JobRevertRequest) (current, target rawjson.Value, err error) {
	for i, job := range rawjson.Elements(rawjson.Parse(history).Root.Get("Versions")) {
		if i == 0 {
			current = job
		}
		if job.Get("Version").Uint() == ask.JobVersion {
			target = job
		}
	}
	switch version := current.Get("Version").Uint(); {
	case client.Status(unread) == http.StatusNotFound:
		err = api.Errorf(http.StatusInternalServerError, "job %q not found; check the id and the namespace", ask.JobID)
	case unread != nil:
		err = asReply(unread)
	case !target.Exists():
		err = api.Errorf(http.StatusInternalServerError, "job %q has no version %d; its history lists those that Nomad keeps", ask.JobID, ask.JobVersion)
	case ask.JobVersion == version:
		err = api.Errorf(http.StatusInternalServerError, "job %q is at version %d already", ask.JobID, version)
	case ask.EnforcePriorVersion != nil && *ask.EnforcePriorVersion != version:
		err = api.Errorf(http.StatusInternalServerError, "job %q is at version %d, not at version %d as the request requires", ask.JobID, version, *ask.EnforcePriorVersion)
	}
	return current, target, err
}
