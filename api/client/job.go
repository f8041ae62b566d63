package client

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
)

// RegisterOptions are the choices that go with a registration.
type RegisterOptions struct {
	Submission *nomad.JobSubmission

	// CheckIndex, if set, is the modify index that the stored job must have; 0
	// means that there must be none.
	CheckIndex *uint64

	PreserveCounts    bool
	PreserveResources bool
	EvalPriority      int

	// PolicyOverride asks to pass the rules that are overridable.
	PolicyOverride bool
}

// StopOptions are the choices that go with stopping a job.
type StopOptions struct {
	Purge           bool // also forget the job
	NoShutdownDelay bool
	EvalPriority    int
}

// Registration is the reply to Register.
type Registration struct {
	EvalID         string // empty when nothing is to be placed now
	JobModifyIndex uint64
	Warnings       string

	// ImplicitConstraints is nil if the server is plain Nomad.
	ImplicitConstraints []spec.Constraint
	ImplicitChanges     []spec.Change `json:",omitempty"`
}

// Plan is what registering a job would do. From plain Nomad, its ImplicitConstraints
// and Feasibility are nil.
type Plan wire.PlanResponse

// History is a job's versions, newest first. Diffs[i], when asked for, leads
// from Versions[i+1] to Versions[i].
type History struct {
	Versions []*spec.Job
	Diffs    []*nomad.JobDiff
}

func jobPath(id string) string { return "/v1/job/" + url.PathEscape(id) }

func jobsPath(prefix string) string { return "/v1/jobs?prefix=" + url.QueryEscape(prefix) }

// Validate asks for the server's report on a job.
func (c *Client) Validate(ctx context.Context, job *spec.Job) (*spec.Report, error) {
	return c.report(ctx, "/v1/validate/job", job)
}

// Explain is Validate with every node's verdict.
func (c *Client) Explain(ctx context.Context, job *spec.Job) (*spec.Report, error) {
	return c.report(ctx, "/v1/validate/job?verbose=true", job)
}

func (c *Client) report(ctx context.Context, path string, job *spec.Job) (*spec.Report, error) {
	report := new(spec.Report)
	return report, c.Put(ctx, path, struct{ Job *spec.Job }{job}, report)
}

// Register submits a job.
func (c *Client) Register(ctx context.Context, job *spec.Job, opts RegisterOptions) (*Registration, error) {
	request := struct {
		nomad.JobRegisterRequest
		Job *spec.Job
	}{nomad.JobRegisterRequest{
		Submission:        opts.Submission,
		EnforceIndex:      opts.CheckIndex != nil,
		JobModifyIndex:    spec.Value(opts.CheckIndex),
		PreserveCounts:    opts.PreserveCounts,
		PreserveResources: opts.PreserveResources,
		EvalPriority:      opts.EvalPriority,
		PolicyOverride:    opts.PolicyOverride,
	}, job}
	reply := new(Registration)
	return reply, c.Put(ctx, "/v1/jobs?tacit_diagnostics=true", request, reply)
}

// Plan asks what registering a job would do, and changes nothing. Verbose asks
// for each node's verdict.
func (c *Client) Plan(ctx context.Context, job *spec.Job, verbose bool) (*Plan, error) {
	request := struct {
		Job  *spec.Job
		Diff bool
	}{job, true}
	plan := new(Plan)
	return plan, c.Put(ctx, fmt.Sprintf("%s/plan?tacit_diagnostics=true&verbose=%t", jobPath(spec.Value(job.ID)), verbose), request, plan)
}

// Stop stops a job. It returns the id of the evaluation that does the work, if
// there is one.
func (c *Client) Stop(ctx context.Context, id string, opts StopOptions) (evalID string, err error) {
	query := url.Values{"purge": {strconv.FormatBool(opts.Purge)}}
	if opts.NoShutdownDelay {
		query.Set("no_shutdown_delay", "true")
	}
	if opts.EvalPriority != 0 {
		query.Set("eval_priority", strconv.Itoa(opts.EvalPriority))
	}
	var reply nomad.JobDeregisterResponse
	err = c.Delete(ctx, jobPath(id)+"?"+query.Encode(), &reply)
	return reply.EvalID, err
}

// Jobs lists the jobs whose id starts with prefix.
func (c *Client) Jobs(ctx context.Context, prefix string) ([]*nomad.JobListStub, error) {
	return list[nomad.JobListStub](ctx, c, jobsPath(prefix))
}

// Job reads a job.
func (c *Client) Job(ctx context.Context, id string) (*spec.Job, error) {
	return get[spec.Job](ctx, c, jobPath(id))
}

// History reads a job's versions.
func (c *Client) History(ctx context.Context, id string, diffs bool) (*History, error) {
	return get[History](ctx, c, fmt.Sprintf("%s/versions?diffs=%t", jobPath(id), diffs))
}

// Submission reads the source of one version of a job.
func (c *Client) Submission(ctx context.Context, id string, version uint64) (*nomad.JobSubmission, error) {
	return get[nomad.JobSubmission](ctx, c, fmt.Sprintf("%s/submission?version=%d", jobPath(id), version))
}

// JobSummary counts a job's allocations by group and state.
func (c *Client) JobSummary(ctx context.Context, id string) (*nomad.JobSummary, error) {
	return get[nomad.JobSummary](ctx, c, jobPath(id)+"/summary")
}

// JobAllocations lists a job's allocations.
func (c *Client) JobAllocations(ctx context.Context, id string) ([]*nomad.AllocationListStub, error) {
	return list[nomad.AllocationListStub](ctx, c, jobPath(id)+"/allocations")
}

// JobEvaluations lists a job's evaluations.
func (c *Client) JobEvaluations(ctx context.Context, id string) ([]*spec.Evaluation, error) {
	return list[spec.Evaluation](ctx, c, jobPath(id)+"/evaluations")
}

// JobDeployment reads a job's latest deployment, which is nil if it has none.
func (c *Client) JobDeployment(ctx context.Context, id string) (*nomad.Deployment, error) {
	var deployment *nomad.Deployment
	err := c.Get(ctx, jobPath(id)+"/deployment", &deployment)
	return deployment, err
}

// Implicit reads what admission gave a stored job. Plain Nomad has no such route.
func (c *Client) Implicit(ctx context.Context, id string) (*wire.Implicit, error) {
	return get[wire.Implicit](ctx, c, "/v1/tacit/implicit?job="+url.QueryEscape(id))
}
