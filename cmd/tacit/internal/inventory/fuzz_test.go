package inventory_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/inventory"
)

// FuzzNodeFile wants a file refused by name, or else read whole: as many nodes as
// encoding/json finds documents, all of which can be indexed.
func FuzzNodeFile(f *testing.F) {
	f.Add(array)
	f.Add(nodeA + "[" + nodeB + "]")
	f.Add(`{"Name": "a", "Drivers": {"exec": {"Healthy": true}}, "HostVolumes": {"v": {}}, "CSINodePlugins": {"p": {}}, "Meta": {"tacit.slots": "2"},
		"NodeResources": {"Cpu": {"CpuShares": 1}, "Networks": [{"Mode": "host"}], "Devices": [{"Instances": [{}]}]},
		"ReservedResources": {"Networks": {"ReservedHostPorts": "22,80-90"}}}`)
	path := filepath.Join(f.TempDir(), "nodes.json")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		nodes, err := inventory.Load(t.Context(), path, client.Config{})
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("the error names no place: %v", err)
			}
			return
		}
		feasible.NewIndex(nodes...)
		documents := 0
		for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
			var value any
			if decoder.UseNumber(); decoder.Decode(&value) != nil {
				return // it is in UTF-16, or has a byte order mark
			}
			if list, isList := value.([]any); isList {
				documents += len(list)
			} else {
				documents++
			}
		}
		if len(nodes) != documents {
			t.Errorf("%d documents give %d nodes", documents, len(nodes))
		}
	})
}
