package verdict_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
)

// An audit through a warn-only gateway depends on this.
func TestSofteningHidesNoFault(t *testing.T) {
	fault := spec.Diagnostic{Severity: spec.Error, Rule: "driver-config", Summary: "Unknown option"}
	diags := spec.Diagnostics{
		{Severity: spec.Warning, Summary: "Deprecated"},
		fault,
		{Severity: spec.Error, Rule: admission.FeasibilityRule, Summary: "Fits no node"},
	}
	softened := slices.Clone(diags)
	if verdict.Soften(softened); softened.HasErrors() {
		t.Errorf("errors are left in %v", softened)
	}
	for _, from := range []spec.Diagnostics{diags, softened} {
		if diff := cmp.Diff(spec.Diagnostics{fault}, verdict.Faults(from)); diff != "" {
			t.Error(diff)
		}
	}
}
