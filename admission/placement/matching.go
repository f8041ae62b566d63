package placement

import (
	"fmt"
	"maps"
	"slices"
)

// matching assigns members to the nodes of one domain by augmenting paths.
//
// It counts places, and gives each node as many as could possibly be used. So
// when it is stuck the domain is impossible, and when it is not, its answer
// holds unless unlike members overfill a node.
type matching struct {
	*cluster
	r      *room
	domain *domain

	edges  [][]*edge // by kind
	hosts  map[uint]*host
	seated int

	// stuck lists the kinds that have too few places between them.
	stuck []int
}

// host is a node in a matching.
type host struct {
	pos          uint
	places, used int64
	edges        []*edge

	// The most slots and the least size among the members that it could take.
	slots    int64
	smallest Resources
}

// edge says that a node can take some members of one kind.
type edge struct {
	kind         int
	host         *host
	places, used int64
}

func (c *cluster) match(r *room, d *domain) *matching {
	m := &matching{cluster: c, r: r, domain: d, hosts: map[uint]*host{}}
	// Members are added a kind at a time, so a hopeless domain is left early.
	for i, k := range c.kinds {
		m.connect(i, k)
		for range k.vacancies {
			visited := make([]bool, len(m.edges))
			if !m.augment(i, visited) {
				for kind, tried := range visited {
					if tried {
						m.stuck = append(m.stuck, kind)
					}
				}
				return m
			}
			m.seated++
		}
	}
	return m
}

// connect finds the nodes that can take a kind. As many as there are members
// is enough, since the others cannot then use them all, unless a
// distinct_property ties nodes together.
func (m *matching) connect(i int, k *kind) {
	var edges []*edge
	for _, pos := range m.domain.nodes {
		if len(edges) == m.total && !m.entangled {
			break
		}
		if k.eligible.Test(pos) && m.r.obstacle(k.group, pos) == "" {
			edges = append(edges, m.newEdge(i, k, pos))
		}
	}
	m.edges = append(m.edges, edges)
}

func (m *matching) newEdge(i int, k *kind, pos uint) *edge {
	size, free := k.demand.on(&m.view.Node(pos).Capacity), m.r.free(pos)
	slots, _ := m.r.places(k.limits, pos)
	if m.oneEach {
		slots = 1
	}
	h := m.hosts[pos]
	if h == nil {
		h = &host{pos: pos, smallest: size}
		m.hosts[pos] = h
	}
	h.slots, h.smallest = max(h.slots, slots), h.smallest.least(size)
	h.places = free.holds(h.smallest, h.slots)

	allowed, _ := k.allowance(m.view, pos)
	if slices.ContainsFunc(k.demand.ports, isExclusive) {
		allowed = 1
	}
	e := &edge{kind: i, host: h, places: free.holds(size, min(slots, allowed))}
	h.edges = append(h.edges, e)
	return e
}

// augment finds a place for one more member of a kind, moving others if it must.
func (m *matching) augment(kind int, visited []bool) bool {
	visited[kind] = true
	for _, e := range m.edges[kind] {
		if e.used < e.places && e.host.used < e.host.places {
			e.used++
			e.host.used++
			return true
		}
	}
	for _, e := range m.edges[kind] {
		for _, other := range e.host.edges {
			if e.used < e.places && other.used > 0 && !visited[other.kind] && m.augment(other.kind, visited) {
				other.used--
				e.used++
				return true
			}
		}
	}
	return false
}

// seats takes the matched places, or returns nil if they do not hold after all.
func (m *matching) seats() (seats []seat) {
	for i, edges := range m.edges {
		for _, e := range edges {
			for range e.used {
				if m.r.obstacle(m.kinds[i].group, e.host.pos) != "" {
					unseat(m.r, seats)
					return nil
				}
				seats = append(seats, sit(m.r, m.kinds[i], e.host.pos, nil))
			}
		}
	}
	return seats
}

func (m *matching) closerThan(other *matching) bool {
	if m.seated != other.seated {
		return m.seated > other.seated
	}
	return m.domain.name < other.domain.name
}

// conflict names members that have fewer places between them than they need.
func (m *matching) conflict() string {
	var kinds []*kind
	var nodes []uint
	for _, i := range m.stuck {
		kinds = append(kinds, m.kinds[i])
		for _, e := range m.edges[i] {
			nodes = append(nodes, e.host.pos)
		}
	}
	switch names := kindNames(kinds); {
	case len(nodes) == 0 && !slices.ContainsFunc(m.domain.nodes, kinds[0].eligible.Test):
		return "no node is eligible for " + names
	case len(nodes) == 0:
		return "no eligible node has room for " + names
	case len(kinds) == 1:
		return fmt.Sprintf("%s has only %s", names, m.nodeNames(nodes))
	default:
		return fmt.Sprintf("%s share only %s", names, m.nodeNames(nodes))
	}
}

// overfull is the conflict of a domain in which backtracking found nothing.
func (m *matching) overfull() string {
	nodes := slices.Collect(maps.Keys(m.hosts))
	return fmt.Sprintf("%s do not fit together on %s in any arrangement", kindNames(m.kinds), m.nodeNames(nodes))
}
