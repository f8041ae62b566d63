package pools

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
)

const (
	// tick is the longest time between rounds, and so the grain of every timeout.
	tick = 250 * time.Millisecond

	// rest is the shortest, so that a busy server is not asked at every change.
	rest = 20 * time.Millisecond
)

// Options are a manager's settings.
type Options struct {
	Config     api.PoolConfig
	Controller string // identifies this server's runners to their providers
	ServerURL  string
	Dir        string // holds a folder for each provider
	Logger     *slog.Logger

	// Ephemeral says that the server forgets everything when it stops, so that
	// its runners must go too.
	Ephemeral bool
}

// Manager runs the pools. One goroutine, that of Run, owns its state. The other
// methods read what it has published, and so may be called from anywhere.
type Manager struct {
	server  Server
	options Options
	log     *slog.Logger

	config  atomic.Pointer[api.PoolConfig]
	status  atomic.Pointer[api.Pools]
	byID    sync.Map // of Runner
	byToken sync.Map // of Runner, by the token's hash

	applied   *api.PoolConfig
	providers map[string]*provider
	pools     []*pool // by falling priority
	runners   map[string]*runner
	matches   map[groupKey][]int // the pools that can run waiting work
	turn      int

	calls   sync.WaitGroup
	results chan func()
	reloads chan struct{}
}

// New returns a manager that knows the server's stored runners.
func New(server Server, options Options) (*Manager, error) {
	stored, err := server.Runners()
	if err != nil {
		return nil, err
	}
	m := &Manager{
		server: server, options: options, log: options.Logger,
		providers: map[string]*provider{}, runners: map[string]*runner{},
		results: make(chan func()), reloads: make(chan struct{}, 1),
	}
	for _, record := range stored {
		m.track(&runner{Runner: record})
	}
	m.Reload(options.Config)
	m.status.Store(&api.Pools{Providers: []api.ProviderStatus{}, Pools: []api.PoolStatus{}})
	return m, nil
}

// Reload takes up a new configuration.
func (m *Manager) Reload(config api.PoolConfig) {
	m.config.Store(&config)
	select {
	case m.reloads <- struct{}{}:
	default:
	}
}

// Status returns the pools as of the last round.
func (m *Manager) Status() *api.Pools { return m.status.Load() }

// Run manages the pools until ctx ends. Runners carry on, for the next server.
func (m *Manager) Run(ctx context.Context) {
	for ctx.Err() == nil {
		changed, err := m.round(ctx, time.Now())
		if err != nil {
			m.log.Error("pools are at a standstill", "error", err)
			changed = nil
		}
		m.wait(ctx, changed, err != nil)
	}
	m.calls.Wait()
	if m.options.Ephemeral {
		m.deleteAll(context.WithoutCancel(ctx))
	}
}

// wait takes the results of calls until it is time for another round.
func (m *Manager) wait(ctx context.Context, changed <-chan struct{}, failed bool) {
	rested := time.After(rest)
	var due <-chan time.Time
	switch {
	case failed:
		due = time.After(firstBackoff)
	case len(m.providers)+len(m.runners) > 0:
		due = time.After(tick)
	}
	for {
		select {
		case apply := <-m.results:
			apply()
			due = rested
		case <-changed:
			changed, due = nil, rested
		case <-m.reloads:
			return
		case <-due:
			return
		case <-ctx.Done():
			return
		}
	}
}

// apply brings providers and pools into line with a configuration. A provider
// that has been removed stays until its runners have gone.
func (m *Manager) apply(config *api.PoolConfig) {
	m.applied, m.matches = config, nil
	for _, p := range m.providers {
		p.retired = true
	}
	for _, settings := range config.Providers {
		p := cmp.Or(m.providers[settings.Name], new(provider))
		p.Provider, p.retired, p.nextList = settings, false, time.Time{}
		m.providers[p.Name] = p
	}
	turns := map[string]int{}
	for _, p := range m.pools {
		turns[p.Name] = p.turn
	}
	m.pools = nil
	for _, settings := range config.Pools {
		m.pools = append(m.pools, newPool(settings, turns[settings.Name]))
	}
	slices.SortFunc(m.pools, func(a, b *pool) int { return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name)) })
}

