//go:build e2e

package pages

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// These nodes are only documents, so their work stays as it is placed.
func TestThePagesOfTheEmbeddedServer(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir(), "-nodes", harness.Path(t, "fixtures/nodes"), "-config", harness.WriteFile(t, "tacit.hcl", policy))
	pages := server.URL + "/tacit/"
	run(t, server.Endpoint, jobspec("team/report", "true", `constraint "linux-only" {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }`))

	b.step("a capability is found by its option, and leads to nodes", func(b browser) {
		b.open(pages + "capabilities")
		b.sees("details[open] thead", "1.6.3 1.7.7 1.9.7 1.11.3")
		b.sees("#silent", "Advertising nothing yet", "1.7.7")
		b.inspect("capabilities")
		b.submit(map[string]string{"q": "work_dir"})
		b.sees("details[open] tbody", "nomad-raw-exec-work-dir >= 1.9.2 – – ✓ ✓ 2 with 2 without task.config.work_dir")
		b.misses("main", "nomad-docker-init")
		b.inspect("capabilities-search")
		b.follow(`a[href$="lacks:nomad-raw-exec-work-dir"]`)
		b.sees("#nodes", "1.6.3", "1.7.7")
		b.misses("#nodes", "1.9.7")
	})

	b.step("no option is ticked on nodes without its driver", func(b browser) {
		b.open(pages + "capabilities?q=nomad-qemu-drive-interface")
		b.sees("main", "On no node")
		b.misses("main", "✓")
	})

	b.step("a job shows its constraints and changes", func(b browser) {
		b.follow(`nav a[href="/tacit/jobs"]`)
		b.follow("tbody a")
		b.sees("#own", "linux-only whole job ${attr.kernel.name} = linux")
		b.sees("#implicit", "nomad-raw-exec-work-dir", "sets config.work_dir")
		b.sees(".verdicts", "1.7.7 no nomad-raw-exec-work-dir wants >= 1.9.2; the node has 1.7.7", "1.9.7 yes")
		b.sees("#fits", "2 by nomad-raw-exec-work-dir")
		b.sees("#changes", "site", "SITE", `"eu"`)
		b.inspect("job")
	})

	b.step("a job says what it waits for, until it is stopped", func(b browser) {
		run(b.T, server.Endpoint, service("huge", "count = 2", "resources { memory = 9000000 }"))
		b.reloadsUntil(pages+"job?id=huge", "#waiting", "2 allocations unplaced: no room")
		b.sees("#summary tbody", "g 2 0")
		b.sees("#fits", "Even on idle nodes, an allocation needs 9000000 MB of memory")
		b.sees("#changes", "SITE")
		b.misses("main", "update block")
		b.inspect("job-waiting")
		b.reloadsUntil(pages, "#waiting", "even on idle nodes, an allocation needs 9000000 MB")

		server.Tacit(b, "job", "stop", "-detach", "huge")
		b.reloadsUntil(pages+"job?id=huge", "#standing", "stopped")
		b.misses("main", "will wait", "Why it waits")
	})

	b.step("a job waits for a port", func(b browser) {
		run(b.T, server.Endpoint, service("port", "count = 5\nnetwork {\nport \"http\" { static = 8080 }\n}\nupdate { max_parallel = 2 }", ""))
		b.reloadsUntil(pages+"job?id=port", "#waiting", "port 8080")
		b.sees("main", "The update block starts no rolling update embedded-ignores")
	})

	b.step("check keeps its text, and points at lines", func(b browser) {
		b.follow(`nav a[href="/tacit/check"]`)
		source := "variable \"greeting\" {}\nvariable \"image\" {}\n" + jobspec("new", "true", `constraint {
    attribute = "${meta.x}"
    operator  = "!="
    value     = "${var.greeting}/${var.image}"
  }`)
		b.submit(map[string]string{"jobspec": source, "variables": "greeting = \"hi\"\nimage=redis:7"})
		b.sees("#report", "would be admitted", "nomad-raw-exec-work-dir", "2 of 4", "Implicit changes")
		b.sees(".editor pre", "1 2 3 4 5")
		b.inspect("check")

		b.submit(map[string]string{"variables": "image=redis:7\ngreeting = \"hi"})
		b.sees("#report", "variables line 2")
		b.submit(map[string]string{"variables": "", "jobspec": strings.Replace(jobspec("new", "true", ""), `exec"`, "exec", 1)})
		if n := b.evaluate(`document.querySelectorAll(".finding").length`); n != "1" {
			b.Errorf("one missing quote gives %s findings", n)
		}
		b.submit(map[string]string{"jobspec": jobspec("new", "true", `prioritty = "</textarea>`+markup+`"`)})
		b.sees("#report", "would be refused", "line 3", markup)
		b.inspect("check-invalid")
		if line := b.evaluate(`(document.querySelector("[data-line]").click(), jobspec.value.slice(jobspec.selectionStart, jobspec.selectionEnd))`); !strings.HasPrefix(line, "  prioritty") {
			b.Errorf("the finding leads to %q", line)
		}
	})

	b.step("refusals and exemptions are listed", func(b browser) {
		refuse(b.T, server.Endpoint, "hurry")
		b.follow(`nav a[href="/tacit/policy"]`)
		b.sees("#refusals", "hurry default register no-urgent")
		b.sees("#exemptions", "launch in force", "For the launch.")
		b.inspect("policy")
	})

	b.step("jobs are paged and filtered", func(b browser) {
		for i := range 110 {
			job := fmt.Sprintf(`{"Job": {"ID": "Many-%03d", "TaskGroups": [{"Name": "g", "Count": 0, "Tasks": [{"Name": "t", "Driver": "raw_exec", "Config": {"command": "/bin/true"}}]}]}}`, i)
			if _, err := server.Client(b).Raw().Write("/v1/jobs", json.RawMessage(job), nil, nil); err != nil {
				b.Fatal(err)
			}
		}
		b.open(pages + "jobs/?q=any-&page=4")
		b.follow("[rel=next]")
		b.sees("main", "Many-109", "101–110 of 110")
		b.submit(map[string]string{"q": "", "state": "stopped"})
		b.sees("#jobs", "huge stopped")
		b.misses("#jobs", "Many", "port")
	})

	b.step("addresses lead where a user expects", func(b browser) {
		b.open(server.URL)
		b.sees("h1", "Fleet")
		b.misses("nav", "Sign")
		b.open(pages + "nowhere")
		b.sees("#problem", "There is no page")
		b.inspect("error")
	})
}
