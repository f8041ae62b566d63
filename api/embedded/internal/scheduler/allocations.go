package scheduler

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/embedded/internal/store"
)

// claim takes the room that a plan needs.
func (s *Scheduler) claim(plan *placement.Plan) {
	for _, id := range s.fleet.Apply(plan) {
		s.waiting.ease(id)
	}
	s.round.undo = append(s.round.undo, func() {
		for _, p := range plan.Place {
			s.fleet.Release(p.Claim)
			s.waiting.ease(p.Claim.NodeID)
		}
	})
}

// apply stores what a plan does to a job's allocations.
func (s *Scheduler) apply(tx *store.Tx, job *store.Job, evalID string, in admitted, plan *placement.Plan) {
	next := map[string]string{}
	for i, id := range newIDs(len(plan.Place)) {
		p := plan.Place[i]
		a := newAllocation(tx, job, p)
		a.ID, a.EvalID = id, evalID
		s.put(tx, a)
		tx.PutExplanation(a.ID, store.Explanation{Implicit: binding(in.implicit, p.Group), Decisions: []spec.Decision{p.Decision}})
		next[p.Previous] = a.ID
	}
	for _, stop := range plan.Stop {
		if a := tx.Allocation(stop.ID); a != nil {
			if a.Next = next[a.ID]; stop.Lost {
				s.end(tx, a, nomad.AllocClientStatusLost, stop.Reason)
			}
			s.stop(tx, a, stop.Reason)
		}
	}
	for _, id := range plan.Update {
		if a := tx.Allocation(id); a != nil {
			a.EvalID, a.JobVersion, a.JobIndex = evalID, job.Current.Number, job.Current.Index
			s.put(tx, a)
			s.reaffirm(tx, a, in, plan)
		}
	}
}

// newIDs returns ids in order, since bbolt takes quadratic time to insert many
// keys in any other.
func newIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = uuid.NewString()
	}
	slices.Sort(ids)
	return ids
}

func newAllocation(tx *store.Tx, job *store.Job, p placement.Placement) *store.Allocation {
	a := &store.Allocation{
		Group: p.Group, Index: p.Index,
		Job: job.JobKey, JobType: job.Type, JobVersion: job.Current.Number, JobIndex: job.Current.Index,
		Claim: p.Claim, Tasks: p.Tasks, After: p.After, Previous: p.Previous, Reschedules: p.Reschedules,
		DesiredStatus: nomad.AllocDesiredStatusRun, ClientStatus: nomad.AllocClientStatusPending,
	}
	if node := tx.Node(p.Claim.NodeID); node != nil {
		if a.NodeName, a.NodeIP = node.Name, node.Address; !node.Agent {
			a.ClientDescription = "its node has no agent, so it holds its place and nothing runs"
		}
	}
	return a
}

// reaffirm explains an allocation that stays on its node under a changed job.
// That was a decision too, made under the new constraints. The steps that first
// chose the node remain.
func (s *Scheduler) reaffirm(tx *store.Tx, a *store.Allocation, in admitted, plan *placement.Plan) {
	old := tx.Explanation(a.ID)
	for _, g := range plan.Groups {
		if d := g.Decision; d.Group == a.Group && len(old.Decisions) > 0 {
			d.Checks, d.Steps, d.Wait, d.Exhausted = s.checksOn(a, in), old.Decisions[0].Steps, nil, nil
			tx.PutExplanation(a.ID, store.Explanation{Implicit: binding(in.implicit, a.Group), Decisions: []spec.Decision{d}})
		}
	}
}

func (s *Scheduler) checksOn(a *store.Allocation, in admitted) []spec.Check {
	view := s.fleet.Index().View()
	defer view.Close()
	needs := needsOf(a, in)
	checks := view.Checks(needs)
	if pos, known := view.Position(a.Claim.NodeID); known {
		return view.ChecksOn(needs, checks, pos)
	}
	return checks
}

func binding(implicit []spec.Constraint, group string) []spec.Constraint {
	var bound []spec.Constraint
	for _, c := range implicit {
		if c.Binds(group) {
			bound = append(bound, c)
		}
	}
	return bound
}

// put stores an allocation. Every change to one comes through here.
func (s *Scheduler) put(tx *store.Tx, a *store.Allocation) {
	tx.PutAllocation(a)
	s.rosters.update(a)
	s.round.jobs[a.Job] = true
}

// end gives an allocation's place back, unless it has ended already.
func (s *Scheduler) end(tx *store.Tx, a *store.Allocation, status, description string) {
	if !a.Live() {
		return
	}
	a.Ended, a.ClientStatus, a.ClientDescription = tx.Now, status, description
	claim := a.Claim
	s.fleet.Release(claim)
	s.waiting.ease(claim.NodeID)
	s.round.undo = append(s.round.undo, func() { s.fleet.Claim(claim) })
}

// stop retires an allocation. One that an agent has taken keeps its place until
// the agent reports its end.
func (s *Scheduler) stop(tx *store.Tx, a *store.Allocation, reason string) {
	a.Retired, a.DesiredStatus, a.DesiredDescription = true, nomad.AllocDesiredStatusStop, reason
	if !a.HandedOver {
		s.end(tx, a, nomad.AllocClientStatusComplete, "it was stopped before it started")
	}
	s.put(tx, a)
}

func (s *Scheduler) stopAll(tx *store.Tx, key store.JobKey, reason string) {
	for _, a := range tx.CurrentAllocations(key) {
		s.stop(tx, a, reason)
	}
}

// lose ends an allocation through no fault of its own, to be placed again.
func (s *Scheduler) lose(tx *store.Tx, a *store.Allocation, why string) {
	s.end(tx, a, nomad.AllocClientStatusLost, why)
	for _, task := range a.TaskStates {
		if task != nil && task.FinishedAt.IsZero() {
			task.State, task.FinishedAt = "dead", tx.Now
		}
	}
	s.put(tx, a)
	s.reconsider(tx, a, triggerNode)
}

// NotFound returns the error for a record that does not exist.
func NotFound(kind, id string) error {
	return api.Errorf(http.StatusNotFound, "%s not found: %q", kind, id)
}

// StopAllocation stops an allocation, and has its job place another.
func (s *Scheduler) StopAllocation(id string, allowed func(namespace string) error) (receipt Receipt, err error) {
	err = s.store.Update(func(tx *store.Tx) error {
		a := tx.Allocation(id)
		if a == nil {
			return NotFound("alloc", id)
		}
		if err := allowed(a.Job.Namespace); err != nil {
			return err
		}
		job := tx.Owner(a)
		if job == nil || a.Retired || !a.Live() {
			return api.Errorf(http.StatusConflict, "the allocation has ended or is stopping already: %s",
				cmp.Or(a.DesiredDescription, a.ClientStatus))
		}
		s.stop(tx, a, "it was stopped on request")
		receipt = s.submit(tx, job, triggerStop, 0)
		s.expedite(tx, job, a.Group)
		return nil
	})
	return receipt, err
}
