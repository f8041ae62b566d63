package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
)

// Config describes an agent. Only Server, Supervisor and Logger are required.
type Config struct {
	Server client.Config

	// Supervisor is a command that calls supervise.Main.
	Supervisor []string

	Logger  *slog.Logger
	Version string

	// DataDir holds the node's id, state and work. Without one, the agent uses a
	// temporary folder and is a new node each time.
	DataDir string

	ID, Name             string
	Datacenter, NodePool string
	IP                   string // at which tasks are reached

	Labels      []string // key=value
	Classes     []string // a name, or a tag as key:value
	Slots       int      // 0 for no limit
	OneHostOnly bool

	// Drivers are "raw_exec", or name=path for an executable.
	Drivers []string

	// Inputs are held from the start, besides those that work leaves behind.
	Inputs []string

	CPU, MemoryMB int // to offer instead of the host's

	// GiveUpAfter, if set, ends an agent that the server refuses or that has been
	// without one for so long. It suits a runner that nobody else would remove.
	GiveUpAfter time.Duration
}

// ErrConfig marks a mistake in an agent's settings.
var ErrConfig = errors.New("invalid setting")

func configErrorf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrConfig, fmt.Sprintf(format, args...))
}

// meta returns the labels, classes and limits as node meta.
func (c Config) meta() (map[string]string, error) {
	var pairs [][2]string
	for _, label := range c.Labels {
		key, value, ok := strings.Cut(label, "=")
		if !ok || !spec.IsLabel(key) {
			return nil, configErrorf("label %q is not key=value, such as env=prod", label)
		}
		pairs = append(pairs, [2]string{key, value})
	}
	for _, class := range c.Classes {
		key, value, isTag := strings.Cut(class, ":")
		if !spec.IsLabel(key) || strings.HasPrefix(key, "-") || isTag && value == "" {
			return nil, configErrorf("class %q is not one name, such as kvm, or one tag, such as region:east", class)
		}
		if !isTag {
			key, value = spec.MetaClassPrefix+class, "true"
		}
		pairs = append(pairs, [2]string{key, value})
	}
	if min(c.Slots, c.CPU, c.MemoryMB) < 0 {
		return nil, configErrorf("slots, cpu and memory cannot be negative")
	}
	if c.Slots > 0 {
		pairs = append(pairs, [2]string{spec.MetaSlots, strconv.Itoa(c.Slots)})
	}
	if c.OneHostOnly {
		pairs = append(pairs, [2]string{spec.MetaOneHostOnly, "true"})
	}
	meta := map[string]string{}
	for _, pair := range pairs {
		if earlier, set := meta[pair[0]]; set && earlier != pair[1] {
			return nil, configErrorf("label %q is both %q and %q; a node has one value for each", pair[0], earlier, pair[1])
		}
		meta[pair[0]] = pair[1]
	}
	return meta, nil
}

// drivers returns the enabled drivers by name.
func (c Config) drivers(hostEnv map[string]string) (map[string]driver, error) {
	drivers := map[string]driver{}
	for _, setting := range c.Drivers {
		name, path, external := strings.Cut(setting, "=")
		switch {
		case drivers[name] != nil:
			return nil, configErrorf("driver %q is given twice", name)
		case setting == rawExecName:
			drivers[name] = rawExec{hostEnv}
		case !external || !spec.IsLabel(name) || strings.Contains(name, "."):
			return nil, configErrorf("driver %q is neither %s, the one built in, nor name=path of an executable", setting, rawExecName)
		default:
			executable, err := newExecutable(path, hostEnv)
			if err != nil {
				return nil, configErrorf("driver %q: %v", name, err)
			}
			drivers[name] = executable
		}
	}
	return drivers, nil
}
