//go:build e2e

package gateway_test

import (
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

// TestRealJobsReadBackAsWritten registers other people's jobs on a server that
// has no clients, so none of them runs.
func TestRealJobsReadBackAsWritten(t *testing.T) {
	files := harness.Corpus(t)
	cluster := harness.StartCluster(t, harness.ClusterOptions{})
	w := &world{cluster: cluster, direct: door{cluster.Endpoint}}
	w.gateway = door{w.startGateway(t).Endpoint}
	w.direct.put(t, "/v1/operator/scheduler/configuration", `{"PauseEvalBroker": true}`)

	var valid, stored atomic.Int64
	var group errgroup.Group
	group.SetLimit(8) // so that Nomad commits them in batches
	for _, file := range files {
		parsed, _ := hcl.Parse(file.Source, hcl.Options{Filename: file.Path, Files: true})
		if parsed == nil || file.Verdict != harness.Valid {
			continue
		}
		valid.Add(1)
		group.Go(func() error {
			t.Run(file.Name, func(t *testing.T) {
				if w.roundTrip(t, url.QueryEscape(file.Name), parsed.Job) {
					stored.Add(1)
				}
			})
			return nil
		})
	}
	harness.Must(t, group.Wait())
	if t.Logf("Nomad stored %d of %d valid jobs", stored.Load(), valid.Load()); stored.Load() < valid.Load()/2 {
		t.Error("too few for a test")
	}
	if out := w.gateway.Tacit(t, "audit"); out.Code != 0 {
		t.Errorf("an audit finds fault with admitted jobs:\n%s", out)
	}
}

// roundTrip reports false for a job that is refused, as one that needs Vault is.
func (w *world) roundTrip(t *testing.T, id string, job *spec.Job) bool {
	job.ID, job.Namespace, job.Region, job.NodePool = &id, nil, nil, nil
	for g := range job.Groups() {
		g.Scaling = nil // with some of these, a job that goes straight to Nomad twice gets a new version too
	}
	written := encode(t, job)
	if status, _ := w.gateway.call(t, http.MethodPut, "/v1/jobs", `{"Job": `+written+"}"); status != http.StatusOK {
		return false
	}

	read := w.gateway.job(t, id)
	got, want := constraintsOf(read), constraintsOf(gjson.Parse(written))
	equal(t, "read", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	for form, text := range map[string]string{"written": written, "read": read.Raw} {
		body := `{"Diff": true, "Job": ` + text + "}"
		equal(t, "plan as "+form, w.gateway.put(t, jobPath(id)+"/plan", body).Get("Diff.Type").Str, "None")
		w.gateway.put(t, "/v1/jobs", body)
	}
	equal(t, "version", w.direct.job(t, id).Get("Version").Int(), 0)

	if p := job.ParameterizedJob; p != nil { // what was admitted can be dispatched
		ask := nomad.JobDispatchRequest{Meta: map[string]string{}}
		for _, key := range p.MetaRequired {
			ask.Meta[key] = "1"
		}
		if p.Payload != "forbidden" {
			ask.Payload = []byte("data")
		}
		w.gateway.put(t, jobPath(id)+"/dispatch", encode(t, ask))
	}
	return true
}
