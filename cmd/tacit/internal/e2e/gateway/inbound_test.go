//go:build e2e

package gateway_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func (w *world) everySpellingIsAdmitted(t *testing.T) {
	odd := strings.NewReplacer(`"Job"`, `"jOB"`, `"TaskGroups"`, `"taskgroups"`, `"Tasks"`, `"TA\u017fKS"`, `"Constraints"`, `"constraints"`, `"Config"`, `"CONFIG"`)
	for _, test := range []struct{ id, method, path, form string }{
		{"put", http.MethodPut, "/v1/jobs", "json"},
		{"post", http.MethodPost, "/v1/jobs", "json"},
		{"by-id", http.MethodPost, "/v1/job/by-id", "json"},
		{"no-id", http.MethodPut, "/v1/job/", "json"},
		{"escaped", http.MethodPut, "/v1/%6aobs", "json"},
		{"team/web", http.MethodPut, "/v1/job/team/web", "json"},
		{"team/api", http.MethodPut, "/v1/job/team%2Fapi", "json"},
		{"keys", http.MethodPut, "/v1/jobs", "odd"},
		{"text", http.MethodPut, "/v1/jobs", "hcl"},
	} {
		job := jobspec{ID: test.id, Config: gated}
		body := map[string]string{"json": job.request(t), "odd": odd.Replace(job.request(t)), "hcl": job.String()}[test.form]
		for range 2 {
			reply := w.gateway.ok(t, test.method, test.path, body)
			equal(t, test.id+": reply", strs(reply.Get("ImplicitConstraints.#.Name")), []string{workDir})
		}
		stored := w.direct.job(t, test.id)
		equal(t, test.id+": stored", constraintsOf(stored), storedWorkDir)
		equal(t, test.id+": version", stored.Get("Version").Int(), 0)
		equal(t, test.id+": read", constraintsOf(w.gateway.job(t, test.id)), nil)
		equal(t, test.id+": source", w.gateway.get(t, jobPath(test.id)+"/submission?version=0").Get("Source").Str, job.String())

		for _, path := range []string{"/v1/validate/job", jobPath(test.id) + "/plan", jobPath(test.id) + "%2Fplan"} {
			equal(t, path, strs(w.gateway.put(t, path, body).Get("ImplicitConstraints.#.Name")), []string{workDir})
		}
	}

	// What the gateway relays, Nomad must not take for a registration.
	relayed := []string{"/v1/jobs/", "//v1/jobs", "/v1//jobs", "/v1/x/../jobs", "/V1/jobs", "/v1/jobs/parse"}
	for _, path := range relayed {
		w.gateway.call(t, http.MethodPut, path, jobspec{ID: "relayed", Config: gated}.request(t))
	}
	for ending := range strings.FieldsSeq("action actions allocations deployment deployments dispatch dispatch/payload " +
		"evaluate evaluations periodic/force scale services stable submission summary tag versions") {
		id := "relayed/" + ending
		w.gateway.call(t, http.MethodPut, "/v1/job/"+id, jobspec{ID: id, Config: gated}.request(t))
	}
	equal(t, "jobs that slipped through", strs(w.direct.get(t, "/v1/jobs?prefix=relayed").Get("#.ID")), nil)
}

func (w *world) refusalsChangeNothing(t *testing.T) {
	job := func(j jobspec) string {
		j.ID = "refused"
		return j.request(t)
	}
	for want, body := range map[string]string{
		"retries":         job(jobspec{Config: "retries = 3"}),
		"Reserved marker": job(jobspec{Task: constraint(workDir, "!=", "v1:0123456789abcdef") + constraint("${meta.a}", "=", "1")}),
		`"nomad-a"`:       job(jobspec{Job: constraint("nomad-a", "=", "nomad-a")}),
		"strategy":        job(jobspec{Group: `runner { strategy = ["binpack"] }`}),
		`pool "org-a"`:    job(jobspec{Job: `runner { pool = "org-a" }`}),
		"pin to host":     job(jobspec{Job: `parallel { pin = ["host"] }`}),
		"line 1":          "job {",
		"Tasks":           strings.Replace(job(jobspec{Config: gated}), `"Tasks":`, `"Tasks":[],"Tasks":`, 1),
	} {
		for _, path := range []string{"/v1/jobs", "/v1/job/refused/plan"} {
			status, reply := w.gateway.call(t, http.MethodPut, path, body)
			equal(t, want, status, http.StatusBadRequest)
			contains(t, reply, want)
		}
	}
	status, _ := w.direct.call(t, http.MethodGet, "/v1/job/refused", "")
	equal(t, "status of the refused job", status, http.StatusNotFound)

	// The stock CLI would take an HTTP error for a cue to validate locally.
	out := w.gateway.Nomad(t, "job", "validate", jobspec{ID: "refused", Config: "retries = 3"}.file(t))
	equal(t, "exit code", out.Code, 1)
	contains(t, out.String(), "retries")

	// Only Nomad knows that it has no Vault, and so on.
	report := w.gateway.put(t, "/v1/validate/job", job(jobspec{Job: "priority = 101"}))
	contains(t, report.Get("Error").Str, "priority")
}

