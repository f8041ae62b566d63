package validate

func (c *checker) checkJob(at place) {
	if *c.job.ID == "" {
		c.refuse(at.field("ID"), "Missing job ID", "Give the job a name.")
	}
	if len(c.job.TaskGroups) == 0 {
		c.refuse(at.field("TaskGroups"), "Job has no groups", "Add a group with at least one task.")
	}
	for i, g := range c.job.TaskGroups {
		if len(g.Tasks) == 0 {
			c.refuse(at.item("TaskGroups", i), "Group has no tasks", "Add a task to group %q, or remove the group.", *g.Name)
		}
	}
}
