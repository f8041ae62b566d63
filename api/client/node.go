package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	nomad "github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/tacit/tacit/admission/spec"
)

// Nodes lists the nodes whose id starts with prefix.
func (c *Client) Nodes(ctx context.Context, prefix string) ([]*nomad.NodeListStub, error) {
	return list[nomad.NodeListStub](ctx, c, "/v1/nodes?prefix="+url.QueryEscape(prefix))
}

// Node reads a node.
func (c *Client) Node(ctx context.Context, id string) (*spec.Node, error) {
	return get[spec.Node](ctx, c, "/v1/node/"+url.PathEscape(id))
}

// NodeAllocations lists the allocations on a node.
func (c *Client) NodeAllocations(ctx context.Context, id string) ([]*nomad.Allocation, error) {
	return list[nomad.Allocation](ctx, c, "/v1/node/"+url.PathEscape(id)+"/allocations")
}

// NodeAllocationsWithoutJobs is NodeAllocations for a caller that does not need
// each allocation's job, which is most of the reply. Nomad sends it anyway.
func (c *Client) NodeAllocationsWithoutJobs(ctx context.Context, id string) ([]*nomad.Allocation, error) {
	return list[nomad.Allocation](ctx, c, "/v1/node/"+url.PathEscape(id)+"/allocations?omit_jobs=true")
}

// Drain starts a node's drain or, given nil, ends it. Only then may the node be
// marked eligible.
func (c *Client) Drain(ctx context.Context, id string, drain *nomad.DrainSpec, markEligible bool) error {
	request := nomad.NodeUpdateDrainRequest{NodeID: id, DrainSpec: drain, MarkEligible: markEligible}
	return c.Put(ctx, "/v1/node/"+url.PathEscape(id)+"/drain", request, nil)
}

// NodeDocuments reads every node whole: in one request from Tacit, and one by
// one from Nomad.
func (c *Client) NodeDocuments(ctx context.Context) ([]*spec.Node, error) {
	docs, err := list[spec.NodeDocument](ctx, c, "/v1/tacit/nodes")
	if Status(err) == http.StatusNotFound {
		docs, err = c.readEachNode(ctx)
	}
	nodes := make([]*spec.Node, len(docs))
	for i, doc := range docs {
		nodes[i] = doc.Whole()
	}
	return nodes, err
}

func (c *Client) readEachNode(ctx context.Context) ([]*spec.NodeDocument, error) {
	stubs, err := c.Nodes(ctx, "")
	if err != nil {
		return nil, err
	}
	nodes := make([]*spec.NodeDocument, len(stubs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, stub := range stubs {
		group.Go(func() error {
			err := c.Get(ctx, "/v1/node/"+url.PathEscape(stub.ID), &nodes[i])
			if Status(err) == http.StatusNotFound {
				return nil // it left after the list was made
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return withoutNils(nodes), nil
}

// list gets an array of objects.
func list[T any](ctx context.Context, c *Client, path string) ([]*T, error) {
	var items []*T
	err := c.Get(ctx, path, &items)
	return withoutNils(items), err
}

func withoutNils[T any](items []*T) []*T {
	if items == nil {
		return []*T{}
	}
	return slices.DeleteFunc(items, func(item *T) bool { return item == nil })
}
