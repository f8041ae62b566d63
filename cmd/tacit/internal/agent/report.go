package agent

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/wire"
)

const (
	// logInterval is how often running tasks' output is sent.
	logInterval = 500 * time.Millisecond

	// logBacklog is how far a stream may fall behind before its start is skipped,
	// so that one noisy task cannot hold up the node's reports for long.
	logBacklog = 32 << 20

	// allocationsKept is how many ended allocations keep their folders.
	allocationsKept = 20
)

// announce says that there is something to report.
func (a *agent) announce() {
	select {
	case a.news <- struct{}{}:
	default:
	}
}

func (a *agent) keepReporting(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.news:
		case <-time.After(logInterval):
		}
		if err := a.report(ctx); err != nil {
			a.log.Debug("report failed, and will be repeated", "error", err)
		}
		a.collect()
	}
}

// report sends the server all that it has not yet heard.
func (a *agent) report(ctx context.Context) (err error) {
	a.reporting.Lock()
	defer a.reporting.Unlock()
	for _, alloc := range a.all() {
		failure := alloc.report(ctx)
		if failure != nil && client.Status(failure) == 0 {
			return failure // nobody is there to hear the rest
		}
		err = errors.Join(err, failure)
	}
	return err
}

// report sends logs before the status, so that they are whole once it is final.
func (a *allocation) report(ctx context.Context) error {
	status, revision, due := a.status()
	if !due && a.settled() {
		return nil
	}
	// Logs that the server cannot take must not hold back the status.
	if err := a.sendLogs(ctx); err != nil && client.Status(err) == 0 || client.Status(err) == http.StatusTooManyRequests {
		return err
	}
	if !due {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := a.agent.server.Report(ctx, a.id, status); err != nil && client.Status(err) != http.StatusNotFound {
		return err
	}
	a.acknowledge(revision)
	return nil
}

// status returns what to tell the server, and whether it has yet to hear it.
func (a *allocation) status() (status wire.AllocationStatus, revision int, due bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.revision == a.reported {
		return status, 0, false
	}
	status = wire.AllocationStatus{ClientStatus: nomad.AllocClientStatusPending, TaskStates: map[string]*nomad.TaskState{}}
	for name, t := range a.record.Tasks {
		state := t.TaskState
		state.Events = slices.Clone(state.Events)
		status.TaskStates[name] = &state
		if !t.StartedAt.IsZero() {
			status.ClientStatus, status.ClientDescription = nomad.AllocClientStatusRunning, "Tasks are running"
		}
	}
	if a.record.Outcome != "" {
		status.ClientStatus, status.ClientDescription = a.record.Outcome, a.record.Description
	}
	return status, a.revision, true
}

func (a *allocation) acknowledge(revision int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reported = revision; revision == a.revision && a.record.Outcome != "" && !a.record.Reported {
		a.record.Reported = true
		_ = a.save() // at worst it is reported again
	}
}

// remind repeats the outcome for a server that still lists the allocation, as
// one that was restored from a snapshot does.
func (a *allocation) remind() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.record.Reported {
		a.revision++
		a.agent.announce()
	}
}

// settled reports whether the allocation has ended and the server knows.
func (a *allocation) settled() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.record.Reported
}

func (a *allocation) streams() []*stream {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.logs
}

func (a *allocation) sendLogs(ctx context.Context) error {
	for _, s := range a.streams() {
		start, end := s.log.Span()
		for s.sent = max(s.sent, start, end-logBacklog); s.sent < end; {
			data, _ := s.log.ReadAt(s.sent, wire.MaxLogChunk)
			if len(data) == 0 {
				s.sent += s.log.FileSize - s.sent%s.log.FileSize // the file was rotated away
				continue
			}
			call, cancel := context.WithTimeout(ctx, callTimeout)
			err := a.agent.server.SendLogs(call, a.id, wire.LogChunk{Task: s.task, Stream: s.name, Offset: s.sent, Data: data})
			if cancel(); err != nil {
				return err
			}
			s.sent += int64(len(data))
		}
	}
	return nil
}

// collect forgets the oldest of the allocations whose end the server knows.
func (a *agent) collect() {
	settled := slices.DeleteFunc(a.all(), func(alloc *allocation) bool { return !alloc.settled() })
	slices.SortFunc(settled, func(x, y *allocation) int { return x.record.Ended.Compare(y.record.Ended) })
	for _, alloc := range settled[:max(0, len(settled)-allocationsKept)] {
		if err := errors.Join(RemoveTree(alloc.dir()), RemoveTree(alloc.exitDir()), a.state.forget(alloc.id)); err != nil {
			alloc.log.Warn("could not clean up", "error", err)
		}
		a.mu.Lock()
		delete(a.allocations, alloc.id)
		a.mu.Unlock()
	}
}
