//go:build e2e

package gateway_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tacit/tacit/cmd/tacit/internal/e2e/terraform"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func (w *world) warnOnly(t *testing.T) {
	server := w.startGateway(t, "-warn-only")
	contains(t, server.Log(), "This gateway is in warn-only mode")
	gentle := door{server.Endpoint}
	job := jobspec{ID: "warned", Config: gated + "\nretries = 3", Group: nomadService}
	for _, path := range []string{"/v1/validate/job", "/v1/job/warned/plan", "/v1/jobs"} {
		reply := gentle.put(t, path, job.request(t))
		contains(t, reply.Get("Warnings").Str, "Would be refused", "retries", "would add "+workDir)
		equal(t, "error", reply.Get("Error").Str, "")
	}
	file := harness.WriteFile(t, "warned.nomad.hcl", job.String())
	out := gentle.Tacit(t, "job", "validate", "-remote", "-fail-on", "warning", file)
	equal(t, "exit code", out.Code, 1)
	contains(t, out.Stderr, "Would be refused")
	lacks(t, out.Stderr, "only to a token")

	gentle.run(t, jobspec{ID: job.ID})
	contains(t, gentle.put(t, "/v1/job/warned/revert", `{"JobID": "warned"}`).Get("Warnings").Str, "Would be refused")

	want := []string{"g: ${attr.nomad.service_discovery} = true"}
	equal(t, "stored", constraintsOf(w.direct.job(t, job.ID)), want)
	equal(t, "read", constraintsOf(gentle.job(t, job.ID)), want)
}

// adoptionRestartsNothing gives a running job its constraints, as a roll-out does.
func (w *world) adoptionRestartsNothing(t *testing.T) {
	job := jobspec{ID: "adopted", Job: constraint("${node.unique.name}", "=", node19), Config: gated, Command: "exec sleep 600"}
	w.direct.run(t, job)
	w.direct.await(t, job.ID, 1, "running")
	before := w.direct.get(t, "/v1/job/adopted/allocations").Get("0.ID").Raw

	w.gateway.evaluated(t, w.gateway.put(t, "/v1/jobs", `{"Job": `+w.gateway.job(t, job.ID).Raw+"}"))
	equal(t, "allocations", w.direct.get(t, "/v1/job/adopted/allocations").Get("#.[ID,JobVersion]").Raw, "[["+before+",1]]")
	equal(t, "source", w.gateway.get(t, "/v1/job/adopted/submission?version=1").Get("Source").Str, job.String())
}

func (w *world) terraform(t *testing.T) {
	const newRule = "rule \"everywhere\" {\nwhen = job.type == \"service\"\nrequire {\nattribute = \"attr.nomad.version\"\nversion = \">= 1.6.0\"\n}\n}"
	server := w.startGateway(t)
	terraform.Contract(t, server.Endpoint,
		terraform.Event{Name: "a restart", Happen: func(t *testing.T) { server.Restart(t) }},
		terraform.Event{Name: "a catalogue change", Happen: func(t *testing.T) {
			server.Restart(t, "-config", harness.WriteFile(t, "tacit.hcl", newRule))
		}},
		terraform.Event{Name: "a node change", Happen: func(t *testing.T) { w.setMeta(t, node111, "rack=2") }},
	)
}

// replicas kills one of two gateways under load. A writer that gets no answer
// tries the other, as a load balancer would.
func (w *world) replicas(t *testing.T) {
	const writers, jobsEach = 4, 15
	doomed := w.startGateway(t)
	job := func(writer, i int) jobspec {
		return jobspec{ID: fmt.Sprintf("load-%d-%d", writer, i), Job: "type = \"batch\"\nparameterized {}", Config: gated}
	}
	register := func(way door, j jobspec) error {
		resp, err := way.open(t, http.MethodPut, "/v1/jobs", j.String())
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return errors.New(resp.Status)
		}
		return nil
	}

	var group sync.WaitGroup
	var done, failedOver atomic.Int64
	var retried [writers][jobsEach]bool
	for writer := range writers {
		group.Go(func() {
			for i := range jobsEach {
				if register(door{doomed.Endpoint}, job(writer, i)) != nil {
					failedOver.Add(1)
					retried[writer][i] = true
					if err := register(w.gateway, job(writer, i)); err != nil {
						t.Error(err)
					}
				}
				if done.Add(1) == writers*jobsEach/3 {
					doomed.Kill()
				}
			}
		})
	}
	group.Wait()
	if failedOver.Load() == 0 {
		t.Error("the load ended before the replica did")
	}
	for n := range writers * jobsEach {
		j := job(n%writers, n/writers)
		harness.Must(t, register(w.gateway, j)) // either replica writes the same thing
		stored := w.direct.job(t, j.ID)
		equal(t, j.ID, constraintsOf(stored), storedWorkDir)
		// Nomad makes two versions of a job whose retry overlaps the first attempt.
		if version := stored.Get("Version").Int(); version > 1 || version == 1 && !retried[n%writers][n/writers] {
			t.Errorf("%s is at version %d", j.ID, version)
		}
	}
}

