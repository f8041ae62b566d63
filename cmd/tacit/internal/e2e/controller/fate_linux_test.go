//go:build e2e

package controller

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestAFailedMemberWaitsForALeader(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.7.7", harness.NomadVersion} {
		t.Run(version, func(t *testing.T) { failWithoutALeader(onRelease(t, version)) })
	}
}

func failWithoutALeader(w *world) {
	w.serve("")
	w.addNodes(map[string]node{"n": {memory: 1000}})
	const stop, restart = `parallel { on_failure = "stop" }`, `parallel { on_failure = "restart" }`
	policy := strings.Replace(retried, "attempts", "unlimited = false\ndelay_function = \"constant\"\nattempts", 1)
	peer, failing := group("a", forever, small), group("b", w.until("fail")+"; false", small, policy)
	jobs := []struct{ id, source, before, leaderless, after string }{
		{"stop", batch("stop", stop, peer, failing), "a:running@n b:running@n", "a:running@n b:failed@n", "a:stopped@n b:failed@n"},
		{"restart", batch("restart", restart, peer, failing), "a:running@n b:running@n", "a:running@n b:failed@n", "a:stopped@n a:*@n b:failed@n b:failed@n"},
		{
			"dead", batch("dead", restart, group("a", "true", small), failing),
			"a:complete@n b:running@n", "a:complete@n b:failed@n", "a:complete@n a:*@n b:failed@n b:failed@n",
		},
		{
			"service", service("service", restart, peer, group("b", "[ -e "+w.path("fail")+" ] && "+forever+"; "+w.until("fail")+"; false", small, policy, "count = 2")),
			"a:running@n b:running@n b:running@n", "a:running@n b:failed@n b:failed@n", "a:stopped@n a:running@n b:failed@n b:failed@n b:running@n b:running@n",
		},
		{
			"twice", service("twice", restart, peer, group("b", w.until("fail")+"; false", small, strings.Replace(policy, "attempts = 1", "attempts = 2", 1))),
			"a:running@n b:running@n", "a:running@n b:failed@n", "a:*@n a:*@n a:*@n b:failed@n b:failed@n b:failed@n",
		},
	}
	for _, j := range jobs {
		w.submit(j.source)
	}
	for _, j := range jobs {
		w.awaitJob(j.id, j.before)
	}
	w.awaitDeployment("service")
	w.awaitDeployment("twice")

	controller, plain := w.server, harness.StartServer(w, nil, "-nomad", w.cluster.URL)
	plain.Token = w.cluster.Token
	controller.Stop()
	w.use(plain)
	w.write("fail", "")
	for _, j := range jobs {
		w.awaitJob(j.id, j.leaderless)
		harness.AwaitText(w, func() string { // a rescheduling would be a pending evaluation
			evals, _, err := w.cluster.Client(w).Jobs().Evaluations(j.id, nil)
			open := slices.ContainsFunc(evals, func(e *nomad.Evaluation) bool { return e.Status == nomad.EvalStatusPending })
			return fmt.Sprint(err == nil && !open)
		}, "true")
		w.awaitJob(j.id, j.leaderless)
	}

	controller.Restart(w)
	for _, j := range jobs {
		w.awaitJob(j.id, j.after)
	}
	for _, id := range []string{"stop", "restart", "dead", "twice"} {
		harness.AwaitText(w, func() string { return w.tacit("job", "status", "-short", id) }, "= dead")
	}
}

func TestAMembersReschedulePolicyReadsAsWritten(t *testing.T) {
	w := onNomad(t)
	w.serve("")
	w.addNodes(map[string]node{"n": {memory: 1000}})
	source := batch("j", `meta { tacit_parallel = jsonencode({ on_failure = "stop" }) }`, group("a", forever, small), group("b", forever, small, retried))
	w.write("j.hcl", source)
	plan := func(flags ...string) string {
		return strings.Join(strings.Fields(w.server.Nomad(w, slices.Concat([]string{"job", "plan"}, flags, []string{w.path("j.hcl")})...).Stdout), " ")
	}
	if got := plan("-verbose"); strings.Count(got, `Attempts: "1"`) != 2 {
		t.Errorf("the plan of a new job lacks its policies: %s", got)
	}
	w.server.Nomad(w, "job", "run", w.path("j.hcl"))
	w.awaitJob("j", "a:running@n b:running@n")
	version := w.version("j")

	job, _, err := w.server.Client(t).Jobs().Info("j", nil)
	harness.Must(w, err)
	for _, g := range job.TaskGroups {
		if *g.ReschedulePolicy.Attempts != 1 {
			t.Errorf("group %s reads back with %s", *g.Name, g.ReschedulePolicy)
		}
	}
	w.write("read.json", w.server.Nomad(w, "job", "inspect", "j").Stdout)
	w.write("stored.json", w.cluster.Nomad(w, "job", "inspect", "j").Stdout)
	for _, args := range [][]string{{"plan", w.path("j.hcl")}, {"run", w.path("j.hcl")}, {"run", "-json", w.path("read.json")}, {"run", "-json", w.path("stored.json")}} {
		if out := w.server.Nomad(w, append([]string{"job"}, args...)...); out.Code != 0 || w.version("j") != version {
			t.Errorf("%s: exit %d, version %d after %d:\n%s", args, out.Code, w.version("j"), version, out)
		}
	}
	w.write("j.hcl", strings.Replace(source, "attempts = 1", "attempts = 2", 1))
	if got := plan(); !strings.Contains(got, `Attempts: "1" => "2"`) || strings.Count(got, "=>") != 1 {
		t.Errorf("the plan should show only the new attempts: %s", got)
	}
}

func TestTheFirstWordOnAPoolJobIsThatARunnerComes(t *testing.T) {
	inBothModes(t, func(w *world) {
		f := newFarm(w, "p")
		f.write("broken", "") // so that no runner can come before the message
		f.serve(f.provider("p", 4) + f.pool("a", "p", 0, 0, 2) + f.pool("b", "p", 0, 0, 2))
		for pool, count := range map[string]int{"a": 1, "b": 2} { // Nomad places the second by itself
			f.write("j.hcl", batch(pool, group("g", "true", small, fmt.Sprintf("count = %d\nrunner { pool = %q }", count, pool))))
			if got := f.tacit("job", "run", f.path("j.hcl")); strings.Contains(got, "no match") || !strings.Contains(got, "no runner") {
				f.Errorf("with a count of %d, job run says:\n%s", count, got)
			}
		}
	})
}
