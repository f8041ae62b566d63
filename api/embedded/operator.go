package embedded

import (
	"net/http"
	"strconv"

	"github.com/tacit/tacit/api/embedded/internal/store"
)

// saveSnapshot sends the records as of one instant. Writes go on meanwhile.
func (s *Server) saveSnapshot(w http.ResponseWriter, _ *http.Request) error {
	return s.store.View(func(tx *store.Tx) error {
		header := w.Header()
		header.Set("Content-Type", "application/octet-stream")
		header.Set("Content-Length", strconv.FormatInt(tx.Size(), 10)) // so that a cut download is noticed
		header.Set("X-Nomad-Index", strconv.FormatUint(tx.Indexes().Latest, 10))
		_, err := tx.WriteTo(impatient{w})
		return err
	})
}

func (s *Server) restoreSnapshot(w http.ResponseWriter, r *http.Request) error {
	if err := s.store.Restore(r.Body); err != nil {
		return err
	}
	s.pruneLogs()
	s.pools.Restored()
	s.log.Info("restored a snapshot")
	return done(w, nil)
}

func (s *Server) collect(w http.ResponseWriter, _ *http.Request) error {
	return done(w, s.scheduler.Collect())
}