const (
	sidecar = `
network { mode = "bridge" }
service {
  name = "s"
  port = "80"
  connect {
    sidecar_service {
      %s
    }
    sidecar_task {
      config { isolation = "process" }
    }
  }
}`
	transparentProxy = "proxy {\ntransparent_proxy {}\n}"
	identity         = "identity {\nname = \"extra\"\naud = [\"a\"]\nttl = \"1h\"\n}"
	nomadService     = "service {\nname = \"s\"\nprovider = \"nomad\"\n}"
)

// withNomadsOwn are jobs to which Nomad adds constraints itself.
var withNomadsOwn = map[string]jobspec{
	"signals":      {Task: `kill_signal = "SIGQUIT"`},
	"service":      {Group: nomadService},
	"identity":     {Task: identity},
	"connect":      {Group: fmt.Sprintf(sidecar, "")},
	"tproxy":       {Group: fmt.Sprintf(sidecar, transparentProxy)},
	"task-service": {Task: "service { name = \"s\" }\nmeta { old_consul = true }"},
	"same-as-own":  {Group: nomadService + "\n" + constraint("${attr.nomad.service_discovery}", "=", "true")},
	"same-as-ours": {Task: constraint("${attr.nomad.version}", "semver", ">= 1.9.2")},
	"same-target":  {Task: identity, Group: constraint("${attr.nomad.version}", "semver", ">= 1.7.0-a") + constraint("${attr.nomad.version}", "semver", "< 9")},
}

func (w *world) nomadsOwnAreKept(t *testing.T) {
	for name, job := range withNomadsOwn {
		job.Config = gated
		job.ID = "own-direct-" + name
		w.direct.run(t, job)
		without := constraintsOf(w.direct.job(t, job.ID))
		job.ID = "own-through-" + name
		w.gateway.run(t, job)
		with := constraintsOf(w.direct.job(t, job.ID))

		for _, c := range append(without, storedWorkDir...) {
			if !slices.Contains(with, c) {
				t.Errorf("%s: %q is missing from %q", name, c, with)
			}
		}
	}
}

func (w *world) readModifyWrite(t *testing.T) {
	for name, job := range withNomadsOwn {
		job.ID, job.Config = "rmw-"+name, gated
		w.gateway.run(t, job)
		stored, read := w.direct.job(t, job.ID), w.gateway.job(t, job.ID)
		equal(t, name+": read", constraintsOf(read), constraintsOf(parsed(t, job)))

		typed, _, err := w.gateway.Client(t).Jobs().Info(job.ID, nil)
		harness.Must(t, err)
		for from, text := range map[string]string{"the gateway": read.Raw, "Nomad": stored.Raw, "Nomad's Go client": encode(t, typed)} {
			body := `{"Diff": true, "Job": ` + text + "}"
			equal(t, name+": plan of the job from "+from, w.gateway.put(t, jobPath(job.ID)+"/plan", body).Get("Diff.Type").Str, "None")
			w.gateway.put(t, "/v1/jobs", body)
			equal(t, name+": version after the job from "+from, w.direct.job(t, job.ID).Get("Version").Int(), 0)
		}

		edited, err := sjson.Set(`{"Job": `+read.Raw+"}", "Job.Priority", 60)
		harness.Must(t, err)
		w.gateway.put(t, "/v1/jobs", edited)
		equal(t, name+": stored after an edit", constraintsOf(w.direct.job(t, job.ID)), constraintsOf(stored))
	}
}

// copiesMakeNoVersion has the jobs whose stored form gives least away: one with no
// marker, one with no task of its author's, and one that no path can read.
func (w *world) copiesMakeNoVersion(t *testing.T) {
	const mesh = `job "copied-mesh" {
  datacenters = ["nowhere"]
  runner { classes = ["-tap"] }
  group "g" {
    network {
      mode = "bridge"
      port "p" {}
    }
    service {
      name = "m"
      port = "p"
      connect {
        gateway {
          proxy {}
          mesh {}
        }
      }
    }
  }
}`
	for id, text := range map[string]string{
		"copied-plain": jobspec{ID: "copied-plain", Group: nomadService, Task: identity}.String(),
		"copied/plan":  jobspec{ID: "copied/plan", Config: gated}.String(),
		"copied-mesh":  mesh,
	} {
		w.gateway.put(t, "/v1/jobs", text)
		for _, from := range []door{w.direct, w.gateway} {
			w.gateway.put(t, "/v1/jobs", `{"Job": `+from.get(t, jobPath(id)+"/versions").Get("Versions.0").Raw+"}")
		}
		equal(t, id+": versions", w.direct.get(t, jobPath(id)+"/versions").Get("Versions.#").Int(), 1)
	}
}

