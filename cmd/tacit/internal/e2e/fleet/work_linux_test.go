//go:build e2e

package fleet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestDevServerRunsWorkAndShowsItsLogs(t *testing.T) {
	f := start(t, longLease, "-dev")
	f.submit(batch("hello", `meta { who = "world" }`, "network {\nport \"http\" {}\n}", task("t",
		`echo "$GREETING from ${NOMAD_JOB_NAME}[${NOMAD_ALLOC_INDEX}] on ${attr.kernel.name}"; echo port $NOMAD_PORT_http; echo oops >&2; `+until("go")+"; seq 3",
		`env { GREETING = "hello ${NOMAD_META_who}" }`)))
	f.awaitJob("hello", "running")
	id := f.allocations("hello")[0].ID[:8]

	follower := harness.Start(t, f.server.Env(), harness.TacitBinary(t), "alloc", "logs", "-f", id)
	harness.AwaitText(f, follower.Log, "hello world from hello[0] on linux\n")
	f.write("go", "")
	f.await("true", func() string { return fmt.Sprint(follower.Exited()) })
	if !regexp.MustCompile(`\nport \d{5}\n1\n2\n3\n$`).MatchString(follower.Log()) {
		t.Errorf("the follower printed %q", follower.Log())
	}
	f.awaitJob("hello", "complete")
	for args, want := range map[string]string{"-stderr " + id: "oops\n", "-tail -n 2 -job hello t": "2\n3\n", "-c 2 " + id: "3\n"} {
		if got := f.tacit(append([]string{"alloc", "logs"}, strings.Fields(args)...)...); got != want {
			t.Errorf("alloc logs %s printed %q, want %q", args, got, want)
		}
	}
	t.Run("Nomad's CLI", func(t *testing.T) {
		if got := f.server.Nomad(t, "alloc", "logs", "-stderr", id).String(); got != "oops\n" {
			t.Errorf("it printed %q", got)
		}
	})

	f.submit(batch("left", task("t", forever)))
	f.awaitJob("left", "running")
	if code := f.server.Stop(); code != 0 || len(f.processes("")) > 0 {
		t.Errorf("the server ended with code %d, leaving %v", code, f.processes(""))
	}
}

func TestLogsAreBounded(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	f.submit(batch("noisy", task("t", "head -c 5000000 /dev/zero; echo end; cd $NOMAD_ALLOC_DIR/logs; sleep 0.2; cat t.stdout.* | wc -c >&2",
		"logs {\nmax_files = 2\nmax_file_size = 1\n}")))
	f.awaitJob("noisy", "complete")
	var onDisk int
	_, err := fmt.Sscan(f.tacit("alloc", "logs", "-stderr", "-job", "noisy"), &onDisk)
	if logs := f.tacit("alloc", "logs", "-job", "noisy"); err != nil || onDisk > 2<<20 || !strings.HasSuffix(logs, "\x00end\n") {
		t.Errorf("the agent keeps %d bytes (%v), and the server %d that end in %q", onDisk, err, len(logs), logs[max(0, len(logs)-9):])
	}
}

func TestFailedWorkIsRestartedThenRescheduled(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	f.submit(`job "flaky" {
		type = "batch"
		group "g" {
			restart {
				attempts = 1
				delay    = "10ms"
			}
			reschedule {
				attempts = 1
				delay    = "5s"
			}
			` + task("t", "echo run >> $WORK/runs; exit 3") + `
		}
	}`)
	f.awaitJob("flaky", "failed failed")
	f.awaitFile("runs", "run run run run")
	harness.AwaitText(f, func() string { return f.tacit("alloc", "status", f.allocations("flaky")[1].ID) }, "Exit Code: 3", "Not Restarting")
}

