package feasible

import (
	"fmt"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// lack is something that a Nomad client does and a Tacit agent does not.
type lack[T any] struct {
	name string
	what string // completes "task "t" ..."
	used func(T) bool
}

var groupLacks = []lack[spec.Group]{
	{"service", "registers a service", func(g spec.Group) bool { return len(g.Services) > 0 }},
	{"volume", "claims a volume", func(g spec.Group) bool { return len(g.Volumes) > 0 }},
	{"consul", "uses Consul", func(g spec.Group) bool { return usesConsul(g.Consul) }},
	{"network", "needs more of the network than ports of the host", func(g spec.Group) bool {
		return slices.ContainsFunc(g.Networks, needsNetworkSetup)
	}},
	{"sticky-disk", "carries its disk over to the next allocation", func(g spec.Group) bool {
		disk := spec.Value(g.EphemeralDisk)
		return spec.Value(disk.Sticky) || spec.Value(disk.Migrate)
	}},
	{"max-run-duration", "sets max_run_duration", func(g spec.Group) bool { return spec.Value(g.MaxRunDuration) > 0 }},
	{"stop-on-disconnect", "stops when its node is cut off", func(g spec.Group) bool {
		return spec.Value(spec.Value(g.Disconnect).StopOnClientAfter) > 0 ||
			spec.Value(g.StopAfterClientDisconnect) > 0 //nolint:staticcheck // older jobs still set it
	}},
}

var taskLacks = []lack[spec.Task]{
	{"template", "renders a template", func(t spec.Task) bool { return len(t.Templates) > 0 }},
	{"artifact", "downloads an artifact", func(t spec.Task) bool { return len(t.Artifacts) > 0 }},
	{"vault", "uses Vault", func(t spec.Task) bool { return t.Vault != nil }},
	{"consul", "uses Consul", func(t spec.Task) bool { return usesConsul(t.Consul) }},
	{"service", "registers a service", func(t spec.Task) bool { return len(t.Services) > 0 }},
	{"volume", "mounts a volume", func(t spec.Task) bool { return len(t.VolumeMounts) > 0 }},
	{"csi", "is a CSI plugin", func(t spec.Task) bool { return t.CSIPluginConfig != nil }},
	{"secret", "fetches a secret", func(t spec.Task) bool { return len(t.Secrets) > 0 }},
	{"identity", "is given a workload identity", func(t spec.Task) bool {
		return len(t.Identities) > 0 || t.Identity != nil && (t.Identity.Env || t.Identity.File)
	}},
	{"action", "offers an action", func(t spec.Task) bool { return len(t.Actions) > 0 }},
	{"schedule", "runs to a schedule", func(t spec.Task) bool { return t.Schedule != nil }},
	{"user", "runs as another user", func(t spec.Task) bool { return t.User != "" }},
	{"dispatch-payload", "reads a dispatch payload", func(t spec.Task) bool { return t.DispatchPayload != nil }},
	{"cores", "reserves cores", func(t spec.Task) bool { return spec.Value(spec.Value(t.Resources).Cores) > 0 }},
	{"device", "reserves a device", func(t spec.Task) bool { return len(spec.Value(t.Resources).Devices) > 0 }},
	{"network", "has a network block of its own", func(t spec.Task) bool { return len(spec.Value(t.Resources).Networks) > 0 }},
}

func usesConsul(c *nomad.Consul) bool {
	return c != nil && (c.Namespace != "" || c.Partition != "" || !isDefault(c.Cluster))
}

func needsNetworkSetup(n *nomad.NetworkResource) bool {
	if n == nil {
		return false
	}
	onNamedNetwork := func(p nomad.Port) bool { return !isDefault(p.HostNetwork) }
	return n.Mode != "" && n.Mode != "host" || n.DNS != nil || n.Hostname != "" || n.CNI != nil ||
		slices.ContainsFunc(n.ReservedPorts, onNamedNetwork) || slices.ContainsFunc(n.DynamicPorts, onNamedNetwork)
}

func isDefault(name string) bool { return name == "" || name == "default" }

// agentChecks returns the standing checks that keep a group off Tacit's own
// agents when it needs something that they lack. Other nodes pass them all.
func agentChecks(job *spec.Job, g spec.Group) []spec.Constraint {
	var checks []spec.Constraint
	add := func(name, task, reason string) {
		name = "agent-lacks-" + name
		if !slices.ContainsFunc(checks, func(c spec.Constraint) bool { return c.Name == name }) {
			checks = append(checks, spec.Constraint{
				Name: name, Group: g.Name, Task: task,
				LTarget: "${attr." + spec.AttrAgent + "}", Operand: "is_not_set",
				Reason: reason + ", which a Tacit agent does not support",
			})
		}
	}
	for _, l := range groupLacks {
		if l.used(g) {
			add(l.name, "", fmt.Sprintf("group %q %s", g.Name, l.what))
		}
	}
	for t := range g.WrittenTasks() {
		for _, l := range taskLacks {
			if l.used(t) {
				add(l.name, t.Name, fmt.Sprintf("task %q %s", t.Name, l.what))
			}
		}
	}
	if kind := spec.Value(job.Type); kind == nomad.JobTypeSystem || kind == nomad.JobTypeSysbatch {
		checks = append(checks, spec.Constraint{
			Name: "pool-runner", Group: g.Name,
			LTarget: "${meta." + spec.MetaPool + "}", Operand: "is_not_set",
			Reason: "a " + kind + " job would fill the one slot of every runner in a pool",
		})
	}
	return checks
}
