package harness

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
)

// Ports lie below the ranges that the kernel and Nomad hand out, so that one
// stays free over a restart. Test processes run side by side, so each takes
// whole blocks, and holds a block's first port to keep the others out.
const (
	firstPort = 15000
	blockSize = 100
	blocks    = 50
)

var ports struct {
	sync.Mutex
	last   int
	claims []net.Listener
}

// FreePort returns a loopback port that nothing listens on, and that no other
// test is given.
func FreePort(t testing.TB) int {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	for {
		if ports.last++; ports.claims == nil || ports.last%blockSize == 0 {
			ports.last = claimBlock(t) + 1
		}
		// Listening as a probe would not do: a child that is being started just then
		// keeps the socket open for a moment.
		conn, err := net.Dial("tcp", loopback(ports.last))
		if err != nil {
			return ports.last
		}
		conn.Close()
	}
}

func claimBlock(t testing.TB) int {
	for _, block := range rand.Perm(blocks) {
		port := firstPort + block*blockSize
		if claim, err := net.Listen("tcp", loopback(port)); err == nil {
			ports.claims = append(ports.claims, claim)
			return port
		}
	}
	t.Fatal("no block of ports is free")
	return 0
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
