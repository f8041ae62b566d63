package embedded_test

import (
	"net/http"
	"testing"
)

func TestJobThatCouldNotBeStoppedIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.refused(http.MethodPut, "/v1/jobs", job{id: "deploy/plan"}.String(), http.StatusBadRequest, "ends like a route")
		for _, id := range []string{"plan", "plan/deploy", "deploy/plans"} {
			w.run(job{id: id})
			w.delete("/v1/job/" + id)
		}
	})
}

func TestNodePoolsAreUnsupportedAndNotMissing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.refused(http.MethodGet, "/v1/node/pools", nil, http.StatusNotImplemented, "not supported")
		w.refused(http.MethodGet, "/v1/node/pool/default", nil, http.StatusNotImplemented, "not supported")
	})
}
