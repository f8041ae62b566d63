package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
)

// Call makes a request of this same server for r's caller, and decodes the
// reply into out. It meets every check that the caller's own request would. A
// body is JSON unless contentType says otherwise.
func Call(r *http.Request, method, target, contentType string, body []byte, out any) error {
	inner, err := http.NewRequestWithContext(r.Context(), method, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	inner.Host, inner.RemoteAddr = r.Host, r.RemoteAddr
	if secret := Secret(r); secret != "" {
		inner.Header.Set("X-Nomad-Token", secret)
	}
	if contentType != "" {
		inner.Header.Set("Content-Type", contentType)
	}

	reply := &recorder{header: http.Header{}, status: http.StatusOK}
	exchangeOf(r).handler.ServeHTTP(reply, inner)
	if reply.status != http.StatusOK {
		return &Error{Status: reply.status, Message: reply.String()}
	}
	if err := json.Unmarshal(reply.Bytes(), out); err != nil {
		return fmt.Errorf("reading the reply to %s %s: %w", method, inner.URL.Path, err)
	}
	return nil
}

type recorder struct {
	bytes.Buffer

	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
func (r *recorder) Flush()                 {}
