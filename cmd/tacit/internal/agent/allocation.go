package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
	"github.com/tacit/tacit/cmd/tacit/internal/supervise"
)

var notInFolder = regexp.MustCompile(`[^A-Za-z0-9-]`)

// sharedDir is the folder that an allocation's tasks share.
const sharedDir = "alloc"

// allocation is one allocation on this node, from when it is first listed until
// it is collected.
type allocation struct {
	agent *agent
	id    string
	log   *slog.Logger

	// cancel is set once the allocation has a goroutine. The agent's lock guards it.
	cancel context.CancelCauseFunc
	done   chan struct{} // closed when that has returned

	// These are set before any task runs.
	handover wire.Handover
	group    spec.Group
	inputs   inputUse

	mu                 sync.Mutex
	record             *record
	logs               []*stream
	revision, reported int
}

// stream is one of a task's logs, and how much of it the server has.
type stream struct {
	task, name string
	log        supervise.Log
	sent       int64 // guarded by the agent's reporting lock
}

func (a *agent) newAllocation(id string, r *record) *allocation {
	return &allocation{agent: a, id: id, record: r, done: make(chan struct{}), log: a.log.With("alloc", id)}
}

// restore takes up an allocation from before a restart. It waits for what is
// left of its processes, and notes the tasks that finished unseen.
func (a *agent) restore(id string, r *record) *allocation {
	alloc := a.newAllocation(id, r)
	if !r.Reported {
		alloc.revision++
	}
	if alloc.adopt(r.Handover) != nil || r.Outcome != "" {
		return alloc
	}
	for _, t := range alloc.group.Tasks {
		alloc.recoverTask(t)
	}
	if !alloc.hasWorkLeft() {
		alloc.end(nil)
	}
	return alloc
}

// folder names an allocation safely, whatever the server calls it.
func (a *allocation) folder(kind string) string {
	return filepath.Join(a.agent.config.DataDir, kind, notInFolder.ReplaceAllString(a.id, "_"))
}

func (a *allocation) dir() string     { return a.folder("alloc") }
func (a *allocation) exitDir() string { return a.folder("exits") }

