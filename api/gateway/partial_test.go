package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway"
)

func validateJobspec(t *testing.T, url, source string) (int, string) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, url+"/v1/validate/job", strings.NewReader(source))
	req.Header = http.Header{"Content-Type": {"application/hcl"}, "X-Nomad-Token": {"secret"}}
	return send(t, req)
}

func TestAFaultyJobspecIsNotToldThatItNeedsTheControllerWhichItHas(t *testing.T) {
	const source = `job "j" {
		priorty = 1
		runner { strategy = ["binpack"] }
		group "g" {
			task "t" {
				driver = "raw_exec"
				config { command = "x" }
			}
		}
	}`
	for controller, told := range map[*gateway.Controller]bool{nil: true, {Dir: t.TempDir()}: false} {
		_, reply := validateJobspec(t, startWith(t, newNomad(t), api.Policy{}, gateway.Options{Controller: controller}), source)
		if expect(t, reply, "priorty"); strings.Contains(reply, "not-through-gateway") != told {
			t.Errorf("with the controller %v: %s", controller, reply)
		}
	}
}

func TestAFaultyJobspecIsJudgedOnlyForWhoMayUseItsNamespace(t *testing.T) {
	nomad := newNomad(t)
	nomad.Handle("/v1/acl/token/self", answer(`{"Type": "client", "AccessorID": "a"}`))
	nomad.Handle("/v1/namespaces", answer(`[{"Name": "mine"}]`))
	nomad.HandleFunc("/v1/namespace/theirs", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Permission denied", http.StatusForbidden) })
	url := start(t, nomad, admission.Config{})
	for namespace, want := range map[string]int{"mine": http.StatusOK, "theirs": http.StatusForbidden} {
		source := "job \"j\" {\nnamespace = \"" + namespace + "\"\npriorty = 1\n}"
		if status, reply := validateJobspec(t, url, source); status != want {
			t.Errorf("in %s, got %d %s", namespace, status, reply)
		}
	}
}
