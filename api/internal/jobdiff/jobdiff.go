// Package jobdiff compares two jobs and gives the result the shape that
// Nomad's CLI and web UI print.
package jobdiff

import (
	"cmp"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// The values of a diff's Type.
const (
	None    = "None"
	Added   = "Added"
	Deleted = "Deleted"
	Edited  = "Edited"
)

// Jobs returns what changes from one job to the next. Either may be nil, for a
// job that is new or gone. Both should have their defaults filled in. A
// server's bookkeeping, such as versions, indexes and status, is no change.
//
// Groups and tasks that do not change are listed with the type None. Updates
// and annotations are left to the caller, who knows what the change would do.
func Jobs(from, to *spec.Job) *nomad.JobDiff {
	changes := compare(ofJob(from), ofJob(to))
	diff := &nomad.JobDiff{Type: changes.Type, Fields: changed(changes.Fields)}
	if job := cmp.Or(to, from); job != nil {
		diff.ID = spec.Value(job.ID)
	}
	diff.Objects, diff.TaskGroups = split(changes.children, groupBlock, groupDiff)
	return diff
}

func groupDiff(c change) *nomad.TaskGroupDiff {
	diff := &nomad.TaskGroupDiff{Type: c.Type, Name: c.key, Fields: changed(c.Fields)}
	diff.Objects, diff.Tasks = split(c.children, taskBlock, taskDiff)
	return diff
}

func taskDiff(c change) *nomad.TaskDiff {
	return &nomad.TaskDiff{Type: c.Type, Name: c.key, Fields: changed(c.Fields), Objects: objects(c.children)}
}

// split takes the blocks of one kind, which have a diff type of their own, out
// from among the plain objects.
func split[T any](changes []change, kind string, convert func(change) T) ([]*nomad.ObjectDiff, []T) {
	var plain []change
	var special []T
	for _, c := range changes {
		if c.Name == kind {
			special = append(special, convert(c))
		} else {
			plain = append(plain, c)
		}
	}
	return objects(plain), special
}

// objects lists the blocks that change. Their unchanged fields stay, since they
// tell the reader which service or template is meant.
func objects(changes []change) []*nomad.ObjectDiff {
	var diffs []*nomad.ObjectDiff
	for _, c := range changes {
		if c.Type != None {
			diffs = append(diffs, &nomad.ObjectDiff{Type: c.Type, Name: c.Name, Fields: c.Fields, Objects: objects(c.children)})
		}
	}
	return diffs
}

func changed(fields []*nomad.FieldDiff) []*nomad.FieldDiff {
	fields = slices.DeleteFunc(fields, func(f *nomad.FieldDiff) bool { return f.Type == None })
	if len(fields) == 0 {
		return nil
	}
	return fields
}
