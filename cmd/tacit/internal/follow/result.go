package follow

import (
	"fmt"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/work"
)

// snapshot is a job as it stands.
type snapshot struct {
	job    *spec.Job
	allocs []*nomad.AllocationListStub // the oldest first
	open   bool                        // an evaluation may yet place work
}

func ended(a *nomad.AllocationListStub) bool { return spec.Ended(a.ClientStatus) }

// over reports whether nothing runs, and nothing will.
func (s snapshot) over() bool {
	return spec.Value(s.job.Status) == "dead" && (!s.open || spec.Value(s.job.Stop)) &&
		!slices.ContainsFunc(s.allocs, func(a *nomad.AllocationListStub) bool { return !ended(a) })
}

// predates reports whether there is work, and none of it has changed since an index.
func (s snapshot) predates(index uint64) bool {
	return len(s.allocs) > 0 && !slices.ContainsFunc(s.allocs, func(a *nomad.AllocationListStub) bool { return a.ModifyIndex >= index })
}

// latest returns the last attempt at each allocation that the job calls for, and
// whether there was one at all of them.
func (s snapshot) latest() (attempts []*nomad.AllocationListStub, whole bool) {
	byName := map[string][]*nomad.AllocationListStub{}
	for _, a := range work.Attempts(spec.Value(s.job.Type), s.allocs) {
		byName[a.Name] = append(byName[a.Name], a)
	}
	whole = true
	for g := range s.job.Groups() {
		for i := range spec.Value(g.Count) {
			found := byName[fmt.Sprintf("%s.%s[%d]", spec.Value(s.job.ID), g.Name, i)]
			attempts, whole = append(attempts, found...), whole && len(found) > 0
		}
	}
	return attempts, whole
}

// result judges a job that is over.
func (s snapshot) result(since uint64) work.Result {
	attempts, whole := s.latest()
	own := slices.DeleteFunc(slices.Clone(attempts), func(a *nomad.AllocationListStub) bool {
		return a.CreateIndex < since && spec.Value(s.job.Stop) // it may be of the version before
	})
	if result := work.ResultOf(own); result.ExitCode != 0 || whole && len(own) == len(attempts) {
		return result
	}
	return work.Result{ExitCode: 1, Reason: "it ended before all of its work had run"}
}
