package placement

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

func TestRoom(t *testing.T) {
	ports := func(static, dynamic []nomad.Port) func(*nomad.TaskGroup) {
		return func(g *nomad.TaskGroup) {
			g.Networks = []*nomad.NetworkResource{{ReservedPorts: static, DynamicPorts: dynamic}}
		}
	}
	phases := func(g *nomad.TaskGroup) {
		withMemory(g, 2<<10)
		for name, hook := range map[string]nomad.TaskLifecycle{"init": {Hook: "prestart"}, "side": {Hook: "prestart", Sidecar: true}, "end": {Hook: "poststop"}} {
			g.AddTask(&nomad.Task{Name: name, Driver: "raw_exec", Lifecycle: &hook, Resources: &nomad.Resources{MemoryMB: new(1 << 10)}})
		}
	}
	for _, c := range []struct {
		change func(*nomad.TaskGroup)
		fit    int
		short  string
	}{
		{func(*nomad.TaskGroup) {}, 6, "slots"},
		{func(g *nomad.TaskGroup) { g.Tasks[0].Resources.CPU = new(50_000) }, 1, "cpu"},
		{func(g *nomad.TaskGroup) { withMemory(g, 5<<10) }, 2, "memory"},
		{func(g *nomad.TaskGroup) { withMemory(g, 1<<62) }, 0, "memory"},
		{func(g *nomad.TaskGroup) { g.EphemeralDisk = &nomad.EphemeralDisk{SizeMB: new(300 << 10)} }, 3, "disk"},
		{func(g *nomad.TaskGroup) { g.Tasks[0].Resources = &nomad.Resources{Cores: new(2)} }, 2, "cores"},
		{phases, 3, "memory"},
		{ports([]nomad.Port{{Value: 80}}, nil), 1, "port 80"},
		{ports([]nomad.Port{{Value: 22}}, nil), 0, "port 22"},
		{ports([]nomad.Port{{Value: 80, IgnoreCollision: true}}, nil), 6, "slots"},
		{ports(nil, []nomad.Port{{Label: "a"}, {Label: "b"}}), 2, "dynamic ports"},
		{func(g *nomad.TaskGroup) { g.Tasks[0].Resources.Devices = []*nomad.RequestedDevice{{Name: "gpu"}} }, 2, "device gpu"},
	} {
		n := newNode("n", "tacit.slots=6")
		n.NodeResources.MinDynamicPort, n.NodeResources.MaxDynamicPort = 9000, 9006
		n.NodeResources.Devices = []*nomad.NodeDeviceResource{{Type: "gpu", Instances: []*nomad.NodeDevice{{ID: "a", Healthy: true}, {ID: "b", Healthy: true}}}}
		n.ReservedResources = &nomad.NodeReservedResources{
			Cpu: nomad.NodeReservedCpuResources{CpuShares: 400}, Networks: nomad.NodeReservedNetworkResources{ReservedHostPorts: "22, 9001-9002"},
		}
		w, g := newWorld(t, Settings{}, n), newGroup("g", 8)
		c.change(g)
		plan := w.submit(newJob("j", "batch", g))
		if got := plan.Groups[0]; len(plan.Place) != c.fit || got.Unplaced != 8-c.fit || !maps.Equal(got.Decision.Exhausted, map[string]int{c.short: 1}) {
			t.Errorf("placed %d, then %v; want %d, then %s", len(plan.Place), got.Decision.Exhausted, c.fit, c.short)
		}
		if c.fit > 0 {
			w.complete("j")
			if placed := len(w.jobs["j"].plan.Place); placed != 1 {
				t.Errorf("%s: one allocation's room went to %d", c.short, placed)
			}
		}
	}
}

func racks(n, size int) (list nodes) {
	for i := range n * size {
		list = append(list, newNode(fmt.Sprintf("r%d-%d", i%n, i/n), fmt.Sprint("rack=r", i%n)))
	}
	return list
}

func perRack(plan *Plan) map[string]int {
	counts := map[string]int{}
	for id, n := range perNode(plan) {
		counts[id[:2]] += n
	}
	return counts
}

