package work_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/work"
)

func TestEachReasonIsGivenOnceWhateverItsWords(t *testing.T) {
	check := func(name string) spec.Check { return spec.Check{Constraint: spec.Constraint{Name: name}, Excluded: 1} }
	cluster := &spec.Wait{Cause: spec.NoMatch, Detail: "other words", ChecksOf: "a"}
	eval := &spec.Evaluation{
		Decisions: []spec.Decision{
			{Group: "a", Wait: cluster, Checks: []spec.Check{check("shared")}},
			{Group: "b", Wait: cluster, Checks: []spec.Check{check("shared"), check("own")}},
			{Group: "c", Wait: &spec.Wait{Cause: spec.NoRoom, Detail: "full"}, Checks: []spec.Check{check("full")}, Exhausted: map[string]int{"memory": 2}},
		},
		Evaluation: nomad.Evaluation{FailedTGAllocs: map[string]*nomad.AllocationMetric{
			"c": {DimensionExhausted: map[string]int{"memory": 2, "disk": 1}},
		}},
	}
	want := []work.Wait{
		{Group: "a", Cause: spec.NoMatch, Reasons: []string{"other words"}},
		{Group: "b", Cause: spec.NoMatch, Reasons: []string{"other words", "own excludes 1 node"}},
		{Group: "c", Cause: spec.NoRoom, Count: 1, Reasons: []string{"full", "full excludes 1 node", "disk is exhausted on 1 node"}},
	}
	if diff := cmp.Diff(want, work.Unplaced(eval)); diff != "" {
		t.Error(diff)
	}
}
