package scheduler

import (
	"slices"
	"sync"
	"time"

	"github.com/tacit/tacit/admission/placement"
)

// leases know when each ready agent was last heard from. A heartbeat touches
// only them, so it neither writes to the disk nor waits for one who does.
type leases struct {
	mu      sync.Mutex
	byNode  map[string]*lease
	checked time.Time
}

type lease struct {
	seen time.Time
	load placement.Load // as stored
}

func (l *leases) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byNode, l.checked = map[string]*lease{}, time.Time{}
}

// grant gives a node a lease, unless it has one, and notes its stored load.
func (l *leases) grant(id string, load placement.Load, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byNode[id] == nil {
		l.byNode[id] = &lease{seen: now}
	}
	l.byNode[id].load = load
}

func (l *leases) revoke(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byNode, id)
}

// renew extends a node's lease, if it holds one, and says whether the load is news.
func (l *leases) renew(id string, load placement.Load, now time.Time) (held, news bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lease := l.byNode[id]
	if lease == nil {
		return false, false
	}
	lease.seen = now
	old := lease.load
	return true, old.Containers != load.Containers || old.Volumes != load.Volumes || !slices.Equal(old.Inputs, load.Inputs)
}

func (l *leases) lastSeen(id string) (time.Time, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lease := l.byNode[id]; lease != nil {
		return lease.seen, true
	}
	return time.Time{}, false
}

// expired lists the nodes that have been silent for longer than ttl. Time in
// which the server itself stood still, or was not yet up, is not held against them.
func (l *leases) expired(now time.Time, ttl time.Duration) (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	stalled := now.Sub(l.checked) > max(ttl/2, 4*tickInterval)
	l.checked = now
	for id, lease := range l.byNode {
		if stalled {
			lease.seen = now
		} else if now.Sub(lease.seen) > ttl {
			ids = append(ids, id)
		}
	}
	return ids
}
