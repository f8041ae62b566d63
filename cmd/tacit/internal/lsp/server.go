// Package lsp is the language server: it tells an editor what job validate would,
// as the text changes, and what may be written at a place.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/tacit/tacit/cmd/tacit/internal/lsp/protocol"
)

// Options are what the command line gives a server.
type Options struct {
	Version string
	Load    Loader
	Log     *slog.Logger
}

// Serve speaks LSP on a stream, until the editor ends it.
func Serve(ctx context.Context, stream io.ReadWriteCloser, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	conn := jsonrpc2.NewConn(forgiving{jsonrpc2.NewStream(stream)}, jsonrpc2.WithCodec(codec{}))
	s := &server{
		ctx: ctx, opts: opts, conn: conn,
		documents: map[uri.URI]*document{}, spellings: map[uri.URI]uri.URI{}, changed: make(chan struct{}, 1), exited: make(chan error, 1),
	}
	s.workspaces = newWorkspaces(opts.Load, s.notify)
	conn.Go(ctx, s.handle)
	for {
		select {
		case <-s.changed:
			s.mu.Lock()
			s.publish()
			s.mu.Unlock()
		case err := <-s.exited:
			return err
		case <-conn.Done():
			return conn.Err()
		}
	}
}

type phase int

const (
	starting phase = iota
	running
	shutDown
)

type server struct {
	ctx     context.Context // of the session
	opts    Options
	conn    jsonrpc2.Conn
	changed chan struct{}
	exited  chan error

	mu         sync.Mutex // held while a message is handled, or findings are published
	phase      phase
	documents  map[uri.URI]*document
	spellings  map[uri.URI]uri.URI // the editor's own, of URIs that the library rewrites
	workspaces *workspaces
}

// handle takes messages in order. A change is only noted, so that a run of them
// is checked once; any other message first waits for that check.
func (s *server) handle(ctx context.Context, req *jsonrpc2.Request) (result any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method := req.Method(); {
	case method == "exit" || s.phase == running || s.phase == starting && method == "initialize":
		if method == "textDocument/didOpen" {
			s.noteSpelling(gjson.GetBytes(req.Params(), "textDocument.uri").String())
		}
		if method != "textDocument/didChange" {
			s.publish()
		}
		err = s.survive(func() (err error) { result, err = s.dispatch(ctx, req); return err })
	case s.phase == starting:
		err = jsonrpc2.NewError(notInitialized, "send initialize first")
	default:
		err = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	}
	if err != nil && !req.IsCall() { // nobody awaits it, and the library would hang up
		s.opts.Log.Debug("message dropped", "method", req.Method(), "error", err)
		return nil, nil
	}
	return result, err
}

func (s *server) dispatch(ctx context.Context, req *jsonrpc2.Request) (any, error) {
	switch req.Method() {
	case "initialize":
		return s.initialize(), nil
	case "shutdown":
		s.phase = shutDown
		return nil, nil
	case "exit":
		s.exit()
		return nil, nil
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.checkAgain()
		return nil, nil
	case "textDocument/didOpen":
		return nil, heed(req, s.didOpen)
	case "textDocument/didChange":
		return nil, heed(req, s.didChange)
	case "textDocument/didClose":
		return nil, heed(req, s.didClose)
	case "textDocument/completion":
		return answer(req, s.complete)
	case "textDocument/hover":
		return answer(req, s.hover)
	case "textDocument/definition":
		return answer(req, s.definition)
	case "textDocument/codeAction":
		return answer(req, s.codeActions)
	case "textDocument/formatting":
		return answer(req, s.format)
	}
	return jsonrpc2.MethodNotFoundHandler(ctx, req)
}

// survive keeps a fault in Tacit from taking the editor's session with it.
func (s *server) survive(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.opts.Log.Error("internal error; please report it", "cause", cause, "stack", string(debug.Stack()))
			err = jsonrpc2.NewError(jsonrpc2.InternalError, fmt.Sprint(cause))
		}
	}()
	return work()
}

// publish sends the findings of each document whose findings the editor lacks.
func (s *server) publish() {
	for _, name := range slices.Sorted(maps.Keys(s.documents)) {
		if d := s.documents[name]; !d.published {
			d.published = true
			_ = s.survive(func() error { // a broken stream ends Serve
				return s.show(protocol.PublishDiagnosticsParams{URI: s.spelt(name), Version: &d.version, Diagnostics: s.check(d)})
			})
		}
	}
}

func (s *server) show(p protocol.PublishDiagnosticsParams) error {
	return s.conn.Notify(s.ctx, "textDocument/publishDiagnostics", p)
}

func (s *server) notify(text string) {
	_ = s.conn.Notify(s.ctx, "window/showMessage", protocol.ShowMessageParams{Type: protocol.Warning, Message: text}) // a broken stream ends Serve
}

func (s *server) initialize() protocol.InitializeResult {
	const wholeText = 1
	s.phase = running
	return protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "tacit", Version: s.opts.Version},
		Capabilities: map[string]any{
			"textDocumentSync":           map[string]any{"openClose": true, "change": wholeText, "save": true},
			"completionProvider":         map[string]any{"triggerCharacters": []string{".", `"`, "{"}},
			"codeActionProvider":         map[string]any{"codeActionKinds": []string{protocol.QuickFix}},
			"hoverProvider":              true,
			"definitionProvider":         true,
			"documentFormattingProvider": true,
		},
	}
}

func (s *server) exit() {
	var err error
	if s.phase != shutDown {
		err = errors.New("the editor sent exit without shutdown")
	}
	select {
	case s.exited <- err:
	default:
	}
}

func (s *server) didOpen(p protocol.DocumentParams) error {
	s.workspaces.doubt()
	s.documents[p.TextDocument.URI] = newDocument(p.TextDocument.URI, p.TextDocument.Version, p.TextDocument.Text)
	s.publish()
	return nil
}

func (s *server) didChange(p protocol.DidChangeParams) error {
	d, err := s.document(p.TextDocument.URI)
	if err != nil {
		return err
	}
	for _, change := range p.ContentChanges {
		text := change.Text
		if r := change.Range; r != nil {
			text = d.content[:d.offset(r.Start)] + text + d.content[d.offset(r.End):]
		}
		d = newDocument(d.uri, p.TextDocument.Version, text)
	}
	s.documents[d.uri] = d
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return nil
}

func (s *server) didClose(p protocol.DocumentParams) error {
	delete(s.documents, p.TextDocument.URI)
	return s.show(protocol.PublishDiagnosticsParams{URI: s.spelt(p.TextDocument.URI)})
}

// checkAgain follows a change on disk, which may be to any job's variables, policy or nodes.
func (s *server) checkAgain() {
	s.workspaces.doubt()
	for _, d := range s.documents {
		d.published = false
	}
	s.publish()
}

func (s *server) document(name uri.URI) (*document, error) {
	if d, open := s.documents[name]; open {
		return d, nil
	}
	return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, fmt.Sprintf("%s is not open", name))
}
