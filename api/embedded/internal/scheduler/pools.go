package scheduler

import (
	"slices"

	"github.com/google/uuid"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/internal/pools"
	"github.com/tacit/tacit/api/embedded/internal/store"
)

// ForPools returns the scheduler as the manager of pools needs it. Its calls run
// on the store's writer, so each falls between two placements.
func (s *Scheduler) ForPools() pools.Server { return poolServer{s} }

type poolServer struct{ s *Scheduler }

func (p poolServer) Changed() <-chan struct{} { return p.s.changed }

// announce tells the pools that a commit touched jobs or nodes.
func (s *Scheduler) announce() {
	if len(s.round.jobs)+len(s.round.nodes) > 0 {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (p poolServer) Observe(nodeIDs []string) (view pools.View, err error) {
	err = p.s.store.Update(func(tx *store.Tx) error {
		view = pools.View{Nodes: make(map[string]pools.Node, len(nodeIDs))}
		for _, l := range p.s.waiting.lines {
			if work, waits := p.s.work(tx, l); waits {
				view.Waiting = append(view.Waiting, p.withCluster(tx, l, work))
			}
		}
		for _, id := range nodeIDs {
			if doc := tx.NodeDocument(id); doc != nil {
				view.Nodes[id] = pools.Node{Node: doc, Busy: len(tx.LiveAllocations(id)) > 0}
			}
		}
		return nil
	})
	return view, err
}

// withCluster adds what the pools must know of a parallel cluster's member, which
// has a line to itself.
func (p poolServer) withCluster(tx *store.Tx, l *line, work pools.Waiting) pools.Waiting {
	members := placement.Members(work.Job)
	if !slices.Contains(members, work.Group) {
		return work
	}
	work.Member, work.Unmatched = true, p.s.fleet.Index().Explain(l.needs, false).Feasible == 0
	for _, a := range tx.CurrentAllocations(l.jobs[0].job) {
		if a.Live() && a.JobIndex == l.jobs[0].order && slices.Contains(members, a.Group) {
			work.Peer = tx.NodeDocument(a.Claim.NodeID)
			break
		}
	}
	return work
}

func (p poolServer) SetEligible(nodeIDs []string, eligible bool) error {
	return p.s.store.Update(func(tx *store.Tx) error {
		for _, id := range nodeIDs {
			if node, doc := tx.Node(id), tx.NodeDocument(id); node != nil && doc != nil && !doc.Drain {
				doc.SchedulingEligibility = eligibility(eligible)
				p.s.putNode(tx, node, doc)
			}
		}
		return nil
	})
}

func (p poolServer) Controller() (id string, err error) {
	err = p.s.store.Update(func(tx *store.Tx) error {
		const name = "controller"
		if id = string(tx.Blob(name)); id == "" {
			id = uuid.NewString()
			tx.PutBlob(name, []byte(id))
		}
		return nil
	})
	return id, err
}

func (p poolServer) Runners() (runners []pools.Runner, err error) {
	err = p.s.store.View(func(tx *store.Tx) error {
		for r := range tx.Runners() {
			runners = append(runners, *r)
		}
		return nil
	})
	return runners, err
}

func (p poolServer) SaveRunner(r pools.Runner) error {
	return p.s.store.Update(func(tx *store.Tx) error {
		tx.PutRunner(r)
		return nil
	})
}

func (p poolServer) RemoveRunner(id string) error {
	return p.s.store.Update(func(tx *store.Tx) error {
		tx.DeleteRunner(id)
		if node := tx.NodeDocument(id); node != nil && node.Meta[spec.MetaPool] != "" { // a leak's id may be any node's
			p.s.deleteNode(tx, id)
		}
		return nil
	})
}
