package gateway

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/naming"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// reply is an answer from Nomad on its way out to a caller. Its methods each
// edit one kind of thing within it.
type reply struct {
	*rawjson.Document

	gateway *Gateway
	ctx     context.Context
	caller  upstream.Caller
	query   url.Values

	lookups map[[2]string]rawjson.Value // what Nomad has said, by namespace and path
}

// maxLookups bounds the requests that one reply may cause.
const maxLookups = 64

// editor is a method of reply.
type editor func(*reply, rawjson.Value)

// each applies an editor to every element of an array.
func each(edit editor) editor {
	return func(out *reply, array rawjson.Value) {
		for _, element := range rawjson.Elements(array) {
			edit(out, element)
		}
	}
}

// editing returns the edit of the replies to r.
func (g *Gateway) editing(r *http.Request, edit editor) upstream.Edit {
	return func(text string) []byte {
		out := &reply{Document: rawjson.Parse(text), gateway: g, ctx: r.Context(), caller: g.nomad.As(r), query: api.Query(r)}
		if !out.Root.IsObject() && !out.Root.IsArray() {
			return []byte(text)
		}
		edit(out, out.Root)
		return out.Bytes()
	}
}

// edited returns the handler of a read whose reply needs an edit.
func (g *Gateway) edited(edit editor) handler { return g.editedBy(g.nomad.RelayEdited, edit) }

// editedBy is edited with another way to relay the reply.
func (g *Gateway) editedBy(relay func(http.ResponseWriter, *http.Request, upstream.Edit) error, edit editor) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if g.asStored(r) {
			return g.nomad.Relay(w, r)
		}
		return relay(w, r, g.editing(r, edit))
	}
}

// asStored reports whether a read is to show what Nomad holds, markers and all.
func (g *Gateway) asStored(r *http.Request) bool { return api.AsStored(r) || g.warnOnly }

func (out *reply) job(stored rawjson.Value) { out.show(stored, out.gateway.viewOf(stored.Raw)) }

// show puts a job's view in its place.
func (out *reply) show(stored rawjson.Value, v *view) {
	if stored.IsObject() {
		out.Replace(stored, v.text)
	}
}

// versions edits a job's history. Each diff leads to the version at the same
// position, from the one before it or from the one that the query names.
func (out *reply) versions(history rawjson.Value) {
	stored := history.Get("Versions").Array()
	views := make([]*view, len(stored))
	for i, job := range stored {
		views[i] = out.gateway.viewOf(job.Raw)
		out.show(job, views[i])
	}
	tag, number := out.query.Get("diff_tag"), out.query.Get("diff_version")
	base := slices.IndexFunc(stored, func(job rawjson.Value) bool {
		if tag != "" {
			return job.Get("VersionTag.Name").Str == tag
		}
		version, err := strconv.ParseUint(number, 10, 64)
		return err == nil && job.Get("Version").Uint() == version
	})
	for i, diff := range rawjson.Elements(history.Get("Diffs")) {
		from := base
		if from < 0 {
			from = i + 1
		}
		if max(i, from) < len(views) {
			out.diff(diff, views[from], views[i])
		}
	}
}

func (out *reply) allocation(alloc rawjson.Value) {
	job, group := alloc.Get("Job"), alloc.Get("TaskGroup").Str
	v := out.gateway.explainedViewOf(job.Raw)
	out.show(job, v)
	binding := slices.DeleteFunc(slices.Clone(v.implicit), func(c spec.Constraint) bool { return !c.Binds(group) })
	out.setImplicit(alloc, binding)
	out.decision(alloc, v)
	out.setChanges(alloc, v.changes.In(group))
	out.rename(alloc.Get("Metrics"), func(counts map[string]int) map[string]int {
		return naming.WithChanges(naming.Listed(counts, group, v.constraints()), v.changes.In(group))
	})
}

