package capability

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/internal/suggest"
	"github.com/tacit/tacit/admission/spec"
)

// metaSkip is the meta key by which a job, a group or a task opts out of
// built-in rules. It is meta so that Nomad's own clients can write it.
const metaSkip = "tacit_skip"

// skipped returns the rules that meta names: with commas, or as a JSON list.
func skipped(meta map[string]string) []string {
	list, ok := meta[metaSkip]
	if !ok {
		return nil
	}
	names := strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]"`, r) })
	for i, name := range names {
		names[i] = ruleName(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// optsOut reports whether the job, or the group or task in scope, skips a rule.
func optsOut(s *query.Scope, name string) bool {
	return slices.Contains(skipped(s.Job.Meta), name) ||
		s.Group.TaskGroup != nil && slices.Contains(skipped(s.Group.Meta), name) ||
		s.Task.Task != nil && slices.Contains(skipped(s.Task.Meta), name)
}

// checkOptOuts warns of each opt-out, and refuses those that cannot be honoured.
func (c *Catalogue) checkOptOuts(job *spec.Job) (diags spec.Diagnostics) {
	check := func(meta map[string]string, owner spec.Path) {
		for _, name := range skipped(meta) {
			d := c.judgeOptOut(name)
			d.Rule, d.Path = "opt-out", owner.Field("Meta").Field(metaSkip)
			diags = append(diags, d)
		}
	}
	check(job.Meta, "")
	for g := range job.Groups() {
		check(g.Meta, g.Path)
		for t := range g.AllTasks() {
			check(t.Meta, t.Path)
		}
	}
	return diags
}

func (c *Catalogue) judgeOptOut(name string) spec.Diagnostic {
	var known []string
	for _, r := range c.rules() {
		switch {
		case r.name != name:
			known = append(known, r.name)
		case !r.builtin:
			return spec.Diagnostic{
				Severity: spec.Error, Summary: "Rule cannot be skipped",
				Detail: fmt.Sprintf("Rule %q is the operator's. A job can opt out only of built-in rules.", r.label),
			}
		default:
			outcome := "The work may be placed on a node that cannot run it."
			if r.native != "" {
				outcome = "A Nomad server still adds its own constraint for this."
			}
			return spec.Diagnostic{
				Severity: spec.Warning, Summary: "Built-in rule skipped",
				Detail: fmt.Sprintf("The job opts out of %s%s. %s", spec.ImplicitPrefix, name, outcome),
			}
		}
	}
	return spec.Diagnostic{
		Severity: spec.Error, Summary: "Unknown rule",
		Detail: fmt.Sprintf(`There is no rule %q to skip.%s "tacit capability list" shows them all.`, name, suggest.Closest(name, known)),
	}
}
