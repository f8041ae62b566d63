package inventory_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/inventory"
)

const (
	nodeA = `{"ID": "1", "Name": "ä", "Attributes": {"nomad.version": "1.9.7"}}`
	nodeB = `{"ID": "2", "Name": "b", "Meta": {}}`
	array = "[\n" + nodeA + ",\n" + nodeB + "\n]\n"
)

func names(nodes []*spec.Node) string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.ID+":"+node.Name)
	}
	return strings.Join(names, " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+array)))
	for name, test := range map[string]struct{ text, want string }{
		"one":            {nodeA, "1:ä"},
		"array":          {array, "1:ä 2:b"},
		"empty array":    {"[]", ""},
		"one a line":     {nodeA + "\n" + nodeB, "1:ä 2:b"},
		"joined files":   {"[" + nodeA + "]\n[" + nodeB + "]", "1:ä 2:b"},
		"BOM and CRLF":   {"\ufeff" + strings.ReplaceAll(array, "\n", "\r\n"), "1:ä 2:b"},
		"UTF-16":         {string(wide), "1:ä 2:b"},
		"name only":      {`{"name": "n", "datacenter": "dc1"}`, "n:n"},
		"a newer field":  {`{"ID": "1", "Meta": {}, "Future": [1]}`, "1:1"},
		"while draining": {`{"ID": "1", "Meta": {}, "DrainStrategy": {"Deadline": 3600000000000}}`, "1:1"},
	} {
		t.Run(name, func(t *testing.T) {
			nodes, err := inventory.Load(t.Context(), harness.WriteFile(t, "nodes.json", test.text), client.Config{})
			if err != nil || names(nodes) != test.want {
				t.Errorf("got %q, %v; want %q", names(nodes), err, test.want)
			}
		})
	}
}

func TestBadFilesNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                               "nodes.json is empty",
		array[:80]:                          "line 3: the JSON ends too soon",
		"[\n" + nodeA + "\n":                "the JSON ends too soon",
		"[\n" + nodeA + ",\n]":              "trailing commas",
		nodeA + "\n]":                       "line 2: invalid JSON",
		"[\n" + nodeA + ",\n" + nodeA + "]": `line 3: duplicate node ID "1", first given in`,
		"[\nnull]":                          "line 2: not a node document: it is not a JSON object",
		"[[" + nodeA + "]]":                 "not a JSON object",
		"{\"Name\": \"caf\xe9\"}":           "line 1: the text is not UTF-8",
		`{"Nodes": []}`:                     `no "ID" or "Name"`,
		`{"name": "left-pad"}`:              `no "Attributes"`,
		`{"Job": {"ID": "web"}}`:            "it is a job",
		`[{"ID": "1", "Address": "127.0.0.1", "Version": "1.9.7", "Drivers": {}}]`: "stub from a node list",
		"{\"ID\": \"1\",\n\"Meta\": {\"slots\": 4}}":                               "line 2: /Meta/slots must be a string",
		"{\"ID\": \"1\",\n\"ID\": \"2\"}":                                          `line 2: key "ID" is given twice`,
	} {
		_, err := inventory.Load(t.Context(), harness.WriteFile(t, "nodes.json", text), client.Config{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFolder(t *testing.T) {
	folder := t.TempDir()
	if _, err := inventory.Load(t.Context(), folder, client.Config{}); err == nil || !strings.Contains(err.Error(), "no .json file") {
		t.Errorf("an empty folder gave %v", err)
	}
	for name, text := range map[string]string{"a.JSON": nodeA, "dc2/b.json": nodeB, "._a.json": "\x00", "notes.txt": "x"} {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if nodes, err := inventory.Load(t.Context(), folder, client.Config{}); err != nil || names(nodes) != "1:ä 2:b" {
		t.Errorf("got %q, %v", names(nodes), err)
	}
}

func TestNodeThatLeavesNomadMidwayIsLeftOut(t *testing.T) {
	replies := map[string]string{"/v1/nodes": `[{"ID": "1"}, {"ID": "gone"}, {"ID": "2"}]`, "/v1/node/1": nodeA, "/v1/node/2": nodeB}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply, ok := replies[r.URL.Path]; ok {
			fmt.Fprint(w, reply)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	if nodes, err := inventory.Load(t.Context(), server.URL, client.Config{}); err != nil || names(nodes) != "1:ä 2:b" {
		t.Errorf("got %q, %v", names(nodes), err)
	}
}
