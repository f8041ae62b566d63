// Package follow watches a job to its end, on any server: it passes on the
// output of its tasks, and tells success from every other way of ending.
package follow

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/work"
	"github.com/tacit/tacit/cmd/tacit/internal/console"
	"github.com/tacit/tacit/cmd/tacit/internal/view"
)

const (
	firstPause, longestPause = 50 * time.Millisecond, time.Second

	// patience is how long the server may be away, and callTimeout how long it may be silent.
	patience    = 2 * time.Minute
	callTimeout = time.Minute

	// restartGrace is how long a failed parallel cluster must stay dead. On Nomad it
	// is the controller that starts it again, a moment later.
	restartGrace = 5 * time.Second

	// lastReads is how often a stream is read after its allocation has ended, as
	// Nomad may still be writing it. Reads that fail count too, up to maxFailures.
	lastReads, maxFailures = 2, 10

	readers = 8
)

// Job follows one job.
type Job struct {
	Client *client.Client // in the job's namespace
	ID     string

	// Since is the registration's JobModifyIndex. Work that had ended before is not shown.
	// Evaluated is the CreateIndex of its evaluation, which is later for an unchanged job.
	Since, Evaluated uint64

	Stdout, Stderr *Output
	News           view.View // for what happens to the allocations

	states  map[string]string // by allocation, as last told
	streams []*stream
}

// stream is a log that is being passed on.
type stream struct {
	cursor

	out             io.WriteCloser
	ended, ran      bool
	reads, failures int // since it ended
	err             error
}

