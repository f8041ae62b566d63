package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
)

// Options configure [NewHandler]. Every field may be left zero.
type Options struct {
	// Guard identifies callers. It is nil in the gateway, where Nomad does.
	Guard *Guard

	// Routes are served beside the back end's.
	Routes []Route

	// Metrics is served at /v1/tacit/metrics, and gains the request metrics.
	Metrics *prometheus.Registry

	Logger *slog.Logger
	Bounds Bounds
}

// Bounds limit what requests may cost. A zero field has its default.
type Bounds struct {
	MaxBodyBytes  int64 `hcl:"max_body_bytes,optional"`
	MaxAdmissions int   `hcl:"max_concurrent_admissions,optional"`

	// MaxMemoryBytes is what all requests may hold together, by their estimated
	// weight. With its garbage, the process may grow by twice as much.
	MaxMemoryBytes int64 `hcl:"max_memory_bytes,optional"`

	// MaxConnections is how many requests are served at once. The handler has no
	// connections, so this is for the listener before it to enforce.
	MaxConnections int `hcl:"max_connections,optional"`
}

const (
	defaultMaxBodyBytes   = 16 << 20
	defaultMaxAdmissions  = 128
	defaultMaxMemoryBytes = 256 << 20
)

// Handler serves a back end over HTTP.
type Handler struct {
	routes     []Route
	mux        *chi.Mux
	guard      *Guard
	log        *slog.Logger
	maxBody    int64
	admissions lane // each request with a job holds one of it
	budgets    *budgets
	requests   *prometheus.CounterVec
}

// NewHandler returns the handler for a back end's routes, with those for
// health and metrics.
func NewHandler(backend Backend, opts Options) *Handler {
	registry := cmp.Or(opts.Metrics, prometheus.NewRegistry())
	h := &Handler{
		routes:     slices.Concat(statusRoutes(backend, registry), backend.Routes(), opts.Routes),
		mux:        chi.NewMux(),
		guard:      opts.Guard,
		log:        cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		maxBody:    cmp.Or(opts.Bounds.MaxBodyBytes, defaultMaxBodyBytes),
		admissions: newLane(int64(cmp.Or(opts.Bounds.MaxAdmissions, defaultMaxAdmissions))),
		budgets:    newBudgets(cmp.Or(opts.Bounds.MaxMemoryBytes, defaultMaxMemoryBytes)),
		requests:   newRequestCounter(registry),
	}
	for i := range h.routes {
		route := &h.routes[i]
		serve := h.serve(route)
		h.mux.MethodFunc(route.Method, route.Pattern, serve)
		if route.Method == http.MethodPut {
			h.mux.MethodFunc(http.MethodPost, route.Pattern, serve)
		}
	}
	fallback := h.serve(&Route{Pattern: "other", Access: Public, Body: StreamBody, Handle: backend.Fallback})
	h.mux.NotFound(fallback)
	h.mux.MethodNotAllowed(fallback)
	return h
}

// Routes lists every route that the handler serves.
func (h *Handler) Routes() []Route { return slices.Clone(h.routes) }

// ServeHTTP implements http.Handler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, handler: h, id: strconv.FormatUint(rand.Uint64()|1<<63, 16), caller: nobody}
	x.outer, _ = r.Context().Value(exchangeKey{}).(*exchange)
	x.bodyClaim.budget, x.work.budget, x.verdicts.budget = &h.budgets.bodies, &h.budgets.work, &h.budgets.replies
	defer x.release()
	w.Header().Set("X-Request-Id", x.id)

	routing := chi.NewRouteContext()
	routing.RoutePath, x.jobID = splitJobPath(r.URL.Path)
	ctx := context.WithValue(r.Context(), exchangeKey{}, x)
	r = r.WithContext(context.WithValue(ctx, chi.RouteCtxKey, routing))
	h.mux.ServeHTTP(x, r)
}

// serve runs a route, and turns its error or panic into a reply.
func (h *Handler) serve(route *Route) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		x, start := exchangeOf(r), time.Now()
		x.route = route
		var err error
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // panicked with as is
				panic(cause)
			} else if cause != nil {
				h.log.Error("panic", "request", x.id, "cause", cause, "stack", string(debug.Stack()))
				err = errors.New("internal error; the server's log has it under this reply's X-Request-Id")
			}
			if err != nil && x.status == 0 && route.Explain != nil {
				route.Explain(x, r, err)
			}
			if err != nil && x.status == 0 {
				writeError(x, r, h.guard.challenge(x, r, err))
			}
			h.record(x, r, err, time.Since(start))
		}()
		err = h.run(x, r)
	}
}

func (h *Handler) run(x *exchange, r *http.Request) (err error) {
	if r.ContentLength != 0 && x.route.Body != StreamBody { // also for a body that is only skipped
		_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(transferTimeout)) // an in-process call has no connection
	}
	if isPage(r) {
		if err := enterPage(r); err != nil {
			return err
		}
	}
	x.caller, err = h.guard.identify(r)
	// A public route needs no token, so a wrong one does no harm.
	if err != nil && (x.route.Access != Public || !errors.Is(err, errUnknownToken)) {
		return err
	}
	if err := x.caller.checkRoute(x.route, r); err != nil {
		return err
	}
	if x.route.Screen != nil {
		if err := x.route.Screen(r); err != nil {
			return err
		}
	}

	if x.route.Body != StreamBody {
		if err := x.readBody(r, h.maxBody); err != nil {
			return err
		}
	}
	if x.route.Body == JobBody { // only now, or slow uploads could hold every place
		if err := h.enter(x); err != nil {
			return err
		}
	}
	return x.route.Handle(x, r)
}

// enter takes a place among the admissions. A burst queues for a moment.
func (h *Handler) enter(x *exchange) error {
	if !h.admissions.TryAcquire(1) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if h.admissions.Acquire(ctx, 1) != nil {
			return Errorf(http.StatusTooManyRequests,
				"%d jobs are being admitted already; try again, or raise server.max_concurrent_admissions", h.admissions.size)
		}
	}
	x.admitting = true
	return nil
}

// record counts and logs a request. The log has neither the query nor the text
// of a refusal, since the one may hold a token and the other quote a job.
func (h *Handler) record(x *exchange, r *http.Request, err error, took time.Duration) {
	status := cmp.Or(x.status, http.StatusOK)
	h.requests.WithLabelValues(x.route.Method, x.route.Pattern, strconv.Itoa(status)).Inc()

	_, deliberate := errors.AsType[*Error](err) // a check-index conflict is a 500, as in Nomad
	level := slog.LevelDebug
	switch {
	case status > http.StatusNotImplemented, status == http.StatusInternalServerError && !deliberate:
		level = slog.LevelError
	case status == http.StatusForbidden, status == http.StatusTooManyRequests:
		level = slog.LevelWarn
	case r.Method != http.MethodGet && (x.route.Access == Submit || x.route.Access == Operate):
		level = slog.LevelInfo
	}
	if !h.log.Enabled(r.Context(), level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("request", x.id), slog.String("method", r.Method), slog.String("path", r.URL.Path),
		slog.Int("status", status), slog.Duration("took", took), slog.String("remote", r.RemoteAddr),
	}
	if x.caller.Name != "" {
		attrs = append(attrs, slog.String("caller", x.caller.Name))
	}
	if level == slog.LevelError && err != nil {
		attrs = append(attrs, slog.Any("error", err))
	}
	h.log.LogAttrs(r.Context(), level, "request", attrs...)
}
