package placement

import (
	"cmp"
	"slices"
)

// Balancer chooses among the pools that could take a piece of work.
type Balancer string

// The balancers.
const (
	Pack       Balancer = "pack"        // fill the pool of highest priority, then spill
	RoundRobin Balancer = "round-robin" // keep the pools even, and take equals in turn
)

// Backlog is waiting work that needs Count runners from any of some pools.
type Backlog struct {
	Count int
	Pools []int // indexes of shares
}

// Assign returns shares with the backlog added to their demand. Work counts on
// a runner that is already idle or starting before it asks for another, so it
// does not wander between rounds. A pool whose provider is full spills like a
// full pool, and work for which no pool has room waits at the highest. A
// provider that is not in caps has none.
func (b Balancer) Assign(shares []Share, caps map[string]int, backlog []Backlog) []Share {
	a := assignment{balancer: b, shares: slices.Clone(shares), caps: caps, full: map[int]bool{}}
	// Work with a choice goes last, so that it can make way for work without.
	for _, work := range slices.SortedStableFunc(slices.Values(backlog), func(x, y Backlog) int { return len(x.Pools) - len(y.Pools) }) {
		if len(work.Pools) == 0 {
			continue
		}
		pools, left := byPriority(shares, work.Pools), work.Count
		for left > 0 && len(pools) > 1 && a.place(pools) {
			left--
		}
		a.shares[pools[0]].Demand += left
	}
	return a.shares
}

type assignment struct {
	balancer Balancer
	shares   []Share
	caps     map[string]int
	full     map[int]bool // demand only grows, so a full pool stays full
}

// place adds one to the demand of the best of pools that has room.
func (a *assignment) place(pools []int) bool {
	const spare, fresh, failing = 0, 1, 2
	kind := func(i int) int {
		switch s := a.shares[i]; {
		case s.Demand < s.live():
			return spare
		case s.Failing:
			return failing
		}
		return fresh
	}
	preferred := slices.SortedStableFunc(slices.Values(pools), func(i, j int) int {
		if order := cmp.Compare(kind(i), kind(j)); order != 0 || a.balancer == Pack {
			return order
		}
		return cmp.Or(cmp.Compare(a.shares[i].Demand, a.shares[j].Demand), cmp.Compare(a.shares[i].Turn, a.shares[j].Turn))
	})
	for _, i := range preferred {
		if a.full[i] = a.full[i] || !a.hasRoom(i); a.full[i] {
			continue
		}
		a.shares[i].Demand++
		return true
	}
	return false
}

// hasRoom reports whether a pool's target would cover one more piece of work.
func (a *assignment) hasRoom(pool int) bool {
	grown := a.shares[pool]
	grown.Demand++
	limit, capped := a.caps[grown.Provider]
	if !capped || grown.Demand > grown.Max {
		return grown.Demand <= grown.Max
	}
	rivals := []Share{grown}
	for i, s := range a.shares {
		if i != pool && s.Provider == grown.Provider {
			rivals = append(rivals, s)
		}
	}
	return Targets(limit, rivals)[0] >= grown.Demand
}
