package audit

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/placement"
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/running"
)

// Change is something that might happen to some nodes.
type Change struct {
	// Nodes are names, patterns of names such as "web-*", ids or prefixes of ids.
	Nodes []string

	// Version is the Nomad version that they would run. Without one, they go.
	Version string `json:",omitempty"`

	// IgnoreSystem takes it as no harm that system jobs stop on those nodes.
	IgnoreSystem bool `json:",omitempty"`
}

// Validate reports a change that makes no sense in any cluster.
func (c Change) Validate() error {
	if len(c.Nodes) == 0 {
		return errors.New(`no node is named; "*" names them all`)
	}
	if _, err := goversion.NewSemver(c.Version); c.Version != "" && err != nil {
		return fmt.Errorf("%q is not a version such as 1.9.7", c.Version)
	}
	return nil
}

// Impact is what a change would break.
type Impact struct {
	Change // with the names of the nodes that it touches

	Stranded  []Stranded   // groups that lose their last node
	Stopped   []Allocation // of system jobs, which nothing replaces
	Displaced []Allocation // of other jobs, which must run elsewhere
	Unplaced  []Unplaced   // of those, the ones that would find no room

	// Outdated is for a change of version: what jobs that can run on those nodes
	// should no longer use.
	Outdated []Outdated `json:",omitempty"`

	// NewestKnown is the catalogue's newest release of Nomad, if Version is later.
	NewestKnown string `json:",omitempty"`

	// OnlyNamespace is set if the work of other namespaces was left out on request.
	OnlyNamespace string `json:",omitempty"`

	// HiddenNamespaces says that the token cannot list every namespace, so that
	// work which it does not see may come to harm.
	HiddenNamespaces bool `json:",omitempty"`
}

// Harmless reports whether all the work is known to keep a place.
func (i *Impact) Harmless() bool {
	return len(i.Stranded)+len(i.Unplaced) == 0 && (len(i.Stopped) == 0 || i.IgnoreSystem) && i.NewestKnown == "" && !i.HiddenNamespaces
}

// Stranded is a group that some node can run today, and none afterwards.
type Stranded struct {
	JobRef

	Group    string
	Feasible int            // nodes that can run it today
	Filtered map[string]int // the nodes that fail each check afterwards
	NoRoom   string         `json:",omitempty"` // why those that are left are too small, if any are
}

// Impact works out what a change to the nodes would break.
func (c *Cluster) Impact(change Change) (*Impact, error) {
	if err := change.Validate(); err != nil {
		return nil, err
	}
	touched, err := c.find(change.Nodes)
	if err != nil {
		return nil, err
	}
	change.Nodes = nil
	impact := &Impact{Change: change, Stranded: []Stranded{}, Stopped: []Allocation{}, Displaced: []Allocation{}}
	var left, changed []*spec.Node
	for _, node := range c.nodes {
		if touched[node.ID] == nil {
			left = append(left, node)
			continue
		}
		if impact.Nodes = append(impact.Nodes, node.Name); change.Version != "" {
			changed = append(changed, node)
			left = append(left, withVersion(node, change.Version))
		}
	}
	slices.Sort(impact.Nodes)

	before, after, onChanged := c.index.View(), indexOf(left, c.embedded).View(), indexOf(changed, c.embedded).View()
	defer before.Close()
	defer after.Close()
	defer onChanged.Close()
	for _, j := range c.jobs {
		impact.addAllocations(j, touched, before, after)
		if j.over {
			continue
		}
		needs := j.allNeeds()
		if !change.IgnoreSystem || !spec.Everywhere(spec.Value(j.job.Type)) {
			impact.Stranded = append(impact.Stranded, c.stranded(j, needs, before, after)...)
		}
		if slices.ContainsFunc(needs, func(n *feasible.Needs) bool { return onChanged.Feasible(n).Any() }) {
			impact.Outdated = append(impact.Outdated, j.outdated()...)
		}
	}
	impact.Unplaced = slices.DeleteFunc(c.unplaced(left, impact.Displaced), func(u Unplaced) bool {
		return slices.ContainsFunc(impact.Stranded, func(s Stranded) bool { return s.JobRef == u.JobRef && s.Group == u.Group })
	})
	impact.OnlyNamespace, impact.HiddenNamespaces = c.scope.only, c.scope.hidden
	if newest := c.newestRelease(); isNewer(change.Version, newest) {
		impact.NewestKnown = newest
	}
	return impact, nil
}

// allNeeds returns the needs of each group, in order.
func (v *version) allNeeds() (needs []*feasible.Needs) {
	for g := range v.job.Groups() {
		needs = append(needs, v.needs(g))
	}
	return needs
}

// stranded finds the groups that lose the last node that is eligible for them, or
// the last that is large enough.
func (c *Cluster) stranded(j *job, needs []*feasible.Needs, before, after feasible.View) (list []Stranded) {
	shortToday, _ := placement.Shortfalls(before, j.job, needs, c.embedded)
	shortLater, _ := placement.Shortfalls(after, j.job, needs, c.embedded)
	tooLarge := func(s *spec.Shortfall) bool { return s != nil && s.Fit == 0 && s.Groups == nil }
	for _, n := range needs {
		was, will := before.Explain(n, false), after.Explain(n, false)
		s := Stranded{JobRef: j.JobRef, Group: was.Group, Feasible: was.Feasible, Filtered: will.Filtered}
		if short := shortLater[s.Group]; tooLarge(short) && !tooLarge(shortToday[s.Group]) {
			s.NoRoom = short.String()
		}
		if was.Feasible > 0 && (will.Feasible == 0 || s.NoRoom != "") {
			list = append(list, s)
		}
	}
	return list
}

func (i *Impact) addAllocations(j *job, touched map[string]*spec.Node, before, after feasible.View) {
	list := &i.Displaced
	if spec.Everywhere(spec.Value(j.job.Type)) {
		list = &i.Stopped
	}
	for a, needs := range j.placed() {
		if touched[a.NodeID] == nil {
			continue
		}
		already := running.Unmet(before, needs, a) // which is for an audit to report
		failed := slices.DeleteFunc(running.Unmet(after, needs, a), func(f spec.Failure) bool {
			return slices.ContainsFunc(already, func(old spec.Failure) bool { return old.Name == f.Name })
		})
		if i.Version == "" || len(failed) > 0 {
			*list = append(*list, j.allocation(a, failed))
		}
	}
}

// find returns the nodes that the selectors name, by id.
func (c *Cluster) find(selectors []string) (map[string]*spec.Node, error) {
	found := make(map[string]*spec.Node)
	for _, selector := range selectors {
		var named, prefixed []*spec.Node
		for _, node := range c.nodes {
			if matches, _ := path.Match(selector, node.Name); matches || node.Name == selector || node.ID == selector {
				named = append(named, node)
			} else if selector != "" && strings.HasPrefix(node.ID, selector) {
				prefixed = append(prefixed, node)
			}
		}
		switch {
		case len(named) > 0:
		case len(prefixed) == 1:
			named = prefixed
		case len(prefixed) > 1:
			return nil, fmt.Errorf("%q begins the ids of %d nodes; give more of it", selector, len(prefixed))
		default:
			return nil, fmt.Errorf("no node has the name or id %q", selector)
		}
		for _, node := range named {
			found[node.ID] = node
		}
	}
	return found, nil
}

func withVersion(node *spec.Node, nomadVersion string) *spec.Node {
	changed := *node
	changed.Attributes = make(map[string]string, len(node.Attributes))
	maps.Copy(changed.Attributes, node.Attributes)
	changed.Attributes["nomad.version"] = nomadVersion
	return &changed
}
