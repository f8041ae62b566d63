package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/rawjson"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
)

// request is a submitted job on its way to Nomad.
type request struct {
	*api.Submission

	ctx     context.Context
	caller  upstream.Caller
	verbose bool

	body                *rawjson.Document // what Nomad is sent, once it has been edited
	lists               *layout
	jobJSON, sourceJSON rawjson.Value // within body

	// stored reads the job that Nomad has under this one's id, at most once.
	stored func() (rawjson.Value, error)

	// These are known once it has been judged.
	result       admission.Result
	mayReadNodes bool
}

// submitted returns the handler of a route whose body is a job.
func (g *Gateway) submitted(serve func(http.ResponseWriter, *http.Request, *request) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		s, err := g.intake.Read(r)
		var req *request
		if err == nil {
			req, err = g.newRequest(r, s)
		}
		switch {
		case err == nil:
			return serve(w, r, req)
		case g.warnOnly && bytes.HasPrefix(bytes.TrimSpace(api.Body(r)), []byte("{")):
			g.log.Warn("warn-only: an unreadable request is relayed", "request", api.RequestID(r))
			return g.nomad.Relay(w, r)
		}
		return err
	}
}

// newRequest readies a submission for admission, as the job of its author even
// if it was copied from Nomad with its markers.
func (g *Gateway) newRequest(r *http.Request, s *api.Submission) (*request, error) {
	req := &request{Submission: s, ctx: r.Context(), caller: g.nomad.As(r), verbose: api.Verbose(r)}
	if s.Job == nil {
		return req, nil
	}
	req.caller.Namespace = s.Namespace
	req.caller.Region = cmp.Or(req.caller.Region, s.Region, ownRegion(s.Job))
	req.stored = sync.OnceValues(func() (rawjson.Value, error) {
		text, err := req.caller.Read(req.ctx, jobPath(spec.Value(s.Job.ID)))
		return rawjson.Parse(text).Root, err
	})

	text := s.JSON
	var err error
	if text == nil {
		if text, err = json.Marshal(s); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the job cannot be written as JSON for Nomad: %v", err)
		}
	}
	req.body = rawjson.Parse(string(text))
	members, _ := rawjson.Members(req.body.Root, "Job", "Submission") // the intake has refused repeats
	req.jobJSON, req.sourceJSON = members[0], members[1]
	if req.lists, err = newLayout(s.Job, req.jobJSON); err != nil {
		return nil, api.Errorf(http.StatusBadRequest, "the job is ambiguous: %v", err)
	}
	if marker.Present(s.Job) || g.copiedFromNomad(req) {
		marker.Strip(s.Job, g.derive)
	}
	return req, nil
}

// copiedFromNomad reports whether a job has exactly the stored job's constraints,
// with some that the gateway would not have shown. Without markers, nothing else
// tells Nomad's own from the author's.
func (g *Gateway) copiedFromNomad(req *request) bool {
	if !req.readBack() {
		return false
	}
	submitted := marker.Authored(req.Job)
	if len(submitted) == 0 {
		return false
	}
	stored, err := req.stored()
	if err != nil || len(g.viewOf(stored.Raw).implicit) == 0 {
		return false
	}
	var held spec.Job
	return held.UnmarshalJSON([]byte(stored.Raw)) == nil && slices.Equal(submitted, marker.Authored(&held))
}

// readBack reports whether the job was read from Nomad rather than written.
func (req *request) readBack() bool { return spec.Value(req.Job.SubmitTime) != 0 }

// ownRegion returns the region that a job asks for. Nomad reads the default as
// that of the agent which gets the request.
func ownRegion(job *spec.Job) string {
	if region := spec.Value(job.Region); region != nomad.GlobalRegion {
		return region
	}
	return ""
}
