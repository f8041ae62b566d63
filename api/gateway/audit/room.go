package audit

import (
	"cmp"
	"maps"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/running"
)

// Unplaced is a group with allocations that must move, and for which the other
// nodes have no room beside the work that they run today.
type Unplaced struct {
	JobRef

	Group string
	Count int
	Why   string
}

// unplaced plays the move through on the nodes that are left: services by their
// priority, each packed as tightly as Nomad would. Batch work can wait its turn.
func (c *Cluster) unplaced(left []*spec.Node, displaced []Allocation) []Unplaced {
	list := []Unplaced{}
	if len(displaced) == 0 {
		return list
	}
	moving := map[string]bool{}
	for _, a := range displaced {
		moving[a.ID] = true
	}
	fleet := c.newFleet(left)
	for _, j := range c.jobs {
		byVersion := map[*version][]placement.Resident{}
		for _, a := range j.allocs {
			byVersion[j.versionOf(a)] = append(byVersion[j.versionOf(a)], resident(a, moving))
		}
		for v, residents := range byVersion {
			fleet.Occupy(v.job, residents)
		}
	}

	byPriority := func(a, b *job) int { return cmp.Compare(spec.Value(b.job.Priority), spec.Value(a.job.Priority)) }
	for _, j := range slices.SortedStableFunc(slices.Values(c.jobs), byPriority) {
		moves := slices.ContainsFunc(j.allocs, func(a *nomad.AllocationListStub) bool { return moving[a.ID] })
		if !moves || j.over || spec.Value(j.job.Type) != nomad.JobTypeService {
			continue
		}
		residents := make([]placement.Resident, len(j.allocs))
		for i, a := range j.allocs {
			residents[i] = resident(a, moving)
		}
		for _, g := range fleet.Rehouse(j.job, j.constraints(), residents) {
			list = append(list, Unplaced{JobRef: j.JobRef, Group: g.Decision.Group, Count: g.Unplaced, Why: g.Decision.Wait.Detail})
		}
	}
	return list
}

func resident(a *nomad.AllocationListStub, moving map[string]bool) placement.Resident {
	return placement.Resident{Group: a.TaskGroup, Index: running.Index(a.Name), NodeID: a.NodeID, Moving: moving[a.ID]}
}

func (c *Cluster) newFleet(nodes []*spec.Node) *placement.Fleet {
	fleet := placement.NewFleet(placement.Settings{Strategy: []string{"binpack"}})
	if !c.embedded {
		fleet.SharePortsByAddress()
	}
	for _, node := range nodes {
		if !c.embedded { // Nomad gives these keys no meaning
			node = new(*node)
			node.Meta = maps.Clone(node.Meta)
			delete(node.Meta, spec.MetaSlots)
			delete(node.Meta, spec.MetaNamespaces)
		}
		fleet.PutNode(node)
	}
	return fleet
}
