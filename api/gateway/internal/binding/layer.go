package binding

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/api/gateway/internal/marker"
	"github.com/tacit/tacit/api/internal/rawjson"
)

// Apply returns the JSON of a job, which has no record, with the given one and all
// that follows from it.
//
// Its constraints go first in their lists. Nomad appends its own, so the order is
// the same whether the job came from its author or from Nomad, and a job that is
// submitted again gets no new version.
func Apply(job string, r *Record) string {
	doc := rawjson.Parse(job)
	prepend(doc, doc.Root, r.constraint())
	for _, group := range rawjson.Elements(rawjson.Member(doc.Root, "TaskGroups")) {
		name := rawjson.Member(group, "Name").Str
		g := r.Groups[name]
		prepend(doc, group, g.constraints(name)...)
		if g.State == Finished {
			setCount(doc, group, 0, 0)
		}
		if policy, withheld := r.Reschedule[name]; withheld && g.State == Bound {
			policy.Attempts, policy.Unlimited = new(0), new(false)
			doc.Set(group, "ReschedulePolicy", rawjson.Text(policy))
		}
		editEnv(doc, group, g, func(env map[string]string) { maps.Copy(env, g.Env) })
	}
	return doc.String()
}

// Remove undoes [Apply]. A job that has no readable record is returned as it is.
func Remove(stored string) (job string, r *Record) {
	if !Present(stored) {
		return stored, nil
	}
	doc := rawjson.Parse(stored)
	for _, c := range take(doc, doc.Root, recordName) {
		r = decode(c.RTarget)
	}
	if r == nil {
		return stored, nil
	}
	for _, group := range rawjson.Elements(rawjson.Member(doc.Root, "TaskGroups")) {
		name := rawjson.Member(group, "Name").Str
		g := r.Groups[name]
		take(doc, group, gateName, bindingName, limitName)
		switch {
		case g.State != Finished:
		case rawjson.Member(group, "Count").Int() == 0:
			setCount(doc, group, g.Count, g.Least)
		default: // it has been scaled since
			delete(r.Groups, name)
		}
		if policy, withheld := r.Reschedule[name]; withheld && g.State == Bound && !reschedules(group) { // or else it has been edited since
			doc.Set(group, "ReschedulePolicy", rawjson.Text(policy))
		}
		editEnv(doc, group, g, func(env map[string]string) {
			for key := range g.Env {
				delete(env, key)
			}
		})
	}
	return doc.String(), r
}

func prepend(doc *rawjson.Document, owner rawjson.Value, constraints ...spec.Constraint) {
	if len(constraints) == 0 {
		return
	}
	var list []string
	for _, c := range constraints {
		for _, stored := range marker.Pair(c) {
			list = append(list, rawjson.Text(stored))
		}
	}
	for _, c := range rawjson.Elements(rawjson.Member(owner, "Constraints")) {
		list = append(list, c.Raw)
	}
	doc.Set(owner, "Constraints", rawjson.Array(list))
}

// take removes the implicit constraints with the given names, and returns them.
func take(doc *rawjson.Document, owner rawjson.Value, names ...string) (taken []spec.Constraint) {
	plain := func(c rawjson.Value) nomad.Constraint {
		fields, _ := rawjson.Members(c, "LTarget", "Operand", "RTarget")
		return nomad.Constraint{LTarget: fields[0].Str, Operand: fields[1].Str, RTarget: fields[2].Str}
	}
	var kept []string
	for list := rawjson.Member(owner, "Constraints").Array(); len(list) > 0; list = list[1:] {
		if first := plain(list[0]); len(list) > 1 && slices.Contains(names, first.LTarget) {
			next := plain(list[1])
			if c := (spec.Constraint{Name: first.LTarget, LTarget: next.LTarget, Operand: next.Operand, RTarget: next.RTarget}); marker.Pair(c)[0] == first {
				taken, list = append(taken, c), list[1:]
				continue
			}
		}
		kept = append(kept, list[0].Raw)
	}
	if len(taken) > 0 {
		doc.Set(owner, "Constraints", rawjson.Array(kept))
	}
	return taken
}

func reschedules(group rawjson.Value) bool {
	policy := rawjson.Member(group, "ReschedulePolicy")
	return rawjson.Member(policy, "Attempts").Int() > 0 || rawjson.Member(policy, "Unlimited").Bool()
}

func setCount(doc *rawjson.Document, group rawjson.Value, count, least int) {
	doc.Set(group, "Count", strconv.Itoa(count))
	doc.Set(rawjson.Member(group, "Scaling"), "Min", strconv.Itoa(least))
}

// editEnv changes the environment of a member's own tasks.
func editEnv(doc *rawjson.Document, group rawjson.Value, g Group, edit func(map[string]string)) {
	for _, task := range rawjson.Elements(rawjson.Member(group, "Tasks")) {
		if len(g.Env) == 0 || marker.Generated(rawjson.Member(task, "Kind").Str) {
			continue
		}
		env := map[string]string{}
		if text := rawjson.Member(task, "Env"); text.IsObject() {
			_ = json.Unmarshal([]byte(text.Raw), &env) // the job has been decoded before
		}
		if edit(env); len(env) == 0 {
			env = nil
		}
		doc.Set(task, "Env", rawjson.Text(env))
	}
}
