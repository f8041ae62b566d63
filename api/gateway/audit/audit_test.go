package audit_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/embedded"
	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
)

func node(name, id, version string) *spec.Node {
	return &spec.Node{
		ID: id, Name: name, Datacenter: "dc1", NodePool: "default", Status: "ready", SchedulingEligibility: "eligible",
		Attributes: map[string]string{"nomad.version": version, "driver.raw_exec": "1"},
		Drivers:    map[string]*nomad.DriverInfo{"raw_exec": {Detected: true, Healthy: true}},
	}
}

var nodes = []*spec.Node{node("old", "aa01", "1.7.7"), node("new-1", "bb01", "1.9.7"), node("new-2", "bb02", "1.11.3")}

// newJob returns a raw_exec job that sets the given options.
func newJob(id, kind string, options ...string) *spec.Job {
	task := &nomad.Task{Name: "t", Driver: "raw_exec", Config: map[string]any{"command": "x"}}
	for _, option := range options {
		task.Config[option] = "/"
	}
	return &spec.Job{Job: nomad.Job{ID: &id, Type: &kind, TaskGroups: []*nomad.TaskGroup{{Name: new("g"), Tasks: []*nomad.Task{task}}}}}
}

// admitted returns a job as a gateway would store it, with extra constraints.
func admitted(job *spec.Job, extra ...spec.Constraint) *spec.Job {
	derive := verdict.Derive(pipeline.New(pipeline.Policy{}, nil))
	marker.Write(job, append(derive(job), extra...), derive)
	return job
}

func connect(t *testing.T, handler http.Handler) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(client.Config{Address: server.URL, Namespace: "*"})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func read(t *testing.T, c *client.Client) *audit.Cluster {
	t.Helper()
	cluster, err := audit.Read(t.Context(), c, nil)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

// nomadCluster reads a scripted Nomad that has one of each fault.
func nomadCluster(t *testing.T) *audit.Cluster {
	updated := admitted(newJob("updated", "service"))
	updated.Version = new(uint64(1))
	child := admitted(newJob("parent/dispatch-1", "batch", "work_dir"))
	child.Payload, child.Dispatched, child.Priority = []byte("x"), true, new(150)
	packed := newJob("packed", "batch")
	packed.Meta = map[string]string{spec.MetaRunner: `{"strategy": ["binpack"]}`}
	jobs := []*spec.Job{
		child,
		packed,
		newJob("team/plan", "batch", "no_such_option"),
		newJob("bypassed", "service", "work_dir"),
		newJob("faulty", "batch", "no_such_option"),
		admitted(newJob("outdated", "batch"), spec.Constraint{Name: "nomad-gone", LTarget: "${node.unique.name}", Operand: "=", RTarget: "old"}),
		admitted(newJob("system", "system", "work_dir")),
		updated,
	}
	alloc := func(job string, n *spec.Node, state string) nomad.AllocationListStub {
		return nomad.AllocationListStub{ID: job + n.ID, JobID: job, TaskGroup: "g", NodeID: n.ID, NodeName: n.Name, DesiredStatus: "run", ClientStatus: state}
	}
	replies := map[string]any{
		"/v1/nodes": nodes,
		"/v1/allocations": []nomad.AllocationListStub{
			alloc("bypassed", nodes[0], "failed"), alloc("bypassed", nodes[1], "running"),
			alloc("system", nodes[1], "running"), alloc("system", nodes[2], "running"), alloc("updated", nodes[0], "running"),
		},
		"/v1/allocation/updatedaa01": map[string]any{"Job": newJob("updated", "service", "work_dir")},
		"/v1/job/stopped":            newJob("stopped", "service", "work_dir"),
	}
	stubs := []nomad.JobListStub{{ID: "stopped", Stop: true}, {ID: "purged-since"}}
	for _, job := range jobs {
		replies["/v1/job/"+*job.ID], stubs = job, append(stubs, nomad.JobListStub{ID: *job.ID})
	}
	for _, job := range jobs {
		replies["/v1/job/"+*job.ID+"/versions"] = map[string]any{"Versions": []*spec.Job{job}}
	}
	delete(replies, "/v1/job/team/plan") // which is the route of another job's plan
	for _, n := range nodes {
		replies["/v1/node/"+n.ID] = n
	}
	replies["/v1/jobs"] = stubs
	return read(t, connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := replies[r.URL.Path]; ok {
			_ = json.NewEncoder(w).Encode(reply)
		} else {
			http.NotFound(w, r)
		}
	})))
}

func where(verb string, allocs []audit.Allocation) (lines []string) {
	for _, a := range allocs {
		lines = append(lines, fmt.Sprintf("%s v%d %s on %s", a.JobID, a.Version, verb, a.Node))
	}
	return lines
}

func findings(report *audit.Report) (lines []string) {
	for _, job := range report.Jobs {
		lines = append(lines, fmt.Sprintf("%s lacks %v, keeps %v, has %d errors", job.JobID, job.Missing, job.Obsolete, len(job.Errors)))
	}
	return append(lines, where("is unsupported", report.Allocations)...)
}

