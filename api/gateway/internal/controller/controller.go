// Package controller brings parallel clusters, strategies and pools to Nomad.
//
// Every replica mirrors Nomad's nodes, jobs and allocations, and so can say why
// work waits. The one that holds a lock in Nomad's variables leads: it asks package
// placement where gated work should go, registers the job again bound to those
// nodes, and manages the pools. Nomad places the work, and replaces it within its
// binding. The leader steps in again only when Nomad says that it cannot.
//
// No decision rests on what the leader remembers, and each write names the version
// of the job that it was made from. So a leader may end at any moment.
package controller

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/embedded/poolconfig"
	"github.com/tacit/tacit/api/internal/pools"
)

// Settings are what an operator can change while the controller runs.
type Settings struct {
	Placement placement.Settings
	Pools     poolconfig.Config
}

// Options configure [New]. All but Metrics are required.
type Options struct {
	Settings

	// Nomad returns the client that has the controller's own token.
	Nomad func() *client.Client

	// Read decodes a stored job, which has had its binding removed.
	Read func(stored string) (Stored, error)

	// Judge returns what today's policy finds in such a job.
	Judge func(Stored, *feasible.Index) spec.Diagnostics

	Dir     string // holds a folder for each provider
	Metrics prometheus.Registerer
	Logger  *slog.Logger
}

// Stored is a job as it is to run.
type Stored struct {
	Job      *spec.Job // with its defaults
	Implicit []spec.Constraint
	Unpin    []spec.Change // rules judge it without its pins too
}

// Controller is one replica. It is safe for concurrent use.
type Controller struct {
	options   Options
	nomad     nomadAPI
	log       *slog.Logger
	metrics   *metrics
	settings  atomic.Pointer[Settings]
	published atomic.Pointer[published]

	kick    chan struct{} // there is something for step to do
	stirred chan struct{} // and something for the pools
	listing sync.Mutex    // held while the mirror is compared with Nomad's lists

	// Reads and writes each have their own places, so that neither waits for a
	// backlog of the other.
	readers, writers chan struct{}
	background       sync.WaitGroup

	mu      sync.Mutex
	life    context.Context // Run's
	stale   error           // why the mirror cannot be trusted, or nil
	term    *term           // nil unless this replica leads
	lockErr error           // why it cannot even try to
	rand    *rand.Rand
	*mirror
}

// callsAtOnce bounds the reads in flight, and the writes.
const callsAtOnce = 8

// New returns a controller. It contacts nothing until Run.
func New(options Options) *Controller {
	c := &Controller{
		options: options, nomad: nomadAPI(options.Nomad), log: options.Logger,
		kick: make(chan struct{}, 1), stirred: make(chan struct{}, 1),
		readers: make(chan struct{}, callsAtOnce), writers: make(chan struct{}, callsAtOnce),
		stale: errUnread, rand: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
	}
	c.settings.Store(&options.Settings)
	c.metrics = newMetrics(options.Metrics, c)
	c.mirror = newMirror(options.Placement, c.metrics.work)
	return c
}

// Run mirrors Nomad, and leads whenever it can, until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	c.update(func() { c.life = ctx })
	defer c.background.Wait()
	c.background.Go(func() { c.follow(ctx) })
	c.background.Go(func() { c.campaign(ctx) })
	for {
		select {
		case <-c.kick:
			c.mu.Lock()
			c.step()
			c.mu.Unlock()
		case <-ctx.Done():
			return
		}
	}
}

// update changes the state, and has the next step see to what follows from that.
func (c *Controller) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	signal(c.kick)
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// Reload takes up new settings, and judges the gated jobs by the new policy.
func (c *Controller) Reload(settings Settings) {
	c.settings.Store(&settings)
	c.update(func() {
		c.fleet.Configure(settings.Placement)
		for _, j := range c.jobs {
			if j.ours && !j.dead {
				j.read = 0
			}
			c.dirty[j] = true
		}
		if c.term != nil && c.term.pools != nil {
			c.term.pools.Reload(settings.Pools)
		}
	})
}

// Hooks returns what admission must check and add for the pools.
func (c *Controller) Hooks() []admission.Hook {
	config := &c.settings.Load().Pools
	return []admission.Hook{pools.Hook(config), pools.Fence(config)}
}

// Status is how a replica's controller stands.
type Status struct {
	Leader      bool
	WaitingJobs int
	Error       string `json:",omitempty"` // why it cannot lead
}

// Status says nothing of any node or job.
func (c *Controller) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := Status{Leader: c.leading(), WaitingJobs: c.queued}
	if err := cmp.Or(c.stale, c.lockErr); err != nil {
		status.Error = err.Error()
	}
	return status
}

// current reports whether the mirror can be trusted.
func (c *Controller) current() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stale == nil
}

// leading reports whether this replica may decide.
func (c *Controller) leading() bool { return c.term != nil && c.stale == nil && c.term.check() == nil }