// start runs the allocation, unless it has begun or ended. It waits for the
// withdrawn ones to stop, since the server no longer counts their room.
func (a *allocation) start(withdrawn iter.Seq[*allocation]) {
	if a.cancel != nil {
		return
	}
	ahead := slices.Collect(withdrawn)
	a.launch(func(ctx context.Context) error {
		for _, other := range ahead {
			select {
			case <-other.done:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return a.run(ctx)
	})
}

// stop ends the allocation for a cause.
func (a *allocation) stop(cause error) {
	a.launch(func(context.Context) error { return cause })
	a.cancel(cause)
}

// launch gives the allocation its one goroutine, which returns why it was cut
// short, if it was.
func (a *allocation) launch(run func(context.Context) error) {
	if a.cancel != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(a.agent.work)
	if a.cancel = cancel; a.ended() {
		cancel(nil)
		close(a.done)
		return
	}
	a.agent.running.Go(func() {
		defer close(a.done)
		defer cancel(nil)
		if cause := run(ctx); !errors.Is(cause, errShutdown) {
			a.end(cause)
		}
	})
}

// setupError is a fault of this node that keeps an allocation from starting.
type setupError struct{ error }

func (a *allocation) run(ctx context.Context) (cause error) {
	handover, err := a.takeOver(ctx)
	if err != nil {
		return err
	}
	if err := a.adopt(handover); err != nil {
		return setupError{err}
	}
	runner, _, _ := (&spec.Job{Job: *handover.Allocation.Job}).Runner(a.group) // admission has checked it
	a.inputs, err = a.agent.inputs.acquire(handover.Allocation.Namespace, runner.Inputs)
	defer func() {
		if err := a.inputs.release(errors.Is(cause, errShutdown)); err != nil {
			a.log.Warn("could not remove an old input", "error", err)
		}
	}()
	var started time.Time
	stored := a.update(func(r *record) {
		r.Started = cmp.Or(r.Started, time.Now())
		started = r.Started
	})
	if err := errors.Join(err, a.makeFolders(), stored); err != nil {
		return setupError{err}
	}
	a.log.Info("allocation started", "job", handover.Allocation.JobID, "group", a.group.Name)
	cause = a.runTasks(ctx, started)
	failed := slices.ContainsFunc(a.group.Tasks, func(t *nomad.Task) bool { return a.taskState(t).Failed })
	if cause == nil && !failed {
		a.confirmInputs(ctx)
	}
	return cause
}

// confirmInputs has the node hold the allocation's inputs, and tells the server
// before it places the next work.
func (a *allocation) confirmInputs(ctx context.Context) {
	news, err := a.inputs.confirm()
	if err != nil {
		a.log.Warn("could not note an input", "error", err)
	}
	if news {
		_, _ = a.agent.heartbeat(ctx) // the next one repeats it
	}
}

// takeOver asks the server for the allocation until it answers.
func (a *allocation) takeOver(ctx context.Context) (wire.Handover, error) {
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		handover, err := a.agent.server.Start(call, a.id)
		switch cancel(); {
		case err == nil:
			return handover, nil
		case !transient(err):
			return handover, fmt.Errorf("the server did not hand the allocation over: %w", err)
		case !sleep(ctx, jitter(pause)):
			return handover, context.Cause(ctx)
		}
	}
}

// adopt makes a hand-over the allocation's own.
func (a *allocation) adopt(handover wire.Handover) error {
	alloc := spec.Value(handover.Allocation)
	group, found := (&spec.Job{Job: spec.Value(alloc.Job)}).Group(alloc.TaskGroup)
	if !found {
		return fmt.Errorf("the job that was handed over has no group %q", alloc.TaskGroup)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handover, a.record.Handover, a.group, a.logs = handover, handover, group, nil
	if a.record.Tasks == nil {
		a.record.Tasks = map[string]*taskRecord{}
	}
	for _, t := range group.Tasks {
		if a.record.Tasks[t.Name] == nil {
			a.record.Tasks[t.Name] = &taskRecord{TaskState: nomad.TaskState{State: taskPending}}
			a.record.Tasks[t.Name].note(nomad.TaskReceived, "Task received by the agent")
		}
		for _, name := range []string{"stdout", "stderr"} {
			if log := a.logFor(t, name); log.Path != "" {
				a.logs = append(a.logs, &stream{task: t.Name, name: name, log: log})
			}
		}
	}
	return nil
}

func (a *allocation) logFor(t *nomad.Task, stream string) supervise.Log {
	config := spec.Value(t.LogConfig)
	if spec.Value(config.Disabled) {
		return supervise.Log{}
	}
	return supervise.Log{
		Path:     filepath.Join(a.dir(), sharedDir, "logs", t.Name+"."+stream),
		FileSize: int64(max(1, spec.Value(config.MaxFileSizeMB))) << 20,
		Files:    max(1, spec.Value(config.MaxFiles)),
	}
}

func (a *allocation) makeFolders() error {
	folders := []string{a.exitDir()}
	for _, name := range []string{"data", "logs", "tmp"} {
		folders = append(folders, filepath.Join(a.dir(), sharedDir, name))
	}
	for _, t := range a.group.Tasks {
		if !filepath.IsLocal(t.Name) || filepath.Base(t.Name) != t.Name || t.Name == "." || t.Name == sharedDir {
			return fmt.Errorf("task %q cannot have a folder of that name", t.Name)
		}
		for _, name := range []string{"local", "secrets", "tmp"} {
			folders = append(folders, filepath.Join(a.dir(), t.Name, name))
		}
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// end gives the allocation its outcome. cause is why it was cut short, or nil.
func (a *allocation) end(cause error) {
	_ = a.update(func(r *record) {
		r.Outcome, r.Description, r.Ended = nomad.AllocClientStatusComplete, "All tasks have completed", time.Now()
		_, unprepared := errors.AsType[setupError](cause)
		switch {
		case unprepared:
			r.Outcome, r.Description = nomad.AllocClientStatusFailed, "Could not be set up: "+cause.Error()
		case r.failed():
			r.Outcome, r.Description = nomad.AllocClientStatusFailed, "Failed tasks"
		case errors.Is(cause, errOverdue):
			r.Description = spec.ExceededMaxRunDuration
		case errors.Is(cause, errStopped):
			r.Description = "Stopped before its tasks had finished"
		case cause != nil:
			r.Outcome, r.Description = nomad.AllocClientStatusLost, "Cut short: "+cause.Error()
		}
		for _, t := range r.Tasks {
			t.State, t.FinishedAt = taskDead, cmp.Or(t.FinishedAt, r.Ended)
		}
		a.log.Info("allocation ended", "status", r.Outcome, "description", r.Description)
	})
}

func (r *record) failed() bool {
	for _, t := range r.Tasks {
		if t.Failed {
			return true
		}
	}
	return false
}

// update changes the record, stores it and has it reported. If it cannot be
// stored the change stands: the supervisors' records and the server remember too.
func (a *allocation) update(change func(*record)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a.record)
	a.revision++
	defer a.agent.announce()
	return a.save()
}

func (a *allocation) save() error {
	err := a.agent.state.save(a.id, a.record)
	if err != nil {
		a.log.Error("could not store the allocation's state", "error", err)
	}
	return err
}

func (a *allocation) ended() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.record.Outcome != ""
}
