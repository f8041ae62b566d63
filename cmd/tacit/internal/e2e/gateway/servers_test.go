//go:build e2e && unix

package gateway_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

const housePolicy = `
rule "small" {
  when = group.count > 5
  deny = "At most five."
}

rule "modest" {
  when = job.priority > 60
  deny = "At most priority 60."
}

rule "owned" {
  when = try(job.meta.owner, "someone") == ""
  deny = "Name an owner."
}

rule "lean" {
  when = task.resources.memory > 512
  deny = "At most 512 MB."
}

rule "not-here" {
  when = job.region == "eu" && try(job.meta.abroad, "") != ""
  deny = "Not in eu."
}

rule "cards" {
  when = try(job.meta.owner, "") == "cards"
  require {
    attribute = "meta.pci"
    value     = "true"
  }
}
`

// house is a lone server with ACLs in the region "eu", behind a gateway whose own
// token reads nodes and jobs. Its doors have a management token.
type house struct {
	version         string
	cluster         *harness.Cluster
	direct, gateway door
}

// TestEveryServer tries each way by which a job, version or child comes to be, on
// each release whose routes differ.
func TestEveryServer(t *testing.T) {
	for _, version := range []string{"1.6.3", "1.7.7", "1.9.7", harness.NomadVersion} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h := &house{version: version, cluster: harness.StartCluster(t, harness.ClusterOptions{
				Server: version, ACL: true, Settings: map[string]string{"server": `region = "eu"`},
			})}
			h.direct = door{h.cluster.Endpoint}
			h.direct.call(t, http.MethodPut, "/v1/namespace/web", `{"Name": "web"}`)
			h.gateway = h.start(t, `namespace "*" { capabilities = ["read-job"] }`)
			for name, test := range map[string]func(*testing.T){
				"ScalingUpIsJudged":              h.scalingUpIsJudged,
				"ScalingDownAndStoppingPass":     h.scalingDownAndStoppingPass,
				"ConcurrentScalingSucceeds":      h.concurrentScalingSucceeds,
				"PreservedCountsAreJudged":       h.preservedCountsAreJudged,
				"PreservedResourcesAreJudged":    h.preservedResourcesAreJudged,
				"ChildrenAreJudged":              h.childrenAreJudged,
				"RulesSeeTheStoredRegion":        h.rulesSeeTheStoredRegion,
				"NoRouteTakesAStowaway":          h.noRouteTakesAStowaway,
				"StrangersHearOnlyNomadsRefusal": h.strangersHearOnlyNomadsRefusal,
				"TokensNeedNotRead":              h.tokensNeedNotRead,
				"WhatNobodyMayReadIsRefused":     h.whatNobodyMayReadIsRefused,
				"RevertTakesNomadsRights":        h.revertTakesNomadsRights,
				"ARevertedChildKeepsItsParent":   h.aRevertedChildKeepsItsParent,
				"WarnOnlyStopsNothing":           h.warnOnlyStopsNothing,
				"ADeprecationIsToldOnce":         h.aDeprecationIsToldOnce,
			} {
				t.Run(name, test)
			}
			if version == harness.NomadVersion {
				t.Run("NomadPauses", h.nomadPauses)
			}
		})
	}
}

func (h *house) start(t *testing.T, rules string, flags ...string) door {
	own := harness.Endpoint{Token: h.token(t, `node { policy = "read" }`+"\n"+rules)}
	server := harness.StartServer(t, own.Env(), append(flags, "-nomad", h.cluster.URL, "-config", harness.WriteFile(t, "tacit.hcl", housePolicy))...)
	return door{harness.Endpoint{URL: server.URL, Token: h.cluster.Token}}
}

func (h *house) token(t *testing.T, rules string) string {
	return h.cluster.NewToken(t, rand.Text(), rules).SecretID
}

// with returns the gateway's door for a token with these capabilities in a namespace.
func (h *house) with(t *testing.T, namespace string, capabilities ...string) door {
	rules := fmt.Sprintf("namespace %q { capabilities = %s }", namespace, encode(t, capabilities))
	return door{harness.Endpoint{URL: h.gateway.URL, Token: h.token(t, rules)}}
}

// refuses makes a request that must fail with a status, and returns the reply.
func (d door) refuses(t *testing.T, want int, path, body string, parts ...string) string {
	t.Helper()
	status, reply := d.call(t, http.MethodPut, path, body)
	equal(t, path+": "+reply, status, want)
	contains(t, reply, parts...)
	return reply
}

