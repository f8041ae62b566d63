package embedded_test

import (
	"encoding/json"
	"net/http"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/sjson"
)

func TestOnlyARealChangeMakesAVersion(t *testing.T) {
	const task = "TaskGroups.0.Tasks.0."
	edits := []struct {
		path, value string
		changes     bool
	}{
		{"Meta", `{}`, false},
		{"Affinities", `[]`, false},
		{"Payload", `""`, false},
		{task + "Env", `{}`, false},
		{task + "Templates", `[]`, false},
		{"Meta", `{"empty": ""}`, true},
		{"Constraints.0.Name", `"renamed"`, true},
		{"TaskGroups.0.Count", `0`, true},
		{"TaskGroups.0.ShutdownDelay", `0`, true},
		{task + "Config.args", `[]`, true},
		{task + "Config.oom_score_adj", `2`, true},
	}
	inWorld(t, func(w *world) {
		for _, edit := range edits {
			w.run(job{id: "web", top: `constraint "apart" { distinct_hosts = true }`, config: "oom_score_adj = 1"})
			edited, err := sjson.SetRawBytes(get[json.RawMessage](w, "/v1/job/web"), edit.path, []byte(edit.value))
			if err != nil {
				w.Fatal(err)
			}
			w.put("/v1/jobs", map[string]json.RawMessage{"Job": edited})
			what := edit.path + " = " + edit.value
			w.equal("a version for "+what, *get[nomad.Job](w, "/v1/job/web").Version == 1, edit.changes)
			w.equal("the source gone for "+what, w.call(http.MethodGet, "/v1/job/web/submission", nil).Code != http.StatusOK, edit.changes)
			w.delete("/v1/job/web?purge=true")
		}
	})
}
