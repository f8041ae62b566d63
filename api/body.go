package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// transferTimeout bounds the reading of a body and the writing of a reply. The
// server has no overall timeout, which would cut blocking queries and streams.
const transferTimeout = time.Minute

// readBody reads the whole body, and leaves it to be read again.
func (x *exchange) readBody(r *http.Request, limit int64) error {
	if r.ContentLength == 0 {
		return nil
	}
	tooLarge := func() error {
		return Errorf(http.StatusRequestEntityTooLarge,
			"the request body is over %d bytes; send less, or raise server.max_body_bytes in the configuration", limit)
	}
	if r.ContentLength > limit {
		return tooLarge()
	}

	control := http.NewResponseController(x)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout)) // an in-process call has no connection
	var body bytes.Buffer
	body.Grow(int(min(r.ContentLength, 64<<10)) + bytes.MinRead)
	n, err := body.ReadFrom(io.LimitReader(r.Body, limit+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Errorf(http.StatusRequestTimeout, "the request body did not arrive within %s", transferTimeout)
	case err != nil:
		return Errorf(http.StatusBadRequest, "reading the request body: %v", err)
	case n > limit:
		return tooLarge()
	}
	_ = control.SetReadDeadline(time.Time{})

	x.body = body.Bytes()
	r.Body = io.NopCloser(bytes.NewReader(x.body))
	return nil
}

// Body returns the request's body. It is nil for a StreamBody or the fallback.
func Body(r *http.Request) []byte { return exchangeOf(r).body }

// ReadJSON decodes the request's body into v. Its error is a 400.
func ReadJSON(r *http.Request, v any) error {
	if err := json.Unmarshal(Body(r), v); err != nil {
		return Errorf(http.StatusBadRequest, "the request body is not the JSON that this route takes: %v", err)
	}
	return nil
}
