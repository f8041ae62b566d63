package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tacit/tacit/api/embedded/poolconfig"
)

type poolsBlock struct {
	Balancer string `hcl:"balancer"`
}

func (c *Config) setPools(block poolsBlock) error {
	return c.Embedded.Pools.SetBalancer(block.Balancer)
}

func (c *Config) addProvider(name string, provider poolconfig.Provider) (err error) {
	if provider.Name = name; provider.Command == nil && name == "local" {
		provider.Command = []string{"tacit", "provider", "local"}
		provider.Timeout = cmp.Or(provider.Timeout, "20s") // which also bounds the doubt about a runner after a crash
	}
	if len(provider.Command) > 0 {
		provider.Command[0], err = c.program(provider.Command[0])
	}
	return errors.Join(err, c.Embedded.Pools.AddProvider(provider))
}

// program makes a provider's program independent of the working directory. The
// name "tacit" is this very binary, and any other bare name is left to PATH.
func (c *Config) program(name string) (string, error) {
	switch name {
	case "tacit":
		return os.Executable()
	case "", filepath.Base(name):
		return name, nil
	}
	return filepath.Abs(c.resolve(name))
}

func (c *Config) addPool(name string, pool poolconfig.Pool) error {
	pool.Name = name
	return c.Embedded.Pools.AddPool(pool)
}

// CheckProviders returns an error if a provider's program cannot be run on this
// machine. Only a server needs them.
func (c *Config) CheckProviders() (err error) {
	for _, p := range c.Embedded.Pools.Providers {
		if _, missing := exec.LookPath(p.Command[0]); missing != nil {
			err = errors.Join(err, fmt.Errorf("the command of provider %q cannot be run: %w", p.Name, missing))
		}
	}
	return err
}
