package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// request is a submitted job on its way to Nomad.
type request struct {
	*api.Submission

	ctx     context.Context
	caller  upstream.Caller
	verbose bool

	asSent              []byte            // what Nomad gets in warn-only mode
	body                *rawjson.Document // what Nomad is sent, once it has been edited
	lists               *layout
	jobJSON, sourceJSON rawjson.Value // within body

	// stored reads the job that Nomad has under this one's id, at most once.
	stored func() (rawjson.Value, error)

	// held is set if the job is a stored one, or a child of one, and runs as it is.
	held *held

	// unread is the stored job that this one was made from, if the caller may not
	// read that.
	unread *spec.Job

	// counts are those that Nomad will keep whatever the job says, by group.
	counts map[string]int

	// overtaken, if set, is asked after Nomad has failed the request; see [pin].
	overtaken func() error

	// These are known once it has been judged.
	outcome      *pipeline.Outcome
	operation    pipeline.Operation
	mayReadNodes bool
	mirrored     bool // the mirror has the nodes of its region
	controlled   bool // and a controller places work there

	// gated is the record with which it is sent, if it needs the controller, and
	// unchanged says that it is the stored job's.
	gated     *binding.Record
	unchanged bool
}

// submitted returns the handler of a route whose body is a job.
func (g *Gateway) submitted(needed rights, serve func(http.ResponseWriter, *http.Request, *request) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		unreadable := func(err error) error {
			if !bytes.HasPrefix(bytes.TrimSpace(api.Body(r)), []byte("{")) { // Nomad takes no jobspec
				return err
			}
			return g.undecided(w, r, err)
		}
		s, err := g.intake.Read(r)
		if err != nil {
			return unreadable(err)
		}
		caller := g.nomad.As(r)
		if s.Judgeable() {
			if caller, err = g.callerIn(r, s.Namespace, jobRegion(s, caller.Region), needed); err != nil {
				return err
			}
		}
		req, err := g.newRequest(r, s, caller)
		if err != nil {
			return unreadable(err)
		}
		return serve(w, r, req)
	}
}

// undecided returns the reason why a request cannot be judged. Warn-only mode
// relays it instead.
func (g *Gateway) undecided(w http.ResponseWriter, r *http.Request, reason error) error {
	if !g.warnOnly {
		return reason
	}
	g.log.Warn("warn-only: a request that cannot be judged is relayed", "request", api.RequestID(r))
	api.Judged(r)
	return g.nomad.Relay(w, r)
}

// newRequest readies a submission for admission: as the job of its author, even if
// it was copied from Nomad with its markers, and as Nomad will store it.
func (g *Gateway) newRequest(r *http.Request, s *api.Submission, caller upstream.Caller) (*request, error) {
	req := &request{Submission: s, ctx: r.Context(), caller: caller, verbose: api.Verbose(r)}
	if s.Job == nil {
		return req, nil
	}
	req.stored = sync.OnceValues(func() (rawjson.Value, error) { return readJob(req.ctx, caller, spec.Value(s.Job.ID)) })

	text := s.JSON
	var err error
	if text == nil {
		if text, err = json.Marshal(s); err != nil {
			return nil, api.Errorf(http.StatusBadRequest, "the job cannot be written as JSON for Nomad: %v", err)
		}
	}
	req.asSent = text
	plain, err := unbind(s, string(text))
	if err != nil {
		return nil, err
	}
	if err := req.setBody(plain); err != nil {
		return nil, err
	}
	var copied *amendment.Record
	if marker.Present(s.Job) || g.copiedFromNomad(req) {
		_, copied = marker.Strip(s.Job, g.natives())
	}
	if err := g.recallStored(req, copied != nil); err != nil {
		return nil, err
	}
	s.Job.ParentID, s.Job.Dispatched = nil, false // only Nomad makes children
	if s.Job.Multiregion == nil {
		s.Job.Region = &caller.Region
	}
	return req, nil
}

// setBody takes the text of a request whose job is the one in hand.
func (req *request) setBody(text string) (err error) {
	req.body = rawjson.Parse(text)
	members, _ := rawjson.Members(req.body.Root, "Job", "Submission") // the intake has refused repeats
	req.jobJSON, req.sourceJSON = members[0], members[1]
	if req.lists, err = newLayout(req.Job, req.jobJSON); err != nil {
		return api.Errorf(http.StatusBadRequest, "the job is ambiguous: %v", err)
	}
	return nil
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
	job, err := decodeJob(stored.Raw)
	return err == nil && slices.Equal(submitted, marker.Authored(job))
}

// readBack reports whether the job was read from Nomad rather than written.
func (req *request) readBack() bool { return spec.Value(req.Job.SubmitTime) != 0 }
