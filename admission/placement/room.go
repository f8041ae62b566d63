package placement

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// horizon says which of the fleet's claims count.
type horizon int

const (
	now        horizon = iota // all of them, and the holds of work that is ahead
	afterBatch                // those that will not end by themselves
	idle                      // none
)

// room is the fleet as one job sees it. Claims tried on it stay in it.
type room struct {
	fleet   *Fleet
	view    feasible.View
	horizon horizon
	turn    turn

	tried   map[uint]*usage
	touched bitset.BitSet // the keys of tried, for speed
	claims  uint64
}

// unused stands for a node on which nothing counts.
var unused node

func (r *room) node(pos uint) *node {
	if r.horizon == idle {
		return &unused
	}
	return r.fleet.positions[pos]
}

// usage returns what is taken on a node. Only add may change it.
func (r *room) usage(pos uint) *usage {
	if r.touched.Test(pos) {
		return r.tried[pos]
	}
	n := r.node(pos)
	if r.horizon != now {
		return &n.lasting
	}
	if !r.heldAhead(pos) {
		return &n.used
	}
	u := r.fork(pos, &n.used)
	for _, h := range n.held {
		if h.before(r.turn) {
			u.add(h.claim, 1)
		}
	}
	return u
}

func (r *room) heldAhead(pos uint) bool {
	return slices.ContainsFunc(r.node(pos).held, func(h hold) bool { return h.before(r.turn) })
}

func (r *room) fork(pos uint, u *usage) *usage {
	if r.tried == nil {
		r.tried = map[uint]*usage{}
	}
	r.touched.Set(pos)
	r.tried[pos] = u.clone()
	return r.tried[pos]
}

// add tries a claim on a node, or with times -1 takes it off.
func (r *room) add(pos uint, c Claim, times int64) *usage {
	u := r.usage(pos)
	if !r.touched.Test(pos) {
		u = r.fork(pos, u)
	}
	u.add(c, times)
	return u
}

// free returns the amounts that are left on a node.
func (r *room) free(pos uint) Resources {
	return resourcesOf(&r.view.Node(pos).Capacity).plus(r.usage(pos).Resources, -1)
}

// candidate describes a node to a strategy.
func (r *room) candidate(pos uint) candidate {
	c := candidate{capacity: &r.view.Node(pos).Capacity, used: r.usage(pos), node: r.node(pos)}
	if r.horizon != now {
		c.node = &unused // what a node reports today passes too
	}
	return c
}

// places returns how many more allocations a node takes, whatever their size,
// and what sets that number.
func (r *room) places(limits []strategy, pos uint) (n int64, limit string) {
	c := r.candidate(pos)
	n, limit = c.capacity.Slots-c.used.allocs, "slots"
	for _, s := range limits {
		if left := s.headroom(c); left < n {
			n, limit = left, s.name
		}
	}
	return max(n, 0), limit
}

// lacks names what a node has too little of for one more allocation, or is "".
func (r *room) lacks(d *demand, limits []strategy, pos uint) string {
	if n, limit := r.places(limits, pos); n == 0 {
		return limit
	}
	if short := r.free(pos).short(d.on(&r.view.Node(pos).Capacity)); short != "" || d.plain() {
		return short
	}
	_, short := r.claim(d, pos)
	return short
}

// claim picks the ports and devices for an allocation, or names what is taken.
func (r *room) claim(d *demand, pos uint) (c Claim, short string) {
	n := r.view.Node(pos)
	c = Claim{NodeID: n.ID, Resources: d.on(&n.Capacity), Lasting: d.lasting}
	if short = r.pickPorts(&c, d, pos); short == "" {
		short = r.pickDevices(&c, d, pos)
	}
	return c, short
}

func (r *room) pickPorts(c *Claim, d *demand, pos uint) (short string) {
	capacity, taken := &r.view.Node(pos).Capacity, r.usage(pos).taken
	open := func(e exclusive) bool {
		copies := capacity.Addresses(e.network)
		if !r.fleet.portsByAddress || copies == feasible.Unlimited {
			copies = 1
		}
		return taken[e] < copies && !capacity.Reserves(e.network, e.port)
	}
	next := capacity.DynamicPorts.First
	for _, p := range d.ports {
		p.HostNetwork, _ = r.view.Lookup(pos, p.HostNetwork)
		if isExclusive(p) && !open(portOf(p)) {
			return fmt.Sprintf("port %d", p.Value)
		}
		for ; p.Value <= 0; next++ {
			if next > capacity.DynamicPorts.Last {
				return "dynamic ports"
			}
			e := exclusive{network: portOf(p).network, port: next}
			if open(e) && !d.hasStatic(next) {
				p.Value = next
			}
		}
		c.Ports = append(c.Ports, p)
	}
	return ""
}

func (d *demand) hasStatic(port int) bool {
	for _, p := range d.ports {
		if p.Value <= 0 || p.Value == port {
			return p.Value == port
		}
	}
	return false
}

func (r *room) pickDevices(c *Claim, d *demand, pos uint) (short string) {
	taken := r.usage(pos).taken
requests:
	for _, request := range d.devices {
		count := cmp.Or(spec.Value(request.Count), 1)
		for _, instances := range r.view.Devices(pos, request) {
			instances = slices.DeleteFunc(instances, func(name string) bool {
				return taken[exclusive{device: name}] > 0 || slices.Contains(c.Devices, name)
			})
			if uint64(len(instances)) >= count {
				c.Devices = append(c.Devices, instances[:count]...)
				continue requests
			}
		}
		return "device " + request.Name
	}
	return ""
}
