package api

import (
	"net/http"
	"strconv"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// RegisterResponse is Nomad's reply to a registration, with Tacit's findings.
type RegisterResponse struct {
	nomad.JobRegisterResponse

	ImplicitConstraints []spec.Constraint
	Feasibility         []spec.Feasibility
}

// PlanResponse is Nomad's reply to a plan, with Tacit's findings.
type PlanResponse struct {
	nomad.JobPlanResponse

	ImplicitConstraints []spec.Constraint
	Feasibility         []spec.Feasibility
}

// Refusal returns the 400 for a job that is not admitted, or nil.
func Refusal(report *spec.Report) error {
	if report.Valid() {
		return nil
	}
	return &Error{Status: http.StatusBadRequest, Message: "the job is refused:\n" + report.Error}
}

// Verbose reports whether the request asks for every node's verdict.
func Verbose(r *http.Request) bool {
	verbose, _ := strconv.ParseBool(Query(r).Get("verbose"))
	return verbose
}
