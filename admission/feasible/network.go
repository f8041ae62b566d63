package feasible

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"github.com/tacit/tacit/admission/spec"
)

// hostNetwork is what a node's document says of one of its host networks.
type hostNetwork struct {
	name      string
	addresses int64 // or Unlimited
	reserved  []PortRange
}

func hostNetworksOf(node *spec.Node) (networks []hostNetwork) {
	for name, info := range node.HostNetworks {
		networks = append(networks, hostNetwork{name, addressesOf(node, name), portRanges(spec.Value(info).ReservedPorts)})
	}
	var addresses []string
	for _, network := range spec.Value(node.NodeResources).Networks {
		if ip := spec.Value(network).IP; ip != "" && !slices.Contains(addresses, ip) {
			addresses = append(addresses, ip)
		}
	}
	if _, redefined := node.HostNetworks[defaultHostNetwork]; len(addresses) > 0 && !redefined {
		networks = append(networks, hostNetwork{name: defaultHostNetwork, addresses: int64(len(addresses))})
	}
	return networks
}

// addressesOf counts a node's addresses on one of the host networks that it configures.
func addressesOf(node *spec.Node, network string) int64 {
	if n, err := strconv.ParseUint(node.Attributes[spec.AttrAddresses(network)], 10, 32); err == nil {
		return int64(n)
	}
	if prefix, err := netip.ParsePrefix(spec.Value(node.HostNetworks[network]).CIDR); err == nil && prefix.IsSingleIP() && network != defaultHostNetwork {
		return 1
	}
	return Unlimited
}

func (c *Capacity) network(name string) hostNetwork {
	for _, network := range c.networks {
		if network.name == cmp.Or(name, defaultHostNetwork) {
			return network
		}
	}
	return hostNetwork{addresses: Unlimited}
}

// Addresses returns how many addresses the node has on a host network, or
// [Unlimited] if its document does not say. The empty name is the default one.
func (c *Capacity) Addresses(network string) int64 { return c.network(network).addresses }

// Reserves reports whether the node keeps a port of a host network from allocations.
func (c *Capacity) Reserves(network string, port int) bool {
	holds := func(p PortRange) bool { return p.First <= port && port <= p.Last }
	return slices.ContainsFunc(c.ReservedPorts, holds) || slices.ContainsFunc(c.network(network).reserved, holds)
}
