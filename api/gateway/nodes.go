package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/mirror"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
)

// Nodes implements [api.Backend].
func (g *Gateway) Nodes(r *http.Request) (*feasible.Index, error) {
	m, err := g.mirrorFor(r)
	if err != nil {
		return nil, err
	}
	return m.Index(), nil
}

func (g *Gateway) nodeDocuments(w http.ResponseWriter, r *http.Request) error {
	m, err := g.mirrorFor(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return m.WriteDocuments(w)
}

// mirrorFor returns the nodes that r's caller asks for, if Nomad lets that caller
// read them. Where the gateway's mirror is stale or of another region, it makes
// one for the occasion with the caller's token.
func (g *Gateway) mirrorFor(r *http.Request) (*mirror.Mirror, error) {
	caller := g.nomad.As(r)
	if state := g.mirror.State(); state.Stale == nil && g.mirrors(state, caller.Region) {
		return g.mirror, asReply(tryNodes(r.Context(), caller))
	}
	m := mirror.New(caller.Get)
	_, err := m.Sync(r.Context())
	return m, asReply(err)
}

// mirrors reports whether the mirror holds the nodes of a request's region.
func (g *Gateway) mirrors(state mirror.State, region string) bool {
	switch {
	case region == "":
		return g.region == "" || len(state.Regions) <= 1
	case g.region != "":
		return region == g.region
	}
	return len(state.Regions) == 0 || len(state.Regions) == 1 && state.Regions[0] == region
}

// tryNodes asks Nomad for a list of nodes that is sure to be empty, which takes
// the same right as any other.
func tryNodes(ctx context.Context, caller upstream.Caller) error {
	_, err := caller.Read(ctx, "/v1/nodes?prefix=00000000-0000-0000-0000-000000000000")
	return err
}

// asReply passes Nomad's refusal of a question on to the caller that it was for.
func asReply(err error) error {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return &api.Error{Status: refusal.Status, Message: refusal.Message}
	}
	return err
}

// nodeReaders remembers for a moment who may read nodes, so that a busy caller
// does not cost Nomad two requests for each job.
type nodeReaders struct {
	mu      sync.Mutex
	answers map[[sha256.Size]byte]bool
	expiry  time.Time
}

const (
	nodeReadersLife = 2 * time.Second

	// nodeReaderWait bounds how long a job waits for an answer that only adds
	// detail to its report.
	nodeReaderWait = 3 * time.Second
)

func (n *nodeReaders) include(ctx context.Context, caller upstream.Caller) bool {
	identity := caller.Identity()
	n.mu.Lock()
	if now := time.Now(); now.After(n.expiry) {
		n.answers, n.expiry = make(map[[sha256.Size]byte]bool), now.Add(nodeReadersLife)
	}
	answers := n.answers // a slow answer must not outlive the moment it was asked in
	may, known := answers[identity]
	n.mu.Unlock()
	if known {
		return may
	}

	ctx, cancel := context.WithTimeout(ctx, nodeReaderWait)
	defer cancel()
	err := tryNodes(ctx, caller)
	if err == nil || client.Status(err) == http.StatusForbidden {
		n.mu.Lock()
		defer n.mu.Unlock()
		answers[identity] = err == nil
	}
	return err == nil
}

// status says how the gateway runs, and nothing about any node or job.
func (g *Gateway) status(w http.ResponseWriter, _ *http.Request) error {
	state := g.mirror.State()
	status := struct {
		WarnOnly         bool
		MirrorAgeSeconds float64
		MirrorStale      bool
		MirrorError      string
	}{WarnOnly: g.warnOnly, MirrorAgeSeconds: state.Age.Seconds()}
	if state.Stale != nil {
		status.MirrorStale, status.MirrorError = true, state.Stale.Error()
	}
	return api.WriteJSON(w, status)
}

func (g *Gateway) registerMetrics(registry prometheus.Registerer) {
	gauge := func(name, help string, value func(mirror.State) float64) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help},
			func() float64 { return value(g.mirror.State()) })
	}
	gauge("tacit_mirror_age_seconds", "Time since Nomad last vouched for the node mirror.",
		func(state mirror.State) float64 { return state.Age.Seconds() })
	gauge("tacit_mirror_stale", "1 if the node mirror may be out of date, else 0.", func(state mirror.State) float64 {
		if state.Stale != nil {
			return 1
		}
		return 0
	})
}
