package spec

import (
	"cmp"
	"maps"
	"slices"

	nomad "github.com/hashicorp/nomad/api"
)

// proxyTasks yields the task that a Nomad server generates for each of the
// group's Connect services, unless the group already has it.
func (g Group) proxyTasks(yield func(Task) bool) {
	if !slices.ContainsFunc(g.Services, func(s *nomad.Service) bool { return s != nil && s.Connect != nil }) {
		return
	}
	driver, written := g.proxyDriver(), make(map[string]bool)
	for t := range g.WrittenTasks() {
		written[t.Kind] = true
	}
	for i, service := range g.Services {
		kind, image := proxyKind(service)
		if kind == "" || written[kind+":"+service.Name] {
			continue
		}
		task := &nomad.Task{
			Name:      kind + "-" + service.Name,
			Kind:      kind + ":" + service.Name,
			Driver:    driver,
			Config:    map[string]any{"image": image},
			Resources: &nomad.Resources{CPU: new(250), MemoryMB: new(128)},
		}
		if sidecar := service.Connect.SidecarTask; sidecar != nil {
			applySidecar(task, sidecar)
		}
		path := g.Path.Item("Services", i).Field("Connect").Field("SidecarTask")
		if !yield(Task{Task: task, Path: path, Proxied: service}) {
			return
		}
	}
}

func proxyKind(service *nomad.Service) (kind, image string) {
	if service == nil || service.Connect == nil {
		return "", ""
	}
	const gatewayImage = "${meta.connect.gateway_image}"
	switch gateway := Value(service.Connect.Gateway); {
	case service.Connect.SidecarService != nil:
		return "connect-proxy", "${meta.connect.sidecar_image}"
	case gateway.Ingress != nil:
		return "connect-ingress", gatewayImage
	case gateway.Terminating != nil:
		return "connect-terminating", gatewayImage
	case gateway.Mesh != nil:
		return "connect-mesh", gatewayImage
	}
	return "", ""
}

// proxyDriver is docker, unless the group uses podman and not docker.
func (g Group) proxyDriver() string {
	driver := "docker"
	for _, t := range g.Tasks {
		switch {
		case t == nil:
		case t.Driver == "docker":
			return t.Driver
		case t.Driver == "podman":
			driver = t.Driver
		}
	}
	return driver
}

func applySidecar(task *nomad.Task, sidecar *nomad.SidecarTask) {
	if sidecar.Driver != "" && sidecar.Driver != task.Driver {
		task.Driver = sidecar.Driver
		clear(task.Config) // the default config suits only the default driver
	}
	maps.Copy(task.Config, sidecar.Config)
	if sidecar.Resources != nil {
		resources := *sidecar.Resources
		if Value(resources.CPU) == 0 && Value(resources.Cores) == 0 {
			resources.CPU = task.Resources.CPU
		}
		if Value(resources.MemoryMB) == 0 {
			resources.MemoryMB = task.Resources.MemoryMB
		}
		task.Resources = &resources
	}
	task.Name = cmp.Or(sidecar.Name, task.Name)
	task.User = sidecar.User
	task.Env = sidecar.Env
	task.Meta = sidecar.Meta
	task.KillTimeout = sidecar.KillTimeout
	task.KillSignal = sidecar.KillSignal
	task.LogConfig = sidecar.LogConfig
	task.ShutdownDelay = Value(sidecar.ShutdownDelay)
	task.VolumeMounts = sidecar.VolumeMounts
	task.Identities = sidecar.Identities
}
