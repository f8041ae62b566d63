//go:build e2e

package gateway_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// gatedOptions has a value for each raw_exec option that some clients lack. The
// cgroup ones are empty because the clients are unprivileged; an old client
// fails on the key alone.
var gatedOptions = map[string]string{
	"cgroup_v1_override": `{}`,
	"cgroup_v2_override": `""`,
	"denied_envvars":     `["SECRET"]`,
	"oom_score_adj":      `500`,
	"work_dir":           `"/tmp"`,
}

// headline runs each option once on every client that Nomad will give it to,
// first straight to Nomad and then through the gateway.
func (w *world) headline(t *testing.T) {
	for _, entry := range capability.Builtin().Entries() {
		option := strings.ReplaceAll(strings.TrimPrefix(entry.Name, "nomad-raw-exec-"), "-", "_")
		if entry.Driver == "raw_exec" && entry.Trigger == "config."+option && gatedOptions[option] == "" {
			t.Errorf("the catalogue gates %s, which this test does not try", option)
		}
	}

	options := slices.Sorted(maps.Keys(gatedOptions))
	for _, option := range options {
		job := jobspec{Job: `type = "sysbatch"`, Config: option + " = " + gatedOptions[option], Command: "true"}
		for prefix, way := range map[string]door{"direct-": w.direct, "through-": w.gateway} {
			job.ID = prefix + option
			w.direct.evaluated(t, way.run(t, job))
		}
	}

	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "option\tdied, straight to Nomad\tdied, through Tacit\tcapable clients used")
	var total outcome
	for _, option := range options {
		result := w.outcomeOf(t, option)
		fmt.Fprintf(columns, "%s\t%s\n", option, result)
		for i := range total {
			total[i] += result[i]
		}
	}
	fmt.Fprintf(columns, "all\t%s\n", total)
	harness.Must(t, columns.Flush())
	t.Log("\n" + table.String())

	w.gateway.run(t, jobspec{ID: "plain", Job: `type = "sysbatch"`, Command: "true"})
	equal(t, "nodes of a plain job", w.direct.await(t, "plain", 4, "complete")["complete"], []string{node16, node17, node19, node111})
	equal(t, "constraints of a plain job", constraintsOf(w.direct.job(t, "plain")), nil)
}

// outcome is three pairs of a part and its whole, in the order of the table.
type outcome [6]int

func (o outcome) String() string {
	return fmt.Sprintf("%d of %d\t%d of %d\t%d of %d", o[0], o[1], o[2], o[3], o[4], o[5])
}

func (w *world) outcomeOf(t *testing.T, option string) outcome {
	ended := func(id string) map[string][]string {
		placed := len(w.direct.get(t, jobPath(id)+"/allocations").Array())
		return w.direct.await(t, id, placed, "complete", "failed")
	}
	direct, through := ended("direct-"+option), ended("through-"+option)

	if len(direct["failed"]) == 0 || len(direct["complete"]) == 0 {
		t.Errorf("%s: straight to Nomad it should run on some clients and die on others: %v", option, direct)
	}
	equal(t, option+" through the gateway", through, map[string][]string{"complete": direct["complete"]})
	return outcome{
		len(direct["failed"]), len(direct["failed"]) + len(direct["complete"]),
		len(through["failed"]), len(through["failed"]) + len(through["complete"]),
		len(through["complete"]), len(direct["complete"]),
	}
}
