package gateway

import (
	"encoding/json"
	"slices"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/jobdiff"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// diff makes Nomad's diff of two stored jobs the diff of what their authors
// wrote, and reports whether any change is left. Nomad's constraints cannot be
// filtered, as it lists them in no order and merges equal ones, so they are
// worked out afresh. All the rest stays Nomad's.
//
// A nil from is a job that the caller may plan but not read.
func (out *reply) diff(diff rawjson.Value, from *view, to *view) bool {
	d := differ{Document: rawjson.Parse(withoutChanges(diff.Raw, from, to)), to: byScope(to.authored)}
	if from != nil {
		d.from = byScope(from.authored)
	}
	changed := d.edit(d.Root, scope{})
	out.Replace(diff, d.String())
	return changed
}

// scope is a job, a group or a task.
type scope struct{ group, task string }

func byScope(constraints []spec.Constraint) map[scope][]spec.Constraint {
	scoped := make(map[scope][]spec.Constraint)
	for _, c := range constraints {
		at := scope{c.Group, c.Task}
		scoped[at] = append(scoped[at], c)
	}
	return scoped
}

type differ struct {
	*rawjson.Document

	from, to map[scope][]spec.Constraint
}

func (d differ) edit(diff rawjson.Value, at scope) (changed bool) {
	for _, group := range rawjson.Elements(diff.Get("TaskGroups")) {
		changed = d.edit(group, scope{group: group.Get("Name").Str}) || changed
	}
	for _, task := range rawjson.Elements(diff.Get("Tasks")) {
		changed = d.edit(task, scope{at.group, task.Get("Name").Str}) || changed
	}
	changed = changed || slices.ContainsFunc(diff.Get("Fields").Array(), isChange)

	var objects []string
	var constraints []rawjson.Value
	for _, object := range rawjson.Elements(diff.Get("Objects")) {
		if object.Get("Name").Str == "Constraint" {
			constraints = append(constraints, object)
		} else {
			objects, changed = append(objects, object.Raw), changed || isChange(object)
		}
	}
	from := d.from[at]
	if d.from == nil {
		from = undo(d.to[at], constraints)
	}
	for _, object := range jobdiff.Constraints(from, d.to[at]) {
		objects, changed = append(objects, rawjson.Text(object)), true
	}
	d.Set(diff, "Objects", rawjson.Array(objects))
	return d.settle(diff, changed)
}

// settle makes a diff's type agree with what is left in it.
func (d differ) settle(diff rawjson.Value, changed bool) bool {
	switch kind := diff.Get("Type"); {
	case kind.Str == jobdiff.Added, kind.Str == jobdiff.Deleted:
		return true
	case changed:
		d.Set(diff, "Type", rawjson.Text(jobdiff.Edited))
	case kind.Str == jobdiff.Edited:
		d.Replace(kind, rawjson.Text(jobdiff.None))
		if annotations := diff.Get("Annotations"); annotations.Exists() {
			d.Replace(annotations, "null")
		}
	}
	return changed
}

func isChange(diff rawjson.Value) bool { return diff.Get("Type").Str != jobdiff.None }

// undo works out a scope's earlier constraints from its later ones and Nomad's
// diff. It cannot tell which of the deleted ones Nomad itself had added.
func undo(later []spec.Constraint, objects []rawjson.Value) []spec.Constraint {
	earlier := slices.Clone(later)
	var deleted []*nomad.Constraint
	for _, object := range objects {
		switch object.Get("Type").Str {
		case jobdiff.Added:
			added := constraintOf(object, "New")
			earlier = slices.DeleteFunc(earlier, func(c spec.Constraint) bool { return marker.Plain(c) == *added })
		case jobdiff.Deleted:
			deleted = append(deleted, constraintOf(object, "Old"))
		}
	}
	return append(earlier, marker.AuthoredAmong(deleted)...)
}

func constraintOf(object rawjson.Value, side string) *nomad.Constraint {
	field := func(name string) string { return object.Get(`Fields.#(Name=="` + name + `").` + side).Str }
	return &nomad.Constraint{LTarget: field("LTarget"), Operand: field("Operand"), RTarget: field("RTarget")}
}

// withoutChanges returns Nomad's diff of two versions without what amending did to them.
func withoutChanges(text string, from, to *view) string {
	var diff nomad.JobDiff
	if from == nil || from.running == "" && to.running == "" || json.Unmarshal([]byte(text), &diff) != nil {
		return text
	}
	ran, wrote := from.jobs()
	runs, writes := to.jobs()
	jobdiff.Overlay(&diff, jobdiff.Jobs(ran, runs), jobdiff.Jobs(wrote, writes))
	return rawjson.Text(&diff)
}
