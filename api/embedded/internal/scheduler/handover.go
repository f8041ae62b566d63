package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/wire"
)

// Assignments lists what a node's agent should run and stop.
func Assignments(tx *store.Tx, nodeID string) (wire.Assignments, error) {
	node := tx.Node(nodeID)
	if node == nil || !node.Agent || node.Status == nomad.NodeStatusDown {
		return wire.Assignments{}, notReady(nodeID)
	}
	list := wire.Assignments{
		Index: max(tx.AssignedIndex(nodeID), node.ModifyIndex, tx.Indexes().Restored),
		Run:   []wire.Assignment{}, Stop: []string{},
	}
	live, stopping := tx.LiveAllocations(nodeID), map[store.JobKey]bool{}
	for _, a := range live {
		if a.Retired {
			list.Stop, stopping[a.Job] = append(list.Stop, a.ID), true
		}
	}
	for _, a := range live {
		if behind := (a.Follows || len(a.After) > 0) && !a.HandedOver && stopping[a.Job]; !a.Retired && !behind {
			list.Run = append(list.Run, wire.Assignment{ID: a.ID, ClientStatus: a.ClientStatus})
		}
	}
	return list, nil
}

// OwnAllocation returns an allocation of the given node.
func OwnAllocation(tx *store.Tx, nodeID, allocID string) (*store.Allocation, error) {
	if a := tx.Allocation(allocID); a != nil && a.Claim.NodeID == nodeID {
		return a, nil
	}
	return nil, refuse(ErrNotFound, "alloc not found: %q is not on the node %q", allocID, nodeID)
}

// HandOver gives an allocation to its agent, if the node still meets the
// constraints that placed it. If it does not, the allocation is placed again.
//
// For a member of a parallel cluster it waits until the other members' agents
// ask too. If that takes long it returns [ErrNotYet], and should be called again.
func (s *Scheduler) HandOver(ctx context.Context, nodeID, allocID string) (wire.Handover, error) {
	deadline := time.Now().Add(arrivalWait)
	for {
		changed := s.store.Watch(store.RecordTopic(allocID))
		handover, err := s.handOver(nodeID, allocID, deadline.Add(arrivalGrace))
		if !errors.Is(err, ErrNotYet) {
			return handover, err
		}
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
			return handover, err
		case <-ctx.Done():
			s.depart(allocID)
			return handover, err
		}
	}
}

func (s *Scheduler) handOver(nodeID, allocID string, presentUntil time.Time) (handover wire.Handover, err error) {
	var refusal error // unlike an error, it keeps what was written
	err = s.store.Update(func(tx *store.Tx) error {
		refusal = nil
		a, err := OwnAllocation(tx, nodeID, allocID)
		if err != nil {
			return err
		}
		job, v := tx.Owner(a), tx.Version(a.Job, a.JobIndex)
		if a.Retired || !a.Live() || job == nil || v == nil {
			return withdrawn("it should no longer run")
		}
		in := admitted{tx.Spec(job, v), verdict{implicit: tx.Explanation(a.ID).Implicit}}
		if why := s.unfit(a, in); why != "" {
			s.lose(tx, a, why)
			refusal = withdrawn(why)
			return nil
		}
		if a.Member && !a.HandedOver {
			s.arrivals.add(a, in.job, presentUntil)
			if refusal = s.startCluster(tx, job); refusal != nil {
				return nil
			}
			a = tx.Allocation(allocID)
		}
		s.start(tx, a)
		handover = wire.Handover{Allocation: a.Nomad(in.job), Env: peerEnv(tx, a, in)}
		return nil
	})
	return handover, cmp.Or(err, refusal)
}

func withdrawn(why string) error { return refuse(ErrConflict, "the allocation is withdrawn: %s", why) }

// start notes that an allocation's agent may run it.
func (s *Scheduler) start(tx *store.Tx, a *store.Allocation) {
	if !a.HandedOver {
		a.HandedOver, a.Started, a.ClientDescription = true, tx.Now, ""
		s.put(tx, a)
	}
}

