package gateway

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/access"
)

type handler = func(http.ResponseWriter, *http.Request) error

// Routes implements [api.Backend]. Access is nominal: Nomad's ACLs decide.
func (g *Gateway) Routes() []api.Route {
	write := func(pattern string, needed rights, handle handler) api.Route {
		return api.Route{Method: http.MethodPut, Pattern: pattern, Access: api.Submit, Screen: g.screen(needed), Handle: tidy(persistent(handle))}
	}
	submit := func(pattern string, needed rights, serve func(http.ResponseWriter, *http.Request, *request) error) api.Route {
		route := write(pattern, needed, g.submitted(needed, serve))
		route.Body = api.JobBody
		return route
	}
	read := func(pattern string, handle handler) api.Route {
		return api.Route{Method: http.MethodGet, Pattern: pattern, Access: api.Read, Handle: handle}
	}
	validate := submit("/v1/validate/job", rights{access.Validate}, g.validate)
	validate.Access = api.Read

	return []api.Route{
		validate,
		submit("/v1/jobs", submitting, g.register),
		submit("/v1/job/{job}", submitting, g.register),
		submit("/v1/job/{job}/plan", rights{access.Plan}, g.plan),
		write("/v1/job/{job}/revert", rights{access.Revert}, g.revert),
		write("/v1/job/{job}/scale", rights{access.Scale}, g.scale),
		write("/v1/job/{job}/dispatch", rights{access.Dispatch}, g.dispatch),
		write("/v1/job/{job}"+payloadRoute, rights{access.Dispatch}, g.dispatchPayload),
		write("/v1/job/{job}/periodic/force", rights{access.Force}, g.force),

		read("/v1/jobs", g.listJobs),
		read("/v1/job/{job}", g.edited((*reply).job)),
		read("/v1/job/{job}/versions", g.edited((*reply).versions)),
		read("/v1/allocation/{id}", g.edited((*reply).allocation)),
		read("/v1/node/{id}/allocations", g.editedBy(g.nomad.RelayElements, (*reply).allocation)), // each repeats its job
		read("/v1/evaluation/{id}", g.edited((*reply).evaluation)),
		read("/v1/evaluations", g.edited(each((*reply).listedEvaluation))),
		read("/v1/job/{job}/evaluations", g.edited(each((*reply).listedEvaluation))),
		read("/v1/event/stream", g.editedBy(g.nomad.RelayLines, (*reply).events)),

		read("/v1/tacit/caller", g.readCaller),
		read("/v1/tacit/implicit", g.readImplicit),
		read("/v1/tacit/nodes", g.nodeDocuments),
		read("/v1/tacit/pools", g.pools),
		read("/v1/tacit/gateway", g.status),
	}
}

// tidy refuses a write whose job id has a part that is empty or only dots. A proxy
// that tidied the path would lead it to another job or route than was judged.
func tidy(serve handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if id := "/" + api.Param(r, "job"); path.Clean(id) != id {
			return api.Errorf(http.StatusBadRequest, "the job id %q cannot stand in a path; register such a job at /v1/jobs, or rename it", id[1:])
		}
		return serve(w, r)
	}
}

// Fallback implements [api.Backend]. It relays the request untouched, unless it
// is meant for Tacit or could bring Nomad a job.
func (g *Gateway) Fallback(w http.ResponseWriter, r *http.Request) error {
	if strings.HasPrefix(r.URL.Path, "/v1/tacit/") {
		return api.Unsupported(r, "the gateway has no such route; agents and snapshots belong to the embedded server")
	}
	if clean := path.Clean(r.URL.Path); carriesJob(clean) && !carriesJob(r.URL.Path) {
		// Nomad would redirect too, but a proxy before it might tidy the path
		// instead, and so let a job in unadmitted.
		http.Redirect(w, r, (&url.URL{Path: clean, RawQuery: r.URL.RawQuery}).String(), http.StatusTemporaryRedirect)
		return nil
	}
	if method := strings.ToUpper(r.Method); carriesJob(r.URL.Path) && !g.warnOnly && (method == http.MethodPut || method == http.MethodPost) {
		if method != r.Method { // as with a path, a proxy might tidy it
			return api.Errorf(http.StatusMethodNotAllowed, "there is no method %q; write %s", r.Method, method)
		}
		if err := refuseStowaway(w, r); err != nil {
			return err
		}
	}
	return g.nomad.Relay(w, r)
}

// carriesJob reports whether a job may be sent to a path.
func carriesJob(route string) bool {
	return route == "/v1/jobs" || route == "/v1/validate/job" || strings.HasPrefix(route, "/v1/job/")
}

// A job's other routes take a few fields, and anyone may call them.
const (
	maxSmallBody     = 16 << 10
	smallBodyTimeout = 10 * time.Second
)

// refuseStowaway refuses a job in the body of a route that takes none. A server that
// lacks the route would read its ending as a part of the id, and register the job.
// The body is left to be read again.
func refuseStowaway(w http.ResponseWriter, r *http.Request) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(smallBodyTimeout)) // an in-process call has no connection
	body, err := io.ReadAll(io.LimitReader(r.Body, maxSmallBody+1))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
	if err != nil {
		return api.Errorf(http.StatusBadRequest, "reading the request body: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})

	const remedy = "to register a job whose id ends like a route, send it to /v1/jobs"
	var fields struct{ Job json.RawMessage }
	switch {
	case len(body) > maxSmallBody:
		return api.Errorf(http.StatusRequestEntityTooLarge, "this route takes no job, and at most %d bytes; %s", maxSmallBody, remedy)
	case len(bytes.TrimSpace(body)) == 0:
		return nil
	case json.Unmarshal(body, &fields) != nil:
		return api.Errorf(http.StatusBadRequest, "the request body is not one JSON object")
	case fields.Job != nil:
		return api.Errorf(http.StatusBadRequest, "this route takes no job; %s", remedy)
	}
	return nil
}
