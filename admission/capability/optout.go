package capability

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/internal/optout"
	"github.com/tacit/tacit/admission/internal/preflight"
	"github.com/tacit/tacit/admission/spec"
)

// optOuts are the rules that the job, the current group and the current task skip.
type optOuts struct {
	job, group, task []string

	rules   map[string]*rule // the whole catalogue, once some name needs looking up
	unknown int
}

const codeOptOut = "opt-out"

// maxSuggestions bounds the costly search for what a wrong name may have meant.
const maxSuggestions = 10

func (d *derivation) readOptOuts(s *query.Scope) {
	switch s.Kind {
	case query.Job:
		d.optOuts.job = d.skipped(s, s.Job.Meta)
	case query.Group:
		d.optOuts.group = d.skipped(s, s.Group.Meta)
	case query.Task:
		d.optOuts.task = d.skipped(s, s.Task.Meta)
	}
}

func (d *derivation) skips(s *query.Scope, name string) bool {
	o := &d.optOuts
	return slices.Contains(o.job, name) || slices.Contains(o.group, name) || s.Task.Task != nil && slices.Contains(o.task, name)
}

// skipped returns the built-in rules and checks that meta names. It warns of each,
// and refuses any other name.
func (d *derivation) skipped(s *query.Scope, meta map[string]string) (names []string) {
	for name := range optout.Names(meta) {
		if slices.Contains(names, name) {
			continue
		}
		verdict := d.judgeOptOut(s.Owner(), name)
		verdict.Code, verdict.Rule, verdict.Path = codeOptOut, codeOptOut, s.Path().Field("Meta").Field(optout.Key)
		if d.diags = append(d.diags, verdict); verdict.Severity == spec.Warning {
			names = append(names, name)
		}
	}
	return names
}

func (d *derivation) judgeOptOut(owner, name string) spec.Diagnostic {
	o := &d.optOuts
	if o.rules == nil {
		o.rules = make(map[string]*rule)
		// These are skipped by the hooks that find them.
		for _, code := range append(preflight.Names(), CodeUnknownOption, CodeMissingOption, CodeOptionType, CodeOptionForm, CodeDeprecatedOption, CodeUnknownDriver) {
			o.rules[code] = &rule{builtin: true}
		}
		for _, r := range d.catalogue.rules() {
			o.rules[r.name] = r
		}
	}
	r := o.rules[name]
	switch {
	case r == nil:
		hint := ""
		if o.unknown++; o.unknown <= maxSuggestions {
			hint = spec.DidYouMean(name, maps.Keys(o.rules))
		}
		return spec.Diagnostic{
			Severity: spec.Error, Summary: "Unknown rule",
			Detail: fmt.Sprintf(`There is no rule %q to skip.%s "tacit capability list" shows the rules; a check of preflight goes by its code.`, name, hint),
		}
	case !r.builtin:
		return spec.Diagnostic{
			Severity: spec.Error, Summary: "Rule cannot be skipped",
			Detail: fmt.Sprintf("Rule %q is the operator's. A job can opt out only of built-in rules.", r.label),
		}
	}
	outcome := " The work may be placed on a node that cannot run it."
	if r.native != "" {
		outcome = " A Nomad server still adds its own constraint for this."
	}
	return spec.Diagnostic{
		Severity: spec.Warning, Summary: "Built-in rule skipped",
		Detail: sentence(owner+" opts out of "+spec.ImplicitPrefix+name) + outcome,
	}
}
