//go:build e2e

package authoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const typed = `variable "count" { type = number }

job "web" {
  group "g" {
    /* é 🙂 */ cuont = var.count
    task "t" {
      driver="raw_exec"
      config {
        command = "/bin/true"
        work_dir = "/tmp"
      }
      template {
        destination = "local/a"
        data        = <<-EOT
          first
          🙂 {{ replaceAl "a" "b" "c" }}
        EOT
      }
    }
  }
}
`

func TestNeovimEditsAJob(t *testing.T) {
	nvim := os.Getenv("TACIT_TEST_NVIM")
	if nvim == "" {
		t.Skip("TACIT_TEST_NVIM is not set")
	}
	setUp := regexp.MustCompile("(?s)```lua\n(.*?)```").FindStringSubmatch(harness.ReadFile(t, harness.Path(t, "docs/editors.md")))[1]
	env := []string{"PATH=" + filepath.Dir(harness.TacitBinary(t)) + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	harness.InFolder(t, map[string]string{
		"init.lua":      setUp,
		"drive.lua":     harness.ReadFile(t, "testdata/drive.lua"),
		".tacit.hcl":    fmt.Sprintf("nodes = %q\njobs \"*.nomad.hcl\" { var_files = [\"prod.hcl\"] }", harness.Path(t, "fixtures/nodes")),
		"prod.hcl":      "count = 1",
		"web.nomad.hcl": typed,
	})
	out := harness.Run(t, env, nvim, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", "luafile drive.lua")
	for _, want := range []string{"marked: cuont replaceAl", "2 of 4 nodes have it", "done"} {
		if out.Code != 0 || !strings.Contains(out.String(), want) {
			t.Fatalf("want %q, got %s", want, out)
		}
	}
	want := strings.NewReplacer("cuont", "count", "replaceAl", "replaceAll", "driver=", "driver = ", "command =", "command       =",
		`work_dir = "/tmp"`, "work_dir      = \"/tmp\"\n        oom_score_adj = 5").Replace(typed)
	if diff := cmp.Diff(want, harness.ReadFile(t, "web.nomad.hcl")); diff != "" {
		t.Error(diff)
	}
}

func TestAProjectAloneRunsNothingAndContactsNobody(t *testing.T) {
	calls := make(chan string, 10)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- r.URL.Path
		fmt.Fprint(w, "{}")
	}))
	defer host.Close()
	tacit, job := harness.TacitBinary(t), harness.ReadFile(t, harness.Path(t, "fixtures/jobs/hello.nomad.hcl"))
	harness.InFolder(t, map[string]string{
		".tacit.hcl":    fmt.Sprintf("config = [\"policy.hcl\"]\nnodes = %q", host.URL),
		"policy.hcl":    fmt.Sprintf("hook \"web\" { url = %q }\nhook \"local\" { command = [\"touch\", \"ran\"] }\ndecision_log { path = \"log\" }", host.URL+"/admit"),
		"web.nomad.hcl": job,
	})
	out := harness.Run(t, nil, tacit, "job", "validate", "web.nomad.hcl")
	made, _ := filepath.Glob("[rl]*")
	if out.Code != 0 || len(calls)+len(made) > 0 || !regexp.MustCompile(`(?s)left out: .*web.*local.*nodes are left out`).MatchString(out.String()) {
		t.Errorf("it made %d calls and the files %q, and said %s", len(calls), made, out)
	}
	if harness.Run(t, nil, tacit, "job", "validate", "-config", "policy.hcl", "web.nomad.hcl"); len(calls) != 1 {
		t.Errorf("with -config, it made %d calls", len(calls))
	}
}

// BenchmarkRepository checks 1,000 typical jobs, each with its project's variable file.
func BenchmarkRepository(b *testing.B) {
	tacit, job := harness.TacitBinary(b), harness.ReadFile(b, harness.Path(b, "fixtures/bench/typical.nomad.hcl"))
	files := map[string]string{".tacit.hcl": `jobs "*.nomad.hcl" { var_files = ["prod.hcl"] }`, "prod.hcl": "spare = 1"}
	for i := range 1000 {
		files[fmt.Sprint(i, ".nomad.hcl")] = job + "variable \"spare\" {}\n"
	}
	harness.InFolder(b, files)
	for b.Loop() {
		if out := harness.Run(b, nil, tacit, "job", "validate", "."); !strings.Contains(out.String(), "1,000 valid") {
			b.Fatal(out)
		}
	}
}
