package spec

import nomad "github.com/hashicorp/nomad/api"

// Node is a Nomad node document.
type Node = nomad.Node

// The node meta keys that Tacit gives a meaning. All other meta is labels.
const (
	MetaHost        = "host"                // groups nodes into one host
	MetaSlots       = "tacit.slots"         // caps a node's allocations
	MetaOneHostOnly = "tacit.one_host_only" // "true" pins any parallel cluster that uses the node
	MetaClassPrefix = "class."              // class.<name> = "true" gives the node a class
)

// AttrAgent is the attribute that marks a node as a Tacit agent rather than a
// Nomad client. Its value is the agent's version.
const AttrAgent = "tacit.agent.version"
