package naming_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/internal/naming"
)

var constraints = []spec.Constraint{
	{Name: "nomad-b", Group: "g", LTarget: "${attr.b}", Operand: "is_set"},
	{Name: "nomad-a", Group: "g", LTarget: "${attr.a}", Operand: "=", RTarget: "1"},
	{Name: "nomad-a", Group: "other", LTarget: "${attr.a}", Operand: "=", RTarget: "2"},
	{Name: "mine", LTarget: "${meta.m}", Operand: "=", RTarget: "1"},
}

func TestFilteredRenamesOnlyTheGroupsConstraints(t *testing.T) {
	got := naming.Filtered(map[string]int{"${attr.b} is_set ": 2, "mine": 1, "${attr.a} = 2": 3}, "g", constraints)
	want := map[string]int{"nomad-b (${attr.b} is_set)": 2, "mine (${meta.m} = 1)": 1, "${attr.a} = 2": 3}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestListedAddsWhatExcludedNothing(t *testing.T) {
	got := naming.Listed(map[string]int{"nomad-a": 4}, "g", constraints)
	want := map[string]int{"nomad-a (${attr.a} = 1)": 4, "nomad-b (${attr.b} is_set)": 0}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestDescription(t *testing.T) {
	got := []string{naming.Description("", constraints), naming.Description("blocked", constraints[:1]), naming.Description("blocked", nil)}
	want := []string{"implicit constraints: nomad-a, nomad-b", "blocked; implicit constraints: nomad-b", "blocked"}
	if d := cmp.Diff(want, got); d != "" {
		t.Error(d)
	}
}
