package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Peer is one member of a parallel cluster, and where it runs.
type Peer struct {
	Group   string
	Index   int
	Node    string // its name
	Address string // the node's, if known
}

// PeerEnv returns the environment from which members learn of each other:
//
//	TACIT_PARALLEL_MEMBERS        client[0]=n2,server[0]=n1
//	TACIT_PARALLEL_NODES_<group>  the group's nodes, by index, with commas between
//	TACIT_PARALLEL_ADDRS_<group>  their addresses, likewise
//
// In <group>, anything but an ASCII letter or digit becomes an underscore.
func PeerEnv(peers []Peer) map[string]string {
	env := map[string]string{}
	add := func(name, value string) {
		if earlier, ok := env[name]; ok {
			value = earlier + "," + value
		}
		env[name] = value
	}
	inOrder := func(a, b Peer) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index)) }
	for _, p := range slices.SortedFunc(slices.Values(peers), inOrder) {
		group := strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, p.Group)
		add("TACIT_PARALLEL_MEMBERS", fmt.Sprintf("%s[%d]=%s", p.Group, p.Index, p.Node))
		add("TACIT_PARALLEL_NODES_"+group, p.Node)
		add("TACIT_PARALLEL_ADDRS_"+group, p.Address)
	}
	return env
}
