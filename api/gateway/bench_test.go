package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"
	"testing"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/hcl"
)

// BenchmarkHop sets the gateway beside a bare reverse proxy. Each figure includes
// the client and a Nomad that does nothing, which "direct" measures alone.
func BenchmarkHop(b *testing.B) {
	source, err := os.ReadFile("../../fixtures/bench/typical.nomad.hcl")
	if err != nil {
		b.Fatal(err)
	}
	file, diags := hcl.Parse(source, hcl.Options{})
	if diags.HasErrors() {
		b.Fatal(diags.Err())
	}
	job, _ := json.Marshal(file.Job)
	stored, _ := json.Marshal(file.Job.WithDefaults())

	nomad := newNomad(b)
	nomad.Handle("/v1/validate/job", answer(`{"DriverConfigValidated": true, "Error": "", "ValidationErrors": null, "Warnings": ""}`))
	nomad.Handle("/v1/job/", answer(string(stored)))
	var reads atomic.Int64
	held := asNomadHolds(b, file.Job)
	nomad.HandleFunc("/v1/job/unseen", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"Novel":%d,%s`, reads.Add(1), held[1:])
	})
	nomad.Handle("/v1/acl/token/self", answer(`{"AccessorID": "a", "Type": "client"}`))
	nomad.Handle("/v1/namespaces", answer(`[{"Name": "default"}]`))
	direct := httptest.NewServer(nomad)
	defer direct.Close()
	target, _ := url.Parse(direct.URL)
	bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer bare.Close()
	gateway := start(b, nomad, admission.Config{})

	for _, request := range []struct{ name, method, path, body string }{
		{"register", http.MethodPut, "/v1/jobs", `{"Job":` + string(job) + "}"},
		{"validate", http.MethodPut, "/v1/validate/job", `{"Job":` + string(job) + "}"},
		{"scale", http.MethodPut, "/v1/job/" + *file.Job.ID + "/scale", `{"Count": 9, "Target": {"Group": "` + *file.Job.TaskGroups[0].Name + `"}}`},
		{"read", http.MethodGet, "/v1/job/typical", ""},
		{"first-read", http.MethodGet, "/v1/job/unseen", ""},
		{"relay", http.MethodGet, "/v1/job/typical/summary", ""},
	} {
		for _, way := range [][2]string{{"direct", direct.URL}, {"bare", bare.URL}, {"gateway", gateway}} {
			b.Run(request.name+"/"+way[0], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if status, reply := call(b, request.method, way[1]+request.path, request.body); status != http.StatusOK {
						b.Fatal(status, reply)
					}
				}
			})
		}
	}
}

// asNomadHolds returns a job with its defaults, its markers and Nomad's own constraints.
func asNomadHolds(b *testing.B, job *spec.Job) []byte {
	derive := verdict.Derive(pipeline.New(pipeline.Policy{}, nil))
	job = job.WithDefaults()
	implicit := derive(job)
	marker.Write(job, implicit, derive)
	for _, c := range implicit {
		if g, _ := job.Group(c.Group); c.Native && c.Task == "" {
			g.Constraints = append(g.Constraints, new(marker.Plain(c)))
		}
	}
	text, err := json.Marshal(job)
	if err != nil {
		b.Fatal(err)
	}
	return text
}
