package gateway

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/controller"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/jobdiff"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// gate puts a job that needs the controller behind its gate, in a body that is
// otherwise ready for Nomad. A job that is stored just so keeps the binding that it
// has, or else every submission would make a new version.
func (g *Gateway) gate(req *request, body []byte) ([]byte, error) {
	if req.operation == pipeline.Validate || !req.controlled {
		return body, nil
	}
	if req.gated = binding.Admit(req.outcome.Job, req.outcome.Report.Diagnostics); req.gated == nil {
		return body, nil
	}
	id := spec.Value(req.Job.ID)
	stored, err := findJob(req.ctx, req.caller, id)
	if err != nil && client.Status(err) != http.StatusNotFound {
		return nil, asReply(err)
	}
	_, held := binding.Remove(stored.Raw)
	if held == nil {
		return withRecord(body, req.gated), nil
	}

	doc := rawjson.Parse(string(body))
	req.restoreCounts(doc)
	body = doc.Bytes()
	if !g.isStored(req, stored, held) {
		return withRecord(body, req.gated), nil
	}
	kept := withRecord(body, held)
	if req.unchanged, err = req.changesNothing(kept, stored); req.unchanged {
		req.gated = held
		return kept, nil
	}
	return withRecord(body, req.gated), err
}

// isStored reports whether a request's job is the one that was admitted before, as it
// was sent then or as it reads back. Nomad's diff alone would miss a changed spread.
func (g *Gateway) isStored(req *request, stored storedJob, held *binding.Record) bool {
	if req.EnforceIndex && req.JobModifyIndex != stored.index() || held.Seal != req.gated.Seal || !slices.Equal(held.Waived, req.gated.Waived) {
		return false
	}
	if held.Digest == req.gated.Digest {
		return true
	}
	text, _ := binding.Remove(stored.Raw)
	running, err := g.readRunning(text)
	return err == nil && jobdiff.Jobs(running.Job, req.outcome.Job).Type == jobdiff.None
}

// reevaluation returns the request that stands in for registering an unchanged job.
// Nomad would make a new version of it, as the last one came with another token.
func (req *request) reevaluation(r *http.Request) *http.Request {
	id := spec.Value(req.Job.ID)
	r = req.caller.Request(r, []byte(`{"JobID":`+rawjson.Text(id)+"}"))
	r.URL.Path, r.URL.RawPath = "/v1/job/"+id+"/evaluate", upstream.JobPath(id)+"/evaluate"
	return r
}

func withRecord(body []byte, record *binding.Record) []byte {
	doc := rawjson.Parse(string(body))
	job := rawjson.Member(doc.Root, "Job")
	doc.Replace(job, binding.Apply(job.Raw, record))
	return doc.Bytes()
}

// restoreCounts writes out the counts that a request asks to keep. Nomad cannot be
// left to keep them, as it holds 0 for a group that has finished.
func (req *request) restoreCounts(body *rawjson.Document) {
	if len(req.counts) == 0 {
		return
	}
	for name, group := range byName(rawjson.Member(body.Root, "Job"), "TaskGroups") {
		if count, kept := req.counts[name]; kept {
			body.Set(group, "Count", strconv.Itoa(count))
		}
	}
	body.Set(body.Root, "PreserveCounts", "false")
}

// changesNothing asks Nomad whether a body's job is the stored one, since only Nomad
// knows all that it adds to a job.
func (req *request) changesNothing(body []byte, stored storedJob) (bool, error) {
	job := rawjson.Member(rawjson.Parse(string(body)).Root, "Job")
	reply, err := req.caller.Ask(req.ctx, http.MethodPut, upstream.JobPath(spec.Value(req.Job.ID))+"/plan", []byte(`{"Diff":true,"Job":`+job.Raw+"}"))
	switch plan := rawjson.Parse(reply).Root; {
	case err != nil:
		return false, asReply(err)
	case plan.Get("JobModifyIndex").Uint() != stored.index(): // the leader has just bound it
		return false, errOvertaken
	default:
		return !isChange(plan.Get("Diff")), nil
	}
}

// followBinding makes the reply to a gated job's registration that of its binding,
// if the leader makes one at once. Nomad's CLI would call the gate a failure.
func (out *reply) followBinding(answer rawjson.Value, req *request) {
	if req.gated == nil || req.unchanged || answer.Get("EvalID").Str == "" || spec.Value(req.Job.Stop) {
		return
	}
	key := controller.Key{Namespace: req.Namespace, ID: spec.Value(req.Job.ID)}
	if bound, ok := out.gateway.controller.Await(out.ctx, key, answer.Get("JobModifyIndex").Uint()); ok {
		out.Set(answer, "EvalID", rawjson.Text(bound.EvalID))
		for _, name := range []string{"EvalCreateIndex", "JobModifyIndex", "Index"} {
			out.Set(answer, name, rawjson.Text(bound.Index))
		}
	}
}

// unbind returns a request's text without the binding of a job that was copied
// straight from Nomad, and takes that off its job too. No caller's record is used.
func unbind(s *api.Submission, text string) (string, error) {
	if !binding.Present(text) {
		return text, nil
	}
	body := rawjson.Parse(text)
	found := rawjson.Member(body.Root, "Job")
	plain, record := binding.Remove(found.Raw)
	if record == nil {
		return text, nil
	}
	job, err := decodeJob(plain)
	if err != nil {
		return "", api.Errorf(http.StatusBadRequest, "the job is unreadable without its binding: %v", err)
	}
	job.Namespace = s.Job.Namespace
	s.Job = job
	body.Replace(found, plain)
	return body.String(), nil
}

// staysBound is the [check] that Nomad is not asked to start bound work again by
// itself, on nodes that were chosen for another day.
func staysBound(req *request, _ *feasible.Index) spec.Diagnostics {
	switch {
	case !req.held.bound:
	case req.operation == pipeline.Revert:
		return fault("cannot-bind", "Not available with the controller",
			"The version would run on the nodes that it had then, as a token that may only revert cannot have it placed afresh. Revert with one that has submit-job.")
	case req.operation == pipeline.Scale && binding.IsBatch(req.held.job):
		return fault("cannot-bind", "Not available with the controller",
			"Scaling would run all of this batch job again on the nodes that it had. Register it with the new count instead.")
	}
	return nil
}
