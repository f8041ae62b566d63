package hcl_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl"
)

const (
	group = "TaskGroups.0."
	task  = group + "Tasks.0."
)

func inJob(body string) string   { return "job \"j\" {\n" + body + "\n}\n" }
func inGroup(body string) string { return inJob("group \"g\" {\n" + body + "\n}") }
func inTask(body string) string  { return inGroup("task \"t\" {\n" + body + "\n}") }

// withValue returns a job whose only config option, v, is on line 5.
func withValue(expr string) string { return inTask("config {\nv = " + expr + "\n}") }

func mustParse(t testing.TB, src string, opts hcl.Options) (*hcl.File, spec.Diagnostics) {
	t.Helper()
	file, diags := hcl.Parse([]byte(src), opts)
	if file == nil {
		t.Fatalf("refused: %v", diags.Err())
	}
	return file, diags
}

func printed(t testing.TB, job *spec.Job) string {
	t.Helper()
	data, err := hcl.JSON(job)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// field returns the compact JSON at a dotted path in a job.
func field(t testing.TB, job *spec.Job, path string) string {
	t.Helper()
	return gjson.Get(gjson.Get(printed(t, job), "Job."+path).Raw, "@ugly").Raw
}

func wantFinding(t testing.TB, diags spec.Diagnostics, severity spec.Severity, want string) {
	t.Helper()
	if got := strings.Join(diags.Lines(severity), "\n"); !strings.Contains(got, want) {
		t.Errorf("want a finding (%s) with %q, got:\n%v", severity, want, diags)
	}
}

func benchJob(t testing.TB, name string) string {
	t.Helper()
	src, err := os.ReadFile("../fixtures/bench/" + name + ".nomad.hcl")
	if err != nil {
		t.Fatal(err)
	}
	return string(src)
}

// scaledJob returns the large job with its groups written so many times.
func scaledJob(t testing.TB, times int) string {
	t.Helper()
	src := benchJob(t, "large")
	first, end := strings.Index(src, "  group "), strings.LastIndex(src, "}")
	return src[:first] + strings.Repeat(src[first:end], times) + src[end:]
}
