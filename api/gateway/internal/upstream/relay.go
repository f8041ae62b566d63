package upstream

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/internal/holding"
)

// Edit rewrites a JSON reply, or one line of a stream of them.
type Edit func(text string) []byte

// Relay passes a request to Nomad and its reply back, as they come. Blocking
// queries, streams and websockets all work.
func (n *Nomad) Relay(w http.ResponseWriter, r *http.Request) error { return n.relay(w, r, nil) }

// RelayEdited is Relay with an edit of the reply, if its status is 200.
func (n *Nomad) RelayEdited(w http.ResponseWriter, r *http.Request, edit Edit) error {
	return n.RelayWrite(w, r, edit, nil)
}

// RelayWrite is RelayEdited for a request that may be worth making again. If Nomad
// fails it, and failed then returns an error, that is returned and nothing written.
func (n *Nomad) RelayWrite(w http.ResponseWriter, r *http.Request, edit Edit, failed func() error) error {
	return n.relay(w, r, func(resp *http.Response, arrived func()) error {
		if resp.StatusCode != http.StatusOK && (failed == nil || resp.StatusCode != http.StatusInternalServerError) {
			return nil
		}
		if r.Method == http.MethodGet { // a write has been weighed, and must not be refused once it is done
			resp.Body = holding.Counted(r.Context(), resp.Body)
		}
		text, err := readAll(resp)
		if arrived(); err != nil {
			return err
		}
		var body []byte
		if resp.StatusCode == http.StatusOK {
			body = edit(text)
		} else if body, err = []byte(text), failed(); err != nil {
			return err
		}
		handOver(w, holding.Of(r.Context()), body)
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return nil
	})
}

// Request returns a request like r that carries the given JSON, and names the
// caller's namespace and region.
func (c Caller) Request(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.URL.RawQuery = c.scope(r.URL.Query()).Encode()
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	r.Header.Set("Content-Type", "application/json")
	r.Header.Del("Expect") // the body has come already
	return r
}

// replyEdit changes a reply before it is relayed. It may say that the reply has
// arrived, so that its own work does not count against Nomad's time.
type replyEdit func(resp *http.Response, arrived func()) error

func (n *Nomad) relay(w http.ResponseWriter, r *http.Request, edit replyEdit) (failure error) {
	if slices.Contains(r.Header["Via"], n.via) {
		return api.Errorf(http.StatusLoopDetected, "the Tacit gateway is relaying to itself; give -nomad the address of a Nomad agent")
	}
	arrived := func() {}
	if limit := n.patience(r); limit > 0 {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		timer := time.AfterFunc(limit, func() { cancel(n.overdue(limit)) })
		r, arrived = r.WithContext(ctx), func() { timer.Stop() }
		defer arrived()
	}
	link := n.link.Load()
	proxy := httputil.ReverseProxy{
		Transport:  link.transport,
		BufferPool: copyBuffers,
		ErrorLog:   silence,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			failure = n.unreachable(r.Context(), err)
		},
		Rewrite: func(p *httputil.ProxyRequest) {
			n.address(p, link)
			if p.In.GetBody != nil { // seeing a body in memory, the transport sends it with the header
				p.Out.Body, _ = p.In.GetBody()
			}
			if edit != nil {
				p.Out.Header.Del("Accept-Encoding")
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			defer arrived()
			if edit == nil {
				return nil
			}
			return edit(resp, arrived)
		},
	}
	proxy.ServeHTTP(w, r)
	return failure
}

// Nomad holds a blocking query for its wait, and up to a sixteenth more.
const defaultWait, longestWait = 5 * time.Minute, 10 * time.Minute

// patience returns how long Nomad may take to begin its reply to a request about
// jobs. For any other it is 0: a snapshot, a profile or a quiet log has no bound.
func (n *Nomad) patience(r *http.Request) time.Duration {
	if !strings.HasPrefix(r.URL.Path, "/v1/job") && r.URL.Path != "/v1/validate/job" {
		return 0
	}
	query := api.Query(r)
	if !query.Has("index") || r.URL.Path != "/v1/jobs/statuses" && r.Method != http.MethodGet {
		return n.timeout
	}
	wait, err := time.ParseDuration(query.Get("wait"))
	if err != nil || wait <= 0 {
		wait = defaultWait
	}
	return n.timeout + min(wait, longestWait)*17/16
}

// address points a request at Nomad.
func (n *Nomad) address(p *httputil.ProxyRequest, link *link) {
	p.SetURL(link.base)
	p.Out.Header["X-Forwarded-For"] = p.In.Header["X-Forwarded-For"]
	p.SetXForwarded()
	p.Out.Header["Via"] = append(p.Out.Header["Via"], n.via)

	// Nomad opens a websocket only for pages of its own origin, which the web UI
	// is when the gateway serves it. Any other origin is left for Nomad to refuse.
	if _, host, ok := strings.Cut(p.In.Header.Get("Origin"), "://"); ok && host == p.In.Host {
		p.Out.Header.Set("Origin", link.base.Scheme+"://"+link.base.Host)
	}
}

// silence takes the proxy's remarks on streams that one side has cut short.
var silence = log.New(io.Discard, "", 0)

const copyBufferSize = 32 << 10

type bufferPool struct{ pool sync.Pool }

var copyBuffers = &bufferPool{sync.Pool{New: func() any { return new([copyBufferSize]byte) }}}

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*[copyBufferSize]byte)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*[copyBufferSize]byte)(b)) }

// readAll reads and closes a reply's body.
func readAll(resp *http.Response) (string, error) {
	defer resp.Body.Close()
	buffer := copyBuffers.Get()
	defer copyBuffers.Put(buffer)
	var text strings.Builder
	_, err := io.CopyBuffer(&text, resp.Body, buffer)
	return text.String(), err
}
