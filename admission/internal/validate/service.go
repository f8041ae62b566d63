package validate

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// The address modes of services and checks.
const (
	addressAuto   = "auto"
	addressHost   = "host"
	addressDriver = "driver"
	addressAlloc  = "alloc"
	addressIPv6   = "alloc_ipv6"
)

// serviceKey is what tells two services of a group apart.
type serviceKey struct{ task, name, port string }

// registry is what the services of one group must agree on.
type registry struct {
	provider string
	services set[serviceKey]
}

// checkServices checks the services of the group and of its tasks.
func (c *checker) checkServices(at place, g group) {
	r := registry{services: set[serviceKey]{}}
	for i, s := range g.Services {
		at := at.item("Services", i)
		c.checkService(at, s, &r)
		c.checkGroupService(at, g, s)
	}
	for i, t := range g.Tasks {
		ports := taskPorts(t)
		for k, s := range t.Services {
			at := at.item("Tasks", i).item("Services", k)
			c.checkService(at, s, &r)
			c.checkTaskService(at, g, t.Name, ports, s)
		}
	}
}

func (c *checker) checkService(at place, s *nomad.Service, r *registry) {
	if !isServiceName(s.Name) {
		c.refuse(at.field("Name"), "invalid-service-name", "Invalid service name",
			"%q is not a DNS label. Set name to at most 63 letters, digits and dashes, with no dash at either end.", s.Name)
	}
	if r.services.repeats(serviceKey{s.TaskName, s.Name, s.PortLabel}) {
		c.refuse(at, "duplicate-name", "Duplicate service", "Service %q is already registered with the same port and task. Rename or remove one.", s.Name)
	}
	c.oneOf(at.field("Provider"), "service provider", s.Provider, nomad.ServiceProviderConsul, "nomad")
	if r.provider == "" {
		r.provider = s.Provider
	} else if s.Provider != r.provider {
		c.refuse(at.field("Provider"), "conflicting-settings", "Mixed service providers", "Service %q uses %q, but an earlier one in the group uses %q. Give them all the same provider.", s.Name, s.Provider, r.provider)
	}
	c.oneOf(at.field("AddressMode"), "address mode", s.AddressMode, addressAuto, addressHost, addressDriver, addressAlloc, addressIPv6)
	if s.Address != "" && s.AddressMode != addressAuto {
		c.refuse(at.field("AddressMode"), "conflicting-settings", "Both address and address_mode", "A fixed address leaves nothing for mode %q to choose. Remove one.", s.AddressMode)
	}
	c.checkOnUpdate(at.field("OnUpdate"), s.OnUpdate)
	if s.Provider == nomad.ServiceProviderConsul {
		c.checkConsulCluster(at.field("Cluster"), s.Cluster)
		c.optionalOneOf(at.field("Kind"), "service kind", s.Kind, "api-gateway", "ingress-gateway", "mesh-gateway", "terminating-gateway")
	} else if s.Connect != nil {
		c.refuse(at.field("Connect"), "needs-consul", "Connect without Consul", `Set provider = "consul", or remove the connect block.`)
	}
	if s.Identity != nil {
		c.checkServiceIdentity(at.field("Identity"), s)
	}
	for i := range s.Checks {
		c.checkCheck(at.item("Checks", i), s, &s.Checks[i])
	}
}

var reference = regexp.MustCompile(`\$\{[a-zA-Z0-9_.-]+\}`)

// isServiceName reports whether name is a DNS label. A reference that a client
// will fill in counts as a short word.
func isServiceName(name string) bool {
	if strings.Contains(name, "${") {
		name = reference.ReplaceAllLiteralString(name, "unknown")
	}
	return isWord(name, 63, "-") && strings.Trim(name, "-") == name
}

func (c *checker) checkOnUpdate(at place, value string) {
	c.oneOf(at, "on_update value", value, nomad.OnUpdateRequireHealthy, nomad.OnUpdateIgnoreWarn, nomad.OnUpdateIgnore)
}

func (c *checker) checkConsulCluster(at place, cluster string) {
	if cluster != "" && cluster != "default" {
		c.enterprise(at, `a Consul cluster other than "default"`)
	}
}

func (c *checker) checkTaskConsul(at place, task, group nomad.Consul) {
	c.checkConsulCluster(at.field("Cluster"), task.Cluster)
	if task.Partition != "" && group.Partition != "" && task.Partition != group.Partition {
		c.refuse(at.field("Partition"), "conflicting-settings", "Conflicting Consul partitions", "The task names %q and its group %q, but a node is in only one. Remove either.", task.Partition, group.Partition)
	}
}

func (c *checker) checkServiceIdentity(at place, s *nomad.Service) {
	if s.Identity.Name == "" {
		c.refuse(at, "invalid-identity", "Unnamed service identity", "Only a Consul service's identity is named for it. Remove the block, or set its name.")
	}
	if len(s.Identity.Audience) == 0 {
		c.refuse(at.field("Audience"), "missing-value", "Missing audience", `A service's identity needs one, such as aud = ["consul.io"].`)
		return
	}
	c.adviseOnIdentity(at, s.Identity)
}

