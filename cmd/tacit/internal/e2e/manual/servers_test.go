//go:build e2e && unix

package manual

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// wantExcerpt checks a console block's output, in which a line of "..." stands for any lines.
func wantExcerpt(t *testing.T, console string, got harness.Output) {
	t.Helper()
	_, shown, _ := strings.Cut(console, "\n")
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(.*\n)*`)
	if !regexp.MustCompile("^" + pattern + "$").MatchString(got.String()) {
		t.Errorf("the manual shows:\n%s\nbut the command gave:\n%s", console, got)
	}
}

func TestTheFirstRunnerRunsItsJob(t *testing.T) {
	const page = "docs/runners.md"
	serve, agent, _ := strings.Cut(block(t, page, "sh", "runner-1"), "\n")
	server := startShown(t, serve)
	harness.Start(t, server.Env(), harness.TacitBinary(t), strings.Fields(agent)[1:]...)
	harness.Eventually(t, func() error {
		if out := server.Tacit(t, "node", "status"); !strings.Contains(out.Stdout, "ready") {
			return fmt.Errorf("no node yet:\n%s", out)
		}
		return nil
	})
	console := block(t, page, "console", "job run")
	line, _, _ := strings.Cut(strings.TrimPrefix(console, "$ "), "\n")
	wantExcerpt(t, console, shell(t, server.Env(), line+" 2>&1"))
}

func TestAPlacementIsExplainedAsShown(t *testing.T) {
	server := startShown(t, "tacit server -nodes fixtures/nodes")
	placed := server.Tacit(t, "job", "run", "fixtures/jobs/work-dir.nomad.hcl")
	found := regexp.MustCompile(`Allocation "(\w+)" created: node "\w+" \((.*?)\)`).FindStringSubmatch(placed.String())
	if found == nil {
		t.Fatalf("nothing was placed:\n%s", placed)
	}
	console := strings.Replace(block(t, "docs/placement.md", "console", "alloc status"), "c4-1.11.3", found[2], 1) // chance picks one of two
	wantExcerpt(t, console, server.Tacit(t, "alloc", "status", "-verbose", found[1]))
}

func TestShownRulesAreThoseOfTheirFixtures(t *testing.T) {
	for page, fixture := range map[string]string{"policy": "no-latest", "rules": "known-team", "changes": "changes"} {
		if shown := block(t, "docs/"+page+".md", "hcl", ""); !strings.HasSuffix(read(t, "fixtures/config/"+fixture+".hcl"), shown) {
			t.Errorf("docs/%s.md opens with a block that its fixture lacks:\n%s", page, shown)
		}
	}
}
