package embedded

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/scheduler"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/naming"
	"github.com/tacit/tacit/api/internal/shortfall"
)

func (s *Server) listEvaluations(w http.ResponseWriter, r *http.Request) error {
	list, err := newNamespacedListing(r)
	if err != nil {
		return err
	}
	jobID, status := api.Query(r).Get("job"), api.Query(r).Get("status")
	return s.query(w, r, store.AllEvaluations, func(tx *store.Tx) (answer, error) {
		evals := tx.Evaluations(list.prefix, list.from)
		if jobID != "" && list.namespace != allNamespaces {
			evals = slices.Values(tx.JobEvaluations(store.JobKey{Namespace: list.namespace, ID: jobID}))
		}
		return list.page(tx.Indexes().Evaluations, func(yield func(entry) bool) {
			for e := range evals {
				wanted := list.covers(e.Namespace) && strings.HasPrefix(e.ID, list.prefix) && e.ID >= list.from &&
					cmp.Or(jobID, e.JobID) == e.JobID && cmp.Or(status, e.Status) == e.Status
				item := func() any { return &e.Evaluation }
				if wanted && !yield(entry{token: e.ID, subject: item, item: item}) {
					return
				}
			}
		})
	})
}

// listJobEvaluations lists a job's evaluations, the newest first.
func (s *Server) listJobEvaluations(w http.ResponseWriter, r *http.Request) error {
	key := jobKey(r)
	return s.query(w, r, store.JobTopic(key), func(tx *store.Tx) (answer, error) {
		evals := []spec.Evaluation{}
		job := tx.Job(key)
		for _, e := range tx.JobEvaluations(key) {
			if job == nil || e.JobModifyIndex >= job.CreateIndex { // not of a purged job with this id
				evals = append(evals, s.explained(tx, e))
			}
		}
		slices.SortStableFunc(evals, func(a, b spec.Evaluation) int {
			return cmp.Or(cmp.Compare(b.CreateIndex, a.CreateIndex), strings.Compare(b.PreviousEval, a.PreviousEval))
		})
		return answer{index: tx.Indexes().Evaluations, body: evals}, nil
	})
}

func (s *Server) explained(tx *store.Tx, e *store.Evaluation) spec.Evaluation {
	why := tx.Explanation(e.ID)
	eval := spec.Evaluation{Evaluation: e.Evaluation, ImplicitConstraints: why.Implicit, Decisions: why.Decisions}
	eval.StatusDescription = naming.Description(eval.StatusDescription, why.Implicit)
	// The nodes' sizes and a pool's trouble are today's news, so they go only with work that still waits.
	if job := tx.Job(store.JobKey{Namespace: e.Namespace, ID: e.JobID}); job != nil && job.Blocked != "" && (job.Blocked == e.ID || job.Blocked == e.BlockedEval) {
		running := tx.Spec(job, &job.Current)
		eval.Decisions = shortfall.Explain(s.scheduler.Nodes(), running, why.Implicit, true, slices.Clone(eval.Decisions))
		s.pools.Outlook().Explain(running, why.Implicit, eval.Decisions)
	}
	return eval
}

// findEvaluation returns the evaluation in the path, if the caller may read it.
func findEvaluation(tx *store.Tx, r *http.Request) (*store.Evaluation, error) {
	id := api.Param(r, "eval")
	e := tx.Evaluation(id)
	if e == nil {
		return nil, scheduler.NotFound("eval", id)
	}
	return e, api.CallerOf(r).CheckRead(e.Namespace)
}

func (s *Server) readEvaluation(w http.ResponseWriter, r *http.Request) error {
	withRelated, err := flag(r, "related")
	if err != nil {
		return err
	}
	return s.query(w, r, store.RecordTopic(api.Param(r, "eval")), func(tx *store.Tx) (answer, error) {
		e, err := findEvaluation(tx, r)
		if err != nil {
			return answer{}, err
		}
		eval := s.explained(tx, e)
		if withRelated {
			eval.RelatedEvals = related(tx, e)
		}
		return answer{index: e.ModifyIndex, body: eval}, nil
	})
}

// maxRelated bounds the list, since a job that is placed piece by piece leaves a
// long chain of blocked evaluations.
const maxRelated = 100

// related lists the evaluations that one is linked to, the nearest first.
func related(tx *store.Tx, first *store.Evaluation) []*nomad.EvaluationStub {
	stubs := []*nomad.EvaluationStub{}
	seen := map[string]bool{first.ID: true}
	for ids := links(first); len(ids) > 0 && len(stubs) < maxRelated; ids = ids[1:] {
		if e := tx.Evaluation(ids[0]); e != nil && !seen[e.ID] {
			seen[e.ID], ids = true, append(ids, links(e)...)
			stubs = append(stubs, &nomad.EvaluationStub{
				ID: e.ID, Priority: e.Priority, Type: e.Type, TriggeredBy: e.TriggeredBy,
				Namespace: e.Namespace, JobID: e.JobID, NodeID: e.NodeID,
				Status: e.Status, StatusDescription: e.StatusDescription, WaitUntil: e.WaitUntil,
				NextEval: e.NextEval, PreviousEval: e.PreviousEval, BlockedEval: e.BlockedEval,
				CreateIndex: e.CreateIndex, ModifyIndex: e.ModifyIndex, CreateTime: e.CreateTime, ModifyTime: e.ModifyTime,
			})
		}
	}
	return stubs
}

func links(e *store.Evaluation) []string { return []string{e.PreviousEval, e.NextEval, e.BlockedEval} }