func consequences(cluster *audit.Cluster, change audit.Change) string {
	impact, err := cluster.Impact(change)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, s := range impact.Stranded {
		lines = append(lines, s.JobID+" is stranded")
	}
	return strings.Join(append(append(lines, where("stops", impact.Stopped)...), where("moves", impact.Displaced)...), "; ")
}

func TestAuditOfNomad(t *testing.T) {
	want := []string{
		"bypassed lacks [nomad-raw-exec-work-dir], keeps [], has 0 errors",
		"faulty lacks [], keeps [], has 1 errors",
		"outdated lacks [], keeps [nomad-gone], has 0 errors",
		"packed lacks [], keeps [], has 1 errors",
		"team/plan lacks [], keeps [], has 1 errors",
		"updated v0 is unsupported on old",
	}
	if diff := cmp.Diff(want, findings(nomadCluster(t).Audit())); diff != "" {
		t.Error(diff)
	}
}

func TestAJobThatCannotBeJudgedIsNamed(t *testing.T) {
	replies := map[string]string{"/v1/nodes": "[]", "/v1/allocations": "[]", "/v1/jobs": `[{"ID": "j"}]`, "/v1/job/j": `{"ID": "j", "TaskGroups": [null]}`}
	c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := replies[r.URL.Path]; ok {
			fmt.Fprint(w, reply)
		} else {
			http.NotFound(w, r)
		}
	}))
	if _, err := audit.Read(t.Context(), c, nil); err == nil || !strings.Contains(err.Error(), `job "j"`) {
		t.Errorf("got %v", err)
	}
}

// An embedded server's jobs can lack nothing, so such an audit would come out clean.
func TestAGatewayThatFailsIsNotTakenForAnEmbeddedServer(t *testing.T) {
	c := connect(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/tacit/gateway" {
			http.Error(w, "try again", http.StatusBadGateway)
		}
		fmt.Fprint(w, "null")
	}))
	if _, err := audit.Read(t.Context(), c, nil); client.Status(err) != http.StatusBadGateway {
		t.Errorf("got %v", err)
	}
}

func TestImpactOnNomad(t *testing.T) {
	cluster := nomadCluster(t)
	for _, test := range []struct{ nodes, version, want string }{
		{"old", "", "outdated is stranded; updated v0 moves on old"},
		{"bb02", "", "system v0 stops on new-2"},
		{"new-*", "1.8.0", "bypassed is stranded; parent/dispatch-1 is stranded; system is stranded; system v0 stops on new-1; system v0 stops on new-2; bypassed v0 moves on new-1"},
		{"*", "1.10.0-dev", ""},
		{"aa", "1.6.3", ""}, // no worse than it is
		{"bb", "", `"bb" begins the ids of 2 nodes; give more of it`},
		{"old typo", "", `no node has the name or id "typo"`},
		{"old", "latest", `"latest" is not a version such as 1.9.7`},
		{"", "", `no node is named; "*" names them all`},
	} {
		if got := consequences(cluster, audit.Change{Nodes: strings.Fields(test.nodes), Version: test.version}); got != test.want {
			t.Errorf("%s %s:\n got %s\nwant %s", test.nodes, test.version, got, test.want)
		}
	}
}

func TestAnEmbeddedServerIsJudgedByItsOwnRules(t *testing.T) {
	onlyNew1 := admission.Hook{Name: "own", Run: func(*spec.Job) ([]spec.Constraint, spec.Diagnostics) {
		return []spec.Constraint{{LTarget: "${node.unique.name}", Operand: "=", RTarget: "new-1"}}, nil
	}}
	intake := api.NewIntake(api.Policy{Hooks: []admission.Hook{onlyNew1}}, nil)
	server, err := embedded.Open(embedded.Options{DataDir: t.TempDir(), Intake: intake, Nodes: nodes})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = server.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		server.Close()
	})
	c := connect(t, api.NewHandler(server, api.Options{}))
	if _, err := c.In("team").Register(t.Context(), newJob("system", "system", "work_dir"), client.RegisterOptions{}); err != nil {
		t.Fatal(err)
	}
	cluster := read(t, c)
	for deadline := time.Now().Add(time.Minute); cluster.Audit().Checked.Allocations == 0 && time.Now().Before(deadline); {
		cluster = read(t, c)
	}
	if got := findings(cluster.Audit()); got != nil {
		t.Errorf("audit: %q", got)
	}
	if got, want := consequences(cluster, audit.Change{Nodes: []string{"new-1"}}), "system is stranded; system v0 stops on new-1"; got != want {
		t.Errorf("impact: got %q, want %q", got, want)
	}

	downgraded := node("new-1", "bb01", "1.7.7")
	if err := c.Put(t.Context(), "/v1/tacit/node/bb01", downgraded, nil); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"system v0 is unsupported on new-1"}, findings(read(t, c).Audit())); diff != "" {
		t.Error(diff)
	}
}
