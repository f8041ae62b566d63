package placement

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/tacit/tacit/admission/spec"
)

const (
	// countable is the most candidates for which a decision says how many each
	// step left. Counting costs a pass over them for every allocation.
	countable = 256

	// minSample is the fewest nodes drawn from those that rank alike.
	minSample = 16
)

// queue yields a group's best node again and again. Its owner takes room on
// each before asking for the next.
//
// A placement changes the scores of one node, and the spread score of all that
// share its values. So nodes with the same values form a bucket, a heap of its
// own, and the buckets form a heap whose top is checked before it is trusted.
type queue struct {
	*planner
	g *group
	order

	nodes   *bitset.BitSet
	floor   []float64 // if set, the buckets hold only a sample of the nodes that scored this
	size    int
	buckets ordered[*bucket]
	taken   bool // the top was handed out, and its scores are stale
}

type bucket struct {
	ordered[*entry]
	spread float64
}

type entry struct {
	pos    uint
	scores []float64

	// ticket breaks the last tie. It is a waiting time without memory, so a node
	// that lost one draw is as likely as any other to win the next.
	ticket float64
}

// newQueue ranks nodes for a group that wants some number of them.
func (p *planner) newQueue(g *group, nodes *bitset.BitSet, wanted int) *queue {
	q := &queue{planner: p, g: g, order: p.orderOf(g), nodes: nodes.Difference(&p.fleet.full)}
	for pos := range p.tried { // this plan may have freed a slot
		if nodes.Test(pos) {
			q.nodes.Set(pos)
		}
	}
	if len(q.shared) > 0 || int(q.nodes.Count()) <= max(countable, 8*wanted) {
		q.fill(q.nodes)
		return q
	}
	q.fill(q.sample(q.best(), max(wanted, minSample)))
	if q.size == 0 {
		q.fill(q.nodes)
	} else {
		q.floor = slices.Clone(q.buckets.items[0].items[0].scores)
	}
	return q
}

// best returns the nodes that score as the best one with room does. For a few
// allocations on a large fleet, that is far less work than ranking all.
func (q *queue) best() *bitset.BitSet {
	nodes := q.nodes
	for _, c := range q.criteria {
		if !c.ranks {
			continue
		}
		top, tied := math.Inf(-1), bitset.New(nodes.Len())
		var since uint // earlier nodes tied with a lower score
		for pos := range nodes.EachSet() {
			score := c.score(pos)
			if score > top && q.obstacle(q.g, pos) == "" {
				top, since = score, pos
			}
			if score == top {
				tied.Set(pos)
			}
		}
		nodes = tied.Difference(bitset.New(since).SetAll())
	}
	return nodes
}

// sample draws up to n nodes that have room, by chance.
func (q *queue) sample(nodes *bitset.BitSet, n int) *bitset.BitSet {
	total := int(nodes.Count())
	if total <= 8*n {
		return nodes
	}
	drawn := bitset.New(nodes.Len())
	for tries := 8 * n; n > 0 && tries > 0; tries-- {
		pos := nodes.Select(uint(q.rand.IntN(total)))
		if !drawn.Test(pos) && q.obstacle(q.g, pos) == "" {
			drawn.Set(pos)
			n--
		}
	}
	return drawn
}

func (q *queue) fill(nodes *bitset.BitSet) {
	count := int(nodes.Count())
	entries, scores := make([]entry, 0, count), make([]float64, count*len(q.criteria))
	q.buckets = ordered[*bucket]{compare: func(a, b *bucket) int { return q.compare(a.items[0], b.items[0], a.spread, b.spread) }}
	within := func(a, b *entry) int { return q.compare(a, b, 0, 0) }
	byValues := map[string]*bucket{}
	var b *bucket
	var key []byte
	for pos := range nodes.EachSet() {
		if q.obstacle(q.g, pos) != "" {
			continue
		}
		entries = append(entries, entry{pos: pos, scores: scores[:len(q.criteria)]})
		scores = scores[len(q.criteria):]
		e := &entries[len(entries)-1]
		q.rescore(e)
		if b == nil || len(q.shared) > 0 {
			key = q.spreadKey(key[:0], pos)
			if b = byValues[string(key)]; b == nil {
				b = &bucket{ordered[*entry]{compare: within}, spreadScore(q.shared, q.view, pos)}
				byValues[string(key)] = b
				q.buckets.items = append(q.buckets.items, b)
			}
		}
		b.items = append(b.items, e)
	}
	for _, b := range q.buckets.items {
		heap.Init(b)
	}
	heap.Init(&q.buckets)
	q.size = len(entries)
}

