package client

import (
	"context"
	"net/url"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/wire"
)

// Allocation reads an allocation.
func (c *Client) Allocation(ctx context.Context, id string) (*spec.Allocation, error) {
	return get[spec.Allocation](ctx, c, "/v1/allocation/"+url.PathEscape(id))
}

// Evaluation reads an evaluation, with the stubs of those related to it.
func (c *Client) Evaluation(ctx context.Context, id string) (*spec.Evaluation, error) {
	return get[spec.Evaluation](ctx, c, "/v1/evaluation/"+url.PathEscape(id)+"?related=true")
}

// EvaluationAllocations lists the allocations that an evaluation placed.
func (c *Client) EvaluationAllocations(ctx context.Context, id string) ([]*nomad.AllocationListStub, error) {
	return list[nomad.AllocationListStub](ctx, c, "/v1/evaluation/"+url.PathEscape(id)+"/allocations")
}

// Deployment reads a deployment.
func (c *Client) Deployment(ctx context.Context, id string) (*nomad.Deployment, error) {
	return get[nomad.Deployment](ctx, c, "/v1/deployment/"+url.PathEscape(id))
}

// Pools returns the embedded server's providers and pools.
func (c *Client) Pools(ctx context.Context) (*wire.Pools, error) {
	return get[wire.Pools](ctx, c, "/v1/tacit/pools")
}
