package feasible

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// The names of the standing checks that every group has.
const (
	CheckStatus     = "node status"
	checkDatacenter = "datacenter"
	checkPool       = "node pool"
	CheckNamespace  = "namespace"
)

// The operators that only standing checks use.
const (
	operandGlobs   = "matches"
	operandDevices = "has devices"
	operandAllows  = "allows"
)

var standingOperators = map[string]operator{
	operandGlobs:   binary(matchesGlobs),
	operandDevices: binary(hasDevices),
	operandAllows:  unsetOrContains,
}

// Needs is everything that one group asks of a node. It does not change once
// made, and does not depend on any index.
type Needs struct {
	group      string
	needs      []need
	perAlloc   []*nomad.VolumeRequest
	volumes    []string // the sources of its host volumes
	notChecked []string
	seen       map[condition]bool // while they are gathered, if there are many
}

// need is a condition with the words that explain it.
type need struct {
	constraint spec.Constraint
	name       string
	want       string
	condition
}

// NeedsOf works out the needs of one group of a job that has its defaults.
// Of the implicit constraints, it takes those that bind the group.
func NeedsOf(job *spec.Job, g spec.Group, implicit []spec.Constraint) *Needs {
	n := needsOnClients(job, g, implicit)
	n.addAgentChecks(job, g)
	return n
}

// Needs is [NeedsOf] for each of a job's groups, to be asked of this view alone. If
// none of its nodes is an agent, that spares working out what agents lack.
func (v View) Needs(job *spec.Job, implicit []spec.Constraint) (each []*Needs) {
	for g := range job.Groups() {
		n := needsOnClients(job, g, implicit)
		if v.ix.columns[targetAgent] != nil || v.ix.columns[targetRunner] != nil {
			n.addAgentChecks(job, g)
		}
		each = append(each, n)
	}
	return each
}

func needsOnClients(job *spec.Job, g spec.Group, implicit []spec.Constraint) *Needs {
	const usualStanding = 5
	user := job.UserConstraints(g)
	n := &Needs{group: g.Name, needs: make([]need, 0, len(user)+min(len(implicit), 8)+usualStanding)}
	n.addLocation(job)
	for _, c := range user {
		n.addConstraint(c)
	}
	for _, c := range implicit {
		if c.Binds(g.Name) {
			n.addConstraint(c)
		}
	}
	n.addNetworks(g.Networks)
	for t := range g.AllTasks() {
		n.addTask(t)
	}
	n.addVolumes(g)
	return n
}

// Key is equal for needs that the same nodes meet for the same reasons,
// whichever jobs they came from.
func (n *Needs) Key() string {
	text := make([]byte, 0, 1024)
	for i := range n.needs {
		text = n.needs[i].appendTo(text)
	}
	sum := sha256.Sum256(text)
	return string(sum[:16])
}

// Constraints yields the user's constraints and the implicit ones.
func (n *Needs) Constraints() iter.Seq[spec.Constraint] {
	return func(yield func(spec.Constraint) bool) {
		for i := range n.needs {
			if !n.needs[i].standing && !yield(n.needs[i].constraint) {
				return
			}
		}
	}
}

// PerAlloc reports whether the needs differ between the group's allocations,
// as they do with a per_alloc host volume.
func (n *Needs) PerAlloc() bool { return len(n.perAlloc) > 0 }

// At returns the needs of the group's allocation with the given index.
func (n *Needs) At(index int) *Needs {
	if !n.PerAlloc() {
		return n
	}
	one := &Needs{group: n.group, needs: slices.Clone(n.needs), volumes: n.volumes, notChecked: n.notChecked}
	for _, v := range n.perAlloc {
		source := fmt.Sprintf("%s[%d]", v.Source, index)
		one.addVolume(source, hostVolumeFact+source, v.ReadOnly)
	}
	return one
}

func (n *Needs) addConstraint(c spec.Constraint) {
	n.needs = append(n.needs, need{constraint: c, name: c.String(), want: wanted(c), condition: conditionOf(c)})
}

// wanted says what would satisfy a constraint.
func wanted(c spec.Constraint) string {
	switch c.Operand {
	case "=", "==", "is", nomad.ConstraintSemver, nomad.ConstraintVersion:
		return c.RTarget
	case nomad.ConstraintAttributeIsSet, nomad.ConstraintDistinctProperty:
		return "any value"
	case nomad.ConstraintAttributeIsNotSet:
		return "no value"
	}
	return c.Operand + " " + c.RTarget
}

