//go:build e2e

package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func parsed(t *testing.T, job jobspec) gjson.Result { return gjson.Parse(encode(t, job.parse(t))) }

func (w *world) directEditsStayVisible(t *testing.T) {
	job := jobspec{ID: "edited", Config: gated, Group: `service { name = "s" }`}
	w.gateway.run(t, job)
	text, _ := sjson.SetRaw(w.direct.job(t, job.ID).Raw, "TaskGroups.0.Tasks.0.Constraints.-1", `{"LTarget": "${meta.a}", "Operand": "=", "RTarget": "1"}`)
	text, _ = sjson.SetRaw(text, "TaskGroups.0.Constraints.-1", `{"LTarget": "${attr.consul.version}", "Operand": "semver", "RTarget": "< 9"}`)
	w.direct.put(t, "/v1/jobs", `{"Job": `+text+"}")

	// Nomad would not add its own again beside the new one, so that one shows too.
	want := []string{"g: ${attr.consul.version} semver >= 1.8.0", "g: ${attr.consul.version} semver < 9", "t: ${meta.a} = 1"}
	read := w.gateway.job(t, job.ID)
	equal(t, "read", constraintsOf(read), want)
	w.gateway.put(t, "/v1/jobs", `{"Job": `+read.Raw+"}")
	equal(t, "read after a write", constraintsOf(w.gateway.job(t, job.ID)), want)

	w.gateway.run(t, job)
	text, _ = sjson.Set(w.direct.job(t, job.ID).Raw, "TaskGroups.0.Tasks.0.Constraints.1.RTarget", ">= 1.0.0")
	w.direct.put(t, "/v1/jobs", `{"Job": `+text+"}")
	equal(t, "read after an edit to an implicit constraint", constraintsOf(w.gateway.job(t, job.ID)),
		[]string{"t: " + workDir, "t: ${attr.nomad.version} semver >= 1.0.0"})
}

func (w *world) labels(t *testing.T) {
	job := jobspec{ID: "labelled", Command: "true", Job: "constraint \"preprod\" {\nattribute = \"${meta.stage}\"\nvalue = \"preprod\"\n}"}
	eval := w.gateway.evaluated(t, w.gateway.run(t, job))
	contains(t, eval.Get("FailedTGAllocs.g.ConstraintFiltered").Raw, "preprod (${meta.stage} = preprod)")

	w.gateway.stock(t, "job", "stop", "-detach", job.ID)
	typed, _, err := w.gateway.Client(t).Jobs().Info(job.ID, nil) // which has no place for a label
	harness.Must(t, err)
	typed.Stop = new(false)
	w.gateway.put(t, "/v1/jobs", encode(t, map[string]any{"Job": typed}))

	equal(t, "stored", constraintsOf(w.direct.job(t, job.ID)), []string{"job: tacit-label:preprod", "job: ${meta.stage} = preprod"})
	equal(t, "labels", strs(w.gateway.job(t, job.ID).Get("Constraints.#.Name")), []string{"preprod"})

	job.Job = strings.Replace(job.Job, `"preprod" {`, `"staging" {`, 1)
	plan := w.gateway.Tacit(t, "job", "plan", job.file(t)).String()
	contains(t, plan, `"preprod"`, `"staging"`)
	lacks(t, plan, "tacit-label")
}

// changesOf lists the constraints that a diff adds and deletes.
func changesOf(diff gjson.Result) (all []string) {
	for _, object := range diff.Get(`Objects.#(Name=="Constraint")#`).Array() {
		left := object.Get(`Fields.#(Name=="LTarget")`)
		all = append(all, object.Get("Type").Str+" "+left.Get("Old").Str+left.Get("New").Str)
	}
	for _, child := range append(diff.Get("TaskGroups").Array(), diff.Get("Tasks").Array()...) {
		all = append(all, changesOf(child)...)
	}
	return all
}

func (w *world) diffs(t *testing.T) {
	steps := []struct {
		job  jobspec
		want []string
	}{
		{jobspec{Config: gated, Group: nomadService, Task: constraint("${meta.a}", "=", "1")}, []string{"Added ${meta.a}"}},
		{jobspec{Config: "oom_score_adj = 1", Task: constraint("${meta.b}", "=", "1")}, []string{"Added ${meta.b}", "Deleted ${meta.a}"}},
		{jobspec{Config: "oom_score_adj = 1", Task: constraint("${attr.nomad.version}", "semver", ">= 1.8.1")}, []string{"Added ${attr.nomad.version}", "Deleted ${meta.b}"}},
		{jobspec{Config: "oom_score_adj = 1"}, []string{"Deleted ${attr.nomad.version}"}},
	}
	for i, step := range steps {
		step.job.ID = "diffs"
		equal(t, fmt.Sprint("plan ", i), changesOf(w.gateway.put(t, "/v1/job/diffs/plan", step.job.request(t)).Get("Diff")), step.want)
		w.gateway.run(t, step.job)
		if i > 0 {
			equal(t, fmt.Sprint("history ", i), changesOf(w.gateway.get(t, "/v1/job/diffs/versions?diffs=true&pretty").Get("Diffs.0")), step.want)
		}
	}
	equal(t, "history against version 0", changesOf(w.gateway.get(t, "/v1/job/diffs/versions?diffs=true&diff_version=0").Get("Diffs.0")), []string{"Deleted ${meta.a}"})
	history := w.gateway.stock(t, "job", "history", "-p", "-full", "diffs")
	contains(t, history, "oom_score_adj", "${meta.b}")
	lacks(t, history, "nomad-raw-exec", "v1:", "service_discovery")

	older := jobspec{ID: "predates", Config: gated}
	w.direct.run(t, older)
	plan := w.gateway.put(t, "/v1/job/predates/plan", older.request(t))
	equal(t, "types", strs(plan.Get("Diff.[Type,TaskGroups.0.Type,TaskGroups.0.Tasks.0.Type]")), []string{"None", "None", "None"})
	contains(t, plan.Get("Warnings").Str, "Only what admission adds changes", workDir)
}

