//go:build e2e && unix

package room

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// register gives Nomad a job past any gateway, until the test ends.
func register(t *testing.T, api *nomad.Client, text string) {
	t.Helper()
	parsed, err := api.Jobs().ParseHCL(text, false)
	if err == nil {
		_, _, err = api.Jobs().RegisterOpts(parsed, &nomad.RegisterOptions{Submission: &nomad.JobSubmission{Source: text, Format: "hcl2"}}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _, err := api.Jobs().Deregister(*parsed.ID, false, nil); err != nil {
			t.Error(err)
		}
		await(t, api, *parsed.ID, nomad.AllocClientStatusRunning, 0)
	})
}

// await waits until so many of a job's allocations have a status.
func await(t *testing.T, api *nomad.Client, id, status string, want int) {
	t.Helper()
	harness.Eventually(t, func() error {
		allocs, _, err := api.Jobs().Allocations(id, true, nil)
		n := 0
		for _, a := range allocs {
			if a.ClientStatus == status {
				n++
			}
		}
		if err == nil && n != want {
			err = fmt.Errorf("%d allocations of %s are %s, want %d", n, id, status, want)
		}
		return err
	})
}

func on(node string) string {
	return fmt.Sprintf("constraint {\nattribute = \"${node.unique.name}\"\nvalue = %q\n}", node)
}

func withWorkDir(text string) string {
	return strings.Replace(text, "config {", "config {\nwork_dir = \"/tmp\"", 1)
}

