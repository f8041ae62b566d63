package terraform

import (
	"fmt"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// Event is something that happens to a server, and must not look to Terraform
// like a change of the job: a restart, a new catalogue, a change of nodes.
type Event struct {
	Name   string
	Happen func(t *testing.T)
}

// The job has an implicit constraint, a constraint of its own at the level that
// Terraform reads, a variable, and an id with a slash.
const jobspec = `# Managed by Terraform.
variable "greeting" { type = string }

job "terraform/web" {
  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }

  group "app" {
    meta { greeting = var.greeting }

    task "wait" {
      driver = "raw_exec"

      config {
        command  = "/bin/sleep"
        args     = ["600"]
        work_dir = "/tmp"
      }
    }
  }
}
`

// Contract takes one job through its life as a nomad_job resource: create, read,
// plan, update and destroy. The plan must be empty after each event, and must
// show an edit that was made outside.
func Contract(t *testing.T, server harness.Endpoint, events ...Event) {
	t.Helper()
	r := &resource{jobs: server.Client(t).Jobs()}
	first := config{jobspec, map[string]string{"greeting": "hello"}}
	second := config{jobspec, map[string]string{"greeting": "goodbye"}}
	settled := func(after string, c config) {
		t.Helper()
		if err := r.settled(t, c); err != nil {
			t.Fatalf("after %s: %v", after, err)
		}
	}

	r.apply(t, first)
	if r.state == nil || r.state.Config.Jobspec != jobspec || len(r.state.Constraints) != 1 {
		t.Fatalf("the job does not read back as it was written: %+v", r.state)
	}
	settled("create", first)
	for _, event := range events {
		event.Happen(t)
		settled(event.Name, first)
	}

	if !r.plan(t, second) {
		t.Fatal("a changed variable gives an empty plan")
	}
	created := r.state.Version
	if r.apply(t, second); r.state.Version != created+1 {
		t.Fatalf("the update made version %d from %d", r.state.Version, created)
	}
	settled("update", second)

	editOutside(t, r, second)
	settled("undoing an outside edit", second)
	destroy(t, r)
}

// editOutside has a colleague run a changed job, and Terraform put it back.
func editOutside(t *testing.T, r *resource, wanted config) {
	t.Helper()
	edited := config{strings.Replace(wanted.Jobspec, `"600"`, `"700"`, 1), wanted.Vars}
	(&resource{jobs: r.jobs}).apply(t, edited)
	if !r.plan(t, wanted) {
		t.Fatal("an outside edit gives an empty plan")
	}
	r.apply(t, wanted)

	// An edit that comes without a source shows in the attributes that are read.
	job, _, err := r.jobs.Info(r.state.ID, nil)
	if err != nil {
		t.Fatal(err)
	}
	job.Priority = new(70)
	if _, _, err := r.jobs.Register(job, nil); err != nil {
		t.Fatal(err)
	}
	if err := r.settled(t, wanted); err == nil || r.state.Priority != 70 {
		t.Fatalf("an outside edit without a source does not show: %+v", r.state)
	}
	r.apply(t, wanted)
}

func destroy(t *testing.T, r *resource) {
	t.Helper()
	_, _, err := r.jobs.Info(r.state.ID, &nomad.QueryOptions{Params: map[string]string{"wait": "404 or so"}})
	if err == nil || strings.Contains(err.Error(), "404") {
		t.Fatalf("a faulty read of a job that exists gave %v, want an error without 404", err)
	}
	r.destroy(t, false)
	if r.refresh(t); r.state == nil {
		t.Fatal("a stopped job reads as missing")
	}
	r.destroy(t, true)
	if r.refresh(t); r.state != nil {
		t.Fatalf("a purged job is still read: %+v", r.state)
	}
}

// RoundTrip registers a job, reads it, and registers what it read. It returns an
// error unless the version stays, and the plan of either form is empty. It then
// purges the job. The server must have no node that could run it.
func RoundTrip(client *nomad.Client, job *nomad.Job) (err error) {
	jobs, write := client.Jobs(), &nomad.WriteOptions{}
	if job.Namespace != nil {
		write.Namespace = *job.Namespace
	}
	query := &nomad.QueryOptions{Namespace: write.Namespace}
	if _, _, err := jobs.Register(job, write); err != nil {
		return fmt.Errorf("registering: %w", err)
	}
	defer func() {
		if _, _, purgeErr := jobs.Deregister(*job.ID, true, write); err == nil {
			err = purgeErr
		}
	}()
	read, _, err := jobs.Info(*job.ID, query)
	if err != nil {
		return fmt.Errorf("reading: %w", err)
	}
	for name, form := range map[string]*nomad.Job{"what was read": read, "the same job": job} {
		if plan, _, err := jobs.Plan(form, true, write); err != nil {
			return fmt.Errorf("planning %s: %w", name, err)
		} else if plan.Diff.Type != "None" {
			return fmt.Errorf("the plan of %s has a diff of type %s", name, plan.Diff.Type)
		}
		if _, _, err := jobs.Register(form, write); err != nil {
			return fmt.Errorf("registering %s: %w", name, err)
		}
		if again, _, err := jobs.Info(*job.ID, query); err != nil {
			return fmt.Errorf("reading again: %w", err)
		} else if *again.Version != *read.Version {
			return fmt.Errorf("registering %s made version %d", name, *again.Version)
		}
	}
	return nil
}
