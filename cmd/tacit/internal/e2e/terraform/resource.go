// Package terraform replays the calls that the Terraform provider's nomad_job
// resource makes, so that both back ends are held to one contract.
package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/hcl"
)

// config is a nomad_job block.
type config struct {
	Jobspec string
	Vars    map[string]string
}

// parse reads the jobspec on the caller's side, as the provider does.
func (c config) parse(t testing.TB) *nomad.Job {
	t.Helper()
	opts := hcl.Options{Filename: "main.tf"}
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		opts.Vars = append(opts.Vars, name+"="+c.Vars[name])
	}
	file, diags := hcl.Parse([]byte(c.Jobspec), opts)
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	return &file.Job.Job
}

// state is what the provider keeps of a job. A change in any of it shows in
// "terraform plan", as a difference or as a change made outside.
type state struct {
	Config config

	ID, Name, Namespace string
	Version             uint64
	ModifyIndex         uint64
	Priority            int
	Datacenters         []string
	Constraints         []*nomad.Constraint
	Groups              []group
}

type group struct {
	Name   string
	Count  int
	Meta   map[string]string
	Update *nomad.UpdateStrategy
	Tasks  []task
}

type task struct {
	Name, Driver string
	Meta         map[string]string
}

// resource is one nomad_job. Its state is nil while the job does not exist.
type resource struct {
	jobs  *nomad.Jobs
	state *state
}

// apply creates or updates the job, and reads it back.
func (r *resource) apply(t testing.TB, c config) {
	t.Helper()
	job := c.parse(t)
	opts := &nomad.RegisterOptions{Submission: &nomad.JobSubmission{Source: c.Jobspec, Format: "hcl2", VariableFlags: c.Vars}}
	if _, _, err := r.jobs.RegisterOpts(job, opts, &nomad.WriteOptions{Namespace: nomad.DefaultNamespace}); err != nil {
		t.Fatalf("registering: %v", err)
	}
	r.state = &state{Config: c, ID: *job.ID, Namespace: nomad.DefaultNamespace}
	r.refresh(t)
}

// refresh reads the job and its source into the state.
func (r *resource) refresh(t testing.TB) {
	t.Helper()
	query := &nomad.QueryOptions{Namespace: r.state.Namespace}
	job, _, err := r.jobs.Info(r.state.ID, query)
	if err != nil && strings.Contains(err.Error(), "404") {
		r.state = nil
		return
	} else if err != nil {
		t.Fatalf("reading the job: %v", err)
	}
	if _, _, err := r.jobs.Allocations(*job.ID, false, query); err != nil {
		t.Fatalf("reading the allocations: %v", err)
	}
	r.state = stateOf(job, r.state.Config)
	if source, _, err := r.jobs.Submission(*job.ID, int(*job.Version), query); err == nil && source.Source != "" {
		r.state.Config = config{source.Source, source.VariableFlags}
	}
}

func stateOf(job *nomad.Job, c config) *state {
	s := &state{
		Config: c, ID: *job.ID, Name: *job.Name, Namespace: *job.Namespace, Version: *job.Version, ModifyIndex: *job.JobModifyIndex,
		Priority: *job.Priority, Datacenters: job.Datacenters, Constraints: job.Constraints,
	}
	for _, tg := range job.TaskGroups {
		g := group{Name: *tg.Name, Count: *tg.Count, Meta: tg.Meta, Update: tg.Update}
		for _, t := range tg.Tasks {
			g.Tasks = append(g.Tasks, task{t.Name, t.Driver, t.Meta})
		}
		s.Groups = append(s.Groups, g)
	}
	return s
}

// plan refreshes, and reports whether applying c would change the job. The
// server is asked only if the two jobspecs differ once parsed.
func (r *resource) plan(t testing.TB, c config) (changes bool) {
	t.Helper()
	if r.refresh(t); r.state == nil {
		return true
	}
	job := c.parse(t)
	if cmp.Equal(r.state.Config.parse(t), job) {
		return false
	}
	plan, _, err := r.jobs.PlanOpts(job, &nomad.PlanOptions{}, &nomad.WriteOptions{Namespace: r.state.Namespace})
	if err != nil {
		t.Fatalf("planning: %v", err)
	}
	if plan.JobModifyIndex != r.state.ModifyIndex {
		t.Fatalf("the plan is against index %d, but the job was read at %d", plan.JobModifyIndex, r.state.ModifyIndex)
	}
	return true
}

func (r *resource) destroy(t testing.TB, purge bool) {
	t.Helper()
	if _, _, err := r.jobs.Deregister(r.state.ID, purge, &nomad.WriteOptions{Namespace: r.state.Namespace}); err != nil {
		t.Fatalf("deregistering: %v", err)
	}
}

// settled returns an error if a plan for c shows anything at all.
func (r *resource) settled(t testing.TB, c config) error {
	t.Helper()
	before := r.state
	if r.plan(t, c) {
		return fmt.Errorf("the plan has changes; the state is %+v", r.state)
	}
	if diff := cmp.Diff(before, r.state); diff != "" {
		return fmt.Errorf("the job changed outside Terraform:\n%s", diff)
	}
	return nil
}
