package hook

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/tacit/tacit/admission/spec"
)

// FuzzAnswer wants no refusal lost, and the changes that are made of a patch to give
// the job that the patch itself gives.
func FuzzAnswer(f *testing.F) {
	var job spec.Job
	if err := job.UnmarshalJSON([]byte(`{"ID": "web", "TaskGroups": [{"Name": "g", "Volumes": {"a.b": {"Type": "host"}}, "Tasks": [
		{"Name": "t", "Env": {"A": "1"}, "Config": {"args": ["a"]}, "Templates": [{"DestPath": "a"}, {"DestPath": "b"}]}]}]}`)); err != nil {
		f.Fatal(err)
	}
	asked, _ := json.Marshal(&job.Job)
	f.Add(`{"errors": ["no"], "warnings": []}`)
	f.Add(`{"errors": ["no"], "Errors": []}`)
	f.Add(`{"result": {"errors": ["no"]}}`)
	f.Add(`{"patch": [{"op": "add", "path": "/Meta/a.b[0]", "value": "c"}, {"op": "remove", "path": "/TaskGroups/0/Tasks/0/Templates/0"}]}`)
	f.Add(`{"patch": [{"op": "add", "path": "/TaskGroups/0/Tasks/0", "value": {"Name": "u", "Config": {"a": [null]}}}]}`)
	f.Add(`{"patch": [{"op": "copy", "from": "/TaskGroups/0/Volumes/a.b", "path": "/TaskGroups/0/Volumes/c"}]}`)
	f.Add(`{"patch": [{"op": "move", "from": "/TaskGroups/0/Tasks/0/Env/A", "path": "/TaskGroups/0/Tasks/0/Config/b"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		a, err := readAnswer([]byte(text))
		if err != nil {
			return
		}
		var members map[string]json.RawMessage
		var refusals []string
		if json.Unmarshal([]byte(text), &members) == nil && json.Unmarshal(members["errors"], &refusals) == nil && len(refusals) > 0 && !a.findings("h").HasErrors() {
			t.Errorf("the refusal %q is lost", refusals)
		}
		changes, err := a.changes(asked)
		if err != nil || len(changes) == 0 {
			return
		}
		got, want := job.Clone(), new(spec.Job)
		for _, c := range changes {
			if got.Apply(c) != nil {
				return // and the job is refused
			}
		}
		patch, _ := jsonpatch.DecodePatch(a.Patch)
		patched, _ := append(missingMaps(asked, patch), patch...).Apply(asked)
		if err := json.Unmarshal(patched, &want.Job); err != nil {
			t.Fatal(err)
		}
		alignTasks(&job.Job, &want.Job)
		for _, missed := range got.Diff(want) {
			t.Errorf("%s is %s, want %s", missed.Path, got.At(missed.Path), missed.Value)
		}
	})
}