func batch(id, job, group string) jobspec {
	return jobspec{ID: id, Job: "type = \"batch\"\n" + job, Group: group}
}

func scaleTo(count int) string { return fmt.Sprintf(`{"Count": %d, "Target": {"Group": "g"}}`, count) }

// keepingCounts is the request of "job run -preserve-counts".
func keepingCounts(t *testing.T, j jobspec) string {
	return encode(t, map[string]any{"Job": j.parse(t), "PreserveCounts": true})
}

func (h *house) count(t *testing.T, id string) int64 {
	return h.direct.job(t, id).Get("TaskGroups.0.Count").Int()
}

const dispatchable = "parameterized {\nmeta_optional = [\"owner\"]\n}\nmeta {\nowner = \"ann\"\n}"

func (h *house) scalingUpIsJudged(t *testing.T) {
	for _, id := range []string{"grows", "grows/summary"} {
		h.gateway.run(t, batch(id, "", ""))
		path := jobPath(id) + "/scale"
		h.gateway.refuses(t, http.StatusBadRequest, path, scaleTo(50), "At most five.")
		h.gateway.refuses(t, http.StatusBadRequest, path, `{"Count": 1, "count": 50, "target": {"Group": "g"}}`, "At most five.")
		h.gateway.put(t, path, scaleTo(5))
		equal(t, "counts", h.direct.get(t, jobPath(id)+"/versions").Get("Versions.#.TaskGroups.0.Count").Raw, "[5,1]")
	}
	h.direct.run(t, batch("urgent", "priority = 90", ""))
	for _, path := range []string{"/v1/job/grows/scale", "/v1/job/urgent/scale/", "/v1/job/grows/../urgent/scale"} {
		h.gateway.refuses(t, http.StatusBadRequest, path, `{"JobID": "urgent", "Count": 2, "Target": {"Job": "urgent", "Group": "g"}}`)
	}
	h.gateway.refuses(t, http.StatusNotFound, "/v1/job/nothing/scale", scaleTo(2), "not found")

	h.direct.run(t, jobspec{ID: "bare", Job: `type = "batch"`, Config: gated})
	reply := h.gateway.put(t, "/v1/job/bare/scale", scaleTo(2))
	contains(t, reply.Get("Warnings").Str, "stored without "+workDir)
	equal(t, "in force", reply.Get("ImplicitConstraints").Raw, "[]")
}

func (h *house) scalingDownAndStoppingPass(t *testing.T) {
	h.direct.run(t, batch("shrinks", "priority = 90", "count = 50"))
	for _, count := range []int{50, 20, 0} {
		h.gateway.put(t, "/v1/job/shrinks/scale", scaleTo(count))
		equal(t, "count", h.count(t, "shrinks"), int64(count))
	}
	h.gateway.put(t, "/v1/job/shrinks/scale", `{"Target": {"Group": "g"}, "Message": "only an event"}`)
	h.gateway.refuses(t, http.StatusBadRequest, "/v1/job/shrinks/scale", scaleTo(1), "At most priority 60.")
	h.gateway.ok(t, http.MethodDelete, "/v1/job/shrinks", "")
}

func (h *house) concurrentScalingSucceeds(t *testing.T) {
	if h.version != harness.NomadVersion {
		t.Skip("an old server fails some of these by itself")
	}
	h.gateway.run(t, batch("busy", "", ""))
	var scaling sync.WaitGroup
	for count := range 4 {
		scaling.Go(func() { h.gateway.refuses(t, http.StatusOK, "/v1/job/busy/scale", scaleTo(2+count)) })
	}
	scaling.Wait()
}

func (h *house) preservedCountsAreJudged(t *testing.T) {
	h.direct.run(t, batch("kept", "", "count = 50"))
	h.gateway.refuses(t, http.StatusBadRequest, "/v1/jobs", keepingCounts(t, batch("kept", "", "count = 1")), "At most five.")

	h.direct.run(t, batch("kept", "", "count = 4"))
	h.gateway.put(t, "/v1/jobs", keepingCounts(t, batch("kept", "", "count = 50")))
	h.gateway.put(t, "/v1/jobs", keepingCounts(t, batch("kept", "", "count = 1\nscaling {\nmax = 2\n}")))
	equal(t, "count", h.count(t, "kept"), 4)

	h.gateway.refuses(t, http.StatusBadRequest, "/v1/jobs", keepingCounts(t, batch("fresh", "", "count = 50")), "At most five.")
	h.gateway.put(t, "/v1/jobs", keepingCounts(t, batch("fresh", "", "count = 2")))
}

