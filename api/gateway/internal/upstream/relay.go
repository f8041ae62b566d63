package upstream

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tacit/tacit/api"
)

// Edit rewrites a JSON reply, or one line of a stream of them.
type Edit func(text string) []byte

// Relay passes a request to Nomad and its reply back, as they come. Blocking
// queries, streams and websockets all work.
func (n *Nomad) Relay(w http.ResponseWriter, r *http.Request) error { return n.relay(w, r, nil) }

// RelayEdited is Relay with an edit of the reply, if its status is 200.
func (n *Nomad) RelayEdited(w http.ResponseWriter, r *http.Request, edit Edit) error {
	return n.relay(w, r, func(resp *http.Response) error {
		text, err := readAll(resp)
		if err != nil {
			return err
		}
		body := edit(text)
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return nil
	})
}

// RelayLines is Relay with an edit of each line of the reply, as it arrives.
func (n *Nomad) RelayLines(w http.ResponseWriter, r *http.Request, edit Edit) error {
	return n.relay(w, r, func(resp *http.Response) error {
		resp.Body, resp.ContentLength = &lines{Closer: resp.Body, in: bufio.NewReader(resp.Body), edit: edit}, -1
		resp.Header.Del("Content-Length")
		return nil
	})
}

// WithBody returns a request like r that carries the given JSON.
func WithBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(body)), nil
	r.Header.Set("Content-Type", "application/json")
	r.Header.Del("Expect") // the body has come already
	return r
}

func (n *Nomad) relay(w http.ResponseWriter, r *http.Request, onSuccess func(*http.Response) error) (failure error) {
	if slices.Contains(r.Header["Via"], n.via) {
		return api.Errorf(http.StatusLoopDetected, "the Tacit gateway is relaying to itself; give -nomad the address of a Nomad agent")
	}
	link := n.link.Load()
	proxy := httputil.ReverseProxy{
		Transport:    link.transport,
		BufferPool:   copyBuffers,
		ErrorLog:     silence,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = n.unreachable(err) },
		Rewrite: func(p *httputil.ProxyRequest) {
			n.address(p, link)
			if p.In.GetBody != nil { // seeing a body in memory, the transport sends it with the header
				p.Out.Body, _ = p.In.GetBody()
			}
			if onSuccess != nil {
				p.Out.Header.Del("Accept-Encoding")
			}
		},
	}
	if onSuccess != nil {
		proxy.ModifyResponse = func(resp *http.Response) error {
			if resp.StatusCode != http.StatusOK {
				return nil
			}
			return onSuccess(resp)
		}
	}
	proxy.ServeHTTP(w, r)
	return failure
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

// lines is a body that is edited a line at a time.
type lines struct {
	io.Closer

	in      *bufio.Reader
	edit    Edit
	pending []byte
	err     error
}

func (l *lines) Read(p []byte) (int, error) {
	if len(l.pending) == 0 && l.err == nil {
		var line string
		if line, l.err = l.in.ReadString('\n'); l.err == nil {
			l.pending = append(l.edit(strings.TrimSuffix(line, "\n")), '\n')
		} else {
			l.pending = []byte(line) // Nomad ends a stream with its reason, as plain text
		}
	}
	if len(l.pending) == 0 {
		return 0, l.err
	}
	n := copy(p, l.pending)
	l.pending = l.pending[n:]
	return n, nil
}
