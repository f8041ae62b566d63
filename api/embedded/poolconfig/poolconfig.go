// Package poolconfig owns the provider and pool blocks, and what makes them valid.
// The embedded server and the gateway's controller both read them.
package poolconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// Config is the part of the configuration that describes runners on demand.
// Its Set and Add methods refuse what is faulty. The zero value has no pools.
type Config struct {
	Balancer  placement.Balancer // round-robin if empty
	Providers []Provider
	Pools     []Pool
}

// Provider is a provider block: an executable that creates runners.
type Provider struct {
	Name       string
	Command    []string `hcl:"command,optional"`
	MaxRunners *int     `hcl:"max_runners,optional"`

	// ServerURL is where runners reach the server, if not at its own address.
	ServerURL string `hcl:"server_url,optional"`

	// Timeout bounds one call, and BootTimeout the time until a runner registers.
	Timeout     Duration `hcl:"timeout,optional"`
	BootTimeout Duration `hcl:"boot_timeout,optional"`

	// ListInterval is the time between searches for leaked and vanished runners.
	ListInterval Duration `hcl:"list_interval,optional"`
}

// Pool is a pool block: runners that are alike, and their claim on a provider.
type Pool struct {
	Name     string
	Provider string `hcl:"provider"`
	Owner    string `hcl:"owner,optional"`

	// Namespaces, if any, are the only ones whose work the pool takes.
	Namespaces []string `hcl:"namespaces,optional"`

	Labels   map[string]string `hcl:"labels,optional"`
	Min      int               `hcl:"min,optional"`
	Max      int               `hcl:"max"`
	Priority int               `hcl:"priority,optional"`

	// SingleUse gives each runner one allocation, and then deletes it. It is for
	// the controller.
	SingleUse bool `hcl:"single_use,optional"`

	// IdleTimeout is how long a runner that nobody needs is kept.
	IdleTimeout Duration `hcl:"idle_timeout,optional"`

	// Settings are passed to the provider.
	Settings map[string]string `hcl:"settings,optional"`
}

// Duration is a length of time as the configuration writes it, such as "90s".
type Duration string

// Or returns the duration, or fallback if it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if value, err := time.ParseDuration(string(d)); err == nil {
		return value
	}
	return fallback
}

func (d Duration) check(name string, least time.Duration) error {
	if d != "" && d.Or(-1) < least {
		return fmt.Errorf(`%s is %q, and must be a duration such as "90s", of at least %s`, name, d, least)
	}
	return nil
}

var (
	poolName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`) // a count in it would slow every start

	errPoolName = errors.New("a name has at most 63 letters, digits, dots, dashes and underscores, and starts with a letter or digit")
)

func isName(name string) bool { return len(name) <= 63 && poolName.MatchString(name) }

// SetBalancer sets how work chooses among the pools that match it.
func (c *Config) SetBalancer(name string) error {
	c.Balancer = placement.Balancer(strings.Replace(name, "roundrobin", string(placement.RoundRobin), 1))
	if c.Balancer != placement.Pack && c.Balancer != placement.RoundRobin {
		return fmt.Errorf("there is no balancer %q; use %s or %s", name, placement.Pack, placement.RoundRobin)
	}
	return nil
}

// AddProvider adds a provider. A faulty one is added too, so that its pools are
// judged on their own.
func (c *Config) AddProvider(p Provider) error {
	c.Providers = append(c.Providers, p)
	switch {
	case !isName(p.Name):
		return errPoolName
	case len(p.Command) == 0 || p.Command[0] == "":
		return errors.New(`command must name an executable, as in ["tacit", "provider", "local"]`)
	case spec.Value(p.MaxRunners) < 0:
		return errors.New("max_runners cannot be negative; leave it out for no cap")
	}
	const least = 100 * time.Millisecond
	return cmp.Or(p.Timeout.check("timeout", least), p.BootTimeout.check("boot_timeout", least), p.ListInterval.check("list_interval", least))
}

// AddPool adds a pool to a provider that is there already.
func (c *Config) AddPool(p Pool) error {
	if err := p.check(); err != nil {
		return err
	}
	i := slices.IndexFunc(c.Providers, func(provider Provider) bool { return provider.Name == p.Provider })
	if i < 0 {
		return fmt.Errorf("there is no provider %q; add a provider block of that name", p.Provider)
	}
	minimums := p.Min
	for _, other := range c.Pools {
		if other.Provider == p.Provider {
			minimums += other.Min
		}
	}
	if limit := c.Providers[i].MaxRunners; limit != nil && *limit >= 0 && minimums > *limit {
		return fmt.Errorf("the minimums of provider %q add up to %d, above its max_runners of %d; lower a min or raise the cap",
			p.Provider, minimums, *limit)
	}
	c.Pools = append(c.Pools, p)
	return nil
}

// largestPool keeps sums of pools far from overflow.
const largestPool = 100_000

func (p Pool) check() error {
	switch {
	case !isName(p.Name):
		return errPoolName
	case p.Min < 0 || p.Max < p.Min || p.Max > largestPool:
		return fmt.Errorf("min is %d and max is %d; they must be in order, from 0 to %d", p.Min, p.Max, largestPool)
	case slices.ContainsFunc(p.Namespaces, func(name string) bool { return name == "" || strings.ContainsAny(name, ",*") }):
		return errors.New("namespaces must be whole names; leave it out for all")
	}
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		if !spec.IsLabel(key) || strings.HasPrefix(key, "tacit.") {
			return fmt.Errorf(`%q cannot be a label: it has no spaces or any of "${}=,", and does not start with "tacit."`, key)
		}
	}
	return p.IdleTimeout.check("idle_timeout", 0)
}
