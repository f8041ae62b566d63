package spec_test

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
)

const jobWithoutDefaults = `{"ID": "shop", "Namespace": "", "Meta": {"tier": "gold"},
	"Update": {"MaxParallel": 2, "Canary": 1}, "Migrate": {"MaxParallel": 3},
	"TaskGroups": [{
		"Name": "g", "MaxClientDisconnect": 1, "Disconnect": {},
		"Volumes": {"untyped": {"Source": "x"}},
		"Networks": [{"DynamicPorts": [{"Label": "http"}]}],
		"Services": [
			{"Name": "${JOB}-${TASKGROUP}", "Connect": {"Native": true}, "CheckRestart": {"Limit": 2}, "Checks": [{}]},
			{"Name": "${NOMAD_GROUP_NAME}-${NOMAD_META_TIER}-${meta.x}", "Connect": {"SidecarService": {"Proxy": {"Upstreams": [{}],
				"ExposeConfig": {"Path": [{"Path": "/old"}]}}}}}],
		"Tasks": [{
			"Name": "t", "KillTimeout": 0, "Vault": {"ChangeSignal": "sigint"},
			"Identities": [{"Name": "default", "Env": true}, {"Name": "other"}],
			"Services": [{"PortLabel": "http", "Identity": {}}]}]}]}`

func withDefaults(t *testing.T, text string) string {
	t.Helper()
	job := new(spec.Job)
	if err := json.Unmarshal([]byte(text), job); err != nil {
		t.Fatal(err)
	}
	before, _ := json.Marshal(job)
	stored, err := json.Marshal(job.WithDefaults())
	if err != nil {
		t.Fatal(err)
	}
	if after, _ := json.Marshal(job); string(after) != string(before) {
		t.Error("the caller's job has changed")
	}
	return string(stored)
}

func TestDefaultsAreThoseThatNomadStores(t *testing.T) {
	const (
		group = "TaskGroups.0."
		task  = group + "Tasks.0."
		proxy = group + "Services.1.Connect.SidecarService.Proxy."
	)
	stored := withDefaults(t, jobWithoutDefaults)
	for path, want := range map[string]string{
		"[Namespace,NodePool,Priority,Datacenters]":                         `["default","default",50,["*"]]`,
		"[Update.MaxParallel,Update.Canary,Migrate]":                        `[2,0,null]`,
		group + "[Update.MaxParallel,Update.Canary,Migrate.MaxParallel]":    `[2,1,3]`,
		group + "[MaxClientDisconnect,Disconnect.LostAfter,Volumes]":        `[null,0,{}]`,
		group + "Networks.0.DynamicPorts.0.HostNetwork":                     `"default"`,
		group + "Services.#.Name":                                           `["shop-g","g-gold-${meta.x}"]`,
		group + "Services.0.[TaskName,CheckRestart]":                        `["t",null]`,
		group + "Services.0.Checks.0.[Name,CheckRestart.Limit]":             `["service: \"shop-g\" check",2]`,
		proxy + "[Upstreams.0.MeshGateway,Expose.Paths.0.Path,Expose.Path]": `[{"Mode":""},"/old",null]`,
		task + "[Kind,KillTimeout,Vault.ChangeSignal]":                      `["connect-native:shop-g",5000000000,"SIGINT"]`,
		task + "[Identity.Audience,Identity.Env,Identities.#.Name]":         `[["nomadproject.io"],true,["other"]]`,
		task + "Services.0.[Name,TaskName,Identity.Name]":                   `["shop-g-t","t","consul-service_t-shop-g-t-http"]`,
	} {
		if got := gjson.Get(stored, path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestStoredJobGainsNoMoreDefaults(t *testing.T) {
	stored := withDefaults(t, jobWithoutDefaults)
	if again := withDefaults(t, stored); again != stored {
		t.Errorf("stored as\n%s\nand then as\n%s", stored, again)
	}
}
