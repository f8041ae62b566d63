package scheduler

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/internal/workmeter"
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
	next := s.place(tx, job, evalID, in, plan.Place)
	slices.SortFunc(plan.Stop, func(a, b placement.Stop) int { return cmp.Compare(a.ID, b.ID) })
	for _, stop := range plan.Stop {
		if a := tx.Allocation(stop.ID); a != nil {
			if a.Next = next[a.ID]; stop.Lost {
				s.end(tx, a, nomad.AllocClientStatusLost, stop.Reason)
			}
			s.stop(tx, a, stop.Reason)
		}
	}
	for _, id := range slices.Sorted(slices.Values(plan.Update)) {
		if a := tx.Allocation(id); a != nil {
			a.EvalID, a.JobVersion, a.JobIndex = evalID, job.Current.Number, job.Current.Index
			s.put(tx, a)
			s.reaffirm(tx, a, in, plan)
		}
	}
}

// place stores new allocations, and returns their ids by those that they replace.
// It goes by node and by id at once, since bbolt takes quadratic time to insert
// many keys in any order but theirs.
func (s *Scheduler) place(tx *store.Tx, job *store.Job, evalID string, in admitted, placements []placement.Placement) map[string]string {
	if len(placements) == 0 {
		return nil
	}
	slices.SortFunc(placements, func(a, b placement.Placement) int { return cmp.Compare(a.Claim.NodeID, b.Claim.NodeID) })
	next, members, node := map[string]string{}, placement.Members(in.job), new(store.Node)
	for i, id := range newIDs(len(placements)) {
		p := placements[i]
		if node.ID != p.Claim.NodeID {
			node = cmp.Or(tx.Node(p.Claim.NodeID), new(store.Node))
		}
		a := newAllocation(job, node, p)
		a.ID, a.EvalID, a.Member = id, evalID, slices.Contains(members, p.Group)
		s.put(tx, a)
		tx.PutExplanation(store.Explanation{Implicit: binding(in.implicit, p.Group), Decisions: []spec.Decision{p.Decision}}, a.ID)
		next[p.Previous] = a.ID
		nodeID, name := node.ID, node.Name
		s.round.after = append(s.round.after, func() { s.meter.Holds(nodeID, name) })
	}
	return next
}

// newIDs returns ids in order.
func newIDs(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = uuid.NewString()
	}
	slices.Sort(ids)
	return ids
}

func newAllocation(job *store.Job, node *store.Node, p placement.Placement) *store.Allocation {
	a := &store.Allocation{
		Group: p.Group, Index: p.Index, NodeName: node.Name, NodeIP: node.Address,
		Job: job.JobKey, JobType: job.Type, JobVersion: job.Current.Number, JobIndex: job.Current.Index,
		Claim: p.Claim, Tasks: p.Tasks, Domain: p.Domain, Follows: len(p.After) > 0, Previous: p.Previous, Reschedules: p.Reschedules,
		DesiredStatus: nomad.AllocDesiredStatusRun, ClientStatus: nomad.AllocClientStatusPending,
	}
	if !node.Agent {
		a.ClientDescription = "its node has no agent, so it holds its place and nothing runs"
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
			tx.PutExplanation(store.Explanation{Implicit: binding(in.implicit, a.Group), Decisions: []spec.Decision{d}}, a.ID)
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

	run := workmeter.Run{NodeID: claim.NodeID, Started: a.Started, Ended: a.Ended, Outcome: workmeter.Outcome(status)}
	if a.Retired && status == nomad.AllocClientStatusComplete {
		run.Outcome = workmeter.Stopped
	}
	s.round.after = append(s.round.after, func() { s.meter.Ended(run) })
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
	s.disband(tx, a)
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
			return refuse(ErrConflict, "the allocation has ended or is stopping already: %s",
				cmp.Or(a.DesiredDescription, a.ClientStatus))
		}
		s.stop(tx, a, "it was stopped on request")
		receipt = s.submit(tx, job, triggerStop, 0)
		s.expedite(tx, job, a.Group)
		return nil
	})
	return receipt, err
}