func TestDistinctAffinityAndSpread(t *testing.T) {
	const rack = "${meta.rack}"
	hosts := &nomad.Constraint{Operand: "distinct_hosts"}
	target := nomad.NewSpreadTarget
	for name, c := range map[string]struct {
		change func(*spec.Job, *nomad.TaskGroup)
		want   map[string]int
	}{
		"distinct hosts": {func(_ *spec.Job, g *nomad.TaskGroup) { g.Constrain(hosts) }, map[string]int{"r0": 2, "r1": 2, "r2": 2}},
		"distinct hosts across groups": {func(j *spec.Job, _ *nomad.TaskGroup) {
			j.Constrain(hosts).AddTaskGroup(newGroup("other", 3))
		}, map[string]int{"r0": 2, "r1": 2, "r2": 2}},
		"distinct property": {func(_ *spec.Job, g *nomad.TaskGroup) {
			g.Constrain(nomad.NewConstraint(rack, "distinct_property", "3"))
		}, map[string]int{"r0": 3, "r1": 3, "r2": 3}},
		"distinct property across groups": {func(j *spec.Job, _ *nomad.TaskGroup) {
			j.Constrain(nomad.NewConstraint(rack, "distinct_property", "")).AddTaskGroup(newGroup("other", 3))
		}, map[string]int{"r0": 1, "r1": 1, "r2": 1}},
		"affinity": {func(j *spec.Job, _ *nomad.TaskGroup) { j.AddAffinity(nomad.NewAffinity(rack, "=", "r1", 50)) }, map[string]int{"r1": 30}},
		"aversion": {func(_ *spec.Job, g *nomad.TaskGroup) {
			g.Tasks[0].AddAffinity(nomad.NewAffinity(rack, "regexp", "r[01]", -50))
		}, map[string]int{"r2": 30}},
		"even spread": {func(j *spec.Job, _ *nomad.TaskGroup) { j.AddSpread(nomad.NewSpread(rack, 50, nil)) }, map[string]int{"r0": 10, "r1": 10, "r2": 10}},
		"spread targets": {func(_ *spec.Job, g *nomad.TaskGroup) {
			g.AddSpread(nomad.NewSpread(rack, 50, []*nomad.SpreadTarget{target("r0", 70), target("r1", 30)}))
		}, map[string]int{"r0": 21, "r1": 9}},
		"the rest of a spread": {func(_ *spec.Job, g *nomad.TaskGroup) {
			g.AddSpread(nomad.NewSpread(rack, 50, []*nomad.SpreadTarget{target("r0", 60)}))
		}, map[string]int{"r0": 18, "r1": 6, "r2": 6}},
		"replicas avoid each other": {func(j *spec.Job, _ *nomad.TaskGroup) { j.Type = new("service") }, map[string]int{"r0": 10, "r1": 10, "r2": 10}},
	} {
		job := newJob("j", "batch", newGroup("g", 30))
		c.change(job, job.TaskGroups[0])
		if got := perRack(newWorld(t, Settings{}, racks(3, 2)...).submit(job)); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLargeFleetsAreSampledWithoutMissingRoom(t *testing.T) {
	w := newWorld(t, Settings{}, racks(3, 400)...)
	w.submit(newJob("fill", "batch", withMemory(newGroup("g", 1199), 10<<10)))
	w.submit(single("last"))
	if w.where("last") == "" {
		t.Error("the one node with room was not found")
	}
	job := newJob("j", "batch", newGroup("g", 5).Constrain(nomad.NewConstraint("${meta.rack}", "distinct_property", "")))
	if got := perRack(newWorld(t, Settings{}, append(racks(1, 1000), newNode("r9", "rack=r9"))...).submit(job)); len(got) != 2 {
		t.Errorf("placed on %v, want both racks", got)
	}
}

// A large fleet is narrowed and sampled, which must not change who wins.
func TestLargeFleetsGiveTheBestNodes(t *testing.T) {
	w := newWorld(t, Settings{}, racks(1, 1000)...)
	for i := range 1000 {
		w.SetLoad(fmt.Sprint("r0-", i), Load{Containers: 9, Inputs: threeInputs[:i%3]})
	}
	w.SetLoad("r0-500", Load{Containers: 6, Inputs: threeInputs[:2]})
	w.SetLoad("r0-700", Load{Containers: 7, Inputs: threeInputs[:2]})
	w.SetLoad("r0-900", Load{Inputs: threeInputs[:1]})
	w.SetLoad("r0-3", Load{Inputs: threeInputs})
	w.Claim(Claim{NodeID: "r0-3", Resources: Resources{MemoryMB: 10 << 10}})
	got := perNode(w.submit(using(newJob("j", "batch", newGroup("g", 5)), "volume-locality fewest-build-containers")))
	if want := map[string]int{"r0-500": 3, "r0-700": 2}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	job := newJob("wide", "batch", newGroup("g", 100).AddSpread(nomad.NewSpread(targetNodeID, 50, nil)))
	if got := perNode(w.submit(using(job, "binpack"))); len(got) != 100 {
		t.Errorf("a spread over nodes used %d for 100 allocations", len(got))
	}
}

func TestAChangedJobReplacesOnlyWhatItMust(t *testing.T) {
	type changes = nomad.DesiredUpdates
	for name, c := range map[string]struct {
		change func(*spec.Job, *nomad.TaskGroup)
		want   changes
		where  string
	}{
		"priority": {func(j *spec.Job, _ *nomad.TaskGroup) { j.Priority = new(70) }, changes{InPlaceUpdate: 2}, "g=a g=b"},
		"empty maps and lists": {func(_ *spec.Job, g *nomad.TaskGroup) {
			g.Tasks[0].Env, g.Tasks[0].Templates = map[string]string{}, []*nomad.Template{}
		}, changes{InPlaceUpdate: 2}, "g=a g=b"},
		"strategy":             {func(j *spec.Job, _ *nomad.TaskGroup) { using(j, "binpack") }, changes{InPlaceUpdate: 2}, "g=a g=b"},
		"a constraint met":     {func(j *spec.Job, _ *nomad.TaskGroup) { j.Constrain(nomad.NewConstraint("${meta.id}", "<", "3")) }, changes{InPlaceUpdate: 2}, "g=a g=b"},
		"a constraint not met": {func(j *spec.Job, _ *nomad.TaskGroup) { j.Constrain(nomad.NewConstraint("${meta.id}", ">", "1")) }, changes{InPlaceUpdate: 1, DestructiveUpdate: 1}, "g=b g=c"},
		"met nowhere":          {func(j *spec.Job, _ *nomad.TaskGroup) { j.Constrain(nomad.NewConstraint("${meta.id}", ">", "7")) }, changes{DestructiveUpdate: 2}, "g=a g=b"},
		"count up":             {func(_ *spec.Job, g *nomad.TaskGroup) { g.Count = new(3) }, changes{InPlaceUpdate: 2, Place: 1}, "g=a g=b g=c"},
		"count down":           {func(_ *spec.Job, g *nomad.TaskGroup) { g.Count = new(1) }, changes{InPlaceUpdate: 1, Stop: 1}, "g=a"},
		"config":               {func(_ *spec.Job, g *nomad.TaskGroup) { g.Tasks[0].Config["x"] = false }, changes{DestructiveUpdate: 2}, "g=a g=b"},
		"meta":                 {func(j *spec.Job, _ *nomad.TaskGroup) { j.Meta["k"] = "v" }, changes{DestructiveUpdate: 2}, "g=a g=b"},
		"renamed":              {func(_ *spec.Job, g *nomad.TaskGroup) { g.Name = new("h") }, changes{Place: 2}, "h=a h=b"},
		"stopped":              {func(j *spec.Job, _ *nomad.TaskGroup) { j.Stop = new(true) }, changes{Stop: 2}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Settings{}, slot("a", "id=1"), slot("b", "id=2"), slot("c", "id=3"))
			version := func() *spec.Job {
				g := newGroup("g", 2).AddAffinity(nomad.NewAffinity("${meta.id}", "<", "2", 50)).AddAffinity(nomad.NewAffinity("${meta.id}", "<", "3", 50))
				return newJob("j", "service", g)
			}
			w.submit(version())
			job := version()
			c.change(job, job.TaskGroups[0])
			plan := w.submit(job)
			if diff := cmp.Diff(c.want, plan.Groups[0].Changes); diff != "" {
				t.Error(diff)
			}
			w.expect("j", c.where)
			for _, p := range plan.Place {
				if reused := p.Claim.NodeID != "c"; reused != (len(p.After) == 1) {
					t.Errorf("the allocation on %s starts after %q", p.Claim.NodeID, p.After)
				}
			}
			if again := w.evaluate("j"); len(again.Place)+len(again.Stop)+len(again.Update) > 0 {
				t.Errorf("planning again gives %+v", again)
			}
		})
	}
}

