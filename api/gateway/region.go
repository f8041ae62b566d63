package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-version"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api"
	"github.com/tacit/tacit/api/client"
)

// federation is what the gateway knows of Nomad's servers.
type federation struct {
	regions []string
	home    string                      // the region of the agent behind the gateway, if it is known
	oldest  map[string]*version.Version // each region's oldest server, if it is known
}

// surveyEvery is how often the gateway asks what Nomad's servers are like.
const surveyEvery = 30 * time.Second

// survey keeps that knowledge at hand until ctx ends, so that it is there when
// Nomad falls silent.
func (g *Gateway) survey(ctx context.Context) {
	for {
		pause := surveyEvery
		g.access.Refresh(ctx, g.nomad.AsGateway())
		if _, err := g.readFederation(ctx); err != nil {
			pause = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (g *Gateway) federation(ctx context.Context) (federation, error) {
	if known := g.servers.Load(); known != nil {
		return *known, nil
	}
	return g.readFederation(ctx)
}

func (g *Gateway) readFederation(ctx context.Context) (federation, error) {
	f, own := federation{oldest: make(map[string]*version.Version)}, g.nomad.AsGateway()
	if err := unlessRefused(own.Decode(ctx, "/v1/regions", &f.regions)); err != nil {
		return f, err
	}
	var gossip nomad.ServerMembers
	switch err, last := own.Decode(ctx, "/v1/agent/members", &gossip), g.servers.Load(); {
	case err != nil && client.Status(err) == 0:
		return f, err
	case err != nil && last != nil: // what was known stands
		gossip.ServerRegion, f.oldest = last.home, last.oldest
	}
	for _, server := range gossip.Members {
		region := server.Tags["region"]
		if v, err := version.NewVersion(server.Tags["build"]); err == nil && server.Status == "alive" &&
			(f.oldest[region] == nil || v.LessThan(f.oldest[region])) {
			f.oldest[region] = v
		}
	}
	switch f.home = gossip.ServerRegion; len(f.regions) {
	case 0:
		f.home = cmp.Or(f.home, g.region, nomad.GlobalRegion)
	case 1:
		f.home = f.regions[0]
	}
	g.servers.Store(&f)
	return f, nil
}

var errNoHome = api.Errorf(http.StatusServiceUnavailable, "the gateway cannot tell which of Nomad's regions is meant; "+
	"name the region, or ask the operator to let the gateway's token read nodes")

// regionNamed returns the region that a request means by a name. None means that of
// the agent which gets the request, and so does "global" if no region is called so.
func (g *Gateway) regionNamed(ctx context.Context, name string) (string, error) {
	if name != "" && name != nomad.GlobalRegion {
		return name, nil
	}
	switch f, err := g.federation(ctx); {
	case err != nil:
		return "", err
	case slices.Contains(f.regions, name):
		return name, nil
	case f.home == "":
		return "", errNoHome
	default:
		return f.home, nil
	}
}

// jobRegion returns the region that a submitted job names, as Nomad reads it. Unlike
// its namespace it is the body's before the query's, and "global" is always none.
func jobRegion(s *api.Submission, query string) string {
	if name := cmp.Or(s.Region, query, spec.Value(spec.Value(s.Job).Region)); name != nomad.GlobalRegion {
		return name
	}
	return ""
}

// registersIn reports whether a job can be registered in a region through this
// agent, which reads "global" as its own.
func (g *Gateway) registersIn(ctx context.Context, region string) bool {
	home, _ := g.regionNamed(ctx, "")
	return region != nomad.GlobalRegion || region == home
}

// mirrors reports whether the mirror holds the nodes of a region.
func (g *Gateway) mirrors(ctx context.Context, region string) bool {
	if g.region != "" {
		return region == g.region
	}
	home, _ := g.regionNamed(ctx, "")
	return region == home
}
