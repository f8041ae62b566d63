package gateway_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/api/pipeline"
)

const registration = `{"Job": ` + novelJob + "}"

func amending(run func(context.Context, *spec.Job, *pipeline.Request) (pipeline.Amendment, error)) api.Policy {
	return api.Policy{Amenders: []pipeline.Amender{{Name: "test", Run: run}}}
}

func TestAHookRunsOnceForARegistrationAndNeverForARead(t *testing.T) {
	var judged, amended atomic.Int64
	policy := amending(func(context.Context, *spec.Job, *pipeline.Request) (pipeline.Amendment, error) {
		amended.Add(1)
		return pipeline.Amendment{}, nil
	})
	policy.Hooks = []admission.Hook{{Name: "count", Run: func(job *spec.Job) ([]spec.Constraint, spec.Diagnostics) {
		judged.Add(1)
		job.Meta = map[string]string{"edited": "by a hook"}
		return []spec.Constraint{{Name: "nomad-mine", LTarget: "${meta.mine}", Operand: "is_set"}}, nil
	}}}
	nomad := newNomad(t)
	sent := keeping(nomad)
	url := startWith(t, nomad, policy, gateway.Options{})

	call(t, http.MethodPut, url+"/v1/jobs", registration)
	_, read := call(t, http.MethodGet, url+"/v1/job/j", "")
	if judged.Load() != 1 || amended.Load() != 1 || read != novelJob || strings.Contains(*sent, "by a hook") {
		t.Errorf("the hook ran %d times and the amender %d; Nomad was sent %s", judged.Load(), amended.Load(), *sent)
	}
	expect(t, *sent, "nomad-mine")
}

func TestAnAmenderMayRefuseAStoredJobButNotChangeIt(t *testing.T) {
	nomad := newNomad(t)
	nomad.Handle("/v1/job/j", answer(novelJob))
	nomad.Handle("/v1/job/j/scale", answer("{}"))
	url := startWith(t, nomad, amending(func(_ context.Context, job *spec.Job, _ *pipeline.Request) (pipeline.Amendment, error) {
		if count := *job.TaskGroups[0].Count; count > 5 {
			return pipeline.Amendment{}, fmt.Errorf("%d is too many", count)
		}
		return pipeline.Amendment{Changes: []spec.Change{{Path: "TaskGroups[0].Count", Value: []byte("-1")}}}, nil
	}), gateway.Options{})
	for count, want := range map[int]string{5: "200 ", 50: "50 is too many"} {
		status, reply := call(t, http.MethodPut, url+"/v1/job/j/scale", fmt.Sprintf(`{"Count": %d, "Target": {"Group": "g"}}`, count))
		expect(t, fmt.Sprint(status, " ", reply), want)
	}
}

