package placement

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

func shortfalls(index *feasible.Index, job *spec.Job, own bool) (map[string]*spec.Shortfall, bool) {
	view := index.View()
	defer view.Close()
	var needs []*feasible.Needs
	for g := range job.Groups() {
		needs = append(needs, feasible.NeedsOf(job, g, nil))
	}
	return Shortfalls(view, job, needs, own)
}

func withPort(g *nomad.TaskGroup, port int) *nomad.TaskGroup {
	g.Networks = []*nomad.NetworkResource{{ReservedPorts: []nomad.Port{{Label: "p", Value: port}}}}
	return g
}

func withGPUs(g *nomad.TaskGroup, names ...string) *nomad.TaskGroup {
	for _, name := range names {
		g.Tasks[0].Resources.Devices = append(g.Tasks[0].Resources.Devices, &nomad.RequestedDevice{Name: name})
	}
	return g
}

// besideCores reserves cores for a group's task, and adds one that wants some MHz.
func besideCores(g *nomad.TaskGroup, cores, mhz int, lifecycle *nomad.TaskLifecycle) *nomad.TaskGroup {
	g.Tasks[0].Resources = &nomad.Resources{Cores: &cores}
	return g.AddTask(&nomad.Task{Name: "other", Driver: g.Tasks[0].Driver, Lifecycle: lifecycle, Resources: &nomad.Resources{CPU: &mhz}})
}

func TestWhatIdleNodesCannotHold(t *testing.T) {
	node := func(change func(*spec.Node, *nomad.NodeResources), meta ...string) *spec.Node {
		n := newNode(fmt.Sprint(rand.Uint64()), meta...)
		change(n, n.NodeResources)
		return n
	}
	plain := newNode("plain")
	unsized := node(func(n *spec.Node, _ *nomad.NodeResources) { n.NodeResources = nil })
	slow := node(func(_ *spec.Node, r *nomad.NodeResources) { r.Cpu.CpuShares, r.Memory.MemoryMB = 50, 90_000 })
	capped := node(func(n *spec.Node, _ *nomad.NodeResources) { n.NodeMaxAllocs = 2 })
	dualStack := node(func(_ *spec.Node, r *nomad.NodeResources) {
		r.Networks = []*nomad.NetworkResource{{Mode: "host", IP: "10.0.0.1"}, {Mode: "host", IP: "fd00::1"}, {Mode: "bridge"}}
	})
	gpus := node(func(_ *spec.Node, r *nomad.NodeResources) {
		for _, model := range []string{"a", "b"} {
			r.Devices = append(r.Devices, &nomad.NodeDeviceResource{Vendor: "v", Type: "gpu", Name: model, Instances: []*nomad.NodeDevice{{ID: "0", Healthy: true}}})
		}
	})
	overstated := node(func(n *spec.Node, _ *nomad.NodeResources) {
		n.Attributes["cpu.usablecompute"], n.Attributes["cpu.frequency"] = "100000", "2000"
	})
	prestart := &nomad.TaskLifecycle{Hook: nomad.TaskLifecycleHookPrestart}
	threeCoresTwice := besideCores(newGroup("g", 1), 3, 0, prestart)
	threeCoresTwice.Tasks[1].Resources = threeCoresTwice.Tasks[0].Resources
	service := func(groups ...*nomad.TaskGroup) *spec.Job { return newJob("j", "service", groups...) }
	g := func(count int) *nomad.TaskGroup { return newGroup("g", count) }

	for _, c := range []struct {
		name  string
		job   *spec.Job
		nodes []*spec.Node
		own   bool
		want  string // a part of the sentence, or "" if the job fits
	}{
		{"too large", service(withMemory(g(1), 20_000)), []*spec.Node{plain}, false, "needs 20000 MB of memory, and the largest eligible node has 10240 MB"},
		{"no node has both", service(withMemory(g(1), 20_000)), []*spec.Node{plain, slow}, false, "lack something else"},
		{"a node of unknown size", service(withPort(withMemory(g(9), 20_000), 80)), []*spec.Node{plain, unsized}, false, ""},
		{"cores take their MHz", service(besideCores(g(1), 4, 100, nil)), []*spec.Node{plain}, false, "needs 100100 MHz"},
		{"cores after a prestart task", service(besideCores(g(1), 4, 100, prestart)), []*spec.Node{plain}, true, ""},
		{"tasks never share cores", service(threeCoresTwice), []*spec.Node{plain}, false, "needs 6 cores"},
		{"a core at its own speed", service(besideCores(g(1), 4, 92_000, nil)), []*spec.Node{overstated}, false, ""},
		{"too little beside such a core", service(besideCores(g(1), 4, 92_001, nil)), []*spec.Node{overstated}, false, "needs 100001 MHz"},
		{"a count by size", service(withMemory(g(3), 5000)), []*spec.Node{plain}, false, "only 2 of 3 allocations fit, because of the nodes' memory"},
		{"batch work takes turns", newJob("j", "batch", withPort(withMemory(g(30), 5000), 80)), []*spec.Node{dualStack}, false, ""},
		{"a system job skips small nodes", newJob("j", "system", withMemory(g(1), 10_000)), []*spec.Node{plain, slow}, false, ""},
		{"a count of zero", service(withMemory(g(0), 20_000)), []*spec.Node{plain}, false, ""},
		{"a pool starts more runners", service(g(5)), []*spec.Node{slot("r", spec.MetaPool+"=p")}, true, ""},
		{"a static port for each address", service(withPort(g(9), 80)), []*spec.Node{dualStack}, false, "only 2 of 9 allocations fit, because of static port 80"},
		{"an agent has a port once", service(withPort(g(2), 80)), []*spec.Node{dualStack}, true, "only 1 of 2"},
		{"slots", service(g(2)), []*spec.Node{slot("s")}, true, "only 1 of 2 allocations fit, because of the nodes' slots"},
		{"Nomad knows no slots", service(g(2)), []*spec.Node{slot("s")}, false, ""},
		{"Nomad's own cap", service(g(3)), []*spec.Node{capped}, false, "node_max_allocs"},
		{"a count by devices", service(withGPUs(g(3), "gpu")), []*spec.Node{gpus}, false, "only 2 of 3 allocations fit, because of the supply of device gpu"},
		{"devices that fit one way round", service(withGPUs(g(1), "gpu", "v/gpu/a")), []*spec.Node{gpus}, false, ""},
		{"one device twice", service(withGPUs(g(1), "v/gpu/a", "v/gpu/a")), []*spec.Node{gpus}, false, "no allocation fits"},
		{"groups by size", service(withMemory(g(1), 9000), withMemory(newGroup("h", 1), 2000)), []*spec.Node{plain}, false, "2 groups need 11000 MB of memory together"},
		{"groups with one port", service(withPort(g(2), 80), withPort(newGroup("h", 1), 80)), []*spec.Node{dualStack}, false, "at most 2 of the 3"},
		{"two of three groups with one port", service(withPort(g(2), 80), newGroup("h", 1), withPort(newGroup("i", 1), 80)), []*spec.Node{dualStack}, false, "at most 2 of the 3 allocations of 2 groups"},
		{"groups with a port each", service(withPort(g(2), 80), withPort(newGroup("h", 2), 81)), []*spec.Node{dualStack}, false, ""},
	} {
		found, _ := shortfalls(feasible.NewIndex(c.nodes...), c.job.WithDefaults(), c.own)
		if short := found["g"]; (short == nil) != (c.want == "") || short != nil && !strings.Contains(short.String(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, short, c.want)
		}
	}
}

