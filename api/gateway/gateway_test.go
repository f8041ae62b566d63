package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway"
	"github.com/tacit/tacit/api/gateway/internal/binding"
)

// These tests have a scripted Nomad, for what a real one cannot be made to do.
// Those with real clusters are in cmd/tacit/internal/e2e/gateway.

const ownToken = "the gateway's own"

// newNomad returns the routes of a Nomad with one old node and no jobs.
func newNomad(t testing.TB) *http.ServeMux {
	node, err := os.ReadFile("../../fixtures/nodes/1.7.7.json")
	if err != nil {
		t.Fatal(err)
	}
	nomad := http.NewServeMux()
	nomad.Handle("/v1/regions", answer(`["global"]`))
	nomad.Handle("/v1/nodes", answer("["+gjson.GetBytes(node, "{ID,ModifyIndex}").Raw+"]"))
	nomad.Handle("/v1/node/", answer(string(node)))
	nomad.Handle("/v1/jobs", answer(`{"EvalID": "e", "Warnings": "Nomad's own", "Novel": 1}`))
	return nomad
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, text)
	}
}

// start returns the URL of a gateway to the given Nomad.
func start(t testing.TB, nomad http.Handler, config admission.Config) string {
	return startWith(t, nomad, api.Policy{Admission: config}, gateway.Options{})
}

func startWith(t testing.TB, nomad http.Handler, policy api.Policy, opts gateway.Options) string {
	upstream := httptest.NewServer(nomad)
	t.Cleanup(upstream.Close)
	return serve(t, httptest.NewUnstartedServer(nil), upstream.URL, policy, opts, api.Bounds{})
}

func serve(t testing.TB, server *httptest.Server, nomadURL string, policy api.Policy, opts gateway.Options, bounds api.Bounds) string {
	opts.Nomad = client.Config{Address: nomadURL, Token: ownToken}
	g, err := gateway.New(api.NewIntake(policy, nil), opts)
	if err != nil {
		t.Fatal(err)
	}
	server.Config.Handler = api.NewHandler(g, api.Options{Bounds: bounds})
	server.Start()
	var running sync.WaitGroup
	running.Go(func() { _ = g.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		server.Close()
		g.Close()
	})
	return server.URL
}

func call(t testing.TB, method, url, body string) (int, string) {
	t.Helper()
	return callAs(t, "caller", method, url, body)
}

func callAs(t testing.TB, secret, method, url, body string) (int, string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+secret)
	return send(t, req)
}

func send(t testing.TB, req *http.Request) (int, string) {
	t.Helper()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(reply)
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// awaitReady waits until the gateway's readiness has the given status.
func awaitReady(t testing.TB, url string, want int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if status, reply := call(t, http.MethodGet, url+"/v1/tacit/ready", ""); status == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("readiness is %d %s", status, reply)
		}
	}
}

const novelJob = `{"ID": "j", "Novel": 12345678901234567890, "TaskGroups": [{"Name": "g", "Novel": {"Constraints": [1]},
	"Tasks": [{"Name": "t", "Driver": "raw_exec", "Config": {"command": "x", "work_dir": "/"},
	"Constraints": [{"LTarget": "${meta.a}", "Operand": "is_set", "Novel": true}], "Novel": "\u00e9"}]}]}`

// keeping makes nomad store the one job that it is sent, and returns the last
// request for a look.
func keeping(nomad *http.ServeMux) *string {
	var request string
	nomad.HandleFunc("PUT /v1/jobs", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request = string(body)
		fmt.Fprint(w, `{"Warnings": "Nomad's own", "Novel": 1}`)
	})
	nomad.HandleFunc("GET /v1/job/j", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, gjson.Get(request, "Job").Raw) })
	return &request
}

func TestUnknownFieldsSurviveBothWays(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	url := start(t, nomad, admission.Config{})

	_, reply := call(t, http.MethodPut, url+"/v1/jobs", `{"Novel": [1], "Submission": {"Source": "s", "Novel": 2}, "Job": `+novelJob+"}")
	expect(t, *sent, `{"Novel": [1], "Submission": {"Source": "s", "Novel": 2}, "Job": `, `"Novel": true}`, "nomad-raw-exec-work-dir")
	expect(t, reply, `"Novel": 1`, "Nomad's own")
	if _, read := call(t, http.MethodGet, url+"/v1/job/j", ""); read != novelJob {
		t.Errorf("read back:\n%s\nwant:\n%s", read, novelJob)
	}
}

func TestAJobsOwnSourceHoldsNoToken(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	call(t, http.MethodPut, start(t, nomad, admission.Config{})+"/v1/jobs", `{"Job": {"vaultToken": "hush", `+novelJob[1:]+"}")
	if got, want := gjson.Get(*sent, "Submission.Source").Str, `{"vaultToken": "", `+novelJob[1:]; got != want {
		t.Errorf("source:\n%s\nwant:\n%s", got, want)
	}
	expect(t, gjson.Get(*sent, "Job").Raw, "hush")
}

