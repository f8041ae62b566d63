//go:build e2e

package fates_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

// fate is what Nomad made of a job.
type fate string

const (
	runs     fate = "runs"     // every task started, whatever its program then did
	dies     fate = "dies"     // a client refused a task
	waits    fate = "waits"    // a template lacks its data
	unplaced fate = "unplaced" // on an idle node
	invalid  fate = "invalid"  // it does not parse, or the server refused it

	// undecided is for a job that came to no end, as happens on a loaded machine.
	undecided fate = "undecided"
)

// trial is a job and, once it has run, its fate.
type trial struct {
	name, jobspec string
	fate          fate
	cause         string
}

// job returns the job under the trial's name, to be tried once and take little
// room. It is nil if the jobspec does not parse.
func (tr trial) job() *spec.Job {
	file, diags := hcl.Parse([]byte(tr.jobspec), hcl.Options{})
	if diags.HasErrors() {
		return nil
	}
	job := file.Job
	job.ID = &tr.name
	for g := range job.Groups() {
		g.RestartPolicy = &nomad.RestartPolicy{Attempts: new(0), Mode: new("fail")}
		if spec.Value(job.Type) != nomad.JobTypeSysbatch {
			g.ReschedulePolicy = &nomad.ReschedulePolicy{Attempts: new(0), Unlimited: new(false)}
		}
		for _, t := range g.Tasks {
			t.LogConfig = &nomad.LogConfig{Disabled: new(true)} // spares a process
			t.Resources = cmp.Or(t.Resources, &nomad.Resources{CPU: new(20), MemoryMB: new(16)})
		}
	}
	return job
}

// artifactHost stands in the parts for a server of the test's own.
const artifactHost = "127.0.0.1:1/"

// runAll gives each trial its fate on a cluster of one client.
func runAll(t *testing.T, api *nomad.Client, trials []trial) {
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "#!/bin/sh\n") }))
	defer files.Close()
	if _, _, err := api.Variables().Create(&nomad.Variable{Path: "nomad/jobs", Items: nomad.VariableItems{"csv": "a,b"}}, nil); err != nil {
		t.Fatal(err)
	}
	run := func(tr *trial) error {
		served := *tr
		served.name += string(tr.fate) // a second try is a job of its own
		served.jobspec = strings.ReplaceAll(tr.jobspec, artifactHost, files.Listener.Addr().String()+"/")
		var err error
		tr.fate, tr.cause, err = runOne(api, served.job())
		tr.cause = scrub(tr.cause)
		return err
	}
	var together errgroup.Group
	together.SetLimit(12)
	for i := range trials {
		together.Go(func() error { return run(&trials[i]) })
	}
	if err := together.Wait(); err != nil {
		t.Fatal(err)
	}
	for i := range trials { // another job may have had the room, or the machine
		if trials[i].fate == unplaced || trials[i].fate == undecided {
			harness.Eventually(t, func() error { return idle(api) })
			if err := run(&trials[i]); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func idle(api *nomad.Client) error {
	allocs, _, err := api.Allocations().List(&nomad.QueryOptions{Filter: `ClientStatus == "pending" or ClientStatus == "running"`})
	if len(allocs) > 0 {
		return fmt.Errorf("%s has not ended", allocs[0].Name)
	}
	return err
}

// waitLimit is how long a template may lack its data before it counts as stuck.
const waitLimit = 10 * time.Second

func runOne(api *nomad.Client, job *spec.Job) (_ fate, cause string, _ error) {
	if job == nil {
		return invalid, "does not parse", nil
	}
	reply, _, refusal := api.Jobs().Register(&job.Job, nil)
	if refusal != nil {
		return invalid, refusal.Error(), nil //nolint:nilerr // a refusal is a fate
	}
	defer api.Jobs().Deregister(*job.ID, false, nil) //nolint:errcheck // the harness stops what is left
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		eval, _, err := api.Evaluations().Info(reply.EvalID, nil)
		if err != nil {
			return "", "", err
		}
		for _, metric := range eval.FailedTGAllocs {
			return unplaced, fmt.Sprint(metric.ConstraintFiltered, metric.DimensionExhausted), nil
		}
		allocs, _, err := api.Jobs().Allocations(*job.ID, true, nil)
		if err != nil {
			return "", "", err
		}
		worst, pending := runs, eval.Status != nomad.EvalStatusComplete
		for _, a := range allocs {
			if f, why := fateOf(a); f == "" {
				pending = true
			} else if f != runs {
				worst, cause = f, why
			}
		}
		if !pending {
			return worst, cause, nil
		}
	}
	return undecided, "", nil
}

// fateOf is empty while an allocation's fate is open.
func fateOf(a *nomad.AllocationListStub) (_ fate, cause string) {
	ended := a.ClientStatus == nomad.AllocClientStatusComplete || a.ClientStatus == nomad.AllocClientStatusFailed ||
		a.ClientStatus == nomad.AllocClientStatusRunning && a.JobType == nomad.JobTypeService
	for _, state := range a.TaskStates {
		for _, event := range state.Events {
			switch {
			case event.Type == nomad.TaskNotRestarting:
			case event.Type == "Task hook failed" && !state.StartedAt.IsZero(): // a client lets the task run on
			case event.FailsTask, event.Type == nomad.TaskDriverFailure, event.Type == nomad.TaskFailedValidation,
				event.Type == nomad.TaskArtifactDownloadFailed, event.Type == "Task hook failed":
				return dies, event.DisplayMessage
			case event.Type == "Template" && state.StartedAt.IsZero() && time.Since(time.Unix(0, event.Time)) > waitLimit:
				return waits, event.DisplayMessage
			}
		}
		if ended && state.StartedAt.IsZero() {
			cause = "never started"
		}
	}
	switch {
	case !ended:
		return "", ""
	case cause != "":
		return dies, cause
	}
	return runs, ""
}

var ofThisRun = regexp.MustCompile(`/\S*tacit-test-\d+/data|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|127\.0\.0\.1:\d+|\("sha256:0+"\)`)

// scrub puts a cause on one short line that is the same in every run.
func scrub(cause string) string {
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(ofThisRun.ReplaceAllString(cause, "_")), " "))
}
