package embedded

import (
	"net/http"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/scheduler"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/pipeline"
)

// unlessFinished takes back a report's warnings that work will wait, if the job
// has finished and this submission runs none of it again.
func (s *Server) unlessFinished(r *http.Request, sub *api.Submission, o *pipeline.Outcome) *spec.Report {
	waits := func(d spec.Diagnostic) bool { return d.Rule == admission.FeasibilityRule && d.Waived == "" }
	if !o.Report.Valid() || !slices.ContainsFunc(o.Report.Diagnostics, waits) || !s.hasFinished(r, o.Job) {
		return o.Report
	}
	run, err := s.scheduler.Plan(scheduler.Registration{Job: o.Job.Clone(), Implicit: o.Report.ImplicitConstraints, Amendments: amendment.Of(sub.Job, o)})
	if err != nil || len(run.Failed) > 0 {
		return o.Report
	}
	return o.Report.With(append(slices.DeleteFunc(slices.Clone(o.Report.Diagnostics), waits), spec.Diagnostic{
		Severity: spec.Warning, Code: "nothing-to-run", Rule: admission.FeasibilityRule, Summary: "Nothing runs again",
		Detail: "The job has finished, and its tasks are unchanged. To run it again, stop it and submit it again. It would then wait, because no node can take it now.",
	}))
}

// hasFinished reports whether the stored job of this name is batch work that has ended by itself.
func (s *Server) hasFinished(r *http.Request, job *spec.Job) (finished bool) {
	_ = s.view(r, func(tx *store.Tx) error { // if it cannot be read, the warnings stand
		stored := tx.Job(store.JobKey{Namespace: spec.Value(job.Namespace), ID: spec.Value(job.ID)})
		finished = stored != nil && stored.Type == nomad.JobTypeBatch && stored.Status == "dead" && !stored.Current.Stop
		return nil
	})
	return finished
}