func auditListsDeaths(t *testing.T, cluster *harness.Cluster) {
	const once = "restart {\nattempts = 0\nmode = \"fail\"\n}\nreschedule {\nattempts = 0\nunlimited = false\n}"
	api, small := cluster.Client(t), task("t", memory(16))
	doomed := map[string]string{
		"old-client": job("old-client", "service", group("g", 1, once, on("c1-1.6.3"), withWorkDir(small))),
		"misspelt":   job("misspelt", "batch", group("g", 1, once, strings.Replace(small, "args", "arsg", 1))),
		"no-program": job("no-program", "batch", group("g", 1, once, strings.Replace(small, "/bin/sleep", "/no/such", 1))),
		"crashes":    job("crashes", "service", group("g", 1, once, strings.Replace(small, "/bin/sleep", "/bin/false", 1))),
		"template":   job("template", "batch", group("g", 1, once, task("t", memory(16), "template {\ndata = \"{{ 1 | divide 0 }}\"\ndestination = \"local/x\"\n}"))),
		"fails":      job("fails", "batch", group("g", 1, once, strings.Replace(small, "/bin/sleep", "/bin/false", 1))),
	}
	for _, text := range doomed {
		register(t, api, text)
	}
	for id := range doomed {
		await(t, api, id, nomad.AllocClientStatusFailed, 1)
	}

	var report audit.Report
	if out := cluster.Tacit(t, "audit", "-json"); json.Unmarshal([]byte(out.Stdout), &report) != nil {
		t.Fatalf("audit gave:\n%s", out)
	}
	got := map[string]string{}
	for _, d := range report.Deaths {
		got[d.JobID] = fmt.Sprint(d.Foresight, d.Codes)
	}
	if got["template"] == "" {
		t.Error("a template that fails is no death")
	}
	delete(got, "template") // how much is foreseen of templates is tested with them
	want := map[string]string{
		"old-client": "kept off the node[nomad-raw-exec-work-dir]", "misspelt": "refused[unknown-option]",
		"no-program": "not foreseen[]", "crashes": "not foreseen[]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	out := cluster.Tacit(t, "audit")
	t.Log(out)
	out.Want(t, 1, "Allocations that died at start", `named "work_dir"`, "/no/such", "Exit Code: 1", "Jobs that lack constraints")
}

func auditMendsJobs(t *testing.T, cluster *harness.Cluster) {
	api, gateway := cluster.Client(t), harness.StartServer(t, nil, "-nomad", cluster.URL)
	text := job("team/unchanged", "service", group("g", 1, on("c3-1.11.3"), withWorkDir(task("t", memory(16)))))
	register(t, api, text)
	await(t, api, "team/unchanged", nomad.AllocClientStatusRunning, 1)

	cluster.Tacit(t, "audit", "-fix").Want(t, 2, "only a gateway")
	gateway.Tacit(t, "audit").Want(t, 1, "nomad-raw-exec-work-dir", "audit -fix")
	harness.StartServer(t, nil, "-nomad", cluster.URL, "-warn-only").Tacit(t, "audit", "-fix").Want(t, 2, "warn-only mode")
	gateway.Tacit(t, "audit", "-fix").Want(t, 0, "Jobs that were registered again", "team/unchanged  1        0\n", "Every job has its constraints")
	if source, _, err := api.Jobs().Submission("team/unchanged", 1, nil); err != nil || source.Source != text {
		t.Errorf("the new version's source is %+v (%v)", source, err)
	}
	if allocs, _, err := api.Jobs().Allocations("team/unchanged", true, nil); err != nil || len(allocs) != 1 {
		t.Errorf("the job was restarted: it has %d allocations (%v)", len(allocs), err)
	}

	register(t, api, job("half-done", "batch", group("g", 1, on("c3-1.11.3"), withWorkDir(task("t", memory(16))))))
	gateway.Tacit(t, "audit", "-fix").Want(t, 1, "Jobs that were left as they are", "run its finished work again")
}

func impactAgreesWithADrain(t *testing.T, cluster *harness.Cluster) {
	const node, quick = "c2-1.9.7", "migrate {\nmin_healthy_time = \"0s\"\n}\nupdate {\nmax_parallel = 0\n}"
	api := cluster.Client(t)
	register(t, api, job("everywhere", "system", group("g", 1, "network {\nmbits = 10\n}", task("t", memory(16)))))
	await(t, api, "everywhere", nomad.AllocClientStatusRunning, 3)
	register(t, api, job("roomy", "service", group("g", 1, quick, "affinity {\nattribute = \"${node.unique.name}\"\nvalue = \""+node+"\"\nweight = 100\n}", task("t", memory(16)))))
	await(t, api, "roomy", nomad.AllocClientStatusRunning, 1)
	cluster.Tacit(t, "impact", node).Want(t, 1, "System allocations that stop")
	cluster.Tacit(t, "impact", "-ignore-system", node).Want(t, 0, "all that must move has room")
	cluster.Tacit(t, "impact", "-version", "2.0.5").Want(t, 0, "Deprecated mbits")
	cluster.Tacit(t, "impact", "-version", "9.0.0").Want(t, 1, "9.0.0 is past the catalogue")

	register(t, api, job("apart", "service", group("g", 3, quick, distinctHosts, task("t", memory(16)))))
	register(t, api, job("large", "service", group("g", 3, quick, task("t", memory(600)))))
	await(t, api, "apart", nomad.AllocClientStatusRunning, 3)
	await(t, api, "large", nomad.AllocClientStatusRunning, 3)
	out := cluster.Tacit(t, "impact", "-ignore-system", node)
	t.Log(out)
	out.Want(t, 1, "would find no room", "distinct_hosts on 2 nodes", "memory on 2 nodes")
	var impact audit.Impact
	if err := json.Unmarshal([]byte(cluster.Tacit(t, "impact", "-json", node).Stdout), &impact); err != nil {
		t.Fatal(err)
	}
	foretold := map[string]int{}
	for _, u := range impact.Unplaced {
		foretold[u.JobID] = u.Count
	}

	if _, err := api.Nodes().UpdateDrain(impact.Displaced[0].NodeID, &nomad.DrainSpec{Deadline: time.Millisecond}, false, nil); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, func() error {
		jobs, _, err := api.Jobs().List(nil)
		queued := map[string]int{}
		for _, j := range jobs {
			if n := j.JobSummary.Summary["g"].Queued; n > 0 && !j.Stop {
				queued[j.ID] = n
			}
		}
		if diff := cmp.Diff(foretold, queued); err == nil && diff != "" {
			err = fmt.Errorf("(-foretold +queued):\n%s", diff)
		}
		return err
	})
}