func (h *house) preservedResourcesAreJudged(t *testing.T) {
	sized := func(memory int, preserve bool) string {
		job := batch("sized", "", "").parse(t)
		job.TaskGroups[0].Tasks[0].Resources.MemoryMB = &memory
		return encode(t, map[string]any{"Job": job, "PreserveResources": preserve})
	}
	h.direct.put(t, "/v1/jobs", sized(4096, false))
	h.gateway.refuses(t, http.StatusBadRequest, "/v1/jobs", sized(64, true), "At most 512 MB.")

	h.gateway.put(t, "/v1/jobs", sized(64, false))
	h.gateway.put(t, "/v1/jobs", sized(4096, true)) // which an old server would store
	equal(t, "memory", h.direct.job(t, "sized").Get("TaskGroups.0.Tasks.0.Resources.MemoryMB").Int(), 64)
}

func (h *house) childrenAreJudged(t *testing.T) {
	h.gateway.run(t, batch("task", dispatchable, ""))
	const path = "/v1/job/task/dispatch"
	h.gateway.refuses(t, http.StatusBadRequest, path, `{"Meta": {"owner": ""}}`, "Name an owner.")
	h.gateway.refuses(t, http.StatusBadRequest, path, `{"Meta": {"owner": "cards"}}`, "needs nomad-cards")
	if h.version == harness.NomadVersion {
		h.gateway.refuses(t, http.StatusBadRequest, path, `{"Priority": 100}`, "At most priority 60.")
	}
	equal(t, "children", h.direct.get(t, "/v1/jobs?prefix=task/").Raw, "[]")
	h.gateway.put(t, path, `{"IdPrefixTemplate": "a space, which Nomad allows in a child's id"}`)
	child := h.direct.job(t, h.gateway.put(t, path, `{"Meta": {"owner": "bob"}}`).Get("DispatchedJobID").Str)
	equal(t, "child", child.Get("[ParentID,Meta.owner]").Raw, `["task","bob"]`)
	child = h.direct.job(t, h.gateway.put(t, path+"/payload", "any text").Get("DispatchedJobID").Str)
	equal(t, "payload", child.Get("Payload").Str, "YW55IHRleHQ=")

	h.direct.put(t, "/v1/jobs?namespace=web", batch("task", "priority = 90\n"+dispatchable, "").request(t))
	h.gateway.refuses(t, http.StatusBadRequest, path, `{"Namespace": "web"}`, "At most priority 60.")
	h.gateway.refuses(t, http.StatusBadRequest, path+"/payload?namespace=web", "any text", "At most priority 60.")
	h.direct.run(t, batch("other-task", "priority = 90\n"+dispatchable, ""))
	h.gateway.refuses(t, http.StatusBadRequest, path, `{"JobID": "other-task"}`)
	lowered := http.StatusBadRequest // an old server would leave the child its parent's
	if h.version == harness.NomadVersion {
		lowered = http.StatusOK
	}
	h.gateway.refuses(t, lowered, path+"?namespace=web", `{"Priority": 10}`)

	h.direct.run(t, batch("nightly", "priority = 90\n"+yearly, ""))
	h.gateway.refuses(t, http.StatusBadRequest, "/v1/job/nightly/periodic/force", "", "At most priority 60.")
}

const yearly = "periodic {\ncron = \"@yearly\"\n}"

func (h *house) rulesSeeTheStoredRegion(t *testing.T) {
	for _, way := range []struct{ query, body, job string }{
		{}, {job: "global"}, {query: "eu", job: "other"}, {query: "global", job: "other"}, {body: "eu", job: "other"}, {body: "global", job: "other"},
	} {
		request := func(j jobspec) string {
			job := j.parse(t)
			job.Region = &way.job
			return encode(t, map[string]any{"Job": job, "Region": way.body})
		}
		path := "/v1/jobs?region=" + way.query
		h.gateway.refuses(t, http.StatusBadRequest, path, request(batch("placed", "meta {\nabroad = \"yes\"\n}", "")), "Not in eu.")
		reply := h.gateway.put(t, path, request(batch("placed", "", "")))
		equal(t, fmt.Sprint(way, " nodes consulted; ", reply), reply.Get("Feasibility.#").Int(), 1)
		equal(t, "region", h.direct.job(t, "placed").Get("Region").Str, "eu")
	}
}