func (w *world) sources(t *testing.T) {
	source := func(version int) string {
		return w.gateway.get(t, fmt.Sprintf("/v1/job/source/submission?version=%d", version)).Get("Source").Str
	}
	w.gateway.run(t, jobspec{ID: "source"})
	second := jobspec{ID: "source", Config: gated, Group: "scaling { max = 3 }"}
	w.gateway.stock(t, "job", "run", "-detach", second.file(t))
	restart := func() {
		w.gateway.stock(t, "job", "stop", "-detach", "source")
		w.gateway.stock(t, "job", "start", "-detach", "source")
		equal(t, "stored after a start", constraintsOf(w.direct.job(t, "source")), storedWorkDir)
	}
	restart()
	equal(t, "source after a start", source(3), second.String())

	edited, err := sjson.Set(`{"Job": `+w.gateway.job(t, "source").Raw+"}", "Job.Priority", 61)
	harness.Must(t, err)
	w.gateway.put(t, "/v1/jobs", edited)
	contains(t, source(4), `"Priority":61`)
	lacks(t, source(4), workDir)
	restart()
	equal(t, "source after an edit and a start", source(6), source(4))
}

func (w *world) revert(t *testing.T) {
	unprotected := jobspec{ID: "rolled-back", Config: gated, Task: identity}
	w.direct.run(t, unprotected)
	w.gateway.stock(t, "job", "tag", "apply", "-name", "first", unprotected.ID)
	w.gateway.run(t, jobspec{ID: unprotected.ID})
	w.gateway.stock(t, "job", "revert", "-detach", unprotected.ID, "first")

	stored := w.direct.job(t, unprotected.ID)
	equal(t, "version and tag", strs(stored.Get("[Version,VersionTag]")), []string{"2", ""})
	equal(t, "stored", constraintsOf(stored), append([]string{"g: ${attr.nomad.version} semver >= 1.7.0-a"}, storedWorkDir...))
	equal(t, "source", w.gateway.get(t, jobPath(unprotected.ID)+"/submission?version=2").Get("Source").Str, unprotected.String())

	w.direct.run(t, jobspec{ID: unprotected.ID, Config: "retries = 3"})
	w.gateway.put(t, jobPath(unprotected.ID)+"/revert", `{"JobID": "rolled-back", "JobVersion": 1, "EnforcePriorVersion": 3}`)
	status, reply := w.gateway.call(t, http.MethodPut, jobPath(unprotected.ID)+"/revert", `{"JobID": "rolled-back", "JobVersion": 3}`)
	equal(t, "status of a version that is refused today", status, http.StatusBadRequest)
	contains(t, reply, "retries")
	for fields, want := range map[string]string{
		`"JobVersion": 4`: "already",
		`"JobVersion": 9`: "no version 9",
		`"JobVersion": 2, "EnforcePriorVersion": 3`: "is at version 4",
	} {
		status, reply := w.gateway.call(t, http.MethodPut, jobPath(unprotected.ID)+"/revert", `{"JobID": "rolled-back", `+fields+"}")
		nomads, _ := w.direct.call(t, http.MethodPut, jobPath(unprotected.ID)+"/revert", `{"JobID": "rolled-back", `+fields+"}")
		equal(t, fields, status, nomads)
		contains(t, reply, want)
	}
	equal(t, "version after the refusals", w.direct.job(t, unprotected.ID).Get("Version").Int(), 4)
}

func (w *world) childrenKeepConstraints(t *testing.T) {
	w.gateway.run(t, jobspec{ID: "dispatched", Job: "type = \"batch\"\nparameterized {}", Config: gated})
	w.gateway.run(t, jobspec{ID: "periodic", Job: "type = \"batch\"\nperiodic { crons = [\"0 0 29 2 *\"] }", Config: gated})
	w.gateway.run(t, jobspec{ID: "scaled", Job: `type = "batch"`, Config: gated})
	w.gateway.put(t, "/v1/job/scaled/scale", `{"Count": 2, "Target": {"Group": "g"}}`)
	forced := w.gateway.put(t, "/v1/job/periodic/periodic/force", "{}")

	for _, id := range []string{
		w.gateway.put(t, "/v1/job/dispatched/dispatch", "{}").Get("DispatchedJobID").Str,
		w.gateway.evaluated(t, forced).Get("JobID").Str,
		"scaled",
	} {
		equal(t, id+": stored", constraintsOf(w.direct.job(t, id)), storedWorkDir)
		equal(t, id+": read", constraintsOf(w.gateway.job(t, id)), nil)
	}
}

func (w *world) systemWarning(t *testing.T) {
	job := jobspec{ID: "system", Job: "type = \"system\"\n" + constraint("${node.unique.name}", "regexp", "^c[24]"), Command: "exec sleep 600"}
	lacks(t, w.gateway.run(t, job).Get("Warnings").Str, "would stop")
	w.direct.await(t, job.ID, 2, "running")

	job.Config = gated
	const warning = `stops 1 of the 2 running allocations of group "g", whose nodes fail ` + workDir + ". They run on " + node17 + "."
	contains(t, w.gateway.Nomad(t, "job", "plan", job.file(t)).String(), warning)
	contains(t, w.gateway.run(t, job).Get("Warnings").Str, warning)
}
