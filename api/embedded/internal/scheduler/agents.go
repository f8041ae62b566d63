package scheduler

import (
	"cmp"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/embedded/internal/store"
	"github.com/tacit/tacit/api/wire"
)

// Join stores an agent's node as ready. A node that was closed or draining
// stays so, since the agent did not decide that.
func (s *Scheduler) Join(doc *spec.Node, load placement.Load) (wire.Lease, error) {
	doc.Status, doc.StatusDescription = nomad.NodeStatusReady, ""
	if err := prepare(doc); err != nil {
		return wire.Lease{}, err
	}
	err := s.store.Update(func(tx *store.Tx) error {
		node := &store.Node{Agent: true, Load: load}
		if old := tx.NodeDocument(doc.ID); old != nil {
			if err := checkInstance(old, doc); err != nil {
				return err
			}
			node.CreateIndex = old.CreateIndex
			doc.Drain, doc.DrainStrategy, doc.LastDrain = old.Drain, old.DrainStrategy, old.LastDrain
			if old.SchedulingEligibility == nomad.NodeSchedulingIneligible {
				doc.SchedulingEligibility = old.SchedulingEligibility
			}
		}
		doc.StatusUpdatedAt = tx.Now.Unix()
		s.putNode(tx, node, doc)
		s.leases.renew(doc.ID, load, time.Now())
		return nil
	})
	return wire.Lease{TTL: s.settings.Load().TTL}, err
}

// checkInstance refuses a second agent for a node that is up.
func checkInstance(old, doc *spec.Node) error {
	holder := old.Attributes[wire.AttrInstance]
	if old.Status == nomad.NodeStatusDown || holder == "" || holder == doc.Attributes[wire.AttrInstance] {
		return nil
	}
	return refuse(ErrConflict, "node %s is up under another agent; give each agent its own -node-id", doc.ID)
}

// Heartbeat renews an agent's lease, and stores its load if that has changed.
func (s *Scheduler) Heartbeat(nodeID string, load placement.Load) (wire.Lease, error) {
	lease := wire.Lease{TTL: s.settings.Load().TTL}
	held, news := s.leases.renew(nodeID, load, time.Now())
	if !held {
		return lease, notReady(nodeID)
	}
	if !news {
		return lease, nil
	}
	return lease, s.store.Update(func(tx *store.Tx) error {
		node := tx.Node(nodeID)
		if node == nil || node.Status == nomad.NodeStatusDown {
			return notReady(nodeID)
		}
		node.Load, s.round.nodes[nodeID] = load, true
		tx.UpdateNode(node)
		s.leases.grant(nodeID, load, time.Now())
		if s.fleet.SetLoad(nodeID, load) {
			s.waiting.ease(nodeID)
		}
		return nil
	})
}

// LastSeen returns when a ready agent was last heard from.
func (s *Scheduler) LastSeen(nodeID string) (time.Time, bool) { return s.leases.lastSeen(nodeID) }

// Leave marks an agent's node down at the agent's request.
func (s *Scheduler) Leave(nodeID string) error {
	return s.store.Update(func(tx *store.Tx) error {
		s.markDown(tx, nodeID, "its agent shut down")
		return nil
	})
}

func (s *Scheduler) expireLeases(tx *store.Tx) {
	for _, id := range s.leases.expired(time.Now(), s.settings.Load().TTL) {
		s.markDown(tx, id, "its agent missed its heartbeats")
	}
}

func (s *Scheduler) markDown(tx *store.Tx, nodeID, why string) {
	seen, held := s.leases.lastSeen(nodeID)
	node, doc := tx.Node(nodeID), tx.NodeDocument(nodeID)
	if !held || node == nil || doc == nil {
		return
	}
	doc.Status, doc.StatusDescription, doc.StatusUpdatedAt = nomad.NodeStatusDown, why, seen.Unix()
	s.putNode(tx, node, doc)
	name := cmp.Or(doc.Name, nodeID)
	s.round.after = append(s.round.after, func() { s.log.Info("node is down", "node", name, "reason", why) })
}