func (h *house) noRouteTakesAStowaway(t *testing.T) {
	h.gateway.run(t, batch("x", dispatchable, ""))
	for ending := range strings.FieldsSeq(`action actions allocations deployment deployments dispatch dispatch/payload evaluate
		evaluations periodic/force plan revert scale services stable submission summary tag versions versions/v/tag novel`) {
		body := batch("x/"+ending, "priority = 90", "").request(t)
		for _, method := range []string{http.MethodPut, http.MethodPost} {
			h.gateway.call(t, method, "/v1/job/x/"+ending, body)
			h.gateway.call(t, method, "/v1/job/x%2F"+ending, strings.Replace(body, `"Job"`, `"jOB"`, 1)+" and more")
		}
	}
	equal(t, "stored", h.direct.get(t, "/v1/jobs?prefix=x/").Get("#(Priority==90)#.ID").Raw, "[]")

	h.gateway.put(t, "/v1/job/x/stable", `{"JobID": "x", "Stable": true}`)
	h.gateway.put(t, "/v1/jobs", batch("x/tag", "", "").request(t))
}

func (h *house) strangersHearOnlyNomadsRefusal(t *testing.T) {
	faulty := batch("secret", "priority = 90", "")
	h.direct.run(t, faulty)
	as := func(secret string) door { return door{harness.Endpoint{URL: h.gateway.URL, Token: secret}} }
	elsewhere := h.with(t, "web", "submit-job", "read-job", "dispatch-job")
	for _, stranger := range []door{as(""), as("forged"), as("11111111-1111-1111-1111-111111111111"), h.with(t, "default", "list-jobs"), elsewhere} {
		for path, body := range map[string]string{
			"/v1/jobs": faulty.request(t), "/v1/jobs?namespace=default": faulty.String(), "/v1/job/secret": faulty.String(),
			"/v1/job/secret/plan": faulty.request(t), "/v1/validate/job": faulty.request(t), "/v1/job/secret/scale": scaleTo(2),
			"/v1/job/secret/revert": `{"JobID": "secret"}`, "/v1/job/secret/dispatch": "{}", "/v1/job/secret/periodic/force": "",
		} {
			stranger.refuses(t, http.StatusForbidden, path, body, "Permission denied")
		}
	}
	as("").refuses(t, http.StatusForbidden, "/v1/jobs", "not even a job {")
	lacks(t, as("").refuses(t, http.StatusInternalServerError, "/v1/jobs?region=nowhere", faulty.String()), "At most")

	faulty.Job += "\nnamespace = \"web\""
	elsewhere.refuses(t, http.StatusBadRequest, "/v1/jobs", faulty.String(), "At most priority 60.")
	if h.version == harness.NomadVersion {
		h.with(t, "web", "plan-job").refuses(t, http.StatusForbidden, "/v1/jobs", faulty.String())
		h.with(t, "web", "register-job").refuses(t, http.StatusBadRequest, "/v1/jobs", faulty.String(), "At most priority 60.")
	}
	equal(t, "what the checks stored", h.direct.get(t, "/v1/jobs?namespace=*&prefix=tacit").Raw, "[]")
}

func (h *house) tokensNeedNotRead(t *testing.T) {
	scaler, dispatcher := h.with(t, "default", "scale-job"), h.with(t, "default", "dispatch-job")
	h.gateway.run(t, batch("blind", "", ""))
	scaler.put(t, "/v1/job/blind/scale", scaleTo(3))
	scaler.refuses(t, http.StatusBadRequest, "/v1/job/blind/scale", scaleTo(50), "At most five.")
	h.with(t, "default", "submit-job").put(t, "/v1/jobs", keepingCounts(t, batch("blind", "", "")))
	equal(t, "count", h.count(t, "blind"), 3)

	h.gateway.run(t, batch("blind-task", dispatchable, ""))
	dispatcher.put(t, "/v1/job/blind-task/dispatch", "{}")
	dispatcher.refuses(t, http.StatusBadRequest, "/v1/job/blind-task/dispatch", `{"Meta": {"owner": ""}}`, "Name an owner.")

	h.direct.run(t, jobspec{ID: "private", Job: `type = "batch"`, Config: "hunter2 = 1"})
	lacks(t, scaler.refuses(t, http.StatusBadRequest, "/v1/job/private/scale", scaleTo(2), "read-job"), "hunter2")
}

func (h *house) whatNobodyMayReadIsRefused(t *testing.T) {
	h.direct.run(t, batch("sealed", "", "count = 3"))
	autoscaler := h.with(t, "default", "scale-job", "read-job-scaling")
	autoscaler.URL = h.start(t, "").URL
	autoscaler.refuses(t, http.StatusForbidden, "/v1/job/sealed/scale", scaleTo(4), "give one of them read-job")
	autoscaler.put(t, "/v1/job/sealed/scale", scaleTo(2))
	equal(t, "count", h.count(t, "sealed"), 2)
}

