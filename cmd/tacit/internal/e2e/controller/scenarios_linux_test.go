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

// fleet returns the nodes that all scenarios share, one after the other. A name's
// letter is its host.
func fleet() map[string]node {
	nodes := map[string]node{}
	for _, name := range []string{"a1", "a2", "a3", "a4", "b1", "b2", "k1", "k2"} {
		nodes[name] = slot(name[:1])
	}
	nodes["k1"].labels["tacit.one_host_only"], nodes["k2"].labels["tacit.one_host_only"] = "true", "true"
	for name, load := range map[string]node{
		"a1": {inputs: []string{"x", "y", "z"}, containers: 10}, "a2": {inputs: []string{"x"}, containers: 4}, "a3": {inputs: []string{"x"}, containers: 2},
	} {
		var inputs []string
		for i := range scenarios {
			for _, input := range load.inputs {
				inputs = append(inputs, fmt.Sprintf("s%d-%s", i, input))
			}
		}
		load.labels, load.inputs = nodes[name].labels, inputs
		nodes[name] = load
	}
	for _, name := range []string{"m1", "n1"} {
		nodes[name] = node{labels: map[string]string{"zone": "big"}, memory: 1000}
	}
	for name, region := range map[string]string{"a1": "east", "b1": "west", "m1": "west"} {
		nodes[name].labels["region"] = region
	}
	for i, s := range scenarios {
		for name, classes := range s.nodes {
			for class := range strings.FieldsSeq("in " + classes) {
				nodes[name].labels[fmt.Sprintf("class.s%d-%s", i, class)] = "true"
			}
		}
	}
	return nodes
}

// stage is the world as one scenario sees it: only its nodes, with its classes and inputs.
type stage struct {
	*world

	prefix string
}

// needs returns a runner block for classes such as "x" and "-y".
func (s stage) needs(classes string, more ...string) string {
	var list []string
	for class := range strings.FieldsSeq("in " + classes) {
		name := strings.TrimPrefix(class, "-")
		list = append(list, fmt.Sprintf("%q", strings.TrimSuffix(class, name)+s.prefix+name))
	}
	return fmt.Sprintf("runner {\nclasses = [%s]\n%s\n}", strings.Join(list, ", "), strings.Join(more, "\n"))
}

// inputs returns a runner block's list of inputs. Nodes keep those of work that has
// run, so no two scenarios share one.
func (s stage) inputs(names ...string) string {
	return `inputs = ["` + s.prefix + strings.Join(names, `", "`+s.prefix) + `"]`
}

// members returns the groups a, b and so on, each with the classes that it needs.
func (s stage) members(classes ...string) string {
	var groups []string
	for i, needs := range classes {
		groups = append(groups, group(string(rune('a'+i)), forever, small, s.needs(needs)))
	}
	return strings.Join(groups, "\n")
}

// run submits a batch job, and returns its id.
func (s stage) run(name string, parts ...string) string {
	s.Helper()
	s.submit(batch(s.prefix+name, parts...))
	return s.prefix + name
}

// lone submits a job of one allocation with a strategy.
func (s stage) lone(name, classes string, strategy ...string) string {
	s.Helper()
	if strategy == nil {
		strategy = []string{"random"}
	}
	return s.run(name, group("a", forever, small, s.needs(classes, s.inputs("x", "y", "z"), `strategy = ["`+strings.Join(strategy, `", "`)+`"]`)))
}

// chooses checks which node a chain of strategies picks.
func (s stage) chooses(want string, strategy ...string) {
	s.Helper()
	s.awaitJob(s.lone(want+strings.Join(strategy, "."), "", strategy...), "a:running@"+want)
	s.clear()
}

const together = "parallel {}"

