//go:build e2e

package gateway_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

const workDir = "nomad-raw-exec-work-dir"

// jobspec is a job of one group "g" with one task "t". Each field is more text
// for that block.
type jobspec struct {
	ID, Job, Group, Task, Config string

	Command string // for the shell; none gives a job that is stored but never placed
}

// gated is the config that only two of the four clients accept.
const gated = `work_dir = "/tmp"`

func (j jobspec) String() string {
	if j.Command == "" {
		j.Job += "\ndatacenters = [\"nowhere\"]"
	}
	return fmt.Sprintf(`job %q {
  %s
  group "g" {
    %s
    task "t" {
      driver = "raw_exec"
      %s
      config {
        command = "/bin/sh"
        args    = ["-c", %q]
        %s
      }
      resources {
        cpu    = 10
        memory = 16
      }
    }
  }
}
`, j.ID, j.Job, j.Group, j.Task, j.Command, j.Config)
}

func (j jobspec) parse(t *testing.T) *spec.Job {
	t.Helper()
	file, diags := hcl.Parse([]byte(j.String()), hcl.Options{})
	harness.Must(t, diags.Err())
	return file.Job
}

// request is the body that registers or plans the job, with its source.
func (j jobspec) request(t *testing.T) string {
	t.Helper()
	return encode(t, map[string]any{"Job": j.parse(t), "Diff": true, "Submission": nomad.JobSubmission{Source: j.String(), Format: "hcl2"}})
}

func (j jobspec) file(t *testing.T) string { return harness.WriteFile(t, "job.nomad.hcl", j.String()) }

func constraint(attribute, operator, value string) string {
	return fmt.Sprintf("constraint {\nattribute = %q\noperator = %q\nvalue = %q\n}\n", attribute, operator, value)
}

// door is a way into the cluster: straight to Nomad, or through a gateway.
type door struct{ harness.Endpoint }

// open makes a request whose path goes out exactly as it is spelled. A body that
// is no JSON object is sent as a jobspec.
func (d door) open(t *testing.T, method, path, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, d.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(body, "{") {
		req.Header.Set("Content-Type", "application/hcl")
	}
	req.Header.Set("X-Nomad-Token", d.Token)
	return http.DefaultTransport.RoundTrip(req)
}

func (d door) call(t *testing.T, method, path, body string) (status int, reply string) {
	t.Helper()
	resp, err := d.open(t, method, path, body)
	harness.Must(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	harness.Must(t, err)
	return resp.StatusCode, string(text)
}

func (d door) ok(t *testing.T, method, path, body string) gjson.Result {
	t.Helper()
	status, reply := d.call(t, method, path, body)
	if status != http.StatusOK || !gjson.Valid(reply) {
		t.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	return gjson.Parse(reply)
}

func (d door) get(t *testing.T, path string) gjson.Result {
	t.Helper()
	return d.ok(t, http.MethodGet, path, "")
}

func (d door) put(t *testing.T, path, body string) gjson.Result {
	t.Helper()
	return d.ok(t, http.MethodPut, path, body)
}

func jobPath(id string) string { return "/v1/job/" + url.PathEscape(id) }

func (d door) job(t *testing.T, id string) gjson.Result {
	t.Helper()
	return d.get(t, jobPath(id))
}

// run registers a job, and stops it when the test ends.
func (d door) run(t *testing.T, j jobspec) gjson.Result {
	t.Helper()
	api := d.Client(t)
	t.Cleanup(func() { _, _, _ = api.Jobs().Deregister(j.ID, false, nil) }) // so does the cluster, at its own end
	return d.put(t, "/v1/jobs", j.request(t))
}

// await returns the nodes of a job's allocations by their state, once there are
// as many as wanted and all are in one of the given states.
func (d door) await(t *testing.T, id string, want int, states ...string) map[string][]string {
	t.Helper()
	var nodes map[string][]string
	harness.Eventually(t, func() error {
		allocs := d.get(t, jobPath(id)+"/allocations").Array()
		nodes = make(map[string][]string)
		for _, a := range allocs {
			state := a.Get("ClientStatus").Str
			if !slices.Contains(states, state) {
				return fmt.Errorf("an allocation of %s is %s", id, state)
			}
			nodes[state] = append(nodes[state], a.Get("NodeName").Str)
			slices.Sort(nodes[state])
		}
		if len(allocs) != want {
			return fmt.Errorf("%s has %d allocations, not %d", id, len(allocs), want)
		}
		return nil
	})
	return nodes
}

// evaluated waits for the evaluation that a reply names, and returns it.
func (d door) evaluated(t *testing.T, reply gjson.Result) (eval gjson.Result) {
	t.Helper()
	harness.Eventually(t, func() error {
		if eval = d.get(t, "/v1/evaluation/"+reply.Get("EvalID").Str); eval.Get("Status").Str != "complete" {
			return fmt.Errorf("the evaluation is %s", eval.Get("Status"))
		}
		return nil
	})
	return eval
}

func (d door) nodeID(t *testing.T, name string) string {
	t.Helper()
	return d.get(t, "/v1/nodes").Get(`#(Name=="` + name + `").ID`).Str
}

// stock runs Nomad's own CLI, and fails unless it succeeds.
func (d door) stock(t *testing.T, args ...string) string {
	t.Helper()
	out := d.Nomad(t, args...)
	if out.Code != 0 {
		t.Fatalf("nomad %s: exit %d\n%s", strings.Join(args, " "), out.Code, out)
	}
	return out.String()
}

// constraintsOf lists a job's constraints, each as "<scope>: <expression>" with
// any digest left out.
func constraintsOf(job gjson.Result) (all []string) {
	add := func(scope string, owner gjson.Result) {
		for _, c := range owner.Get("Constraints").Array() {
			text := strings.TrimSpace(fmt.Sprintf("%s: %s %s %s", scope, c.Get("LTarget"), c.Get("Operand"), c.Get("RTarget")))
			text, _, _ = strings.Cut(text, " != v1:")
			all = append(all, text)
		}
	}
	add("job", job)
	for _, g := range job.Get("TaskGroups").Array() {
		add(g.Get("Name").Str, g)
		for _, task := range g.Get("Tasks").Array() {
			add(task.Get("Name").Str, task)
		}
	}
	return all
}

// storedWorkDir is what Nomad holds for a job with the gated config.
var storedWorkDir = []string{"t: " + workDir, "t: ${attr.nomad.version} semver >= 1.9.2"}

func strs(array gjson.Result) (all []string) {
	for _, element := range array.Array() {
		all = append(all, element.String())
	}
	return all
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	harness.Must(t, err)
	return string(data)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
