package spec

import (
	"strconv"

	nomad "github.com/hashicorp/nomad/api"
)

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

// NodeDocument is a node as Nomad's servers send it. It also has the addresses of
// the host networks, for which [Node] has no field.
type NodeDocument struct {
	Node

	NodeResources *struct {
		nomad.NodeResources

		NodeNetworks []struct{ Addresses []struct{ Alias string } }
	}
}

// AttrAddresses returns the attribute in which [NodeDocument.Whole] says how many
// addresses a node has on a named host network.
func AttrAddresses(network string) string { return "tacit.host_network." + network + ".addresses" }

// Whole returns the node, with what the document says of its addresses as attributes.
func (d *NodeDocument) Whole() *Node {
	if d.NodeResources == nil {
		return &d.Node
	}
	d.Node.NodeResources = &d.NodeResources.NodeResources
	if len(d.HostNetworks) == 0 || len(d.NodeResources.NodeNetworks) == 0 || d.Attributes == nil {
		return &d.Node
	}
	addresses := map[string]int{}
	for _, network := range d.NodeResources.NodeNetworks {
		for _, address := range network.Addresses {
			addresses[address.Alias]++
		}
	}
	for name := range d.HostNetworks {
		d.Attributes[AttrAddresses(name)] = strconv.Itoa(addresses[name])
	}
	return &d.Node
}
