//go:build e2e

package fleet

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestPinnedPairNeverStartsBesideADeadAgent(t *testing.T) {
	f := start(t, shortLease)
	onHost := func(name string) *harness.Process { return f.agent(name, "-label", "host="+name[:1], "-slots", "1") }
	onHost("a1")
	onHost("a2").Kill()
	pair := batch("pair", "count = 2", task("t", "echo $TACIT_NODE_NAME | cut -c1 >> $WORK/hosts"))
	f.submit(strings.Replace(pair, "group", "parallel { pin = [\"host\"] }\ngroup", 1))
	onHost("b1")
	onHost("b2")
	f.awaitFile("hosts", "b b")
}

func TestInputBelongsToANamespaceAndCountsAfterSuccess(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	build := func(namespace, name, script string) string {
		job := batch(name, `runner { inputs = ["git:app"] }`, task("t", "cd $TACIT_INPUT_git_app; ls; "+script))
		return f.server.Tacit(t, "job", "run", "-wait", "-namespace", namespace, harness.WriteFile(t, "job.hcl", job)).Stdout
	}
	for _, step := range []struct{ namespace, name, script, finds string }{
		{"web", "torn", "touch half; exit 1", ""},
		{"web", "fetch", "touch whole", ""},
		{"ops", "other", "touch planted", ""},
		{"web", "failing", "exit 1", "whole\n"},
		{"web", "last", "true", "whole\n"},
	} {
		if got := build(step.namespace, step.name, step.script); got != step.finds {
			t.Errorf("%s found %q, want %q", step.name, got, step.finds)
		}
	}
}

func TestHungBuildEndsAtItsMaxRunDuration(t *testing.T) {
	f := start(t, longLease)
	f.agent("a", "-slots", "1")
	cleanup := task("cleanup", "echo late > $WORK/late", `lifecycle { hook = "poststop" }`)
	job := harness.WriteFile(t, "job.hcl", batch("hung", `max_run_duration = "500ms"`, task("t", forever), cleanup))
	if out := f.server.Tacit(t, "job", "run", "-wait", job); out.Code != 1 || !strings.Contains(out.Stderr, "max_run_duration") || f.read("late") != "" {
		t.Errorf("code %d, and the poststop task wrote %q:\n%s", out.Code, f.read("late"), out)
	}
	f.submit(batch("next", `max_run_duration = "1h"`, task("t", "true")))
	f.awaitJob("next", "complete")
}

func TestFollowersNoticeThatTheServerWentAway(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	job := harness.WriteFile(t, "job.hcl", batch("slow", task("t", "echo first; "+until("go")+"; echo second")))
	waiter := harness.Start(t, f.server.Env(), harness.TacitBinary(t), "job", "run", "-wait", job)
	harness.AwaitText(f, waiter.Log, "first\n")
	follower := harness.Start(t, f.server.Env(), harness.TacitBinary(t), "alloc", "logs", "-f", "-job", "slow")
	harness.AwaitText(f, follower.Log, "first\n")

	f.server.Restart(t)
	f.write("go", "")
	f.await("true true", func() string { return fmt.Sprint(follower.Exited(), waiter.Exited()) })
	if code := follower.Stop(); code != 1 || !strings.Contains(follower.Log(), "cut short") {
		t.Errorf("alloc logs ended with code %d: %s", code, follower.Log())
	}
	if code, log := waiter.Stop(), waiter.Log(); code != 0 || strings.Count(log, "first\n") != 1 || !strings.Contains(log, "second\n") {
		t.Errorf("job run -wait ended with code %d: %s", code, log)
	}
}

func TestNomadsCLIReadsANodeThatCameWithNulls(t *testing.T) {
	harness.NomadBinary(t, harness.NomadVersion)
	f := start(t, longLease)
	const id = "0a0b0c0d-0000-4000-8000-000000000001"
	f.send(http.MethodPut, "/v1/tacit/node/"+id, `{"Datacenter": "dc1", "Attributes": {"kernel.name": "linux"},
		"Drivers": {"exec": null}, "HostVolumes": {"v": null}, "HostNetworks": {"n": null}, "Events": [null],
		"CSINodePlugins": {"p": null}, "CSIControllerPlugins": {"p": null}, "NodeResources": {"Networks": [null],
		"Devices": [null, {"Name": "gpu", "Instances": [null], "Attributes": {"a": null}}]}}`)
	for _, args := range [][]string{{"node", "status"}, {"node", "status", id}, {"node", "status", "-verbose", id}} {
		if out := f.server.Nomad(t, args...); out.Code != 0 {
			t.Errorf("%v: code %d\n%s", args, out.Code, out)
		}
	}
}

func TestWaitSaysWhenNothingRanAgain(t *testing.T) {
	f := start(t, longLease, "-dev")
	job := harness.WriteFile(t, "job.hcl", batch("once", task("t", "echo run >> $WORK/runs; exit 3")))
	for _, again := range []bool{false, true} {
		if out := f.server.Tacit(t, "job", "run", "-wait", job); out.Code != 3 || strings.Contains(out.Stderr, "Nothing ran") != again {
			t.Errorf("code %d:\n%s", out.Code, out)
		}
	}
	f.awaitFile("runs", "run")
}
