package embedded

import (
	"net/http"

	"github.com/tacit/tacit/api"
)

// Issued returns the runner that was given the token with this hash, or nil. It
// is for [api.NewGuard].
func (s *Server) Issued(hash string) *api.Caller { return s.pools.Caller(hash) }

func (s *Server) readPools(w http.ResponseWriter, _ *http.Request) error {
	return api.WriteJSON(w, s.pools.Status())
}