func (c *checker) checkGroupService(at place, g group, s *nomad.Service) {
	c.checkNotDriverMode(at, s.AddressMode)
	for i := range s.Checks {
		check, at := &s.Checks[i], at.item("Checks", i)
		// Nomad looks only at checks that name a task. A native service's may have been given theirs.
		if check.TaskName != "" && !spec.Value(s.Connect).Native {
			c.checkNotDriverMode(at, check.AddressMode)
		}
		switch {
		case check.TaskName == "" && check.Type == "script":
			c.refuse(at, "invalid-check", "Script check without a task", "Set task, in the check or its service, to the task in which the script runs.")
		case check.TaskName != "" && !g.tasks.has(check.TaskName):
			c.refuse(at.field("TaskName"), "unknown-task", "Unknown task", "Group %q has no task %q. Name one of its tasks.", *g.Name, check.TaskName)
		}
		if needsPort(check) && check.PortLabel == "" && s.PortLabel == "" && !hasGeneratedPort(s, check) {
			c.refuseNoPort(at, check)
		}
	}
}

func (c *checker) checkNotDriverMode(block place, mode string) {
	if mode == addressDriver {
		c.refuse(block.field("AddressMode"), "address-mode", "Address mode needs a task", `A group has no driver. Use "alloc" or "host", or move the service into a task.`)
	}
}

func (c *checker) refuseNoPort(at place, check *nomad.ServiceCheck) {
	c.refuse(at, "invalid-check", "Check without a port", "A %s check needs one. Set port in the check or in its service.", check.Type)
}

func (c *checker) checkTaskService(at place, g group, task string, own ports, s *nomad.Service) {
	if s.Connect != nil {
		c.refuse(at.field("Connect"), "invalid-connect", "Connect in a task's service", "Move service %q to the group.", s.Name)
	}
	if s.TaskName != task {
		c.refuse(at.field("TaskName"), "unknown-task", "Service of another task", "The service lies in task %q but names %q. Remove its task setting.", task, s.TaskName)
	}
	c.checkNotAllocMode(at, s.AddressMode)
	c.checkTaskPort(at, g, own, s.PortLabel, s.AddressMode)
	names := set[string]{}
	for i := range s.Checks {
		check, at := &s.Checks[i], at.item("Checks", i)
		if names.repeats(check.Name) {
			c.refuse(at, "duplicate-name", "Duplicate check", "Service %q already has a check named %q. Give each check its own name.", s.Name, check.Name)
		}
		if check.Expose {
			c.refuse(at.field("Expose"), "invalid-connect", "Exposed check in a task's service", "Only a group's service has a Connect proxy. Move the service to the group, or remove expose.")
		}
		c.checkNotAllocMode(at, check.AddressMode)
		switch {
		case !needsPort(check):
		case check.PortLabel != "":
			c.checkTaskPort(at, g, own, check.PortLabel, check.AddressMode)
		case s.PortLabel == "":
			c.refuseNoPort(at, check)
		}
		if needsPort(check) {
			c.checkNumericPort(at, s, check)
		}
	}
}

func (c *checker) checkNotAllocMode(block place, mode string) {
	if mode == addressAlloc || mode == addressIPv6 {
		c.refuse(block.field("AddressMode"), "address-mode", "Address mode needs a group", `Use "driver" or "host" in a task's service, or move the service to the group.`)
	}
}

// checkTaskPort refuses a label that neither the group nor the task declares.
// With the driver's address, a plain number needs no declaration.
func (c *checker) checkTaskPort(block place, g group, own ports, label, mode string) {
	if label == "" || g.ports.has(label) || own.has(label) {
		return
	}
	if _, err := strconv.Atoi(label); err != nil {
		c.refuse(block.field("PortLabel"), "unknown-port", "Unknown port", "Group %q has no port %q. Declare it in the group's network block.", *g.Name, label)
	} else if mode != addressDriver {
		c.refuse(block.field("PortLabel"), "address-mode", "Port number needs the driver's address", `Use the label of a declared port instead of %s, or set address_mode = "driver".`, label)
	}
}

func (c *checker) checkNumericPort(at place, s *nomad.Service, check *nomad.ServiceCheck) {
	label := cmp.Or(check.PortLabel, s.PortLabel)
	if label == "" || label[0] > '9' {
		return
	}
	switch port, err := strconv.Atoi(label); {
	case err != nil:
	case check.AddressMode != addressDriver:
		c.refuse(at, "address-mode", "Port number needs the driver's address", `The check uses port %s. Use the label of a declared port, or set address_mode = "driver" in the check too.`, label)
	case port <= 0:
		c.refuse(at.field("PortLabel"), "value-range", "Port out of range", "The check uses port %d. Use a number from 1 to 65535.", port)
	}
}
