package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bits-and-blooms/bitset"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// cluster is the groups of a job that start together or not at all.
type cluster struct {
	*planner
	block   *spec.Parallel
	members []*group

	kinds []*kind // what is missing
	total int

	oneEach   bool // the job has distinct_hosts
	entangled bool // a member has a distinct_property
}

// kind is missing members that are interchangeable.
type kind struct {
	*group
	needs     *feasible.Needs
	eligible  *bitset.BitSet
	vacancies []vacancy
}

// seat is a node found for one member.
type seat struct {
	*kind
	pos   uint
	claim Claim
	steps []spec.Step
	turn  uint64 // the node's, before
}

// Members lists the groups of a job's parallel cluster, if it has one.
func Members(job *spec.Job) (groups []string) {
	block, _ := job.Parallel() // admission has refused a malformed one
	if block == nil || isSystem(job) {
		return nil
	}
	for g := range job.Groups() {
		if len(block.Groups) == 0 || slices.Contains(block.Groups, g.Name) {
			groups = append(groups, g.Name)
		}
	}
	return groups
}

// NeverFits says why a job's parallel cluster could not start even if the nodes
// were idle. It is "" if there is no cluster, if it fits, or if the search ran
// out of steps.
func NeverFits(view feasible.View, job *spec.Job, implicit []spec.Constraint) string {
	if len(Members(job)) == 0 {
		return ""
	}
	p := newPlanner(new(Fleet), view, Request{Job: job, Implicit: implicit, Rand: rand.New(rand.NewPCG(0, 0))})
	if p.cluster == nil {
		return ""
	}
	p.horizon = idle
	p.reconcile()
	p.cluster.gather()
	return p.cluster.search(p.room, p.cluster.domains()).conflict
}

func (p *planner) newCluster() *cluster {
	names := Members(p.job)
	if len(names) == 0 {
		return nil
	}
	block, _ := p.job.Parallel()
	c := &cluster{planner: p, block: block}
	for _, g := range p.groups {
		if len(names) > 0 && g.Name == names[0] { // both are in the job's order
			g.member, names = true, names[1:]
			c.members = append(c.members, g)
		}
	}
	return c
}

// partlyRunning reports whether some members of the job's version are at work
// and others are missing. Those go ahead of all waiting work, since the ones at
// work are of no use alone.
func (c *cluster) partlyRunning(byGroup map[string][]*Alloc) bool {
	running, missing := 0, 0
	for _, g := range c.members {
		missing += g.count()
		for _, a := range byGroup[g.Name] {
			if a.live() && !c.outdated(a) && !c.lost(a) {
				running++
			} else if c.done(a) {
				missing--
			}
		}
	}
	return running > 0 && missing > running
}

// gather lists the missing members, those with the fewest nodes first.
func (c *cluster) gather() {
	for _, g := range c.members {
		c.total += len(g.vacancies)
		for _, d := range g.distinct {
			c.oneEach = c.oneEach || d.jobWide && d.operand == nomad.ConstraintDistinctHosts
			c.entangled = c.entangled || d.operand == nomad.ConstraintDistinctProperty
		}
		if g.needs.PerAlloc() {
			for i, v := range g.vacancies {
				needs := g.needs.At(v.index)
				c.kinds = append(c.kinds, &kind{g, needs, c.eligible(needs), g.vacancies[i : i+1]})
			}
		} else if len(g.vacancies) > 0 {
			c.kinds = append(c.kinds, &kind{g, g.needs, g.eligible, g.vacancies})
		}
	}
	slices.SortStableFunc(c.kinds, func(a, b *kind) int { return a.result.Decision.Feasible - b.result.Decision.Feasible })
}

