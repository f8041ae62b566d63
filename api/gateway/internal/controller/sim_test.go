package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/binding"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/hcl"
)

// sim is as much of Nomad's API as the controller calls. It has no scheduler: a test
// says what Nomad does with a binding. The tests on real Nomad are in cmd/tacit.
type sim struct {
	testing.TB

	url    string
	stored chan *binding.Record // by the controller

	mu      sync.Mutex
	index   uint64
	locked  bool // another replica has the lock
	evals   int  // that the controller has asked for
	reads   int  // of jobs
	nodes   map[string]*spec.Node
	jobs    map[string]string
	allocs  map[string]*allocStub
	streams []chan string
}

func newSim(t testing.TB) *sim {
	s := &sim{TB: t, nodes: map[string]*spec.Node{}, jobs: map[string]string{}, allocs: map[string]*allocStub{}, stored: make(chan *binding.Record, 100)}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) any{
		"GET /v1/evaluations":     func(*http.Request) any { return []evalStub{} },
		"GET /v1/vars":            func(*http.Request) any { return []nomad.VariableMetadata{} },
		"GET /v1/client/metadata": func(*http.Request) any { return struct{}{} },
		"PUT /v1/job/{id}/plan":   func(*http.Request) any { return struct{}{} },
		"PUT /v1/var/":            func(*http.Request) any { return nomad.Variable{Lock: &nomad.VariableLock{ID: "lock"}} },
		"GET /v1/node/{id}":       func(r *http.Request) any { return s.nodes[r.PathValue("id")] },
		"GET /v1/job/{id}":        s.read,
		"GET /v1/job/{id}/versions": func(r *http.Request) any {
			return json.RawMessage(`{"Versions":[` + s.jobs[r.PathValue("id")] + "]}")
		},
		"GET /v1/allocations": func(*http.Request) any { return values(s.allocs, func(a *allocStub) *allocStub { return a }) },
		"GET /v1/nodes": func(*http.Request) any {
			return values(s.nodes, func(n *spec.Node) nodeStub { return nodeStub{n.ID, n.ModifyIndex} })
		},
		"GET /v1/jobs":              func(*http.Request) any { return values(s.jobs, stubOf) },
		"PUT /v1/jobs":              s.register,
		"PUT /v1/job/{id}/evaluate": func(*http.Request) any { s.evals++; return nomad.JobRegisterResponse{EvalID: "eval"} },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.locked && r.URL.Path == variablePath(lockPath) {
				w.WriteHeader(http.StatusConflict)
			}
			w.Header().Set("X-Nomad-Index", decimal(s.index))
			_ = json.NewEncoder(w).Encode(answer(r))
		})
	}
	mux.HandleFunc("GET /v1/event/stream", s.stream)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func values[V, T any](all map[string]V, convert func(V) T) (list []T) {
	for _, v := range all {
		list = append(list, convert(v))
	}
	return list
}

func stubOf(job string) (stub jobStub) {
	_ = json.Unmarshal([]byte(job), &stub)
	return stub
}

func (s *sim) stream(w http.ResponseWriter, r *http.Request) {
	lines := make(chan string, 1000)
	lines <- "{}"
	s.mu.Lock()
	s.streams = append(s.streams, lines)
	s.mu.Unlock()
	for {
		select {
		case line := <-lines:
			fmt.Fprintln(w, line)
			w.(http.Flusher).Flush()
		case <-r.Context().Done():
			return
		}
	}
}

// commit makes a change at the next index, and sends the event that it returns.
func (s *sim) commit(topic string, change func(index uint64) any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commitLocked(topic, change)
}

func (s *sim) commitLocked(topic string, change func(index uint64) any) {
	s.index++
	payload := change(s.index)
	for _, lines := range s.streams {
		lines <- fmt.Sprintf(`{"Index":%d,"Events":[{"Payload":{%q:%s}}]}`, s.index, topic, rawjson.Text(payload))
	}
}

func (s *sim) putJob(text string) {
	s.commitLocked("Job", func(index uint64) any {
		job := rawjson.Parse(text)
		job.Set(job.Root, "ModifyIndex", decimal(index))
		job.Set(job.Root, "JobModifyIndex", decimal(index))
		s.jobs[job.Root.Get("ID").Str] = job.String()
		return json.RawMessage(job.Bytes())
	})
}

func (s *sim) read(r *http.Request) any {
	if s.reads++; !api.Addressable(r.PathValue("id")) {
		return nil // Nomad takes it for a route of another job
	}
	return json.RawMessage(s.jobs[r.PathValue("id")])
}

func (s *sim) register(r *http.Request) any {
	text, _ := io.ReadAll(r.Body)
	body := rawjson.Parse(string(text)).Root
	job := body.Get("Job")
	if held := stubOf(s.jobs[job.Get("ID").Str]); !body.Get("EnforceIndex").Bool() || body.Get("JobModifyIndex").Uint() != held.JobModifyIndex {
		s.Errorf("job %s is written without its index", held.ID)
	}
	s.putJob(job.Raw)
	_, record := binding.Remove(job.Raw)
	s.stored <- record
	return nomad.JobRegisterResponse{JobModifyIndex: s.index}
}

