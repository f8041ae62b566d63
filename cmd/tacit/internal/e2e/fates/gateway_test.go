//go:build e2e

package fates_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// Each job goes to every client twice: straight to Nomad, which shows where it
// lives, and through the gateway, which must use just those clients.
func TestGatewayUsesExactlyTheClientsWhereATaskLives(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{
		Clients:  []string{"1.6.3", "1.7.7", "1.9.7", "1.11.3"},
		Docker:   true,
		Settings: map[string]string{"c2-1.7.7": "client {\n meta { rack = \"r1\" }\n}", "c3-1.9.7": "client {\n meta { rack = \"r2\" }\n}"},
	})
	direct, gateway := cluster.Client(t), harness.StartServer(t, nil, "-nomad", cluster.URL).Client(t)
	template := func(data string) string {
		return fmt.Sprintf("[task]\ntemplate {\ndestination = \"local/a\"\ndata = %q\n}\n", data)
	}
	for name, c := range map[string]struct{ driver, text string }{
		"backported-function": {"raw_exec", template(`{{ hmacSHA256Hex "a" "b" }}`)},
		"function-not-called": {"raw_exec", template(`{{ if false }}{{ byPort nil }}{{ end }}`)},
		"removed-function":    {"docker", template(`{{ sprig_uuidv4 }}`)},
		"two-bounds":          {"raw_exec", template(`{{ sprig_now }}{{ hmacSHA256Hex "a" "b" }}`)},
		"newer-syntax":        {"raw_exec", template(`{{ with 0 }}a{{ else with 1 }}b{{ end }}`)},
		"node-pool":           {"raw_exec", "[config]\nargs = [\"${node.pool}\"]\n"},
		"node-meta":           {"raw_exec", "[config]\nargs = [\"${meta.rack}\"]\n"},
		"docker-node-meta":    {"docker", "[config]\nhostname = \"${meta.rack}\"\n"},
		"docker-option":       {"docker", "[config]\noom_score_adj = 100\n"},
		"service-name":        {"raw_exec", "[task]\nservice {\nname = \"${meta.rack}\"\nprovider = \"nomad\"\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jobspec := assemble(c.driver, "[job]\ntype = \"sysbatch\"\n"+c.text)
			lives, dead := runEverywhere(t, direct, trial{name: name, jobspec: jobspec})
			if len(lives) == 0 || len(dead) == 0 {
				t.Fatalf("the job tells no clients apart: it lives on %v and dies on %v", lives, dead)
			}
			if used, dead := runEverywhere(t, gateway, trial{name: name + "-admitted", jobspec: jobspec}); !slices.Equal(used, lives) || len(dead) > 0 {
				t.Errorf("it lives on %v; through the gateway it ran on %v and died on %v", lives, used, dead)
			}
		})
	}
}

func runEverywhere(t *testing.T, api *nomad.Client, tr trial) (lives, dead []string) {
	reply, _, err := api.Jobs().Register(&tr.job().Job, nil)
	if err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, func() error {
		if eval, _, err := api.Evaluations().Info(reply.EvalID, nil); err != nil || eval.Status != nomad.EvalStatusComplete {
			return errors.Join(err, errors.New("the job is not placed"))
		}
		allocs, _, err := api.Jobs().Allocations(tr.name, true, nil)
		lives, dead = nil, nil
		for _, a := range allocs {
			switch f, _ := fateOf(a); f {
			case "":
				return fmt.Errorf("the task on %s has not ended", a.NodeName)
			case runs:
				lives = append(lives, a.NodeName)
			default:
				dead = append(dead, a.NodeName)
			}
		}
		return err
	})
	slices.Sort(lives)
	return lives, dead
}
