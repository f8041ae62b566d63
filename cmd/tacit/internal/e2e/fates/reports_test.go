//go:build e2e

package fates_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// clientDocument is a recorded client that has Vault too.
func clientDocument(t *testing.T) *spec.Node {
	node := readNode(t, recordings+"/"+harness.NomadVersion)
	node.Attributes["vault.version"] = "1.17.0"
	return node
}

func TestPublicReportsAreForeseen(t *testing.T) {
	reports, err := txtar.ParseFile("testdata/reports.txt")
	if err != nil {
		t.Fatal(err)
	}
	document, _ := json.Marshal(clientDocument(t))
	nodes := harness.WriteFile(t, "node.json", string(document))
	for _, f := range reports.Files {
		name, want, _ := strings.Cut(f.Name, " ")
		out := harness.Run(t, nil, harness.TacitBinary(t), "job", "validate", "-format", "json", "-nodes", nodes, harness.WriteFile(t, "job.hcl", string(f.Data)))
		var report spec.Report
		if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		got := []string{fmt.Sprint(out.Code)}
		for _, d := range report.Diagnostics {
			if !strings.HasPrefix(d.Code, "deprecated-") {
				got = append(got, d.Code)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q\n%s", name, got, want, out)
		}
	}
}

func TestEmbeddedServerSpeaksForClientsUntilAnAgentJoins(t *testing.T) {
	server := harness.StartServer(t, nil, "-data-dir", t.TempDir())
	job := harness.WriteFile(t, "job.hcl", assemble("raw_exec", "[config]\nargs = [\"${pause}\"]\n"))
	for _, step := range []struct {
		join    string
		isAgent bool
		refused bool
	}{{}, {join: "client", refused: true}, {join: "agent", isAgent: true}} {
		if node := clientDocument(t); step.join != "" {
			if node.Name = step.join; step.isAgent {
				node.ID, node.Attributes[spec.AttrAgent] = "00000000-0000-0000-0000-000000000001", "1.0.0"
			}
			if _, err := server.Client(t).Raw().Write("/v1/tacit/node/"+node.ID, node, nil, nil); err != nil {
				t.Fatal(err)
			}
		}
		if out := server.Tacit(t, "job", "run", "-detach", job); strings.Contains(out.String(), "Unknown runtime reference") != step.refused || (out.Code == 1) != step.refused {
			t.Errorf("after %q joined, exit %d:\n%s", step.join, out.Code, out)
		}
	}
}
