package scheduler

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/naming"
)

const superseded = "a later evaluation of the job took its place"

// outcome is a plan in the terms of an evaluation.
type outcome struct {
	store.Explanation

	failed map[string]*nomad.AllocationMetric
	queued map[string]int
	reason string // why work waits, or ""
}

func outcomeOf(implicit []spec.Constraint, plan *placement.Plan) outcome {
	o := outcome{Explanation: store.Explanation{Implicit: implicit}, queued: map[string]int{}}
	var reasons []string
	for _, g := range plan.Groups {
		d := g.Decision
		o.Decisions, o.queued[d.Group] = append(o.Decisions, d), g.Unplaced
		if d.Wait == nil {
			continue
		}
		if o.failed == nil {
			o.failed = map[string]*nomad.AllocationMetric{}
		}
		o.failed[d.Group] = metricOf(d, naming.Filtered)
		o.failed[d.Group].CoalescedFailures = max(g.Unplaced-1, 0)
		reasons = append(reasons, fmt.Sprintf("group %q waits, %s: %s", d.Group, d.Wait.Cause, d.Wait.Detail))
	}
	o.reason = strings.Join(reasons, "; ")
	return o
}

// store keeps evaluations with this outcome.
func (o outcome) store(tx *store.Tx, evals ...*store.Evaluation) {
	ids := make([]string, len(evals))
	for i, eval := range evals {
		eval.FailedTGAllocs, eval.QueuedAllocations, eval.StatusDescription = o.failed, o.queued, o.reason
		eval.SnapshotIndex, ids[i] = tx.Index(), eval.ID
		tx.PutEvaluation(eval)
	}
	tx.PutExplanation(o.Explanation, ids...)
}

// conclude stores a plan, with the evaluations that account for it. A plan that
// changes nothing, and that nobody asked for, writes nothing.
func (s *Scheduler) conclude(tx *store.Tx, job *store.Job, in admitted, plan *placement.Plan) {
	o := outcomeOf(in.implicit, plan)
	s.claim(plan)
	s.noteWait(tx, job, plan)
	evals := answered(tx, job, plan, o)
	if len(evals) == 0 {
		refresh(tx, job, o)
		return
	}
	last := evals[len(evals)-1]
	s.apply(tx, job, last.ID, in, plan)

	closeEvaluation(tx, job.Blocked, nomad.EvalStatusCancelled, superseded)
	complete := evals
	if job.Blocked = ""; o.reason != "" {
		blocked := newEvaluation(job, triggerQueued)
		blocked.Status, blocked.PreviousEval, job.Blocked = nomad.EvalStatusBlocked, last.ID, blocked.ID
		evals = append(evals, blocked)
	}
	for _, eval := range complete {
		eval.Status, eval.BlockedEval = nomad.EvalStatusComplete, job.Blocked
	}
	s.delay(tx, job, last, plan)
	o.store(tx, evals...)
	summarize(job, in, o)
	tx.PutJob(job)
}

// noteWait measures how long a plan's placements waited, and stores since when
// the rest waits and what it holds.
func (s *Scheduler) noteWait(tx *store.Tx, job *store.Job, plan *placement.Plan) {
	since := cmp.Or(job.Queued, tx.Now)
	if waited, placed := tx.Now.Sub(since), len(plan.Place); placed > 0 {
		s.round.after = append(s.round.after, func() { s.meter.Waited(waited, placed) })
	}
	if !slices.ContainsFunc(plan.Groups, func(g placement.GroupPlan) bool { return g.Unplaced > 0 }) {
		since = time.Time{}
	}
	if held := plan.Reservation(); !since.Equal(job.Queued) || !reflect.DeepEqual(held, job.Reservation) {
		job.Queued, job.Reservation = since, held
		tx.PutJob(job)
	}
}

