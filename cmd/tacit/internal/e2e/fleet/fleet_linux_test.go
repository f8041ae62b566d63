//go:build e2e

package fleet

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the tests mostly wait; the command line still wins
	harness.Main(m)
}

// A test in which a node must go down has a short lease. In the others, a
// loaded machine must not cause one to run out.
const (
	shortLease = `embedded { heartbeat_ttl = "4s" }` + "\n"
	longLease  = `embedded { heartbeat_ttl = "2m" }` + "\n"
)

// fleet is a server and the folder of all that a test starts. Every process
// inherits the folder's path as $WORK, by which it can be found.
type fleet struct {
	*testing.T

	dir    string
	server *harness.Server
	client *client.Client
}

func start(t *testing.T, config string, flags ...string) *fleet {
	t.Parallel()
	f := &fleet{T: t, dir: t.TempDir()}
	t.Cleanup(f.leaveNothing)
	f.write("tacit.hcl", config)
	f.server = harness.StartServer(t, f.env(), append(flags, "-config", f.path("tacit.hcl"), "-data-dir", f.path("server"))...)
	f.as("")
	return f
}

// as makes the test's calls with a token.
func (f *fleet) as(token string) {
	f.server.Token = token
	var err error
	f.client, err = client.New(client.Config{Address: f.server.URL, Token: token})
	harness.Must(f, err)
}

func (f *fleet) env() []string           { return []string{"WORK=" + f.dir} }
func (f *fleet) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fleet) write(name, text string) {
	harness.Must(f, os.WriteFile(f.path(name), []byte(text), 0o700))
}

// read returns a file's words, or "" if there is no such file.
func (f *fleet) read(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return strings.Join(strings.Fields(string(data)), " ")
}

func fixture(t *testing.T, name string) string {
	return harness.ReadFile(t, harness.Path(t, "fixtures/fleet/"+name))
}

// await waits until get returns what is wanted.
func (f *fleet) await(want string, get func() string) {
	f.Helper()
	harness.Eventually(f, func() error {
		if got := get(); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func (f *fleet) awaitFile(name, want string) {
	f.Helper()
	f.await(want, func() string { return f.read(name) })
}

// agent starts an agent with raw_exec, or starts it again, and waits for it.
func (f *fleet) agent(name string, flags ...string) *harness.Process {
	f.Helper()
	p := harness.Start(f, f.env(), harness.TacitBinary(f), append([]string{
		"agent", "-address", f.server.URL, "-name", name, "-node-id", name, "-data-dir", f.path(name), "-driver", "raw_exec",
	}, flags...)...)
	harness.AwaitText(f, p.Log, "node registered")
	return p
}

func (f *fleet) tacit(args ...string) string { return f.server.Tacit(f, args...).String() }

func (f *fleet) submit(job string) {
	f.Helper()
	f.send(http.MethodPut, "/v1/jobs", job)
}

func (f *fleet) send(method, path, hcl string) {
	f.Helper()
	if status, body := f.server.SendHCL(f, method, path, hcl); status != http.StatusOK {
		f.Fatalf("%d: %s", status, body)
	}
}

func (f *fleet) stop(job string) {
	f.Helper()
	_, err := f.client.Stop(f.Context(), job, client.StopOptions{})
	harness.Must(f, err)
}

// batch returns a job of one group that is tried only once.
func batch(name string, group ...string) string {
	return fmt.Sprintf("job %q {\ntype = \"batch\"\ngroup \"g\" {\nrestart { attempts = 0 }\nreschedule { attempts = 0 }\n%s\n}\n}",
		name, strings.Join(group, "\n"))
}

// task returns a task that runs a shell script.
func task(name, script string, more ...string) string {
	return fmt.Sprintf("task %q {\ndriver = \"raw_exec\"\nconfig {\ncommand = \"sh\"\nargs = [\"-c\", %q]\n}\n%s\n}",
		name, strings.ReplaceAll(script, "${", "$${"), strings.Join(more, "\n"))
}

// until returns a command that waits for a file to appear.
func until(name string) string { return "until [ -e $WORK/" + name + " ]; do sleep 0.05; done" }

const forever = "exec sleep 600"

// allocations returns a job's allocations, oldest first.
func (f *fleet) allocations(job string) []*nomad.AllocationListStub {
	allocs, _ := f.client.JobAllocations(f.Context(), job) // callers wait for what they expect
	slices.SortFunc(allocs, func(a, b *nomad.AllocationListStub) int { return int(a.CreateIndex) - int(b.CreateIndex) })
	return allocs
}

// awaitJob waits until a job's allocations are as in "lost@a running@b".
func (f *fleet) awaitJob(job, want string) {
	f.Helper()
	f.await(want, func() string {
		var all []string
		for _, alloc := range f.allocations(job) {
			if all = append(all, alloc.ClientStatus); strings.Contains(want, "@") {
				all[len(all)-1] += "@" + alloc.NodeName
			}
		}
		return strings.Join(all, " ")
	})
}

// awaitReason waits until "job status" explains a job in these words.
func (f *fleet) awaitReason(job string, words ...string) {
	f.Helper()
	harness.AwaitText(f, func() string { return f.tacit("job", "status", job) }, words...)
}

func (f *fleet) awaitNode(id, status string) {
	f.Helper()
	f.await(status, func() string {
		node, _ := f.client.Node(f.Context(), id)
		return spec.Value(node).Status
	})
}

// processes returns the test's processes whose command line contains text.
func (f *fleet) processes(text string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		line := strings.ReplaceAll(string(command), "\x00", " ")
		if line == "" || !strings.Contains(line, text) {
			continue
		}
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if strings.Contains(line, f.dir+"/") || bytes.Contains(environ, []byte("WORK="+f.dir+"\x00")) {
			found[pid] = line
		}
	}
	return found
}

func (f *fleet) awaitProcesses(text string, n int) {
	f.Helper()
	harness.Eventually(f, func() error {
		if found := f.processes(text); len(found) != n {
			return fmt.Errorf("want %d processes, found %v", n, found)
		}
		return nil
	})
}

func (f *fleet) kill(text string) {
	for pid := range f.processes(text) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
	}
}

// leaveNothing runs last. Only pools' runners may outlive a server, and once
// they are killed nothing at all may remain.
func (f *fleet) leaveNothing() {
	defer f.kill("")
	harness.Eventually(f, func() error {
		f.kill(runnerCommand)
		if left := f.processes(""); len(left) > 0 {
			return fmt.Errorf("left behind: %v", left)
		}
		return nil
	})
}
