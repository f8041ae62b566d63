//go:build e2e

package policytest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/config"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/policytest"
	"github.com/tacit/tacit/hcl"
)

func TestTheCookbookPassesWholeAndFileByFile(t *testing.T) {
	folder := harness.Path(t, "fixtures/policy")
	files, _ := filepath.Glob(filepath.Join(folder, "*.hcl"))
	for _, path := range append(files, folder) {
		c, err := config.Load(path)
		if err != nil || len(c.Tests) == 0 || len(c.Warnings) > 0 {
			t.Fatalf("%s gave %+v: %v", path, c, err)
		}
		for _, test := range c.Tests {
			if result := policytest.Run(t.Context(), pipeline.New(c.Policy, nil), test); !result.Passed {
				t.Errorf("%s: %s: %q", path, test.Name, result.Failures)
			}
		}
	}
}

// conditions are of the kinds in the cookbook. None holds of the typical job.
var conditions = []string{
	`task.driver == "docker" && endswith(task.config.image, ":v%d")`,
	`task.config.privileged && job.namespace != "team-%d"`,
	`task.resources.memory > 9000%d`,
	`job.meta.tier == "tier-%d"`,
	`contains(["a", "mode-%d"], task.config.network_mode)`,
	`matches(task.name, "^tmp-%d")`,
	`group.count > 50%d`,
	`service.name == "vault-%d"`,
	`task.env.DEBUG == "%d"`,
	`anytrue([for volume in task.config.volumes : startswith(volume, "/etc/%d")])`,
}

// BenchmarkPolicy submits the typical job under no policy and under a large one.
func BenchmarkPolicy(b *testing.B) {
	var rules, changes strings.Builder
	for i := range 100 {
		fmt.Fprintf(&rules, "rule \"r%d\" {\nwhen = %s\ndeny = \"No.\"\n}\n", i, fmt.Sprintf(conditions[i%len(conditions)], i))
	}
	for i := range 10 {
		fmt.Fprintf(&changes, "change \"c%d\" {\nwhen = task.driver == \"docker\"\nset = { \"task.env.SITE_%[1]d\" = \"eu\" }\n}\n", i)
	}
	source, err := os.ReadFile(harness.Path(b, "fixtures/bench/typical.nomad.hcl"))
	if err != nil {
		b.Fatal(err)
	}
	for _, policy := range [][2]string{{"none", ""}, {"100 rules", rules.String()}, {"100 rules and 10 changes", rules.String() + changes.String()}} {
		b.Run(policy[0], func(b *testing.B) {
			c, err := config.Load(harness.WriteFile(b, "policy.hcl", policy[1]))
			if err != nil {
				b.Fatal(err)
			}
			p := pipeline.New(c.Policy, nil)
			draft := p.Parse(source, hcl.Options{})
			b.ReportAllocs()
			for b.Loop() {
				if report := p.Submit(b.Context(), draft, pipeline.Request{}).Report; !report.Valid() {
					b.Fatal(report.Error)
				}
			}
		})
	}
}
