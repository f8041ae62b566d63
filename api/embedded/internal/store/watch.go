package store

import (
	"hash/maphash"
	"sync"
)

// Topic is something whose changes can be waited for.
type Topic string

// The topics that cover every record of a kind.
const (
	AllJobs        Topic = "jobs"
	AllEvaluations Topic = "evaluations"
	AllAllocations Topic = "allocations"
	AllNodes       Topic = "nodes"
)

// JobTopic covers a job with its evaluations and allocations.
func JobTopic(key JobKey) Topic { return Topic("job " + key.Namespace + " " + key.ID) }

// NodeTopic covers a node with its allocations.
func NodeTopic(id string) Topic { return Topic("node " + id) }

// RecordTopic covers one evaluation or allocation.
func RecordTopic(id string) Topic { return Topic(id) }

// Watch returns a channel that is closed after the next change to the topic,
// and now and then without one.
func (s *Store) Watch(t Topic) <-chan struct{} { return s.watchers.watch(t) }

// watchers hashes topics onto a fixed set of channels, so that a watch needs no
// cancelling and abandoned ones take no memory.
type watchers struct {
	mu    sync.Mutex
	slots [1 << 15]chan struct{}
}

var topicSeed = maphash.MakeSeed()

func (w *watchers) slot(t Topic) *chan struct{} {
	return &w.slots[maphash.String(topicSeed, string(t))%uint64(len(w.slots))]
}

func (w *watchers) watch(t Topic) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	slot := w.slot(t)
	if *slot == nil {
		*slot = make(chan struct{})
	}
	return *slot
}

func (w *watchers) notify(topics []Topic) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range topics {
		wake(w.slot(t))
	}
}

func (w *watchers) notifyAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.slots {
		wake(&w.slots[i])
	}
}

func wake(slot *chan struct{}) {
	if *slot != nil {
		close(*slot)
		*slot = nil
	}
}
