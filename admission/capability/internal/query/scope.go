// Package query owns the expressions in the catalogue's rules: which blocks of
// a job they can name, how those read, and how an expression is evaluated.
//
// Every request meets every rule, so an expression is compiled once. Its
// references become field offsets, its common forms become plain Go, and HCL's
// evaluator is called for the rest, with only the fields that it reads.
package query

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
)

// Kind is a kind of block that an expression can name.
type Kind int

// The kinds of block, each after those that enclose it.
const (
	Job Kind = iota
	Group
	Network
	Port
	Volume
	Task
	Proxied // the Connect service for which Nomad generates a task
	Template
	Artifact
	Identity
	Secret
	VolumeMount
	Device
	Service // in a group's service, the task reads as empty
	Check
	Upstream

	Kinds // how many there are
)

var kinds = [Kinds]struct {
	name   string
	parent Kind
	typ    reflect.Type
}{
	Job:         {"job", Job, reflect.TypeFor[nomad.Job]()},
	Group:       {"group", Job, reflect.TypeFor[nomad.TaskGroup]()},
	Network:     {"network", Group, reflect.TypeFor[nomad.NetworkResource]()},
	Port:        {"port", Network, reflect.TypeFor[nomad.Port]()},
	Volume:      {"volume", Group, reflect.TypeFor[nomad.VolumeRequest]()},
	Task:        {"task", Group, reflect.TypeFor[nomad.Task]()},
	Proxied:     {"proxied", Task, reflect.TypeFor[nomad.Service]()},
	Template:    {"template", Task, reflect.TypeFor[nomad.Template]()},
	Artifact:    {"artifact", Task, reflect.TypeFor[nomad.TaskArtifact]()},
	Identity:    {"identity", Task, reflect.TypeFor[nomad.WorkloadIdentity]()},
	Secret:      {"secret", Task, reflect.TypeFor[nomad.Secret]()},
	VolumeMount: {"volume_mount", Task, reflect.TypeFor[nomad.VolumeMount]()},
	Device:      {"device", Task, reflect.TypeFor[nomad.RequestedDevice]()},
	Service:     {"service", Task, reflect.TypeFor[nomad.Service]()},
	Check:       {"check", Service, reflect.TypeFor[nomad.ServiceCheck]()},
	Upstream:    {"upstream", Service, reflect.TypeFor[nomad.ConsulUpstream]()},
}

func (k Kind) String() string { return kinds[k].name }

// Within reports whether a block of kind k is, or lies inside, one of kind outer.
func (k Kind) Within(outer Kind) bool {
	for k > outer {
		k = kinds[k].parent
	}
	return k == outer
}

// Scope is one block of a job, together with the blocks around it.
type Scope struct {
	Kind  Kind
	Job   *spec.Job
	Group spec.Group // zero at the job
	Task  spec.Task  // zero outside a task

	coerce  Coercion
	visit   func(*Scope)
	scanned scannedTemplate
	blocks  [Kinds]reflect.Value
	places  [Kinds]place

	resolving  bool // references read as a client will fill them in
	resolution resolution
	probing    bool // every option reads as unknown
}

// Coercion converts the value of one option in a task's config as its driver would.
type Coercion func(driver, option string, value any) cty.Value

// place is where a block lies in its parent. It becomes a path only on demand.
type place struct {
	field string
	index int // negative if the field is no list
}

// Walk visits every block of a job that has its defaults, in a fixed order.
// The scope is valid only during the visit.
func Walk(job *spec.Job, coerce Coercion, visit func(*Scope)) {
	s := &Scope{Job: job, coerce: coerce, visit: visit}
	enter(s, Job, &job.Job, place{})
	for g := range job.Groups() {
		s.Group = g
		s.walkGroup(g)
	}
}

// WalkGroup is [Walk] for one group. A task's config reads as it is written.
func WalkGroup(job *spec.Job, g spec.Group, visit func(*Scope)) {
	s := &Scope{Job: job, Group: g, visit: visit, coerce: func(_, _ string, value any) cty.Value { return Value(value) }}
	s.blocks[Job] = reflect.ValueOf(&job.Job).Elem()
	s.walkGroup(g)
}

