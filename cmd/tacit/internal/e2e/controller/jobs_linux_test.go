//go:build e2e

package controller

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func service(name string, parts ...string) string {
	const quickly = "update { min_healthy_time = \"100ms\" }\n"
	return strings.Replace(batch(name, parts...), `type = "batch"`, quickly, 1)
}

func (w *world) version(job string) uint64 {
	w.Helper()
	stored, _, err := w.cluster.Client(w).Jobs().Info(job, nil)
	harness.Must(w, err)
	return *stored.Version
}

func (w *world) awaitDeployment(job string) {
	w.Helper()
	harness.AwaitText(w, func() string {
		d, _, _ := w.cluster.Client(w).Jobs().LatestDeployment(job, nil)
		return fmt.Sprint(d != nil && d.Status == "successful" && d.JobVersion == w.version(job))
	}, "true")
}

// intercept puts a proxy before Nomad, which calls a function once just before the
// next binding is stored.
func (w *world) intercept() *atomic.Pointer[func()] {
	nomad, err := url.Parse(w.cluster.URL)
	harness.Must(w, err)
	before, relay := new(atomic.Pointer[func()]), httputil.NewSingleHostReverseProxy(nomad)
	relay.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, _ error) { out.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); r.URL.Path == "/v1/jobs" && bytes.Contains(body, []byte("nomad-binding")) {
			if do := before.Swap(nil); do != nil {
				(*do)()
			}
		}
		relay.ServeHTTP(out, r)
	}))
	w.Cleanup(proxy.Close)
	w.upstream = proxy.URL
	return before
}

