package ui

import (
	"html/template"
	"net/url"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

var functions = template.FuncMap{
	"jobURL": jobURL,
	"scope":  scope,
	"join":   strings.Join,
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
