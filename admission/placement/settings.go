package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Settings are a server's choices about placement. The zero value is the default.
type Settings struct {
	// Strategy is the chain for jobs that name none. The limits in it bind
	// every job.
	Strategy []string `hcl:"strategy,optional"`

	// The most that the limit-active strategies allow on a node. 0 is no limit.
	MaxActiveTasks      int `hcl:"max_active_tasks,optional"`
	MaxActiveContainers int `hcl:"max_active_containers,optional"`
	MaxActiveVolumes    int `hcl:"max_active_volumes,optional"`

	// SearchSteps bounds the search for one parallel cluster.
	SearchSteps int `hcl:"search_steps,optional"`
}

const defaultSearchSteps = 200_000

// Validate reports every setting that is out of range.
func (s Settings) Validate() error {
	errs := []error{ValidateChain(s.Strategy)}
	check := func(name string, value int, zero string) {
		if value < 0 {
			errs = append(errs, fmt.Errorf("%s is %d: use a positive number, or 0 for %s", name, value, zero))
		}
	}
	check("max_active_tasks", s.MaxActiveTasks, "no limit")
	check("max_active_containers", s.MaxActiveContainers, "no limit")
	check("max_active_volumes", s.MaxActiveVolumes, "no limit")
	check("search_steps", s.SearchSteps, "the default")
	return errors.Join(errs...)
}

func (s Settings) searchSteps() int { return cmp.Or(s.SearchSteps, defaultSearchSteps) }

// chain returns the strategies for a job that asks for the named ones. A job
// cannot lift the operator's limits, so those follow its own chain.
func (s Settings) chain(names []string, wanted inputs) (chain []strategy) {
	add := func(name string, limitsOnly bool) {
		build := strategies[name]
		if build == nil || slices.ContainsFunc(chain, func(other strategy) bool { return other.name == name }) {
			return
		}
		if next := build(s, wanted); !limitsOnly || next.count != nil {
			next.name = name
			chain = append(chain, next)
		}
	}
	for _, name := range names {
		add(name, false)
	}
	for _, name := range s.Strategy {
		add(name, len(names) > 0)
	}
	if len(chain) == 0 {
		add(defaultStrategy, false)
	}
	return chain
}

func limitsOf(chain []strategy) []strategy {
	return slices.DeleteFunc(slices.Clone(chain), func(s strategy) bool { return s.count == nil })
}
