package placement

import (
	"cmp"
	"math"
	"slices"
)

// NoCap is the cap of a provider that has none.
const NoCap = math.MaxInt32

// Share is one pool's claim on its provider, and the runners that it has.
type Share struct {
	Pool     string
	Provider string
	Priority int // the higher wins
	Min, Max int

	// Demand is the pool's running and waiting work, in runners.
	Demand int

	Starting, Idle, Busy, Stopping int

	// Stale counts those of Idle that have had no work for too long.
	Stale int

	// Failing marks a pool whose provider cannot create runners at present.
	Failing bool

	// Turn is lowest for the pool that started a runner longest ago.
	Turn int
}

// live counts the runners that are not on their way out.
func (s Share) live() int { return s.Starting + s.Idle + s.Busy }

func (s Share) want() int { return min(s.Max, max(s.Min, s.Demand)) }

// Targets divides a provider's cap among its pools. Every minimum is granted.
// The rest goes to the priorities from the top, and within one priority to the
// pool that has the fewest, ties by name.
func Targets(limit int, shares []Share) []int {
	targets, wants := make([]int, len(shares)), make([]int, len(shares))
	for i, s := range shares {
		wants[i] = s.want()
	}
	raise(targets, wants, shares, limit)
	return targets
}

// raise lifts counts towards their ceilings by at most budget in all.
func raise(counts, ceilings []int, shares []Share, budget int) {
	if gap(counts, ceilings) <= budget {
		for i := range counts {
			counts[i] = max(counts[i], ceilings[i])
		}
		return
	}
	precedes := func(i, j int) bool {
		a, b := shares[i], shares[j]
		if aShort, bShort := counts[i] < a.Min, counts[j] < b.Min; aShort != bShort {
			return aShort
		}
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(counts[i], counts[j]), cmp.Compare(a.Pool, b.Pool)) < 0
	}
	for range budget {
		next := -1
		for i := range shares {
			if counts[i] < ceilings[i] && (next < 0 || precedes(i, next)) {
				next = i
			}
		}
		counts[next]++
	}
}

// gap sums how far counts fall short of their ceilings.
func gap(counts, ceilings []int) (total int) {
	for i := range counts {
		total += max(0, ceilings[i]-counts[i])
	}
	return total
}

// Move is the next step of one pool towards its target.
type Move struct {
	Target int
	Start  int // runners to create
	Stop   int // idle runners to delete

	// Owed counts the runners that the pool must give up and cannot yet. While
	// there are any, none of its runners may take new work, so that whichever
	// finishes first is the one to go.
	Owed int
}

// Rebalance says what each of a provider's pools does next. It never stops a
// busy runner, and never starts one beyond the cap or a pool's maximum, against
// which stopping runners still count. An idle runner above its pool's target is
// kept until it is stale or its place is needed.
func Rebalance(limit int, shares []Share) []Move {
	targets := Targets(limit, shares)
	moves, live, ceilings := make([]Move, len(shares)), make([]int, len(shares)), make([]int, len(shares))
	free, excess := limit, -limit
	for i, s := range shares {
		surplus := max(0, s.live()-targets[i])
		stop := max(min(s.Stale, surplus), min(s.Idle, s.live()-s.Max))
		moves[i] = Move{Target: targets[i], Stop: stop, Owed: max(0, s.live()-stop-s.Max)}
		live[i], ceilings[i] = s.live(), min(targets[i], s.Max-s.Stopping)
		free -= s.live() + s.Stopping
		excess += max(s.live()-stop, targets[i])
	}
	reclaim(moves, shares, excess)
	raise(live, ceilings, shares, max(0, free))
	for i, s := range shares {
		moves[i].Start = live[i] - s.live()
	}
	return moves
}

// reclaim takes excess places from the pools that are above their targets: idle
// runners at once, lowest priority first, and the rest as work ends.
func reclaim(moves []Move, shares []Share, excess int) {
	surplus := func(i int) int { return max(0, shares[i].live()-moves[i].Stop-moves[i].Target) }
	for _, i := range slices.Backward(byPriority(shares, everyShare(shares))) {
		n := max(0, min(excess, surplus(i), shares[i].Idle-moves[i].Stop))
		moves[i].Stop += n
		excess -= n
	}
	for i := range moves {
		moves[i].Owed = max(moves[i].Owed, min(excess, surplus(i)))
	}
}

func everyShare(shares []Share) []int {
	all := make([]int, len(shares))
	for i := range all {
		all[i] = i
	}
	return all
}

func byPriority(shares []Share, indexes []int) []int {
	return slices.SortedFunc(slices.Values(indexes), func(i, j int) int {
		return cmp.Or(cmp.Compare(shares[j].Priority, shares[i].Priority), cmp.Compare(shares[i].Pool, shares[j].Pool))
	})
}