func TestACallerWhoMayReadNeverBorrowsTheGatewaysToken(t *testing.T) {
	nomad := newNomad(t)
	nomad.Handle("/v1/evaluation/e", answer(`{"JobID": "j"}`))
	var seen sync.Map
	url := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mirrors := strings.HasPrefix(r.URL.Path, "/v1/node") && r.URL.RawQuery == "" || r.URL.Query().Get("topic") == "Node" ||
			r.URL.Path == "/v1/regions" || r.URL.Path == "/v1/agent/members"
		either := r.URL.Path == "/v1/acl/token/self" || r.URL.Path == "/v1/namespaces"
		own, callers := r.Header.Get("X-Nomad-Token") == ownToken, r.Header.Get("Authorization") == "Bearer caller"
		if own != mirrors && !either || own == callers {
			t.Errorf("%s came with %v", r.URL, r.Header)
		}
		seen.Store(r.URL.Path, true)
		nomad.ServeHTTP(w, r)
	}), admission.Config{})
	awaitReady(t, url, http.StatusOK)

	call(t, http.MethodPut, url+"/v1/jobs", `{"Job": {"Type": "system", "SubmitTime": 1, `+novelJob[1:]+"}")
	call(t, http.MethodGet, url+"/v1/evaluation/e", "")
	call(t, http.MethodGet, url+"/v1/tacit/nodes", "")
	for _, path := range []string{"/v1/jobs", "/v1/job/j", "/v1/job/j/allocations", "/v1/job/j/versions"} {
		if _, ok := seen.Load(path); !ok {
			t.Errorf("%s was never asked for", path)
		}
	}
}

func TestOnlyCurrentNodesOfTheJobsRegionRefuseIt(t *testing.T) {
	nomad := newNomad(t)
	url := start(t, nomad, admission.Config{RefuseUnplaceable: true})
	register := func(query string, wantStatus int, want ...string) {
		t.Helper()
		status, reply := call(t, http.MethodPut, url+"/v1/jobs"+query, `{"Job": `+novelJob+"}")
		expect(t, fmt.Sprint(status, " ", reply), append(want, fmt.Sprint(wantStatus, " "))...)
	}
	awaitReady(t, url, http.StatusOK)
	register("", http.StatusBadRequest, "fits no node")
	register("?region=global", http.StatusBadRequest, "fits no node")
	register("?region=elsewhere", http.StatusOK, "Nodes not consulted")

	nomad.HandleFunc("GET /v1/nodes", func(_ http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("prefix") { // the caller still may read nodes
			panic(http.ErrAbortHandler)
		}
	})
	awaitReady(t, url, http.StatusServiceUnavailable)
	register("", http.StatusOK, "mirror is stale", "fits no node")
}

func TestNodesAreNoOracleForWhoMayNotReadThem(t *testing.T) {
	for _, test := range []struct {
		refuse, mayPlan bool
		path            string
		status          int
		told            bool
	}{
		{path: "/v1/validate/job", status: http.StatusOK},
		{path: "/v1/jobs", mayPlan: true, status: http.StatusOK},
		{path: "/v1/validate/job", refuse: true, status: http.StatusOK},
		{path: "/v1/jobs", refuse: true, status: http.StatusForbidden},
		{path: "/v1/validate/job", refuse: true, mayPlan: true, status: http.StatusOK, told: true},
		{path: "/v1/jobs", refuse: true, mayPlan: true, status: http.StatusBadRequest, told: true},
	} {
		nomad := newNomad(t)
		nomad.Handle("/", answer("{}"))
		nomad.Handle("/v1/namespaces", answer(`[{"Name": "default"}]`))
		url := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("prefix") || strings.HasPrefix(r.URL.Path, "/v1/job/") && !test.mayPlan {
				http.Error(w, "Permission denied", http.StatusForbidden)
				return
			}
			nomad.ServeHTTP(w, r)
		}), admission.Config{RefuseUnplaceable: test.refuse})
		awaitReady(t, url, http.StatusOK)
		status, reply := call(t, http.MethodPut, url+test.path+"?verbose=true", `{"Job": `+novelJob+"}")
		if status != test.status || strings.Contains(reply, "fits no node") != test.told || strings.Contains(reply, "1.7.7") {
			t.Errorf("%+v: %d %s", test, status, reply)
		}
	}
}

