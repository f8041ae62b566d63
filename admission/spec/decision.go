package spec

import nomad "github.com/hashicorp/nomad/api"

// Evaluation is Nomad's evaluation, with what was in force when it was decided.
type Evaluation struct {
	nomad.Evaluation

	ImplicitConstraints []Constraint
	Decisions           []Decision `json:",omitempty"` // one for each group
}

// Allocation is Nomad's allocation, with why it is where it is.
type Allocation struct {
	nomad.Allocation

	ImplicitConstraints []Constraint
	ImplicitChanges     []Change  `json:",omitempty"`
	Decision            *Decision `json:",omitempty"`
}

// ExceededMaxRunDuration is the ClientDescription of an allocation that ran out of
// time. Nomad calls such work complete, and tells it apart only by these words.
const ExceededMaxRunDuration = "allocation exceeded max_run_duration"

// Decision explains the placement of one group, as things stood at the time.
type Decision struct {
	Group    string
	Nodes    int
	Feasible int

	// Checks are the user's constraints, the implicit ones, and any standing
	// check (datacenter, driver and so on) that excluded a node.
	Checks []Check

	// Exhausted counts the eligible nodes that had no room for unplaced work,
	// by what ran out, such as "memory" or "slots".
	Exhausted map[string]int `json:",omitempty"`

	// Steps say how the node was chosen among those with room.
	Steps []Step `json:",omitempty"`

	// Wait says why work is still unplaced.
	Wait *Wait `json:",omitempty"`
}

// Check is one condition as it was applied to the nodes.
type Check struct {
	Constraint

	// Standing marks a check that is no constraint, such as the datacenter.
	Standing bool `json:",omitempty"`

	Excluded int    // nodes that fail it
	Have     string `json:",omitempty"` // the chosen node's value
}

// Step is one strategy's or score's part in choosing a node.
type Step struct {
	Name      string
	Score     float64 // the chosen node's
	Remaining int     // candidates left afterwards; 0 if there were too many to count
}

// Wait says why work waits.
type Wait struct {
	Cause  Cause
	Detail string

	// ChecksOf names the group, if any, whose Checks that exclude a node are listed in
	// Detail. In a parallel cluster that may be another member.
	ChecksOf string `json:",omitempty"`
}

// Cause is the kind of thing that work waits for.
type Cause string

// The causes of waiting.
const (
	NoNode    Cause = "no node"   // there are no ready nodes at all
	NoMatch   Cause = "no match"  // no node is eligible
	NoRoom    Cause = "no room"   // every eligible node is full
	NoRunner  Cause = "no runner" // no node is eligible, but a pool has yet to start one that may be
	NotBound  Cause = "not bound" // on Nomad, the controller has yet to bind the work, or will not
	Undecided Cause = "undecided" // the search for a parallel cluster ran out of steps
)