var scenarios = []struct {
	name  string
	nodes map[string]string // with their classes
	play  func(stage)
}{
	{"only a node with every label qualifies", map[string]string{"a1": "prod linux gpu", "a2": "prod", "a3": "linux", "a4": ""}, func(s stage) {
		s.awaitJob(s.lone("j", "prod linux"), "a:running@a1")
	}},
	{"queued work outlives the node that matched it", map[string]string{"a1": "", "a2": "", "a3": ""}, func(s stage) {
		s.setOpen(false, "a2", "a3")
		s.awaitJob(s.lone("first", ""), "a:running@a1")
		job := s.lone("second", "")
		s.awaitReason(job, "no room", "slots on 1 node")
		s.setOpen(false, "a1")
		s.awaitReason(job, "no match")
		s.setOpen(true, "a2", "a3")
		s.awaitJob(job, "a:running@a[23]")
	}},
	{"queued work never runs on a node that has lost its label", map[string]string{"a1": "prod", "a2": "prod"}, func(s stage) {
		if s.cluster == nil {
			s.Skip("an agent takes other labels only at a restart, which package fleet tests")
		}
		s.setOpen(false, "a2")
		first := s.lone("first", "prod")
		s.awaitJob(first, "a:running@a1")
		job, class := s.lone("second", "prod"), "class."+s.prefix+"prod"
		s.awaitReason(job, "no room")
		_, err := s.server.Client(s).Nodes().Meta().Apply(&nomad.NodeMetaApplyRequest{
			NodeID: s.allocations(first)[0].NodeID, Meta: map[string]*string{class: new("false")},
		}, nil)
		harness.Must(s, err)
		s.awaitReason(job, "no match")
		s.stop(first)
		s.awaitJob(first, "a:stopped@a1")
		s.awaitReason(job, "no match", "class-"+s.prefix+"prod")
		s.setOpen(true, "a2")
		s.awaitJob(job, "a:running@a2")
	}},
	{"chance reaches every eligible node", map[string]string{"a1": "x", "a2": "x", "a3": "x", "a4": ""}, func(s stage) {
		used := map[string]bool{}
		for i := 0; len(used) < 3 && i < 60; i++ { // fair chance misses a node once in 10^10 runs
			job := s.run(fmt.Sprint("j", i), group("a", "true", small, s.needs("x", `strategy = ["random"]`)))
			s.awaitJob(job, "a:complete@a[123]")
			used[s.history(job)] = true
		}
		if len(used) < 3 {
			s.Errorf("the work ran only as %v", used)
		}
	}},
	{"a pinned pair takes the host with two slots", map[string]string{"a1": "", "b1": "", "b2": ""}, func(s stage) {
		s.setOpen(false, "b2")
		job := s.run("pinned", byHost, s.members("", ""))
		s.awaitReason(job, "the parallel cluster can never fit")
		s.awaitJob(s.run("free", together, s.members("", "")), "a:running@?1 b:running@?1")
		s.stop(s.prefix + "free")
		s.setOpen(true, "b2")
		s.awaitJob(job, "a:running@b? b:running@b?")
	}},
	{"first fit would strand a member", map[string]string{"a1": "x y", "b1": "x"}, func(s stage) {
		s.awaitJob(s.run("j", together, s.members("x", "y")), "a:running@b1 b:running@a1")
	}},
	{"one swap is not enough", map[string]string{"a1": "p r", "a2": "p q", "a3": "q"}, func(s stage) {
		s.awaitJob(s.run("j", byHost, s.members("p", "q", "r")), "a:running@a2 b:running@a3 c:running@a1")
	}},
	{"a tight fit is found", map[string]string{"a1": "p q t", "a2": "p", "a3": "p r t", "a4": "r"}, func(s stage) {
		s.awaitJob(s.run("j", byHost, s.members("p", "q", "r", "t")), "a:running@a2 b:running@a1 c:running@a4 d:running@a3")
	}},
	{"members that share too few slots do not start", map[string]string{"a1": "p q t", "a2": "p", "a3": "p r t", "a4": "p"}, func(s stage) {
		s.awaitReason(s.run("j", byHost, s.members("p", "q", "r", "t")), "b, c and d share only a1 and a3")
	}},
	{"a node can demand the host pin", map[string]string{"k1": "", "k2": "", "a1": "", "b1": ""}, func(s stage) {
		s.setOpen(false, "k2")
		s.awaitJob(s.run("first", together, s.members("", "")), "a:running@[ab]1 b:running@[ab]1")
		s.clear()
		s.setOpen(false, "b1")
		job := s.run("second", together, s.members("", ""))
		s.awaitReason(job, "the parallel cluster")
		s.setOpen(true, "k2")
		s.awaitJob(job, "a:running@k? b:running@k?")
	}},
	{"such a node is passed over for a swap", map[string]string{"k1": "x", "a1": "x y", "b1": "x"}, func(s stage) {
		s.awaitJob(s.run("j", together, s.members("x", "y")), "a:running@b1 b:running@a1")
	}},
	{"a class can be ruled out", map[string]string{"a1": "kvm", "a2": "kvm tap"}, func(s stage) {
		s.awaitJob(s.run("j", together, s.members("kvm", "kvm -tap")), "a:running@a2 b:running@a1")
		s.refuses(batch("never", s.members("kvm -kvm")), "Contradictory targets")
	}},
	{"a pin by tag needs a shared value", map[string]string{"a1": "x", "b1": "x", "m1": "y", "a2": "x", "n1": "y"}, func(s stage) {
		s.setOpen(false, "m1")
		job := s.run("region", `parallel { pin = ["region"] }`, s.members("x", "y"))
		s.awaitReason(job, "the parallel cluster")
		s.setOpen(true, "m1")
		s.awaitJob(job, "a:running@b1 b:running@m1")
		s.awaitReason(s.run("host", byHost, s.members("x", "y")), "the parallel cluster can never fit")
	}},
	{"two clusters each get a host", map[string]string{"a1": "", "a2": "", "b1": "", "b2": ""}, func(s stage) {
		s.setOpen(false, "a1", "b1")
		first, second := s.run("first", byHost, s.members("", "")), s.run("second", byHost, s.members("", ""))
		s.setOpen(true, "a1")
		s.awaitJob(first, "a:running@a? b:running@a?")
		s.setOpen(true, "b1")
		s.awaitJob(second, "a:running@b? b:running@b?")
	}},
	{"a freed slot is held for a waiting cluster", map[string]string{"a1": "", "a2": ""}, func(s stage) {
		one, two := s.lone("one", ""), s.lone("two", "")
		s.awaitJob(two, "a:running@a?")
		s.awaitReason(s.run("trio", byHost, s.members("", "", "")), "holds nothing")
		pair, late := s.run("pair", byHost, s.members("", "")), s.lone("late", "")
		s.stop(one)
		s.awaitJob(one, "a:stopped@a?")
		s.awaitReason(late, "held for a parallel cluster")
		s.stop(two)
		s.awaitJob(pair, "a:running@a? b:running@a?")
		s.awaitReason(late, "no room")
	}},
	{"members of unlike sizes are packed", map[string]string{"m1": "", "n1": ""}, func(s stage) {
		sized := func(name string, sizes ...int) string {
			parts := []string{`parallel { pin = ["zone"] }`, s.needs("")}
			for i, size := range sizes {
				parts = append(parts, group(string(rune('a'+i)), forever, size))
			}
			return s.run(name, parts...)
		}
		s.awaitReason(sized("large", 600, 600, 600), "the parallel cluster can never fit")
		s.awaitJob(sized("tight", 500, 400, 300, 300, 300, 200), strings.Repeat(" ?:running@?1", 6)[1:])
	}},
	{"a group's allocations get a slot each", map[string]string{"a1": "", "a2": "", "a3": ""}, func(s stage) {
		job := s.run("j", byHost, group("a", forever, small, "count = 3", s.needs("")))
		s.awaitJob(job, "a:running@a? a:running@a? a:running@a?")
		if got := s.history(job); slices.ContainsFunc([]string{"a1", "a2", "a3"}, func(name string) bool { return !strings.Contains(got, name) }) {
			s.Errorf("got %s", got)
		}
	}},
	{"a group outside the cluster does not wait for it", map[string]string{"a1": "", "m1": "spare"}, func(s stage) {
		job := s.run("j", `parallel { groups = ["a", "b"] }`, s.members("-spare", "-spare", "spare"))
		s.awaitJob(job, "c:running@m1")
	}},
	{"strategies choose in the order of their chain", map[string]string{"a1": "", "a2": "", "a3": "", "a4": ""}, func(s stage) {
		s.chooses("a1", "volume-locality", "fewest-build-containers")
		s.chooses("a4", "fewest-build-containers", "volume-locality")
		s.chooses("a1", "random", "volume-locality")
		s.setOpen(false, "a1")
		s.chooses("a3", "volume-locality", "fewest-build-containers")
		s.refuses(batch("never", group("a", forever, small, `runner { strategy = ["bucket"] }`)), "bucket", "volume-locality")
	}},
	{"a limit binds wherever it stands", map[string]string{"a1": "", "a2": "", "a3": "", "a4": ""}, func(s stage) {
		s.chooses("a3", "limit-active-containers", "volume-locality", "fewest-build-containers")
		s.chooses("a3", "volume-locality", "fewest-build-containers", "limit-active-containers")
		s.setOpen(false, "a2", "a3", "a4")
		s.awaitReason(s.lone("full", "", "limit-active-containers"), "limit-active-containers on 1 node")
	}},
	{"work goes where its inputs were fetched", map[string]string{"a4": "", "b1": "", "b2": "first", "k1": "", "k2": ""}, func(s stage) {
		s.awaitJob(s.run("fetch", group("a", "true", small, s.needs("first", s.inputs("repo")))), "a:complete@b2")
		job := s.run("build", group("a", forever, small, s.needs("", s.inputs("repo"))))
		s.awaitJob(job, "a:running@b2")
		harness.AwaitText(s, func() string { return s.tacit("alloc", "status", "-verbose", s.allocations(job)[0].ID) }, "Decided by volume-locality")
	}},
	{"members learn where their peers are", map[string]string{"a1": "x", "a2": "y"}, func(s stage) {
		s.run("j", byHost, group("a", "echo $TACIT_PARALLEL_MEMBERS $TACIT_PARALLEL_NODES_b >"+s.path("peers"), small, s.needs("x")), group("b", "true", small, s.needs("y")))
		harness.AwaitText(s, func() string { return strings.Join(s.lines("peers"), "") }, "a[0]=a1,b[0]=a2 a2")
	}},
	{"the pin holds after a peer has finished", map[string]string{"a1": "x", "a2": "y", "a3": "y", "b1": "y"}, func(s stage) {
		s.setOpen(false, "a3")
		job := s.prefix + "j"
		s.write("pin.hcl", batch(job, byHost, group("a", "true", small, s.needs("x")), group("b", s.until("fail")+"; "+s.failOnce("b"), small, s.needs("y"), retried)))
		waiting := harness.Start(s, s.server.Env(), harness.TacitBinary(s), "job", "run", "-wait", s.path("pin.hcl"))
		s.awaitJob(job, "a:complete@a1 b:running@a2")
		s.setOpen(false, "a2")
		s.write("fail", "")
		harness.AwaitText(s, func() string { return s.tacit("job", "status", job) }, "shares the pin")
		s.setOpen(true, "a3")
		s.awaitJob(job, "a:complete@a1 b:failed@a2 b:complete@a3")
		harness.AwaitText(s, func() string { return fmt.Sprint(waiting.Exited()) }, "true")
		if code := waiting.Stop(); code != 0 {
			s.Errorf("job run -wait exited with %d", code)
		}
	}},
	{"on_failure stop ends the peers", map[string]string{"a1": "", "a2": ""}, func(s stage) {
		job := s.run("j", `parallel { on_failure = "stop" }`, s.needs(""), group("a", forever, small), group("b", "sleep 1; false", small, retried))
		s.awaitJob(job, "a:stopped@a? b:failed@a?")
		harness.AwaitText(s, func() string { return s.tacit("job", "status", "-short", job) }, "= dead")
	}},
	{"on_failure restart starts all again, as often as allowed", map[string]string{"a1": "", "a2": ""}, func(s stage) {
		job := s.run("j", `parallel { on_failure = "restart" }`, s.needs(""), group("a", forever, small), group("b", "sleep 1; false", small, retried))
		s.awaitJob(job, "a:stopped@a? a:stopped@a? b:failed@a? b:failed@a?")
		harness.AwaitText(s, func() string { return s.tacit("job", "status", "-short", job) }, "= dead")
	}},
	{"members that fail together use one attempt", map[string]string{"a1": "", "a2": ""}, func(s stage) {
		script := "echo up >>" + s.path("attempts") + "; sleep 3; false"
		job := s.run("j", `parallel { on_failure = "restart" }`, s.needs(""), group("a", script, small, "count = 2", retried))
		harness.AwaitText(s, func() string { return strings.Join(s.lines("attempts"), " ") }, "up up up up")
		harness.AwaitText(s, func() string { return s.tacit("job", "status", "-short", job) }, "= dead")
		s.awaitJob(job, "a:*@a? a:*@a? a:*@a? a:*@a?")
	}},
	{"no member starts beside a node that has just died", map[string]string{"k1": "", "k2": "", "b1": "", "b2": ""}, func(s stage) {
		s.setOpen(false, "b1", "b2")
		s.nodes["k2"].Kill() // so this scenario comes last
		script := "echo $TACIT_PARALLEL_MEMBERS >>" + s.path("started")
		job := s.run("j", byHost, s.needs(""), group("a", script, small), group("b", script, small))
		if s.setOpen(true, "b1", "b2"); s.cluster == nil { // the embedded server waits for the node's lease
			s.purge("k2")
		}
		harness.AwaitText(s, func() string { return s.history(job) }, "a:complete@b", "b:complete@b")
		if started := s.lines("started"); len(started) != 2 || strings.Contains(started[0]+started[1], "=k") {
			s.Errorf("these members started: %q", started)
		}
	}},
}

// failOnce returns a command that fails only the first time.
func (w *world) failOnce(name string) string { return "! mkdir " + w.path(name+".failed") }

func (w *world) purge(name string) {
	api := w.server.Client(w)
	nodes, _, err := api.Nodes().List(nil)
	harness.Must(w, err)
	for _, n := range nodes {
		if n.Name == name {
			_, _, err := api.Nodes().Purge(n.ID, nil)
			harness.Must(w, err)
		}
	}
}

func TestPlacementScenarios(t *testing.T) {
	inBothModes(t, func(w *world) {
		w.serve("placement { max_active_containers = 10 }")
		w.addNodes(fleet())
		for i, scenario := range scenarios {
			w.Run(scenario.name, func(t *testing.T) {
				s := stage{w.within(t), fmt.Sprintf("s%d-", i)}
				defer s.clear()
				for name := range scenario.nodes {
					s.setOpen(true, name)
				}
				scenario.play(s)
			})
		}
	})
}