func TestThePolicyLearnsWhoCalls(t *testing.T) {
	jwt := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"nomad_namespace": "web", "nomad_job_id": "ci"}`)) + ".c2ln"
	for name, test := range map[string]struct {
		secret, self string
		status       int
		want         pipeline.Caller
	}{
		"a token": {
			"hush", `{"AccessorID": "a", "SecretID": "hush", "Name": "ann", "Type": "client", "Policies": ["p"], "Roles": [{"ID": "1", "Name": "r"}]}`, 200,
			pipeline.Caller{Name: "ann", AccessorID: "a", Type: "client", Policies: []string{"p"}, Roles: []pipeline.Role{{ID: "1", Name: "r"}}},
		},
		"a workload":        {jwt, "no such token", 500, pipeline.Caller{Name: "workload:web/ci", Type: "workload"}},
		"no ACLs":           {jwt, `{"AccessorID": "acls-disabled"}`, 200, pipeline.Caller{}},
		"no ACLs, old":      {jwt, "ACL support disabled", 400, pipeline.Caller{}},
		"no token, and old": {"", "missing secret id", 500, pipeline.Caller{Name: "Anonymous Token", AccessorID: "anonymous", Type: "client", Policies: []string{"anonymous"}}},
	} {
		nomad := newNomad(t)
		nomad.Handle("/v1/namespaces", answer(`[{"Name": "default"}]`))
		nomad.HandleFunc("/v1/acl/token/self", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.self)
		})
		callers := make(chan pipeline.Caller, 1)
		url := startWith(t, nomad, amending(func(ctx context.Context, _ *spec.Job, req *pipeline.Request) (pipeline.Amendment, error) {
			who, err := req.Caller(ctx)
			callers <- who
			return pipeline.Amendment{}, err
		}), gateway.Options{})
		if status, reply := callAs(t, test.secret, http.MethodPut, url+"/v1/jobs", registration); status != http.StatusOK {
			t.Fatalf("%s: %d %s", name, status, reply)
		}
		got := <-callers
		expect(t, got.Address, "127.0.0.1:")
		if got.Address = ""; !cmp.Equal(got, test.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestATokenThatNomadFailsToNameDoesNotPassForANamelessOne(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	nomad.Handle("/v1/namespaces", answer(`[{"Name": "default"}]`))
	nomad.HandleFunc("/v1/acl/token/self", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "No cluster leader", http.StatusInternalServerError)
	})
	status, reply := call(t, http.MethodPut, start(t, nomad, admission.Config{})+"/v1/jobs", registration)
	if expect(t, fmt.Sprint(status, " ", reply), "500 No cluster leader"); *sent != "" {
		t.Errorf("Nomad was sent %s", *sent)
	}
}

func TestThePoolsTakeTheRightToReadTheirOwnRegionsNodes(t *testing.T) {
	nomad := newNomad(t)
	nomad.HandleFunc("GET /v1/nodes", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("region") != "elsewhere" {
			http.Error(w, "Permission denied", http.StatusForbidden)
		}
	})
	url := startWith(t, nomad, api.Policy{}, gateway.Options{Controller: new(gateway.Controller)})
	if status, reply := call(t, http.MethodGet, url+"/v1/tacit/pools?region=elsewhere", ""); status != http.StatusForbidden {
		t.Errorf("got %d %s", status, reply)
	}
}

func TestAStrangerIsRefusedBeforeItsBodyIsRead(t *testing.T) {
	nomad := newNomad(t)
	nomad.Handle("/v1/namespaces", answer("[]"))
	address := strings.TrimPrefix(start(t, nomad, admission.Config{}), "http://")
	for _, path := range []string{"/v1/jobs", "/v1/validate/job", "/v1/job/j/plan", "/v1/job/j/revert", "/v1/job/j/scale", "/v1/job/j/dispatch"} {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: tacit\r\nContent-Length: 16000000\r\n\r\n", path)
		line, _ := bufio.NewReader(conn).ReadString('\n')
		conn.Close()
		expect(t, line, " 403 ")
	}
}

// pausable is a Nomad without ACLs that can be made to take requests and answer none.
type pausable struct {
	*http.ServeMux

	paused  atomic.Bool
	waiting atomic.Int64 // registrations
}

func newPausable(t *testing.T) *pausable {
	nomad := &pausable{ServeMux: newNomad(t)}
	nomad.Handle("/v1/acl/token/self", answer(`{"AccessorID": "acls-disabled"}`))
	return nomad
}

func (p *pausable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.paused.Load() {
		p.ServeMux.ServeHTTP(w, r)
		return
	}
	if r.URL.Path == "/v1/jobs" {
		p.waiting.Add(1)
	}
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func TestASilentNomadGivesATimeoutThatNamesTheLimit(t *testing.T) {
	nomad := newPausable(t)
	nomad.paused.Store(true)
	url := startWith(t, nomad, api.Policy{}, gateway.Options{Timeout: 60 * time.Millisecond})
	for _, request := range [][2]string{{"PUT", "/v1/jobs"}, {"GET", "/v1/job/j"}, {"GET", "/v1/jobs?index=9&wait=1ms"}, {"DELETE", "/v1/job/j"}} {
		status, reply := call(t, request[0], url+request[1], "")
		expect(t, fmt.Sprint(status, " ", reply), "504 ", "ms, the limit that -nomad-timeout sets")
	}
}

func TestRefusalsGoOnWhileEveryPlaceWaitsForNomad(t *testing.T) {
	const places = 4
	nomad := newPausable(t)
	upstream := httptest.NewServer(nomad)
	t.Cleanup(upstream.Close)
	url := serve(t, httptest.NewUnstartedServer(nil), upstream.URL, api.Policy{}, gateway.Options{Timeout: time.Hour}, api.Bounds{MaxAdmissions: places})
	call(t, http.MethodPut, url+"/v1/jobs", registration)

	nomad.paused.Store(true)
	ctx, hangUp := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer hangUp()
	for n := range int64(2 * places) {
		callers.Go(func() {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPut, url+"/v1/jobs", strings.NewReader(registration))
			if resp, err := http.DefaultClient.Do(req); err == nil {
				resp.Body.Close()
				t.Errorf("a caller got %s", resp.Status)
				nomad.waiting.Add(1)
			}
		})
		for nomad.waiting.Load() <= n {
			time.Sleep(time.Millisecond)
		}
	}
	status, reply := callAs(t, "a token never seen", http.MethodPut, url+"/v1/jobs", strings.Replace(registration, "command", "comand", 1))
	expect(t, fmt.Sprint(status, " ", reply), "400 ", "comand")
}

func TestAScaleThatIsOvertakenIsJudgedAgain(t *testing.T) {
	nomad := newPausable(t)
	var index atomic.Int64
	index.Store(1)
	nomad.HandleFunc("GET /v1/job/j", func(w http.ResponseWriter, _ *http.Request) {
		job := novelJob
		if index.Load() > 1 {
			job = strings.Replace(job, "command", "comand", 1)
		}
		fmt.Fprintf(w, `{"JobModifyIndex": %d, %s`, index.Load(), job[1:])
	})
	nomad.HandleFunc("/v1/job/j/scale", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		expect(t, string(body), `"JobModifyIndex":1`)
		index.Add(1)
		http.Error(w, "another index", http.StatusInternalServerError)
	})
	status, reply := call(t, http.MethodPut, start(t, nomad, admission.Config{})+"/v1/job/j/scale", `{"Count": 3, "Target": {"Group": "g"}}`)
	expect(t, fmt.Sprint(status, " ", reply), "400 ", "comand")
}

func TestAJobIsNotJudgedForARegionThatIsUnknown(t *testing.T) {
	nomad := newPausable(t)
	nomad.Handle("GET /v1/regions", answer(`["eu", "us"]`))
	url := start(t, nomad, admission.Config{})
	for query, want := range map[string]string{"": "503 ", "?region=global": "name the region", "?region=us": "200 "} {
		status, reply := call(t, http.MethodPut, url+"/v1/jobs"+query, registration)
		expect(t, fmt.Sprint(status, " ", reply), want)
	}
}

func TestARegionCalledGlobalIsMeantByAllButARegistration(t *testing.T) {
	nomad := newPausable(t)
	nomad.Handle("GET /v1/regions", answer(`["eu", "global"]`))
	nomad.Handle("/v1/agent/members", answer(`{"ServerRegion": "eu"}`))
	nomad.Handle("GET /v1/job/j", answer(novelJob))
	nomad.Handle("GET /v1/job/j/versions", answer(`{"Versions": [{"Version": 1}, `+strings.Replace(novelJob, `, "work_dir": "/"`, "", 1)+"]}"))
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `{"Sent": %q}`, r.URL) }
	nomad.HandleFunc("PUT /v1/jobs", echo)
	nomad.HandleFunc("PUT /v1/job/j/{route}", echo)
	url := start(t, nomad, admission.Config{})
	for _, test := range []struct{ path, body, region string }{
		{"/v1/jobs", registration, "eu"},
		{"/v1/job/j/scale", `{"Count": 2, "Target": {"Group": "g"}}`, "global"},
		{"/v1/job/j/revert", `{"JobID": "j"}`, "global"},
	} {
		_, reply := call(t, http.MethodPut, url+test.path+"?region=global", test.body)
		expect(t, reply, test.path+"?namespace=default&region="+test.region)
	}
}
