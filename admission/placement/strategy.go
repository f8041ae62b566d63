package placement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// A strategy chooses among nodes that are eligible and have room. In a chain
// the first decides and later ones break its ties, while every one may refuse.
//
// Both answers depend on the candidate alone, so placing an allocation changes
// them for one node only.
type strategy struct {
	name string

	// rank scores a node; the highest wins. Nil ranks them all alike.
	rank func(candidate) float64

	// count, unless nil, refuses a node once it has reached limit. 0 is no limit.
	count func(candidate) int64
	limit int
}

func (s *strategy) score(c candidate) float64 {
	if s.rank == nil {
		return 0
	}
	return s.rank(c)
}

// headroom is how many more allocations a node may take.
func (s *strategy) headroom(c candidate) int64 {
	if s.limit == 0 {
		return feasible.Unlimited
	}
	return int64(s.limit) - s.count(c)
}

// candidate is a node as a strategy sees it. What is used includes placements
// from the moment that they are decided.
type candidate struct {
	capacity *feasible.Capacity
	used     *usage
	*node
}

// strategies makes each strategy for a server's settings and a job's inputs.
var strategies = map[string]func(s Settings, wanted inputs) strategy{
	"volume-locality":         func(_ Settings, wanted inputs) strategy { return strategy{rank: locality(wanted)} },
	"random":                  ranking(nil),
	"round-robin":             ranking(func(c candidate) float64 { return 0 - float64(c.used.turn) }),
	"least-utilized":          ranking(func(c candidate) float64 { return 1 - utilization(c) }),
	"binpack":                 ranking(utilization),
	"fewest-build-containers": ranking(fewest(containers)),

	"limit-active-tasks": func(s Settings, _ inputs) strategy {
		return strategy{rank: fewest(tasks), count: tasks, limit: s.MaxActiveTasks}
	},
	"limit-active-containers": func(s Settings, _ inputs) strategy { return strategy{count: containers, limit: s.MaxActiveContainers} },
	"limit-active-volumes":    func(s Settings, _ inputs) strategy { return strategy{count: volumes, limit: s.MaxActiveVolumes} },
}

const defaultStrategy = "volume-locality"

// ranking makes a strategy that has no settings and refuses no node.
func ranking(rank func(candidate) float64) func(Settings, inputs) strategy {
	return func(Settings, inputs) strategy { return strategy{rank: rank} }
}

func tasks(c candidate) int64      { return c.used.allocs }
func containers(c candidate) int64 { return c.used.allocs + int64(c.containers) }
func volumes(c candidate) int64    { return c.used.allocs + int64(c.volumes) }

func fewest(count func(candidate) int64) func(candidate) float64 {
	return func(c candidate) float64 { return float64(-count(c)) }
}

// inputs are those that a group names.
type inputs struct {
	namespace string
	names     []string
}

// locality counts the inputs that a node already has, for all or for their namespace.
func locality(wanted inputs) func(candidate) float64 {
	if len(wanted.names) == 0 {
		return nil
	}
	var aliases [][2]string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(wanted.names))) {
		aliases = append(aliases, [2]string{name, spec.InputOf(wanted.namespace, name)})
	}
	return func(c candidate) (held float64) {
		for _, alias := range aliases {
			if c.holds(alias[0]) || c.holds(alias[1]) {
				held++
			}
		}
		return held
	}
}

func (n *node) holds(input string) bool {
	_, found := slices.BinarySearch(n.inputs, input)
	return found
}

// utilization is the share in use of whichever is scarcest: CPU, memory or slots.
func utilization(c candidate) float64 {
	share := func(used, total int64) float64 { return float64(used) / float64(max(total, 1)) }
	return max(share(c.used.CPU, c.capacity.CPU), share(c.used.MemoryMB, c.capacity.MemoryMB), share(c.used.allocs, c.capacity.Slots))
}

// Strategies lists the names of the strategies.
func Strategies() []string { return slices.Sorted(maps.Keys(strategies)) }

// ValidateChain refuses a name that is no strategy, and lists those that are.
func ValidateChain(names []string) error {
	var errs []error
	for _, name := range names {
		if strategies[name] == nil {
			errs = append(errs, fmt.Errorf("unknown placement strategy %q: use one of %s", name, strings.Join(Strategies(), ", ")))
		}
	}
	return errors.Join(errs...)
}
