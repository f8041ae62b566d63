package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/binding"
)

const (
	// compareEvery bounds the life of a mistake. Nomad sends no event for what it
	// collects, and does not say when a subscriber has missed one.
	compareEvery = time.Minute

	// silence allows for two of the stream's heartbeats, which may be 30 s apart.
	silence = 70 * time.Second

	minPause, maxPause = 100 * time.Millisecond, 5 * time.Second
)

var errUnread = errors.New("the controller has not yet read Nomad's state")

// follow keeps the mirror current until ctx ends.
func (c *Controller) follow(ctx context.Context) {
	for wait, told := minPause, ""; ; wait = min(2*wait, maxPause) {
		began := time.Now()
		err := c.session(ctx)
		c.update(func() { c.stale = err })
		if time.Since(began) > maxPause {
			wait, told = minPause, ""
		}
		if !pause(ctx, wait) {
			return
		}
		if err.Error() != told {
			told = err.Error()
			c.log.Warn("the controller has lost track of Nomad, and tries again", "error", err)
		}
	}
}

// session follows one event stream until it breaks. The lists are read once it is
// open, so nothing falls between them, and Nomad's indexes tell which is newer.
func (c *Controller) session(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silence, func() { cancel(errors.New("no word from Nomad")) })
	defer watchdog.Stop()

	resp, err := c.nomad().Do(ctx, http.MethodGet, "/v1/event/stream?namespace=*&topic=Node&topic=Job&topic=Allocation&topic=Evaluation", nil)
	if err != nil {
		return fmt.Errorf("following events: %w", err)
	}
	defer resp.Body.Close()
	stream, done := json.NewDecoder(resp.Body), make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; watchdog.Reset(silence) {
			var b batch
			if err := stream.Decode(&b); err != nil {
				cancel(fmt.Errorf("the event stream ended, as it does if the token may not read all nodes and jobs: %w", err))
				return
			}
			c.update(func() { c.apply(b) })
		}
	}()
	for {
		if err := c.compare(ctx); err != nil {
			cancel(err)
		}
		c.update(func() {
			if c.stale != nil && ctx.Err() == nil {
				c.stale = nil
				c.reconsider()
			}
		})
		if !pause(ctx, compareEvery) {
			<-done
			return context.Cause(ctx)
		}
	}
}

// batch is one line of the event stream. A heartbeat has no events.
type batch struct {
	Index  uint64
	Events []struct {
		Type, Key string
		Payload   struct {
			Node       *spec.Node
			Job        *jobEvent
			Allocation *allocStub
			Evaluation *evalStub
			Deleted    bool
		}
	}
}

// jobEvent is what is kept of the whole job that an event carries.
type jobEvent struct {
	jobStub

	recorded bool
}

func (e *jobEvent) UnmarshalJSON(text []byte) error {
	e.recorded = binding.Present(string(text))
	return json.Unmarshal(text, &e.jobStub)
}

func (m *mirror) apply(b batch) {
	m.index = max(m.index, b.Index)
	for _, event := range b.Events {
		switch p := event.Payload; {
		case event.Type == "NodeDeregistration":
			m.removeNode(event.Key)
		case p.Node != nil:
			m.putNode(p.Node)
		case p.Allocation != nil:
			m.putAlloc(p.Allocation)
		case p.Evaluation != nil:
			m.putEval(p.Evaluation)
		case p.Job != nil:
			p.Job.ModifyIndex = max(p.Job.ModifyIndex, b.Index)
			p.Job.Stop = p.Job.Stop || p.Deleted || event.Type == "JobDeregistered" || event.Type == "JobBatchDeregistered"
			m.putJob(&p.Job.jobStub, p.Job.recorded)
		}
	}
}

// lists is Nomad's state, each part as of its own index.
type lists struct {
	blocked listed[evalStub]
	jobs    listed[jobStub]
	nodes   listed[nodeStub]
	allocs  listed[allocStub]
}

