package gateway

import (
	"cmp"
	"net/http"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// preserving returns a registration with the counts and resources that it asks to
// keep from the stored job, so that it is judged as it will be stored.
func (g *Gateway) preserving(r *http.Request, req *request) (*request, error) {
	if req.Job == nil || !req.PreserveCounts && !req.PreserveResources {
		return req, nil
	}
	id := spec.Value(req.Job.ID)
	stored, err := findJob(req.ctx, req.caller, id)
	switch {
	case client.Status(err) == http.StatusNotFound: // nothing to keep, and index 0 sees that it stays so
	case err != nil && g.warnOnly:
		return req, nil
	case err != nil:
		return nil, asReply(err)
	}
	running, _ := binding.Remove(stored.Raw)
	groups := byName(rawjson.Parse(running).Root, "TaskGroups") // what is in force, changes included
	if req.PreserveResources {
		if req, err = g.withResources(r, req, groups); err != nil {
			return nil, err
		}
	}
	if req.PreserveCounts {
		req.keepCounts(groups)
	}
	if !req.EnforceIndex {
		req.body.Set(req.body.Root, "EnforceIndex", "true")
		req.overtaken = pin(req.ctx, req.caller, id, stored, req.body)
	}
	return req, nil
}

// withResources writes the stored tasks' resources into the request. That cannot be
// left to Nomad: a server before 1.11 ignores the flag, and would store the job's.
func (g *Gateway) withResources(r *http.Request, req *request, stored map[string]rawjson.Value) (*request, error) {
	body := rawjson.Parse(req.body.Root.Raw)
	body.Set(body.Root, "PreserveResources", "false")
	for name, group := range byName(req.jobJSON, "TaskGroups") {
		was := byName(stored[name], "Tasks")
		for name, task := range byName(group, "Tasks") {
			if resources := was[name].Get("Resources"); resources.IsObject() {
				body.Set(task, "Resources", resources.Raw)
			}
		}
	}
	job, err := decodeJob(rawjson.Member(rawjson.Parse(body.String()).Root, "Job").Raw)
	if err != nil {
		return nil, api.Errorf(http.StatusBadGateway, "the stored job's resources are unreadable: %v", err)
	}
	s := *req.Submission
	s.JSON, s.Job, job.Namespace = body.Bytes(), job, req.Job.Namespace
	next, err := g.newRequest(r, &s, req.caller)
	if err == nil {
		next.asSent = req.asSent
	}
	return next, err
}

// byName returns the groups of a job, or the tasks of a group.
func byName(owner rawjson.Value, list string) map[string]rawjson.Value {
	named := make(map[string]rawjson.Value)
	for _, element := range rawjson.Elements(rawjson.Member(owner, list)) {
		named[rawjson.Member(element, "Name").Str] = element
	}
	return named
}

// keepCounts gives the job that is judged the stored counts. Its text keeps the
// author's, which Nomad checks against the scaling range before it replaces them.
func (req *request) keepCounts(stored map[string]rawjson.Value) {
	req.counts = make(map[string]int)
	for _, group := range req.Job.TaskGroups {
		if group == nil {
			continue
		}
		name := spec.Value(group.Name)
		if was, exists := stored[name]; exists {
			if group.Scaling != nil && group.Scaling.Min == nil { // it defaults to the author's count
				group.Scaling.Min = new(int64(*cmp.Or(group.Count, new(1))))
			}
			req.counts[name] = int(was.Get("Count").Int())
			group.Count = new(req.counts[name])
		}
	}
}

// countsKept is the [check] that no amender has changed a count which Nomad will
// put back, and so had the job judged by one that it will not have.
func countsKept(req *request, _ *feasible.Index) (diags spec.Diagnostics) {
	for group := range req.outcome.Job.Groups() {
		if kept, exists := req.counts[group.Name]; exists && kept != spec.Value(group.Count) {
			diags = append(diags, fault("count-not-preserved", "Count cannot be preserved",
				"The operator's policy gives group %q the count %d. Register the job without preserving counts.", group.Name, spec.Value(group.Count))...)
		}
	}
	return diags
}
