//go:build e2e

package controller

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the tests mostly wait; the command line still wins
	harness.Main(m)
}

// world is a server of either kind, and a folder that its tasks can write to.
type world struct {
	*testing.T

	dir      string
	cluster  *harness.Cluster // nil for the embedded server
	token    string           // the controller's own
	upstream string           // where it reaches Nomad
	server   *harness.Server
	client   *client.Client
	nodes    map[string]*harness.Process
}

// inBothModes runs a test against the embedded server and against Nomad.
func inBothModes(t *testing.T, test func(*world)) {
	t.Parallel()
	harness.NomadBinary(t, harness.NomadVersion) // plain tests of the embedded server are in package fleet
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(newWorld(t))
	})
	t.Run("nomad", func(t *testing.T) { test(onNomad(t)) })
}

func newWorld(t *testing.T) *world {
	return &world{T: t, dir: harness.SharedTempDir(t), nodes: map[string]*harness.Process{}}
}

// onNomad starts a Nomad with ACLs, where the controller has the documented policy.
func onNomad(t *testing.T) *world { return onRelease(t, harness.NomadVersion) }

func onRelease(t *testing.T, version string) *world {
	t.Parallel()
	w := newWorld(t)
	w.cluster = harness.StartCluster(t, harness.ClusterOptions{ACL: true, Server: version})
	policy, err := os.ReadFile(harness.Path(t, "fixtures/controller/policy.hcl"))
	harness.Must(w, err)
	w.upstream, w.token = w.cluster.URL, w.cluster.NewToken(w, "controller", string(policy)).SecretID
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) {
	harness.Must(w, os.WriteFile(w.path(name), []byte(text), 0o755))
}

// lines returns a file's lines, of which a missing file has none.
func (w *world) lines(name string) []string {
	data, _ := os.ReadFile(w.path(name))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (w *world) configure(config string) {
	if w.cluster == nil {
		config += "\nembedded { heartbeat_ttl = \"2m\" }" // a loaded machine must not lose a node
	}
	w.write("tacit.hcl", config)
}

// serve starts the server, and makes the test's calls to it.
func (w *world) serve(config string) {
	w.configure(config)
	w.use(w.replica())
}

func (w *world) replica() *harness.Server {
	flags := []string{"-config", w.path("tacit.hcl"), "-data-dir", w.path("server")}
	if w.cluster == nil {
		return harness.StartServer(w, nil, flags...)
	}
	s := harness.StartServer(w, []string{"NOMAD_TOKEN=" + w.token}, append(flags, "-nomad", w.upstream, "-controller")...)
	s.Token = w.cluster.Token
	return s
}

func (w *world) reload(config string) {
	w.configure(config)
	w.server.Signal(syscall.SIGHUP)
}

func (w *world) use(s *harness.Server) {
	var err error
	w.server = s
	w.client, err = client.New(client.Config{Address: s.URL, Token: s.Token})
	harness.Must(w, err)
}

// node is an agent or a Nomad client.
type node struct {
	labels     map[string]string
	memory     int
	inputs     []string
	containers int
}

// slot returns a node with one slot on a host.
func slot(host string) node { return node{labels: map[string]string{"host": host, "tacit.slots": "1"}} }

func (w *world) addNodes(nodes map[string]node) {
	if w.cluster == nil {
		for name, n := range nodes {
			w.nodes[name] = w.startAgent(name, n)
		}
		for name := range nodes {
			harness.AwaitText(w, w.nodes[name].Log, "node registered")
		}
		return
	}
	settings := map[string]string{}
	for name, n := range nodes {
		meta := fmt.Appendf(nil, "\"tacit.inputs\" = %q\n\"tacit.containers\" = \"%d\"\n", strings.Join(n.inputs, ","), n.containers)
		for key, value := range n.labels {
			meta = fmt.Appendf(meta, "%q = %q\n", key, value)
		}
		settings[name] = fmt.Sprintf("client {\nmemory_total_mb = %d\nmeta {\n%s}\n}", n.memory, meta)
	}
	maps.Copy(w.nodes, w.cluster.AddClients(w, settings))
}

func (w *world) startAgent(name string, n node) *harness.Process {
	w.write(name+".driver", fmt.Sprintf("#!/bin/sh\necho '{\"Containers\": %d}'", n.containers))
	args := []string{"agent", "-address", w.server.URL, "-name", name, "-data-dir", w.path(name), "-driver", "raw_exec", "-driver", "load=" + w.path(name+".driver")}
	for key, value := range n.labels {
		switch key {
		case "tacit.slots":
			args = append(args, "-slots", value)
		case "tacit.one_host_only":
			args = append(args, "-one-host-only")
		default:
			args = append(args, "-label", key+"="+value)
		}
	}
	for _, input := range n.inputs {
		args = append(args, "-input", input)
	}
	if n.memory > 0 {
		args = append(args, "-memory", fmt.Sprint(n.memory))
	}
	return harness.Start(w, nil, harness.TacitBinary(w), args...)
}

// setOpen makes nodes eligible or not, which to waiting work is like coming or going.
func (w *world) setOpen(open bool, names ...string) {
	api := w.server.Client(w)
	nodes, _, err := api.Nodes().List(nil)
	harness.Must(w, err)
	for _, n := range nodes {
		if slices.Contains(names, n.Name) {
			_, err := api.Nodes().ToggleEligibility(n.ID, open, nil)
			harness.Must(w, err)
		}
	}
}

// send returns the status and the body of the reply to a jobspec.
func (w *world) send(hcl string) (int, string) {
	return w.server.SendHCL(w, http.MethodPut, "/v1/jobs", hcl)
}

func (w *world) submit(hcl string) string {
	w.Helper()
	status, body := w.send(hcl)
	if status != http.StatusOK {
		w.Fatalf("%d: %s", status, body)
	}
	return body
}

func (w *world) refuses(hcl string, words ...string) {
	w.Helper()
	status, body := w.send(hcl)
	if status != http.StatusBadRequest || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(body, word) }) {
		w.Errorf("got %d %s, want a refusal with %q", status, body, words)
	}
}

