package gateway

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/jobdiff"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// complete gives a registration what a read-modify-write drops on the way: its
// source and its labels.
//
// Nomad serves a version that came without a source with that of the first, and
// Terraform believes it. So a job that is the stored one keeps the stored source,
// and any other has its own JSON.
func (g *Gateway) complete(req *request) error {
	g.restoreLabels(req)
	if req.Source != nil {
		return nil
	}
	source, err := g.storedSource(req)
	if err != nil {
		return err
	}
	if source == "" {
		source = ownSource(req.jobJSON)
	}
	req.body.Put(req.body.Root, "Submission", req.sourceJSON, source)
	return nil
}

// restoreLabels gives a job that was read back the labels of the stored one, if
// it has none. Nomad's own clients have no field to keep them in.
func (g *Gateway) restoreLabels(req *request) {
	labelled := func(c spec.Constraint) bool { return c.Name != "" }
	if !req.readBack() {
		return
	}
	if own := marker.Authored(req.Job); len(own) == 0 || slices.ContainsFunc(own, labelled) {
		return
	}
	if stored, err := req.stored(); err == nil {
		marker.Relabel(req.Job, g.viewOf(stored.Raw).authored)
	}
}

// storedSource returns the stored job's submission if this is that job, or "".
func (g *Gateway) storedSource(req *request) (string, error) {
	if !req.readBack() {
		return "", nil
	}
	stored, err := req.stored()
	if err != nil {
		return "", unlessRefused(err)
	}
	_, previous := g.viewOf(stored.Raw).jobs()
	if previous == nil || jobdiff.Jobs(started(previous), started(req.Job)).Type != jobdiff.None {
		return "", nil
	}
	source, err := req.caller.Read(req.ctx, submissionPath(spec.Value(req.Job.ID), spec.Value(previous.Version)))
	return source, unlessRefused(err)
}

// started returns a copy of the job as `nomad job start` would send it.
func started(job *spec.Job) *spec.Job {
	job = job.WithDefaults()
	job.Stop = nil
	for g := range job.Groups() {
		if g.Scaling != nil {
			g.Scaling.Enabled = nil
		}
	}
	return job
}

// secretFields are where a job brings tokens to a server before 1.10. Nomad never
// stores them, so a source must not, and a revert has to bring them again.
var secretFields = []string{"ConsulToken", "VaultToken"}

// ownSource returns the submission whose source is a job's own JSON.
func ownSource(text rawjson.Value) string {
	job := rawjson.Parse(text.Raw)
	tokens, _ := rawjson.Members(job.Root, secretFields...)
	for _, token := range tokens {
		if token.Exists() {
			job.Replace(token, `""`)
		}
	}
	source, _ := jsontext.AppendQuote(make([]byte, 0, len(text.Raw)*5/4), job.Bytes()) // it was read as UTF-8
	return `{"Format":"json","Source":` + string(source) + "}"
}

func submissionPath(id string, version uint64) string {
	return upstream.JobPath(id) + "/submission?version=" + strconv.FormatUint(version, 10)
}

// unlessRefused drops the error of asking for what is not there, is not for this
// caller, or has an id that no path can name. Any other may pass, and is kept.
func unlessRefused(err error) error {
	if status := client.Status(err); status != 0 && status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		return nil
	}
	return asReply(err)
}
