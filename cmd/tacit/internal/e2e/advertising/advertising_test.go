//go:build e2e

// Package advertising_test runs the shipped advertising job on real clients, with ACLs on.
package advertising_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/api/gateway/audit"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const oldest, middle, newest = "c1-1.6.3", "c2-1.9.7", "c3-1.11.3"

var settings = map[string]string{
	oldest: `plugin "docker" { config { pids_limit = 50 } }`,
	middle: `plugin "docker" { config { allow_caps = ["CAP_NET_ADMIN"] } }`,
	newest: `client { template { function_denylist = ["writeToFile"] } }`,
}

// needs are tasks that only some of the clients can run.
var needs = []struct {
	name, task string
	livesOn    []string
}{
	{"added-capability", docker(`cap_add = ["net_admin"]`), []string{middle}},
	{"default-capability", docker(`cap_add = ["chown"]`), []string{oldest, newest}},
	{"pids-limit", docker(`pids_limit = 100`), []string{middle, newest}},
	{"host-mode", docker(`pid_mode = "host"`), []string{oldest, middle, newest}},
	{"template-function", docker("") + "template {\ndestination = \"local/a\"\ndata = \"{{ plugin \\\"true\\\" }}\"\n}", []string{newest}},
}

func docker(option string) string { return "config {\nimage = \"redis:7\"\n" + option + "\n}\n" }

func jobFile(t *testing.T, id, kind, task string) string {
	t.Helper()
	return harness.WriteFile(t, id+".nomad.hcl", fmt.Sprintf(`job %q {
  type = %q
  group "g" {
    restart {
      attempts = 0
      mode     = "fail"
    }
    task "t" {
      driver = "docker"
      %s
    }
  }
}`, id, kind, task))
}

func audited(t *testing.T, cluster *harness.Cluster) audit.Advertising {
	t.Helper()
	var report audit.Report
	out := cluster.Tacit(t, "audit", "-json")
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return report.Advertising
}

func TestTheShippedJobKeepsWorkToTheNodesThatAllowIt(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{Clients: []string{"1.6.3", "1.9.7", "1.11.3"}, ACL: true, Docker: true, Settings: settings})
	t.Run("WrongAddressOrToken", func(t *testing.T) { wrongAddressOrToken(t, cluster) })

	// Its count never fits, so it stays a job that audits look at.
	waiting := needs[0].task + "resources { memory = 9000000 }"
	cluster.Nomad(t, "job", "run", "-detach", jobFile(t, "waiting", "service", waiting)).Want(t, 0)
	if before := audited(t, cluster); len(before.Silent) != 3 || len(before.Affected) != 1 || before.Affected[0].FitsThen != 0 {
		t.Errorf("before any node advertises: %+v", before)
	}

	runShippedJob(t, cluster)
	if after := audited(t, cluster); len(after.Silent) != 0 || len(after.Affected) != 1 || after.Affected[0].FitsThen != 1 {
		t.Errorf("once all do: %+v", after)
	}
	if again := cluster.Clients[oldest].Tacit(t, "node", "advertise").Want(t, 0); !strings.Contains(again.Stdout, "Nothing has changed") {
		t.Errorf("a second run said:\n%s", again)
	}

	config := harness.WriteFile(t, "tacit.hcl", "admission { advertised = true }")
	gateway := harness.StartServer(t, []string{"NOMAD_TOKEN=" + cluster.Token}, "-nomad", cluster.URL, "-config", config).Endpoint
	gateway.Token = cluster.Token
	for _, need := range needs {
		cluster.Nomad(t, "job", "run", "-detach", jobFile(t, need.name+"-direct", "sysbatch", need.task)).Want(t, 0)
		if out := gateway.Nomad(t, "job", "run", "-detach", jobFile(t, need.name, "sysbatch", need.task)).Want(t, 0); strings.Contains(out.String(), "not checked") {
			t.Errorf("%s is still warned of:\n%s", need.name, out)
		}
	}
	for _, need := range needs {
		direct, admitted := map[string]string{oldest: "failed", middle: "failed", newest: "failed"}, map[string]string{}
		for _, node := range need.livesOn {
			direct[node], admitted[node] = "complete", "complete"
		}
		awaitFates(t, cluster, need.name+"-direct", direct)
		awaitFates(t, cluster, need.name, admitted)
	}
	auditSpeaksForTheGateway(t, cluster, gateway)
}

