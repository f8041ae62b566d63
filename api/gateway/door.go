package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
	"github.com/tacit/tacit/api/gateway/internal/access"
	"github.com/tacit/tacit/api/gateway/internal/upstream"
	"github.com/tacit/tacit/api/pipeline"
)

// rights are those of which a caller needs one before a job is judged for it.
type rights []access.Right

// submitting lets in whoever may plan, and so could hear the same verdict anyway.
// That test comes first because Nomad logs the other as a failed request.
var submitting = rights{access.Plan, access.Register}

func (needed rights) denial() error {
	return api.Errorf(http.StatusForbidden,
		"Permission denied: this takes a Nomad token with %s in the job's namespace", needed[len(needed)-1].Needs)
}

// screen returns the [api.Route.Screen] that turns away a caller whom Nomad would
// refuse whatever the body says. The body may still name a namespace or a region.
func (g *Gateway) screen(needed rights) func(*http.Request) error {
	return func(r *http.Request) error {
		caller, ask := g.nomad.As(r), g.access.May
		if caller.Namespace == "" {
			ask = g.access.MayAnywhere
		}
		named := caller.Region != "" && caller.Region != nomad.GlobalRegion
		var err error
		if caller.Region, err = g.regionNamed(r.Context(), caller.Region); err != nil && !errors.Is(err, errNoHome) {
			return err
		}
		may, err := ask(r.Context(), caller, needed...)
		if !may && err == nil && !named { // a token may be local to another region
			f, _ := g.federation(r.Context())
			may = slices.ContainsFunc(f.regions, func(region string) bool {
				caller.Region = region
				may, _ := ask(r.Context(), caller, needed...)
				return may
			})
		}
		if may {
			return nil
		}
		return cmp.Or(asReply(err), needed.denial())
	}
}

// callerIn returns r's caller in the namespace and region that a request acts on,
// if Nomad lets it act there. Whatever the gateway then sends names both, so that
// Nomad cannot read the request in another way.
func (g *Gateway) callerIn(r *http.Request, namespace, region string, needed rights) (caller upstream.Caller, err error) {
	caller = g.nomad.As(r)
	caller.Namespace = cmp.Or(namespace, nomad.DefaultNamespace)
	if caller.Region, err = g.regionNamed(r.Context(), region); err != nil {
		return caller, err
	}
	if may, err := g.access.May(r.Context(), caller, needed...); !may {
		return caller, cmp.Or(asReply(err), needed.denial())
	}
	return caller, nil
}

// callerFor is callerIn for a request about a stored job, whose query says where
// that is, or else its body.
func (g *Gateway) callerFor(r *http.Request, body nomad.WriteRequest, needed rights) (upstream.Caller, error) {
	query := g.nomad.As(r)
	return g.callerIn(r, cmp.Or(query.Namespace, body.Namespace), cmp.Or(query.Region, body.Region), needed)
}

// requireNodeRead returns the refusal of a caller who may not read its region's nodes.
func (g *Gateway) requireNodeRead(ctx context.Context, caller upstream.Caller) error {
	if may, err := g.access.MayReadNodes(ctx, caller); !may {
		return cmp.Or(asReply(err), api.Errorf(http.StatusForbidden, "Permission denied: this takes a Nomad token that may read nodes"))
	}
	return nil
}

// identify returns the [pipeline.Request.Caller] of a request.
func (g *Gateway) identify(r *http.Request, caller upstream.Caller) func(context.Context) (pipeline.Caller, error) {
	return func(ctx context.Context) (pipeline.Caller, error) {
		who, err := g.access.Who(ctx, caller)
		who.Address = r.RemoteAddr
		return who, err
	}
}

// briefly bounds a question whose answer only shapes a report.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, 3*time.Second)
}

// asReply passes Nomad's refusal of a question on to the caller that it was for.
func asReply(err error) error {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return &api.Error{Status: refusal.Status, Message: refusal.Message}
	}
	return err
}