func TestLifecycleHooksOrderTasks(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	note := func(word string) string { return "echo " + word + " >> $WORK/order" }
	hook := func(name string, sidecar bool) string {
		return fmt.Sprintf("lifecycle {\nhook = %q\nsidecar = %t\n}", name, sidecar)
	}
	f.submit(batch("ordered",
		task("cleanup", note("poststop"), hook("poststop", false)),
		task("main", note("main")+"; touch $WORK/main; "+until("poststart"), "leader = true"),
		task("follower", "trap '"+note("follower")+"; exit' TERM; touch $WORK/follower; "+until("never"), `kill_signal = "SIGTERM"`),
		task("after", until("main")+"; "+until("follower")+"; "+note("poststart")+"; touch $WORK/poststart", hook("poststart", false)),
		task("proxy", "trap '"+note("sidecar")+"; exit' INT; touch $WORK/proxy; "+until("never"), hook("prestart", true)),
		task("init", until("proxy")+"; "+note("prestart"), hook("prestart", false))))
	f.awaitJob("ordered", "complete")
	f.awaitFile("order", "prestart main poststart follower sidecar poststop")

	f.submit(batch("doomed", task("init", "exit 1", hook("prestart", false)), task("main", "echo main >> $WORK/doomed"),
		task("cleanup", "echo poststop >> $WORK/doomed", hook("poststop", false))))
	f.awaitJob("doomed", "failed")
	f.awaitFile("doomed", "poststop")
}

func TestTaskThatErrorsGivesItsPlaceBack(t *testing.T) {
	f := start(t, longLease+"placement {\nstrategy = [\"limit-active-tasks\"]\nmax_active_tasks = 1\n}")
	f.submit(batch("missing", "task \"t\" {\ndriver = \"raw_exec\"\nconfig { command = \"/no/such/program\" }\n}"))
	f.submit(batch("cancelled", task("t", forever)))
	f.submit(batch("last", task("t", "true")))
	f.agent("a")
	f.awaitJob("missing", "failed")
	harness.AwaitText(f, func() string { return f.tacit("alloc", "status", f.allocations("missing")[0].ID) }, "/no/such/program")
	f.awaitJob("cancelled", "running")
	f.awaitReason("last", "no room", "limit-active-tasks")
	f.stop("cancelled")
	f.awaitJob("last", "complete")
	f.submit(batch("again", task("t", "true")))
	f.awaitJob("again", "complete")
}

func TestWorkThatAnAgentCannotDoWaitsAndSaysWhy(t *testing.T) {
	f := start(t, longLease)
	f.agent("a")
	f.submit(batch("template", task("t", "true", "template {\ndata = \"x\"\ndestination = \"local/x\"\n}")))
	f.awaitReason("template", "no match", "renders a template")
	options := "task \"t\" {\ndriver = \"raw_exec\"\nlogs { disabled = true }\nconfig {\ncommand = \"touch\"\nargs = [\"here\"]\n%s\n}\n}"
	f.submit(batch("oom", fmt.Sprintf(options, "oom_score_adj = 5")))
	f.awaitReason("oom", "no match", "oom-score-adj")
	f.submit(batch("dir", fmt.Sprintf(options, fmt.Sprintf("work_dir = %q", f.dir))))
	f.awaitJob("dir", "complete")
	if out := harness.Run(t, nil, "test", "-e", f.path("here")); out.Code != 0 || len(f.allocations("template"))+len(f.allocations("oom")) > 0 {
		t.Error("work_dir was not honoured, or unsupported work was placed")
	}
}

func TestExecutableDriverDeclaresItsCapabilities(t *testing.T) {
	f := start(t, longLease+`rule "snapshots" {
		when = task.driver == "echo"
		require {
			capability = "echo.snapshots"
			version    = ">= 1.2"
		}
	}`)
	f.write("old-driver", "#!/bin/sh\necho '{\"Version\": \"1.1.0\"}'")
	f.agent("old", "-driver", "echo="+f.path("old-driver"))
	f.submit(batch("vm", "task \"t\" {\ndriver = \"echo\"\nconfig { image = \"on-${node.unique.name}\" }\n}"))
	f.awaitReason("vm", "no match", "nomad-snapshots")

	// This agent has not enabled raw_exec.
	harness.Start(t, f.env(), harness.TacitBinary(t), "agent", "-address", f.server.URL, "-name", "new", "-label", "age=new",
		"-driver", "echo="+harness.Path(t, "fixtures/fleet/echo-driver"))
	f.awaitJob("vm", "complete@new")
	var given struct{ Config, Env map[string]string }
	harness.Must(f, json.Unmarshal([]byte(f.tacit("alloc", "logs", "-job", "vm")), &given))
	if given.Config["image"] != "on-new" || given.Env["NOMAD_JOB_ID"] != "vm" {
		t.Errorf("the driver was given %+v", given)
	}
	f.submit(batch("raw", `runner { target_labels = { age = "new" } }`, task("t", "true")))
	f.awaitReason("raw", "no match", "raw_exec")
}

