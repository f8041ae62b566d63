package capability

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/spec"
)

// doubt warns of something that loads, but can hardly be what was meant.
func (d *draft) doubt(at hcl.Range, summary, format string, args ...any) {
	d.diags = append(d.diags, &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at})
}

// doubtExpressions warns of what in the operator's expressions can hardly match, such
// as an option that no driver has. It runs last, once every driver is known.
func (d *draft) doubtExpressions() {
	for _, expression := range d.expressions {
		d.doubtComparisons(expression)
		options, named := query.Options(expression)
		for _, name := range named {
			if meant := spec.Meant(name, taskDrivers(d.drivers)); meant != "" && d.drivers[name] == nil {
				d.doubt(expression.Range(), "Unknown driver", "Tacit knows no driver %q, so the comparison may never hold. Did you mean %q?", name, meant)
			}
		}
		if len(named) == 0 {
			named = slices.Collect(taskDrivers(d.drivers))
		} else if slices.ContainsFunc(named, func(name string) bool { return d.drivers[name] == nil || d.drivers[name].options == nil }) {
			continue
		}
		for _, o := range options {
			if unknown, known := d.unknownStep(o.Path, named); unknown != "" {
				d.doubt(o.Range, "Unknown driver option", "%q is not an option of %s, so it reads as absent.%s",
					strings.Join(o.Path, "."), strings.Join(named, " or "), spec.DidYouMean(unknown, slices.Values(known)))
			}
		}
	}
}

// doubtComparisons warns of each == and != whose sides can never be equal, since HCL
// converts neither of them.
func (d *draft) doubtComparisons(expression hcl.Expression) {
	for _, m := range d.dialect.Mismatches(expression) {
		d.doubt(m.Range, "Comparison that never changes", "%s is a %s, so it never equals a %s. Compare it with a %[2]s.", m.Field, m.Is.FriendlyName(), m.Other.FriendlyName())
	}
}

// unknownStep returns the first name in a path that none of the drivers has, if
// there is one, and the names that they have there.
func (d *draft) unknownStep(path, drivers []string) (unknown string, known []string) {
	var schemas []*schema
	for _, name := range drivers {
		if s := d.drivers[name].options; s != nil {
			schemas = append(schemas, s)
		}
	}
	for _, step := range path {
		if _, err := strconv.Atoi(step); err == nil {
			continue
		}
		var below []*schema
		known = nil
		for _, s := range schemas {
			o, has := s.options[step]
			if known = append(known, s.names...); has && o.nested == nil {
				return "", nil
			} else if has {
				below = append(below, o.nested)
			}
		}
		if schemas = below; len(below) == 0 {
			return step, known
		}
	}
	return "", nil
}

// doubtSubject warns of a rule that asks whether the block that it is about is absent.
func (d *draft) doubtSubject(r *rule, c clause, at hcl.Range) {
	if kind, _ := r.subject(c); c.when != nil && kind > query.Task && c.when.AsksFor(kind) {
		d.doubt(at, "Comparison that never changes", "Rule %q is tried on each %s, so %[2]s is never null. To find a task or group without one, test its list, as in length(task.service) == 0.", r.label, kind)
	}
}
