package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// mainHook is the place in the lifecycle of a task that names none.
const mainHook = ""

// The causes for which a group stops its own tasks.
var (
	errSiblingFailed = errors.New("another task of the group failed")
	errLeaderEnded   = errors.New("the group's leader ended")
	errMainEnded     = errors.New("the group's main tasks have ended")
)

func hook(t *nomad.Task) string { return spec.Value(t.Lifecycle).Hook }

func isSidecar(t *nomad.Task) bool {
	return spec.Value(t.Lifecycle).Sidecar && hook(t) != nomad.TaskLifecycleHookPoststop
}

// runTasks runs the group's tasks in the order of their lifecycle hooks. It
// returns the cause that cut them short, or nil if they came to their own end.
func (a *allocation) runTasks(ctx context.Context, started time.Time) (cause error) {
	ctx, cancel := a.limited(ctx, started)
	defer cancel()
	if a.interrupted() {
		cause = a.runUntilStopped(ctx)
	}
	if errors.Is(cause, errShutdown) {
		return cause
	}
	// Poststop tasks clean up after work that was stopped too, while there is time.
	afterwards, cancel := a.limited(a.agent.work, started)
	defer cancel()
	var poststop sync.WaitGroup
	for _, t := range a.tasksAt(nomad.TaskLifecycleHookPoststop) {
		poststop.Go(func() { a.runTask(afterwards, t, func() {}) })
	}
	poststop.Wait()
	if cause == nil && a.hasWorkLeft() {
		return cmp.Or(context.Cause(afterwards), errShutdown)
	}
	return cause
}

// limited returns a context that ends with the group's max_run_duration.
func (a *allocation) limited(ctx context.Context, started time.Time) (context.Context, context.CancelFunc) {
	if limit := spec.Value(a.group.MaxRunDuration); limit > 0 {
		return context.WithDeadlineCause(ctx, started.Add(limit), errOverdue)
	}
	return context.WithCancel(ctx)
}

// finishes reports whether the job's work is meant to end by itself.
func (a *allocation) finishes() bool {
	return spec.Finishes(spec.Value(a.handover.Allocation.Job.Type))
}

// runUntilStopped runs all but the poststop tasks.
func (a *allocation) runUntilStopped(ctx context.Context) error {
	// Sidecars have a context of their own, so that they outlast the others.
	mains, stopMains := context.WithCancelCause(ctx)
	defer stopMains(nil)
	sidecars, stopSidecars := context.WithCancelCause(context.WithoutCancel(ctx))

	var finite, endless sync.WaitGroup
	for _, stage := range []string{nomad.TaskLifecycleHookPrestart, mainHook, nomad.TaskLifecycleHookPoststart} {
		if mains.Err() != nil {
			break
		}
		var started sync.WaitGroup
		for _, t := range a.tasksAt(stage) {
			ctx, group := mains, &finite
			if isSidecar(t) {
				ctx, group = sidecars, &endless
			}
			started.Add(1)
			up := sync.OnceFunc(started.Done)
			group.Go(func() {
				defer up()
				a.runTask(ctx, t, up)
				if verdict := a.verdict(); verdict != nil {
					stopMains(verdict)
				}
			})
		}
		wait(mains, &started)
		if stage == nomad.TaskLifecycleHookPrestart {
			finite.Wait()
		}
	}
	if !a.finishes() && mains.Err() == nil && a.verdict() == nil {
		a.confirmInputs(mains) // to be up is all the success that a service has
	}
	finite.Wait()

	var cause error
	if a.interrupted() {
		cause = context.Cause(ctx)
	}
	stopSidecars(cmp.Or(cause, errMainEnded))
	endless.Wait()
	return cause
}

// wait waits for a group, or until ctx ends.
func wait(ctx context.Context, group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (a *allocation) tasksAt(stage string) []*nomad.Task {
	return slices.DeleteFunc(slices.Clone(a.group.Tasks), func(t *nomad.Task) bool { return hook(t) != stage })
}

// verdict returns why the group's tasks must stop although some may not have
// finished, or nil.
func (a *allocation) verdict() error {
	for _, t := range a.group.Tasks {
		switch state := a.taskState(t); {
		case state.Failed:
			return errSiblingFailed
		case state.State == taskDead && t.Leader:
			return errLeaderEnded
		}
	}
	return nil
}

// interrupted reports whether a task before the poststop ones has yet to finish.
func (a *allocation) interrupted() bool {
	return a.verdict() == nil && slices.ContainsFunc(a.group.Tasks, func(t *nomad.Task) bool {
		return !isSidecar(t) && hook(t) != nomad.TaskLifecycleHookPoststop && a.taskState(t).State != taskDead
	})
}

// hasWorkLeft reports whether the allocation would run anything if it resumed.
func (a *allocation) hasWorkLeft() bool {
	return a.interrupted() || slices.ContainsFunc(a.tasksAt(nomad.TaskLifecycleHookPoststop), func(t *nomad.Task) bool {
		return a.taskState(t).State != taskDead
	})
}