func TestWorkReturnsToTheNodeThatHoldsItsInputs(t *testing.T) {
	f := start(t, longLease)
	for _, name := range []string{"a", "b", "c"} {
		f.agent(name)
	}
	for i := range 4 {
		name := fmt.Sprint("build", i)
		f.submit(batch(name, `runner { inputs = ["git:app"] }`, task("t", "cd $TACIT_INPUT_git_app; echo x >> n; cp n $WORK/seen")))
		f.awaitJob(name, "complete")
	}
	f.awaitFile("seen", "x x x x")
}

func TestPinnedClusterLearnsItsPeers(t *testing.T) {
	f := start(t, longLease)
	f.agent("h1-tap", "-label", "host=h1", "-slots", "1", "-class", "tap")
	f.agent("h2-plain", "-label", "host=h2", "-slots", "1")
	f.submit(fixture(t, "pair.nomad.hcl"))
	f.awaitReason("pair", "host")
	f.awaitJob("pair", "")

	f.agent("h2-tap", "-label", "host=h2", "-slots", "1", "-class", "tap")
	f.awaitJob("pair", "complete complete")
	for _, alloc := range f.allocations("pair") {
		want := map[string]string{"server": "my client is on h2-plain\n", "client": "my server is on h2-tap\n"}[alloc.TaskGroup]
		if got := f.tacit("alloc", "logs", alloc.ID); got != want {
			t.Errorf("the %s printed %q, want %q", alloc.TaskGroup, got, want)
		}
	}
}

func token(name, secret, body string) string {
	return fmt.Sprintf("token %q {\nsha256 = %q\n%s\n}\n", name, api.HashSecret(secret), body)
}

func TestTokensStayWithTheirAgents(t *testing.T) {
	f := start(t, longLease+token("admin", "admin-secret", `role = "operator"`)+
		token("a", "tacit-node-secret", "role = \"node\"\nnode = \"a\"\nlabels = { env = \"test\" }")+
		"provider \"local\" {}\npool \"p\" {\nprovider = \"local\"\nmax = 1\n}\n", "-dev")
	f.as("admin-secret")
	env := append(f.env(), "TACIT_TOKEN=tacit-node-secret", "COPY=tacit-node-secret")
	args := []string{"agent", "-address", f.server.URL, "-node-id", "a", "-driver", "raw_exec", "-label"}
	for _, label := range []string{"env=prod", "tacit.pool=p"} {
		if out := harness.Run(t, env, harness.TacitBinary(t), append(args, label)...); out.Code != 1 || !strings.Contains(out.Stderr, "refused") {
			t.Errorf("an agent that claims %s ended with code %d: %s", label, out.Code, out)
		}
	}
	harness.Start(t, env, harness.TacitBinary(t), append(args, "env=test")...)
	for name, runner := range map[string]string{
		"static": `runner { target_labels = { env = "test" } }`,
		"pooled": `runner { pool = "p" }`,
		"dev":    "constraint {\nattribute = \"${node.unique.id}\"\nvalue = \"dev\"\n}",
	} {
		f.submit(batch(name, runner, task("t", "env; cat /proc/$PPID/environ")))
		f.awaitJob(name, "complete")
		logs := f.tacit("alloc", "logs", "-job", name)
		if !strings.Contains(logs, "NOMAD_JOB_ID="+name) || regexp.MustCompile(`tacit-node-secret|=tacit-[a-z2-7]{26}`).MatchString(logs) {
			t.Errorf("the environment of the %s task is missing, or holds a token", name)
		}
	}
}
