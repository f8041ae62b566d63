//go:build e2e

package fleet

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

const wantsProd = `runner { target_labels = { env = "prod" } }`

func noted(job string) string { return "echo $TACIT_NODE_NAME >> $WORK/" + job }

func TestQueuedWorkOutlivesTheRunnerThatMatchedIt(t *testing.T) {
	f := start(t, shortLease)
	a := f.agent("a", "-label", "env=prod", "-slots", "1")
	f.submit(batch("busy", task("t", forever)))
	f.awaitJob("busy", "running@a")
	f.submit(batch("queued", wantsProd, task("t", noted("queued"))))
	f.awaitReason("queued", "no room")

	a.Kill()
	f.awaitNode("a", "down")
	f.awaitReason("queued", "no node")
	f.awaitJob("queued", "")

	f.agent("b", "-label", "env=prod", "-slots", "1")
	f.agent("c", "-label", "env=prod", "-slots", "1")
	f.awaitJob("busy", "lost running")
	f.awaitJob("queued", "complete")
	f.awaitFile("queued", f.allocations("queued")[0].NodeName)
}

func TestQueuedWorkAvoidsARelabelledRunner(t *testing.T) {
	f := start(t, longLease)
	a := f.agent("a", "-label", "env=prod", "-slots", "1")
	f.submit(batch("busy", task("t", until("free"))))
	f.awaitJob("busy", "running@a")
	f.submit(batch("queued", wantsProd, task("t", noted("queued"))))

	a.Kill()
	f.agent("a", "-label", "env=test", "-slots", "1")
	f.write("free", "")
	f.awaitJob("busy", "complete@a")
	f.awaitReason("queued", "no match", "nomad-label-env")

	f.agent("b", "-label", "env=prod")
	f.awaitJob("queued", "complete@b")
	f.awaitFile("queued", "b")
}

func TestWorkIsCheckedAgainWhenHandedOver(t *testing.T) {
	f := start(t, longLease)
	f.agent("a", "-label", "env=prod").Kill()
	f.submit(batch("placed", wantsProd, task("t", noted("placed"))))
	f.awaitJob("placed", "pending@a")

	f.agent("a", "-label", "env=test")
	f.awaitReason("placed", "no match")
	f.agent("b", "-label", "env=prod")
	f.awaitJob("placed", "lost@a complete@b")
	f.awaitFile("placed", "b")
}

func TestKilledAgentLeavesNoProcessAndResumes(t *testing.T) {
	f := start(t, longLease)
	a := f.agent("a")
	f.submit(batch("two", task("short", noted("short")),
		task("long", noted("long")+"; [ -e $WORK/again ] && exit; sleep 601 & (setsid sleep 601 &); exec sleep 601")))
	f.awaitProcesses("sleep 601 ", 3)
	f.await("dead", func() string {
		if state := f.allocations("two")[0].TaskStates["short"]; state != nil {
			return state.State
		}
		return ""
	})

	a.Kill()
	f.awaitProcesses("sleep", 0)
	f.awaitProcesses(" supervise", 0)

	f.write("again", "")
	f.agent("a")
	f.awaitJob("two", "complete@a")
	f.awaitFile("short", "a")
	f.awaitFile("long", "a a")
}

func TestProcessesAreFoundWhenTheirSupervisorIsKilledToo(t *testing.T) {
	f := start(t, longLease)
	a := f.agent("a")
	f.submit(batch("daemon", task("t", "[ -e $WORK/again ] && exit; (setsid sleep 601 &); touch $WORK/again; "+forever)))
	f.awaitProcesses("sleep 600 ", 1)
	f.awaitJob("daemon", "running")
	a.Signal(syscall.SIGSTOP)
	f.kill(" supervise")
	a.Kill()
	f.awaitProcesses("sleep 600 ", 0)
	f.awaitProcesses("sleep 601 ", 1)

	f.agent("a")
	f.awaitJob("daemon", "complete")
	f.awaitProcesses("sleep", 0)
}

