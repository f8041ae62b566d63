// Package mirror keeps a copy of a Nomad region's nodes, from its node list and
// event stream, and knows how far that copy can be trusted.
package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// staleAfter allows for one of an idle stream's heartbeats, which come every thirty
// seconds, to go missing.
const staleAfter = 70 * time.Second

// startGrace is how long the first requests wait for the first reading.
const startGrace = 3 * time.Second

// Get makes a request of Nomad. Any status but 200 is a [client.Error].
type Get func(ctx context.Context, path string) (*http.Response, error)

// Mirror is the copy. It is safe for concurrent use.
type Mirror struct {
	get   Get
	index *feasible.Index

	started chan struct{} // closed once there is no more sense in waiting
	start   func()

	mu      sync.Mutex
	nodes   map[string]record
	packer  packer
	loaded  bool
	heard   time.Time // when the copy was last known to be right, or else made
	failure error     // of the latest attempt to make it right
}

type record struct {
	modifyIndex uint64
	packed      []byte
}

// New returns an empty mirror. It contacts nothing until Run or Sync.
func New(get Get) *Mirror {
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	time.AfterFunc(startGrace, start)
	return &Mirror{
		get:     get,
		started: started,
		start:   start,
		index:   feasible.NewNomadIndex(),
		nodes:   make(map[string]record),
		heard:   time.Now(),
		failure: errors.New("the first reading is not complete"),
	}
}

// State is a mirror at one moment.
type State struct {
	Nodes *feasible.Index // nil until they have been read once
	Age   time.Duration   // since Nomad last vouched for them
	Stale error           // why they may be out of date, or nil
}

// State returns the nodes and how far they can be trusted. Just after New
// it waits a little for the first reading, rather than call it stale.
func (m *Mirror) State() State {
	<-m.started
	m.mu.Lock()
	defer m.mu.Unlock()
	state := State{Age: time.Since(m.heard), Stale: m.failure}
	if m.loaded {
		state.Nodes = m.index
	}
	if state.Stale == nil && state.Age > staleAfter {
		state.Stale = errors.New("no word from Nomad")
	}
	return state
}

// Index returns the nodes, in whatever state they are.
func (m *Mirror) Index() *feasible.Index { return m.index }

// WriteDocuments writes every node as Nomad gave it, in a JSON array.
func (m *Mirror) WriteDocuments(w io.Writer) error {
	m.mu.Lock()
	records, dictionary := sortedValues(m.nodes), m.packer.dictionary
	m.mu.Unlock()
	return unpackAll(w, records, dictionary)
}

// put takes in a node document, unless the mirror has a later one.
func (m *Mirror) put(document []byte) error {
	var node spec.NodeDocument
	if err := json.Unmarshal(document, &node); err != nil {
		return fmt.Errorf("unreadable node: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.nodes[node.ID]; node.ID != "" && (!ok || known.modifyIndex <= node.ModifyIndex) {
		m.nodes[node.ID] = record{node.ModifyIndex, m.packer.pack(document)}
		m.index.Put(node.Whole())
	}
	return nil
}

func (m *Mirror) remove(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.nodes, id)
	m.index.Delete(id)
}

// note records how an attempt to hear from Nomad went, and reports whether that
// differs from the attempt before.
func (m *Mirror) note(failure error) (changed bool) {
	defer m.start()
	m.mu.Lock()
	defer m.mu.Unlock()
	changed = fmt.Sprint(failure) != fmt.Sprint(m.failure)
	if m.failure = failure; failure == nil {
		m.loaded, m.heard = true, time.Now()
	}
	return changed
}
