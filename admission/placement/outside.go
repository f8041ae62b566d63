package placement

import (
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// These are for a caller whose plans another scheduler carries out, as Nomad does
// the controller's.

// Demand returns the amounts that one allocation of a group asks for.
func Demand(g spec.Group) Resources { return demandOf(new(spec.Job), g).Resources }

// Allocated is [Demand] for what Nomad has given an allocation, whose tasks have
// these lifecycles.
func Allocated(given nomad.AllocatedResources, lifecycles map[string]*nomad.TaskLifecycle) Resources {
	g := &nomad.TaskGroup{EphemeralDisk: &nomad.EphemeralDisk{SizeMB: new(int(given.Shared.DiskMB))}}
	for name, task := range given.Tasks {
		t := spec.Value(task)
		g.Tasks = append(g.Tasks, &nomad.Task{Name: name, Lifecycle: lifecycles[name], Resources: &nomad.Resources{
			CPU: new(int(t.Cpu.CpuShares)), MemoryMB: new(int(t.Memory.MemoryMB)), Cores: new(len(t.Cpu.ReservedCores)),
		}})
	}
	return Demand(spec.Group{TaskGroup: g})
}

// LargeEnough reports whether an idle node has the amounts for one allocation of a group.
func LargeEnough(c *feasible.Capacity, g spec.Group) bool {
	d := demandOf(new(spec.Job), g)
	return resourcesOf(c).short(d.on(c)) == ""
}

// Places returns how many more of a group's allocations a node's slots and the
// strategies' limits allow, whatever their size.
func (f *Fleet) Places(job *spec.Job, g spec.Group, nodeID string) int64 {
	view := f.index.View()
	defer view.Close()
	pos, known := view.Position(nodeID)
	if !known {
		return 0
	}
	runner, _, _ := job.Runner(g) // admission has refused a malformed one
	r := room{fleet: f, view: view, turn: turn{repair: true}}
	n, _ := r.places(limitsOf(f.settings.chain(runner.Strategy, inputs{})), pos)
	return n
}
