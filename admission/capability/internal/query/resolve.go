package query

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// interpolated lists, for each type of block, the fields in or below which a
// client replaces references.
var interpolated = map[reflect.Type][]string{
	reflect.TypeFor[nomad.Job]():             {"TaskGroups"},
	reflect.TypeFor[nomad.TaskGroup]():       {"Tasks", "Services", "Networks"},
	reflect.TypeFor[nomad.NetworkResource](): {"Hostname", "DNS", "ReservedPorts", "DynamicPorts"},
	reflect.TypeFor[nomad.Port]():            {"HostNetwork"}, // the scheduler replaces this one
	reflect.TypeFor[nomad.DNSConfig]():       {"Servers", "Searches", "Options"},
	reflect.TypeFor[nomad.Task]():            {"Config", "Env", "Artifacts", "Templates", "Services", "VolumeMounts"},
	reflect.TypeFor[nomad.TaskArtifact]():    {"GetterSource", "GetterOptions", "GetterHeaders", "RelativeDest"},
	reflect.TypeFor[nomad.Template]():        {"SourcePath", "DestPath"},
	reflect.TypeFor[nomad.VolumeMount]():     {"Volume", "Destination", "PropagationMode"},
	reflect.TypeFor[nomad.Service](): {
		"Name", "PortLabel", "Address", "Tags", "CanaryTags", "Meta", "CanaryMeta", "TaggedAddresses", "Checks", "Connect",
	},
	reflect.TypeFor[nomad.ServiceCheck](): {
		"Name", "Type", "Command", "Args", "Path", "Protocol", "PortLabel", "InitialStatus", "Method", "GRPCService", "Header",
	},
	reflect.TypeFor[nomad.ConsulConnect]():        {"SidecarService", "SidecarTask"},
	reflect.TypeFor[nomad.SidecarTask]():          {"Config", "Env"},
	reflect.TypeFor[nomad.ConsulSidecarService](): {"Tags", "Port", "Proxy"},
	reflect.TypeFor[nomad.ConsulProxy]():          {"LocalServiceAddress", "Upstreams"},
	reflect.TypeFor[nomad.ConsulUpstream]():       {"DestinationName", "Datacenter", "LocalBindAddress"},
}

// The references that Nomad itself puts in the config of a Connect task. No job is
// refused for them, so long as they stand in the option where Nomad has them.
var (
	stockImages = []string{"${meta.connect.sidecar_image}", "${meta.connect.gateway_image}"}
	stockArgs   = []string{"${meta.connect.log_level}", "${meta.connect.proxy_concurrency}", "${NOMAD_SECRETS_DIR}/envoy_bootstrap.json"}
)

// resolution is what a scope keeps of its blocks as a client will see them.
type resolution struct {
	blocks           [Kinds]reflect.Value
	job, group, task *taskenv.Env
}

// leave forgets what belonged to the last block of a kind.
func (r *resolution) leave(kind Kind) {
	switch r.blocks[kind] = (reflect.Value{}); kind {
	case Group:
		r.group, r.task, r.blocks[Task], r.blocks[Proxied] = nil, nil, reflect.Value{}, reflect.Value{}
	case Task:
		r.task, r.blocks[Proxied] = nil, reflect.Value{}
	}
}

// resolved returns a block with its references filled in, or left as gaps.
func (s *Scope) resolved(kind Kind) reflect.Value {
	if r := &s.resolution; !r.blocks[kind].IsValid() && s.blocks[kind].IsValid() {
		r.blocks[kind] = resolver{env: s.envAround(kind)}.value(s.blocks[kind])
	}
	return s.resolution.blocks[kind]
}

func (s *Scope) envAround(kind Kind) *taskenv.Env {
	r := &s.resolution
	if r.job == nil {
		r.job = taskenv.Of(s.Job)
	}
	if kind == Job || kind == Group {
		return r.job
	}
	if r.group == nil {
		r.group = r.job.Group(s.Group.TaskGroup)
	}
	if kind == Task || kind == Proxied || s.Task.Task == nil {
		return r.group
	}
	if r.task == nil {
		r.task = r.group.Task(s.Task.Task)
	}
	return r.task
}

