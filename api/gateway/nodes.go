package gateway

import (
	"net/http"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api/gateway/internal/mirror"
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
	var err error
	if caller.Region, err = g.regionNamed(r.Context(), caller.Region); err != nil {
		return nil, err
	}
	if g.mirror.State().Stale == nil && g.mirrors(r.Context(), caller.Region) {
		if err := g.requireNodeRead(r.Context(), caller); err != nil {
			return nil, err
		}
		return g.mirror, nil
	}
	m := mirror.New(caller.Get)
	_, err = m.Sync(r.Context())
	return m, asReply(err)
}