func (w *world) stop(jobs ...string) {
	w.Helper()
	for _, id := range jobs {
		_, _, err := w.server.Client(w).Jobs().Deregister(id, false, nil)
		harness.Must(w, err)
	}
}

func (w *world) tacit(args ...string) string { return w.server.Tacit(w, args...).String() }

// batch returns a job. Its parts are groups and other blocks.
func batch(name string, parts ...string) string {
	return fmt.Sprintf("job %q {\ntype = \"batch\"\n%s\n}", name, strings.Join(parts, "\n"))
}

// group returns a group with one task, which runs a shell script.
func group(name, script string, memory int, more ...string) string {
	return fmt.Sprintf(`group %q {
  %s
  restart { attempts = 0 }
  task "t" {
    driver       = "raw_exec"
    kill_timeout = "1s"
    resources { memory = %d }
    config {
      command = "/bin/sh"
      args    = ["-c", %q]
    }
  }
}`, name, strings.Join(more, "\n"), memory, script)
}

const (
	forever = "exec sleep 600"
	small   = 10
	once    = "reschedule { attempts = 0 }"
	byHost  = `parallel { pin = ["host"] }`

	// retried is the quickest reschedule policy that Nomad takes.
	retried = "reschedule {\nattempts = 1\ninterval = \"1h\"\ndelay = \"5s\"\n}"
)

// until returns a command that waits for a file to appear, or for the test to end.
func (w *world) until(name string) string {
	return fmt.Sprintf("until [ -e %s ] || [ ! -d %s ]; do sleep 0.2; done", w.path(name), w.dir)
}

// allocations returns a job's allocations, by group and then the oldest first.
func (w *world) allocations(job string) []*nomad.AllocationListStub {
	allocs, _ := w.client.JobAllocations(w.Context(), job) // callers wait for what they expect
	slices.SortFunc(allocs, func(a, b *nomad.AllocationListStub) int {
		if a.TaskGroup != b.TaskGroup {
			return strings.Compare(a.TaskGroup, b.TaskGroup)
		}
		return int(a.CreateIndex) - int(b.CreateIndex)
	})
	return allocs
}

// history describes a job's allocations, as in "a:failed@n1 a:running@n2 b:stopped@n3".
func (w *world) history(job string) string {
	var all []string
	for _, a := range w.allocations(job) {
		status := a.ClientStatus
		killed := func(e *nomad.TaskEvent) bool { return e.Type == nomad.TaskKilling || e.Type == nomad.TaskKilled }
		if status == nomad.AllocClientStatusComplete && slices.ContainsFunc(spec.Value(a.TaskStates["t"]).Events, killed) {
			status = "stopped"
		}
		all = append(all, a.TaskGroup+":"+status+"@"+a.NodeName)
	}
	return strings.Join(all, " ")
}

// awaitJob waits until a job's history matches a pattern with * and [].
func (w *world) awaitJob(job, pattern string) {
	w.Helper()
	harness.Eventually(w, func() error {
		got := w.history(job)
		if ok, _ := filepath.Match(pattern, got); !ok || strings.Count(got, " ") != strings.Count(pattern, " ") {
			return fmt.Errorf("job %s has %q, want %q", job, got, pattern)
		}
		return nil
	})
}

// awaitReason waits until "job status" explains in these words why nothing of a
// job has been placed.
func (w *world) awaitReason(job string, words ...string) {
	w.Helper()
	harness.AwaitText(w, func() string { return w.tacit("job", "status", job) }, words...)
	if got := w.history(job); got != "" {
		w.Fatalf("job %s should wait, but has %s", job, got)
	}
}

// clear stops every job, and waits until the nodes are idle.
func (w *world) clear() {
	api := w.server.Client(w)
	jobs, _, err := api.Jobs().List(nil)
	harness.Must(w, err)
	for _, j := range jobs {
		if !j.Stop {
			w.stop(j.ID)
		}
	}
	harness.Eventually(w, func() error {
		allocs, _, err := api.Allocations().List(nil)
		for _, a := range allocs {
			if a.ClientStatus == nomad.AllocClientStatusPending || a.ClientStatus == nomad.AllocClientStatusRunning {
				return fmt.Errorf("%s is still %s", a.Name, a.ClientStatus)
			}
		}
		return err
	})
}

// within returns the world for a subtest.
func (w *world) within(t *testing.T) *world {
	inner := *w
	inner.T = t
	return &inner
}
