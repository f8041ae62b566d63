package config_test

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"

	"github.com/tacit/tacit/cmd/tacit/internal/config"
)

// load reads a policy, with a rule named r, in which a semicolon ends a line.
func load(t *testing.T, text string, files map[string]string) (*config.Config, error) {
	all := map[string]string{"policy/p.hcl": strings.ReplaceAll(`rule "r" {;when = true;deny = "No.";};`+text, ";", "\n")}
	maps.Copy(all, files)
	harness.InFolder(t, all)
	return config.Load("policy")
}

func TestAFaultyPolicyBlockSaysWhatToDo(t *testing.T) {
	exemption := func(rest string) string { return `exemption "e" {;reason = "Why.";` + rest + ";}" }
	for text, want := range map[string]string{
		exemption(`rules = ["rr"];expires = "2027-01-31"`):          `Did you mean "r"?`,
		exemption(`rules = ["r"];expires = "31/01/2027"`):           "give a day",
		exemption(`rules = ["r"]`):                                  `"expires" is required`,
		exemption(`rules = ["r"];expires = "2027-01-31";jobs = []`): `["*"] for all`,
		`hook "h" {}`: "one of url, opa and command",
		`hook "h" {;url = "http://a";command = ["b"];}`:   "one of url, opa and command",
		`hook "h" { url = "cmdb.example" }`:               "must start with http",
		`hook "h" { command = [] }`:                       "give a program",
		`hook "r" { url = "http://a" }`:                   "taken by a rule",
		`hook "h" {;url = "http://a";timeout = "0s";}`:    "timeout",
		`hook "h" {;url = "http://a";on_error = "pass";}`: `"deny" or "warn"`,
		`images { registries = [] }`:                      "registries is empty",
		`images { registries = ["https://a.example/b"] }`: "is not a host",
		`decision_log { path = "" }`:                      "name a file",
		`locals { a = file("none.json") }`:                "cannot read none.json",
		`locals { a = file("../secret") }`:                "not in or below",
	} {
		if _, err := load(t, text, map[string]string{"secret": "s"}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "p.hcl line") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestADataFileCannotBeALinkOutOfItsFolder(t *testing.T) {
	harness.InFolder(t, map[string]string{"secret": "s", "policy/p.hcl": `locals { a = file("link") }`})
	if err := os.Symlink("../secret", "policy/link"); err != nil {
		t.Skip(err)
	}
	if _, err := config.Load("policy"); err == nil {
		t.Error("it was read")
	}
}

func TestAnExemptionLastsThroughItsDay(t *testing.T) {
	c, err := load(t, `exemption "e" {;rules = ["r"];expires = "2027-01-31";reason = "Why.";}`, nil)
	if err != nil || !c.Policy.Exemptions[0].Expires.Equal(time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v: %v", c, err)
	}
}

func TestASealedPolicyStaysInTheProcess(t *testing.T) {
	c, err := load(t, `hook "h" { command = ["./none"] };images { registries = ["registry.example"] }`, nil)
	if err != nil {
		t.Fatal(err)
	}
	if policy, omitted := c.Sealed(); len(policy.Amenders) > 0 || len(omitted) != 2 || len(c.Policy.Amenders) != 2 {
		t.Errorf("kept %v and omitted %v", policy.Amenders, omitted)
	}
	if err := c.CheckOutside(); err == nil || !strings.Contains(err.Error(), "h cannot run") {
		t.Errorf("a missing program gave %v", err)
	}
}
