package gateway

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/capability"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/internal/rawjson"
	"github.com/tacit/tacit/api/pipeline"
)

// idle returns a gateway with a controller, of which neither runs.
func idle(t *testing.T, policy api.Policy, nomad http.HandlerFunc) *Gateway {
	server := httptest.NewServer(nomad)
	t.Cleanup(server.Close)
	g, err := New(api.NewIntake(policy, nil), Options{Nomad: client.Config{Address: server.URL}, Controller: new(Controller)})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestTheControllerJudgesAWaitingJobBehindItsPins(t *testing.T) {
	pin := pipeline.Amender{Name: "pin", Run: func(context.Context, *spec.Job, *pipeline.Request) (pipeline.Amendment, error) {
		return pipeline.Amendment{Pins: []spec.Change{{Path: "TaskGroups[0].Tasks[0].Config.image", Value: []byte(`"a:latest@1"`)}}}, nil
	}}
	job, _ := decodeJob(`{"ID": "j", "TaskGroups": [{"Name": "g", "Tasks": [{"Name": "t", "Driver": "docker", "Config": {"image": "a:latest"}}]}]}`)
	outcome := pipeline.New(pipeline.Policy{Amenders: []pipeline.Amender{pin}}, nil).Submit(t.Context(), pipeline.Draft{Job: job}, pipeline.Request{})

	const rule = "rule \"no-latest\" {\nwhen = endswith(task.config.image, \":latest\")\ndeny = \"Pin a tag.\"\n}"
	file, faults := hclsyntax.ParseConfig([]byte(rule), "policy.hcl", hcl.InitialPos)
	catalogue, more := capability.Builtin().Extend(file.Body)
	if faults = append(faults, more...); faults.HasErrors() {
		t.Fatal(faults)
	}
	g := idle(t, api.Policy{Admission: admission.Config{Catalogue: catalogue}}, http.NotFound)
	marker.Write(outcome.Job, marker.WithRecord(nil, job, amendment.Of(job, outcome)), g.natives())

	stored, err := g.readRunning(rawjson.Text(outcome.Job))
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range g.reassess(stored, nil) {
		if d.Code == "no-latest" {
			return
		}
	}
	t.Error("a rule that has come since does not see the tag")
}

func TestASurveyThatFailsInPartForgetsNothing(t *testing.T) {
	var failing atomic.Bool
	g := idle(t, api.Policy{}, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/v1/regions":
			fmt.Fprint(w, `["eu", "us"]`)
		case failing.Swap(true):
			http.Error(w, "No cluster leader", http.StatusInternalServerError)
		default:
			fmt.Fprint(w, `{"ServerRegion": "eu", "Members": [{"Status": "alive", "Tags": {"region": "eu", "build": "1.9.7"}}]}`)
		}
	})
	for range 2 {
		if f, err := g.readFederation(t.Context()); err != nil || f.home != "eu" || g.takesPriority(t.Context(), "eu") {
			t.Errorf("got %+v, %v", f, err)
		}
	}
}
