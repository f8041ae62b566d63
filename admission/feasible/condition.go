package feasible

import (
	"strconv"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/tacit/tacit/admission/spec"
)

// condition is a test of a node, without the name and scope of the constraint
// that asks for it. Equal conditions share one cached answer.
type condition struct {
	left      string // a column, unless literal
	fallbacks string // columns to try where left is unset, a line each
	literal   bool
	operand   string
	right     string
	paired    bool // right is a column too
	standing  bool // operand may be one of standingOperators
}

func conditionOf(c spec.Constraint) condition {
	sources := c.Sources()
	return condition{
		left: sources[0], fallbacks: strings.Join(sources[1:], "\n"), literal: !isTarget(c.LTarget),
		operand: c.Operand, right: c.RTarget, paired: isTarget(c.RTarget),
	}
}

// appendTo writes the condition so that no other reads the same.
func (c condition) appendTo(b []byte) []byte {
	for _, text := range [...]string{c.left, c.fallbacks, c.operand, c.right} {
		b = append(append(strconv.AppendInt(b, int64(len(text)), 10), ':'), text...)
	}
	for _, flag := range [...]bool{c.literal, c.paired, c.standing} {
		b = strconv.AppendBool(b, flag)
	}
	return b
}

func (c condition) prepare(right value) predicate {
	if op, ok := standingOperators[c.operand]; ok && c.standing {
		return op.prepare(right)
	}
	return operators[c.operand].prepare(right)
}

// sources returns the columns that may hold the left side, in order.
func (ix *Index) sources(c condition, columns []*column) []*column {
	if c.literal || ix.ignores(c) {
		return columns
	}
	if col := ix.columns[c.left]; col != nil {
		columns = append(columns, col)
	}
	for target := range strings.SplitSeq(c.fallbacks, "\n") {
		if col := ix.columns[target]; col != nil {
			columns = append(columns, col)
		}
	}
	return columns
}

func (ix *Index) leftSide(c condition, pos uint) value {
	if c.literal {
		return value{c.left, true}
	}
	for _, col := range ix.sources(c, make([]*column, 0, 8)) {
		if code := col.code(pos); code != 0 {
			return col.value(code)
		}
	}
	return value{}
}

func (ix *Index) lookup(target string, pos uint) value {
	if col := ix.columns[target]; col != nil {
		return col.value(col.code(pos))
	}
	return value{}
}

// answer is a prepared condition and the nodes that pass it.
type answer struct {
	condition
	passes predicate // nil when the right side differs from node to node

	mu      sync.Mutex
	nodes   *bitset.BitSet // replaced, never changed: results share it
	version uint64
}

func (ix *Index) passes(a *answer, pos uint) bool {
	p := a.passes
	if a.paired {
		p = a.prepare(ix.lookup(a.right, pos))
	}
	return p(ix.leftSide(a.condition, pos))
}

// passing returns the nodes that pass a condition. The set must not be changed.
func (ix *Index) passing(c condition) *bitset.BitSet {
	a := ix.answers.get(c)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch behind := ix.version - a.version; {
	case a.nodes == nil || behind > uint64(min(len(ix.journal), len(ix.rows))):
		a.nodes = ix.scan(a)
	case behind > 0:
		a.nodes = a.nodes.Clone()
		for v := a.version; v < ix.version; v++ {
			pos := uint(ix.journal[v%uint64(len(ix.journal))])
			a.nodes.SetTo(pos, ix.live.Test(pos) && ix.passes(a, pos))
		}
	}
	a.version = ix.version
	return a.nodes
}

// scan judges every node, and each distinct value only once.
func (ix *Index) scan(a *answer) *bitset.BitSet {
	if a.paired {
		return ix.scanPairs(a)
	}
	live := ix.live.Words()
	pass, set := make([]uint64, len(live)), make([]uint64, len(live))
	for _, col := range ix.sources(a.condition, nil) {
		verdicts := make([]uint64, len(col.values))
		for code, v := range col.values {
			if v.nodes > 0 && a.passes(value{v.text, true}) {
				verdicts[code] = 1
			}
		}
		for p, page := range col.pages {
			if page == nil {
				continue
			}
			var passing, having uint64
			for i, code := range page {
				passing |= verdicts[code] << i
				having |= uint64(min(code, 1)) << i
			}
			pass[p] |= passing &^ set[p] // an earlier source has the last word
			set[p] |= having
		}
	}
	rest := value{}
	if a.literal {
		rest = value{a.left, true}
	}
	if a.passes(rest) {
		for p := range pass {
			pass[p] |= live[p] &^ set[p]
		}
	}
	return bitset.From(pass)
}

// scanPairs is scan for a condition with a node's value on both sides.
func (ix *Index) scanPairs(a *answer) *bitset.BitSet {
	nodes := bitset.New(uint(len(ix.rows)))
	verdicts := map[[2]value]bool{}
	for pos := range ix.live.EachSet() {
		pair := [2]value{ix.leftSide(a.condition, pos), ix.lookup(a.right, pos)}
		pass, known := verdicts[pair]
		if !known {
			pass = a.prepare(pair[1])(pair[0])
			verdicts[pair] = pass
		}
		nodes.SetTo(pos, pass)
	}
	return nodes
}

// answers caches the conditions in recent use. When the current generation is
// full it becomes the previous one, and what was not asked for since is dropped.
type answers struct {
	mu                sync.Mutex
	current, previous map[condition]*answer
	weight            int
}

// A generation holds about a thousand conditions, or fewer long ones.
const (
	generationWeight = 256 << 10
	answerWeight     = 200
)

func (as *answers) get(c condition) *answer {
	as.mu.Lock()
	a, recent := as.current[c]
	if !recent {
		a = as.previous[c]
	}
	as.mu.Unlock()
	if recent {
		return a
	}
	if a == nil {
		a = newAnswer(c)
	}

	as.mu.Lock()
	defer as.mu.Unlock()
	if as.current == nil || as.weight > generationWeight {
		as.previous, as.current, as.weight = as.current, map[condition]*answer{}, 0
	}
	as.current[a.condition] = a
	as.weight += answerWeight + len(c.left) + len(c.operand) + len(c.right)
	return a
}

func newAnswer(c condition) *answer {
	// The strings may be slices of a whole jobspec, which the cache must not pin.
	c.left, c.operand, c.right = strings.Clone(c.left), strings.Clone(c.operand), strings.Clone(c.right)
	a := &answer{condition: c}
	if !c.paired {
		a.passes = c.prepare(value{c.right, true})
	}
	return a
}