func (s *Scope) walkGroup(g spec.Group) {
	s.Task, s.blocks[Task], s.blocks[Proxied] = spec.Task{}, reflect.Value{}, reflect.Value{}
	enter(s, Group, g.TaskGroup, place{})
	s.walkNetworks(g.Networks)
	if len(g.Volumes) > 0 {
		for _, name := range slices.Sorted(maps.Keys(g.Volumes)) {
			enter(s, Volume, g.Volumes[name], place{"Volumes." + name, -1})
		}
	}
	s.walkServices(g.Services)
	for t := range g.AllTasks() {
		s.Task = t
		s.walkTask(t)
	}
}

func (s *Scope) walkNetworks(networks []*nomad.NetworkResource) {
	for i, network := range networks {
		enter(s, Network, network, place{"Networks", i})
		for j := range network.ReservedPorts {
			enter(s, Port, &network.ReservedPorts[j], place{"ReservedPorts", j})
		}
		for j := range network.DynamicPorts {
			enter(s, Port, &network.DynamicPorts[j], place{"DynamicPorts", j})
		}
	}
}

func (s *Scope) walkTask(t spec.Task) {
	proxied := t.Proxied
	if proxied == nil && s.Group.Generates(t) { // as in a job that was read back
		_, name, _ := strings.Cut(t.Kind, ":")
		proxied = s.Group.Services[slices.IndexFunc(s.Group.Services, func(s *nomad.Service) bool { return s.Name == name })]
	}
	s.blocks[Proxied] = reflect.ValueOf(proxied).Elem()
	enter(s, Task, t.Task, place{})
	enter(s, Proxied, proxied, place{})
	enterEach(s, Template, "Templates", t.Templates)
	enterEach(s, Artifact, "Artifacts", t.Artifacts)
	enter(s, Identity, t.Identity, place{"Identity", -1})
	enterEach(s, Identity, "Identities", t.Identities)
	enterEach(s, Secret, "Secrets", t.Secrets)
	enterEach(s, VolumeMount, "VolumeMounts", t.VolumeMounts)
	if t.Resources != nil {
		enterEach(s, Device, "Resources.Devices", t.Resources.Devices)
	}
	s.walkServices(t.Services)
}

func (s *Scope) walkServices(services []*nomad.Service) {
	for i, service := range services {
		enter(s, Service, service, place{"Services", i})
		for j := range service.Checks {
			enter(s, Check, &service.Checks[j], place{"Checks", j})
		}
		if c := service.Connect; c != nil && c.SidecarService != nil && c.SidecarService.Proxy != nil {
			enterEach(s, Upstream, "Connect.SidecarService.Proxy.Upstreams", c.SidecarService.Proxy.Upstreams)
		}
	}
}

func enterEach[T any](s *Scope, kind Kind, field string, blocks []*T) {
	for i, block := range blocks {
		enter(s, kind, block, place{field, i})
	}
}

func enter[T any](s *Scope, kind Kind, block *T, at place) {
	if block != nil {
		s.Kind, s.blocks[kind], s.places[kind] = kind, reflect.ValueOf(block).Elem(), at
		s.resolution.leave(kind)
		s.visit(s)
	}
}

// Owner names the job, group or task that holds the block, as in `task "web"`.
func (s *Scope) Owner() string {
	switch {
	case s.Kind == Job:
		return "the job"
	case s.Task.Task == nil:
		return "group " + strconv.Quote(s.Group.Name)
	}
	return "task " + strconv.Quote(s.Task.Name)
}

// Path returns the place of the block.
func (s *Scope) Path() spec.Path { return s.pathOf(s.Kind) }

func (s *Scope) pathOf(kind Kind) spec.Path {
	switch {
	case kind == Job:
		return ""
	case kind == Group, kind == Task && s.Task.Task == nil:
		return s.Group.Path
	case kind == Task, kind == Proxied:
		return s.Task.Path
	}
	at := s.places[kind]
	path := s.pathOf(kinds[kind].parent).Field(at.field)
	if at.index < 0 {
		return path
	}
	return path.Index(at.index)
}