func TestWorkThatFinishesUnseenDoesNotRunAgain(t *testing.T) {
	f := start(t, shortLease)
	a := f.agent("a")
	f.submit(batch("once", task("t", until("go")+"; echo last words; "+noted("once"))))
	f.awaitJob("once", "running")

	// The task ends while its agent is frozen, and the node is given up for lost.
	a.Signal(syscall.SIGSTOP)
	f.write("go", "")
	f.awaitProcesses(" supervise", 0)
	a.Kill()
	f.awaitJob("once", "lost")

	f.agent("a")
	f.submit(batch("later", task("t", "true")))
	f.awaitJob("later", "complete")
	f.awaitJob("once", "complete")
	if runs, logs := f.read("once"), f.tacit("alloc", "logs", "-job", "once"); runs != "a" || logs != "last words\n" {
		t.Errorf("it ran on %q and printed %q", runs, logs)
	}
}

func TestWorkCarriesOnWhileTheServerIsAway(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	for _, name := range []string{"first", "second"} {
		f.submit(batch(name, task("t", noted(name)+"; "+until(name+"-go"))))
		f.awaitJob(name, "running")
	}
	f.server.Kill()
	f.write("first-go", "")
	f.awaitProcesses(" supervise", 1)
	f.server.Restart(t)
	f.awaitJob("first", "complete")
	f.write("second-go", "")
	f.awaitJob("second", "complete")
	if runs := f.read("first") + f.read("second"); runs != "aa" {
		t.Errorf("the runs were %q", runs)
	}
}

func TestAgentThatShutsDownHandsItsWorkBack(t *testing.T) {
	f := start(t, longLease)
	a := f.agent("a")
	f.submit(batch("moved", task("t", "trap 'echo bye; exit 0' INT; "+noted("moved")+"; "+until("never"))))
	f.awaitFile("moved", "a")
	f.agent("b")
	if code := a.Stop(); code != 0 {
		t.Errorf("the agent ended with code %d", code)
	}
	f.awaitJob("moved", "lost@a running@b")
	if logs := f.tacit("alloc", "logs", f.allocations("moved")[0].ID); logs != "bye\n" {
		t.Errorf("the first run printed %q", logs)
	}
}

func TestAgentThatWasCutOffStopsWorkPlacedElsewhere(t *testing.T) {
	f := start(t, shortLease)
	a := f.agent("a")
	f.submit(batch("split", task("t", forever)))
	f.awaitJob("split", "running@a")
	a.Signal(syscall.SIGSTOP)
	f.agent("b")
	f.awaitJob("split", "lost@a running@b")
	a.Signal(syscall.SIGCONT)
	f.awaitNode("a", "ready")
	f.awaitProcesses("sleep 600 ", 1)
	f.awaitJob("split", "lost@a running@b")
}

func TestReplacementWaitsUntilTheWithdrawnCopyHasStopped(t *testing.T) {
	f := start(t, longLease)
	f.agent("a", "-slots", "1")
	f.submit(batch("slow", task("t", "trap 'sleep 1; echo stopped >> $WORK/events; exit' INT; echo started >> $WORK/events; "+until("never"))))
	f.awaitFile("events", "started")
	f.send(http.MethodDelete, "/v1/tacit/node/a", "")
	f.awaitFile("events", "started stopped started")
}

func TestSecondAgentWithTheSameIDWaitsItsTurn(t *testing.T) {
	f := start(t, longLease)
	first := f.agent("a")
	second := harness.Start(t, f.env(), harness.TacitBinary(t), "agent", "-address", f.server.URL, "-node-id", "a", "-name", "twin", "-driver", "raw_exec")
	harness.AwaitText(f, second.Log, "another agent")
	f.submit(batch("once", task("t", noted("once")+"; "+forever)))
	f.awaitFile("once", "a")
	first.Stop()
	f.awaitFile("once", "a twin")
}
