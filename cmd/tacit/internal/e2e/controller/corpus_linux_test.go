//go:build e2e

package controller

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/hcl"
)

// Nomad adds to a job as it stores it. The controller must still know it for the one
// that was admitted. The server has no clients, so none of these jobs runs.
func TestRealJobsAreKnownAgainBehindTheGate(t *testing.T) {
	files := harness.Corpus(t)
	w := onNomad(t)
	w.serve("")
	w.awaitLeader(w.server)
	gated := 0
	for i, file := range files {
		parsed, _ := hcl.Parse(file.Source, hcl.Options{Filename: file.Path, Files: true})
		if parsed == nil || parsed.Job == nil || file.Verdict != harness.Valid {
			continue
		}
		job, id := parsed.Job, fmt.Sprint("job", i)
		job.ID, job.Namespace, job.Region, job.NodePool = &id, nil, nil, nil
		meta := map[string]string{spec.MetaParallel: "{}"}
		maps.Copy(meta, job.Meta)
		job.Meta = meta
		for g := range job.Groups() {
			g.Scaling = nil // with some of these, Nomad itself sees a change in every submission
		}
		var again nomad.JobRegisterResponse
		if w.client.Put(t.Context(), "/v1/jobs", struct{ Job *spec.Job }{job}, nil) != nil {
			continue // it is periodic, say, or needs Vault
		}
		gated++
		harness.Must(w, w.client.Put(t.Context(), "/v1/jobs", struct{ Job *spec.Job }{job}, &again))
		var wait spec.Wait
		harness.Eventually(t, func() error {
			eval, err := w.client.Evaluation(t.Context(), again.EvalID)
			if err == nil && len(eval.FailedTGAllocs) == 0 && eval.Status == nomad.EvalStatusComplete {
				return nil // it has no work
			}
			if err != nil || len(eval.Decisions) == 0 {
				return fmt.Errorf("%s is not explained: %w", file.Name, err)
			}
			wait = *eval.Decisions[0].Wait
			return nil
		})
		idle := slices.ContainsFunc(job.WithDefaults().TaskGroups, func(g *nomad.TaskGroup) bool { return *g.Count == 0 }) // which is bound at once
		if !idle && (wait.Cause != spec.NoNode || w.version(id) > 0) {
			t.Errorf("%s, at version %d: %+v", file.Name, w.version(id), wait)
		}
		_, _, err := w.cluster.Client(t).Jobs().Deregister(id, true, nil)
		harness.Must(w, err)
	}
	if t.Logf("%d jobs were gated", gated); gated < len(files)/4 {
		t.Error("too few for a test")
	}
}
