package lsp_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.lsp.dev/jsonrpc2"

	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
)

// converse sends messages as they are written, and returns the server's likewise.
func converse(t *testing.T, load lsp.Loader, messages ...string) []string {
	var in, out bytes.Buffer
	for _, message := range messages {
		fmt.Fprintf(&in, "Content-Length: %d\r\n\r\n%s", len(message), message)
	}
	must(0, lsp.Serve(t.Context(), struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(&in), &out}, lsp.Options{Version: "v1", Log: slog.New(slog.NewTextHandler(failure{t}, nil)), Load: load}))(t)
	return regexp.MustCompile(`Content-Length: \d+\r\n\r\n`).Split(out.String(), -1)[1:]
}

// The other tests share the server's types, so they would not notice a misspelt key.
func TestMessagesAreSpeltAsTheProtocolHasThem(t *testing.T) {
	var sent, want []string
	for line := range strings.Lines(string(must(os.ReadFile("testdata/session.txt"))(t))) {
		switch from, message, _ := strings.Cut(strings.TrimSpace(line), " "); from {
		case "editor":
			sent = append(sent, message)
		case "server":
			want = append(want, message)
		}
	}
	load := func(p *project.Project) (lsp.Workspace, error) {
		return lsp.Workspace{Linter: &lint.Linter{Project: p, Pipeline: pipeline.New(pipeline.Policy{}, nil)}}, nil
	}
	got, words := converse(t, load, sent...), regexp.MustCompile(`"message":"(\\.|[^"\\])+"`)
	for i := range got {
		got[i] = words.ReplaceAllString(got[i], `"message":"..."`)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFaultyMessageDoesNotEndTheSession(t *testing.T) {
	const file = `"uri":"file:///jobs/a+b@c.nomad"`
	load := func(*project.Project) (lsp.Workspace, error) { return lsp.Workspace{}, errors.New("no policy") }
	out := strings.Join(converse(t, load,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`,
		`{"jsonrpc":`,
		"",
		"",
		`{"jsonrpc":"2.0","method":"textDocument/didChange","params":7}`,
		`{"jsonrpc":"2.0","method":"textDocument/didOpen","params":{"textDocument":{`+file+`,"text":"job"}}}`,
		`{"jsonrpc":"2.0","id":2,"method":"shutdown"}`,
	), "\n")
	for _, want := range []string{`"code":-32700`, file, "no policy", `"id":2,"result":null`} {
		if !strings.Contains(out, want) {
			t.Errorf("want %s in %s", want, out)
		}
	}
}

func TestAStreamWithoutFramesEndsTheSession(t *testing.T) {
	err := lsp.Serve(t.Context(), struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(strings.NewReader(strings.Repeat("no header\r\n", 100))), io.Discard}, lsp.Options{})
	if !errors.Is(err, jsonrpc2.ErrInvalidHeader) {
		t.Errorf("got %v", err)
	}
}
