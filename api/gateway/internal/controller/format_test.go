package controller

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/wire"
)

// The fixture is the variables that the first release with a controller left in
// Nomad. Never change it: a leader that misread them would lose the runners.
func TestVariablesOfTheFirstControllerAreReadWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/variables.json")
	var variables map[string]nomad.VariableItems
	if err != nil || json.Unmarshal(data, &variables) != nil {
		t.Fatal("the fixture is unreadable", err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path, isOne := strings.CutPrefix(r.URL.Path, "/v1/var/"); isOne {
			_ = json.NewEncoder(w).Encode(nomad.Variable{Path: path, Items: variables[path]})
			return
		}
		var list []nomad.VariableMetadata
		for path := range variables {
			if strings.HasPrefix(path, r.URL.Query().Get("prefix")) {
				list = append(list, nomad.VariableMetadata{Path: path})
			}
		}
		_ = json.NewEncoder(w).Encode(list)
	}))
	defer server.Close()
	c, err := client.New(client.Config{Address: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	p := poolServer{&Controller{nomad: func() *client.Client { return c }}, &term{ctx: t.Context()}}

	var status wire.Pools
	id, idErr := p.Controller()
	runners, runnersErr := p.Runners()
	if err := p.c.nomad.load(t.Context(), statusPath, &status); err != nil || idErr != nil || runnersErr != nil || len(runners) != 1 {
		t.Fatal(runners, err, idErr, runnersErr)
	}
	for path, read := range map[string]any{idPath: id, statusPath: status, runnersPath + runners[0].ID: runners[0]} {
		var want, got any
		text, _ := json.Marshal(read)
		_, _ = json.Unmarshal([]byte(variables[path][item]), &want), json.Unmarshal(text, &got)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreMapEntries(func(key string, _ any) bool {
			return !strings.Contains(variables[path][item], `"`+key+`":`) // a field that was added since
		})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}
