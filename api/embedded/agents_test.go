package embedded_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
)

const (
	pastTTL      = 12 * time.Second
	noReschedule = "reschedule { attempts = 0 }"
)

// occupy fills a node's only slot, with work that is not placed again.
func (w *world) occupy(n *spec.Node) nomad.AllocationListStub {
	w.Helper()
	w.join(n)
	w.run(job{id: "busy", top: fmt.Sprintf("constraint {\n attribute = node.unique.id\n value = %q\n}", n.ID)})
	a := w.runsOn("busy", n.ID)
	w.begin(a)
	return a
}

func (w *world) assignments(nodeID string) wire.Assignments {
	w.Helper()
	return get[wire.Assignments](w, "/v1/tacit/node/"+nodeID+"/assignments")
}

func TestQueuedWorkOutlivesTheRunnerThatMatchedIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.occupy(node("a", "env=prod", oneSlot))
		w.run(job{id: "deploy", top: wantProd})
		w.waits("deploy", spec.NoRoom)
		w.sleep(pastTTL)
		w.equal("the silent node", get[spec.Node](w, "/v1/node/a").Status, "down")
		w.refused(http.MethodPut, "/v1/tacit/node/a/heartbeat", wire.NodeLoad{}, http.StatusNotFound, "register again")
		w.waits("deploy", spec.NoNode)
		w.join(node("b", "env=prod"), node("c", "env=prod"))
		w.report(w.runsOn("deploy", "b"), "complete")
		w.restart()
		w.equal("runs", len(w.allocs("deploy")), 1)
		w.equal("status", *get[nomad.Job](w, "/v1/job/deploy").Status, "dead")
	})
}

func TestQueuedWorkNeverRunsOnARelabelledRunner(t *testing.T) {
	inWorld(t, func(w *world) {
		busy := w.occupy(node("a", "env=prod", oneSlot))
		w.run(job{id: "deploy", top: wantProd})
		w.join(node("a", "env=test", oneSlot))
		w.report(busy, "complete")
		w.waits("deploy", spec.NoMatch, "env", "prod")
		w.join(node("b", "env=prod"))
		w.runsOn("deploy", "b")
		w.equal("runs", len(w.allocs("deploy")), 1)
	})
}

func TestWorkIsCheckedAgainAtHandOver(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("a", "env=prod"))
		w.run(job{id: "deploy", top: wantProd, group: noReschedule})
		a := w.runsOn("deploy", "a")
		w.join(node("a", "env=test"), node("b", "env=prod"))
		w.refused(http.MethodPut, allocPath(a)+"/start", nil, http.StatusConflict, "nomad-label-env")
		handover := w.begin(w.runsOn("deploy", "b"))
		w.equal("the task", handover.Allocation.Job.TaskGroups[0].Tasks[0].Name, "t")
	})
}

func TestBurstDoesNotPassALimit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put("/v1/tacit/node/w1/register", wire.Registration{Node: node("w1"), Load: wire.NodeLoad{Containers: 4, Inputs: []string{"git:app"}}})
		w.join(node("w2"))
		w.restart()
		var burst sync.WaitGroup
		for i := range 8 {
			burst.Go(func() { w.run(job{id: fmt.Sprint("j", i), top: `runner { inputs = ["git:app"] }`}) })
		}
		burst.Wait()
		w.equal("placed", []int{len(w.assignments("w1").Run), len(w.assignments("w2").Run)}, []int{1, 5})
		w.equal("waiting", len(get[[]any](w, "/v1/evaluations?status=blocked")), 2)
		w.put("/v1/tacit/node/w1/heartbeat", wire.NodeLoad{Containers: 3})
		w.equal("placed once a container has ended", len(w.assignments("w1").Run), 2)
	}, func(w *world) {
		w.opts.Placement = placement.Settings{Strategy: []string{"limit-active-containers", "volume-locality"}, MaxActiveContainers: 5}
	})
}

func TestFailedOrCancelledWorkGivesItsPlaceBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("w"))
		for _, id := range []string{"fails", "cancelled", "last"} {
			w.run(job{id: id, group: noReschedule})
		}
		w.waits("cancelled", spec.NoRoom, "limit-active-tasks")
		w.report(w.runsOn("fails", "w"), "failed")

		a := w.runsOn("cancelled", "w")
		w.begin(a)
		w.delete("/v1/job/cancelled?purge=true")
		w.equal("to stop", w.assignments("w").Stop, []string{a.ID})
		w.equal("the purged job's version", *get[nomad.Allocation](w, "/v1/allocation/"+a.ID).Job.ID, "cancelled")
		w.waits("last", spec.NoRoom) // the process has not ended yet
		w.report(a, "complete")

		w.report(w.runsOn("last", "w"), "complete")
		left := w.assignments("w")
		w.equal("left on the worker", len(left.Run)+len(left.Stop), 0)
	}, func(w *world) {
		w.opts.Placement = placement.Settings{Strategy: []string{"limit-active-tasks"}, MaxActiveTasks: 1}
	})
}

