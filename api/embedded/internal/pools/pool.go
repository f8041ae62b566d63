package pools

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
)

// sampleLife is how long a runner that has gone still speaks for its pool. After
// that, work that it could not run gets a fresh runner to try.
const sampleLife = 10 * time.Minute

type pool struct {
	api.Pool

	meta  map[string]string // of its runners
	turn  int
	retry backoff

	// model holds one node that stands for the next runner: a real one's document
	// if sampled is set, and otherwise one with only the pool's labels.
	model   *feasible.Index
	sampled time.Time

	// These are as of the current round.
	runners []*runner
	share   placement.Share
	move    placement.Move
	due     int // its target if every pool asked for its maximum
}

func newPool(settings api.Pool, turn int) *pool {
	meta := map[string]string{spec.MetaPool: settings.Name, spec.MetaSlots: "1"}
	maps.Copy(meta, settings.Labels)
	if settings.Owner != "" {
		meta[spec.MetaOwner] = settings.Owner
	}
	if len(settings.Namespaces) > 0 {
		meta[spec.MetaNamespaces] = strings.Join(settings.Namespaces, ",")
	}
	p := &pool{Pool: settings, meta: meta, turn: turn}
	p.forgetSample()
	return p
}

// fits reports whether a runner is what the pool would create now.
func (p *pool) fits(r Runner) bool {
	return r.Provider == p.Provider && maps.Equal(r.Meta, p.meta) && maps.Equal(r.Settings, p.Settings)
}

// count returns the pool's share, with only its running work as demand.
func (p *pool) count(now time.Time) placement.Share {
	s := placement.Share{
		Pool: p.Name, Provider: p.Provider, Priority: p.Priority, Min: p.Min, Max: p.Max,
		Failing: p.retry.err != nil, Turn: p.turn,
	}
	for _, r := range p.runners {
		switch r.state() {
		case starting:
			s.Starting++
		case busy:
			s.Busy++
		case idle:
			if s.Idle++; now.Sub(r.idleSince) >= p.IdleTimeout.Or(defaultIdleTimeout) {
				s.Stale++
			}
		case draining, stopping:
			s.Stopping++
		}
	}
	s.Demand = s.Busy
	return s
}

func (p *pool) forgetSample() {
	p.sampled = time.Time{}
	p.model = feasible.NewIndex(&spec.Node{ID: p.Name, Meta: p.meta, Attributes: map[string]string{spec.AttrAgent: "any"}})
}

// learn takes a runner's document as the pool's model, unless it has a recent
// one. It reports whether the model changed.
func (p *pool) learn(node *spec.Node, now time.Time) bool {
	if now.Sub(p.sampled) < sampleLife/10 {
		return false
	}
	open := *node
	open.ID, open.SchedulingEligibility = p.Name, nomad.NodeSchedulingEligible
	p.model, p.sampled = feasible.NewIndex(&open), now
	return true
}

// suits reports whether a runner of the pool could run a group. Until a runner
// has been seen, only what the pool's labels decide is held against it.
func (p *pool) suits(needs *feasible.Needs, g spec.Group) bool {
	view := p.model.View()
	defer view.Close()
	if !p.sampled.IsZero() {
		pos, _ := view.Position(p.Name)
		return view.Fits(needs, pos) && hasRoom(view.Node(pos).Capacity, g)
	}
	return !slices.ContainsFunc(view.Checks(needs), func(c spec.Check) bool {
		return c.Excluded > 0 && (strings.HasPrefix(c.LTarget, "${meta.") ||
			c.LTarget == "${attr."+spec.AttrAgent+"}" || c.Name == feasible.CheckNamespace)
	})
}

func hasRoom(c feasible.Capacity, g spec.Group) bool {
	for _, t := range g.Tasks {
		resources := spec.Value(t.Resources)
		c.CPU -= int64(spec.Value(resources.CPU))
		c.MemoryMB -= int64(spec.Value(resources.MemoryMB))
	}
	return min(c.CPU, c.MemoryMB, c.DiskMB-int64(spec.Value(spec.Value(g.EphemeralDisk).SizeMB))) >= 0
}

// groupKey identifies a group of one version of a job.
type groupKey struct {
	job   *spec.Job
	group string
}

// backlog returns the waiting work, each with the pools that could run it.
func (m *Manager) backlog(waiting []Waiting, now time.Time) []placement.Backlog {
	for _, p := range m.pools {
		if !p.sampled.IsZero() && now.Sub(p.sampled) > sampleLife {
			p.forgetSample()
			m.matches = nil
		}
	}
	slices.SortFunc(waiting, func(a, b Waiting) int { // any order will do, if it is the same in every round
		return cmp.Or(cmp.Compare(spec.Value(a.Job.JobModifyIndex), spec.Value(b.Job.JobModifyIndex)), cmp.Compare(a.Group, b.Group))
	})
	matches, backlog := make(map[groupKey][]int, len(waiting)), make([]placement.Backlog, len(waiting))
	for i, w := range waiting {
		key := groupKey{w.Job, w.Group}
		pools, known := m.matches[key]
		if !known {
			pools = m.match(w)
		}
		matches[key], backlog[i] = pools, placement.Backlog{Count: w.Count, Pools: pools}
	}
	m.matches = matches
	return backlog
}

// match returns the pools that could run waiting work, by falling priority.
func (m *Manager) match(w Waiting) []int {
	members := placement.Members(w.Job)
	if !slices.Contains(members, w.Group) {
		return m.suiting(w, w.Group, nil)
	}
	parallel, _ := w.Job.Parallel() // it has one, as it has members
	size, room, counted := 0, 0, map[int]bool{}
	for _, name := range members {
		member, _ := w.Job.Group(name)
		size += spec.Value(spec.Value(member.TaskGroup).Count)
		for _, i := range m.suiting(w, name, parallel.Pin) {
			if p := m.pools[i]; !counted[i] {
				counted[i], room = true, room+min(p.Max, m.providers[p.Provider].limit())
			}
		}
	}
	pools := m.suiting(w, w.Group, parallel.Pin)
	switch {
	case size == 1:
		return m.suiting(w, w.Group, nil)
	case size > room:
		return nil // a cluster that can never fit holds nothing
	case len(parallel.Pin) > 0:
		return pools[:min(1, len(pools))] // balancing would spread it over several domains
	}
	return pools
}

// suiting returns the pools that could run a group, and whose runners share a
// value for each label in pin.
func (m *Manager) suiting(w Waiting, group string, pin []string) (pools []int) {
	g, found := w.Job.Group(group)
	if !found {
		return nil
	}
	needs := feasible.NeedsOf(w.Job, g, w.Implicit)
	for i, p := range m.pools {
		if p.Max > 0 && !slices.ContainsFunc(pin, func(key string) bool { return p.meta[key] == "" }) && p.suits(needs, g) {
			pools = append(pools, i)
		}
	}
	return pools
}
