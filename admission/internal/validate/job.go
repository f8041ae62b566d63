package validate

import (
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

func (c *checker) isType(types ...string) bool { return slices.Contains(types, *c.job.Type) }

func (c *checker) isBatch() bool   { return spec.Finishes(*c.job.Type) }
func (c *checker) isPerNode() bool { return spec.Everywhere(*c.job.Type) }

func (c *checker) checkJob(at place) {
	job := c.job
	c.checkJobNames(at)
	c.oneOf(at.field("Type"), "job type", *job.Type, nomad.JobTypeService, nomad.JobTypeBatch, nomad.JobTypeSystem, nomad.JobTypeSysbatch)
	if p := *job.Priority; p < 1 || p > c.ceilings.Priority {
		c.refuse(at.field("Priority"), "priority-range", "Priority out of range", "priority is %d. Use a number from 1 to %d, the operator's max_priority.", p, c.ceilings.Priority)
	}
	for i, datacenter := range job.Datacenters {
		c.require(at.item("Datacenters", i), "datacenter name", datacenter, `Name a datacenter, or use "*" for all.`)
	}
	if len(job.Payload) > 0 {
		c.refuse(at.field("Payload"), "wrong-job-type", "Payload in a submitted job", "A payload comes with a dispatch of a parameterized job. Remove it here.")
	}
	if n := len(spec.Value(job.UI).Description); n > 1000 {
		c.refuse(at.field("UI").field("Description"), "value-range", "Description too long", "It has %d bytes. Shorten it to 1000.", n)
	}
	c.checkConstraints(at, job.Constraints)
	c.checkPreferences(at, job.Affinities, job.Spreads)
	c.checkPeriodic(at.field("Periodic"), job.Periodic)
	c.checkParameterized(at.field("ParameterizedJob"), job.ParameterizedJob)
	c.checkMultiregion(at.field("Multiregion"), job.Multiregion)
	c.checkGroups(at)
}

func (c *checker) checkJobNames(at place) {
	id, name := *c.job.ID, *c.job.Name
	c.require(at.field("ID"), "job ID", id, "Give the job a label or an id.")
	if strings.ContainsAny(id, " \x00") {
		c.refuse(at.field("ID"), "invalid-name", "Invalid job ID", "%q holds a space or a null character. Use a dash instead; the job's name may hold spaces.", id)
	}
	if name != id {
		c.require(at.field("Name"), "job name", name, "Set name, or remove it to use the job's ID.")
		c.checkNoNull(at.field("Name"), "job name", name)
	}
	if *c.job.Region == "" {
		c.refuse(at.field("Region"), "missing-region", "Missing region", "Name a region, or remove the setting to use the server's own.")
	}
}

func (c *checker) checkNoNull(at place, what, name string) {
	if strings.Contains(name, "\x00") {
		c.refuse(at, "invalid-name", "Invalid "+what, "%q holds a null character. Remove it.", name)
	}
}

func (c *checker) checkGroups(at place) {
	groups := c.job.TaskGroups
	if len(groups) == 0 {
		c.refuse(at.field("TaskGroups"), "empty-block", "Job has no groups", "Add a group with at least one task.")
	}
	names, total, most := set[string]{}, 0, c.ceilings.Count
	for i, g := range groups {
		at := at.item("TaskGroups", i)
		if names.repeats(*g.Name) {
			c.refuse(at.field("Name"), "duplicate-name", "Duplicate group", "An earlier group is also named %q. Rename one.", *g.Name)
		}
		if total <= most {
			if total += min(max(*g.Count, 0), most+1); total > most {
				c.refuse(at.field("Count"), "too-many-allocations", "Too many allocations", "The counts of a job's groups may add up to %d, the operator's max_count. Lower them or split the job.", most)
			}
		}
		c.checkGroup(at, g)
	}
	c.checkAutoPromotion(at)
}

func (c *checker) checkParameterized(at place, p *nomad.ParameterizedJobConfig) {
	if p == nil {
		return
	}
	if !c.isBatch() {
		c.refuse(at, "wrong-job-type", "Wrong job type for parameterized", `A %s job cannot be dispatched. Set type to "batch" or "sysbatch".`, *c.job.Type)
	}
	c.oneOf(at.field("Payload"), "payload requirement", p.Payload, "optional", "required", "forbidden")
	required := set[string]{}
	for _, key := range p.MetaRequired {
		required.add(key)
	}
	for i, key := range p.MetaOptional {
		if required.has(key) {
			c.refuse(at.item("MetaOptional", i), "conflicting-settings", "Meta key both required and optional", "Remove %q from meta_required or from meta_optional.", key)
		}
	}
}

func (c *checker) checkMultiregion(at place, m *nomad.Multiregion) {
	if !c.job.IsMultiregion() {
		return
	}
	c.enterprise(at, "a multiregion block")
	c.optionalOneOf(at.field("Strategy").field("OnFailure"), "failure strategy", *m.Strategy.OnFailure, "fail_all", "fail_local")
	names := set[string]{}
	for i, region := range m.Regions {
		if names.repeats(region.Name) {
			c.refuse(at.item("Regions", i), "duplicate-name", "Duplicate region", "Region %q is listed twice. Remove one.", region.Name)
		}
	}
}
