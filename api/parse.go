package api

import (
	"net/http"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/hcl"
)

// ParseRoute is Nomad's /v1/jobs/parse, for a back end to list among its own.
func (in *Intake) ParseRoute() Route {
	return Route{Method: http.MethodPut, Pattern: "/v1/jobs/parse", Access: Read, Body: JobBody, Handle: in.serveParse}
}

func (in *Intake) serveParse(w http.ResponseWriter, r *http.Request) error {
	var request nomad.JobsParseRequest
	if isJobspec(r) {
		request.JobHCL = string(Body(r))
	} else if err := ReadJSON(r, &request); err != nil {
		return err
	}
	if request.JobHCL == "" {
		return Errorf(http.StatusBadRequest, `the request has no jobspec; send {"JobHCL": "..."}`)
	}

	opts := parseOptions(Query(r))
	opts.Lenient = true // as on a Nomad server
	if request.Variables != "" {
		opts.VarFiles = []hcl.Source{{Name: "Variables", Data: []byte(request.Variables)}}
	}
	draft, err := parseWithin(r, in.Pipeline(), []byte(request.JobHCL), opts)
	if err != nil {
		return err
	}
	if diags := draft.Diagnostics; diags.HasErrors() {
		return faulty("the jobspec does not parse:\n", diags)
	}
	job := draft.Job
	if request.Canonicalize {
		result := in.Pipeline().Derive(job)
		if job = result.Job; job == nil {
			return faulty("the job is malformed:\n", result.Diagnostics)
		}
	}
	data, err := job.MarshalJSON() // which WriteJSON would scan once more
	if err != nil {
		return err
	}
	return WriteRawJSON(w, data)
}
