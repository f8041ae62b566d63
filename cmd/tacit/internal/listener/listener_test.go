package listener

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tacit/tacit/cmd/tacit/internal/harness"
)

// site reads each request's body, and holds one to /hold until its client leaves.
type site struct {
	*Listener

	t    *testing.T
	held chan struct{}
}

func newSite(t *testing.T, maxConnections int) site {
	l, err := Listen("127.0.0.1:0", nil, maxConnections)
	if err != nil {
		t.Fatal(err)
	}
	s := site{l, t, make(chan struct{})}
	handler := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/hold" {
			s.held <- struct{}{}
			<-r.Context().Done()
		}
	})
	go l.Serve(t.Context(), handler, slog.New(slog.DiscardHandler)) //nolint:errcheck // it ends with the test
	return s
}

func (s site) send(text string) net.Conn {
	conn, err := net.Dial("tcp", s.address().String())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, text)
	return conn
}

// hold tries again if it is refused, as it is while earlier requests still fill the server.
func (s site) hold(headers string) (conn net.Conn) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		conn = s.send("PUT /hold HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n" + headers + "\r\nx")
		ended := make(chan error, 1)
		go func(conn net.Conn) {
			reply, _ := io.ReadAll(conn)
			ended <- fmt.Errorf("the request was not held: %q", reply)
		}(conn)
		select {
		case <-s.held:
			return nil
		case err := <-ended:
			return err
		}
	})
	return conn
}

// expect waits until a request with these headers gets a reply with the text.
func (s site) expect(headers, text string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		reply, _ := io.ReadAll(s.send("GET / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n" + headers + "\r\n"))
		if !strings.Contains(string(reply), text) {
			return fmt.Errorf("%q is missing from %q", text, reply)
		}
		return nil
	})
}

func (s site) counts() (open, arriving int) {
	s.conns.mu.Lock()
	defer s.conns.mu.Unlock()
	return s.conns.open, s.conns.arriving
}

func TestRequestsBeyondTheLimitAreToldOfIt(t *testing.T) {
	s := newSite(t, 2)
	s.hold("")
	last := s.hold("")
	s.expect("", "raise server.max_connections")
	last.Close()
	s.expect("", "200 OK")
}

func TestStalledClientsMakeRoomForOthers(t *testing.T) {
	for name, text := range map[string]string{
		"silent":            "",
		"idle":              "GET / HTTP/1.1\r\nHost: h\r\n\r\n",
		"unfinished header": "GET / HTTP/1.1\r\nHost",
		"unfinished body":   "PUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nx",
	} {
		t.Run(name, func(t *testing.T) {
			const limit = 2
			s := newSite(t, limit)
			s.hold("")
			for range 2 * spareConnections {
				s.send(text)
			}
			s.expect("", "200 OK")
			if open, _ := s.counts(); open > limit+spareConnections {
				t.Errorf("%d connections are open", open)
			}
			s.hold("")
			s.expect("", "429") // so the first is still being served
		})
	}
}

func TestUnfinishedHeadersAreBoundedTogether(t *testing.T) {
	const size, sent = 200 << 10, 30
	s := newSite(t, 0)
	for range sent {
		s.send("GET / HTTP/1.1\r\nX: " + strings.Repeat("x", size))
	}
	s.expect("", "200 OK")
	harness.Eventually(t, func() error {
		if open, arriving := s.counts(); open != maxArriving/(size+firstByte) || arriving > maxArriving {
			return fmt.Errorf("%d connections hold %d bytes", open, arriving)
		}
		return nil
	})
}

func TestFewRequestsMayHaveLongHeadersAtOnce(t *testing.T) {
	s, long := newSite(t, 0), "X: "+strings.Repeat("x", ordinaryHeaders)+"\r\n"
	var last net.Conn
	for range longHeaders {
		last = s.hold(long)
	}
	s.expect(long, "429")
	s.expect("", "200 OK")
	last.Close()
	s.expect(long, "200 OK")
	s.expect(strings.Repeat("X:\r\n", 3000), "431")
}
