package controller

import (
	"slices"
	"strings"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/running"
	"github.com/tacit/tacit/api/internal/workmeter"
)

// allocState is what Nomad's lists and events both say of an allocation.
type allocState struct {
	ID, Name, TaskGroup            string
	NodeID, NodeName               string
	DesiredStatus, ClientStatus    string
	NextAllocation, FollowupEvalID string
	RescheduleTracker              *struct {
		Events []struct{ RescheduleTime int64 }
	}
	DesiredTransition        struct{ MigrateDisablePlacement bool }
	CreateIndex, ModifyIndex uint64
	ModifyTime               int64
}

type allocStub struct {
	allocState

	Namespace, JobID   string
	AllocatedResources *struct {
		nomad.AllocatedResources

		TaskLifecycles map[string]*nomad.TaskLifecycle
	}
}

// alloc is any job's allocation.
type alloc struct {
	allocState

	claim   placement.Claim
	claimed bool  // the fleet counts it
	workOf  *node // which counts it as work
	listed  int

	metered   bool
	startTime time.Time // when it was first seen to run
	endIndex  uint64    // when it was first seen to have ended
	endTime   time.Time
	dismissed bool // it was told to stop before it ended
	credited  bool // its node is known to hold its inputs
	stopping  bool // the controller has asked Nomad to stop it
	recalled  bool // the controller has asked Nomad to replace it
}

func (a *alloc) ended() bool  { return spec.Ended(a.ClientStatus) }
func (a *alloc) failed() bool { return a.ClientStatus == nomad.AllocClientStatusFailed }

// wanted reports whether the allocation still stands for one of its group's count.
func (a *alloc) wanted() bool {
	return a.DesiredStatus == nomad.AllocDesiredStatusRun && a.NextAllocation == ""
}

func (a *alloc) index() int { return running.Index(a.Name) }

// reschedules returns when its forerunners were rescheduled, as far as Nomad knows.
func (a *alloc) reschedules() (times []time.Time) {
	for _, event := range spec.Value(a.RescheduleTracker).Events {
		times = append(times, time.Unix(0, event.RescheduleTime))
	}
	return times
}

func (m *mirror) putAlloc(stub *allocStub) *alloc {
	j := m.job(stub.Namespace, stub.JobID)
	a := j.allocs[stub.ID]
	if a == nil {
		if a = new(alloc); j.allocs == nil {
			j.allocs = map[string]*alloc{}
		}
		j.allocs[stub.ID] = a
	}
	if stub.ModifyIndex <= a.ModifyIndex {
		return a
	}
	a.allocState, m.dirty[j] = stub.allocState, true
	a.dismissed = a.dismissed || !a.ended() && a.DesiredStatus != nomad.AllocDesiredStatusRun

	n, system := m.node(a.NodeID), spec.Everywhere(j.kind)
	if !system && !n.used {
		if n.used = true; n.spent() {
			m.offer(n, n.runner)
		}
	}
	switch {
	case a.ended() && a.endIndex == 0:
		a.endIndex, a.endTime = a.ModifyIndex, time.Unix(0, a.ModifyTime)
		m.release(a)
	case a.ended() || a.claimed:
	case system && n.runner != nil && n.maxAllocs == 0: // it does not take the runner's one slot
	default:
		a.claim, a.claimed = stub.claim(), true
		a.claim.Lasting = !spec.Finishes(j.kind)
		if m.fleet.Claim(a.claim); !system {
			a.workOf = n
			n.work++
		}
	}
	if a.ClientStatus == nomad.AllocClientStatusRunning && a.startTime.IsZero() {
		a.startTime = time.Unix(0, a.ModifyTime)
	}
	if ours := j.version != nil && j.record != nil || n.runner != nil; ours && a.workOf != nil && !a.metered {
		m.meter.Holds(a.NodeID, a.NodeName)
		a.metered = true
	}
	return a
}

func (m *mirror) release(a *alloc) {
	if a.metered {
		run := workmeter.Run{NodeID: a.NodeID, Outcome: workmeter.Outcome(a.ClientStatus)}
		if a.ended() { // and not merely gone
			run.Started, run.Ended = a.startTime, a.endTime
		}
		if a.dismissed {
			run.Outcome = workmeter.Stopped
		}
		m.meter.Ended(run)
	}
	if a.claimed {
		m.fleet.Release(a.claim)
		m.changed[a.NodeID] = true
	}
	if a.workOf != nil {
		a.workOf.work--
		a.workOf.freed = time.Now()
	}
	a.claimed, a.workOf, a.metered = false, nil, false
}

func (m *mirror) removeAlloc(j *job, a *alloc) {
	m.release(a)
	delete(j.allocs, a.ID)
	m.dirty[j] = true
}

// claim returns the room that Nomad has given an allocation. Nomad does not name a
// port's host network, so each counts as taken on the default one.
func (s *allocStub) claim() placement.Claim {
	given, c := spec.Value(s.AllocatedResources), placement.Claim{NodeID: s.NodeID}
	for _, task := range given.Tasks {
		t := spec.Value(task)
		for _, network := range t.Networks {
			c.Ports = slices.Concat(c.Ports, spec.Value(network).ReservedPorts, spec.Value(network).DynamicPorts)
		}
		for _, device := range t.Devices {
			for _, id := range spec.Value(device).DeviceIDs {
				c.Devices = append(c.Devices, strings.Join([]string{device.Vendor, device.Type, device.Name, id}, "/"))
			}
		}
	}
	for _, p := range given.Shared.Ports {
		c.Ports = append(c.Ports, nomad.Port{Value: p.Value})
	}
	c.Resources = placement.Allocated(given.AllocatedResources, given.TaskLifecycles)
	return c
}
