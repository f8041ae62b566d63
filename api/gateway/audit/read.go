package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/running"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/pools"
	"github.com/tacit/tacit/api/pipeline"
)

// readers bounds the jobs that are read at once.
const readers = 8

// Read reads a cluster, in the client's namespace. The jobs are judged by config
// or, if that is nil, by a Tacit server's own configuration or the default one.
func Read(ctx context.Context, c *client.Client, config *admission.Config) (*Cluster, error) {
	if config == nil {
		return ReadWith(ctx, c, nil)
	}
	return ReadWith(ctx, c, &pipeline.Policy{Admission: *config})
}

// ReadWith is [Read] with a whole policy, a program's own hooks included.
func ReadWith(ctx context.Context, c *client.Client, policy *pipeline.Policy) (*Cluster, error) {
	r := &reader{client: c, pipeline: pipeline.New(spec.Value(policy), nil), target: verdict.Target}
	if err := r.identify(ctx); err != nil {
		return nil, err
	}
	r.askServer = r.tacit && policy == nil

	nodes, err := c.NodeDocuments(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the nodes: %w", err)
	}
	if r.nodes = indexOf(nodes, r.embedded); r.embedded {
		r.target = pipeline.Target{OnAgents: true}.Among(r.nodes)
	}
	jobs, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	scope, err := r.scope(ctx)
	if err != nil {
		return nil, err
	}
	exemptions, err := r.exemptions(ctx)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for _, j := range jobs {
		group.Go(func() error {
			if err := r.fill(ctx, j); err != nil {
				return fmt.Errorf("reading job %q in namespace %q: %w", j.JobID, j.Namespace, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.job == nil })
	return &Cluster{
		exemptions: exemptions, readAt: time.Now(),
		nodes: nodes, index: r.nodes, jobs: jobs, config: r.pipeline.Policy().Admission,
		scope: scope, gateway: r.tacit && !r.embedded, warnOnly: r.warnOnly, embedded: r.embedded,
	}, nil
}

type reader struct {
	client   *client.Client
	pipeline *pipeline.Pipeline
	target   pipeline.Target
	nodes    *feasible.Index

	tacit     bool // the server is a gateway or an embedded one
	embedded  bool // it derives constraints as it places, and stores none
	warnOnly  bool // it is a gateway that changes no job
	askServer bool // its rules count, not the policy
}

func (r *reader) identify(ctx context.Context) error {
	err := r.client.Get(ctx, "/v1/tacit/health", nil)
	if client.Status(err) == http.StatusNotFound {
		return nil
	} else if err != nil {
		return err
	}
	var gateway struct{ WarnOnly bool }
	err = r.client.Get(ctx, "/v1/tacit/gateway", &gateway)
	if r.tacit, r.embedded, r.warnOnly = true, lacksRoute(err), gateway.WarnOnly; r.embedded {
		return nil
	}
	return err
}

// lacksRoute reports whether a server has said that it does not have a route.
func lacksRoute(err error) bool {
	return client.Status(err) == http.StatusNotFound || client.Status(err) == http.StatusNotImplemented
}

// list returns the jobs worth reading, in order, with their allocations.
func (r *reader) list(ctx context.Context) ([]*job, error) {
	stubs, err := r.client.Jobs(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("listing the jobs: %w", err)
	}
	var allocs []*nomad.AllocationListStub
	if err := r.client.Get(ctx, "/v1/allocations", &allocs); err != nil {
		return nil, fmt.Errorf("listing the allocations: %w", err)
	}
	allocs = slices.DeleteFunc(allocs, func(a *nomad.AllocationListStub) bool { return a == nil })
	slices.SortFunc(allocs, func(a, b *nomad.AllocationListStub) int {
		return cmp.Or(cmp.Compare(a.NodeName, b.NodeName), cmp.Compare(a.Name, b.Name), cmp.Compare(a.CreateIndex, b.CreateIndex))
	})
	byJob := make(map[JobRef][]*nomad.AllocationListStub)
	for _, a := range allocs {
		ref := JobRef{Namespace: a.Namespace, JobID: a.JobID}
		byJob[ref] = append(byJob[ref], a)
	}

	var jobs []*job
	for _, stub := range stubs {
		ref := JobRef{Namespace: stub.Namespace, JobID: stub.ID}
		// A service is dead without having been stopped when all its work has failed.
		finishes := stub.Type != nomad.JobTypeService && stub.Type != nomad.JobTypeSystem
		j := &job{version: &version{JobRef: ref}, over: stub.Stop || finishes && stub.Status == "dead"}
		for _, a := range byJob[ref] {
			if running.Live(a) {
				j.allocs = append(j.allocs, a)
			}
			if d, died := deathOf(a, !finishes); died && !stub.Stop {
				j.deaths = append(j.deaths, d)
			}
		}
		if !j.over || len(j.allocs)+len(j.deaths) > 0 {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.JobID, b.JobID))
	})
	return jobs, nil
}

// asStored makes Tacit show, or judge, a job as it runs. Nomad ignores it.
const asStored = "?tacit_stored=true"

// fill reads a job, and each earlier version of it that still runs or that died.
// It passes over whatever has gone since the lists were made.
func (r *reader) fill(ctx context.Context, j *job) error {
	c := r.client.In(j.Namespace)
	stored, err := readJob(ctx, c, j.JobID, asStored)
	if err != nil {
		return unlessGone(err)
	}
	current, err := r.judge(ctx, c, j.JobRef, stored)
	if err != nil {
		return err
	}
	j.version, j.older = current, make(map[uint64]*version)
	allocs := slices.Clone(j.allocs)
	for _, d := range j.deaths {
		allocs = append(allocs, d.alloc)
	}
	for _, a := range allocs {
		if a.JobVersion == j.Version || j.older[a.JobVersion] != nil {
			continue
		}
		var alloc struct{ Job *json.RawMessage }
		if err = c.Get(ctx, "/v1/allocation/"+url.PathEscape(a.ID)+asStored, &alloc); err == nil && alloc.Job != nil {
			j.older[a.JobVersion], err = r.judge(ctx, c, j.JobRef, string(*alloc.Job))
		}
		if err := unlessGone(err); err != nil {
			return err
		}
	}
	return nil
}

// readJob returns the JSON of a job's current version.
func readJob(ctx context.Context, c *client.Client, id, query string) (string, error) {
	job, err := upstream.ReadJob(id, func(path string) (string, error) {
		var text json.RawMessage
		err := c.Get(ctx, path+query, &text)
		return string(text), err
	})
	return job.Raw, err
}

// decode returns a stored job without what the controller has added, and the target
// to judge it for. One that needs the controller and has no record went round it, and
// is refused as by a gateway that has none.
func (r *reader) decode(text string) (*spec.Job, pipeline.Target, error) {
	plain, record := binding.Remove(text)
	job := new(spec.Job)
	err := job.UnmarshalJSON([]byte(plain))
	if err != nil || r.embedded || record == nil && len(binding.Chosen(job)) > 0 {
		return job, r.target, err
	}
	return job, verdict.Controlled(r.target), nil
}

func (r *reader) judge(ctx context.Context, c *client.Client, ref JobRef, text string) (*version, error) {
	stored, target, err := r.decode(text)
	if err != nil {
		return nil, err
	}
	v := &version{JobRef: ref}
	v.Version, v.modifyIndex = spec.Value(stored.Version), spec.Value(stored.JobModifyIndex)
	stored.Payload, stored.Dispatched = nil, false // a dispatch sets these, which no submitted job may
	var amended *amendment.Record
	if !r.embedded {
		v.stored, amended = marker.Strip(stored, verdict.Derive(r.pipeline))
	}
	result := r.pipeline.Reassess(stored, target, r.nodes, amended.Unpin(stored)...)
	if result.Job == nil {
		return nil, result.Diagnostics.Err()
	}
	report := spec.NewReport(result.Diagnostics, result.Constraints, nil)
	if r.askServer {
		report = new(spec.Report)
		if err := c.Put(ctx, "/v1/validate/job"+asStored, struct{ Job *spec.Job }{stored}, report); err != nil {
			return nil, fmt.Errorf("asking for the server's verdict: %w", err)
		}
	}

	v.job, v.required = result.Job, slices.Concat(report.ImplicitConstraints, amended.Granted())
	if r.embedded {
		v.stored = v.required
	}
	v.obsolete = slices.DeleteFunc(marker.Lacking(v.job, v.stored, v.required), pools.Fences) // a policy does not show the pools
	v.findings = verdict.Faults(report.Diagnostics)
	v.errors = v.findings.Lines(spec.Error)
	for _, d := range report.Diagnostics {
		if d.Waived != "" {
			v.waivers = append(v.waivers, d.Waived)
		}
		if d.Severity == spec.Warning && !verdict.AboutNodes(d) && !isOutdated(d) {
			v.findings = append(v.findings, d)
		}
	}
	for _, d := range result.Diagnostics {
		if isOutdated(d) { // a gateway leaves some of these to Nomad
			v.findings = append(v.findings, d)
		}
	}
	return v, nil
}

func unlessGone(err error) error {
	if client.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}
