//go:build e2e

// Package policy_test runs an operator's whole policy through a gateway, on a real
// Nomad with ACLs, with a real OPA, registry and cosign. It needs TACIT_TEST_NOMAD,
// and TACIT_TEST_POLICY_TOOLS: a list of folders, like PATH, with opa, crane and cosign.
package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const policy = `
rule "urgent" {
  when        = job.priority > 60
  deny        = "Too urgent."
  overridable = true
}
rule "no-debug" {
  when = task.env.MODE == "debug"
  deny = "Not here."
}
rule "no-latest" {
  when        = task.driver == "docker" && endswith(task.config.image, ":latest")
  deny        = "Pin a tag."
  overridable = true
}
rule "few" {
  when      = group.count > 1
  deny      = "Too many."
  warn_only = true
}
exemption "shop-migration" {
  rules      = ["urgent"]
  namespaces = ["web"]
  jobs       = ["shop-*"]
  expires    = "$SOON"
  reason     = "The move."
}
exemption "ops-only" {
  rules      = ["urgent"]
  namespaces = ["ops"]
  expires    = "2999-01-01"
  reason     = "Not for web to see."
}
override { callers = ["oncall"] }
decision_log { path = "decisions.jsonl" }

hook "rego" { opa = "http://$OPA/v1/data/nomad" }
hook "webhook" { url = "$WEBHOOK" }
hook "command" { command = ["sh", "command.sh"] }
images {
  registries = ["$REGISTRY"]
  pin_digest = true
  timeout    = "2m"
  verify     = ["cosign", "verify", "--key", "cosign.pub", "--insecure-ignore-tlog", "--new-bundle-format=false"]
}
`

const rego = `package nomad

errors contains msg if {
	input.job.Meta.rego == "deny"
	msg := sprintf("Rego refuses %s.", [input.context.tokenInfo.Name])
}

patch contains {"op": "add", "path": "/Meta/checked", "value": "by-rego"} if input.job.Meta.rego == "patch"
`

// world is the cluster, the gateway and the systems that it asks.
type world struct {
	dir      string   // of the policy
	env      []string // for the tools
	cluster  *harness.Cluster
	gateway  *harness.Server
	opa      *harness.Process
	registry string

	ci, oncall harness.Endpoint // the gateway, with a token for the namespace web
}

func TestPolicy(t *testing.T) {
	tools := os.Getenv("TACIT_TEST_POLICY_TOOLS")
	if tools == "" {
		t.Skip("TACIT_TEST_POLICY_TOOLS is not set")
	}
	t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	w := start(t)
	t.Run("ReferencesDoNotEscapeARule", w.references)
	t.Run("Exemption", w.exemption)
	t.Run("Override", w.override)
	t.Run("Hooks", w.hooks)
	t.Run("Images", w.images)
	t.Run("APinHidesNoTag", w.pins)
	t.Run("WhatCallersMayRead", w.status)
	t.Run("AnIncident", w.incident) // last, since it stops OPA
}