// Wait returns when the job's work has ended. If ctx ends first, it may be called again.
func (j *Job) Wait(ctx context.Context) (work.Result, error) {
	heard, alive := time.Now(), time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		switch now, err := j.look(ctx); {
		case ctx.Err() != nil:
			return work.Result{}, ctx.Err()
		case client.Status(err) == http.StatusNotFound:
			return work.Result{ExitCode: 1, Reason: "it was purged"}, nil
		case err != nil && (!transient(err) || time.Since(heard) > patience):
			return work.Result{}, fmt.Errorf("the job was submitted, but following it failed: %w", err)
		case err == nil:
			changed := j.note(now)
			if len(changed) > 0 {
				pause = firstPause
			}
			j.tell(changed, false)
			j.pull(ctx)
			j.tell(changed, true)
			if heard = time.Now(); !now.over() {
				alive = heard
			} else if result := now.result(j.Since); len(j.streams) == 0 && (!mayRestart(now, result) || time.Since(alive) > restartGrace) {
				if now.predates(j.Evaluated) {
					j.News.Linef("==> Nothing ran this time: the job's tasks are unchanged, so this is their earlier result")
				}
				return result, nil
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func transient(err error) bool {
	status := client.Status(err)
	return status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

func mayRestart(now snapshot, result work.Result) bool {
	block, _ := now.job.Parallel() // admission has refused a malformed one
	return block != nil && result.ExitCode != 0 && !spec.Value(now.job.Stop)
}

// look reads the job first, so that work which ends meanwhile is not taken for the last.
func (j *Job) look(ctx context.Context) (now snapshot, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if now.job, err = j.Client.Job(ctx, j.ID); err != nil {
		return now, err
	}
	if spec.Value(now.job.Status) == "dead" {
		evals, err := j.Client.JobEvaluations(ctx, j.ID)
		if err != nil {
			return now, err
		}
		now.open = slices.ContainsFunc(evals, func(e *spec.Evaluation) bool {
			return e.Status == nomad.EvalStatusPending || e.Status == nomad.EvalStatusBlocked
		})
	}
	now.allocs, err = j.Client.JobAllocations(ctx, j.ID)
	slices.SortFunc(now.allocs, func(a, b *nomad.AllocationListStub) int {
		return cmp.Or(cmp.Compare(a.CreateIndex, b.CreateIndex), strings.Compare(a.Name, b.Name))
	})
	return now, err
}

// tell prints the state of those allocations that have ended, or of the others.
func (j *Job) tell(allocs []*nomad.AllocationListStub, ends bool) {
	for _, a := range allocs {
		if ended(a) == ends {
			j.News.Linef("==> Allocation %q (%s) on %s is %s", j.News.ID(a.ID), a.Name, a.NodeName, a.ClientStatus)
		}
	}
}

// note brings the streams up to date, and returns the allocations that have changed.
func (j *Job) note(now snapshot) (changed []*nomad.AllocationListStub) {
	if j.states == nil {
		j.states = map[string]string{}
	}
	byID := map[string]*nomad.AllocationListStub{}
	for _, a := range now.allocs {
		told, known := j.states[a.ID]
		if !known && a.CreateIndex < j.Since && (ended(a) || a.DesiredStatus != nomad.AllocDesiredStatusRun) {
			continue
		}
		if byID[a.ID] = a; !known {
			j.open(now, a)
		}
		if j.states[a.ID] = a.ClientStatus; told != a.ClientStatus {
			changed = append(changed, a)
		}
	}
	for _, s := range j.streams {
		a := byID[s.allocID]
		s.ended = a == nil || ended(a)
		s.ran = s.ran || a != nil && !spec.Value(a.TaskStates[s.task]).StartedAt.IsZero()
	}
	return changed
}

// open starts on an allocation's logs. Lines have a label where several tasks may write.
func (j *Job) open(now snapshot, a *nomad.AllocationListStub) {
	group, found := now.job.Group(a.TaskGroup)
	if !found {
		return
	}
	tasks := slices.Collect(group.AllTasks())
	alone := len(now.job.TaskGroups) == 1 && len(tasks) == 1 && spec.Value(group.Count) == 1 && !spec.Everywhere(spec.Value(now.job.Type))
	for _, task := range tasks {
		if spec.Value(spec.Value(task.LogConfig).Disabled) {
			continue
		}
		var label string
		if where := strings.TrimPrefix(a.Name, j.ID+"."); spec.Everywhere(spec.Value(now.job.Type)) {
			label = console.Escape(fmt.Sprintf("%s/%s/%s | ", a.NodeName, a.TaskGroup, task.Name))
		} else if !alone {
			label = console.Escape(fmt.Sprintf("%s/%s | ", where, task.Name))
		}
		for kind, output := range map[string]*Output{"stdout": j.Stdout, "stderr": j.Stderr} {
			j.streams = append(j.streams, &stream{
				cursor: cursor{client: j.Client, allocID: a.ID, task: task.Name, kind: kind}, out: output.Stream(label),
			})
		}
	}
}

// pull passes on new output, and lets go of the streams that have no more.
func (j *Job) pull(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(readers)
	for _, s := range j.streams {
		group.Go(func() error {
			call, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			if s.err = s.pull(call, s.out); s.ended && s.err == nil {
				s.reads++
			} else if s.ended {
				s.failures++
			}
			return nil
		})
	}
	_ = group.Wait() // each stream keeps its own error
	if ctx.Err() == nil {
		j.streams = slices.DeleteFunc(j.streams, j.finish)
	}
}

// finish closes a stream that is done with, and reports whether it was. Logs that
// cannot be read are told of, and do not change the result.
func (j *Job) finish(s *stream) bool {
	hopeless := s.failures >= maxFailures || s.failures > 0 && (!s.ran || !transient(s.err)) || client.Status(s.err) == http.StatusForbidden
	if s.reads < lastReads && !hopeless {
		return false
	}
	_ = s.out.Close() // the command reports lost output as it ends
	if s.err != nil && (s.ran || !s.ended) {
		j.News.Linef("%s the %s of task %q in allocation %q could not be read: %v", console.Yellow("Warning:"), s.kind, s.task, j.News.ID(s.allocID), s.err)
	}
	return true
}
