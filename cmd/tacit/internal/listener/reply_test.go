package listener

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestRepliesOfEveryLengthArriveWhole(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	l, err := Listen("127.0.0.1:0", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		length, _ := strconv.Atoi(r.URL.Path[1:])
		if r.URL.RawQuery == "declared" {
			w.Header().Set("Content-Length", strconv.Itoa(length))
		}
		fmt.Fprint(w, text[:length])
	})
	go l.Serve(t.Context(), handler, slog.New(slog.DiscardHandler)) //nolint:errcheck // it ends with the test

	conn := site{Listener: l, t: t}.send("")
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // a reply that is held for ever fails the test
	replies := bufio.NewReader(conn)
	for length := httpBuffer - 200; length < 2*httpBuffer+10; length++ {
		if length == httpBuffer+10 {
			length += httpBuffer - 200
		}
		for _, query := range []string{"declared", "chunked"} {
			fmt.Fprintf(conn, "GET /%d?%s HTTP/1.1\r\nHost: h\r\n\r\n", length, query)
			reply, err := http.ReadResponse(replies, nil)
			if err != nil {
				t.Fatal(err)
			}
			body, err := io.ReadAll(reply.Body)
			if reply.Body.Close(); err != nil || string(body) != text[:length] {
				t.Fatalf("%d bytes, %s: got %d, and error %v", length, query, len(body), err)
			}
		}
	}
}
