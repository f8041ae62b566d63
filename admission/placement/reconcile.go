package placement

import (
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// Why an allocation stops.
const (
	reasonJobStopped  = "the job was stopped"
	reasonUnneeded    = "the job no longer calls for it"
	reasonLost        = "its node is down or was removed"
	reasonCutShort    = "it was cut short"
	reasonDraining    = "its node is draining"
	reasonNewTasks    = "the job's tasks changed"
	reasonIneligible  = "its node is not eligible for the changed job"
	reasonRescheduled = "it failed and was rescheduled"
	reasonNewVersion  = "it failed and the job has changed since"
	reasonPeerFailed  = "another member of its parallel cluster failed"
	reasonRestarted   = "its parallel cluster started again"
)

func (a *Alloc) live() bool { return !spec.Ended(a.ClientStatus) }

// reconcile compares the job with its allocations. It settles which stay, are
// updated or stop, and leaves each group with its vacancies.
func (p *planner) reconcile() {
	byGroup := map[string][]*Alloc{}
	for i := range p.req.Allocs {
		a := &p.req.Allocs[i]
		byGroup[a.Group] = append(byGroup[a.Group], a)
	}
	var collapse *collapse
	if p.cluster != nil {
		collapse = p.cluster.collapsed(byGroup)
		p.turn.repair = collapse == nil && p.cluster.partlyRunning(byGroup)
	}
	for _, g := range p.groups {
		switch {
		case isSystem(p.job):
			p.reconcileByNode(g, byGroup[g.Name])
		case g.member && collapse != nil:
			p.reconcileCollapsed(g, byGroup[g.Name], collapse)
		default:
			p.reconcileByIndex(g, byGroup[g.Name])
		}
		delete(byGroup, g.Name)
	}
	reason := reasonUnneeded
	if p.job == nil {
		reason = reasonJobStopped
	}
	for _, first := range p.req.Allocs {
		if allocs := byGroup[first.Group]; allocs != nil {
			delete(byGroup, first.Group)
			g := &group{result: GroupPlan{Decision: spec.Decision{Group: first.Group}}}
			p.retired = append(p.retired, g)
			for _, a := range allocs {
				p.dismiss(g, a, reason)
			}
		}
	}
}

func (p *planner) reconcileByIndex(g *group, allocs []*Alloc) {
	filled := make(map[int]bool, len(allocs))
	for _, a := range allocs {
		switch surplus := a.Index >= g.count() || filled[a.Index]; {
		case surplus && p.done(a):
			// It stays, so that a count that rises again does not run it again.
		case surplus:
			p.dismiss(g, a, reasonUnneeded)
		default:
			filled[a.Index] = true
			p.judge(g, a)
		}
	}
	for index := range g.count() {
		if !filled[index] {
			g.result.Changes.Place++
			g.vacancies = append(g.vacancies, vacancy{index: index})
		}
	}
	slices.SortFunc(g.vacancies, func(a, b vacancy) int { return a.index - b.index })
}

// reconcileByNode is for system jobs, whose allocations never move.
func (p *planner) reconcileByNode(g *group, allocs []*Alloc) {
	if g.count() == 0 {
		g.eligible.ClearAll()
	}
	seen := map[string]bool{}
	for _, a := range allocs {
		pos, known := p.view.Position(a.Claim.NodeID)
		switch {
		case g.count() == 0 || seen[a.Claim.NodeID] || !known && !a.live():
			p.dismiss(g, a, reasonUnneeded)
			continue
		case p.cutShort(a):
			p.dismiss(g, a, reasonCutShort)
			continue
		case a.live() && !isBatch(p.job) && p.view.Status(pos) == feasible.Draining:
			p.dismiss(g, a, reasonDraining)
		case a.live() && p.outdated(a) && !p.suits(g, a, pos):
			p.dismiss(g, a, reasonIneligible)
		case p.outdated(a) && g.eligible.Test(pos) && (a.Tasks != g.digest() || a.ClientStatus == nomad.AllocClientStatusFailed):
			p.replace(g, a, reasonNewTasks)
		default:
			p.keep(g, a, pos, a.live() && a.Tasks == g.digest())
			g.served.Set(pos)
		}
		seen[a.Claim.NodeID] = true
	}
}

// judge settles an allocation whose index the group still has.
func (p *planner) judge(g *group, a *Alloc) {
	pos, _ := p.view.Position(a.Claim.NodeID)
	switch done := p.done(a); {
	case done && p.outdated(a) && a.Tasks != g.digest():
		p.replace(g, a, reasonNewTasks)
	case done:
		g.result.Changes.Ignore++
		g.ended = append(g.ended, a)
	case p.cutShort(a):
		p.dismiss(g, a, reasonCutShort)
		g.result.Changes.Place++
		g.vacancies = append(g.vacancies, vacancy{index: a.Index, previous: a, reschedules: a.Reschedules})
	case !a.live() && p.outdated(a):
		p.replace(g, a, reasonNewVersion)
	case !a.live():
		p.reschedule(g, a)
	case p.outdated(a) && a.Tasks != g.digest():
		p.replace(g, a, reasonNewTasks)
	case p.outdated(a) && !p.suits(g, a, pos):
		p.replace(g, a, reasonIneligible)
	case p.view.Status(pos) == feasible.Draining && !isBatch(p.job):
		p.replace(g, a, reasonDraining)
	default:
		p.keep(g, a, pos, true)
	}
}

func (p *planner) outdated(a *Alloc) bool { return a.Version != spec.Value(p.job.Version) }

// done reports whether an allocation has finished its work. A service never has.
func (p *planner) done(a *Alloc) bool {
	return a.ClientStatus == nomad.AllocClientStatusComplete && isBatch(p.job)
}

// cutShort reports whether an allocation ended, or will, through no fault of its own.
func (p *planner) cutShort(a *Alloc) bool {
	return a.ClientStatus == nomad.AllocClientStatusLost || a.live() && p.lost(a)
}

func (p *planner) lost(a *Alloc) bool {
	pos, known := p.view.Position(a.Claim.NodeID)
	return !known || p.view.Status(pos) == nomad.NodeStatusDown
}

// suits reports whether a running allocation's node is right for the changed
// job. It is asked only then: a node that changes keeps its work, as in Nomad.
func (p *planner) suits(g *group, a *Alloc, pos uint) bool {
	return p.view.Keeps(g.needs.At(a.Index), pos) && g.excess(p.view, pos) == ""
}

// keep leaves an allocation where it is, and if it may, on the job's version.
func (p *planner) keep(g *group, a *Alloc, pos uint, update bool) {
	if a.live() {
		g.tally(p.view, pos, 1)
		g.running = append(g.running, a)
	}
	if update && p.outdated(a) {
		g.result.Changes.InPlaceUpdate++
		p.plan.Update = append(p.plan.Update, a.ID)
	} else {
		g.result.Changes.Ignore++
	}
}

// replace makes a vacancy whose filling will stop the allocation.
func (p *planner) replace(g *group, a *Alloc, reason string) {
	switch {
	case !a.live():
		g.result.Changes.Place++
	case reason == reasonDraining:
		g.result.Changes.Migrate++
	default:
		g.result.Changes.DestructiveUpdate++
	}
	g.vacancies = append(g.vacancies, vacancy{index: a.Index, previous: a, reason: reason, outgoing: a.live()})
}

func (p *planner) reschedule(g *group, a *Alloc) {
	due, ok := rescheduleAt(g.ReschedulePolicy, a.Reschedules, a.Ended)
	switch {
	case !ok:
		g.result.Changes.Ignore++
		g.ended = append(g.ended, a)
	case due.After(p.req.Now):
		p.postpone(g, due)
	default:
		g.result.Changes.Place++
		p.penalize(g, a)
		g.vacancies = append(g.vacancies, vacancy{
			index: a.Index, previous: a, reason: reasonRescheduled,
			reschedules: remember(g.ReschedulePolicy, a.Reschedules, a.Ended),
		})
	}
}

// postpone leaves failed work alone until it is due.
func (p *planner) postpone(g *group, due time.Time) {
	g.result.Changes.RescheduleLater++
	g.deferred = true
	if p.plan.Retry.IsZero() || due.Before(p.plan.Retry) {
		p.plan.Retry = due
	}
}

// penalize has failed work that is due prefer another node.
func (p *planner) penalize(g *group, a *Alloc) {
	g.result.Changes.RescheduleNow++
	if pos, ok := p.view.Position(a.Claim.NodeID); ok {
		g.failedOn.Set(pos)
	}
}

// dismiss stops an allocation whatever else happens, and frees its room.
func (p *planner) dismiss(g *group, a *Alloc, reason string) {
	if a.live() {
		g.result.Changes.Stop++
		if pos, known := p.view.Position(a.Claim.NodeID); known {
			p.add(pos, a.Claim, -1)
		}
		if p.lost(a) {
			reason = reasonLost
		}
	}
	p.stop(a, reason)
}
