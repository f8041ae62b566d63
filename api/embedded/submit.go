package embedded

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/scheduler"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/amendment"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/api/wire"
)

// read reads a request's job. One that was read from this server is readied to be
// amended as it was before.
func (s *Server) read(r *http.Request) (*api.Submission, error) {
	sub, err := s.intake.Read(r)
	if err != nil || sub.Job == nil || spec.Value(sub.Job.SubmitTime) == 0 {
		return sub, err
	}
	record, err := s.amendments(r, sub)
	record.Forget(sub.Job)
	return sub, err
}

// amendments returns the record of the stored job that a submission names, or nil.
func (s *Server) amendments(r *http.Request, sub *api.Submission) (record *amendment.Record, err error) {
	err = s.view(r, func(tx *store.Tx) error {
		if job := tx.Job(store.JobKey{Namespace: sub.Namespace, ID: spec.Value(sub.Job.ID)}); job != nil {
			record = tx.Amendments(job.JobKey, &job.Current)
		}
		return nil
	})
	return record, err
}

// admit gives the verdict on a submission.
func (s *Server) admit(r *http.Request, sub *api.Submission, operation pipeline.Operation) (*pipeline.Outcome, error) {
	target := targetWith(cmp.Or(api.Query(r).Get("region"), sub.Region), s.pools.Hook())
	var unpin []spec.Change
	if sub.Job != nil && api.AsStored(r) { // an audit's question
		record, err := s.amendments(r, sub)
		if err != nil {
			return nil, err
		}
		unpin = record.Unpin(sub.Job)
	}
	return s.intake.Submit(r, sub, pipeline.Request{
		Operation: operation, Unpin: unpin, Target: target.Among(s.scheduler.Nodes()), Nodes: s.scheduler.Nodes(), Verbose: api.Verbose(r),
		Review: func(o *pipeline.Outcome) {
			if o.Report = s.pools.Outlook().Review(o.Job, o.Report); operation != pipeline.Validate {
				o.Report = s.unlessFinished(r, sub, o)
			}
		},
	})
}

func (s *Server) validate(w http.ResponseWriter, r *http.Request) error {
	sub, err := s.read(r)
	if err != nil {
		return err
	}
	outcome, err := s.admit(r, sub, pipeline.Validate)
	if err != nil {
		return err
	}
	return api.WriteJSON(w, outcome.Report)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) error {
	sub, err := s.read(r)
	if err != nil {
		return err
	}
	if sub.Job == nil || !sub.PreserveCounts && !sub.PreserveResources {
		return s.submit(w, r, revision{Submission: sub, operation: pipeline.Register})
	}
	key := store.JobKey{Namespace: sub.Namespace, ID: spec.Value(sub.Job.ID)}
	return s.resubmit(w, r, key, func(tx *store.Tx, job *store.Job) (revision, error) {
		if job != nil {
			preserve(sub, tx.Resubmittable(job, &job.Current))
		}
		return revision{Submission: sub, operation: pipeline.Register}, nil
	})
}

// preserve carries the stored counts or resources over, as was asked.
func preserve(sub *api.Submission, stored *spec.Job) {
	for g := range sub.Job.Groups() {
		old, found := stored.Group(g.Name)
		if !found {
			continue
		}
		if sub.PreserveCounts {
			g.Count = old.Count
		}
		for task := range g.WrittenTasks() {
			for oldTask := range old.WrittenTasks() {
				if sub.PreserveResources && oldTask.Name == task.Name {
					task.Resources = oldTask.Resources
				}
			}
		}
	}
}

// revision is a request for a new version of a job.
type revision struct {
	*api.Submission

	operation pipeline.Operation
	basis     *uint64 // the index of the stored job that it was made from, if any

	// A job that shrinks is the one that runs, with less work. It needs no
	// admission, and keeps its amendments.
	shrinks    bool
	amendments *amendment.Record
}

