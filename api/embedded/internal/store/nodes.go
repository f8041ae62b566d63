package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"net"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
)

// Node is what lists show of a node, and what the server knows of it beyond
// its document.
type Node struct {
	nomad.NodeListStub

	// Agent says that an agent registered the node, and runs its allocations.
	Agent bool
	Load  placement.Load
	Ended time.Time // when its agent went down

	// Seed is the digest of the document that -nodes last gave, if it gave one.
	// Edited says that the node has been registered over the API since.
	Seed   []byte
	Edited bool
}

// Node returns a node, or nil.
func (tx *Tx) Node(id string) *Node { return load[Node](tx, nodesBucket, []byte(id)) }

// Nodes yields the nodes whose ids have the prefix, in order, starting at from.
func (tx *Tx) Nodes(prefix, from string) iter.Seq[*Node] {
	return records[Node](tx, nodesBucket, []byte(prefix), []byte(from))
}

// NodeJSON returns a node's document as clients read it, or nil.
func (tx *Tx) NodeJSON(id string) []byte { return bytes.Clone(tx.get(nodeDocsBucket, []byte(id))) }

// NodeDocuments yields the id and the JSON of each node, in order.
func (tx *Tx) NodeDocuments() iter.Seq2[[]byte, []byte] { return tx.scan(nodeDocsBucket, nil, nil) }

// NodeDocument returns a node's document, or nil.
func (tx *Tx) NodeDocument(id string) *spec.Node {
	return load[spec.Node](tx, nodeDocsBucket, []byte(id))
}

// PutNode stores a node with its document, and sets the indexes of both.
func (tx *Tx) PutNode(node *Node, doc *spec.Node) {
	doc.ModifyIndex = tx.changed(&tx.Indexes().Nodes, AllNodes, NodeTopic(doc.ID))
	if doc.CreateIndex = node.CreateIndex; doc.CreateIndex == 0 {
		doc.CreateIndex = doc.ModifyIndex
	}
	data, err := json.Marshal(doc)
	tx.fail(err)
	tx.put(nodeDocsBucket, []byte(doc.ID), data)
	tx.unmarkNode(doc.ID)
	if node.NodeListStub, node.Ended = nodeStub(doc), (time.Time{}); node.Agent && doc.Status == nomad.NodeStatusDown {
		node.Ended = tx.Now
		tx.markEnded(node.ending())
	}
	tx.UpdateNode(node)
}

// UpdateNode stores a change to a node that clients do not see.
func (tx *Tx) UpdateNode(node *Node) { tx.save(nodesBucket, []byte(node.ID), node) }

// DeleteNode removes a node.
func (tx *Tx) DeleteNode(id string) {
	tx.changed(&tx.Indexes().Nodes, AllNodes, NodeTopic(id))
	tx.unmarkNode(id)
	tx.delete(nodesBucket, []byte(id))
	tx.delete(nodeDocsBucket, []byte(id))
	tx.delete(nodeAllocsBucket, assignedKey(id))
}

func (n *Node) ending() Ending { return Ending{Time: n.Ended, Kind: EndedNode, ID: n.ID} }

func (tx *Tx) unmarkNode(id string) {
	if old := tx.Node(id); old != nil {
		tx.unmarkEnded(old.ending())
	}
}

func nodeStub(doc *spec.Node) nomad.NodeListStub {
	address, _, _ := net.SplitHostPort(doc.HTTPAddr)
	version := doc.Attributes["nomad.version"]
	if agent, ok := doc.Attributes[spec.AttrAgent]; ok {
		version = agent
	}
	return nomad.NodeListStub{
		ID: doc.ID, Name: doc.Name, Version: version,
		Address:    cmp.Or(doc.Attributes["unique.network.ip-address"], address),
		Datacenter: doc.Datacenter, NodeClass: doc.NodeClass, NodePool: doc.NodePool,
		Status: doc.Status, StatusDescription: doc.StatusDescription,
		SchedulingEligibility: doc.SchedulingEligibility, Drain: doc.Drain, LastDrain: doc.LastDrain,
		Drivers: doc.Drivers, CreateIndex: doc.CreateIndex, ModifyIndex: doc.ModifyIndex,
	}
}
