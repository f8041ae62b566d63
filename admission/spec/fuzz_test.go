package spec_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
)

// repeatsKey reports whether an object has a key twice. Readers differ on that, so the servers refuse it.
func repeatsKey(v gjson.Result) (found bool) {
	seen := map[string]bool{}
	for key, value := range v.ForEach {
		name := strings.ToLower(strings.ToUpper(key.Str))
		found = found || v.IsObject() && seen[name] || v.Type == gjson.JSON && repeatsKey(value)
		seen[name] = true
	}
	return found
}

// FuzzJobJSON holds the reading and writing of a job to encoding/json, which Nomad uses.
func FuzzJobJSON(f *testing.F) {
	f.Add(`{"id": "j", "Payload": "YQ==", "Meta": {"é": "\ud83d<"}, "Constraints": [null, {"Name": "a", "LTarget": "b"}], "Unknown": [{}]}`)
	f.Add(`{"Priority": -1, "Update": {"Stagger": 1000}, "TaskGroups": [{"Count": 0, "Volumes": {"v": null}, "Networks": [{"DynamicPorts": [{"To": 1}]}],
		"Tasks": [{"Leader": true, "Config": {"a": [1.5e3, null, {"b": "c"}]}, "Templates": [{"Uid": 0}], "Services": [{"Checks": [{"Header": {"a": []}}]}]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got, want, again spec.Job
		err, wantErr := got.UnmarshalJSON([]byte(text)), json.Unmarshal([]byte(text), &want.Job)
		if err == nil && wantErr != nil {
			t.Fatalf("it is read, though Nomad says: %v", wantErr)
		}
		if wantErr != nil || repeatsKey(gjson.Parse(text)) {
			return
		}
		if err != nil {
			// Nomad drops a label unread, and takes bytes as a list of numbers too.
			if lower := strings.ToLower(err.Error()); !strings.Contains(lower, "/name") && !strings.Contains(lower, "/payload") {
				t.Errorf("Nomad reads it, but: %v", err)
			}
			return
		}
		if !reflect.DeepEqual(got.Job, want.Job) {
			t.Errorf("it differs from Nomad's by %s", want.Diff(&got))
		}
		written, err := got.MarshalJSON()
		if err != nil || json.Unmarshal(written, &again.Job) != nil || len(got.Diff(&again)) > 0 {
			t.Errorf("it is written as %s: %v", written, err)
		}
	})
}
