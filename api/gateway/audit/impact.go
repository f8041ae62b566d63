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
	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/running"
)

// Change is something that might happen to some nodes.
type Change struct {
	// Nodes are names, patterns of names such as "web-*", ids or prefixes of ids.
	Nodes []string

	// Version is the Nomad version that they would run. Without one, they go.
	Version string `json:",omitempty"`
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
}

// Harmless reports whether all the work would still have a place.
func (i *Impact) Harmless() bool { return len(i.Stranded)+len(i.Stopped) == 0 }

// Stranded is a group that some node can run today, and none afterwards.
type Stranded struct {
	JobRef

	Group    string
	Feasible int            // nodes that can run it today
	Filtered map[string]int // the nodes that fail each check afterwards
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
	impact := &Impact{Change: Change{Version: change.Version}, Stranded: []Stranded{}, Stopped: []Allocation{}, Displaced: []Allocation{}}
	changed := feasible.NewIndex(c.nodes...)
	for _, node := range touched {
		impact.Nodes = append(impact.Nodes, node.Name)
		if change.Version == "" {
			changed.Delete(node.ID)
		} else {
			changed.Put(withVersion(node, change.Version))
		}
	}
	slices.Sort(impact.Nodes)

	before, after := c.index.View(), changed.View()
	defer before.Close()
	defer after.Close()
	for _, j := range c.jobs {
		impact.addGroups(j, before, after)
		impact.addAllocations(j, touched, before, after)
	}
	return impact, nil
}

func (i *Impact) addGroups(j *job, before, after feasible.View) {
	if j.over {
		return
	}
	for g := range j.job.Groups() {
		needs := j.needs(g)
		if was, will := before.Explain(needs, false), after.Explain(needs, false); was.Feasible > 0 && will.Feasible == 0 {
			i.Stranded = append(i.Stranded, Stranded{JobRef: j.JobRef, Group: g.Name, Feasible: was.Feasible, Filtered: will.Filtered})
		}
	}
}

func (i *Impact) addAllocations(j *job, touched map[string]*spec.Node, before, after feasible.View) {
	list := &i.Displaced
	if running.OnEveryNode(j.job) {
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