func (h *house) revertTakesNomadsRights(t *testing.T) {
	if h.version != harness.NomadVersion {
		t.Skip("this server has no revert-job")
	}
	version := func(way door, j jobspec) { j.ID = "back"; way.run(t, j) }
	to := func(version int) string { return fmt.Sprintf(`{"JobID": "back", "JobVersion": %d}`, version) }
	version(h.direct, jobspec{Config: gated})
	version(h.direct, jobspec{Job: "priority = 90"})
	version(h.gateway, jobspec{Config: gated})
	version(h.gateway, jobspec{})

	reverter := h.with(t, "default", "read-job", "revert-job")
	reverter.refuses(t, http.StatusBadRequest, "/v1/job/back/revert", to(0), workDir, "submit-job")
	reverter.refuses(t, http.StatusBadRequest, "/v1/job/back/revert", to(1), "At most priority 60.")
	equal(t, "reply", strs(reverter.put(t, "/v1/job/back/revert", to(2)).Get("ImplicitConstraints.#.Name")), []string{workDir})
	equal(t, "stored", constraintsOf(h.direct.job(t, "back")), storedWorkDir)
	h.with(t, "default", "revert-job").put(t, "/v1/job/back/revert", to(3))
	h.with(t, "default", "register-job", "read-job").refuses(t, http.StatusForbidden, "/v1/job/back/revert", to(2))
}

func (h *house) aRevertedChildKeepsItsParent(t *testing.T) {
	h.gateway.run(t, batch("parent", yearly, ""))
	eval := h.gateway.put(t, "/v1/job/parent/periodic/force", "").Get("EvalID").Str
	child := h.direct.get(t, "/v1/evaluation/"+eval).Get("JobID").Str
	h.gateway.ok(t, http.MethodDelete, jobPath(child), "")
	h.gateway.put(t, jobPath(child)+"/revert", encode(t, nomad.JobRevertRequest{JobID: child}))
	equal(t, "child", h.direct.job(t, child).Get("[ParentID,Stop]").Raw, `["parent",false]`)
}

func (h *house) warnOnlyStopsNothing(t *testing.T) {
	gentle := h.start(t, "", "-warn-only")
	gentle.run(t, batch("gentle", dispatchable, ""))
	contains(t, gentle.put(t, "/v1/job/gentle/dispatch", `{"Meta": {"owner": ""}}`).Get("Warnings").Str, "Would be refused", "Name an owner.")
	gentle.run(t, batch("mild", "", ""))
	contains(t, gentle.put(t, "/v1/job/mild/scale", scaleTo(50)).Get("Warnings").Str, "Would be refused", "At most five.")
	contains(t, gentle.put(t, "/v1/jobs", keepingCounts(t, batch("mild", "", ""))).Get("Warnings").Str, "At most five.")

	unreadable := h.with(t, "default", "scale-job")
	unreadable.URL = gentle.URL
	unreadable.put(t, "/v1/job/mild/scale", scaleTo(60))
	equal(t, "count", h.count(t, "mild"), 60)
}

func (h *house) nomadPauses(t *testing.T) {
	developer := h.with(t, "default", "submit-job")
	developer.URL = h.start(t, "", "-nomad-timeout", "6s").URL
	developer.run(t, batch("before", "", ""))

	h.cluster.Server.Signal(syscall.SIGSTOP)
	defer h.cluster.Server.Signal(syscall.SIGCONT)
	developer.refuses(t, http.StatusGatewayTimeout, "/v1/jobs", batch("during", "", "").request(t), "6s", "-nomad-timeout")
	developer.refuses(t, http.StatusBadRequest, "/v1/jobs", batch("during", "priority = 90", "").request(t), "At most priority 60.")
}

func (h *house) aDeprecationIsToldOnce(t *testing.T) {
	old := batch("dated", "", "network {\nmbits = 10\n}")
	for _, path := range []string{"/v1/validate/job", "/v1/job/dated/plan", "/v1/jobs"} {
		warnings := h.gateway.put(t, path, old.request(t)).Get("Warnings").Str
		equal(t, warnings, strings.Count(strings.ToLower(warnings), "deprecated"), 1)
	}
	out := h.gateway.Nomad(t, "job", "validate", batch("dated", "priority = 90", "").file(t))
	contains(t, out.String(), "At most priority 60.")
	lacks(t, out.String(), "connection")
}