// The gateway gives no warning of a need that nodes advertise, so an audit must claim none.
func auditSpeaksForTheGateway(t *testing.T, cluster *harness.Cluster, gateway harness.Endpoint) {
	missing := docker(`security_opt = ["seccomp=/no/such/profile.json"]`) +
		"template {\ndestination = \"local/a\"\ndata = \"{{ if env `NOMAD_DC` }}{{ plugin `/bin/true` }}{{ end }}\"\n}"
	cluster.Nomad(t, "job", "run", "-detach", jobFile(t, "missing", "sysbatch", missing)).Want(t, 0)
	awaitFates(t, cluster, "missing", map[string]string{oldest: "failed", middle: "failed", newest: "failed"})
	var report audit.Report
	out := gateway.Tacit(t, "audit", "-json")
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	seen := map[audit.Foresight]bool{}
	for _, d := range report.Deaths {
		seen[d.Foresight] = seen[d.Foresight] || d.JobID == "missing"
	}
	if want := map[audit.Foresight]bool{audit.KeptOff: true, audit.Unforeseen: true}; !maps.Equal(seen, want) {
		t.Errorf("the deaths are %+v", report.Deaths)
	}
}

func wrongAddressOrToken(t *testing.T, cluster *harness.Cluster) {
	tokenWith := func(name, rules string) harness.Endpoint {
		return harness.Endpoint{URL: cluster.Clients[newest].URL, Token: cluster.NewToken(t, name, rules).SecretID}
	}
	for want, at := range map[string]harness.Endpoint{
		"is a server":               cluster.Endpoint,
		`agent { policy = "read" }`: tokenWith("nodes", `node { policy = "write" }`),
		`node { policy = "write" }`: tokenWith("reads", `agent { policy = "read" }`+"\n"+`node { policy = "read" }`),
	} {
		if out := at.Tacit(t, "node", "advertise"); out.Code != 1 || !strings.Contains(out.Stderr, want) {
			t.Errorf("want an error with %s, got exit code %d:\n%s", want, out.Code, out)
		}
	}
}

func runShippedJob(t *testing.T, cluster *harness.Cluster) {
	t.Helper()
	binary := filepath.Join(harness.SharedTempDir(t), "tacit") // where an unprivileged client can run it
	program, err := os.ReadFile(harness.TacitBinary(t))
	if err == nil {
		err = os.WriteFile(binary, program, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	cluster.Nomad(t, "acl", "policy", "apply", "-namespace", "default", "-job", "tacit-advertise", "tacit-advertise", harness.Path(t, "fixtures/deploy/advertise.policy.hcl")).Want(t, 0)
	cluster.Nomad(t, "job", "run", "-detach", "-var", "binary="+binary, harness.Path(t, "fixtures/deploy/advertise.nomad.hcl")).Want(t, 0)
	api := cluster.Client(t)
	harness.Eventually(t, func() error {
		stubs, _, err := api.Nodes().List(nil)
		for _, stub := range stubs {
			if node, _, err := api.Nodes().Info(stub.ID, nil); err != nil || node.Meta[capability.MetaAdvertised] == "" {
				return fmt.Errorf("%s advertises nothing (%w)", stub.Name, err)
			}
		}
		return err
	})
}

// awaitFates waits until a job's allocations have ended as wanted, by node.
func awaitFates(t *testing.T, cluster *harness.Cluster, id string, want map[string]string) {
	t.Helper()
	api := cluster.Client(t)
	harness.Eventually(t, func() error {
		allocs, _, err := api.Jobs().Allocations(id, false, nil)
		got := make(map[string]string)
		for _, a := range allocs {
			got[a.NodeName] = a.ClientStatus
		}
		if err == nil && !maps.Equal(got, want) {
			return fmt.Errorf("%s: got %v, want %v", id, got, want)
		}
		return err
	})
}
