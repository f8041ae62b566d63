// Package listener owns the server's socket: TLS that can be replaced while it
// serves, timeouts, bounds on connections, and a shutdown that lets writes finish.
package listener

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	readGrace  = 500 * time.Millisecond // for reads to end by themselves at shutdown
	writeGrace = 20 * time.Second       // for everything else
)

// Listener is an open socket, with or without TLS.
type Listener struct {
	socket net.Listener
	conns  *connections
	tls    atomic.Pointer[tls.Config]
}

// defaultMaxConnections is how many requests are served at once.
const defaultMaxConnections = 4096

// Listen opens the address. A nil config means plain HTTP, and 0 connections the default.
func Listen(address string, config *tls.Config, maxConnections int) (*Listener, error) {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	conns := &connections{Listener: socket, limit: cmp.Or(maxConnections, defaultMaxConnections)}
	l := &Listener{socket: conns, conns: conns}
	if config != nil {
		l.tls.Store(config)
		l.socket = tls.NewListener(conns, &tls.Config{
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return l.tls.Load(), nil },
		})
	}
	return l, nil
}

// UsesTLS reports whether the listener was opened with TLS.
func (l *Listener) UsesTLS() bool { return l.tls.Load() != nil }

// SetTLS replaces the certificates for new connections.
func (l *Listener) SetTLS(config *tls.Config) { l.tls.Store(config) }

// URL returns where a program on this machine reaches the listener.
func (l *Listener) URL() string {
	address := *l.address()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if l.UsesTLS() {
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

func (l *Listener) address() *net.TCPAddr { return l.socket.Addr().(*net.TCPAddr) }

// Close closes the socket.
func (l *Listener) Close() error { return l.socket.Close() }

// Serve answers requests until ctx ends, and then those in flight. Blocking
// queries and streams would never end, so every read is cancelled shortly.
func (l *Listener) Serve(ctx context.Context, handler http.Handler, log *slog.Logger) error {
	reads, endReads := context.WithCancel(context.Background())
	defer endReads()
	server := &http.Server{
		Handler:           l.conns.bounded(cancelReads(reads, handler)),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaders,
		ConnContext:       withConnection,
		ConnState:         noteState,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l.socket) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	defer time.AfterFunc(readGrace, endReads).Stop()
	deadline, cancel := context.WithTimeout(context.Background(), writeGrace)
	defer cancel()
	if err := server.Shutdown(deadline); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	log.Warn("closing connections that did not finish", "after", writeGrace)
	return server.Close()
}

func cancelReads(reads context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(reads, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}
