package placement

import (
	"cmp"
	"slices"
)

// backtrack tries the arrangements of unlike members in one domain, which is
// bin packing, until it has seen them all or spent its steps.
type backtrack struct {
	*matching
	order []int // each member's kind
	seats []seat
	steps int // left; below zero, the search was cut short

	// alike is set when nodes differ only in their room and the kinds they take,
	// and then numbers the hosts by those kinds.
	alike map[*host]int
}

// few bounds the nodes that pruning looks at, so that a step stays cheap.
const few = 64

// likeness is equal for nodes that any remaining member could swap.
type likeness struct {
	kinds               int
	free                Resources
	slots, allocs       int64
	coreMHz             int64
	containers, volumes int
}

func newBacktrack(m *matching, steps int) *backtrack {
	b := &backtrack{matching: m, steps: steps}
	for i, k := range m.kinds {
		b.order = append(b.order, slices.Repeat([]int{i}, len(k.vacancies))...)
	}
	slices.SortFunc(b.order, func(i, j int) int { // the most constrained first, then the largest
		x, y := m.kinds[i].demand, m.kinds[j].demand
		return cmp.Or(cmp.Compare(len(m.edges[i]), len(m.edges[j])), cmp.Compare(y.MemoryMB, x.MemoryMB), cmp.Compare(y.CPU, x.CPU), cmp.Compare(i, j))
	})
	if slices.ContainsFunc(m.kinds, func(k *kind) bool { return !k.demand.plain() || len(k.distinct) > 0 }) {
		return b
	}
	b.alike = map[*host]int{}
	numbers := map[string]int{}
	for _, h := range m.hosts {
		takes := make([]byte, len(m.kinds))
		for _, e := range h.edges {
			takes[e.kind] = 1
		}
		numbers[string(takes)] = cmp.Or(numbers[string(takes)], len(numbers)+1)
		b.alike[h] = numbers[string(takes)]
	}
	return b
}

// solve seats the members from the given one on. Members of one kind take nodes
// in order, so it starts at the edge that the last of its kind took.
func (b *backtrack) solve(member, from int) bool {
	if member == len(b.order) {
		return true
	}
	i := b.order[member]
	if member == 0 || b.order[member-1] != i {
		if from = 0; !b.sumsAllow(member) {
			return false
		}
	}
	k := b.kinds[i]
	var tried []likeness
	for at := from; at < len(b.edges[i]); at++ {
		if b.steps--; b.steps < 0 {
			return false
		}
		h := b.edges[i][at].host
		if b.r.obstacle(k.group, h.pos) != "" {
			continue
		}
		if b.alike != nil {
			like := b.likeness(h)
			if slices.Contains(tried, like) {
				continue
			}
			if len(tried) < few {
				tried = append(tried, like)
			}
		}
		b.seats = append(b.seats, sit(b.r, k, h.pos, nil))
		if b.solve(member+1, at) {
			return true
		}
		unseat(b.r, b.seats[member:])
		b.seats = b.seats[:member]
	}
	return false
}

func (b *backtrack) likeness(h *host) likeness {
	c := b.r.candidate(h.pos)
	return likeness{b.alike[h], b.r.free(h.pos), c.capacity.Slots, c.used.allocs, c.capacity.CoreMHz, c.containers, c.volumes}
}

// sumsAllow reports whether the nodes that can still take anyone have, in all,
// what the remaining members need in all. It is worth its cost only among few
// nodes, where room is tight.
func (b *backtrack) sumsAllow(member int) bool {
	if len(b.hosts) > few {
		return true
	}
	var have, need Resources
	for _, i := range b.order[member:] {
		need = need.plus(b.kinds[i].demand.Resources, 1)
	}
	for _, h := range b.hosts {
		if free := b.r.free(h.pos); free.short(h.smallest) == "" {
			have = have.plus(free.most(Resources{}), 1)
		}
	}
	return have.short(need) == ""
}
