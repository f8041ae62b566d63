package feasible

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/spec"
)

func TestAgentsGetOnlyWorkThatTheySupport(t *testing.T) {
	for _, tc := range []struct{ group, task, want string }{
		{``, ``, ""},
		{`"Networks": [{"DynamicPorts": [{"Label": "http"}]}],`, `"Lifecycle": {"Hook": "prestart"}, "Identity": {},`, ""},
		{``, `"Templates": [{}, {}], "Artifacts": [{}], "Vault": {},`, "template artifact vault"},
		{`"Services": [{}],`, `"Services": [{}], "User": "nobody",`, "service user"},
		{`"Networks": [{"Mode": "bridge"}], "Volumes": {"v": {"Type": "host"}},`, ``, "volume network"},
		{`"EphemeralDisk": {"Sticky": true},`, `"Identity": {"Env": true}, "Resources": {"Cores": 1},`, "sticky-disk cores identity"},
		{`"Networks": [{"ReservedPorts": [{"Value": 80, "HostNetwork": "lan"}]}],`, `"Identities": [{"Name": "x"}],`, "network identity"},
		{`"Consul": {"Cluster": "default"}, "Disconnect": {"StopOnClientAfter": 5},`, `"Consul": {"Partition": "p"},`, "stop-on-disconnect consul"},
	} {
		var job spec.Job
		text := fmt.Sprintf(`{"ID": "j", "TaskGroups": [{%s "Name": "g", "Tasks": [{%s "Name": "t"}]}]}`, tc.group, tc.task)
		if err := json.Unmarshal([]byte(text), &job); err != nil {
			t.Fatal(err)
		}
		view := NewIndex(&spec.Node{ID: "client"}, &spec.Node{ID: "agent", Attributes: map[string]string{spec.AttrAgent: "v1"}}).View()
		var lacks []string
		for _, check := range view.Checks(view.Needs(job.WithDefaults(), nil)[0]) {
			if name, isLack := strings.CutPrefix(check.Name, "agent-lacks-"); isLack {
				if lacks = append(lacks, name); check.Excluded != 1 {
					t.Errorf("%s does not tell an agent from a Nomad client", check.Name)
				}
			}
		}
		view.Close()
		if got := strings.Join(lacks, " "); got != tc.want {
			t.Errorf("%s: an agent lacks %q, want %q", text, got, tc.want)
		}
	}
}
