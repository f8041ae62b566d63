package listener

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

const (
	// spareConnections may be open beyond the limit, so that its refusal can be told.
	spareConnections = 128

	// maxArriving bounds the bytes of all unfinished headers and TLS handshakes.
	// They are held before anything is known of their senders.
	maxArriving = 4 << 20

	// firstByte is added to those of a connection, so that only so many can trickle.
	firstByte = 2 << 10
)

// connections bounds what clients hold by being connected. Room is made by closing
// the one that the server has waited for longest, so that stalled clients cannot
// keep out one that says what it wants.
type connections struct {
	net.Listener

	limit int

	mu       sync.Mutex
	open     int
	awaited  list.List // of the connections that owe a request or its rest, oldest first
	arriving int       // the sum of theirs
}

// tcpConn is what net/http uses of a TCP connection, other than ways round Read and Write.
type tcpConn interface {
	net.Conn
	CloseWrite() error
}

type connection struct {
	tcpConn

	all       *connections
	inRequest atomic.Bool // its headers have come
	reply     reply

	// These belong to all.mu.
	place    *list.Element // in all.awaited, or nil
	arriving int
	closed   bool
}

func (cs *connections) Accept() (net.Conn, error) {
	conn, err := cs.Listener.Accept()
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn, err
	}
	c := &connection{tcpConn: tcp, all: cs}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.place = cs.awaited.PushBack(c)
	if cs.open++; cs.open > cs.limit+spareConnections {
		cs.evict(cs.awaited.Front())
	}
	return c, nil
}

// full reports whether as many requests as the limit are being served.
func (cs *connections) full() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.open-cs.awaited.Len() >= cs.limit
}

func (cs *connections) evict(place *list.Element) {
	c := place.Value.(*connection)
	c.forget()
	go c.tcpConn.Close() // which waits for its reader
}

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.tcpConn.Read(p)
	if n > 0 && !c.inRequest.Load() {
		c.arrived(n)
	}
	return n, err
}

// arrived counts n bytes of headers.
func (c *connection) arrived(n int) {
	cs := c.all
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.place == nil {
		return
	}
	if c.arriving == 0 {
		n += firstByte
		cs.awaited.MoveToBack(c.place)
	}
	c.arriving += n
	cs.arriving += n
	for place := cs.awaited.Front(); cs.arriving > maxArriving; {
		next := place.Next()
		if place.Value.(*connection).arriving > 0 {
			cs.evict(place)
		}
		place = next
	}
}

// await says whether the server now waits for the client. It ends any headers.
func (c *connection) await(waiting bool) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	if c.leave(); waiting && !c.closed {
		c.place = c.all.awaited.PushBack(c)
	}
}

func (c *connection) Close() error {
	c.all.mu.Lock()
	c.forget()
	c.all.mu.Unlock()
	return c.tcpConn.Close()
}

func (c *connection) leave() {
	if c.place != nil {
		c.all.awaited.Remove(c.place)
		c.all.arriving -= c.arriving
		c.place, c.arriving = nil, 0
	}
}

func (c *connection) forget() {
	if c.leave(); !c.closed {
		c.closed = true
		c.all.open--
	}
}

func connectionOf(conn net.Conn) (*connection, bool) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	c, ok := conn.(*connection)
	return c, ok
}

type connectionKey struct{}

// withConnection is the server's ConnContext.
func withConnection(ctx context.Context, conn net.Conn) context.Context {
	c, _ := connectionOf(conn)
	return context.WithValue(ctx, connectionKey{}, c)
}

// noteState is the server's ConnState.
func noteState(conn net.Conn, state http.ConnState) {
	if c, ok := connectionOf(conn); ok && state == http.StateIdle {
		c.await(true)
		c.inRequest.Store(false)
	}
}
