package api

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/hcl"
)

// Submission is a job and what is asked for it: Nomad's register, plan and
// validate requests in one. A back end may also make one from a stored job.
type Submission struct {
	// Job has no defaults yet, but its Namespace is settled. It is nil if a
	// jobspec did not parse, which admission then reports.
	Job *spec.Job

	// Source is what the job was made from, if that is known.
	Source *nomad.JobSubmission `json:"Submission"`

	Namespace string // settled as Nomad does: the query's, the request's, the job's, or "default"
	Region    string `json:",omitempty"`

	EnforceIndex      bool   `json:",omitempty"`
	JobModifyIndex    uint64 `json:",omitempty"`
	PolicyOverride    bool   `json:",omitempty"`
	PreserveCounts    bool   `json:",omitempty"`
	PreserveResources bool   `json:",omitempty"`
	EvalPriority      int    `json:",omitempty"`
	Diff              bool   `json:",omitempty"`

	// JSON is the request as it came, in UTF-8. It is nil for a jobspec.
	JSON []byte `json:"-"`

	parsed   pipeline.Draft
	pipeline *pipeline.Pipeline
	weighed  *spec.Job // the one that the request has claimed memory for
}

// draft is what was parsed, with the job as the back end has left it.
func (s *Submission) draft() pipeline.Draft {
	draft := s.parsed
	draft.Job = s.Job
	return draft
}

// Judgeable reports whether there is a job, or enough of a faulty jobspec, for the
// policy to have something to say. Its Namespace is then known.
func (s *Submission) Judgeable() bool { return s.Job != nil || spec.Value(s.parsed.File).Job != nil }

// Read reads the job that a request carries, as Nomad's JSON or as a jobspec,
// and checks that the caller may use its namespace. The route has a JobBody.
func (in *Intake) Read(r *http.Request) (*Submission, error) {
	s := &Submission{pipeline: in.Pipeline()}
	read := s.readJSON
	if isJobspec(r) {
		read = s.readJobspec
	}
	if err := read(r); err != nil {
		return nil, err
	}
	s.weighed = s.Job

	s.Namespace = cmp.Or(Query(r).Get("namespace"), s.Namespace)
	job := cmp.Or(s.Job, spec.Value(s.parsed.File).Job) // a part of one is judged too, by the operator's rules
	if job == nil {
		return s, nil
	}
	s.Namespace = cmp.Or(s.Namespace, spec.Value(job.Namespace), nomad.DefaultNamespace)
	job.Namespace = new(s.Namespace)

	x := exchangeOf(r)
	if id := spec.Value(job.ID); s.Job != nil && x.jobID != "" && x.jobID != id {
		return nil, Errorf(http.StatusBadRequest, "the path names the job %q but the body %q; make them the same", x.jobID, id)
	}
	if err := x.caller.checkNamespace(x.route.Access, s.Namespace); err != nil {
		return nil, err
	}
	return s, nil
}

func isJobspec(r *http.Request) bool {
	header := r.Header.Get("Content-Type")
	if header == "" {
		return false
	}
	kind, _, _ := mime.ParseMediaType(header)
	return kind == "application/hcl" || kind == "application/x-hcl"
}

// nomadJSON reads JSON as Nomad does, except that a repeated key is an error:
// two readers that settle it differently would admit one job and run another.
var nomadJSON = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))

func (s *Submission) readJSON(r *http.Request) error {
	for _, name := range []string{"check_index", "default_namespace", "var", "variables", "workspace"} {
		if Query(r).Has(name) {
			return Errorf(http.StatusBadRequest, "the parameter %s goes with a jobspec; send one with Content-Type: application/hcl, or drop it", name)
		}
	}
	body, diags := hcl.Text("request body", Body(r))
	if diags.HasErrors() {
		return faulty("", diags)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return Errorf(http.StatusBadRequest,
			`the request body is not a JSON object; send {"Job": {...}}, or a jobspec with Content-Type: application/hcl`)
	}
	if diags := s.pipeline.Policy().Limits.CheckJSON("request body", body); diags.HasErrors() {
		return faulty("", diags)
	}
	decoded, err := decodeWithin(r, jsonWeight(body), func() (*Submission, *spec.Job, error) {
		fresh := &Submission{JSON: body, pipeline: s.pipeline}
		if err := json.Unmarshal(body, fresh, nomadJSON); err != nil {
			return nil, nil, Errorf(http.StatusBadRequest, "the request body is not a job in Nomad's JSON: %v", err)
		}
		return fresh, fresh.Job, nil
	})
	if err != nil {
		return err
	}
	if *s = *decoded; s.Job == nil {
		return Errorf(http.StatusBadRequest, `the request body has no job; send {"Job": {...}}`)
	}
	return nil
}

// readJobspec reads a body that is the jobspec itself. What JSON would carry
// beside the job comes in the query.
func (s *Submission) readJobspec(r *http.Request) (err error) {
	query := Query(r)
	if index := query.Get("check_index"); index != "" {
		if s.JobModifyIndex, err = strconv.ParseUint(index, 10, 64); err != nil {
			return Errorf(http.StatusBadRequest, "check_index is %q; it takes a job modify index, or 0 for a new job", index)
		}
		s.EnforceIndex = true
	}
	s.Diff = true

	source := Body(r)
	if s.parsed, err = parseWithin(r, s.pipeline, source, parseOptions(query)); err != nil {
		return err
	}
	if job := spec.Value(s.parsed.File).Job; job != nil {
		s.Namespace = cmp.Or(spec.Value(job.Namespace), query.Get("default_namespace"))
	}
	if s.parsed.Diagnostics.HasErrors() {
		return nil
	}
	if !utf8.Valid(source) { // JSON could not give it back
		source, _ = hcl.Text("", source)
	}
	s.Job = s.parsed.Job
	s.Source = &nomad.JobSubmission{Source: string(source), Format: s.parsed.File.Format, VariableFlags: variableFlags(query["var"])}
	s.Source.Variables = query.Get("variables")
	return nil
}

// parseOptions give a jobspec neither the server's files nor its environment.
func parseOptions(query url.Values) hcl.Options {
	opts := hcl.Options{
		Filename:  cmp.Or(query.Get("filename"), "jobspec"),
		Vars:      query["var"],
		Workspace: query.Get("workspace"),
	}
	if text := query.Get("variables"); text != "" {
		opts.VarFiles = []hcl.Source{{Name: "variables", Data: []byte(text)}}
	}
	return opts
}

func variableFlags(assignments []string) map[string]string {
	if len(assignments) == 0 {
		return nil
	}
	flags := make(map[string]string, len(assignments))
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		flags[name] = value
	}
	return flags
}