// addStanding adds a check that is no constraint, unless it is there already.
func (n *Needs) addStanding(name, want string, c condition) {
	c.standing = true
	if n.repeats(c) {
		return
	}
	constraint := spec.Constraint{Name: name, Group: n.group, RTarget: want}
	n.needs = append(n.needs, need{constraint: constraint, name: name, want: want, condition: c})
}

// repeats reports whether a standing check is there already. A search is quicker
// than a set for the few that most groups have.
func (n *Needs) repeats(c condition) bool {
	const few = 32
	if len(n.needs) < few {
		return slices.ContainsFunc(n.needs, func(other need) bool { return other.condition == c })
	}
	if n.seen == nil {
		n.seen = map[condition]bool{}
		for _, other := range n.needs {
			n.seen[other.condition] = true
		}
	}
	repeated := n.seen[c]
	n.seen[c] = true
	return repeated
}

func equals(column, text string) condition {
	return condition{left: column, operand: "=", right: text, standing: true}
}

func (n *Needs) addLocation(job *spec.Job) {
	n.addStanding(CheckStatus, ready, equals(statusFact, ready))
	if dcs := job.Datacenters; len(dcs) > 0 && !slices.Contains(dcs, "*") {
		n.addStanding(checkDatacenter, strings.Join(dcs, " or "),
			condition{left: targetDatacenter, operand: operandGlobs, right: strings.Join(dcs, "\n")})
	}
	if pool := cmp.Or(spec.Value(job.NodePool), nomad.NodePoolDefault); pool != nomad.NodePoolAll {
		n.addStanding(checkPool, pool, equals(targetPool, pool))
	}
	namespace := cmp.Or(spec.Value(job.Namespace), nomad.DefaultNamespace)
	n.addStanding(CheckNamespace, namespace,
		condition{left: "${meta." + spec.MetaNamespaces + "}", operand: operandAllows, right: namespace})
}

func (n *Needs) addTask(t spec.Task) {
	driver := driverFact + t.Driver
	n.addStanding(driver, healthy, equals(driver, healthy))
	if t.Resources == nil {
		return
	}
	n.addNetworks(t.Resources.Networks)
	for _, device := range t.Resources.Devices {
		if device != nil {
			request := requestOf(device)
			n.addStanding("device "+device.Name, request.String(),
				condition{left: devicesFact, operand: operandDevices, right: encode(request)})
		}
	}
	if affinity := spec.Value(t.Resources.NUMA).Affinity; affinity == "require" {
		n.notChecked = append(n.notChecked, fmt.Sprintf("NUMA placement of task %q", t.Name))
	}
}

func (n *Needs) addNetworks(networks []*nomad.NetworkResource) {
	for _, network := range networks {
		if network == nil {
			continue
		}
		// Every node has the host's network, and none is needed for "none".
		if mode := network.Mode; mode != "" && mode != "host" && mode != "none" {
			n.addStanding(networkModeFact+mode, present, equals(networkModeFact+mode, present))
		}
		for _, port := range slices.Concat(network.ReservedPorts, network.DynamicPorts) {
			if name := port.HostNetwork; name != "" && name != defaultHostNetwork {
				n.addStanding("host network "+name, name,
					condition{left: hostNetworksFact, operand: nomad.ConstraintSetContains, right: name, paired: isTarget(name)})
			}
		}
	}
}

func (n *Needs) addVolumes(g spec.Group) {
	if len(g.Volumes) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(g.Volumes)) {
		switch v := g.Volumes[name]; {
		case v == nil:
		case v.Type == "csi":
			n.notChecked = append(n.notChecked, fmt.Sprintf("CSI volume %q", v.Source))
		case v.PerAlloc:
			n.perAlloc, n.volumes = append(n.perAlloc, v), append(n.volumes, v.Source)
			n.addVolume(v.Source+"[*]", volumeSeriesFact+v.Source, v.ReadOnly)
		default:
			n.volumes = append(n.volumes, v.Source)
			n.addVolume(v.Source, hostVolumeFact+v.Source, v.ReadOnly)
		}
	}
}

func (n *Needs) addVolume(source, column string, onlyReads bool) {
	if onlyReads {
		n.addStanding(hostVolumeFact+source, present, condition{left: column, operand: nomad.ConstraintAttributeIsSet})
	} else {
		n.addStanding(hostVolumeFact+source, readWrite, equals(column, readWrite))
	}
}
