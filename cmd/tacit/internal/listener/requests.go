package listener

import (
	"fmt"
	"io"
	"net/http"
)

// Any request may have ordinary headers, but only a few at once may have more.
const (
	maxHeaders      = 256 << 10
	ordinaryHeaders = 16 << 10
	longHeaders     = 32
	perHeader       = 100 // what each takes in memory, besides its text
)

// bounded refuses a request that is beyond the bounds on connections or headers.
func (cs *connections) bounded(next http.Handler) http.Handler {
	long := make(chan struct{}, longHeaders)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := headerSize(r)
		switch {
		case size > maxHeaders:
			refuse(w, http.StatusRequestHeaderFieldsTooLarge, "the request's headers take over %d bytes; send fewer", maxHeaders)
			return
		case cs.full():
			refuse(w, http.StatusTooManyRequests, "%d requests are being served already; try again, or raise server.max_connections", cs.limit)
			return
		case size > ordinaryHeaders:
			select {
			case long <- struct{}{}:
				defer func() { <-long }()
			default:
				refuse(w, http.StatusTooManyRequests, "%d requests have a URL and headers of over %d bytes already; try again", longHeaders, ordinaryHeaders)
				return
			}
		}

		if c, _ := r.Context().Value(connectionKey{}).(*connection); c != nil {
			c.inRequest.Store(true)
			if r.TLS == nil { // which may write from any goroutine
				c.reply.header = w.Header()
			}
			if c.await(r.Body != http.NoBody); r.Body != http.NoBody {
				r = r.WithContext(r.Context()) // a copy, since the server looks at the body of its own
				r.Body = awaitedBody{r.Body, c}
			}
		}
		next.ServeHTTP(w, r)
	})
}

func headerSize(r *http.Request) int {
	size := len(r.Method) + len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += perHeader + len(name) + len(value)
		}
	}
	return size
}

// refuse also ends the connection, so that no body is waited for.
func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Connection", "close")
	http.Error(w, fmt.Sprintf(format, args...), status)
}

// awaitedBody tells its connection when the client has sent all of it.
type awaitedBody struct {
	io.ReadCloser

	conn *connection
}

func (b awaitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.conn.await(false)
	}
	return n, err
}