func TestBoundJobsOnNomad(t *testing.T) {
	w := onNomad(t)
	beforeBinding := w.intercept()
	w.serve(`change "site" {
  when = task.driver == "raw_exec"
  set  = { "task.env.SITE" = "eu" }
}`)
	w.addNodes(map[string]node{"a1": slot("a"), "a2": slot("a"), "a3": slot("a"), "b1": slot("b")})
	w.awaitLeader(w.server)
	run := func(name string, test func(*world)) {
		t.Run(name, func(t *testing.T) {
			w := w.within(t)
			defer w.clear()
			w.setOpen(true, "a1", "a2", "a3", "b1")
			test(w)
		})
	}
	pair := group("a", forever, small) + "\n" + group("b", forever, small)

	run("the job reads back as written, and is not run again", func(w *world) {
		source := batch("clean", `meta { tacit_parallel = "{}" }`, group("a", "echo $SITE >>"+w.path("site"), small), group("b", "true", small))
		w.write("clean.hcl", source)
		w.server.Nomad(w, "job", "run", w.path("clean.hcl"))
		w.awaitJob("clean", "a:complete@?? b:complete@??")
		version := w.version("clean")

		if got := w.server.Nomad(w, "job", "inspect", "-hcl", "clean").Stdout; strings.TrimSpace(got) != source {
			w.Errorf("the source is now:\n%s", got)
		}
		readBack := w.server.Nomad(w, "job", "inspect", "clean").Stdout
		shown := readBack + w.server.Nomad(w, "job", "history", "-p", "clean").Stdout
		for _, added := range []string{"nomad-", "tacit-", "TACIT_PARALLEL", "SITE\"", "node.unique"} {
			if strings.Contains(strings.ReplaceAll(shown, w.dir, ""), added) {
				w.Errorf("%s shows in:\n%s", added, shown)
			}
		}
		w.write("read.json", readBack)
		w.write("stored.json", w.cluster.Nomad(w, "job", "inspect", "clean").Stdout)
		for _, args := range [][]string{{"plan", w.path("clean.hcl")}, {"run", w.path("clean.hcl")}, {"run", "-json", w.path("read.json")}, {"run", "-json", w.path("stored.json")}} {
			if out := w.server.Nomad(w, append([]string{"job"}, args...)...); out.Code != 0 || w.version("clean") != version {
				w.Errorf("%s: exit %d, version %d after %d:\n%s", args, out.Code, w.version("clean"), version, out)
			}
		}
		if got := w.lines("site"); len(got) != 1 || got[0] != "eu" {
			w.Errorf("the task ran with %q, want once with the operator's change", got)
		}
	})

	run("a cluster that is placed in part goes back whole", func(w *world) {
		w.setOpen(false, "a3")
		beforeBinding.Store(new(func() { w.setOpen(false, "a2") }))
		w.submit(batch("torn", byHost, pair))
		w.awaitJob("torn", "?:*@a1")
		harness.AwaitText(w, func() string { return w.tacit("job", "status", "torn") }, "went back to wait", "can never fit")
		harness.AwaitText(w, w.metrics, "tacit_controller_withdrawals_total 1")
		w.setOpen(true, "a3")
		harness.AwaitText(w, func() string { return fmt.Sprint(strings.Count(w.history("torn"), ":running@a")) }, "2")
	})

	run("a service is updated, scaled and moved under its pin", func(w *world) {
		w.setOpen(false, "a3")
		w.submit(service("web", byHost, pair))
		w.awaitJob("web", "a:running@a? b:running@a?")
		w.awaitDeployment("web")
		before, version := w.history("web"), w.version("web")
		w.submit(service("web", byHost, pair, "priority = 60"))
		harness.AwaitText(w, func() string { return fmt.Sprint(w.version("web") - version) }, "2")
		w.awaitDeployment("web")
		w.awaitJob("web", before)
		if out := w.cluster.Tacit(w, "audit", "-config", w.path("tacit.hcl")); out.Code != 0 {
			w.Errorf("the audit finds fault:\n%s", out)
		}

		w.server.Nomad(w, "job", "scale", "-detach", "web", "b", "2")
		harness.AwaitText(w, func() string { return w.tacit("job", "status", "web") }, "the parallel cluster")
		w.setOpen(true, "a3")
		w.awaitJob("web", before+" b:running@a3")
		w.awaitDeployment("web")
		w.server.Nomad(w, "job", "scale", "-detach", "web", "b", "1")
		w.awaitJob("web", before+" b:stopped@a3")

		moving := w.allocations("web")[0]
		w.server.Nomad(w, "node", "drain", "-enable", "-force", "-yes", moving.NodeID)
		w.awaitJob("web", "a:stopped@a? a:running@a3 b:running@a? b:stopped@a3")
	})

	run("a service restarts whole", func(w *world) {
		w.submit(service("both", `parallel { on_failure = "restart" }`, group("a", forever, small),
			group("b", "sleep 1; "+w.failOnce("both")+" && "+forever, small, strings.Replace(retried, "attempts", "unlimited = false\ndelay_function = \"constant\"\nattempts", 1))))
		w.awaitJob("both", "a:stopped@?? a:running@?? b:failed@?? b:running@??")
	})

	run("only what was admitted is bound", func(w *world) {
		w.setOpen(false, "a2", "a3")
		w.submit(batch("altered", byHost, pair))
		w.submit(batch("outdated", byHost, pair, "priority = 90"))
		direct := w.cluster.Client(w).Jobs()
		job, _, err := direct.Info("altered", nil)
		harness.Must(w, err)
		job.TaskGroups[0].Tasks[0].Config["command"] = "/bin/bash"
		_, _, err = direct.Register(job, nil)
		harness.Must(w, err)
		w.reload("rule \"modest\" {\nwhen = job.priority > 60\ndeny = \"Be modest.\"\n}")
		w.awaitReason("outdated", "no longer admitted", "Be modest.")

		w.setOpen(true, "a2", "a3")
		w.submit(batch("admitted", byHost, pair))
		w.awaitJob("admitted", "a:running@a? b:running@a?")
		w.awaitReason("altered", "changed in Nomad after it was admitted")
	})

	run("a token that may not read nodes hears nothing of them", func(w *world) {
		w.submit(batch("quiet", byHost, group("a", forever, small, "count = 4")))
		reader := harness.Endpoint{URL: w.server.URL, Token: w.cluster.NewToken(w, "reader", `namespace "default" { policy = "read" }`).SecretID}
		harness.AwaitText(w, func() string { return reader.Tacit(w, "job", "status", "quiet").String() }, "no match", "a token that may read nodes")
		harness.AwaitText(w, func() string { return reader.Tacit(w, "pool", "status").String() }, "Permission denied")
	})

	run("without a controller, gated work waits and says so", func(w *world) {
		w.setOpen(false, "a2", "a3")
		w.submit(batch("orphan", byHost, pair))
		controller, plain := w.server, harness.StartServer(w, nil, "-nomad", w.cluster.URL)
		plain.Token = w.cluster.Token
		controller.Stop()
		w.use(plain)
		w.setOpen(true, "a2")
		w.awaitReason("orphan", "nomad-gate")
		w.refuses(batch("never", byHost, pair), "-controller")
		controller.Restart(w)
		w.awaitJob("orphan", "a:running@a? b:running@a?")
	})
}

func TestOlderServers(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.7.7", "1.9.7"} {
		t.Run(version, func(t *testing.T) {
			w := onRelease(t, version)
			w.serve("")
			w.addNodes(map[string]node{"a1": slot("a"), "a2": slot("a")})
			w.submit(batch("j", `parallel { on_failure = "restart" }`, group("a", forever, small), group("b", "sleep 1; false", small, retried)))
			w.awaitJob("j", "a:stopped@a? a:stopped@a? b:failed@a? b:failed@a?")

			const likeARoute = "team/services"
			w.submit(batch(likeARoute, byHost, group("a", "true", small), group("b", "true", small)))
			w.awaitJob(likeARoute, "a:complete@a? b:complete@a?")
		})
	}
	t.Run("1.6.3 has no locks", func(t *testing.T) {
		w := onRelease(t, "1.6.3")
		w.serve("")
		harness.AwaitText(w, w.server.Log, "locks need Nomad 1.7")
	})
}