func TestAReplacementWaitsForTheRoomThatItLacks(t *testing.T) {
	w := newWorld(t, Settings{}, newNode("n"))
	w.submit(newJob("other", "batch", withMemory(newGroup("g", 1), 4<<10)))
	w.submit(newJob("j", "service", withMemory(newGroup("g", 1), 5<<10)))
	if plan := w.submit(newJob("j", "service", withMemory(newGroup("g", 1), 8<<10))); len(plan.Stop) > 0 {
		t.Fatal("the old allocation stopped without a replacement")
	}
	w.complete("other")
	if allocs := w.jobs["j"].allocs; len(allocs) != 1 || allocs[0].Claim.MemoryMB != 8<<10 {
		t.Errorf("the job has %+v", allocs)
	}
}

func TestWhatBecomesOfWorkWhenItsNodeChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change                 func(*spec.Node)
		service, batch, system string
	}{
		"relabelled": {func(n *spec.Node) { n.Meta = nil }, "g=a", "g=a", "g=a g=b"},
		"ineligible": {func(n *spec.Node) { n.SchedulingEligibility = "ineligible" }, "g=a", "g=a", "g=a g=b"},
		"draining":   {func(n *spec.Node) { n.Drain = true }, "g=b", "g=a", "g=b"},
		"down":       {func(n *spec.Node) { n.Status = "down" }, "g=b", "g=b", "g=b"},
		"removed":    {nil, "g=b", "g=b", "g=b"},
	} {
		for kind, want := range map[string]string{"service": c.service, "batch": c.batch, "system": c.system} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				a := newNode("a", "x")
				w := newWorld(t, Settings{}, a)
				w.submit(newJob("j", kind, newGroup("g", 1, "x")))
				w.PutNode(newNode("b", "x"))
				if c.change == nil {
					w.DeleteNode("a")
				} else {
					c.change(a)
					w.PutNode(a)
				}
				plan := w.evaluate("j")
				w.expect("j", want)
				if lost := slices.ContainsFunc(plan.Stop, func(s Stop) bool { return s.Lost }); lost != (c.batch == "g=b") {
					t.Errorf("the plan stops %+v", plan.Stop)
				}
				if len(w.nodes) != w.Index().Len() {
					t.Error("the fleet remembers a node that is gone")
				}
			})
		}
	}
}

