package validate

import (
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// group is a task group with the names that its blocks may refer to.
type group struct {
	*nomad.TaskGroup

	proxies  []proxy
	sidecars set[string] // the services that have one
	tasks    set[string] // written or generated
	ports    ports       // of the group's networks, declared or generated
}

func (c *checker) checkGroup(at place, tg *nomad.TaskGroup) {
	g := group{TaskGroup: tg, proxies: proxiesOf(tg), sidecars: set[string]{}, tasks: set[string]{}, ports: ports{}}
	for _, s := range g.Services {
		if hasSidecar(s) {
			g.sidecars.add(s.Name)
		}
	}
	c.require(at.field("Name"), "group name", *g.Name, "Give the group a label.")
	c.checkNoNull(at.field("Name"), "group name", *g.Name)
	atLeast(c, at.field("Count"), "count", *g.Count, 0)
	if c.isType(nomad.JobTypeSystem) && *g.Count > 1 {
		c.refuse(at.field("Count"), "wrong-job-type", "Count in a system job", "A system job runs once on each node, but count is %d. Remove it.", *g.Count)
	}
	atLeast(c, at.field("ShutdownDelay"), "shutdown_delay", spec.Value(g.ShutdownDelay), 0)
	atLeast(c, at.field("EphemeralDisk").field("SizeMB"), "The ephemeral disk's size", *g.EphemeralDisk.SizeMB, 10)
	c.checkConstraints(at, g.Constraints)
	c.checkPreferences(at, g.Affinities, g.Spreads)
	c.checkRestart(at.field("RestartPolicy"), g.RestartPolicy)
	c.checkReschedule(at.field("ReschedulePolicy"), g.ReschedulePolicy)
	c.checkUpdate(at.field("Update"), tg)
	c.checkMigrate(at.field("Migrate"), g.Migrate)
	c.checkDisconnect(at.field("Disconnect"), g.Disconnect)
	c.checkGroupScaling(at, tg)
	c.checkConsulCluster(at.field("Consul").field("Cluster"), spec.Value(g.Consul).Cluster)
	c.checkVolumes(at.field("Volumes"), tg)
	c.checkNetworks(at, g)
	c.checkTasks(at, g)
	c.checkServices(at, g)
	c.checkConnectGroup(at, g)
}

func (c *checker) checkTasks(at place, g group) {
	if len(g.Tasks)+len(g.proxies) == 0 {
		c.refuse(at, "empty-block", "Group has no tasks", "Add a task to group %q, or remove the group.", *g.Name)
	}
	var leader *nomad.Task
	for i, t := range g.Tasks {
		at := at.item("Tasks", i)
		if g.tasks.repeats(t.Name) {
			c.refuse(at.field("Name"), "duplicate-name", "Duplicate task", "An earlier task of the group is also named %q. Rename one.", t.Name)
		}
		if t.Leader && leader != nil {
			c.refuse(at.field("Leader"), "conflicting-settings", "Second leader task", "Task %q already leads the group. Remove leader from one of them.", leader.Name)
		} else if t.Leader {
			leader = t
		}
		c.checkTask(at, g, t)
	}
	for _, p := range g.proxies {
		at := at.item("Services", p.service).field("Connect").field("SidecarTask")
		c.checkProxyTask(at, g, p)
	}
}

func (c *checker) checkGroupScaling(owner place, g *nomad.TaskGroup) {
	policy, at := g.Scaling, owner.field("Scaling")
	if policy == nil {
		return
	}
	c.oneOf(at.field("Type"), "scaling type", policy.Type, nomad.ScalingPolicyTypeHorizontal)
	atLeast(c, at.field("Min"), "min", *policy.Min, 0)
	switch count := int64(*g.Count); {
	case policy.Max == nil:
		c.refuse(at.field("Max"), "missing-value", "Missing scaling maximum", "Set max to the highest count that the group may reach.")
	case *policy.Max < *policy.Min:
		c.refuse(at.field("Max"), "scaling-range", "Scaling maximum below minimum", "max is %d and min, which defaults to count, is %d. Raise max or lower min.", *policy.Max, *policy.Min)
	case count < *policy.Min || count > *policy.Max:
		c.refuse(owner.field("Count"), "scaling-range", "Count outside the scaling range", "count is %d. Use a number from %d to %d, or widen the range.", count, *policy.Min, *policy.Max)
	}
}
