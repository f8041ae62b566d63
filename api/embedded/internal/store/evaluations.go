package store

import (
	"iter"
	"time"

	nomad "github.com/hashicorp/nomad/api"
)

// Evaluation is an evaluation, apart from its explanation.
type Evaluation struct {
	nomad.Evaluation
}

// Job returns the key of the evaluation's job.
func (e *Evaluation) Job() JobKey { return JobKey{e.Namespace, e.JobID} }

func (e *Evaluation) ending() Ending {
	if e.Status == nomad.EvalStatusPending || e.Status == nomad.EvalStatusBlocked {
		return Ending{}
	}
	return Ending{Time: time.Unix(0, e.ModifyTime), Kind: EndedEvaluation, ID: e.ID}
}

// Evaluation returns an evaluation, or nil.
func (tx *Tx) Evaluation(id string) *Evaluation {
	if e, put := tx.evals[id]; put {
		return new(e)
	}
	return load[Evaluation](tx, evalsBucket, []byte(id))
}

// Evaluations yields the evaluations whose ids have the prefix, in order,
// starting at from.
func (tx *Tx) Evaluations(prefix, from string) iter.Seq[*Evaluation] {
	tx.flushEvaluations()
	return records[Evaluation](tx, evalsBucket, []byte(prefix), []byte(from))
}

// JobEvaluations returns a job's evaluations.
func (tx *Tx) JobEvaluations(job JobKey) []*Evaluation {
	return loadAll(tx.suffixes(jobEvalsBucket, job.bytes(), 0), tx.Evaluation)
}

// PutEvaluation stores an evaluation that had not ended, and sets its indexes
// and times.
func (tx *Tx) PutEvaluation(e *Evaluation) {
	e.ModifyIndex, e.ModifyTime = tx.evaluationChanged(e), tx.Now.UnixNano()
	if e.CreateIndex == 0 {
		e.CreateIndex, e.CreateTime = e.ModifyIndex, e.ModifyTime
		tx.put(jobEvalsBucket, append(e.Job().bytes(), e.ID...), nil)
	}
	tx.markEnded(e.ending())
	if tx.evals == nil {
		tx.evals = make(map[string]Evaluation)
	}
	tx.evals[e.ID] = *e
}

func (tx *Tx) flushEvaluations() {
	for id, e := range tx.evals {
		tx.save(evalsBucket, []byte(id), &e)
	}
	tx.evals = nil
}

// DeleteEvaluation removes an evaluation and its explanation.
func (tx *Tx) DeleteEvaluation(e *Evaluation) {
	tx.evaluationChanged(e)
	delete(tx.evals, e.ID)
	tx.delete(evalsBucket, []byte(e.ID))
	tx.delete(jobEvalsBucket, append(e.Job().bytes(), e.ID...))
	tx.unmarkEnded(e.ending())
	tx.deleteExplanation(e.ID)
}

func (tx *Tx) evaluationChanged(e *Evaluation) uint64 {
	return tx.changed(&tx.Indexes().Evaluations, AllEvaluations, JobTopic(e.Job()), RecordTopic(e.ID))
}

func loadAll[T any](ids []string, load func(id string) *T) []*T {
	all := make([]*T, 0, len(ids))
	for _, id := range ids {
		if record := load(id); record != nil {
			all = append(all, record)
		}
	}
	return all
}