func (out *reply) evaluation(eval rawjson.Value) {
	v := out.jobOf(eval)
	out.setImplicit(eval, v.implicit)
	out.waits(eval, v)
	out.failures(eval, v.constraints())
	if len(v.implicit) > 0 {
		out.Set(eval, "StatusDescription", rawjson.Text(naming.Description(eval.Get("StatusDescription").Str, v.implicit)))
	}
}

// listedEvaluation reads the evaluation's job only if there is a count to name.
func (out *reply) listedEvaluation(eval rawjson.Value) {
	if strings.Contains(eval.Raw, `"ConstraintFiltered":{`) || strings.Contains(eval.Raw, `"ConstraintFiltered": {`) {
		out.failures(eval, out.jobOf(eval).constraints())
	}
}

func (out *reply) events(batch rawjson.Value) {
	for _, event := range rawjson.Elements(batch.Get("Events")) {
		switch payload := event.Get("Payload"); event.Get("Topic").Str {
		case "Job":
			out.job(payload.Get("Job"))
		case "Allocation":
			out.job(payload.Get("Allocation.Job"))
		case "Evaluation":
			out.listedEvaluation(payload.Get("Evaluation"))
		}
	}
}

// jobOf returns the version of its job that was in force when an evaluation was
// made. The view is empty if Nomad has dropped that version or will not show it.
func (out *reply) jobOf(eval rawjson.Value) *view {
	namespace, id := eval.Get("Namespace").Str, eval.Get("JobID").Str
	made := max(eval.Get("CreateIndex").Uint(), eval.Get("JobModifyIndex").Uint())
	inForce := func(job rawjson.Value) bool {
		return job.IsObject() && job.Get("ID").Str == id && job.Get("JobModifyIndex").Uint() <= made
	}
	// Most evaluations are of the current version, a fraction of the history.
	if job := out.lookUp(namespace, upstream.JobPath(id)); inForce(job) {
		return out.gateway.explainedViewOf(job.Raw)
	}
	for _, job := range rawjson.Elements(out.lookUp(namespace, upstream.JobPath(id)+"/versions").Get("Versions")) {
		if inForce(job) {
			return out.gateway.explainedViewOf(job.Raw)
		}
	}
	return &view{}
}

// lookUp asks Nomad for what adds to a reply, which is worth showing without it.
func (out *reply) lookUp(namespace, path string) rawjson.Value {
	key := [...]string{namespace, path}
	if _, known := out.lookups[key]; !known && len(out.lookups) < maxLookups {
		if out.lookups == nil {
			out.lookups = make(map[[2]string]rawjson.Value)
		}
		caller := out.caller
		caller.Namespace = namespace
		text, _ := caller.Read(out.ctx, path)
		out.lookups[key] = rawjson.Parse(text).Root
	}
	return out.lookups[key]
}

// failures names the constraints in the FailedTGAllocs of an evaluation or plan.
func (out *reply) failures(owner rawjson.Value, constraints []spec.Constraint) {
	if failed := owner.Get("FailedTGAllocs"); failed.IsObject() {
		for group, metric := range failed.ForEach {
			out.rename(metric, func(counts map[string]int) map[string]int {
				return naming.Filtered(counts, group.Str, constraints)
			})
		}
	}
}

// rename rewrites the ConstraintFiltered of a placement's metrics.
func (out *reply) rename(metric rawjson.Value, name func(map[string]int) map[string]int) {
	counts := make(map[string]int)
	for key, count := range metric.Get("ConstraintFiltered").Map() {
		counts[key] = int(count.Int())
	}
	if named := name(counts); len(named) > 0 {
		out.Set(metric, "ConstraintFiltered", rawjson.Text(named))
	}
}

func (out *reply) setImplicit(owner rawjson.Value, constraints []spec.Constraint) {
	out.Set(owner, "ImplicitConstraints", rawjson.Text(append([]spec.Constraint{}, constraints...)))
}

func (out *reply) setChanges(owner rawjson.Value, changes []spec.Change) {
	if len(changes) > 0 {
		out.Set(owner, "ImplicitChanges", rawjson.Text(changes))
	}
}
