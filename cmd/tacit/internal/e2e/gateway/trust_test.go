//go:build e2e

package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// TestSecureCluster has ACLs on, and mutual TLS between the gateway and Nomad.
func TestSecureCluster(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{"1.7.7"}, ACL: true, TLS: harness.NewCerts(t)})
	const node = "c1-1.7.7"
	admin := cluster.Client(t)
	_, err := admin.Namespaces().Register(&nomad.Namespace{Name: "other"}, nil)
	harness.Must(t, err)
	token := func(name, rules string) string { return cluster.NewToken(t, name, rules).SecretID }
	start := func(secret string, flags ...string) string {
		own := harness.Endpoint{URL: cluster.URL, Token: secret, TLS: cluster.TLS}
		return harness.StartServer(t, own.Env(), append([]string{"-nomad", cluster.URL}, flags...)...).URL
	}
	const readNodes, writeJobs = `node { policy = "read" }` + "\n", `namespace "default" { policy = "write" }`
	own := token("gateway", readNodes+`namespace "*" { policy = "read" }`)
	url := start(own)
	as := func(secret string) door { return door{harness.Endpoint{URL: url, Token: secret}} }
	var (
		anonymous = as("")
		developer = as(token("developer", writeJobs))
		operator  = as(token("operator", readNodes+writeJobs))
		pipeline  = as(token("pipeline", `namespace "default" { capabilities = ["submit-job"] }`))
		manager   = as(cluster.Token)
	)
	unplaceable := jobspec{ID: "secure", Config: gated, Command: "true"}

	t.Run("TheGatewaysTokenServesNoCaller", func(t *testing.T) {
		eval := developer.run(t, unplaceable).Get("EvalID").Str
		for _, path := range []string{"/v1/nodes", "/v1/tacit/nodes", "/v1/jobs", "/v1/job/secure", "/v1/job/secure/versions", "/v1/evaluation/" + eval} {
			status, _ := anonymous.call(t, http.MethodGet, path, "")
			equal(t, path, status, http.StatusForbidden)
		}
		for _, path := range []string{"/v1/jobs", "/v1/validate/job", "/v1/job/secure/plan"} {
			status, _ := anonymous.call(t, http.MethodPut, path, unplaceable.String())
			equal(t, path, status, http.StatusForbidden)
		}
	})

	t.Run("NodeDetails", func(t *testing.T) {
		for _, path := range []string{"/v1/validate/job", "/v1/job/secure/plan", "/v1/jobs"} {
			contains(t, operator.put(t, path+"?verbose=true", unplaceable.String()).Raw, node, "excludes 1 of 1")
			reply := developer.put(t, path+"?verbose=true", unplaceable.String())
			contains(t, reply.Raw, workDir)
			lacks(t, reply.Raw, "fits no node", "1.7.7", "excludes", "Verdicts")
		}
		equal(t, "nodes", strs(operator.get(t, "/v1/tacit/nodes").Get("#.Name")), []string{node})
		status, _ := developer.call(t, http.MethodGet, "/v1/tacit/nodes", "")
		equal(t, "status", status, http.StatusForbidden)
	})

	t.Run("JobDetails", func(t *testing.T) {
		eval := manager.put(t, "/v1/jobs?namespace=other", jobspec{ID: "hidden", Config: gated}.String()).Get("EvalID").Str
		contains(t, manager.get(t, "/v1/evaluation/"+eval).Raw, workDir)
		for _, path := range []string{"/v1/job/hidden?namespace=other", "/v1/job/hidden?namespace=other&tacit_stored=true", "/v1/evaluation/" + eval} {
			status, _ := operator.call(t, http.MethodGet, path, "")
			equal(t, path, status, http.StatusForbidden)
		}
		contains(t, manager.Tacit(t, "impact", node).String(), node)
		lacks(t, operator.Tacit(t, "audit", "-json").String(), "hidden")
		equal(t, "audit without the right to read nodes", developer.Tacit(t, "audit").Code, 2)
	})

	t.Run("WorkThatIsNotSeen", func(t *testing.T) {
		const harmless = "1.11.3" // an upgrade
		for _, test := range []struct {
			who  door
			args []string
			code int
			says string
		}{
			{as(own), []string{"impact", "-version", harmless}, 0, "No job loses"},
			{operator, []string{"impact", "-version", harmless}, 1, "Cannot tell: The token cannot list every namespace"},
			{operator, []string{"impact", "-version", harmless, "-namespace", "default"}, 0, `Work outside namespace "default" was not judged`},
			{manager, []string{"impact", node, "-namespace", "othre"}, 2, `no namespace "othre". Did you mean "other"?`},
			{manager, []string{"audit", "-namespace", "othre"}, 2, `no namespace "othre"`},
			{manager, []string{"audit", "-namespace", "other"}, 0, `Only namespace "other" was read`},
			{operator, []string{"audit"}, 0, "The token cannot list every namespace"},
		} {
			out := test.who.Tacit(t, test.args...)
			equal(t, out.String(), out.Code, test.code)
			contains(t, out.String(), test.says)
		}
	})

	t.Run("SubmitWithoutRead", func(t *testing.T) {
		pipeline.run(t, jobspec{ID: "blind", Config: gated, Task: constraint("${meta.a}", "=", "1")})
		next := jobspec{ID: "blind", Config: "oom_score_adj = 1", Group: nomadService, Task: constraint("${meta.b}", "=", "1")}
		equal(t, "plan", changesOf(pipeline.put(t, "/v1/job/blind/plan", next.request(t)).Get("Diff")), []string{"Added ${meta.b}", "Deleted ${meta.a}"})
		pipeline.run(t, next)
		lacks(t, pipeline.put(t, "/v1/job/blind/revert", `{"JobID": "blind"}`).Raw, workDir)
		contains(t, strings.Join(constraintsOf(manager.get(t, "/v1/job/blind?tacit_stored=true")), "\n"), workDir)
	})

	t.Run("RefusalForWantOfANode", func(t *testing.T) {
		strict := start(own, "-config", harness.WriteFile(t, "tacit.hcl", "admission { refuse_unplaceable = true }"))
		for secret, want := range map[string]int{"": http.StatusForbidden, developer.Token: http.StatusBadRequest} {
			status, reply := door{harness.Endpoint{URL: strict, Token: secret}}.call(t, http.MethodPut, "/v1/jobs", unplaceable.String())
			equal(t, reply, status, want)
			lacks(t, reply, "excludes")
		}
	})

	t.Run("WithoutATokenOfItsOwn", func(t *testing.T) {
		blind := door{harness.Endpoint{URL: start(""), Token: operator.Token}}
		contains(t, blind.run(t, jobspec{ID: "unmirrored", Config: gated}).Get("Warnings").Str, "mirror is stale")
		equal(t, "stored", constraintsOf(blind.get(t, "/v1/job/unmirrored?tacit_stored=true")), storedWorkDir)
		equal(t, "nodes", strs(blind.get(t, "/v1/tacit/nodes").Get("#.Name")), []string{node})
	})

	t.Run("WithoutACertificate", func(t *testing.T) {
		server := harness.StartServer(t, []string{"NOMAD_CACERT=" + cluster.TLS.CA}, "-nomad", cluster.URL)
		status, _ := door{server.Endpoint}.call(t, http.MethodGet, "/v1/status/leader", "")
		equal(t, "status", status, http.StatusBadGateway)
	})
}
