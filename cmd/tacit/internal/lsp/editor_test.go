package lsp_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/pipeline"
	"github.com/tacit/tacit/cmd/tacit/internal/harness"
	"github.com/tacit/tacit/cmd/tacit/internal/inventory"
	"github.com/tacit/tacit/cmd/tacit/internal/lint"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp"
	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
	"github.com/tacit/tacit/cmd/tacit/internal/project"
)

// An editor has one file open, in a server with the four nodes of the fixtures.
type editor struct {
	t         testing.TB
	server    jsonrpc2.Conn
	file      protocol.TextDocument
	text      string
	cursor    protocol.PositionParams
	published chan []protocol.Diagnostic
}

// failure fails a test with whatever the server logs: it logs only its own faults.
type failure struct{ testing.TB }

func (f failure) Write(text []byte) (int, error) {
	f.Errorf("%s", text)
	return len(text), nil
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newEditor(t testing.TB, folder string) *editor {
	nodes := must(inventory.Load(t.Context(), harness.Path(t, "fixtures/nodes"), client.Config{}))(t)
	near, far := net.Pipe()
	served := make(chan error)
	go func() {
		served <- lsp.Serve(context.Background(), far, lsp.Options{
			Log: slog.New(slog.NewTextHandler(failure{t}, nil)),
			Load: func(p *project.Project) (lsp.Workspace, error) {
				linter := &lint.Linter{Project: p, Pipeline: pipeline.New(pipeline.Policy{}, nil), Nodes: feasible.NewIndex(nodes...)}
				return lsp.Workspace{Linter: linter}, nil
			},
		})
	}()
	e := &editor{t: t, published: make(chan []protocol.Diagnostic, 1)}
	e.file.URI = uri.File(filepath.Join(folder, "web.nomad.hcl"))
	e.server = jsonrpc2.NewConn(jsonrpc2.NewStream(near))
	e.server.Go(context.Background(), e.hear)
	t.Cleanup(func() {
		ask[any](e, "shutdown", nil)
		_ = e.server.Notify(context.Background(), "exit", nil) // the server may hang up first
		if err := <-served; err != nil {
			t.Error(err)
		}
		near.Close()
	})
	ask[protocol.InitializeResult](e, "initialize", struct{}{})
	e.tell("textDocument/didOpen", protocol.DocumentParams{TextDocument: e.file})
	return e
}

func (e *editor) hear(_ context.Context, req *jsonrpc2.Request) (any, error) {
	if req.Method() != "textDocument/publishDiagnostics" {
		return nil, nil
	}
	var p protocol.PublishDiagnosticsParams
	err := json.Unmarshal(req.Params(), &p)
	e.published <- p.Diagnostics
	return nil, err
}

// tell sends a notification, and returns the findings that follow it.
func (e *editor) tell(method string, params any) []protocol.Diagnostic {
	must(0, e.server.Notify(context.Background(), method, params))(e.t)
	return <-e.published
}

func ask[R any](e *editor, method string, params any) (result R) {
	must(e.server.Call(context.Background(), method, params, &result))(e.t)
	return result
}

// show replaces the text, in which ‸ marks the cursor, and returns its findings.
func (e *editor) show(text string) []protocol.Diagnostic {
	before, after, _ := strings.Cut(text, "‸")
	lastLine := before[strings.LastIndex(before, "\n")+1:]
	e.text, e.cursor = before+after, protocol.PositionParams{TextDocument: e.file, Position: protocol.Position{
		Line: uint32(strings.Count(before, "\n")), Character: uint32(len(utf16.Encode([]rune(lastLine)))),
	}}
	return e.tell("textDocument/didChange", protocol.DidChangeParams{TextDocument: e.file, ContentChanges: []protocol.ContentChange{{Text: e.text}}})
}

// split returns the text before a range, in it and after it.
func (e *editor) split(r protocol.Range) (before, within, after string) {
	offset := func(p protocol.Position) int {
		lines := strings.SplitAfter(e.text, "\n")
		units := utf16.Encode([]rune(lines[p.Line]))[:p.Character]
		return len(strings.Join(lines[:p.Line], "") + string(utf16.Decode(units)))
	}
	from, to := offset(r.Start), offset(r.End)
	return e.text[:from], e.text[from:to], e.text[to:]
}

func (e *editor) edited(edit protocol.TextEdit) string {
	before, _, after := e.split(edit.Range)
	return before + edit.NewText + after
}

func (e *editor) completions() map[string]protocol.TextEdit {
	edits := map[string]protocol.TextEdit{}
	for _, item := range ask[[]protocol.CompletionItem](e, "textDocument/completion", e.cursor) {
		edits[item.Label] = item.TextEdit
	}
	return edits
}

func (e *editor) hover() string {
	return ask[protocol.Hover](e, "textDocument/hover", e.cursor).Contents.Value
}

func (e *editor) fixes(r protocol.Range) (edits []protocol.TextEdit) {
	for _, action := range ask[[]protocol.CodeAction](e, "textDocument/codeAction", protocol.CodeActionParams{TextDocument: e.file, Range: r}) {
		edits = append(edits, action.Edit.Changes[e.file.URI]...)
	}
	return edits
}

func (e *editor) formatting() []protocol.TextEdit {
	return ask[[]protocol.TextEdit](e, "textDocument/formatting", protocol.DocumentParams{TextDocument: e.file})
}
