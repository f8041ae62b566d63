package feasible

import (
	"cmp"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/tacit/tacit/admission/spec"
)

// Index holds what a set of nodes offers. It keeps no node document, and is
// safe for concurrent use.
type Index struct {
	mu        sync.RWMutex
	rows      []row // by position
	positions map[string]uint
	vacant    []uint
	live      bitset.BitSet
	columns   map[string]*column
	onNomad   bool // see NewNomadIndex

	// version counts changes. journal holds the positions of the latest ones, so
	// that a cached answer is brought up to date instead of worked out again.
	version uint64
	journal [256]uint32
	answers answers
}

type row struct {
	Node
	columns []*column
}

// NewIndex returns an index of the given nodes.
func NewIndex(nodes ...*spec.Node) *Index {
	ix := &Index{positions: make(map[string]uint, len(nodes)), columns: map[string]*column{}}
	for _, node := range nodes {
		ix.Put(node)
	}
	return ix
}

// NewNomadIndex is [NewIndex] for nodes on which Nomad's scheduler places the work.
// To Nomad, the meta that reserves a node for some namespaces or for a pool's work
// is meta like any other, so here it excludes no node.
func NewNomadIndex(nodes ...*spec.Node) *Index {
	ix := NewIndex(nodes...)
	ix.onNomad = true
	return ix
}

// ignores reports whether a condition reads a reservation that nothing enforces.
func (ix *Index) ignores(c condition) bool {
	return ix.onNomad && c.standing && (c.left == "${meta."+spec.MetaNamespaces+"}" || c.left == targetRunner)
}

// Put adds a node, or replaces the one with its ID. A node without an ID goes
// by its name.
func (ix *Index) Put(node *spec.Node) {
	if node == nil {
		return
	}
	id := strings.Clone(cmp.Or(node.ID, node.Name))
	facts := factsOf(node)

	ix.mu.Lock()
	defer ix.mu.Unlock()
	pos := ix.claim(id)
	ix.erase(pos)
	columns := make([]*column, len(facts))
	for i, f := range facts {
		if columns[i] = ix.columns[f.target]; columns[i] == nil {
			columns[i] = newColumn(f.target)
			ix.columns[f.target] = columns[i]
		}
		columns[i].set(pos, f.text)
	}
	ix.rows[pos] = row{Node{ID: id, Name: strings.Clone(cmp.Or(node.Name, id)), Capacity: capacityOf(node)}, columns}
	ix.positions[id] = pos
	ix.live.Set(pos)
}

// Delete removes the node with the given ID, if there is one.
func (ix *Index) Delete(id string) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if pos, ok := ix.positions[id]; ok {
		ix.erase(pos)
		delete(ix.positions, id)
		ix.live.Clear(pos)
		ix.vacant = append(ix.vacant, pos)
	}
}

// claim returns the position of a node, finding one for a new node.
func (ix *Index) claim(id string) uint {
	if pos, ok := ix.positions[id]; ok {
		return pos
	}
	if last := len(ix.vacant) - 1; last >= 0 {
		pos := ix.vacant[last]
		ix.vacant = ix.vacant[:last]
		return pos
	}
	ix.rows = append(ix.rows, row{})
	return uint(len(ix.rows) - 1)
}

// erase empties a position and records that it changed.
func (ix *Index) erase(pos uint) {
	for _, c := range ix.rows[pos].columns {
		if c.unset(pos); len(c.codes) == 0 {
			delete(ix.columns, c.target)
		}
	}
	ix.rows[pos] = row{}
	ix.journal[ix.version%uint64(len(ix.journal))] = uint32(pos)
	ix.version++
}

// Len returns the number of nodes.
func (ix *Index) Len() int {
	v := ix.View()
	defer v.Close()
	return v.Len()
}

// Explain says which nodes meet the needs. With verdicts, it lists every
// failure of every node, in the order of the nodes' names.
func (ix *Index) Explain(needs *Needs, verdicts bool) spec.Feasibility {
	v := ix.View()
	defer v.Close()
	return v.Explain(needs, verdicts)
}

// Count returns the number of nodes that pass one constraint, whatever their
// status.
func (ix *Index) Count(c spec.Constraint) int {
	v := ix.View()
	defer v.Close()
	return int(v.Passing(c).Count())
}

// Lookup returns a node's value for a target such as ${attr.kernel.name}.
func (ix *Index) Lookup(nodeID, target string) (string, bool) {
	v := ix.View()
	defer v.Close()
	if pos, ok := v.Position(nodeID); ok {
		return v.Lookup(pos, target)
	}
	return "", false
}

// Verdict tests one node against the needs. An unknown node is not feasible.
func (ix *Index) Verdict(needs *Needs, nodeID string) spec.Verdict {
	v := ix.View()
	defer v.Close()
	if pos, ok := v.Position(nodeID); ok {
		return v.Verdict(needs, pos)
	}
	return spec.Verdict{NodeID: nodeID, Failed: []spec.Failure{{Name: CheckStatus, Want: ready}}}
}
