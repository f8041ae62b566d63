package api

import (
	_ "embed"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

//go:embed openapi.yaml
var openAPI []byte

// statusRoutes tell supervisors, Prometheus and other tools about the server.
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
	describe := func(w http.ResponseWriter, _ *http.Request) error {
		write(w, http.StatusOK, "application/yaml", openAPI)
		return nil
	}
	return []Route{
		{Method: http.MethodGet, Pattern: "/v1/tacit/health", Access: Public, Handle: healthy},
		{Method: http.MethodGet, Pattern: "/v1/tacit/ready", Access: Public, Handle: ready},
		{Method: http.MethodGet, Pattern: "/v1/tacit/metrics", Access: Read, Handle: metrics},
		{Method: http.MethodGet, Pattern: "/v1/tacit/openapi.yaml", Access: Public, Handle: describe},
	}
}