func TestFinishedWorkRunsAgainOnlyWithNewTasks(t *testing.T) {
	for _, kind := range []string{"batch", "sysbatch"} {
		w := newWorld(t, Settings{}, newNode("a"))
		job := newJob("j", kind, newGroup("g", 1))
		w.submit(job)
		w.complete("j")
		w.evaluate("j")
		job.Priority = new(80)
		w.submit(job)
		w.expect("j", "")
		job.TaskGroups[0].Tasks[0].Config["command"] = "/bin/false"
		w.submit(job)
		w.expect("j", "g=a")
	}
}

func TestUnchangedSystemJobHasNothingToDo(t *testing.T) {
	only := nomad.NewConstraint("${node.unique.name}", "=", "n3")
	inJob, inGroup := newJob("j", "system", newGroup("g", 1)), newJob("j", "system", newGroup("g", 1).Constrain(only))
	inJob.Constrain(only)
	for _, job := range []*spec.Job{inJob, inGroup} {
		w := newWorld(t, Settings{}, newNode("n1"), newNode("n2"), newNode("n3"))
		w.submit(job)
		w.expect("j", "g=n3")
		if got := w.evaluate("j").Groups[0]; got.Changes != (nomad.DesiredUpdates{Ignore: 1}) || got.Decision.Wait != nil || got.Unplaced > 0 {
			t.Errorf("planning again gives %+v", got)
		}
	}
}

