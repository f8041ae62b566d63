package capability_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/capability"
)

// FuzzAdvertise wants whatever a client says of itself to give each key once, with
// a value or with the reason why there is none.
func FuzzAdvertise(f *testing.F) {
	f.Add(`{"Version": "1.9.7", "Settings": {"Options": {"docker.privileged.enabled": "true", "docker.caps.whitelist": "CAP_CHOWN, all", "user.denylist": "root"},
		"TemplateConfig": {"FunctionDenylist": ["sprig_*"], "DisableSandbox": true}}}`)
	f.Add(`{"Version": "1.11.3+ent", "Plugins": [{"Name": "docker", "Config": {"allow_caps": ["net_raw"], "volumes": [{"enabled": true}]}},
		{"Name": "raw_exec", "Config": {"denied_host_uids": "0,5-9", "denied_host_gids": "1"}}, {"Name": "nomad-driver-podman", "Version": "0.6.0"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var self struct {
			Version  string
			Settings map[string]any
			Plugins  []capability.Plugin
		}
		if json.Unmarshal([]byte(text), &self) != nil {
			return
		}
		accounts := func() ([]capability.Account, error) { return []capability.Account{{Name: "root"}}, nil }
		var keys []string
		for _, a := range capability.Builtin().Advertise(capability.Client{Version: self.Version, Settings: self.Settings, Plugins: self.Plugins, Accounts: accounts}) {
			if slices.Contains(keys, a.Key) || a.Unknown != nil && (a.Value != "" || strings.Contains(a.Unknown.Error(), "panic")) {
				t.Errorf("%+v follows %q", a, keys)
			}
			keys = append(keys, a.Key)
		}
	})
}
