package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission/spec"
)

const labelled = `{
  "id": "web",
  "ImplicitConstraints": [{"Name": "nomad-forged"}],
  "Constraints": [{"LTarget": "a", "Operand": "=", "RTarget": "1", "name": "of-job"}],
  "TaskGroups": [null, {
    "Name": "g",
    "Constraints": [null, {"LTarget": "b", "Operand": "is_set"}],
    "Tasks": [{
      "Name": "t", "KillTimeout": 5000000000, "Config": {"args": ["x"]},
      "Constraints": [{"LTarget": "c", "Operand": "!=", "RTarget": "3", "Name": "of-task"}]
    }]
  }]
}`

func decode(t *testing.T, text string) *spec.Job {
	t.Helper()
	job := new(spec.Job)
	if err := json.Unmarshal([]byte(text), job); err != nil {
		t.Fatal(err)
	}
	return job
}

func encode(t *testing.T, job *spec.Job) string {
	t.Helper()
	data, err := json.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLabelsSurviveJSONAndCloning(t *testing.T) {
	want := []spec.Constraint{
		{Name: "of-job", LTarget: "a", Operand: "=", RTarget: "1"},
		{Group: "g", LTarget: "b", Operand: "is_set"},
		{Name: "of-task", Group: "g", Task: "t", LTarget: "c", Operand: "!=", RTarget: "3"},
	}
	job := decode(t, labelled)
	for name, job := range map[string]*spec.Job{"decoded": job, "cloned": job.Clone(), "round trip": decode(t, encode(t, job))} {
		group, _ := job.Group("g")
		if diff := cmp.Diff(want, job.UserConstraints(group)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if text := encode(t, job); strings.Contains(text, "nomad-forged") {
		t.Errorf("a submitted implicit constraint was kept: %s", text)
	}
}

func TestACloneSharesNothing(t *testing.T) {
	job := decode(t, labelled)
	before := encode(t, job)

	clone := job.Clone()
	*clone.ID = "other"
	clone.SetLabel(clone.Constraints[0], "other")
	task := clone.TaskGroups[1].Tasks[0]
	task.Constraints[0].RTarget = "other"
	task.Config["args"].([]any)[0] = "other"

	if after := encode(t, job); after != before {
		t.Errorf("the original changed:\n%s\n%s", before, after)
	}
}

func TestACapabilityHasSeveralSources(t *testing.T) {
	const target = "${attr.taskdriver.raw_exec.work_dir}"
	implicit := spec.Constraint{Name: "nomad-raw-exec-work-dir", LTarget: target, Fingerprint: "${attr.nomad.version}"}
	want := []string{
		target, "${meta.taskdriver.raw_exec.work_dir}",
		"${attr.taskdriver.raw_exec.version}", "${meta.taskdriver.raw_exec.version}",
		"${attr.nomad.version}",
	}
	if diff := cmp.Diff(want, implicit.Sources()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := (spec.Constraint{LTarget: target}).Sources(); len(got) != 1 {
		t.Errorf("a user's constraint reads %q, which Nomad would not", got)
	}
}