func TestSystemJobFollowsTheNodes(t *testing.T) {
	w := newWorld(t, Settings{}, slot("a", "x"), slot("busy", "x", "y"))
	w.submit(single("other", "y"))
	w.submit(newJob("j", "system", newGroup("g", 1, "x")))
	w.expectWait("j", spec.NoRoom, "slots on 1 node")
	w.complete("other")
	w.put(slot("c", "x", "y"))
	w.put(slot("d"))
	w.expect("j", "g=a g=busy g=c")

	w.end("j", "g", "failed")
	w.evaluate("j")
	w.expect("j", "g=busy g=c")
	next := newJob("j", "system", withMemory(newGroup("g", 1, "-y"), 128))
	w.submit(next)
	w.expect("j", "g=a g=d")
}

func TestWorkIsConfinedToTheGivenNodes(t *testing.T) {
	for _, job := range []*spec.Job{newJob("j", "batch", newGroup("g", 1)), newJob("j", "system", newGroup("g", 1)), parallel("j", "", newGroup("g", 1))} {
		w := newWorld(t, Settings{}, racks(3, 3)...)
		for only, want := range map[string]map[string]int{"r1-1": {"r1-1": 1}, "gone": {}} {
			plan := w.Plan(Request{Key: "j", Job: job.WithDefaults(), Nodes: []string{only}, Rand: w.rand})
			if got := perNode(plan); !maps.Equal(got, want) {
				t.Errorf("confined to %s, a %s job went to %v", only, *job.Type, got)
			}
		}
	}
}

func TestEachAllocationFindsItsOwnVolume(t *testing.T) {
	w := newWorld(t, Settings{})
	for name, volume := range map[string]string{"a": "data[1]", "b": "data[0]"} {
		n := newNode(name)
		n.HostVolumes = map[string]*nomad.HostVolumeInfo{volume: {}}
		w.PutNode(n)
	}
	g := newGroup("g", 3)
	g.Volumes = map[string]*nomad.VolumeRequest{"v": {Type: "host", Source: "data", PerAlloc: true}}
	if p := w.submit(newJob("j", "service", g)).Place; len(p) != 2 || p[0].Claim.NodeID != "b" || p[1].Claim.NodeID != "a" {
		t.Errorf("placed %q", w.where("j"))
	}
	w.expectWait("j", spec.NoMatch, "host volume data[2]")
}

func TestWaitingWorkSaysWhy(t *testing.T) {
	site := spec.Constraint{Name: "nomad-label-site", LTarget: "${meta.site}", Operand: "=", RTarget: "lab", Reason: `profile "lab" targets it`}
	w := newWorld(t, Settings{})
	expect := func(want spec.Wait) {
		t.Helper()
		plan := w.Plan(Request{Key: "j", Job: single("j").WithDefaults(), Implicit: []spec.Constraint{site}, Rand: w.rand})
		if diff := cmp.Diff(&want, plan.Groups[0].Decision.Wait); diff != "" {
			t.Error(diff)
		}
	}
	expect(spec.Wait{Cause: spec.NoNode, Detail: "there are no nodes"})
	w.PutNode(slot("r", "site=office"))
	expect(spec.Wait{Cause: spec.NoMatch, ChecksOf: "g", Detail: `nomad-label-site (${meta.site} = lab: profile "lab" targets it) excludes 1 of 1 node`})
	w.PutNode(slot("r", "site=lab"))
	w.submit(single("busy"))
	expect(spec.Wait{Cause: spec.NoRoom, Detail: "the matching nodes are full: slots on 1 node"})
}

