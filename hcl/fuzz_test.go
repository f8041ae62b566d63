package hcl_test

import (
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

var fuzzLimits = hcl.Limits{MaxSteps: 100_000, MaxBytes: 1 << 20}

// checkParse wants either an error or a job that survives being printed and read back.
func checkParse(t *testing.T, src, path string) {
	file, diags := hcl.Parse([]byte(src), hcl.Options{Limits: fuzzLimits})
	if (file == nil) != diags.HasErrors() {
		t.Fatalf("file %v comes with %v", file, diags)
	}
	if file == nil {
		if text := diags.Err().Error(); strings.Contains(text, "line 1: Internal error") {
			t.Fatal(text)
		}
		return
	}
	finding := spec.Diagnostics{{Path: spec.Path(path)}}
	if file.Locate(finding); finding[0].Range.Line < 1 {
		t.Errorf("%q is at %+v", path, finding[0].Range)
	}
	mustParse(t, printed(t, file.Job), hcl.Options{Limits: hcl.Limits{MaxDepth: 2000}})
}

func FuzzParse(f *testing.F) {
	for _, src := range []string{
		inTask("env { a = b }\nconfig {\nc \"d\" { e = [1, {}] }\n}"),
		withVariable("type = list(object({b = number}))\ndefault = [{b = 1}]"),
		inJob("runner { pool = a }\nvault {}\nsecret s {}\ntask t {\nidentity {}\nscaling cpu {}\n}"),
		inGroup("dynamic network {\nfor_each = [1]\ncontent {\nport a { static = network.value }\n}\n}"),
		`{"variable": {"a": {"type": "string", "default": "b"}}, "job": {"j": {"dynamic": {"task": {"for_each": [1], "labels": ["${var.a}"], "content": {}}}}}}`,
		`{"Job": {"ID": "j", "Constraints": [{"Name": "a"}], "TaskGroups": [{"Tasks": [null, {"Config": {"a": [1]}}]}]}}`,
	} {
		f.Add(src, "TaskGroups[0].Tasks[0].Config.a[0]")
	}
	f.Fuzz(checkParse)
}

func FuzzExpression(f *testing.F) {
	for _, expr := range []string{
		`{for k, v in {a = [1]} : k => v[*]... if !can(v.a)}`,
		`"%{for a in range(3)}${a > 1 ? a % 2 : null}%{endfor}${ b["c"] }"`,
		`formatlist("%5.2f %[1]v", setunion([1], ["2"]))`,
		`lookup(convert({a = 1}, map(number)), "b", try(1 / 0, 2))`,
		`regex_replace(yamlencode(yamldecode("a: &b [1]")), "(?i)a*|\\b", "$0")`,
		`setproduct(csvdecode("a\n1"), distinct(flatten(jsondecode("[[null]]"))))`,
	} {
		f.Add(expr)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		checkParse(t, withValue(expr), "TaskGroups[0].Tasks[0].Config.v[0].a")
	})
}
