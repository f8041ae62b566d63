package work

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// Result is how a job's work ended.
type Result struct {
	ExitCode int    // 0 for success; else the failed task's, or 1
	Reason   string `json:",omitempty"`
}

// Ended is [spec.Ended].
func Ended(clientStatus string) bool { return spec.Ended(clientStatus) }

// Everywhere is [spec.Everywhere].
func Everywhere(jobType string) bool { return spec.Everywhere(jobType) }

// Attempts returns the last attempt at each of a job's allocations, by name.
func Attempts(jobType string, allocs []*nomad.AllocationListStub) []*nomad.AllocationListStub {
	last := map[[2]string]*nomad.AllocationListStub{}
	for _, a := range allocs {
		key := [2]string{a.Name}
		if Everywhere(jobType) {
			key[1] = a.NodeID
		}
		if last[key] == nil || a.CreateIndex >= last[key].CreateIndex {
			last[key] = a
		}
	}
	return slices.SortedFunc(maps.Values(last), func(a, b *nomad.AllocationListStub) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.NodeID, b.NodeID))
	})
}

// ResultOf judges attempts that are over. Nomad calls killed work complete, so
// success is work that completed and was never told to stop.
func ResultOf(attempts []*nomad.AllocationListStub) (result Result) {
	for _, a := range attempts {
		switch {
		case a.ClientStatus == nomad.AllocClientStatusFailed:
			return failure(a)
		case a.ClientDescription == spec.ExceededMaxRunDuration:
			return Result{1, a.Name + " ran for longer than its max_run_duration"}
		case a.ClientStatus == nomad.AllocClientStatusLost:
			return Result{1, fmt.Sprintf("%s was lost: %s", a.Name, cmp.Or(a.ClientDescription, a.DesiredDescription))}
		case a.DesiredStatus != nomad.AllocDesiredStatusRun && !endedUnasked(a):
			result = Result{1, fmt.Sprintf("%s was stopped: %s", a.Name, a.DesiredDescription)}
		}
	}
	return result
}

// endedUnasked reports whether every task had succeeded by itself before the
// allocation was told to stop. The controller's new version of a job does that to the
// groups which have finished.
func endedUnasked(a *nomad.AllocationListStub) bool {
	for _, state := range a.TaskStates {
		events := spec.Value(state).Events
		has := func(kinds ...string) bool {
			return slices.ContainsFunc(events, func(e *nomad.TaskEvent) bool { return slices.Contains(kinds, spec.Value(e).Type) })
		}
		if !has(nomad.TaskLeaderDead, "Main Tasks Dead") && (has(nomad.TaskKilling, nomad.TaskKilled) || !has(nomad.TaskTerminated)) {
			return false
		}
	}
	return len(a.TaskStates) > 0
}

func failure(a *nomad.AllocationListStub) Result {
	for _, name := range slices.Sorted(maps.Keys(a.TaskStates)) {
		state := spec.Value(a.TaskStates[name])
		if !state.Failed {
			continue
		}
		for _, event := range slices.Backward(state.Events) {
			switch e := spec.Value(event); {
			case e.Type == nomad.TaskTerminated && e.ExitCode > 0 && e.ExitCode < 256:
				return Result{e.ExitCode, fmt.Sprintf("task %q of %s exited with code %d", name, a.Name, e.ExitCode)}
			case e.Type != nomad.TaskNotRestarting && (e.FailsTask || e.Type == nomad.TaskTerminated || e.Type == nomad.TaskDriverFailure):
				return Result{1, fmt.Sprintf("task %q of %s failed: %s", name, a.Name, e.DisplayMessage)}
			}
		}
	}
	return Result{1, fmt.Sprintf("%s failed: %s", a.Name, a.ClientDescription)}
}