func (w *world) events(t *testing.T) {
	job := jobspec{ID: "evented", Config: gated, Command: "true", Job: constraint("${node.unique.name}", "=", node16)}
	index := w.gateway.run(t, job).Get("JobModifyIndex").Raw
	resp, err := w.gateway.open(t, http.MethodGet, "/v1/event/stream?topic=Job:evented&topic=Evaluation:evented&index="+index, "")
	harness.Must(t, err)
	defer resp.Body.Close()
	job.Task = `env { SECOND = true }`
	w.gateway.run(t, job)

	var sawJob, sawName bool
	for lines := bufio.NewReader(resp.Body); !sawJob || !sawName; {
		line, err := lines.ReadString('\n')
		harness.Must(t, err)
		for _, payload := range gjson.Get(line, "Events.#.Payload").Array() {
			if payload.Get("Job").Exists() {
				equal(t, "constraints in an event", constraintsOf(payload.Get("Job")), constraintsOf(parsed(t, job)))
			}
			sawJob = sawJob || payload.Get("Job.Version").Int() == 1
			sawName = sawName || strings.Contains(payload.Get("Evaluation.FailedTGAllocs").Raw, workDir)
		}
	}
	contains(t, w.gateway.get(t, "/v1/job/evented/evaluations").Raw, workDir)
	contains(t, w.gateway.get(t, "/v1/evaluations?job=evented").Raw, workDir)
	contains(t, w.gateway.put(t, "/v1/job/evented/plan", job.request(t)).Get("FailedTGAllocs").Raw, workDir)
}

func (w *world) namesAndStreams(t *testing.T) {
	job := jobspec{
		ID: "named", Config: gated, Task: `kill_signal = "SIGTERM"`, Command: "echo started in $PWD; exec sleep 600",
		Job: constraint("${node.unique.name}", "=", node111), // an unprivileged 1.9.7 client cannot exec
	}
	evalID := w.gateway.run(t, job).Get("EvalID").Str
	w.direct.await(t, job.ID, 1, "running")
	stub := w.gateway.get(t, "/v1/job/named/allocations").Get("0")
	allocID := stub.Get("ID").Str

	onNode := w.gateway.get(t, "/v1/node/"+stub.Get("NodeID").Str+"/allocations").Get(`#(ID=="` + allocID + `")`)
	for _, alloc := range []gjson.Result{w.gateway.get(t, "/v1/allocation/"+allocID), onNode} {
		equal(t, "the allocation's job", constraintsOf(alloc.Get("Job")), constraintsOf(parsed(t, job)))
		equal(t, "its implicit constraints", strs(alloc.Get("ImplicitConstraints.#.Name")), []string{workDir, "nomad-os-signals"})
		contains(t, alloc.Get("ImplicitConstraints.0.Reason").Str, "work_dir")
	}
	for _, args := range [][]string{{"alloc", "status", "-verbose", allocID}, {"eval", "status", "-verbose", evalID}} {
		contains(t, w.gateway.stock(t, args...), workDir, "nomad-os-signals")
		contains(t, w.gateway.Tacit(t, args...).Stdout, workDir, "nomad-os-signals")
	}
	contains(t, w.gateway.stock(t, "job", "status", job.ID), "running")
	contains(t, w.gateway.stock(t, "alloc", "exec", "-i=false", "-t=false", allocID, "/bin/echo", "over a websocket"), "over a websocket")

	resp, err := w.gateway.open(t, http.MethodGet, "/v1/client/fs/logs/"+allocID+"?task=t&type=stdout&follow=true&plain=true", "")
	harness.Must(t, err)
	defer resp.Body.Close()
	line, err := bufio.NewReader(resp.Body).ReadString('\n') // while the stream stays open
	harness.Must(t, err)
	equal(t, "log", line, "started in /tmp\n")

	_, page := w.direct.call(t, http.MethodGet, "/ui/jobs", "")
	status, relayed := w.gateway.call(t, http.MethodGet, "/ui/jobs", "")
	equal(t, "the web UI", []any{status, relayed}, []any{http.StatusOK, page})

	job.Config = ""
	w.gateway.run(t, job)
	contains(t, w.gateway.get(t, "/v1/evaluation/"+evalID).Get("ImplicitConstraints").Raw, workDir) // as at the time
}

func (w *world) blockingQuery(t *testing.T) {
	job := jobspec{ID: "blocking", Job: "type = \"batch\"\nparameterized {}"}
	index := w.gateway.run(t, job).Get("JobModifyIndex").Raw
	woken := make(chan string, 1)
	go func() {
		resp, err := w.gateway.open(t, http.MethodGet, "/v1/job/blocking?wait=2m&index="+index, "")
		if err != nil {
			woken <- err.Error()
			return
		}
		defer resp.Body.Close()
		text, _ := io.ReadAll(resp.Body)
		woken <- resp.Header.Get("X-Nomad-Index") + " " + string(text)
	}()
	job.Config = gated
	next := w.gateway.run(t, job).Get("JobModifyIndex").Raw

	gotIndex, text, _ := strings.Cut(<-woken, " ")
	equal(t, "index", gotIndex, next)
	contains(t, text, "work_dir")
	lacks(t, text, workDir)
}
