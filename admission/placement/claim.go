package placement

import (
	"cmp"
	"maps"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Resources are the amounts of a node that allocations share out.
type Resources struct {
	CPU      int64 `json:",omitempty"` // MHz
	MemoryMB int64 `json:",omitempty"`
	DiskMB   int64 `json:",omitempty"`
	Cores    int64 `json:",omitempty"`
}

func resourcesOf(c *feasible.Capacity) Resources {
	return Resources{c.CPU, c.MemoryMB, c.DiskMB, c.Cores}
}

func (r Resources) plus(other Resources, times int64) Resources {
	return Resources{
		r.CPU + times*other.CPU, r.MemoryMB + times*other.MemoryMB,
		r.DiskMB + times*other.DiskMB, r.Cores + times*other.Cores,
	}
}

func (r Resources) most(other Resources) Resources {
	return Resources{max(r.CPU, other.CPU), max(r.MemoryMB, other.MemoryMB), max(r.DiskMB, other.DiskMB), max(r.Cores, other.Cores)}
}

func (r Resources) least(other Resources) Resources {
	return Resources{min(r.CPU, other.CPU), min(r.MemoryMB, other.MemoryMB), min(r.DiskMB, other.DiskMB), min(r.Cores, other.Cores)}
}

// short names the first amount of which r has less than is wanted, or is "".
func (r Resources) short(wanted Resources) string {
	switch {
	case wanted.Cores > max(r.Cores, 0):
		return "cores"
	case wanted.CPU > max(r.CPU, 0):
		return "cpu"
	case wanted.MemoryMB > max(r.MemoryMB, 0):
		return "memory"
	case wanted.DiskMB > max(r.DiskMB, 0):
		return "disk"
	}
	return ""
}

// amount returns the amount that short has named, or 0 for any other name.
func (r Resources) amount(name string) int64 {
	return map[string]int64{"cores": r.Cores, "cpu": r.CPU, "memory": r.MemoryMB, "disk": r.DiskMB}[name]
}

// holds returns how many times r covers each, up to limit.
func (r Resources) holds(each Resources, limit int64) int64 {
	for _, pair := range [...][2]int64{{r.CPU, each.CPU}, {r.MemoryMB, each.MemoryMB}, {r.DiskMB, each.DiskMB}, {r.Cores, each.Cores}} {
		if limit > 0 && pair[1] > 0 {
			limit = min(limit, pair[0]/pair[1])
		}
	}
	return max(limit, 0)
}

// Claim is the room that one allocation takes on its node: a slot, and the
// following. It is stored with the allocation, as JSON.
type Claim struct {
	NodeID string
	Resources

	// Ports are the static ports and the dynamic ones that were picked.
	Ports []nomad.Port `json:",omitempty"`

	// Devices are instances, each named vendor/type/model/id.
	Devices []string `json:",omitempty"`

	// Lasting marks work that does not end by itself.
	Lasting bool `json:",omitempty"`
}

// usage is the sum of some claims on one node.
type usage struct {
	Resources
	allocs int64
	taken  map[exclusive]int64
	turn   uint64 // when the latest was made
}

// exclusive is something that only one allocation can have.
type exclusive struct {
	network string
	port    int
	device  string
}

func portOf(p nomad.Port) exclusive {
	return exclusive{network: cmp.Or(p.HostNetwork, "default"), port: p.Value}
}

// isExclusive reports whether a port is a static one that no other allocation may have.
func isExclusive(p nomad.Port) bool { return p.Value > 0 && !p.IgnoreCollision }

func (u *usage) add(c Claim, times int64) {
	u.Resources = u.plus(c.Resources, times)
	u.allocs += times
	for _, p := range c.Ports {
		if isExclusive(p) {
			u.mark(portOf(p), times)
		}
	}
	for _, d := range c.Devices {
		u.mark(exclusive{device: d}, times)
	}
}

func (u *usage) mark(e exclusive, times int64) {
	if u.taken == nil {
		u.taken = map[exclusive]int64{}
	}
	if u.taken[e] += times; u.taken[e] <= 0 {
		delete(u.taken, e)
	}
}

func (u *usage) clone() *usage {
	clone := *u
	clone.taken = maps.Clone(u.taken)
	return &clone
}

// demand is what each allocation of a group asks of its node.
type demand struct {
	Resources
	phases  []Resources  // what runs at each stage of its life, if it reserves cores
	ports   []nomad.Port // static ones first; a dynamic one has no Value
	devices []*nomad.RequestedDevice
	lasting bool
}

// demandOf adds up a group's tasks. Tasks that run only before or only after
// the main ones use the same room as those, but not the same reserved cores.
func demandOf(job *spec.Job, g spec.Group) demand {
	d := demand{lasting: !isBatch(job)}
	networks := slices.Clone(g.Networks)
	var before, during, after, throughout Resources
	for t := range g.AllTasks() {
		r := spec.Value(t.Resources)
		phase := &during
		switch lifecycle := spec.Value(t.Lifecycle); {
		case lifecycle.Hook == nomad.TaskLifecycleHookPoststop:
			phase = &after
		case lifecycle.Hook == nomad.TaskLifecycleHookPrestart && lifecycle.Sidecar:
			phase = &throughout
		case lifecycle.Hook == nomad.TaskLifecycleHookPrestart:
			phase = &before
		}
		*phase = phase.plus(Resources{CPU: amount(r.CPU), MemoryMB: amount(r.MemoryMB) + amount(r.SecretsMB), Cores: amount(r.Cores)}, 1)
		networks = append(networks, r.Networks...)
		d.devices = append(d.devices, r.Devices...)
	}
	d.Resources = before.most(during).most(after).plus(throughout, 1)
	if d.Cores = before.Cores + during.Cores + after.Cores + throughout.Cores; d.Cores > 0 {
		d.phases = []Resources{before.plus(throughout, 1), during.plus(throughout, 1), after.plus(throughout, 1)}
	}
	d.DiskMB = amount(spec.Value(g.EphemeralDisk).SizeMB)
	for _, network := range networks {
		d.ports = slices.Concat(d.ports, spec.Value(network).ReservedPorts, spec.Value(network).DynamicPorts)
	}
	slices.SortStableFunc(d.ports, func(a, b nomad.Port) int { return cmp.Compare(min(b.Value, 1), min(a.Value, 1)) })
	return d
}

// amount bounds what a job asks for, so that sums cannot overflow.
func amount(n *int) int64 { return min(max(int64(spec.Value(n)), 0), 1<<31) }

// on returns the amounts on a given node, where a core stands for its MHz.
// Those count only while its task runs, as on a 1.7 server. Later ones charge more.
func (d *demand) on(c *feasible.Capacity) Resources {
	r := d.Resources
	for _, phase := range d.phases {
		r.CPU = max(r.CPU, phase.CPU+phase.Cores*min(c.CoreMHz, 1<<20))
	}
	return r
}

// plain reports whether the demand is only amounts and a slot.
func (d *demand) plain() bool { return len(d.ports) == 0 && len(d.devices) == 0 }

func isBatch(job *spec.Job) bool  { return spec.Finishes(spec.Value(job.Type)) }
func isSystem(job *spec.Job) bool { return spec.Everywhere(spec.Value(job.Type)) }
