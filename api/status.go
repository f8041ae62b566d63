package api

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// statusRoutes are what supervisors, load balancers and Prometheus call.
func statusRoutes(backend Backend, registry *prometheus.Registry) []Route {
	healthy := func(w http.ResponseWriter, _ *http.Request) error {
		return WriteRawJSON(w, []byte(`{"Status":"ok"}`))
	}
	ready := func(w http.ResponseWriter, r *http.Request) error {
		if err := backend.Ready(); err != nil {
			return Errorf(http.StatusServiceUnavailable, "not ready: %v", err)
		}
		return healthy(w, r)
	}
	exposition := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	metrics := func(w http.ResponseWriter, r *http.Request) error {
		exposition.ServeHTTP(w, r)
		return nil
	}
	return []Route{
		{Method: http.MethodGet, Pattern: "/v1/tacit/health", Access: Public, Handle: healthy},
		{Method: http.MethodGet, Pattern: "/v1/tacit/ready", Access: Public, Handle: ready},
		{Method: http.MethodGet, Pattern: "/v1/tacit/metrics", Access: Read, Handle: metrics},
	}
}
