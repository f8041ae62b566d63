//go:build e2e

package policy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

var inWeb = &nomad.QueryOptions{Namespace: "web"}

func soon() string { return time.Now().AddDate(0, 0, 7).Format(time.DateOnly) }

func serveWebhook(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var question struct {
			Job     nomad.Job
			Context struct{ AccessorID string }
		}
		answer := map[string][]string{}
		if json.NewDecoder(r.Body).Decode(&question) != nil || question.Job.Meta["webhook"] == "deny" {
			answer["errors"] = []string{"The webhook refuses " + question.Context.AccessorID}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func run(t *testing.T, as harness.Endpoint, args ...string) harness.Output {
	return as.Nomad(t, append([]string{"job", "run", "-detach"}, args...)...)
}

func (w *world) references(t *testing.T) {
	const task = `env { MODE = "${NOMAD_META_mode}" }`
	want(t, run(t, w.ci, jobspec(t, "sly", `meta { mode = "debug" }`, "", task)), false, "Denied by rule (no-debug)")
	if d := w.logged(t, "sly"); d.Outcome != "refused" || d.Caller != "ci" || d.Namespace != "web" || d.RequestID == "" || !slices.Contains(d.Codes, "no-debug") {
		t.Errorf("logged %+v", d)
	}
	want(t, run(t, w.ci, jobspec(t, "sly", "", "", `env { MODE = "${meta.mode}" }`)), false, "task.env.MODE holds ${meta.mode}")
	want(t, run(t, w.ci, jobspec(t, "sly", `meta { mode = "live" }`, "count = 2", task)), true, "but for the rule's warn_only")

	reply, err := http.Get(w.gateway.URL + "/v1/tacit/metrics")
	harness.Must(t, err)
	defer reply.Body.Close()
	if metrics, _ := io.ReadAll(reply.Body); !strings.Contains(string(metrics), `tacit_refusals_total{code="no-debug"} 2`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
}

func (w *world) exemption(t *testing.T) {
	const waiting = `priority = 70;datacenters = ["none"]` // so that the audit meets it
	want(t, run(t, w.ci, jobspec(t, "blog", waiting, "", "")), false, "Too urgent")
	want(t, run(t, w.ci, jobspec(t, "shop-cart", waiting, "", "")), true, `the exemption "shop-migration"`)
	if d := w.logged(t, "shop-cart"); !slices.Equal(d.Exemptions, []string{"shop-migration"}) {
		t.Errorf("logged %+v", d)
	}
	admin := harness.Endpoint{URL: w.gateway.URL, Token: w.cluster.Token}
	for _, out := range []harness.Output{admin.Tacit(t, "audit"), w.cluster.Tacit(t, "audit", "-config", w.dir)} {
		if want(t, out, true, "shop-migration"); !strings.Contains(out.Stdout, "web/shop-cart") || strings.Contains(out.Stdout, "ops-only") {
			t.Errorf("the audit says:\n%s", out)
		}
	}
}

func (w *world) override(t *testing.T) {
	job := jobspec(t, "fire", "priority = 90", "", "")
	want(t, run(t, w.oncall, job), false, "Too urgent")
	want(t, run(t, w.ci, "-policy-override", job), false, "does not let this caller override")
	want(t, w.ci.Tacit(t, "job", "run", "-policy-override", job), false, "does not let this caller override")
	if d := w.logged(t, "fire"); d.Operation != pipeline.Register { // the refusal is not asked for again
		t.Errorf("logged %+v", d)
	}
	want(t, run(t, w.oncall, "-policy-override", jobspec(t, "fire", "", "", `env { MODE = "debug" }`)), false, "No override passes this")
	want(t, run(t, w.oncall, "-policy-override", job), true, "the caller's override")
	want(t, w.oncall.Tacit(t, "job", "run", "-detach", "-policy-override", job), true, "the caller's override")
	if d := w.logged(t, "fire"); d.Caller != "oncall" || d.Outcome != "warned" || !strings.Contains(d.Waived["urgent"], "override") {
		t.Errorf("logged %+v", d)
	}
}

func (w *world) hooks(t *testing.T) {
	token, _, err := w.ci.Client(t).ACLTokens().Self(nil)
	harness.Must(t, err)
	for hook, words := range map[string]string{"rego": "Rego refuses ci.", "webhook": "refuses " + token.AccessorID, "command": "The command refuses."} {
		want(t, run(t, w.ci, jobspec(t, "asked", `meta { `+hook+` = "deny" }`, "", "")), false, words)
	}
	for range 2 {
		want(t, run(t, w.ci, jobspec(t, "patched", `meta { rego = "patch" }`, "", "")), true, "")
	}
	stored, _, err := w.cluster.Client(t).Jobs().Info("patched", inWeb)
	harness.Must(t, err)
	read, _, err := w.ci.Client(t).Jobs().Info("patched", inWeb)
	harness.Must(t, err)
	if stored.Meta["checked"] != "by-rego" || read.Meta["checked"] != "" || *stored.Version != 0 || !slices.Equal(w.logged(t, "patched").Changes, []string{"rego"}) {
		t.Errorf("Nomad has %v at version %d, and the author reads %v", stored.Meta, *stored.Version, read.Meta)
	}
}

func (w *world) images(t *testing.T) {
	w.tool(t, "tar", "-cf", "layer.tar", "nomad.rego")
	w.tool(t, "cosign", "generate-key-pair")
	app := w.registry + "/app"
	w.tool(t, "crane", "append", "-f", "layer.tar", "-t", app+":unsigned")
	for tag, architecture := range map[string]string{"native": runtime.GOARCH, "foreign": "s390x"} {
		exact := w.tool(t, "crane", "mutate", app+":unsigned", "--set-platform", "linux/"+architecture, "-t", app+":"+tag)
		w.tool(t, "cosign", "sign", "--yes", "--key", "cosign.key", "--use-signing-config=false", "--new-bundle-format=false", "--tlog-upload=false", exact)
	}
	job := func(tag string) string {
		return jobspec(t, tag, "", "", fmt.Sprintf(`driver = "docker";config { image = "%s:%s" }`, app, tag))
	}
	want(t, run(t, w.ci, job("absent")), false, "Image does not exist")
	want(t, run(t, w.ci, job("unsigned")), false, "no signatures found")
	want(t, run(t, w.ci, job("foreign")), true, "nomad-image-platform excludes 1 of 1")
	want(t, run(t, w.ci, job("native")), true, "")

	direct := w.cluster.Client(t).Jobs()
	harness.Eventually(t, func() error {
		allocs, _, err := direct.Allocations("native", false, inWeb)
		if err == nil && (len(allocs) != 1 || allocs[0].ClientStatus != nomad.AllocClientStatusComplete) {
			err = fmt.Errorf("its allocations are %+v", allocs)
		}
		return err
	})
	if allocs, _, err := direct.Allocations("foreign", false, inWeb); err != nil || len(allocs) > 0 {
		t.Errorf("the foreign image was placed: %v", err)
	}
	for jobs, image := range map[*nomad.Jobs]string{direct: app + ":native@" + w.tool(t, "crane", "digest", app+":native"), w.ci.Client(t).Jobs(): app + ":native"} {
		read, _, err := jobs.Info("native", inWeb)
		if harness.Must(t, err); read.TaskGroups[0].Tasks[0].Config["image"] != image {
			t.Errorf("want %s, got %v", image, read.TaskGroups[0].Tasks[0].Config)
		}
	}
}

// The embedded server is tried too, with the same policy and the cluster's nodes.
func (w *world) pins(t *testing.T) {
	w.tool(t, "crane", "tag", w.registry+"/app:native", "latest")
	job := jobspec(t, "newest", `datacenters = ["none"]`, "", fmt.Sprintf(`driver = "docker";config { image = "%s/app:latest" }`, w.registry))
	embedded := harness.StartServer(t, w.env, "-config", w.dir).Endpoint
	for _, server := range []harness.Endpoint{w.ci, embedded} {
		want(t, server.Tacit(t, "job", "run", job), false, "Pin a tag.")
	}
	want(t, run(t, w.oncall, "-policy-override", job), true, "the caller's override")
	want(t, w.ci.Nomad(t, "job", "scale", "-namespace", "web", "-detach", "newest", "2"), false, "Pin a tag.")
	admin := harness.Endpoint{URL: w.gateway.URL, Token: w.cluster.Token}
	for _, out := range []harness.Output{admin.Tacit(t, "audit"), w.cluster.Tacit(t, "audit", "-config", w.dir)} {
		if !strings.Contains(out.Stdout, "no-latest") {
			t.Errorf("the audit says:\n%s", out)
		}
	}
}

func (w *world) status(t *testing.T) {
	admin := harness.Endpoint{URL: w.gateway.URL, Token: w.cluster.Token}
	secret := harness.WriteFile(t, "secret.nomad.hcl", "job \"secret\" {\nnamespace = \"ops\"\nmeta { rego = \"deny\" }\ntask \"t\" { driver = \"none\" }\n}")
	want(t, run(t, admin, secret), false, "Rego refuses")
	for endpoint, exemptions := range map[harness.Endpoint]int{admin: 2, w.ci: 1, {URL: w.gateway.URL}: 0} {
		var status api.PolicyStatus
		_, err := endpoint.Client(t).Raw().Query("/v1/tacit/policy", &status, nil)
		seesOps := slices.ContainsFunc(status.Refusals, func(d pipeline.Decision) bool { return d.Job == "secret" })
		if len(status.Exemptions) != exemptions || seesOps != (endpoint == admin) || (len(status.Refusals) > 0) != (endpoint.Token != "") {
			t.Errorf("want %d exemptions, got %+v: %v", exemptions, status, err)
		}
	}
}

// With OPA down and the log rotated, the operator goes back to a version that a rule denies.
func (w *world) incident(t *testing.T) {
	const waiting = `datacenters = ["none"]`
	want(t, run(t, w.cluster.Endpoint, jobspec(t, "old", waiting, "count = 3", `env { MODE = "debug" }`)), true, "")
	want(t, run(t, w.ci, jobspec(t, "old", waiting, "count = 3", "")), true, "")
	w.opa.Kill()
	log := filepath.Join(w.dir, "decisions.jsonl")
	harness.Must(t, os.Rename(log, log+".1"))

	want(t, run(t, w.ci, jobspec(t, "new", "", "", "")), false, "Hook rego failed")
	want(t, w.ci.Nomad(t, "job", "inspect", "-namespace", "web", "old"), true, `"old"`)
	want(t, w.ci.Nomad(t, "job", "scale", "-namespace", "web", "-detach", "old", "4"), false, "Hook rego failed")
	want(t, w.ci.Nomad(t, "job", "scale", "-namespace", "web", "-detach", "old", "1"), true, "")
	if d := w.logged(t, "old"); d.Operation != pipeline.Scale || d.Outcome != "admitted" || d.Caller != "ci" || d.Namespace != "web" {
		t.Errorf("logged %+v", d)
	}
	want(t, w.ci.Nomad(t, "job", "revert", "-namespace", "web", "-detach", "old", "0"), false, "Denied by rule (no-debug)")
	want(t, w.oncall.Nomad(t, "job", "revert", "-namespace", "web", "-detach", "old", "0"), true, "")
	if d := w.logged(t, "old"); d.Operation != pipeline.Revert || d.Waived["no-debug"] == "" || d.Waived["hook-failed"] == "" {
		t.Errorf("logged %+v", d)
	}
}
