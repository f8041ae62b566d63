//go:build e2e

package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

const changing = `
change "site" {
  when    = task.driver == "raw_exec"
  set     = { "task.env.SITE" = "eu", "job.meta.owner" = "platform" }
  default = { "task.logs.max_files" = 3, "group.restart.attempts" = 7, "group.update.min_healthy_time" = "1s" }
}

rule "not-us" {
  when = try(task.env.SITE, "") != "eu" && task.driver == "raw_exec"
  deny = "Rules should see the changed job."
}
`

// changed are the values that the block above bears on.
const changed = "[TaskGroups.0.Tasks.0.Env.SITE,Meta.owner,TaskGroups.0.Tasks.0.LogConfig.MaxFiles," +
	"TaskGroups.0.Tasks.0.RestartPolicy.Attempts,TaskGroups.0.Update.MinHealthyTime]"

func (w *world) changes(t *testing.T) {
	gateway := door{w.startGateway(t, "-config", harness.WriteFile(t, "tacit.hcl", changing)).Endpoint}
	const running, authored = `["eu","platform",3,7,1000000000]`, `["us",10,2,10000000000]`
	service := func(id string) jobspec {
		return jobspec{ID: id, Task: `env { SITE = "us" }`, Group: nomadService}
	}

	t.Run("RunButAreNotReadBack", func(t *testing.T) {
		job := service("changed")
		job.Command = "echo site=$SITE; sleep 600"
		equal(t, "the reply's first change", gateway.run(t, job).Get("ImplicitChanges.0.Name").Str, "site")
		equal(t, "stored", w.direct.job(t, job.ID).Get(changed).Raw, running)
		equal(t, "read", gateway.job(t, job.ID).Get(changed).Raw, authored)
		equal(t, "history", gateway.get(t, "/v1/job/changed/versions").Get("Versions.0").Get(changed).Raw, authored)
		lacks(t, gateway.job(t, job.ID).Raw, "amendments", "platform")
		const list = "/v1/jobs?meta=true&prefix=changed"
		contains(t, w.direct.get(t, list).Raw, "platform")
		for range 2 { // the second is from the cache
			equal(t, "the listed job", gateway.get(t, list).Get("0.[ID,Meta.owner]").Raw, `["changed"]`)
		}

		gateway.await(t, job.ID, 1, "running")
		id := gateway.get(t, "/v1/job/changed/allocations").Get("0.ID").Str
		equal(t, "the allocation's job", gateway.get(t, "/v1/allocation/"+id).Get("Job").Get(changed).Raw, authored)
		contains(t, gateway.Tacit(t, "alloc", "status", id).String(), "Implicit changes", "Env.SITE", `"eu"`)
		contains(t, gateway.stock(t, "alloc", "status", "-verbose", id), "change site (TaskGroups[0].Tasks[0].Env.SITE)")
		contains(t, gateway.stock(t, "alloc", "logs", id), "site=eu")
	})

	t.Run("MakeNoVersionOfWhatWasRead", func(t *testing.T) {
		job := service("reread")
		gateway.run(t, job)
		typed, _, err := gateway.Client(t).Jobs().Info(job.ID, nil)
		harness.Must(t, err)
		for from, text := range map[string]string{
			"the gateway": gateway.job(t, job.ID).Raw, "Nomad": w.direct.job(t, job.ID).Raw,
			"Nomad's client": encode(t, typed), "the jobspec": encode(t, job.parse(t)),
		} {
			body := `{"Diff": true, "Job": ` + text + "}"
			equal(t, "the plan of the job from "+from, gateway.put(t, "/v1/job/reread/plan", body).Get("Diff.Type").Str, "None")
			gateway.put(t, "/v1/jobs", body)
			equal(t, "the version after the job from "+from, w.direct.job(t, job.ID).Get("Version").Int(), 0)
		}
	})

	t.Run("StayOutOfDiffsAndSurviveRevert", func(t *testing.T) {
		job := service("rediffed")
		lacks(t, gateway.put(t, "/v1/job/rediffed/plan", job.request(t)).Get("Diff").Raw, `"eu"`, "platform", "amendments")
		gateway.run(t, job)
		job.Task = "env { SITE = \"asia\" }\nlogs { max_files = 5 }"
		plan := gateway.Nomad(t, "job", "plan", job.file(t)).String()
		gateway.run(t, job)
		for _, diff := range []string{plan, gateway.stock(t, "job", "history", "-p", job.ID)} {
			contains(t, strings.Join(strings.Fields(diff), " "), `Env[SITE]: "us" => "asia"`, `MaxFiles: "10" => "5"`)
			lacks(t, diff, `"eu"`, "amendments")
		}
		gateway.put(t, "/v1/job/rediffed/revert", `{"JobID": "rediffed", "JobVersion": 0}`)
		equal(t, "stored after a revert", w.direct.job(t, job.ID).Get(changed).Raw, running)
		equal(t, "read after a revert", gateway.job(t, job.ID).Get(changed).Raw, authored)
	})

	t.Run("HideNoDirectEdit", func(t *testing.T) {
		job := service("tampered")
		gateway.run(t, job)
		w.direct.put(t, "/v1/jobs", `{"Job": `+strings.Replace(w.direct.job(t, job.ID).Raw, `"SITE":"eu"`, `"SITE":"mars"`, 1)+"}")
		equal(t, "read", gateway.job(t, job.ID).Get(changed).Raw, `["mars",10,2,10000000000]`)
	})

	t.Run("CannotBeForged", func(t *testing.T) {
		gateway.run(t, service("lender"))
		forged := strings.ReplaceAll(w.direct.job(t, "lender").Raw, `"lender"`, `"forger"`)
		w.gateway.put(t, "/v1/jobs", `{"Job": `+forged+"}") // which has no change blocks
		defer w.gateway.ok(t, http.MethodDelete, "/v1/job/forger", "")
		equal(t, "read", w.gateway.job(t, "forger").Get(changed).Raw, running)
		lacks(t, w.direct.job(t, "forger").Raw, "amendments")
	})

	t.Run("AreExplainedWhenAlone", func(t *testing.T) {
		job := service("unchanged")
		w.gateway.run(t, job)
		plan := gateway.put(t, "/v1/job/unchanged/plan", job.request(t))
		equal(t, "the diff", plan.Get("Diff.Type").Str, "None")
		contains(t, plan.Get("Warnings").Str, "the change site")
	})
}
