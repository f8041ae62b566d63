package spec

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"
)

func (j *Job) groupServiceDefaults(g *nomad.TaskGroup, jobMeta func() map[string]string) {
	for _, s := range g.Services {
		s.Name = j.expandServiceName(s.Name, *g.Name, "group")
	}
	j.expandProxiedNames(g, jobMeta)
	bindNativeServices(g)
	for _, s := range g.Services {
		serviceDefaults(s)
	}
}

// serviceDefaults completes a service whose name and task are settled.
func serviceDefaults(s *nomad.Service) {
	s.CheckRestart = nil // its checks have inherited it
	for i := range s.Checks {
		check := &s.Checks[i]
		check.Advertise = ""
		check.TaskName = cmp.Or(check.TaskName, s.TaskName)
		if check.Name == "" {
			check.Name = fmt.Sprintf("service: %q check", s.Name)
		}
	}
	if s.Identity != nil && s.Provider == nomad.ServiceProviderConsul {
		s.Identity.ServiceName = s.Name
		s.Identity.Name = "consul-service_" + s.Name + "-" + s.PortLabel
		if s.TaskName != "" {
			s.Identity.Name = "consul-service_" + s.TaskName + "-" + s.Name + "-" + s.PortLabel
		}
	}
	if s.Connect != nil {
		connectDefaults(s.Connect)
	}
}

// expandServiceName fills in the references that a server knows. The others
// are left for the client.
func (j *Job) expandServiceName(name, group, task string) string {
	if !strings.Contains(name, "${") {
		return name
	}
	expanded := strings.NewReplacer("${JOB}", *j.Name, "${TASKGROUP}", group, "${TASK}", task, "${BASE}", *j.Name+"-"+group+"-"+task).Replace(name)
	if serverReference.MatchString(expanded) {
		return name // a name that refers to a name would change at each submission
	}
	return expanded
}

var (
	serverReference = regexp.MustCompile(`\$\{(JOB|TASKGROUP|TASK|BASE)\}`)
	variable        = regexp.MustCompile(`\$\{NOMAD_[a-zA-Z0-9_.]+\}`)
	notVariable     = regexp.MustCompile(`[^a-zA-Z0-9_.]`)
)

// expandProxiedNames fills in the variables that are known before placement,
// in the names of the services for which a server names a proxy.
func (j *Job) expandProxiedNames(g *nomad.TaskGroup, jobMeta func() map[string]string) {
	var known map[string]string
	for _, s := range g.Services {
		if s.Connect == nil || s.Connect.Native || !strings.Contains(s.Name, "${NOMAD_") {
			continue
		}
		if known == nil {
			known = metaVariables(g.Meta)
			maps.Copy(known, map[string]string{
				"${NOMAD_JOB_ID}": *j.ID, "${NOMAD_JOB_NAME}": *j.Name, "${NOMAD_GROUP_NAME}": *g.Name,
				"${NOMAD_REGION}": *j.Region, "${NOMAD_ALLOC_INDEX}": "0",
			})
		}
		s.Name = variable.ReplaceAllStringFunc(s.Name, func(ref string) string {
			value, ok := known[ref]
			if !ok {
				value, ok = jobMeta()[ref]
			}
			if !ok {
				return ref
			}
			return value[:min(len(value), 64)] // enough to be too long for a name
		})
	}
}

// metaVariables returns meta by the references that stand for it in a task.
func metaVariables(meta map[string]string) map[string]string {
	variables := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		name := notVariable.ReplaceAllLiteralString(key, "_")
		variables["${NOMAD_META_"+name+"}"] = meta[key]
		variables["${NOMAD_META_"+strings.ToUpper(name)+"}"] = meta[key]
	}
	return variables
}

func connectDefaults(connect *nomad.ConsulConnect) {
	if t := connect.SidecarTask; t != nil {
		t.LogConfig.Enabled = nil
		t.VolumeMounts = namedMounts(t.VolumeMounts)
		resourceDefaults(t.Resources)
	}
	proxy := Value(connect.SidecarService).Proxy
	if proxy == nil {
		return
	}
	for _, upstream := range proxy.Upstreams {
		setIfNil(&upstream.MeshGateway)
	}
	// Older clients send these two under other names.
	proxy.Expose, proxy.ExposeConfig = cmp.Or(proxy.Expose, proxy.ExposeConfig), nil
	if expose := proxy.Expose; expose != nil {
		if len(expose.Paths) == 0 && len(expose.Path) > 0 {
			expose.Paths = expose.Path
		}
		expose.Path = nil
	}
}

// bindNativeServices marks the task behind each Connect native service of a
// group that has a network. The task need not be named while it is the only
// one, counting the proxies of the services so far.
func bindNativeServices(g *nomad.TaskGroup) {
	if len(g.Networks) == 0 {
		return
	}
	kinds, alone := map[string]string{}, len(g.Tasks) == 1
	for _, s := range g.Services {
		switch {
		case s.Connect == nil:
		case !s.Connect.Native || s.Connect.SidecarService != nil:
			alone = false
		case s.TaskName == "" && alone:
			s.TaskName = g.Tasks[0].Name
			fallthrough
		default:
			kinds[s.TaskName] = "connect-native:" + s.Name
		}
	}
	for _, t := range g.Tasks {
		t.Kind = cmp.Or(kinds[t.Name], t.Kind)
	}
}
