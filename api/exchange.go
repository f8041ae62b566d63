package api

import (
	"net/http"
	"net/url"

	"github.com/tacit/tacit/api/internal/holding"
)

// exchange is what the router knows of one request, and its reply's status.
type exchange struct {
	http.ResponseWriter

	handler *Handler
	outer   *exchange // the request that made this one, if it is a [Call]
	id      string
	jobID   string
	route   *Route
	caller  *Caller
	query   url.Values
	body    []byte
	status  int

	// What it holds of the handler's bounds.
	admitting                 bool
	bodyClaim, work, verdicts claim
	load                      load
}

// exchangeKey finds a request's exchange, which is its account too.
type exchangeKey = holding.Key

func exchangeOf(r *http.Request) *exchange {
	if x, ok := r.Context().Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	return &exchange{caller: nobody}
}

func (x *exchange) WriteHeader(status int) {
	if x.status < http.StatusOK {
		x.status = status
	}
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (int, error) {
	if x.status < http.StatusOK {
		x.status = http.StatusOK
	}
	return x.ResponseWriter.Write(p)
}

// Unwrap lets http.ResponseController flush and hijack.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// RequestID returns the id under which the request is logged.
func RequestID(r *http.Request) string { return exchangeOf(r).id }

// Query returns the request's query, parsed once.
func Query(r *http.Request) url.Values {
	x := exchangeOf(r)
	if x.query == nil {
		x.query = r.URL.Query()
	}
	return x.query
}

// Judged says that admission's work on a request is over. The request gives up
// its place among the admissions, so that a wait for Nomad holds up no others.
// Its job still counts against the memory of requests.
func Judged(r *http.Request) { exchangeOf(r).leave() }

func (x *exchange) leave() {
	if x.admitting {
		x.admitting = false
		x.handler.admissions.Release(1)
	}
}

func (x *exchange) release() {
	x.leave()
	x.endLoad()
	x.verdicts.release()
	x.work.release()
	x.bodyClaim.release()
}
