package preflight

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// group is a group that is being checked, with what its tasks share.
type group struct {
	*checker
	spec.Group

	ports     set  // the labels of its own network
	namespace bool // its tasks join a network namespace
	connect   bool // a service uses Connect
	inConsul  bool // a service is registered in Consul

	// These are made when a reference first needs them.
	meta, portVariables, upstreams set
	values                         *taskenv.Env
}

func newGroup(c *checker, g spec.Group) *group {
	group := &group{checker: c, Group: g, ports: portLabels(g.Networks)}
	group.namespace = len(g.Networks) > 0 && g.Networks[0].Mode != "" && g.Networks[0].Mode != "host"
	group.connect = slices.ContainsFunc(g.Services, func(s *nomad.Service) bool { return s.Connect != nil })
	group.inConsul = slices.ContainsFunc(g.Services, inConsul) ||
		slices.ContainsFunc(g.Tasks, func(t *nomad.Task) bool { return slices.ContainsFunc(t.Services, inConsul) })
	return group
}

func inConsul(s *nomad.Service) bool { return s.Provider == nomad.ServiceProviderConsul }

// portLabels reads the first network, since no other is given its ports.
func portLabels(networks []*nomad.NetworkResource) set {
	if len(networks) == 0 {
		return nil
	}
	labels := set{}
	for _, port := range slices.Concat(networks[0].ReservedPorts, networks[0].DynamicPorts) {
		labels[port.Label] = true
	}
	return labels
}

// hasNumberedPort reports whether a label, such as "80", could be a port's number too.
func (g *group) hasNumberedPort() bool {
	for label := range g.ports {
		if _, err := strconv.Atoi(label); err == nil {
			return true
		}
	}
	return false
}

// generatesPort reports whether a label may be one that a server adds for Connect.
func (g *group) generatesPort(label string) bool {
	return g.connect && (strings.HasPrefix(label, "connect") || strings.HasPrefix(label, "svc_"))
}

// learn reads what gives names to all of the group's tasks.
func (g *group) learn() {
	if g.meta != nil {
		return
	}
	if g.checker.meta == nil {
		dispatch := spec.Value(g.job.ParameterizedJob)
		later := slices.Concat(dispatch.MetaRequired, dispatch.MetaOptional)
		for _, region := range spec.Value(g.job.Multiregion).Regions {
			later = slices.AppendSeq(later, maps.Keys(spec.Value(region).Meta))
		}
		g.checker.meta = metaLabels(g.job.Meta, later...)
	}
	g.meta, g.portVariables, g.upstreams = metaLabels(g.Meta), set{}, set{}
	for label := range g.ports {
		g.portVariables[label] = true
	}
	for t := range g.AllTasks() {
		for label := range portLabels(spec.Value(t.Resources).Networks) {
			g.portVariables[label], g.portVariables[t.Name+"_"+label] = true, true
		}
	}
	for _, s := range g.Services {
		for _, upstream := range spec.Value(spec.Value(spec.Value(s.Connect).SidecarService).Proxy).Upstreams {
			if g.upstreams[upstream.DestinationName] = true; isComputed(upstream.DestinationName) {
				g.upstreams[computedLabel] = true
			}
		}
	}
	withCleaned(g.portVariables)
	withCleaned(g.upstreams)
}

// environment returns the values that the group decides.
func (g *group) environment() *taskenv.Env {
	if g.checker.values == nil {
		g.checker.values = taskenv.Of(g.job)
	}
	if g.values == nil {
		g.values = g.checker.values.Group(g.TaskGroup)
	}
	return g.values
}
