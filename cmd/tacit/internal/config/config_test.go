package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func token(name, rest string) string {
	return `token "` + name + `" {` + "\n" + `sha256 = "` + api.HashSecret("secret") + `"` + "\n" + rest + "\n}\n"
}

func TestEachBlockReachesItsOwner(t *testing.T) {
	path := harness.WriteFile(t, "tacit.hcl", "\ufeff"+strings.ReplaceAll(`
admission { refuse_unplaceable = true }
limits { max_depth = 9 }
server { max_body_bytes = 1000 }
profile "gpu" { target_labels = { gpu = 1 } }
tls {
  cert_file = "certs/a.pem"
  key_file  = "certs/a.key"
}
`+token("ci", `role = "read"`), "\n", "\r\n"))

	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	admission := c.Policy.Admission
	if !admission.RefuseUnplaceable || admission.Profiles["gpu"].TargetLabels["gpu"] != "1" ||
		c.Policy.Limits.MaxDepth != 9 || c.Bounds.MaxBodyBytes != 1000 || c.Tokens[0].Name != "ci" {
		t.Errorf("read %+v", c)
	}
	if want := filepath.Join(filepath.Dir(path), "certs", "a.pem"); c.TLS.CertFile != want {
		t.Errorf("cert_file is %s, want %s", c.TLS.CertFile, want)
	}
}

func TestFaultsAreToldWithTheirLines(t *testing.T) {
	for text, wants := range map[string][]string{
		"\nadmision {}":                                                      {"line 2", `"admission"`},
		"limits {":                                                           {"line 1", "Unclosed"},
		"limits {}\nlimits {}":                                               {"line 2", "line 1 has the same block"},
		"limits { max_depth = -1 }":                                          {"line 1", "negative"},
		"server { max_body_bytes = \"big\" }":                                {"line 1", "number"},
		"tls {}\n\nserver { nope = 1 }":                                      {"line 1", "cert_file", "line 3", "nope"},
		token("a", `role = "admin"`):                                         {"line 1", "read, submit, node or operator"},
		token("a", `role = "submit"`):                                        {"needs its namespaces"},
		token("a", `role = "node"`):                                          {"needs the id of its node"},
		"token \"a\" {\nsha256 = \"s\"\nrole = \"read\"\n}":                  {"tacit token create"},
		token("a", `role = "read"`) + token("b", `role = "read"`):            {"line 5", "same secret"},
		"profile \"a\" { default = true }\nprofile \"b\" { default = true }": {"line 2"},
	} {
		_, err := config.Load(harness.WriteFile(t, "tacit.hcl", text))
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestTheExampleConfigurationsLoad(t *testing.T) {
	paths, err := filepath.Glob(harness.Path(t, "fixtures/config/*.hcl"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %q: %v", paths, err)
	}
	for _, path := range paths {
		if _, err := config.Load(path); err != nil {
			t.Error(err)
		}
	}
}
