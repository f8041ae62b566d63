//go:build e2e && unix

package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestFirstStepsWorkOnARealCluster(t *testing.T) {
	const page, version = "docs/first-steps.md", "1.11.3"
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{version}})
	repository := t.TempDir()
	job := filepath.Join(repository, "jobs", "report.nomad.hcl")
	if err := os.Mkdir(filepath.Dir(job), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(job, []byte(block(t, page, "hcl", `job "report"`)), 0o644); err != nil {
		t.Fatal(err)
	}
	run := func(at harness.Endpoint, line string) harness.Output {
		return shell(t, at.Env(), "cd "+repository+" && PATH=$PATH:"+filepath.Dir(harness.NomadBinary(t, version))+" && "+line)
	}

	shown := func(word string, code int) {
		line, want := transcript(block(t, page, "console", word))
		out := run(cluster.Endpoint, line)
		if diff := cmp.Diff(want, out.String()); diff != "" || out.Code != code {
			t.Fatalf("%s exited %d, want %d (-shown +real):\n%s", line, out.Code, code, diff)
		}
	}
	succeeds := func(word string) {
		for line := range strings.Lines(block(t, page, "sh", word)) {
			if out := run(cluster.Endpoint, line); out.Code != 0 {
				t.Fatalf("%s exited %d:\n%s", line, out.Code, out)
			}
		}
	}

	shown("is invalid", 1)
	shown("-fix", 0)
	succeeds("node export")
	shown("validate .", 0)
	succeeds("tacit audit")

	gateway := startShown(t, strings.Replace(block(t, page, "sh", "-warn-only"), `"$NOMAD_ADDR"`, cluster.URL, 1))
	out := run(cluster.Endpoint, strings.Replace(block(t, page, "sh", "nomad job run"), "http://127.0.0.1:4650", gateway.URL, 1))
	if out.Code != 0 || !strings.Contains(out.String(), block(t, page, "text", "would add")) {
		t.Errorf("the job's registration gave:\n%s", out)
	}
}
