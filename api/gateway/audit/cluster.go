// Package audit answers two questions about a whole cluster: what in it is
// unprotected now, and what a change to its nodes would break. It reads the
// cluster once, from a Nomad server, a gateway or an embedded server, and the
// answers are pure functions of what it read.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/running"
)

// Cluster is a cluster's nodes, its jobs that are not over, and their live
// allocations.
type Cluster struct {
	nodes []*spec.Node
	index *feasible.Index
	jobs  []*job
}

// JobRef names a version of a job.
type JobRef struct {
	Namespace string
	JobID     string
	Version   uint64
}

// job is the current version of a job, and its allocations of any version.
type job struct {
	*version

	over   bool // stopped or dead, though some of it may still run
	allocs []*nomad.AllocationListStub
	older  map[uint64]*version
}

// version is one version of a job, judged by the rules of today.
type version struct {
	JobRef

	job      *spec.Job         // as its author wrote it, with defaults
	required []spec.Constraint // what admission gives it
	stored   []spec.Constraint // the implicit constraints that the server enforces
	obsolete []spec.Constraint // those of stored that are not required
	errors   []string
}

// needs is what a group asks of a node, whether the server knows it or not.
func (v *version) needs(g spec.Group) *feasible.Needs {
	return feasible.NeedsOf(v.job, g, slices.Concat(v.required, v.obsolete))
}

func (j *job) versionOf(a *nomad.AllocationListStub) *version {
	return cmp.Or(j.older[a.JobVersion], j.version)
}

// readers bounds the jobs that are read at once.
const readers = 8

// Read reads a cluster, in the client's namespace. The jobs are judged by config
// or, if that is nil, by a Tacit server's own configuration or the default one.
func Read(ctx context.Context, c *client.Client, config *admission.Config) (*Cluster, error) {
	r := &reader{client: c, config: spec.Value(config), chain: admission.NewChain(spec.Value(config))}
	if err := r.identify(ctx); err != nil {
		return nil, err
	}
	r.askServer = r.tacit && config == nil

	nodes, err := c.NodeDocuments(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the nodes: %w", err)
	}
	r.nodes = feasible.NewIndex(nodes...)
	jobs, err := r.list(ctx)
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
	return &Cluster{nodes: nodes, index: r.nodes, jobs: slices.DeleteFunc(jobs, func(j *job) bool { return j.job == nil })}, nil
}

type reader struct {
	client *client.Client
	config admission.Config
	chain  admission.Chain
	nodes  *feasible.Index

	tacit     bool // the server is a gateway or an embedded one
	embedded  bool // it derives constraints as it places, and stores none
	askServer bool // its rules count, not config
}

func (r *reader) identify(ctx context.Context) error {
	err := r.client.Get(ctx, "/v1/tacit/health", nil)
	if client.Status(err) == http.StatusNotFound {
		return nil
	} else if err != nil {
		return err
	}
	err = r.client.Get(ctx, "/v1/tacit/gateway", nil)
	if r.tacit, r.embedded = true, client.Status(err) != 0; r.embedded {
		return nil
	}
	return err
}

// list returns the jobs worth reading, in order, with their live allocations.
func (r *reader) list(ctx context.Context) ([]*job, error) {
	stubs, err := r.client.Jobs(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("listing the jobs: %w", err)
	}
	var allocs []*nomad.AllocationListStub
	if err := r.client.Get(ctx, "/v1/allocations?task_states=false", &allocs); err != nil {
		return nil, fmt.Errorf("listing the allocations: %w", err)
	}
	allocs = slices.DeleteFunc(allocs, func(a *nomad.AllocationListStub) bool { return !running.Live(a) })
	slices.SortFunc(allocs, func(a, b *nomad.AllocationListStub) int {
		return cmp.Or(cmp.Compare(a.NodeName, b.NodeName), cmp.Compare(a.Name, b.Name))
	})
	byJob := make(map[JobRef][]*nomad.AllocationListStub)
	for _, a := range allocs {
		ref := JobRef{Namespace: a.Namespace, JobID: a.JobID}
		byJob[ref] = append(byJob[ref], a)
	}

	var jobs []*job
	for _, stub := range stubs {
		ref := JobRef{Namespace: stub.Namespace, JobID: stub.ID}
		if over := stub.Stop || stub.Status == "dead"; !over || len(byJob[ref]) > 0 {
			jobs = append(jobs, &job{version: &version{JobRef: ref}, over: over, allocs: byJob[ref]})
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.JobID, b.JobID))
	})
	return jobs, nil
}

// asStored makes a gateway show what Nomad holds. Other servers ignore it.
const asStored = "?tacit_stored=true"

// fill reads a job, and each earlier version of it that still runs. It passes
// over whatever has gone since the lists were made.
func (r *reader) fill(ctx context.Context, j *job) error {
	c := r.client.In(j.Namespace)
	current := new(spec.Job)
	err := c.Get(ctx, "/v1/job/"+url.PathEscape(j.JobID)+asStored, current)
	if err != nil {
		return unlessGone(err)
	}
	if j.version, err = r.judge(ctx, c, j.JobRef, current); err != nil {
		return err
	}
	j.older = make(map[uint64]*version)
	for _, a := range j.allocs {
		if a.JobVersion == j.Version || j.older[a.JobVersion] != nil {
			continue
		}
		var alloc struct{ Job *spec.Job }
		if err = c.Get(ctx, "/v1/allocation/"+url.PathEscape(a.ID)+asStored, &alloc); err == nil && alloc.Job != nil {
			j.older[a.JobVersion], err = r.judge(ctx, c, j.JobRef, alloc.Job)
		}
		if err := unlessGone(err); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) judge(ctx context.Context, c *client.Client, ref JobRef, stored *spec.Job) (*version, error) {
	v := &version{JobRef: ref}
	v.Version = spec.Value(stored.Version)
	if !r.embedded {
		v.stored = marker.Strip(stored, func(job *spec.Job) []spec.Constraint { return r.admit(job).Constraints })
	}
	result := r.admit(stored)
	if result.Job == nil {
		return nil, result.Diagnostics.Err()
	}
	report := r.config.Report(result, r.nodes, false)
	if r.askServer {
		var err error
		if report, err = c.Validate(ctx, stored); err != nil {
			return nil, fmt.Errorf("asking for the server's verdict: %w", err)
		}
	}

	v.job, v.required = result.Job, report.ImplicitConstraints
	if r.embedded {
		v.stored = v.required
	}
	v.obsolete = without(v.stored, v.required)
	wantsNode := func(d spec.Diagnostic) bool { return d.Rule == admission.FeasibilityRule }
	v.errors = slices.DeleteFunc(report.Diagnostics, wantsNode).Lines(spec.Error)
	return v, nil
}

func (r *reader) admit(job *spec.Job) admission.Result {
	result := r.chain.Admit(job)
	if !r.embedded {
		result.Constraints = marker.Sources(result.Constraints)
	}
	return result
}

func unlessGone(err error) error {
	if client.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// without returns those of constraints that Tacit writes and for which others has
// nothing to the same effect.
func without(constraints, others []spec.Constraint) []spec.Constraint {
	rest := []spec.Constraint{}
	for _, c := range constraints {
		same := func(o spec.Constraint) bool { return o.Binds(c.Group) && marker.Plain(o) == marker.Plain(c) }
		if !c.Native && !slices.ContainsFunc(others, same) {
			rest = append(rest, c)
		}
	}
	return rest
}