// submit admits a job, stores it and replies.
func (s *Server) submit(w http.ResponseWriter, r *http.Request, rev revision) error {
	if err := s.checkEvalPriority(rev.EvalPriority); err != nil {
		return err
	}
	registration := scheduler.Registration{Job: rev.Job, Source: rev.Source, Basis: rev.basis, EvalPriority: rev.EvalPriority}
	if rev.EnforceIndex {
		registration.CheckIndex = &rev.JobModifyIndex
	}
	var report *spec.Report
	if rev.shrinks {
		registration.Amendments = rev.amendments
		passed := s.intake.Pass(r, rev.Namespace, spec.Value(rev.Job.ID), pipeline.Request{Operation: rev.operation})
		report = spec.NewReport(passed.Diagnostics, append(s.intake.Pipeline().Derive(rev.Job).Constraints, rev.amendments.Granted()...), nil)
	} else {
		outcome, err := s.admit(r, rev.Submission, rev.operation)
		if err != nil {
			return err
		}
		if report = outcome.Report; !report.Valid() {
			return api.Refusal(report)
		}
		registration.Job, registration.Implicit = outcome.Job, report.ImplicitConstraints
		registration.Amendments = amendment.Of(rev.Job, outcome)
		registration.Pipeline, registration.Waived = outcome.Pipeline, waived(report)
	}
	receipt, err := s.scheduler.Register(registration)
	if err != nil {
		return err
	}
	reply := wire.RegisterResponse{
		JobRegisterResponse: registered(receipt), ImplicitConstraints: report.ImplicitConstraints,
		ImplicitChanges: report.ImplicitChanges, Feasibility: report.Feasibility,
	}
	reply.Warnings = report.Warnings
	return written(w, receipt.Index, reply)
}

func waived(report *spec.Report) (codes []string) {
	for _, d := range report.Diagnostics {
		if d.Waived != "" && !slices.Contains(codes, d.Code) {
			codes = append(codes, d.Code)
		}
	}
	return codes
}

func registered(receipt scheduler.Receipt) nomad.JobRegisterResponse {
	reply := nomad.JobRegisterResponse{EvalID: receipt.EvalID, JobModifyIndex: receipt.JobModifyIndex}
	if reply.LastIndex = receipt.Index; receipt.EvalID != "" {
		reply.EvalCreateIndex = receipt.Index
	}
	return reply
}

const nomadMaxPriority = 100

func (s *Server) checkEvalPriority(priority int) error {
	maxPriority := cmp.Or(s.intake.Policy().Admission.MaxPriority, nomadMaxPriority)
	if priority < 0 || priority > maxPriority {
		return api.Errorf(http.StatusBadRequest, "the evaluation's priority is %d; use 1 to %d", priority, maxPriority)
	}
	return nil
}

// resubmit submits a job that is made from the stored one, which is nil if there
// is none. Admission runs outside the writer, so if the stored job has changed
// meanwhile it starts again.
func (s *Server) resubmit(w http.ResponseWriter, r *http.Request, key store.JobKey, derive func(*store.Tx, *store.Job) (revision, error)) error {
	const attempts = 20
	for range attempts {
		var rev revision
		var basis uint64
		err := s.view(r, func(tx *store.Tx) (err error) {
			job := tx.Job(key)
			if job != nil {
				basis = job.Current.Index
			}
			rev, err = derive(tx, job)
			return err
		})
		if err == nil {
			rev.basis = &basis
			err = s.submit(w, r, rev)
		}
		if !errors.Is(err, scheduler.ErrOvertaken) {
			return err
		}
	}
	return scheduler.ErrOvertaken
}

func (s *Server) deregister(w http.ResponseWriter, r *http.Request) error {
	purge, err := flag(r, "purge")
	if err != nil {
		return err
	}
	priority, _, err := number(r, "eval_priority")
	if err != nil {
		return err
	}
	if err := s.checkEvalPriority(int(priority)); err != nil {
		return err
	}
	key := jobKey(r)
	if err := s.checkShutdownDelay(r, func(tx *store.Tx) []*store.Allocation { return tx.CurrentAllocations(key) }); err != nil {
		return err
	}
	stop := s.scheduler.Stop
	if purge {
		stop = s.scheduler.Purge
	}
	receipt, err := stop(key, int(priority))
	if err != nil {
		return err
	}
	return written(w, receipt.Index, registered(receipt))
}

func (s *Server) evaluate(w http.ResponseWriter, r *http.Request) error {
	var req nomad.JobEvaluateRequest
	if len(api.Body(r)) > 0 {
		if err := api.ReadJSON(r, &req); err != nil {
			return err
		}
	}
	receipt, err := s.scheduler.Evaluate(jobKey(r), req.EvalOptions.ForceReschedule)
	if err != nil {
		return err
	}
	return written(w, receipt.Index, registered(receipt))
}