// resolver copies part of a job, and fills in its references on the way.
type resolver struct {
	env      *taskenv.Env
	inConfig bool
	inProxy  bool
	option   string // of the config, once inside one
}

func (r resolver) value(v reflect.Value) reflect.Value {
	if v.IsZero() {
		return v
	}
	result := reflect.New(v.Type()).Elem()
	switch v.Kind() {
	case reflect.String:
		result.SetString(r.text(v.String()))
	case reflect.Pointer:
		result.Set(reflect.New(v.Type().Elem()))
		result.Elem().Set(r.value(v.Elem()))
	case reflect.Interface:
		result.Set(r.value(v.Elem()))
	case reflect.Slice:
		result.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			result.Index(i).Set(r.value(v.Index(i)))
		}
	case reflect.Map:
		result.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		for key, member := range v.Seq2() {
			name := r.value(key)
			if name.String() != key.String() && (v.MapIndex(name).IsValid() || result.MapIndex(name).IsValid()) {
				name.SetString(taskenv.Gap(key.String())) // either of two values may win
			}
			inner := r
			inner.option = cmp.Or(r.option, key.String())
			result.SetMapIndex(name, inner.value(member))
		}
	case reflect.Struct:
		result.Set(v)
		r.fields(result)
	default:
		return v
	}
	return result
}

func (r resolver) fields(block reflect.Value) {
	switch b := block.Addr().Interface().(type) {
	case *nomad.TaskGroup:
		r.env = r.env.Group(b)
	case *nomad.Task:
		r.env, r.inProxy = r.env.Task(b), strings.HasPrefix(b.Kind, "connect-")
	case *nomad.SidecarTask:
		r.env, r.inProxy = r.env.Task(&nomad.Task{Name: b.Name, Env: b.Env, Meta: b.Meta}), true
	}
	for _, name := range interpolated[block.Type()] {
		field := block.FieldByName(name)
		r.inConfig, r.option = name == "Config", ""
		field.Set(r.value(field))
	}
}

func (r resolver) text(text string) string {
	switch {
	case !r.inConfig:
		return r.env.Plain(text)
	case r.inProxy && r.option == "image" && slices.Contains(stockImages, text):
		return taskenv.Gap("")
	case r.inProxy && r.option == "args" && slices.Contains(stockArgs, text):
		return text // as a gap, it would excuse the arguments beside it too
	}
	return r.env.Template(text)
}

// UndecidedError says that a condition's answer depends on a reference that only
// the task's start will fill in.
type UndecidedError struct {
	Field     string
	Reference string // empty for one of Nomad's own, in a Connect task
	ref       *reference
}

func (e *UndecidedError) Error() string {
	return fmt.Sprintf("%s holds %.80s, whose value the job does not decide", e.Field, e.Reference)
}

// Path returns the place of the field.
func (e *UndecidedError) Path(s *Scope) spec.Path { return e.ref.pathIn(s) }

// undecided names the field to blame for an expression's unknown value.
func (e *expression) undecided(s *Scope) error {
	var blamed *UndecidedError
	for _, ref := range e.refs {
		eachText(ref.find(s), func(text string) bool {
			_, gaps := taskenv.Split(text)
			if len(gaps) > 0 && (blamed == nil || blamed.Reference == "") {
				blamed = &UndecidedError{Field: ref.String(), Reference: gaps[0], ref: ref}
			} else if len(gaps) > 0 && blamed.ref == ref {
				blamed.Reference = leastOf(blamed.Reference, gaps[0]) // whatever the order of a map
			}
			return false
		})
	}
	if blamed == nil {
		return fmt.Errorf("%s: the value is not known", e.syntax.Range())
	}
	return blamed
}

func leastOf(a, b string) string {
	if b == "" {
		return a
	}
	return min(a, b)
}
