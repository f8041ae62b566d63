// Package pools keeps pools of runners at the size that waiting work calls for,
// within the caps of their providers. It owns the runners' lives, from the
// record made before one is created to the call that deletes it. How many each
// pool gets is decided in package placement.
package pools

import (
	"time"

	"github.com/tacit/tacit/admission/spec"
)

// Server is what the manager needs of the server that places work.
type Server interface {
	// Observe returns the waiting work and the state of the given nodes, as of
	// one instant. Changed receives when that may be out of date.
	Observe(nodeIDs []string) (View, error)
	Changed() <-chan struct{}

	// SetEligible opens or closes nodes to new work. Nothing is placed on a
	// closed node once it has returned. Unknown nodes are skipped.
	SetEligible(nodeIDs []string, eligible bool) error

	// Controller returns the lasting id by which providers know this server.
	Controller() (string, error)

	// Runners returns the stored runners. SaveRunner stores one durably, and
	// RemoveRunner removes it together with its node, if there is one.
	Runners() ([]Runner, error)
	SaveRunner(Runner) error
	RemoveRunner(id string) error
}

// View is the server's state at one instant.
type View struct {
	Waiting []Waiting
	Nodes   map[string]Node // by id; one that never registered is absent
}

// Waiting is Count allocations that have no node, all like those of one group.
type Waiting struct {
	Job      *spec.Job // with defaults
	Implicit []spec.Constraint
	Group    string
	Count    int

	// Member marks a group of a parallel cluster. The rest is set only for one.
	Member    bool
	Peer      *spec.Node // the node of another that runs, or nil
	Unmatched bool       // no node is eligible for it
}

// Node is the state of a runner's node. The manager does not change the document.
type Node struct {
	*spec.Node

	Busy bool // it has an allocation that has not ended
}

// Runner is the stored record of a machine or process that a provider was asked
// for. It counts against the cap for as long as it exists.
type Runner struct {
	ID         string // also that of its node
	Name       string
	Pool       string
	Provider   string
	Controller string
	Meta       map[string]string // the labels that its node gets
	Settings   map[string]string
	TokenHash  string
	Phase      Phase
	Created    time.Time
}

// Phase is how far a runner has come.
type Phase string

// The phases of a runner, in order.
const (
	Creating Phase = "creating" // its provider has not yet answered
	Created  Phase = "created"
	Deleting Phase = "deleting"
)
