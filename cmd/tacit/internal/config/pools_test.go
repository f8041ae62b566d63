package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestFaultyPoolsAreRefused(t *testing.T) {
	const local = "provider \"local\" { max_runners = 12 }\n"
	pool := func(name, body string) string {
		return "pool \"" + name + "\" {\nprovider = \"local\"\n" + strings.ReplaceAll(body, ";", "\n") + "\n}\n"
	}
	for want, text := range map[string]string{
		"add up to 13, above its max_runners of 12": local + pool("a", "min = 1; max = 10") + pool("b", "min = 12; max = 20"),
		"min is 3 and max is 2":                     local + pool("a", "min = 3; max = 2"),
		`there is no provider "local"`:              pool("a", "max = 1"),
		`"tacit.slots" cannot be a label`:           local + pool("a", `max = 1; labels = { "tacit.slots" = "4" }`),
		`idle_timeout is "soon"`:                    local + pool("a", `max = 1; idle_timeout = "soon"`),
		"a name has at most":                        local + pool("../a", "max = 1"),
		"command must name an executable":           `provider "cloud" {}`,
		"cannot be negative":                        `provider "local" { max_runners = -1 }`,
		"use pack or round-robin":                   `pools { balancer = "spread" }`,
	} {
		if _, err := Load(harness.WriteFile(t, "tacit.hcl", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %s", err, want)
		}
	}
}

func TestPoolsAndProvidersHaveNamesOfUpTo63Characters(t *testing.T) {
	fits, long := strings.Repeat("a", 63), strings.Repeat("a", 64)
	for _, test := range []struct {
		provider, pool string
		refused        bool
	}{{fits, fits, false}, {fits, long, true}, {long, fits, true}} {
		text := fmt.Sprintf("provider %[1]q { command = [\"p\"] }\npool %[2]q {\nprovider = %[1]q\nmax = 1\n}", test.provider, test.pool)
		_, err := Load(harness.WriteFile(t, "tacit.hcl", text))
		if (err != nil) != test.refused || test.refused && !strings.Contains(err.Error(), "at most 63") {
			t.Errorf("a provider of %d characters with a pool of %d: got %v", len(test.provider), len(test.pool), err)
		}
	}
}