func (q *queue) spreadKey(key []byte, pos uint) []byte {
	for _, s := range q.shared {
		if value, ok := q.view.Lookup(pos, s.target); ok {
			key = append(append(key, 1), value...)
		}
		key = append(key, 0)
	}
	return key
}

func (q *queue) rescore(e *entry) {
	for i, c := range q.criteria {
		e.scores[i] = c.score(e.pos)
	}
	e.ticket += q.rand.ExpFloat64()
}

// compare puts the better entry first.
func (q *queue) compare(a, b *entry, aSpread, bSpread float64) int {
	for i := range a.scores {
		if x, y := q.score(a, i, aSpread), q.score(b, i, bSpread); x != y {
			return cmp.Compare(y, x)
		}
	}
	return cmp.Compare(a.ticket, b.ticket)
}

func (q *queue) score(e *entry, criterion int, spread float64) float64 {
	if criterion == q.spreadAt {
		return e.scores[criterion] + spread
	}
	return e.scores[criterion]
}

// next returns the best node that has room, and how it was chosen.
func (q *queue) next() (pos uint, steps []spec.Step, ok bool) {
	for len(q.buckets.items) > 0 {
		b := q.buckets.items[0]
		e := b.items[0]
		switch spread := spreadScore(q.shared, q.view, e.pos); {
		case q.taken:
			q.taken = false
			q.rescore(e)
			heap.Fix(b, 0)
		case spread != b.spread:
			b.spread = spread
		case q.floor != nil && slices.Compare(e.scores, q.floor) < 0:
			return q.widen()
		case q.obstacle(q.g, e.pos) != "":
			heap.Pop(b)
			q.size--
		default:
			q.taken = true
			return e.pos, q.steps(e, spread), true
		}
		if len(b.items) == 0 {
			heap.Pop(&q.buckets)
		} else {
			heap.Fix(&q.buckets, 0)
		}
	}
	if q.floor != nil {
		return q.widen()
	}
	return 0, nil, false
}

// widen goes on with all nodes, once the sample has nothing as good left.
func (q *queue) widen() (pos uint, steps []spec.Step, ok bool) {
	q.floor = nil
	q.fill(q.nodes)
	return q.next()
}

// steps explains the choice of an entry.
func (q *queue) steps(chosen *entry, spread float64) []spec.Step {
	steps := make([]spec.Step, len(q.criteria), len(q.criteria)+1)
	for i, c := range q.criteria {
		steps[i] = spec.Step{Name: c.name, Score: q.score(chosen, i, spread)}
	}
	if q.floor == nil && q.size <= countable {
		q.countTies(steps)
	}
	if steps[len(steps)-1].Remaining != 1 {
		steps = append(steps, spec.Step{Name: "chance", Remaining: 1})
	}
	return steps
}

func (q *queue) countTies(steps []spec.Step) {
	for _, b := range q.buckets.items {
		spread := spreadScore(q.shared, q.view, b.items[0].pos)
		for _, e := range b.items {
			if q.obstacle(q.g, e.pos) != "" {
				continue
			}
			for i := 0; i < len(steps) && q.score(e, i, spread) == steps[i].Score; i++ {
				steps[i].Remaining++
			}
		}
	}
}

// ordered is a heap.Interface over a slice, with the least item on top.
type ordered[T any] struct {
	items   []T
	compare func(a, b T) int
}

func (o *ordered[T]) Len() int           { return len(o.items) }
func (o *ordered[T]) Less(i, j int) bool { return o.compare(o.items[i], o.items[j]) < 0 }
func (o *ordered[T]) Swap(i, j int)      { o.items[i], o.items[j] = o.items[j], o.items[i] }
func (o *ordered[T]) Push(item any)      { o.items = append(o.items, item.(T)) }

func (o *ordered[T]) Pop() any {
	last := o.items[len(o.items)-1]
	o.items = o.items[:len(o.items)-1]
	return last
}
