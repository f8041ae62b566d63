//go:build e2e

package speed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

// placeholder stands for a job's id until a request gives it one of its own.
const placeholder = "JOB-ID"

// sample is one of the jobs in fixtures/bench.
type sample struct {
	name string
	hcl  []byte
	job  *spec.Job
}

func loadSample(b *testing.B, name string) sample {
	source, err := os.ReadFile(harness.Path(b, "fixtures/bench/"+name+".nomad.hcl"))
	if err != nil {
		b.Fatal(err)
	}
	source = bytes.Replace(source, []byte(`job "`+name+`"`), []byte(`job "`+placeholder+`"`), 1)
	file, diags := hcl.Parse(source, hcl.Options{})
	if diags.HasErrors() || *file.Job.ID != placeholder {
		b.Fatalf("%s is not a job of that name: %v", name, diags.Err())
	}
	return sample{name: name, hcl: source, job: file.Job}
}

// anyJob is the number of the request that still has the placeholder.
const anyJob = -1

func (s sample) id(n int) string {
	if n == anyJob {
		return placeholder
	}
	return "job-" + strconv.Itoa(n)
}

// put is the workload that sends a body, with a new job id each time.
func (s sample) put(path string, body any) workload {
	template, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return func(n int) request {
		return request{http.MethodPut, path, bytes.ReplaceAll(template, []byte(placeholder), []byte(s.id(n)))}
	}
}

func (s sample) parse() workload {
	return s.put("/v1/jobs/parse", nomad.JobsParseRequest{JobHCL: string(s.hcl)})
}

func (s sample) validate() workload {
	return s.put("/v1/validate/job", nomad.JobValidateRequest{Job: &s.job.Job})
}

func (s sample) register() workload {
	source := &nomad.JobSubmission{Source: string(s.hcl), Format: hcl.FormatHCL}
	return s.put("/v1/jobs", nomad.JobRegisterRequest{Job: &s.job.Job, Submission: source})
}

// read goes round the first jobs that register made.
func (s sample) read(jobs int) workload {
	return func(n int) request { return request{method: http.MethodGet, path: "/v1/job/" + s.id(n*7919%jobs)} }
}

func (s sample) purge() workload {
	return func(n int) request {
		return request{method: http.MethodDelete, path: "/v1/job/" + s.id(n) + "?purge=true"}
	}
}

// withGroups returns the sample with each of its groups repeated.
func (s sample) withGroups(times int) sample {
	job := s.job.Clone()
	job.TaskGroups = nil
	for i := range times {
		for _, group := range s.job.Clone().TaskGroups {
			group.Name = new(fmt.Sprintf("%s-%d", *group.Name, i))
			job.TaskGroups = append(job.TaskGroups, group)
		}
	}
	s.job = job
	return s
}

// joinNodes is the workload that registers nodes on which the samples can run.
// Going round a fleet of the given size again changes one label of each.
func joinNodes(b *testing.B, fleet int) workload {
	document, err := os.ReadFile(harness.Path(b, "fixtures/nodes/1.11.3.json"))
	if err != nil {
		b.Fatal(err)
	}
	return func(n int) request {
		var node spec.Node
		if err := json.Unmarshal(document, &node); err != nil {
			panic(err)
		}
		i := n % fleet
		node.ID, node.Name = fmt.Sprintf("00000000-0000-4000-8000-%012d", i), fmt.Sprintf("node-%d", i)
		node.Attributes["unique.hostname"] = node.Name
		node.Meta["round"] = strconv.Itoa(n / fleet)
		node.Drivers["docker"] = &nomad.DriverInfo{Detected: true, Healthy: true}
		body, err := json.Marshal(node)
		if err != nil {
			panic(err)
		}
		return request{http.MethodPut, "/v1/tacit/node/" + node.ID, body}
	}
}

func startTacit(b *testing.B, flags ...string) target {
	server := harness.StartServer(b, nil, append(flags, "-log-level", "warn")...) // Nomad's level here
	return target{server.URL, server.PID()}
}

func startEmbedded(b *testing.B, flags ...string) target {
	return startTacit(b, append(flags, "-data-dir", b.TempDir())...)
}

func startNomad(b *testing.B) target {
	cluster := harness.StartCluster(b, harness.ClusterOptions{})
	return target{cluster.URL, cluster.Server.PID()}
}
