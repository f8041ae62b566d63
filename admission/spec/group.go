package spec

import (
	"iter"
	"slices"

	nomad "github.com/hashicorp/nomad/api"
)

// Group is a task group with its place in the job.
type Group struct {
	*nomad.TaskGroup

	Name string
	Path Path
}

// Task is a task with its place in the job.
type Task struct {
	*nomad.Task

	// Path leads to the task or, for a generated one, to the sidecar_task block
	// that shapes it, written or not.
	Path Path

	// Proxied is the Connect service for which a Nomad server would generate
	// this task. It is nil for a task that the author wrote.
	Proxied *nomad.Service
}

// Groups yields the job's groups in order.
func (j *Job) Groups() iter.Seq[Group] {
	return func(yield func(Group) bool) {
		for i, tg := range j.TaskGroups {
			if tg != nil && !yield(Group{TaskGroup: tg, Name: Value(tg.Name), Path: groupPath(i)}) {
				return
			}
		}
	}
}

// Group finds a group by name.
func (j *Job) Group(name string) (Group, bool) {
	for i, tg := range j.TaskGroups {
		if tg != nil && Value(tg.Name) == name {
			return Group{TaskGroup: tg, Name: name, Path: groupPath(i)}, true
		}
	}
	return Group{}, false
}

// firstGroupPaths spare each of admission's many walks of a job from making them.
var firstGroupPaths = [...]Path{"TaskGroups[0]", "TaskGroups[1]", "TaskGroups[2]", "TaskGroups[3]"}

func groupPath(i int) Path {
	if i < len(firstGroupPaths) {
		return firstGroupPaths[i]
	}
	return Path("").Item("TaskGroups", i)
}

// WrittenTasks yields the tasks that the author wrote, in order.
func (g Group) WrittenTasks() iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for i, t := range g.Tasks {
			if t != nil && !yield(Task{Task: t, Path: g.Path.Item("Tasks", i)}) {
				return
			}
		}
	}
}

// AllTasks yields every task that would run: the written ones, then the
// Connect proxies that a Nomad server generates.
func (g Group) AllTasks() iter.Seq[Task] {
	return func(yield func(Task) bool) {
		for t := range g.WrittenTasks() {
			if !yield(t) {
				return
			}
		}
		g.proxyTasks(yield)
	}
}

// Generates reports whether a task is a Connect proxy that Nomad makes for one of
// the group's services. A job that was read back lists those among its own.
func (g Group) Generates(t Task) bool {
	return t.Task != nil && t.Kind != "" && slices.ContainsFunc(g.Services, func(s *nomad.Service) bool {
		kind, _ := proxyKind(s)
		return kind != "" && t.Kind == kind+":"+s.Name
	})
}

// Value returns what p points to, or the zero value. Nomad's optional fields
// are pointers.
func Value[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}