func TestQueuedJobSaysWhy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(job{id: "test", top: "priority = 10\n" + `runner { profile = "bench" }`})
		w.waits("test", spec.NoNode)
		w.occupy(node("r", "site=office", oneSlot))
		w.waits("test", spec.NoMatch, "site", "lab", `profile "bench"`)
		w.join(node("r", "site=lab", oneSlot))
		w.waits("test", spec.NoRoom, "full")
	}, func(w *world) {
		w.policy.Admission.Profiles = map[string]admission.Profile{"bench": {TargetLabels: map[string]string{"site": "lab"}}}
	})
}

func TestFailedWorkFollowsItsReschedulePolicy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1"))
		w.run(job{id: "flaky", group: "reschedule {\n attempts = 1\n interval = \"1h\"\n delay = \"30s\"\n}"})
		first := w.runsOn("flaky", "n1")
		w.report(first, "failed")
		w.beat(20*time.Second, "n1")
		w.restart()
		w.runsOn("flaky")
		w.equal("status", *get[nomad.Job](w, "/v1/job/flaky").Status, "pending")
		w.beat(11*time.Second, "n1")
		second := w.runsOn("flaky", "n1")
		w.equal("its forerunner", second.RescheduleTracker.Events[0].PrevAllocID, first.ID)

		w.report(second, "failed")
		w.beat(40*time.Second, "n1")
		w.equal("status once attempts are used up", *get[nomad.Job](w, "/v1/job/flaky").Status, "dead")
		w.put("/v1/job/flaky/evaluate", request{"EvalOptions": request{"ForceReschedule": true}})
		w.runsOn("flaky", "n1")
	})
}

func TestWorkThatFinishedOutOfSightDoesNotRunAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1"))
		w.run(job{id: "build"})
		a := w.runsOn("build", "n1")
		w.begin(a)
		w.join(node("n2"))
		w.beat(pastTTL, "n2")
		replacement := w.runsOn("build", "n2")
		w.report(a, "complete")
		w.refused(http.MethodPut, allocPath(replacement)+"/start", nil, http.StatusConflict, "withdrawn")
		w.report(a, "running") // a report that was held up
		w.runsOn("build")
		w.equal("status", *get[nomad.Job](w, "/v1/job/build").Status, "dead")
	})
}

func TestFinishedWorkIsNotSaidToWait(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1"))
		w.run(job{id: "build"})
		a := w.runsOn("build", "n1")
		w.begin(a)
		w.report(a, "complete")

		const waits = "It will wait until the nodes change. [fits-no-node]"
		retargeted := job{id: "build", top: wantProd}
		planned := ask[wire.PlanResponse](w, http.MethodPut, "/v1/job/build/plan", retargeted.String())
		for _, warnings := range []string{planned.Warnings, w.run(retargeted).Warnings} {
			w.contains("warnings", warnings, "[nothing-to-run]")
			w.equal("says that it waits", strings.Contains(warnings, waits), false)
		}
		w.equal("status", *get[nomad.Job](w, "/v1/job/build").Status, "dead")

		changed := job{id: "build", top: wantProd, config: workDir}
		w.contains("with other tasks", ask[wire.PlanResponse](w, http.MethodPut, "/v1/job/build/plan", changed.String()).Warnings, waits)
		w.delete("/v1/job/build")
		w.contains("after a stop", w.run(retargeted).Warnings, waits)
		w.waits("build", spec.NoMatch)
	})
}

func TestReplacementWaitsForTheRoomThatItTakesOver(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1", oneSlot))
		w.run(job{id: "web", kind: "service"})
		old := w.runsOn("web", "n1")
		w.begin(old)
		w.run(job{id: "web", kind: "service", config: workDir})
		before := w.assignments("n1")
		w.equal("assignments", []int{len(before.Run), len(before.Stop)}, []int{0, 1})

		poll := make(chan wire.Assignments, 1)
		go func() {
			poll <- get[wire.Assignments](w, fmt.Sprint("/v1/tacit/node/n1/assignments?index=", before.Index))
		}()
		w.join(node("n2"))
		w.run(job{id: "elsewhere"})
		w.sleep(time.Second)
		w.equal("replies before a change", len(poll), 0)
		w.report(old, "complete")
		w.equal("to run", (<-poll).Run[0].ID, w.runsOn("web", "n1").ID)
	})
}

func TestServerRestartGivesAgentsAWholeLease(t *testing.T) {
	inWorld(t, func(w *world) {
		w.occupy(node("n1"))
		w.stop()
		time.Sleep(time.Hour)
		w.start()
		w.sleep(8 * time.Second)
		w.beat(pastTTL, "n1")
		w.equal("status", w.runsOn("busy", "n1").ClientStatus, "running")
		w.equal("last seen", get[spec.Node](w, "/v1/node/n1").StatusUpdatedAt, time.Now().Unix())
		w.put("/v1/tacit/node/n1/leave", nil)
		w.waits("busy", spec.NoNode)
	})
}

