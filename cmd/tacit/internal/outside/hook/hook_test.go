package hook_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/outside"
	"github.com/tacit/tacit/cmd/tacit/internal/outside/hook"
	"github.com/tacit/tacit/hcl"
)

const web = `job "web" {
  task "t" {
    driver = "raw_exec"
    config { command = "/bin/true" }
  }
}`

var patient = outside.Terms{Timeout: time.Minute}

func submit(t *testing.T, h *hook.Hook) *spec.Report {
	h.Name = "cmdb"
	p := pipeline.New(pipeline.Policy{Amenders: []pipeline.Amender{{Name: h.Name, Run: h.Amend}}}, nil)
	caller := func(context.Context) (pipeline.Caller, error) {
		return pipeline.Caller{Name: "ci", AccessorID: "1234", Address: "192.0.2.1:5678", Policies: []string{"deploy"}}, nil
	}
	return p.Submit(t.Context(), p.Parse([]byte(web), hcl.Options{}), pipeline.Request{Operation: pipeline.Register, Caller: caller}).Report
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(t *testing.T, status int, text string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	})
}

func TestAHookIsToldTheJobAndTheCaller(t *testing.T) {
	var got struct {
		Job     struct{ ID, Namespace string }
		Context struct {
			ClientIP, AccessorID, Operation string
			TokenInfo                       struct{ Name string }
		}
		Token string
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(&got)
		got.Token = r.Header.Get("Authorization")
		w.WriteHeader(http.StatusNoContent)
	})
	r := submit(t, &hook.Hook{Terms: patient, URL: url, TokenFile: harness.WriteFile(t, "token", "s3\n")})
	if c := got.Context; !r.Valid() || got.Job.ID != "web" || got.Job.Namespace != "default" || got.Token != "Bearer s3" ||
		c.ClientIP != "192.0.2.1" || c.AccessorID != "1234" || c.TokenInfo.Name != "ci" || c.Operation != "register" {
		t.Errorf("the hook got %+v, and the verdict is %q", got, r.Error)
	}
}

func TestAnAnswerRefusesWarnsAndChanges(t *testing.T) {
	r := submit(t, &hook.Hook{Terms: patient, URL: answering(t, 200, `{"errors": ["No owner."], "warnings": ["Old."]}`)})
	if d := r.Diagnostics; len(d) != 2 || d[0].Code != "cmdb" || !strings.Contains(r.Error, "No owner.") || !strings.Contains(r.Warnings, "Old.") {
		t.Errorf("got %+v", d)
	}
	const patch = `{"result": {"patch": [{"op": "add", "path": "/Meta/a.b", "value": "x"}, {"op": "replace", "path": "/Priority", "value": 70}]}}`
	r = submit(t, &hook.Hook{Terms: patient, URL: answering(t, 200, patch), OPA: true})
	want := []spec.Change{{Name: "cmdb", Path: "Priority", Value: json.RawMessage("70")}, {Name: "cmdb", Path: "Meta.a.b", Value: json.RawMessage(`"x"`)}}
	if diff := cmp.Diff(want, r.ImplicitChanges); diff != "" {
		t.Errorf("%s\n%s", r.Error, diff)
	}
}

func TestATaskThatIsPutFirstRewritesNoOther(t *testing.T) {
	const patch = `{"patch": [{"op": "add", "path": "/TaskGroups/0/Tasks/0", "value": {"Name": "side", "Driver": "exec", "Config": {"command": "/bin/true"}}}]}`
	r := submit(t, &hook.Hook{Terms: patient, URL: answering(t, 200, patch)})
	if c := r.ImplicitChanges; len(c) != 1 || c[0].Path != "TaskGroups[0].Tasks[1]" || !strings.Contains(string(c[0].Value), `"side"`) {
		t.Errorf("got %s and %q", c, r.Error)
	}
}

func TestARefusalKeepsItsPatchAndOutlivesAFaultyOne(t *testing.T) {
	lenient := outside.Terms{Timeout: time.Minute, Lenient: true}
	for path, changes := range map[string]int{"/Priority": 1, "/Nothing/here": 0} { // an exemption may let the job run
		r := submit(t, &hook.Hook{Terms: lenient, URL: answering(t, 200, `{"errors": ["No."], "patch": [{"op": "add", "path": "`+path+`", "value": 70}]}`)})
		if r.Valid() || len(r.ImplicitChanges) != changes {
			t.Errorf("%s: got %s and %q", path, r.ImplicitChanges, r.Error)
		}
	}
}

