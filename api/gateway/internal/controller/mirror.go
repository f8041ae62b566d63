package controller

import (
	"maps"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/api/internal/poolstate"
	"github.com/tacit/tacit/api/internal/workmeter"
)

// mirror is what Nomad has said, and what the controller has made of it. News
// only marks what it touches: step draws the conclusions.
//
// It does not share the gateway's copy of the nodes. Nodes and allocations must come
// in one stream, in order, or a closed runner could be deleted under new work. And
// admission must go on with a token that may read only nodes, or with no stream.
type mirror struct {
	fleet   *placement.Fleet
	meter   *workmeter.Meter
	nodes   map[string]*node
	runners map[string]*node // by the id that their provider knows
	jobs    map[Key]*job

	index uint64 // of the latest event
	lists int    // how often Nomad's lists have been read

	dirty   map[*job]bool
	changed map[string]bool // nodes

	lines  map[string]*line
	due    map[*line]bool
	queued int                           // jobs in lines
	native map[string]*poolstate.Waiting // by shape; the first job stands for the rest
}

func newMirror(settings placement.Settings, meter *workmeter.Meter) *mirror {
	fleet := placement.NewFleet(settings)
	fleet.SharePortsByAddress()
	meter.Reset()
	return &mirror{
		fleet: fleet, meter: meter, nodes: map[string]*node{}, runners: map[string]*node{}, jobs: map[Key]*job{},
		dirty: map[*job]bool{}, changed: map[string]bool{}, lines: map[string]*line{}, due: map[*line]bool{}, native: map[string]*poolstate.Waiting{},
	}
}

// reconsider has every job looked at again.
func (m *mirror) reconsider() {
	for _, j := range m.jobs {
		m.dirty[j] = true
	}
}

// job is any of Nomad's jobs.
type job struct {
	Key

	kind     string
	index    uint64 // of its version
	modified uint64
	listed   int
	stopped  bool
	dead     bool
	ours     bool // it has a record, or may have
	allocs   map[string]*alloc

	// Unplaced are the groups that Nomad's latest evaluation could not place, and
	// judged is the index of the state which it saw.
	unplaced []string
	judged   uint64

	eval      string // the evaluation of its latest registration
	evalIndex uint64

	*version        // nil unless it is ours, or its work is demand for the pools
	read     uint64 // the index that was last read
	reading  bool

	// The rest is for jobs that are ours.
	line     *line
	rank     rank
	waiting  time.Time // since when it has been in a line
	reserved []placement.Claim
	native   map[string]int // its part of the mirror's
	refused  map[string]backoff
	writing  bool
	trouble  error // of the last read or write
	retry    backoff
	timer    *time.Timer
}

type jobStub struct {
	Namespace, ID, ParentID     string
	Type, Status                string
	Stop                        bool
	ModifyIndex, JobModifyIndex uint64
}

func (m *mirror) job(namespace, id string) *job {
	key := Key{namespace, id}
	j := m.jobs[key]
	if j == nil {
		j = &job{Key: key}
		m.jobs[key] = j
	}
	return j
}

func (m *mirror) putJob(stub *jobStub, mayBeOurs bool) *job {
	j := m.job(stub.Namespace, stub.ID)
	if stub.ModifyIndex <= j.modified || stub.JobModifyIndex < j.index {
		return j
	}
	if stub.JobModifyIndex != j.index {
		j.index, j.ours, j.trouble, j.retry = stub.JobModifyIndex, mayBeOurs, nil, backoff{}
	}
	j.kind, j.modified, j.stopped, j.dead = stub.Type, stub.ModifyIndex, stub.Stop, stub.Status == "dead"
	m.dirty[j] = true
	return j
}

// removeJob forgets a job once its allocations have gone too.
func (m *mirror) removeJob(j *job) {
	j.stopped, m.dirty[j] = true, true
	if len(j.allocs) == 0 {
		delete(m.jobs, j.Key)
	}
}

type evalStub struct {
	ID, Namespace, JobID          string
	Status, TriggeredBy           string
	JobModifyIndex, SnapshotIndex uint64
	FailedTGAllocs                map[string]struct{}
}

func (m *mirror) putEval(e *evalStub) {
	if j := m.job(e.Namespace, e.JobID); e.TriggeredBy == "job-register" && e.JobModifyIndex > j.evalIndex {
		j.eval, j.evalIndex = e.ID, e.JobModifyIndex
	}
	// A blocked evaluation is written before the allocations that its parent did
	// place, so only the parent's end says how things stand. A parent may end as
	// failed, when it has used up its attempts at a placement.
	if e.Status == nomad.EvalStatusComplete || e.Status == nomad.EvalStatusFailed && len(e.FailedTGAllocs) > 0 {
		m.putVerdict(e)
	}
}

func (m *mirror) putVerdict(e *evalStub) {
	j := m.job(e.Namespace, e.JobID)
	if e.SnapshotIndex > j.judged {
		j.unplaced, j.judged, m.dirty[j] = slices.Collect(maps.Keys(e.FailedTGAllocs)), e.SnapshotIndex, true
	}
}

// stuck reports whether Nomad has tried to place a group of the job's present
// version, and has found no node.
func (j *job) stuck(group string) bool {
	return j.judged >= j.index && slices.Contains(j.unplaced, group)
}

// backoff doubles the wait after each failure. Its zero value has had none.
type backoff struct {
	wait  time.Duration
	until time.Time
}

func (b backoff) next(now time.Time) backoff {
	wait := min(max(2*b.wait, time.Second), 2*time.Minute)
	return backoff{wait, now.Add(wait)}
}