func needsOf(a *store.Allocation, in admitted) *feasible.Needs {
	group, _ := in.job.Group(a.Group)
	return feasible.NeedsOf(in.job, group, in.implicit).At(a.Index)
}

// unfit says why an allocation's node may not start it, or is "".
func (s *Scheduler) unfit(a *store.Allocation, in admitted) string {
	var failed []string
	for _, failure := range s.fleet.Index().Verdict(needsOf(a, in), a.Claim.NodeID).Failed {
		if failure.Name != feasible.CheckStatus { // a closed node may finish what it has
			failed = append(failed, failure.Name)
		}
	}
	if len(failed) == 0 {
		return ""
	}
	return "its node no longer passes " + strings.Join(failed, ", ")
}

// peerEnv tells a member of a parallel cluster where the others are.
func peerEnv(tx *store.Tx, a *store.Allocation, in admitted) map[string]string {
	members := placement.Members(in.job)
	if !slices.Contains(members, a.Group) {
		return nil
	}
	var peers []placement.Peer
	for _, other := range tx.CurrentAllocations(a.Job) {
		if slices.Contains(members, other.Group) {
			peers = append(peers, placement.Peer{Group: other.Group, Index: other.Index, Node: other.NodeName, Address: other.NodeIP})
		}
	}
	return placement.PeerEnv(peers)
}

// Report stores what an agent says of one of its allocations.
func (s *Scheduler) Report(nodeID, allocID string, status wire.AllocationStatus) error {
	var ends bool
	switch status.ClientStatus {
	case nomad.AllocClientStatusComplete, nomad.AllocClientStatusFailed, nomad.AllocClientStatusLost:
		ends = true
	case nomad.AllocClientStatusPending, nomad.AllocClientStatusRunning:
	default:
		return refuse(ErrInvalid,
			"ClientStatus is %q; it takes pending, running, complete, failed or lost", status.ClientStatus)
	}
	dropNulls(&status)
	return s.store.Update(func(tx *store.Tx) error {
		a, err := OwnAllocation(tx, nodeID, allocID)
		if err != nil {
			return err
		}
		finished := status.ClientStatus == nomad.AllocClientStatusComplete && spec.Finishes(a.JobType)
		if !a.Live() && (!finished || a.ClientStatus != nomad.AllocClientStatusLost || sharesFate(tx, a)) {
			return nil // a repeat, or too late to matter
		}
		if !a.HandedOver && status.ClientStatus == nomad.AllocClientStatusLost {
			s.lose(tx, a, status.ClientDescription)
			return nil
		}
		if !a.Live() {
			s.reinstate(tx, a)
		} else if ends {
			s.end(tx, a, status.ClientStatus, status.ClientDescription)
		}
		a.HandedOver, a.TaskStates = true, status.TaskStates
		a.ClientStatus, a.ClientDescription = status.ClientStatus, status.ClientDescription
		s.put(tx, a)
		if ends && !finished {
			s.reconsider(tx, a, triggerFailure)
		}
		if job := tx.Owner(a); ends && job != nil && s.arrivals[a.Job] != nil {
			_ = s.startCluster(tx, job) // it may have waited for this one to stop; if not, it waits on
		}
		return nil
	})
}

// reinstate counts work as done that was given up for lost, and withdraws its
// replacement, unless that has started. So finished work does not run again.
func (s *Scheduler) reinstate(tx *store.Tx, a *store.Allocation) {
	job := tx.Owner(a)
	if job == nil || job.Current.Index != a.JobIndex {
		return
	}
	for _, other := range tx.CurrentAllocations(a.Job) {
		replaces := other.Group == a.Group && other.Index == a.Index && other.ID != a.ID &&
			(!job.Everywhere() || other.Claim.NodeID == a.Claim.NodeID)
		if replaces && other.HandedOver {
			return
		} else if replaces {
			s.stop(tx, other, "the allocation that it replaced had finished after all")
		}
	}
	a.Retired, a.DesiredStatus, a.DesiredDescription, a.Next = false, nomad.AllocDesiredStatusRun, "", ""
	s.reconsider(tx, a, triggerNode)
}
