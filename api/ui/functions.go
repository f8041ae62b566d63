package ui

import (
	"cmp"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

var functions = template.FuncMap{
	"jobURL":   jobURL,
	"scope":    scope,
	"excluded": excluded,
	"join":     strings.Join,
}

func jobURL(namespace, id string) string {
	return "/tacit/job?" + url.Values{"namespace": {namespace}, "id": {id}}.Encode()
}

// scope names the part of a job that a constraint binds.
func scope(c spec.Constraint) string {
	switch {
	case c.Task != "":
		return c.Group + " / " + c.Task
	case c.Group != "":
		return c.Group
	}
	return "whole job"
}

type exclusion struct {
	Name  string
	Nodes int
}

// excluded lists a group's failed checks, the one that excludes most first.
func excluded(fit spec.Feasibility) []exclusion {
	var list []exclusion
	for _, name := range slices.Sorted(maps.Keys(fit.Filtered)) {
		list = append(list, exclusion{name, fit.Filtered[name]})
	}
	slices.SortStableFunc(list, func(a, b exclusion) int { return cmp.Compare(b.Nodes, a.Nodes) })
	return list
}