// compare makes the mirror agree with Nomad's lists.
func (c *Controller) compare(ctx context.Context) error {
	c.listing.Lock()
	defer c.listing.Unlock()
	var known uint64
	c.update(func() { known = c.index })

	// Allocations come last, so that none is missing which the others imply.
	var l lists
	err := l.blocked.read(ctx, c.nomad, "/v1/evaluations?namespace=*&status=blocked")
	if err == nil {
		err = l.jobs.read(ctx, c.nomad, "/v1/jobs?namespace=*")
	}
	if err == nil {
		err = l.nodes.read(ctx, c.nomad, "/v1/nodes")
	}
	if err == nil {
		err = l.allocs.read(ctx, c.nomad, "/v1/allocations?namespace=*&resources=true&task_states=false")
	}
	if err != nil {
		return err
	}
	var nodes []string
	var jobs []*job
	c.update(func() {
		if latest := max(l.blocked.index, l.jobs.index, l.nodes.index, l.allocs.index); latest < known {
			c.log.Warn("Nomad's index has gone back, as when a snapshot is restored; the controller starts afresh")
			c.mirror, c.stale = newMirror(c.settings.Load().Placement, c.meter), errUnread
		}
		nodes = c.takeLists(&l)
		for _, j := range c.jobs {
			if c.unread(j) && !j.reading {
				j.reading, jobs = true, append(jobs, j)
			}
		}
	})

	var readers errgroup.Group
	readers.SetLimit(callsAtOnce)
	for _, id := range nodes {
		readers.Go(func() error { return c.readNode(ctx, id) })
	}
	_ = readers.Wait() // its error is kept; jobs are judged beside the nodes
	for _, j := range jobs {
		readers.Go(func() error {
			c.readJob(ctx, j) // one job's trouble must not hold up the others
			return nil
		})
	}
	return cmp.Or(readers.Wait(), ctx.Err())
}

func (c *Controller) readNode(ctx context.Context, id string) error {
	doc := new(spec.NodeDocument)
	if err := c.nomad.get(ctx, "/v1/node/"+url.PathEscape(id), doc); err != nil {
		return unlessMissing(err)
	}
	c.update(func() { c.putNode(doc.Whole()) })
	return nil
}

// takeLists returns the nodes whose documents must be read, as a list has no meta.
// Whatever is missing from a list that is newer than it is gone.
func (m *mirror) takeLists(l *lists) (changed []string) {
	m.lists++
	for _, stub := range l.nodes.items {
		n := m.node(stub.ID)
		if n.listed = m.lists; n.modified < stub.ModifyIndex {
			changed = append(changed, stub.ID)
		}
	}
	for i, stub := range l.jobs.items { // a list does not show which jobs have a record, but no child has
		m.putJob(&l.jobs.items[i], stub.ParentID == "").listed = m.lists
	}
	for i := range l.allocs.items {
		m.putAlloc(&l.allocs.items[i]).listed = m.lists
	}
	blocked := make(map[*job]bool, len(l.blocked.items))
	for i, e := range l.blocked.items {
		if len(e.FailedTGAllocs) > 0 {
			m.putVerdict(&l.blocked.items[i])
		}
		blocked[m.jobs[Key{e.Namespace, e.JobID}]] = true
	}
	for _, j := range m.jobs {
		for _, a := range j.allocs {
			if a.listed != m.lists && a.ModifyIndex <= l.allocs.index {
				m.removeAlloc(j, a)
			}
		}
		if len(j.unplaced) > 0 && !blocked[j] && j.judged < l.blocked.index {
			j.unplaced, m.dirty[j] = nil, true
		}
		if j.listed != m.lists && j.modified <= l.jobs.index {
			m.removeJob(j)
		}
	}
	for id, n := range m.nodes {
		if n.listed != m.lists && n.modified <= l.nodes.index {
			m.removeNode(id)
		}
	}
	return changed
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }
