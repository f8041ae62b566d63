package api_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
)

const workDirJob = `variable "dir" { default = "/srv" }
job "web" {
  task "t" {
    driver = "raw_exec"
    config {
      command  = "/bin/true"
      work_dir = var.dir
    }
  }
}
`

// admitting serves the intake alone, and keeps the last submission in last.
func admitting(last **api.Submission) http.Handler {
	registry := prometheus.NewRegistry()
	intake := api.NewIntake(api.Policy{}, registry)
	admit := func(w http.ResponseWriter, r *http.Request) error {
		s, err := intake.Read(r)
		if err != nil {
			return err
		}
		*last = s
		return api.WriteJSON(w, intake.Report(s, intake.Admit(s), nil, false))
	}
	return api.NewHandler(table{routes: []api.Route{
		{Method: "PUT", Pattern: "/v1/jobs", Body: api.JobBody, Handle: admit},
		{Method: "PUT", Pattern: "/v1/job/{job}", Body: api.JobBody, Handle: admit},
		intake.ParseRoute(),
	}}, api.Options{Metrics: registry})
}

func TestAJobspecIsAdmittedWithItsSourceAndCounted(t *testing.T) {
	var s *api.Submission
	h := admitting(&s)
	source := "\ufeff" + strings.ReplaceAll(workDirJob, "\n", "\r\n")
	want(t, call(h, "POST", "/v1/jobs?var=dir%3D/tmp&check_index=7", source, "Content-Type", "application/hcl; charset=utf-8"), 200, "nomad-raw-exec-work-dir")

	if s.Source.Source != source || s.Source.VariableFlags["dir"] != "/tmp" || !s.EnforceIndex || s.JobModifyIndex != 7 {
		t.Errorf("read %+v with source %+v", s, s.Source)
	}
	if dir := s.Job.TaskGroups[0].Tasks[0].Config["work_dir"]; dir != "/tmp" {
		t.Errorf("work_dir is %v", dir)
	}
	metrics := call(h, "GET", "/v1/tacit/metrics", "")
	want(t, metrics, 200, `tacit_admissions_total{outcome="admitted"} 1`)
	want(t, metrics, 200, `tacit_implicit_constraints_total{name="nomad-raw-exec-work-dir"} 1`)
	want(t, metrics, 200, `tacit_hook_duration_seconds_count{hook="runner"} 1`)
}

func TestAFindingInAJobspecHasItsLine(t *testing.T) {
	h := admitting(new(*api.Submission))
	for source, line := range map[string]int{
		strings.Replace(workDirJob, "work_dir", "workdir", 1):  7, // found by admission
		strings.Replace(workDirJob, "driver =", "drover =", 1): 4, // found by the parser
	} {
		var report spec.Report
		w := call(h, "PUT", "/v1/jobs", source, "Content-Type", "application/hcl")
		if err := json.Unmarshal(w.Body.Bytes(), &report); err != nil || report.Valid() || report.Diagnostics[0].Range.Line != line {
			t.Errorf("want an error on line %d, got %s", line, w.Body)
		}
	}
}

func TestAFaultyJobspecIsJudgedButGivesNoJob(t *testing.T) {
	var s *api.Submission
	source := strings.NewReplacer("work_dir", "workdir", "driver =", "drover =").Replace(workDirJob)
	body := call(admitting(&s), "PUT", "/v1/jobs?namespace=web", source, "Content-Type", "application/hcl").Body.String()
	if !strings.Contains(body, "unknown-argument") || !strings.Contains(body, "unknown-option") || s.Job != nil || !s.Judgeable() || s.Namespace != "web" {
		t.Errorf("got %+v and %s", s, body)
	}
}

func TestAJobspecReadsNothingOfTheServers(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("from-the-server"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NOMAD_VAR_dir", "from-the-server")
	h := admitting(new(*api.Submission))

	want(t, call(h, "PUT", "/v1/jobs/parse", `job "j" { tpye = "batch" }`, "Content-Type", "application/hcl"), 400, `Did you mean "type"? [unknown-argument]`)
	want(t, call(h, "PUT", "/v1/jobs/parse", workDirJob, "Content-Type", "application/hcl"), 200, `"work_dir":"/srv"`)
	reader := strings.Replace(workDirJob, "var.dir", `file("`+filepath.ToSlash(secret)+`")`, 1)
	w := call(h, "PUT", "/v1/jobs/parse", reader, "Content-Type", "application/hcl")
	if want(t, w, 400, "line 7"); strings.Contains(w.Body.String(), "from-the-server") {
		t.Errorf("the reply has the file: %s", w.Body)
	}
}

func TestParseTakesValuesForUndeclaredVariables(t *testing.T) {
	h := admitting(new(*api.Submission))
	want(t, call(h, "PUT", "/v1/jobs/parse", `{"JobHCL": "job \"j\" {}", "Variables": "other = 1"}`), 200, `"ID":"j"`)
}

func TestTheNamespaceIsSettledAsNomadDoes(t *testing.T) {
	var s *api.Submission
	h := admitting(&s)
	for _, c := range []struct{ query, body, namespace string }{
		{"", `{"Job": {"ID": "j"}}`, "default"},
		{"", `{"job": {"id": "j", "namespace": "job"}}`, "job"},
		{"", `{"Namespace": "request", "Job": {"ID": "j", "Namespace": "job"}}`, "request"},
		{"?namespace=query", `{"Namespace": "request", "Job": {"ID": "j", "Namespace": "job"}}`, "query"},
	} {
		if call(h, "PUT", "/v1/jobs"+c.query, c.body); s.Namespace != c.namespace || *s.Job.Namespace != c.namespace {
			t.Errorf("%s %s: got %q, want %q", c.query, c.body, s.Namespace, c.namespace)
		}
	}
}

func TestABodyThatIsNoJobIsToldWhy(t *testing.T) {
	h := admitting(new(*api.Submission))
	for body, why := range map[string]string{
		workDirJob:                         "Content-Type: application/hcl",
		``:                                 "not a JSON object",
		`{}`:                               "has no job",
		`{"Job": null}`:                    "has no job",
		`{"Job": {"Priority": "high"}}`:    "Priority",
		`{"Job": {"ID": "j"}, "job": {}}`:  "duplicate",
		`{"Job": {"ID": "j", "ID": "k"}}`:  "duplicate",
		`{"Job": {"ID": "j", "id": "k"}}`:  "duplicate",
		`{"Job": {"ID": "somebody-else"}}`: "make them the same",
	} {
		want(t, call(h, "PUT", "/v1/job/j", body), 400, why)
	}
	want(t, call(h, "PUT", "/v1/job/j?check_index=7", `{"Job": {"ID": "j"}}`), 400, "goes with a jobspec")
}
