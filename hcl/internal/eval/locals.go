package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/problem"
)

// A local is evaluated when it is first needed, so locals may refer forward.
type local struct {
	*hclsyntax.Attribute
	value   cty.Value
	started bool
}

// SetLocals defines and evaluates the local values. Of two with one name, the
// later counts.
func (ev *Evaluator) SetLocals(attrs []*hclsyntax.Attribute) hcl.Diagnostics {
	var diags hcl.Diagnostics
	ev.locals = make(map[string]*local, len(attrs))
	for _, attr := range attrs {
		if earlier, ok := ev.locals[attr.Name]; ok {
			diags = append(diags, problem.Warning(attr.NameRange, problem.Repeated, "Local value defined twice",
				"This replaces the %q of line %d. Remove one of them.", attr.Name, earlier.NameRange.Start.Line)...)
		}
		ev.locals[attr.Name] = &local{Attribute: attr}
	}
	for _, attr := range attrs {
		ev.resolve(ev.locals[attr.Name])
	}
	return append(diags, ev.localErrs...)
}

// resolve returns a local's value. Faults in its expression are reported once,
// by SetLocals, where neither try nor a conditional can swallow them.
func (ev *Evaluator) resolve(l *local) cty.Value {
	switch {
	case l.value != cty.NilVal:
	case l.started:
		l.value = cty.DynamicVal
		ev.localErrs = append(ev.localErrs, problem.At(l.NameRange, problem.InvalidExpression, "Local value refers to itself",
			"The value of %q depends on itself, directly or through other locals. Break the cycle.", l.Name)...)
	default:
		l.started = true
		value, diags := ev.Value(l.Expr, nil)
		l.value, ev.localErrs = value, append(ev.localErrs, diags...)
	}
	return l.value
}