// place starts every missing member, or none.
func (c *cluster) place() {
	if c.gather(); c.total == 0 {
		return
	}
	for _, g := range c.members {
		c.vacate(g)
	}
	if i := slices.IndexFunc(c.members, func(g *group) bool { return g.deferred }); i >= 0 {
		c.wait(&spec.Wait{Cause: spec.NoRoom, Detail: fmt.Sprintf("the parallel cluster waits until %s is due to be rescheduled", c.members[i].Name)})
		return
	}
	domains := c.domains()
	found := c.search(c.room, c.preferred(domains))
	if found.seats == nil {
		c.wait(c.holdRoom(domains, found))
		return
	}
	filled := map[*kind]int{}
	for _, s := range found.seats {
		steps := append([]spec.Step{{Name: "parallel" + found.domain.where(), Remaining: len(found.domain.nodes)}}, s.steps...)
		c.record(s.group, s.vacancies[filled[s.kind]], s.pos, s.claim, steps).Domain = found.domain.key
		filled[s.kind]++
	}
}

func (c *cluster) wait(why *spec.Wait) {
	for _, g := range c.members {
		if len(g.vacancies) == 0 {
			continue
		}
		g.result.Decision.Wait = why
		c.leaveUnfilled(g, g.vacancies)
		for _, claim := range c.plan.holds {
			g.watch = append(g.watch, claim.NodeID)
		}
	}
}

// holdRoom finds where the cluster will fit once other work has ended, and
// holds that room. It prefers room that comes free by itself. A cluster that
// cannot fit even then holds nothing.
func (c *cluster) holdRoom(domains []*domain, today outcome) *spec.Wait {
	for _, k := range c.kinds {
		if k.eligible.None() {
			why := c.noneEligible(k.Name, k.needs)
			why.Detail = fmt.Sprintf("the parallel cluster waits for %s: %s", k.Name, why.Detail)
			return why
		}
	}
	c.promising(domains)
	later := c.foresee(idle, domains)
	if later.conflict == "" {
		if sooner := c.foresee(afterBatch, domains); sooner.seats != nil {
			later = sooner
		}
	}
	var held []uint
	for _, s := range later.seats {
		c.plan.holds, held = append(c.plan.holds, s.claim), append(held, s.pos)
	}
	switch {
	case later.conflict != "":
		return &spec.Wait{Cause: spec.NoMatch, Detail: "the parallel cluster can never fit on these nodes, and holds nothing: " + later.conflict}
	case today.conflict == "":
		return &spec.Wait{Cause: spec.Undecided, Detail: fmt.Sprintf(
			"the search for the parallel cluster ended after %d steps without an answer; search_steps allows more", c.fleet.settings.searchSteps())}
	}
	detail := "the parallel cluster waits for room: " + today.conflict
	if held != nil {
		detail += "; room is held for it on " + c.nodeNames(held)
	}
	return &spec.Wait{Cause: spec.NoRoom, Detail: detail}
}

// foresee searches the fleet at a horizon, with the running members still on it.
func (c *cluster) foresee(h horizon, domains []*domain) outcome {
	r := &room{fleet: c.fleet, view: c.view, horizon: h}
	for _, g := range c.members {
		counted := h == afterBatch && g.demand.lasting
		for _, a := range g.running {
			if pos, _ := c.view.Position(a.Claim.NodeID); !counted {
				r.add(pos, a.Claim, 1)
			}
		}
		for _, v := range g.vacancies {
			if counted && v.outgoing {
				pos, _ := c.view.Position(v.previous.Claim.NodeID)
				r.add(pos, v.previous.Claim, -1)
			}
		}
	}
	found := c.search(r, domains)
	unseat(r, found.seats) // the tallies are shared with the present
	return found
}

func (c *cluster) nodeNames(positions []uint) string {
	var names []string
	for _, pos := range positions {
		names = append(names, c.view.Node(pos).Name)
	}
	slices.Sort(names)
	return prose(slices.Compact(names))
}

func sit(r *room, k *kind, pos uint, steps []spec.Step) seat {
	turn := r.usage(pos).turn
	return seat{k, pos, r.take(k.group, pos), steps, turn}
}

func unseat(r *room, seats []seat) {
	for _, s := range slices.Backward(seats) {
		r.giveBack(s.group, s.pos, s.claim, s.turn)
	}
}
