package hcl_test

import (
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

func TestEachLimitIsConfigurable(t *testing.T) {
	src := benchJob(t, "typical")
	for name, limits := range map[string]hcl.Limits{
		"max_source_bytes": {MaxSourceBytes: 100},
		"max_depth":        {MaxDepth: 3},
		"max_steps":        {MaxSteps: 100},
		"max_bytes":        {MaxBytes: 100},
	} {
		_, diags := hcl.Parse([]byte(src), hcl.Options{Limits: limits})
		wantFinding(t, diags, spec.Error, "raise "+name)
	}
	mustParse(t, withValue(nested("[", "", "]", 300)), hcl.Options{Limits: hcl.Limits{MaxDepth: 400}})
	for _, limits := range []hcl.Limits{{MaxSteps: -1}, {MaxDepth: 1 << 20}} {
		if limits.Validate() == nil {
			t.Errorf("%+v is accepted", limits)
		}
	}
}

func TestCheckJSON(t *testing.T) {
	large, _ := mustParse(t, scaledJob(t, 10), hcl.Options{})
	if diags := (hcl.Limits{}).CheckJSON("body", []byte(printed(t, large.Job.WithDefaults()))); diags != nil {
		t.Errorf("ten times the large job is refused: %v", diags)
	}
	for text, want := range map[string]string{
		strings.Repeat("[", 1000):             "max_depth",
		"[" + strings.Repeat("null,", 60_000): "max_steps",
		strings.Repeat(" ", 17<<20):           "max_source_bytes",
	} {
		wantFinding(t, hcl.Limits{}.CheckJSON("body", []byte(text)), spec.Error, want)
	}
}

func nested(open, inner, closing string, n int) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(closing, n)
}