func (w *world) nomadDown(t *testing.T) {
	awaitStale := func(want bool) {
		harness.Eventually(t, func() error {
			if status := w.gateway.get(t, "/v1/tacit/gateway"); status.Get("MirrorStale").Bool() != want {
				return errors.New(status.Raw)
			}
			return nil
		})
	}
	job := jobspec{ID: "outage", Config: gated}
	w.cluster.Server.Kill()
	awaitStale(true)
	for _, request := range [][2]string{{"PUT", "/v1/jobs"}, {"PUT", "/v1/validate/job"}, {"GET", "/v1/job/outage"}, {"GET", "/v1/nodes"}} {
		status, reply := w.gateway.call(t, request[0], request[1], job.String())
		equal(t, request[1], status, http.StatusBadGateway)
		contains(t, reply, "no answer from Nomad")
	}
	status, _ := w.gateway.call(t, http.MethodGet, "/v1/tacit/ready", "")
	equal(t, "readiness", status, http.StatusServiceUnavailable)
	_, metrics := w.gateway.call(t, http.MethodGet, "/v1/tacit/metrics", "")
	contains(t, metrics, "tacit_mirror_stale 1", "tacit_mirror_age_seconds")

	w.cluster.RestartServer(t)
	awaitStale(false)
	w.direct.put(t, "/v1/node/"+w.direct.nodeID(t, node19)+"/eligibility", `{"Eligibility": "ineligible"}`)
	w.gateway.awaitFit(t, jobspec{ID: "outage", Config: gated, Command: "true"}.String(), node111)
}

func (w *world) auditAndImpact(t *testing.T) {
	const sleep = "exec sleep 600"
	healthyAfter := func(d string) string { return "update {\nauto_revert = true\nmin_healthy_time = \"" + d + "\"\n}" }
	ways := map[string]door{"Nomad": w.direct, "the gateway": w.gateway}
	ask := func(way door, code int, args ...string) gjson.Result {
		out := way.Tacit(t, append(args, "-json")...)
		equal(t, fmt.Sprint(args, " exit code; ", out), out.Code, code)
		return gjson.Parse(out.Stdout)
	}
	w.gateway.run(t, jobspec{ID: "protected", Job: `type = "system"`, Config: gated, Command: sleep})
	w.direct.await(t, "protected", 2, "running")
	for _, way := range ways {
		ask(way, 0, "audit")
		ask(way, 0, "impact", node16, node17)
		impact := ask(way, 1, "impact", node19)
		equal(t, "one goes", strs(impact.Get("[Stranded.#,Stopped.#.Node]")), []string{"0", `["` + node19 + `"]`})
		impact = ask(way, 1, "impact", "-version", "1.8.0", "c[34]-*")
		equal(t, "a downgrade", strs(impact.Get("[Stranded.#.JobID,Stopped.#]")), []string{`["protected"]`, "2"})
	}

	// Nomad goes back to an unprotected version by itself, and runs it on a client
	// that silently ignores part of it.
	old := jobspec{
		ID: "reverted", Job: constraint("${node.unique.name}", "=", node19), Group: healthyAfter("1ms"), Command: sleep,
		Task: "template {\ndata = \"x\"\ndestination = \"local/x\"\nonce = true\n}",
	}
	await := func(route, path, want string) {
		harness.Eventually(t, func() error {
			if got := w.direct.get(t, route).Get(path).Raw; got != want {
				return fmt.Errorf("%s of %s is %s", path, route, got)
			}
			return nil
		})
	}
	w.direct.run(t, old)
	await(jobPath(old.ID), "Stable", "true")
	next := w.gateway.evaluated(t, w.gateway.run(t, jobspec{ID: old.ID, Job: old.Job, Group: healthyAfter("4m"), Config: gated, Command: sleep}))
	deployment := next.Get("DeploymentID").Str
	w.gateway.put(t, "/v1/deployment/fail/"+deployment, `{"DeploymentID": "`+deployment+`"}`)
	await(jobPath(old.ID), "[Version,Stable]", "[2,true]")
	// The allocation follows the job a moment later.
	await(jobPath(old.ID)+"/allocations", `#(ClientStatus=="running")#.JobVersion`, "[2]")
	for name, way := range ways {
		report := ask(way, 1, "audit")
		equal(t, "jobs, from "+name, report.Get("Jobs.#.[JobID,Missing.#.Name]").Raw, `[["reverted",["nomad-template-once"]]]`)
		equal(t, "allocations, from "+name, report.Get("Allocations.#.[Node,Failed.0.Have]").Raw, `[["`+node19+`","1.9.7"]]`)
	}
	contains(t, w.gateway.Tacit(t, "audit").Stdout, "Jobs that lack constraints", "have 1.9.7")
	contains(t, w.gateway.Tacit(t, "impact", "-version", "1.8.0").Stdout, "Jobs that lose their last node", "System allocations that stop")
}
