//go:build e2e

package fates_test

import (
	"slices"
	"testing"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

// People publish jobs that work, so more findings than these would be false ones.
func TestCorpusJobsRarelyGetAFinding(t *testing.T) {
	chain := admission.NewChain(admission.Config{})
	var valid, refused, warned int
	for _, f := range harness.Corpus(t) {
		file, diags := hcl.Parse(f.Source, hcl.Options{Filename: f.Path, Files: true})
		if f.Verdict != harness.Valid || diags.HasErrors() {
			continue
		}
		diags = slices.DeleteFunc(chain.Admit(file.Job).Diagnostics, func(d spec.Diagnostic) bool { return d.Rule != "preflight" })
		if valid++; diags.HasErrors() {
			refused++
		} else if len(diags) > 0 {
			warned++
		}
		for _, d := range diags {
			t.Logf("%s: %s: %v", f.Name, d.Severity, d)
		}
	}
	if t.Logf("of %d valid jobs, %d are refused and %d get a warning", valid, refused, warned); 100*refused > valid || 20*warned > valid {
		t.Error("want at most 1% refused and 5% with a warning")
	}
}