// node adds or changes a node, which has meta such as "host=a".
func (s *sim) node(id string, meta ...string) {
	s.commit("Node", func(index uint64) any {
		n := &spec.Node{
			ID: id, Name: id, Datacenter: "dc1", NodePool: "default", Status: nomad.NodeStatusReady, ModifyIndex: index, Meta: map[string]string{},
			Attributes: map[string]string{"driver.raw_exec": "1", "unique.hostname": id}, Drivers: map[string]*nomad.DriverInfo{"raw_exec": {Detected: true, Healthy: true}},
		}
		for i := range 60 { // as many as a real one has
			n.Attributes[fmt.Sprint("fact.", i)] = fmt.Sprint("value ", i)
		}
		for _, pair := range meta {
			key, value, _ := strings.Cut(pair, "=")
			n.Meta[key] = value
		}
		s.nodes[id] = n
		return n
	})
}

// submit stores a batch job behind its gate. Its body is in HCL, with TASK for a task.
func (s *sim) submit(id, body string) {
	const task = "task \"t\" {\ndriver = \"raw_exec\"\nconfig { command = \"true\" }\n}"
	file, diags := hcl.Parse(fmt.Appendf(nil, "job %q {\ntype = \"batch\"\n%s\n}", id, strings.ReplaceAll(body, "TASK", task)), hcl.Options{})
	if diags.HasErrors() {
		s.Fatal(diags.Err())
	}
	job := file.Job.WithDefaults()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.putJob(binding.Apply(rawjson.Text(job), binding.Admit(job, nil)))
}

// alloc adds or changes the allocation with a name such as "job.group[0]". The
// name is its id too, unless an edit gives it another.
func (s *sim) alloc(name, node, status string, edits ...func(*allocState)) {
	s.commit("Allocation", func(index uint64) any {
		job, rest, _ := strings.Cut(name, ".")
		group, _, _ := strings.Cut(rest, "[")
		a := &allocStub{Namespace: "default", JobID: job, allocState: allocState{
			ID: name, Name: name, TaskGroup: group, NodeID: node, DesiredStatus: nomad.AllocDesiredStatusRun, ClientStatus: status,
			CreateIndex: index, ModifyIndex: index, ModifyTime: time.Now().UnixNano(),
		}}
		for _, edit := range edits {
			edit(&a.allocState)
		}
		if old := s.allocs[a.ID]; old != nil {
			a.CreateIndex = old.CreateIndex
		}
		s.allocs[a.ID] = a
		return a
	})
}

// fail ends an evaluation that could not place a group of the job "j".
func (s *sim) fail(group string) {
	s.commit("Evaluation", func(index uint64) any {
		return evalStub{Namespace: "default", JobID: "j", Status: nomad.EvalStatusComplete, SnapshotIndex: index, FailedTGAllocs: map[string]struct{}{group: {}}}
	})
}

// start runs a controller until the test ends, and waits until it leads.
func (s *sim) start() *Controller {
	own, err := client.New(client.Config{Address: s.url})
	if err != nil {
		s.Fatal(err)
	}
	p := pipeline.New(pipeline.Policy{}, nil)
	c := New(Options{
		Nomad: func() *client.Client { return own }, Dir: s.TempDir(), Logger: slog.New(slog.DiscardHandler),
		Read: func(stored string) (Stored, error) {
			job := new(spec.Job)
			err := job.UnmarshalJSON([]byte(stored))
			return Stored{Job: job.WithDefaults(), Implicit: p.Derive(job).Constraints}, err
		},
		Judge: func(stored Stored, nodes *feasible.Index) spec.Diagnostics {
			return p.Reassess(stored.Job, pipeline.Target{}, nodes).Diagnostics
		},
	})
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	s.Cleanup(running.Wait)
	s.Cleanup(stop)
	s.await("it leads", func() bool { return c.Status().Leader })
	s.settle(c)
	return c
}

func (s *sim) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting until %s", what)
		}
	}
}

// settle waits until the controller has heard everything, and has nothing left to do.
func (s *sim) settle(c *Controller) {
	s.Helper()
	s.commit("Nothing", func(uint64) any { return nil })
	s.await("it has settled", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, j := range c.jobs {
			if j.reading || j.writing {
				return false
			}
		}
		return c.index == s.index && len(c.dirty)+len(c.changed)+len(c.due) == 0
	})
}

// bound returns what the controller has stored since it was last asked, as in "a=n1 b=finished".
func (s *sim) bound(c *Controller, groups ...string) string {
	var all []string
	for s.settle(c); len(s.stored) > 0; {
		record := <-s.stored
		for _, name := range groups {
			g := record.Groups[name]
			where := []string{string(g.State)}
			if g.State == binding.Bound {
				where = nil
				for _, seat := range g.Seats {
					where = append(where, seat.Node)
				}
			}
			all = append(all, name+"="+strings.Join(where, ","))
		}
	}
	return strings.Join(all, " ")
}