func TestAServersOwnSettingsAreLeftToIt(t *testing.T) {
	job := `{"Priority": 150, "Region": "", ` + strings.Replace(novelJob[1:], `"Name": "g"`, `"Name": "g", "Count": 60000`, 1)
	for want, config := range map[string]admission.Config{"EvalID": {}, "max_priority": {MaxPriority: 120}, "max_count": {MaxCount: 10}} {
		_, reply := call(t, http.MethodPut, start(t, newNomad(t), config)+"/v1/jobs", `{"Job": `+job+"}")
		expect(t, reply, want)
	}
}

func TestAProxyThatTidiesPathsLetsNoJobPast(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	url := start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawPath = path.Clean(r.URL.Path), ""
		nomad.ServeHTTP(w, r)
	}), admission.Config{})
	for _, spelling := range []string{"//v1/jobs", "/v1/jobs/", "/v1/x/..%2Fjobs"} {
		*sent = ""
		call(t, http.MethodPut, url+spelling, `{"Job": `+novelJob+"}")
		expect(t, *sent, "nomad-raw-exec-work-dir")
	}
}

func TestAProxyThatTidiesMethodsLetsNoRequestPast(t *testing.T) {
	url := start(t, newNomad(t), admission.Config{})
	for _, route := range []string{"scale", "dispatch", "revert", "periodic/force"} {
		if status, reply := call(t, "put", url+"/v1/job/j/"+route, "{}"); status != http.StatusMethodNotAllowed {
			t.Errorf("%s: %d %s", route, status, reply)
		}
	}
}

func TestARevertBringsItsTokensButNotInTheSource(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	nomad.Handle("/v1/job/j/versions", answer(`{"Versions": [{"Version": 1}, {"Version": 0, "VaultToken": "", `+novelJob[1:]+"]}"))
	call(t, http.MethodPut, start(t, nomad, admission.Config{})+"/v1/job/j/revert", `{"JobID": "j", "VaultToken": "hush"}`)
	if gjson.Get(*sent, "Job.VaultToken").Str != "hush" || strings.Count(*sent, "hush") != 1 {
		t.Errorf("Nomad was sent %s", *sent)
	}
}

func TestStreamsAreNotBuffered(t *testing.T) {
	nomad := newNomad(t)
	endless := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "{}")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	nomad.HandleFunc("/", endless)
	url := start(t, nomad, admission.Config{})
	for _, path := range []string{"/v1/event/stream", "/v1/agent/monitor", "/v1/operator/snapshot", "/v1/client/fs/stream/a"} {
		resp, err := http.Get(url + path)
		if err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(resp.Body).ReadString('\n')
		resp.Body.Close()
		expect(t, line, "{}\n")
	}
}

func TestWebsocketsOpenForTheGatewaysOriginOnly(t *testing.T) {
	nomad := newNomad(t)
	nomad.HandleFunc("/v1/job/team/web/action", func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			conn.Close()
		}
	})
	url := start(t, nomad, admission.Config{})
	for origin, want := range map[string]int{url: http.StatusSwitchingProtocols, "http://elsewhere.example": http.StatusForbidden} {
		conn, resp, err := websocket.DefaultDialer.Dial("ws"+url[len("http"):]+"/v1/job/team/web/action", http.Header{"Origin": {origin}})
		if resp == nil || resp.StatusCode != want {
			t.Fatalf("from %s: %v, %v", origin, resp, err)
		}
		if resp.Body.Close(); conn != nil {
			conn.Close()
		}
	}
}

func TestWhatIsNoJobPassesAsItIs(t *testing.T) {
	for _, text := range []string{"null", "<html>a proxy's page</html>", `{"TaskGroups": 7, "LTarget": 1}`, `{"TaskGroups": [null, {"Constraints": [null, {"LTarget": "a"}]}]}`} {
		nomad := newNomad(t)
		nomad.Handle("/v1/job/j", answer(text))
		if _, read := call(t, http.MethodGet, start(t, nomad, admission.Config{})+"/v1/job/j", ""); read != text {
			t.Errorf("got %s, want %s", read, text)
		}
	}
}

func TestAGatewayToItselfSaysSo(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	_, reply := call(t, http.MethodGet, serve(t, server, server.Listener.Addr().String(), api.Policy{}, gateway.Options{}, api.Bounds{})+"/v1/jobs", "")
	expect(t, reply, "relaying to itself")
}

func TestWarnOnlyLeavesABoundJobItsBinding(t *testing.T) {
	nomad := newNomad(t)
	sent := keeping(nomad)
	url := startWith(t, nomad, api.Policy{}, gateway.Options{WarnOnly: true})
	for _, flags := range []string{"", `"PreserveResources": true, "PreserveCounts": true, `} {
		body := "{" + flags + `"Job": ` + binding.Apply(novelJob, new(binding.Record)) + "}"
		if call(t, http.MethodPut, url+"/v1/jobs", body); *sent != body {
			t.Errorf("Nomad got:\n%s\nwant:\n%s", *sent, body)
		}
	}
}
