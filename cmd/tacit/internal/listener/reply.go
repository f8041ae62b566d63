package listener

import (
	"bytes"
	"net"
	"net/http"
	"strconv"
)

// httpBuffer is the size of net/http's buffer for a connection.
const httpBuffer = 4 << 10

// reply is what a connection knows of the one that it is sending.
type reply struct {
	header http.Header // until its first write
	start  []byte      // that write, while it waits for the second
}

// Write sends the first two pieces of a reply as one. net/http writes whenever its
// buffer is full, so most jobs would take two system calls and wake the client twice.
// A piece is held only if the declared length shows that another must follow.
func (c *connection) Write(p []byte) (int, error) {
	if c.reply.header == nil && c.reply.start == nil {
		return c.tcpConn.Write(p)
	}
	r := c.reply
	c.reply = reply{}
	if r.start != nil {
		n, err := (&net.Buffers{r.start, p}).WriteTo(c.tcpConn)
		return max(int(n)-len(r.start), 0), err
	}
	if len(p) == httpBuffer { // so not a "100 Continue", during which the header may yet change
		if length, _ := strconv.Atoi(r.header.Get("Content-Length")); length > len(p) {
			c.reply.start = bytes.Clone(p)
			return len(p), nil
		}
	}
	return c.tcpConn.Write(p)
}
