//go:build e2e

package verdicts

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// storedDifferently matches the changes that Tacit stores as they are written:
// what shapes a generated proxy, and a job's name that refers to itself.
var storedDifferently = regexp.MustCompile(`\.Kind = "connect-proxy|\.SidecarTask\.Identities|: (ID|Name) = "\$\{`)

// compareDefaults registers the jobs, and mutants of them, and reads them back.
func compareDefaults(t *testing.T, client *nomad.Client) {
	// Nothing needs placing, and Nomad 1.11.3 can crash if a job is purged during its evaluation.
	paused := &nomad.SchedulerConfiguration{SchedulerAlgorithm: nomad.SchedulerAlgorithmBinpack, PauseEvalBroker: true}
	if _, _, err := client.Operator().SchedulerSetConfiguration(paused, nil); err != nil {
		t.Fatal(err)
	}
	// Registering these two takes a Vault and a Consul.
	jobs := slices.DeleteFunc(ownJobs(t), func(job *nomad.Job) bool { return *job.ID == "vault" || *job.ID == "gateways" })
	m, random := newMutator(jobs), rand.New(rand.NewPCG(*seed, 0))
	var cases []mutant
	for _, job := range jobs {
		cases = append(cases, mutant{Change: *job.ID, Job: encode(job)})
	}
	for range *mutants / 10 {
		cases = append(cases, m.mutate(random, jobs[random.IntN(len(jobs))]))
	}
	for i, c := range cases {
		job := decode(t, c.Job)
		if len(faults(chain, job)) > 0 || storedDifferently.MatchString(c.Change) {
			continue
		}
		stored, err := register(client, c.Job)
		if err != nil {
			if i < len(jobs) { // a mutant may name a region or a node pool that is not there
				t.Errorf("%s: %v", c.Change, err)
			}
			continue
		}
		ours := &job.WithDefaults().Job
		dropGenerated(stored, ours)
		if diff := cmp.Diff(stored, ours, asStored); diff != "" {
			t.Errorf("%.300s (-Nomad +Tacit):\n%s", c.Change, diff)
		}
	}
}

// register registers a job under a fresh history and returns what Nomad stored.
func register(client *nomad.Client, job json.RawMessage) (*nomad.Job, error) {
	var written struct{ ID string }
	if err := json.Unmarshal(job, &written); err != nil {
		return nil, err
	}
	if _, err := client.Raw().Write("/v1/jobs", map[string]any{"Job": job}, nil, nil); err != nil {
		return nil, err
	}
	stored, _, err := client.Jobs().Info(written.ID, nil)
	if err != nil {
		return nil, fmt.Errorf("reading back: %w", err)
	}
	_, _, err = client.Jobs().Deregister(written.ID, true, nil)
	return stored, err
}

// asStored compares jobs, apart from a server's bookkeeping, the constraints
// that it adds, and fields that are newer than the reference release.
var asStored = cmp.Options{
	cmpopts.EquateEmpty(),
	cmpopts.IgnoreFields(nomad.Job{}, "Status", "StatusDescription", "Stable", "Version", "VersionTag", "SubmitTime", "CreateIndex",
		"ModifyIndex", "JobModifyIndex", "ParentID", "Dispatched", "DispatchIdempotencyToken", "NomadTokenID", "ConsulNamespace"),
	cmpopts.IgnoreFields(nomad.ScalingPolicy{}, "ID", "Namespace", "CreateIndex", "ModifyIndex"),
	cmpopts.IgnoreFields(nomad.TaskGroup{}, "Constraints", "MaxRunDuration"),
	cmpopts.IgnoreFields(nomad.Task{}, "Constraints"),
	cmpopts.IgnoreFields(nomad.ChangeScript{}, "RunOnFirstRender"),
	cmpopts.IgnoreFields(nomad.WorkloadIdentity{}, "ExtraClaims"),
}

// dropGenerated removes the tasks and ports that Nomad made for Connect, and
// the settings that point at them. Tacit leaves those to the cluster.
func dropGenerated(stored, written *nomad.Job) {
	generated := func(label string) bool {
		return strings.HasPrefix(label, "connect-") || strings.HasPrefix(label, "svc_")
	}
	for i, g := range stored.TaskGroups {
		mine := written.TaskGroups[i]
		g.Tasks = g.Tasks[:len(mine.Tasks)]
		for k, network := range g.Networks {
			network.DynamicPorts = network.DynamicPorts[:len(mine.Networks[k].DynamicPorts)]
		}
		for k, service := range g.Services {
			if service.Connect == nil {
				continue
			}
			if generated(service.PortLabel) {
				service.PortLabel = mine.Services[k].PortLabel
			}
			for n, check := range service.Checks {
				if generated(check.PortLabel) {
					service.Checks[n].PortLabel = mine.Services[k].Checks[n].PortLabel
				}
			}
			if gateway := service.Connect.Gateway; gateway != nil {
				gateway.Proxy = mine.Services[k].Connect.Gateway.Proxy
			}
			if sidecar := service.Connect.SidecarService; sidecar != nil && slices.ContainsFunc(service.Checks, isExposed) {
				proxy := mine.Services[k].Connect.SidecarService.Proxy
				if sidecar.Proxy.Expose = spec.Value(proxy).Expose; proxy == nil {
					sidecar.Proxy = nil
				}
			}
		}
	}
}

func isExposed(check nomad.ServiceCheck) bool { return check.Expose }