func TestANodeWakesOnlyWorkThatItCouldHelp(t *testing.T) {
	w := newWorld(t, Settings{}, slot("A", "env=prod"))
	w.submit(single("busy"))
	want := w.submit(single("j", "env=prod")).Groups[0].Want
	like, unlike := w.submit(single("like", "env=prod")).Groups[0].Want, w.submit(single("unlike", "env=ci")).Groups[0].Want
	if like.Key() != want.Key() || unlike.Key() == want.Key() {
		t.Error("keys do not tell like work from unlike")
	}
	if !w.Eligible(want, "A") || w.Fits(want, "A") {
		t.Error("a full node should be eligible and not fit")
	}
	w.put(slot("A", "env=test"))
	w.complete("busy")
	if w.Eligible(want, "A") || w.Fits(want, "A") || w.Fits(want, "gone") {
		t.Error("a relabelled or unknown node wakes the job")
	}
	w.put(slot("B", "env=prod"))
	w.expect("j", "g=B")
	w.expect("like", "")
}

func TestStoredClaimsRestoreTheRoom(t *testing.T) {
	g := newGroup("g", 1)
	g.Networks = []*nomad.NetworkResource{{ReservedPorts: []nomad.Port{{Label: "http", Value: 80}}}}
	data, _ := json.Marshal(newWorld(t, Settings{}, newNode("n")).submit(newJob("a", "service", g)).Place[0].Claim)
	var claim Claim
	if err := json.Unmarshal(data, &claim); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, Settings{})
	w.Claim(claim) // before its node is known
	w.PutNode(newNode("n"))
	w.submit(newJob("b", "service", g))
	w.expectWait("b", spec.NoRoom, "port 80")
}

func TestFailedWorkMovesAfterItsDelay(t *testing.T) {
	w := newWorld(t, Settings{}, newNode("a"))
	job := newJob("j", "batch", newGroup("g", 1).AddAffinity(nomad.NewAffinity("${node.unique.name}", "=", "a", 100)))
	w.submit(job)
	w.PutNode(newNode("b"))
	w.end("j", "g", "failed")
	if plan := w.evaluate("j"); len(plan.Place) > 0 || plan.Retry != w.now.Add(5*time.Second) {
		t.Fatalf("the plan is %+v", plan)
	}
	w.now = w.now.Add(5 * time.Second)
	if p := w.evaluate("j").Place; len(p) != 1 || p[0].Claim.NodeID != "b" || p[0].Previous != "1" {
		t.Fatalf("placed %+v", p)
	}
	w.end("j", "g", "failed")
	if plan := w.evaluate("j"); len(plan.Place) > 0 || !plan.Retry.IsZero() {
		t.Errorf("after the only attempt, the plan is %+v", plan)
	}
}

func TestRescheduleDelays(t *testing.T) {
	for _, c := range []struct {
		function string
		attempts int
		runs     []time.Duration // in seconds, like the delays
		want     []time.Duration
	}{
		{"constant", 2, []time.Duration{1, 1, 1}, []time.Duration{5, 5}},
		{"constant", 1, []time.Duration{1, 200, 1}, []time.Duration{5, 5}},
		{"exponential", 0, []time.Duration{1, 1, 1, 1, 1, 31, 1}, []time.Duration{5, 10, 20, 30, 30, 5, 10}},
		{"fibonacci", 0, []time.Duration{1, 1, 1, 1, 1, 1}, []time.Duration{5, 5, 10, 15, 25, 30}},
	} {
		policy := &nomad.ReschedulePolicy{
			Attempts: &c.attempts, Unlimited: new(c.attempts == 0), Interval: new(100 * time.Second),
			Delay: new(5 * time.Second), MaxDelay: new(30 * time.Second), DelayFunction: &c.function,
		}
		var history []time.Time
		var got []time.Duration
		at := time.Unix(1e9, 0)
		for _, run := range c.runs {
			failed := at.Add(run * time.Second)
			due, ok := rescheduleAt(policy, history, failed)
			if !ok {
				break
			}
			got, history, at = append(got, due.Sub(failed)/time.Second), remember(policy, history, failed), due
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s after runs of %d: delays are %d, want %d", c.function, c.runs, got, c.want)
		}
	}
}
