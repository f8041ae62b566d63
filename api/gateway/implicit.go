package gateway

import (
	"net/http"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/wire"
)

func (g *Gateway) readImplicit(w http.ResponseWriter, r *http.Request) error {
	id := api.Query(r).Get("job")
	if id == "" {
		return api.Errorf(http.StatusBadRequest, "the request names no job; give its id in the parameter job")
	}
	stored, err := readJob(r.Context(), g.nomad.As(r), id)
	if err != nil {
		return asReply(err)
	}
	v := g.viewOf(stored.Raw)
	running, _ := v.jobs()
	if running == nil {
		return api.Errorf(http.StatusBadGateway, "Nomad holds the job %q in a form that is unreadable", id)
	}
	lacking := marker.Lacking(running, g.derive()(running), v.constraints())
	return api.WriteJSON(w, wire.Implicit{ImplicitChanges: v.changes.All(), Granted: v.record.Granted(), Lacking: lacking})
}
