package gateway

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/controller"
	"github.com/tacit/tacit/api/gateway/internal/mirror"
)

// status says how the gateway runs, and nothing about any node or job.
func (g *Gateway) status(w http.ResponseWriter, _ *http.Request) error {
	state := g.mirror.State()
	status := struct {
		WarnOnly         bool
		MirrorAgeSeconds float64
		MirrorStale      bool
		MirrorError      string
		Controller       *controller.Status `json:",omitempty"`
	}{WarnOnly: g.warnOnly, MirrorAgeSeconds: state.Age.Seconds()}
	if state.Stale != nil {
		status.MirrorStale, status.MirrorError = true, state.Stale.Error()
	}
	if g.controller != nil {
		status.Controller = new(g.controller.Status())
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
