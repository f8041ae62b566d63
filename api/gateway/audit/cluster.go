// Package audit answers two questions about a whole cluster: what in it is
// unprotected now, and what a change to its nodes would break. It reads the
// cluster once, from a Nomad server, a gateway or an embedded server, and the
// answers are pure functions of what it read.
package audit

import (
	"cmp"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission"
	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/pipeline"
)

// Cluster is a cluster's nodes, its jobs that are not over, and their
// allocations that live or that died at their start.
type Cluster struct {
	nodes []*spec.Node
	index *feasible.Index
	jobs  []*job

	config admission.Config
	scope  scope

	exemptions []pipeline.Exemption
	readAt     time.Time

	gateway, embedded bool // what the server is, if not Nomad itself
	warnOnly          bool
}

// JobRef names a version of a job.
type JobRef struct {
	Namespace string
	JobID     string
	Version   uint64
}

// job is the current version of a job, and its allocations of any version.
type job struct {
	*version

	over   bool // stopped or finished, though some of it may still run
	deaths []death
	allocs []*nomad.AllocationListStub
	older  map[uint64]*version
}

// version is one version of a job, judged by the rules of today.
type version struct {
	JobRef

	job      *spec.Job         // as its author wrote it, with defaults
	required []spec.Constraint // what admission gives it
	stored   []spec.Constraint // the implicit constraints that the server enforces
	obsolete []spec.Constraint // those of stored that are not required
	waivers  []string          // what lets errors pass
	errors   []string
	findings spec.Diagnostics // its errors and warnings

	modifyIndex uint64
}

// needs is what a group asks of a node, whether the server knows it or not.
func (v *version) needs(g spec.Group) *feasible.Needs {
	return feasible.NeedsOf(v.job, g, v.constraints())
}

func (v *version) constraints() []spec.Constraint { return slices.Concat(v.required, v.obsolete) }

// indexOf indexes nodes as the cluster's scheduler sees them.
func indexOf(nodes []*spec.Node, embedded bool) *feasible.Index {
	if embedded {
		return feasible.NewIndex(nodes...)
	}
	return feasible.NewNomadIndex(nodes...)
}

func (j *job) versionOf(a *nomad.AllocationListStub) *version {
	return cmp.Or(j.older[a.JobVersion], j.version)
}