// answered takes from the job the evaluations that a plan completes. If there
// is none but the plan is news, it makes one.
func answered(tx *store.Tx, job *store.Job, plan *placement.Plan, o outcome) []*store.Evaluation {
	var evals []*store.Evaluation
	delayed := tx.Evaluation(job.Delayed)
	if delayed != nil && !delayed.WaitUntil.After(tx.Now) {
		evals, job.Delayed = append(evals, delayed), ""
	}
	for _, id := range job.Pending {
		if eval := tx.Evaluation(id); eval != nil {
			evals = append(evals, eval)
		}
	}
	job.Pending = nil
	acts := len(plan.Place)+len(plan.Stop)+len(plan.Update) > 0
	if len(evals) > 0 || !acts && (o.reason != "") == (job.Blocked != "") {
		return evals
	}
	eval := tx.Evaluation(job.Blocked)
	if job.Blocked = ""; eval == nil {
		eval = newEvaluation(job, triggerNode)
	}
	return []*store.Evaluation{eval}
}

// refresh brings the reason of a job's blocked evaluation up to date.
func refresh(tx *store.Tx, job *store.Job, o outcome) {
	blocked := tx.Evaluation(job.Blocked)
	if blocked != nil && (blocked.StatusDescription != o.reason || !slices.Equal(tx.Explanation(blocked.ID).Implicit, o.Implicit)) {
		o.store(tx, blocked)
		summarizeQueued(job, o)
		tx.PutJob(job)
	}
}

// delay keeps one pending evaluation for the time at which failed work is due.
func (s *Scheduler) delay(tx *store.Tx, job *store.Job, previous *store.Evaluation, plan *placement.Plan) {
	if delayed := tx.Evaluation(job.Delayed); delayed != nil && delayed.WaitUntil.Equal(plan.Retry) {
		return
	}
	closeEvaluation(tx, job.Delayed, nomad.EvalStatusCancelled, superseded)
	if job.Delayed = ""; plan.Retry.IsZero() {
		return
	}
	delayed := newEvaluation(job, triggerFailure)
	delayed.WaitUntil, delayed.PreviousEval = plan.Retry, previous.ID
	delayed.StatusDescription = "failed work waits for the delay of its reschedule policy"
	job.Delayed, previous.NextEval = delayed.ID, delayed.ID
	tx.PutEvaluation(delayed)
}

// summarize gives the job's summary a row for each group that it has, or that
// still has work on a node.
func summarize(job *store.Job, in admitted, o outcome) {
	summarizeQueued(job, o)
	if in.job == nil {
		return
	}
	for name, counts := range job.Summary {
		if _, has := in.job.Group(name); !has && counts.Starting+counts.Running == 0 {
			delete(job.Summary, name)
		}
	}
}

func summarizeQueued(job *store.Job, o outcome) {
	for name, counts := range job.Summary {
		counts.Queued = o.queued[name]
		job.Summary[name] = counts
	}
}

// Metric returns the metrics that Nomad's clients show for an allocation.
func Metric(d spec.Decision, nodeID string) *nomad.AllocationMetric {
	metric := metricOf(d, naming.Listed)
	score := &nomad.NodeScoreMeta{NodeID: nodeID, Scores: map[string]float64{}}
	for _, step := range slices.Backward(d.Steps) {
		score.Scores[step.Name], score.NormScore = step.Score, step.Score // the first step decides
	}
	metric.ScoreMetaData = []*nomad.NodeScoreMeta{score}
	return metric
}

func metricOf(d spec.Decision, name func(map[string]int, string, []spec.Constraint) map[string]int) *nomad.AllocationMetric {
	metric := &nomad.AllocationMetric{
		NodesEvaluated: d.Nodes, NodesInPool: d.Nodes, NodesFiltered: d.Nodes - d.Feasible, DimensionExhausted: d.Exhausted,
	}
	for _, nodes := range d.Exhausted {
		metric.NodesExhausted += nodes
	}
	counts := map[string]int{}
	var constraints []spec.Constraint
	for _, c := range d.Checks {
		key := c.Name
		if !c.Standing {
			key, constraints = naming.Key(c.Constraint), append(constraints, c.Constraint)
		}
		if c.Excluded > 0 {
			counts[key] = c.Excluded // tasks may repeat a constraint
		}
	}
	metric.ConstraintFiltered = name(counts, d.Group, constraints)
	return metric
}