func TestClusterIsNotStarvedAndKnowsItsMembers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("s1", "host=h", oneSlot), node("s2", "host=h", oneSlot))
		w.run(job{id: "busy", group: "count = 2"})
		w.run(job{id: "pair", top: `parallel { pin = ["host"] }`, group: "count = 2"})
		w.run(job{id: "lone"})
		busy := w.live("busy")
		w.report(busy[0], "complete")
		w.restart()
		w.runsOn("pair")
		w.waits("lone", spec.NoRoom, "held")
		w.report(busy[1], "complete")
		w.runsOn("pair", "s1", "s2")
		w.contains("the members", w.beginPair().Env["TACIT_PARALLEL_NODES_g"], "s1", "s2")
	})
}

func TestPurgedClusterGivesUpWhatItHeld(t *testing.T) {
	inWorld(t, func(w *world) {
		w.occupy(node("s1", oneSlot))
		w.join(node("s2", oneSlot))
		w.run(job{id: "pair", top: "parallel {}", group: "count = 2"})
		w.run(job{id: "lone"})
		w.runsOn("lone")
		w.delete("/v1/job/pair?purge=true")
		w.runsOn("lone", "s2")
	})
}

func TestLogsOutliveTheAgentButNotTheAllocation(t *testing.T) {
	inWorld(t, func(w *world) {
		a := w.occupy(node("n1"))
		w.put(allocPath(a)+"/logs", wire.LogChunk{Task: "t", Stream: "stdout", Data: []byte("hello\n")})
		w.refused(http.MethodPut, allocPath(a)+"/logs", wire.LogChunk{Task: "other", Stream: "stdout"}, http.StatusBadRequest, "no task")
		w.report(a, "complete")
		w.restart()
		path := "/v1/client/fs/logs/" + a.ID + "?task=t&type=stdout&plain=true&origin=start"
		w.equal("the log", w.call(http.MethodGet, path, nil).Body.String(), "hello\n")
		w.sleep(time.Second)
		w.put("/v1/system/gc", nil)
		w.refused(http.MethodGet, path, nil, http.StatusNotFound, "alloc not found")
	})
}

func TestSecondAgentCannotTakeALiveNode(t *testing.T) {
	inWorld(t, func(w *world) {
		first, second := node("n1"), node("n1")
		first.Attributes[wire.AttrInstance], second.Attributes[wire.AttrInstance] = "first", "second"
		w.join(first, first)
		w.refused(http.MethodPut, "/v1/tacit/node/n1/register", wire.Registration{Node: second}, http.StatusConflict, "another agent")
		w.sleep(12 * time.Second)
		w.join(second)
	})
}

func TestShutdownDelayIsNotSkippedInSilence(t *testing.T) {
	inWorld(t, func(w *world) {
		const skip = "?no_shutdown_delay=true"
		w.join(node("n1"))
		w.run(job{id: "slow", group: `shutdown_delay = "1m"`})
		w.run(job{id: "quick"})
		slow := w.runsOn("slow", "n1")
		w.begin(slow)
		w.begin(w.runsOn("quick", "n1"))
		w.refused(http.MethodDelete, "/v1/job/slow"+skip, nil, http.StatusBadRequest, "shutdown_delay")
		w.refused(http.MethodPut, "/v1/allocation/"+slow.ID+"/stop"+skip, nil, http.StatusBadRequest, "shutdown_delay")
		w.delete("/v1/job/quick" + skip)
		w.delete("/v1/job/slow")
	})
}

func TestEveryReadOfAnAllocationSeesItsStatusChange(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1"))
		w.run(job{id: "web"})
		a := w.runsOn("web", "n1")
		paths := []string{
			"/v1/allocations", "/v1/allocation/" + a.ID, "/v1/evaluation/" + a.EvalID + "/allocations",
			"/v1/job/web/allocations", "/v1/job/web/summary", "/v1/jobs", "/v1/node/n1/allocations",
		}
		replies := make(chan string, len(paths))
		for _, path := range paths {
			index := w.call(http.MethodGet, path, nil).Header().Get("X-Nomad-Index")
			go func() {
				w.call(http.MethodGet, path+"?index="+index, nil)
				replies <- path
			}()
		}
		w.sleep(time.Second)
		w.equal("replies before the change", len(replies), 0)
		w.report(a, "running")
		w.sleep(0)
		w.equal("replies after it", len(replies), len(paths))
	})
}

func TestAgentCannotKeepLogsForATaskThatItMadeUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.join(node("n1"))
		w.run(job{id: "web"})
		path := allocPath(w.runsOn("web", "n1"))
		w.put(path+"/status", wire.AllocationStatus{ClientStatus: "running", TaskStates: map[string]*nomad.TaskState{"extra": {}}})
		w.refused(http.MethodPut, path+"/logs", wire.LogChunk{Task: "extra", Stream: "stdout"}, http.StatusBadRequest, "no task")
	})
}
