package gateway

import (
	"net/http"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// rebase returns a job's text with the edits that make one job into the next.
func rebase(text rawjson.Value, from, to *spec.Job) string {
	encoded := func(job *spec.Job) rawjson.Value { return rawjson.Parse(rawjson.Text(&job.Job)).Root }
	return rawjson.Rebase(text, encoded(from), encoded(to))
}

// become puts another job in the place of the request's, in its text too.
func (req *request) become(next *spec.Job) error {
	req.lists.write(req.body)
	body := rawjson.Parse(string(req.body.Bytes()))
	job := rawjson.Member(body.Root, "Job")
	body.Replace(job, rebase(job, req.Job, next))
	marker.Relabel(next, marker.Authored(req.Job))
	req.Job = next
	return req.setBody(body.String())
}

// recall readies a job that was read back to be amended as it was before. One that
// was copied straight from Nomad has the changes still in it.
func (req *request) recall(record *amendment.Record, copied bool) error {
	if record == nil || !admission.Readable(req.Job) {
		return nil
	}
	authored := req.Job.Clone()
	if copied {
		record.Restore(authored)
	}
	record.Forget(authored)
	return req.become(authored)
}

// recallStored is recall with the stored job's record. A record that comes with a
// request is never used, so no caller can forge one.
func (g *Gateway) recallStored(req *request, copied bool) error {
	if g.warnOnly || !copied && (!req.readBack() || !g.intake.Pipeline().Amends()) {
		return nil
	}
	stored, err := req.stored()
	if err != nil {
		return unlessRefused(err)
	}
	return req.recall(g.viewOf(stored.Raw).record, copied)
}

// amend makes the request's job the one that admission made of it, and returns the
// implicit constraints to store, of which one says how to get back.
func (req *request) amend() ([]spec.Constraint, error) {
	outcome := req.outcome
	if !outcome.Report.Valid() { // it is only being validated
		return outcome.Constraints, nil
	}
	record := amendment.Of(req.Job, outcome)
	if len(outcome.Report.ImplicitChanges) > 0 {
		if err := req.become(outcome.Amended); err != nil {
			return nil, api.Errorf(http.StatusInternalServerError, "the changed job cannot be written for Nomad: %v", err)
		}
	}
	return marker.WithRecord(outcome.Constraints, req.Job, record), nil
}