func TestShortfallsAgreeWithPlans(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for round := range 2000 {
		var nodes []*spec.Node
		for i := range 1 + random.IntN(5) {
			n := newNode(strconv.Itoa(i), fmt.Sprint("rack=", random.IntN(3)), fmt.Sprint(spec.MetaSlots, "=", 1+random.IntN(4)))
			n.NodeResources.Memory.MemoryMB = int64(100 * (1 + random.IntN(8)))
			nodes = append(nodes, n)
		}
		job := newJob("j", "service")
		for i := range 1 + random.IntN(3) {
			g := withMemory(newGroup(strconv.Itoa(i), 1+random.IntN(4)), 50*(1+random.IntN(10)))
			constraints := []*[]*nomad.Constraint{&g.Constraints, &job.Constraints}[random.IntN(2)]
			switch random.IntN(5) {
			case 0:
				withPort(g, 80+random.IntN(2))
			case 1:
				*constraints = append(*constraints, nomad.NewConstraint("", nomad.ConstraintDistinctHosts, ""))
			case 2:
				*constraints = append(*constraints, nomad.NewConstraint("${meta.rack}", nomad.ConstraintDistinctProperty, strconv.Itoa(1+random.IntN(2))))
			}
			job.AddTaskGroup(g)
		}
		w := newWorld(t, Settings{}, nodes...)
		found, _ := shortfalls(w.Index(), job.WithDefaults(), true)
		unplaced := 0
		for _, g := range w.submit(job).Groups {
			unplaced += g.Unplaced
		}
		if len(found) > 0 && unplaced == 0 {
			t.Fatalf("round %d: all is placed, yet %v", round, found)
		}
		if short := spec.Value(found["0"]); len(job.TaskGroups) == 1 && short.Count-short.Fit != unplaced {
			t.Fatalf("round %d: %d are unplaced, yet %+v", round, unplaced, short)
		}
	}
}

func manyNodes(n int) *feasible.Index {
	index := feasible.NewIndex()
	for i := range n {
		index.Put(newNode(strconv.Itoa(i)))
	}
	return index
}

func TestASurveyThatCannotFinishSaysSo(t *testing.T) {
	job := newJob("j", "service")
	for i := range 40 {
		g := withMemory(newGroup(strconv.Itoa(i), 1), 20_000)
		g.Networks = []*nomad.NetworkResource{{DynamicPorts: make([]nomad.Port, 2000)}}
		job.AddTaskGroup(g)
	}
	if found, finished := shortfalls(manyNodes(300), job.WithDefaults(), false); finished || found["0"] == nil {
		t.Errorf("finished is %t, and the first group has %v", finished, found["0"])
	}
}

func BenchmarkShortfalls(b *testing.B) {
	index := manyNodes(10_000)
	for name, g := range map[string]*nomad.TaskGroup{"fits": newGroup("g", 3), "too large": withMemory(newGroup("g", 3), 20_000)} {
		job := newJob("j", "service", g).WithDefaults()
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				shortfalls(index, job, false)
			}
		})
	}
}