func start(t *testing.T) *world {
	w := &world{dir: t.TempDir(), cluster: harness.StartCluster(t, harness.ClusterOptions{ACL: true, Docker: true, Clients: []string{harness.NomadVersion}})}
	// The tools go straight to loopback. For any other host they would need the proxy, which is not there.
	noWayOut := fmt.Sprintf("http://127.0.0.1:%d", harness.FreePort(t))
	w.env = []string{
		"HOME=" + w.dir, "DOCKER_CONFIG=" + w.dir, "COSIGN_PASSWORD=", "HTTP_PROXY=" + noWayOut, "HTTPS_PROXY=" + noWayOut, "NO_PROXY=127.0.0.1",
	}
	opa := fmt.Sprintf("127.0.0.1:%d", harness.FreePort(t))
	w.registry = fmt.Sprintf("127.0.0.1:%d", harness.FreePort(t))
	w.opa = harness.Start(t, w.env, "opa", "run", "--server", "--skip-version-check", "--addr", opa, w.write(t, "nomad.rego", rego))
	harness.Start(t, w.env, "crane", "registry", "serve", "--address", w.registry)
	for _, url := range []string{"http://" + opa + "/health", "http://" + w.registry + "/v2/"} {
		harness.Eventually(t, func() error {
			reply, err := http.Get(url)
			if err == nil {
				reply.Body.Close()
			}
			return err
		})
	}
	w.write(t, "command.sh", `if grep -q '"command":"deny"'; then echo '{"errors": ["The command refuses."]}'; else echo '{}'; fi`)
	w.write(t, "policy.hcl", strings.NewReplacer("$OPA", opa, "$REGISTRY", w.registry, "$WEBHOOK", serveWebhook(t), "$SOON", soon()).Replace(policy))

	w.gateway = harness.StartServer(t, append(w.cluster.Env(), w.env...), "-nomad", w.cluster.URL, "-config", w.dir)
	admin := w.cluster.Client(t)
	_, err := admin.ACLPolicies().Upsert(&nomad.ACLPolicy{
		Name: "web", Rules: "namespace \"web\" {\npolicy = \"write\"\ncapabilities = [\"sentinel-override\"]\n}\nnode { policy = \"read\" }",
	}, nil)
	harness.Must(t, err)
	for name, endpoint := range map[string]*harness.Endpoint{"ci": &w.ci, "oncall": &w.oncall} {
		token, _, err := admin.ACLTokens().Create(&nomad.ACLToken{Name: name, Type: "client", Policies: []string{"web"}}, nil)
		harness.Must(t, err)
		*endpoint = harness.Endpoint{URL: w.gateway.URL, Token: token.SecretID}
	}
	for _, name := range []string{"web", "ops"} {
		_, err = admin.Namespaces().Register(&nomad.Namespace{Name: name}, nil)
		harness.Must(t, err)
	}
	return w
}

func (w *world) write(t *testing.T, name, text string) string {
	path := filepath.Join(w.dir, name)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// tool runs a program in the policy's folder, and returns what it prints.
func (w *world) tool(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := harness.Command(t.Context(), w.env, program, args...)
	cmd.Dir = w.dir
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s: %s", cmd, failure.Stderr)
	}
	harness.Must(t, err)
	return strings.TrimSpace(string(out))
}

// jobspec writes a batch job of the namespace web. A semicolon ends a line.
func jobspec(t *testing.T, id, inJob, inGroup, inTask string) string {
	if !strings.Contains(inTask, "driver") {
		inTask += `;driver = "raw_exec";config { command = "/bin/true" }`
	}
	text := fmt.Sprintf(`job %q {;namespace = "web";type = "batch";%s;group "g" {;%s;task "t" {;%s;};};};`, id, inJob, inGroup, inTask)
	return harness.WriteFile(t, id+".nomad.hcl", strings.ReplaceAll(text, ";", "\n"))
}

// want checks a command's success, and that it prints some words.
func want(t *testing.T, out harness.Output, succeeds bool, words string) {
	t.Helper()
	if (out.Code == 0) != succeeds || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), words) {
		t.Fatalf("want success %t and %q, got exit %d:\n%s", succeeds, words, out.Code, out)
	}
}

// logged returns the last decision on a job.
func (w *world) logged(t *testing.T, job string) (d pipeline.Decision) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, "decisions.jsonl"))
	harness.Must(t, err)
	for _, secret := range []string{w.ci.Token, w.oncall.Token, `"debug"`, "by-rego"} {
		if strings.Contains(string(data), secret) {
			t.Fatalf("the log has %q:\n%s", secret, data)
		}
	}
	for _, line := range slices.Backward(strings.Split(strings.TrimSpace(string(data)), "\n")) {
		d = pipeline.Decision{}
		if harness.Must(t, json.Unmarshal([]byte(line), &d)); d.Job == job {
			return d
		}
	}
	t.Fatalf("no decision on %s in:\n%s", job, data)
	return d
}