// track publishes a runner, so that its agent is recognised.
func (m *Manager) track(r *runner) {
	m.runners[r.ID] = r
	m.byID.Store(r.ID, r.Runner)
	if r.TokenHash != "" {
		m.byToken.Store(r.TokenHash, r.Runner)
	}
}

// save stores a runner in a new phase. On an error it stays as it was.
func (m *Manager) save(r *runner, phase Phase) error {
	record := r.Runner
	record.Phase = phase
	if err := m.server.SaveRunner(record); err != nil {
		return err
	}
	r.Runner = record
	m.track(r)
	return nil
}

func (m *Manager) forget(r *runner) error {
	m.byID.Delete(r.ID) // first, so that its agent cannot register behind the removal
	m.byToken.Delete(r.TokenHash)
	if err := m.server.RemoveRunner(r.ID); err != nil {
		return err
	}
	delete(m.runners, r.ID)
	return nil
}

// Caller returns the runner whose token has the given hash, or nil.
func (m *Manager) Caller(tokenHash string) *api.Caller {
	found, ok := m.byToken.Load(tokenHash)
	if !ok {
		return nil
	}
	r := found.(Runner)
	return &api.Caller{Name: r.Name, Role: api.RoleNode, Node: r.ID}
}

// Adopt prepares the document of an agent that registers. A runner gets exactly
// its pool's labels, and is closed to work until the manager has seen it. Any
// other node must not claim a pool.
func (m *Manager) Adopt(node *spec.Node) error {
	found, ok := m.byID.Load(node.ID)
	if !ok {
		if pool, claims := node.Meta[spec.MetaPool]; claims {
			return api.Errorf(http.StatusForbidden, "Permission denied: node %s is not a runner of pool %q", node.ID, pool)
		}
		return nil
	}
	r := found.(Runner)
	for _, key := range slices.Sorted(maps.Keys(node.Meta)) {
		if value, has := r.Meta[key]; !has || value != node.Meta[key] {
			return api.Errorf(http.StatusForbidden, "Permission denied: pool %q has no label %s=%s", r.Pool, key, node.Meta[key])
		}
	}
	node.Meta, node.SchedulingEligibility = maps.Clone(r.Meta), nomad.NodeSchedulingIneligible
	return nil
}

// Hook refuses a job that names a pool which it could never use.
func (m *Manager) Hook() admission.Hook {
	return admission.Hook{Name: "pool", Run: func(job *spec.Job) (_ []spec.Constraint, diags spec.Diagnostics) {
		for g := range job.Groups() {
			runner, path, _ := job.Runner(g) // an earlier hook reports a faulty block
			if runner.Pool == "" || slices.ContainsFunc(diags, func(d spec.Diagnostic) bool { return d.Path == path }) {
				continue
			}
			if detail := m.refusal(runner.Pool, spec.Value(job.Namespace)); detail != "" {
				diags = append(diags, spec.Diagnostic{Severity: spec.Error, Path: path, Summary: "Unavailable pool", Detail: detail})
			}
		}
		return nil, diags
	}}
}

func (m *Manager) refusal(name, namespace string) string {
	var names []string
	for _, p := range m.config.Load().Pools {
		if len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, namespace) {
			names = append(names, p.Name)
		}
	}
	switch {
	case slices.Contains(names, name):
		return ""
	case len(names) == 0:
		return fmt.Sprintf("The namespace %q has no pools. Add a pool block named %q to the server's configuration.", namespace, name)
	}
	return fmt.Sprintf("The namespace %q has no pool %q. Use one of: %s.", namespace, name, strings.Join(names, ", "))
}