func TestWhatIsNoClearAnswerRefuses(t *testing.T) {
	patch := func(operation string) string { return `{"patch": [` + operation + `]}` }
	for _, c := range []struct {
		status     int
		text, want string
		opa        bool
	}{
		{500, `{}`, "status 500", false},
		{307, `{}`, "status 307", false},
		{200, ``, "not a JSON object", false},
		{200, `null`, "not a JSON object", false},
		{200, `{"errors": "no"}`, "list of strings", false},
		{200, `{"allowed": false}`, `"allowed"`, false},
		{200, `{"Allowed": false}`, `"Allowed"`, false},
		{200, `{"Allowed": true, "Error": "no"}`, `"Error"`, false},
		{200, `{"Result": false}`, `"Result"`, false},
		{200, `{"allow": true}`, `"allow"`, false},
		{200, `{"denied": true}`, `"denied"`, false},
		{200, `{"pad": "` + strings.Repeat("x", outside.MaxAnswer) + `"}`, "over the limit", false},
		{200, patch(`{"op": "remove", "path": "/Nothing/here"}`), "does not apply", false},
		{200, patch(`{"op": "add", "path": "/Mtea", "value": {}}`), "Mtea", false},
		{200, patch(`{"op": "replace", "path": "/ID", "value": "other"}`), "another id", false},
		{200, `{}`, "no policy at that address", true},
		{200, `{"result": false}`, "not a JSON object", true},
		{200, `{"result": {"inner": {"errors": ["no"]}}}`, `"inner"`, true},
	} {
		r := submit(t, &hook.Hook{Terms: patient, URL: answering(t, c.status, c.text), OPA: c.opa})
		if !strings.Contains(r.Error, c.want) {
			t.Errorf("%d %.60s: got %q, want %q", c.status, c.text, r.Error, c.want)
		}
	}
}

func TestAHooksOwnFieldsMayConsent(t *testing.T) {
	for _, text := range []string{`{"Allowed": true, "Errors": null}`, `{"Error": "", "Warnings": null}`, `{"denied": false}`, `{"Deny": [], "Result": true}`, `{"took": 3}`} {
		if r := submit(t, &hook.Hook{Terms: patient, URL: answering(t, 200, text)}); !r.Valid() {
			t.Errorf("%s: got %q", text, r.Error)
		}
	}
}

func TestASilentHookRefusesUnlessTheOperatorIsLenient(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	for _, lenient := range []bool{false, true} {
		r := submit(t, &hook.Hook{Terms: outside.Terms{Timeout: 20 * time.Millisecond, Lenient: lenient}, URL: url + "?key=hunter2"})
		if d := r.Diagnostics[0]; r.Valid() != lenient || d.Code != "hook-failed" || !strings.Contains(d.Detail, "within 20ms") || strings.Contains(d.Detail, "hunter2") {
			t.Errorf("lenient %t: got %+v", lenient, d)
		}
	}
}

func TestAHooksCertificateIsChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	if r := submit(t, &hook.Hook{Terms: patient, URL: server.URL}); !strings.Contains(r.Error, "certificate") {
		t.Errorf("an unknown authority gave %q", r.Error)
	}
	trusting := patient
	trusting.CAFile = harness.WriteFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if r := submit(t, &hook.Hook{Terms: trusting, URL: server.URL}); !r.Valid() {
		t.Error(r.Error)
	}
}

func TestACommandIsAHook(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are shell scripts")
	}
	t.Setenv("NOMAD_TOKEN", "hunter2")
	for script, want := range map[string]string{
		`grep -q '"ID":"web"' && echo "{\"errors\": [\"token <$NOMAD_TOKEN>\"]}"`: "token <>",
		`echo '{}'; echo 'no database' >&2; exit 3`:                               "exit status 3: no database",
		`true`: "not a JSON object",
	} {
		if r := submit(t, &hook.Hook{Terms: patient, Command: []string{"sh", "-c", script}}); !strings.Contains(r.Error, want) {
			t.Errorf("%s: got %q, want %q", script, r.Error, want)
		}
	}
	r := submit(t, &hook.Hook{Terms: outside.Terms{Timeout: 50 * time.Millisecond}, Command: []string{"sh", "-c", "sleep 600; echo {}"}})
	if !strings.Contains(r.Error, "within 50ms") {
		t.Errorf("a slow command gave %q", r.Error)
	}
}
