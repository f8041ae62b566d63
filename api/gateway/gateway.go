// Package gateway is the back end that stands in front of a real Nomad cluster.
//
// On the way in it admits every job and writes the implicit constraints into
// it. On the way out it takes them off again, and names them on allocations and
// evaluations. All else is relayed as it comes. It stores nothing, so any number
// of replicas may serve one cluster.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/access"
	"github.com/tacit/tacit/api/gateway/internal/controller"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/gateway/internal/mirror"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/gateway/internal/verdict"
	"github.com/tacit/tacit/api/pipeline"
)

// Options configure [New].
type Options struct {
	// Nomad says where Nomad is. Its token is the gateway's own, which reads
	// nodes, and the jobs that a caller may change but not read. Only a
	// controller writes with it.
	Nomad client.Config

	// Timeout is how long Nomad has to answer a request about jobs. Zero means
	// [DefaultTimeout].
	Timeout time.Duration

	// WarnOnly reports what would be refused or added, and changes nothing.
	WarnOnly bool

	// Controller, if set, has the gateway take part in placing work.
	Controller *Controller

	Metrics prometheus.Registerer // may be nil
	Logger  *slog.Logger          // may be nil
}

// DefaultTimeout is the default of [Options.Timeout].
const DefaultTimeout = upstream.DefaultTimeout

// Gateway is an [api.Backend]. It is safe for concurrent use.
type Gateway struct {
	intake     *api.Intake
	nomad      *upstream.Nomad
	mirror     *mirror.Mirror
	controller *controller.Controller // nil without one
	log        *slog.Logger
	region     string // the mirror's, if the operator has named it
	warnOnly   bool

	caches  atomic.Pointer[caches]
	access  access.Checker
	servers atomic.Pointer[federation]
}

// New returns a gateway. It contacts nothing, so Nomad need not be up.
func New(intake *api.Intake, opts Options) (*Gateway, error) {
	opts.Nomad.Namespace = "" // each request names its own
	nomad, err := upstream.New(opts.Nomad, opts.Timeout)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		intake:   intake,
		nomad:    nomad,
		mirror:   mirror.New(nomad.GetAsGateway),
		log:      cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		region:   opts.Nomad.Region,
		warnOnly: opts.WarnOnly,
	}
	if g.controller, err = g.newController(opts); err != nil {
		return nil, err
	}
	g.caches.Store(new(caches))
	g.registerMetrics(opts.Metrics)
	return g, nil
}

// Target returns what the gateway makes of a job before Nomad sees it.
func Target() pipeline.Target { return verdict.Target }

// Run keeps the node mirror current, and runs any controller, until ctx ends.
func (g *Gateway) Run(ctx context.Context) error {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { g.survey(ctx) })
	if g.controller != nil {
		parts.Go(func() { g.controller.Run(ctx) })
	}
	g.mirror.Run(ctx, g.log)
	return nil
}

// Reload takes up the intake's new policy, and reads the TLS files for Nomad
// again. If they are faulty, the old ones stay in use.
func (g *Gateway) Reload() error {
	g.caches.Store(new(caches))
	return g.nomad.Reload()
}

// Close drops the idle connections to Nomad.
func (g *Gateway) Close() error {
	g.nomad.Close()
	return nil
}

// Ready implements [api.Backend]. Only Nomad's silence counts: a gateway that
// may not read nodes can still admit jobs.
func (g *Gateway) Ready() error {
	if stale := g.mirror.State().Stale; stale != nil && client.Status(stale) == 0 {
		return fmt.Errorf("the node mirror is stale: %w", stale)
	}
	return nil
}

func (g *Gateway) derive() marker.Derive  { return verdict.Derive(g.intake.Pipeline()) }
func (g *Gateway) natives() marker.Derive { return verdict.Natives(g.intake.Pipeline()) }
