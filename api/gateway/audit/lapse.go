package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tacit/tacit/api/pipeline"
)

// notice is how long before its end an exemption is reported.
const notice = 30 * 24 * time.Hour

// Lapse is an exemption that ends within 30 days, or has ended.
type Lapse struct {
	Exemption string
	Expires   time.Time
	Lapsed    bool
	Reason    string

	// Jobs pass only by it. Once it has lapsed, they are among those that would be refused.
	Jobs []JobRef
}

// exemptions returns those by which the jobs are judged.
func (r *reader) exemptions(ctx context.Context) ([]pipeline.Exemption, error) {
	if !r.askServer {
		return r.pipeline.Policy().Exemptions, nil
	}
	var status struct{ Exemptions []pipeline.Exemption }
	err := r.client.Get(ctx, "/v1/tacit/policy", &status)
	if err != nil && !lacksRoute(err) { // an earlier release
		return nil, fmt.Errorf("reading the exemptions: %w", err)
	}
	return status.Exemptions, nil
}

// lapses lists the exemptions that are near or past their end, the earliest first.
func (c *Cluster) lapses() []Lapse {
	var lapses []Lapse
	for _, e := range c.exemptions {
		if e.Expires.Sub(c.readAt) > notice || c.scope.only != "" && !e.Reaches(c.scope.only) {
			continue
		}
		lapse := Lapse{Exemption: e.Name, Expires: e.Expires, Lapsed: !c.readAt.Before(e.Expires), Reason: e.Reason, Jobs: []JobRef{}}
		for _, j := range c.jobs {
			if !j.over && slices.Contains(j.waivers, e.Waiver()) {
				lapse.Jobs = append(lapse.Jobs, j.JobRef)
			}
		}
		lapses = append(lapses, lapse)
	}
	slices.SortStableFunc(lapses, func(a, b Lapse) int { return a.Expires.Compare(b.Expires) })
	return lapses
}
