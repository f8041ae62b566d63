package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tacit/tacit/hcl/internal/problem"
)

// These functions take expressions, not values.

// try returns the first argument that evaluates without error.
func (ev *Evaluator) try(e *hclsyntax.FunctionCallExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if len(e.Args) == 0 {
		return cty.DynamicVal, wrongCount(e, 1, true)
	}
	var faults []string
	for i, arg := range e.Args {
		if e.ExpandFinal && i == len(e.Args)-1 {
			arg = &hclsyntax.RelativeTraversalExpr{Source: arg, Traversal: hcl.Traversal{hcl.TraverseIndex{Key: cty.Zero}}, SrcRange: arg.Range()}
		}
		value, diags := ev.Value(arg, scope)
		if !diags.HasErrors() {
			return value, nil
		}
		faults = append(faults, diags[0].Detail)
	}
	return cty.DynamicVal, problem.At(e.Range(), problem.InvalidExpression, "Error in function call", "Every argument of try failed. %s", strings.Join(faults, " "))
}

// can reports whether its argument evaluates without error.
func (ev *Evaluator) can(e *hclsyntax.FunctionCallExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if len(e.Args) != 1 {
		return cty.DynamicVal, wrongCount(e, 1, false)
	}
	value, diags := ev.Value(e.Args[0], scope)
	if !diags.HasErrors() && !value.IsWhollyKnown() {
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.BoolVal(!diags.HasErrors()), nil
}

// convertTo converts its first argument to the type that its second spells.
func (ev *Evaluator) convertTo(e *hclsyntax.FunctionCallExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if len(e.Args) != 2 {
		return cty.DynamicVal, wrongCount(e, 2, false)
	}
	value, diags := ev.Value(e.Args[0], scope)
	ty, typeDiags := ev.readType(e.Args[1], typeexpr.TypeConstraint)
	if diags = append(diags, typeDiags...); diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	value, err := ev.Convert(value, ty, e.Range())
	if err != nil {
		return cty.DynamicVal, ev.callFailure(e, function.NewArgError(0, err))
	}
	return value, diags
}

// readType reads a type such as list(string).
func (ev *Evaluator) readType(expr hclsyntax.Expression, read func(hcl.Expression) (cty.Type, hcl.Diagnostics)) (cty.Type, hcl.Diagnostics) {
	where := expr.Range()
	if !ev.Meter.Steps(where.End.Byte-where.Start.Byte, where) {
		return cty.DynamicPseudoType, nil
	}
	ty, diags := read(expr)
	if diags.HasErrors() {
		return cty.DynamicPseudoType, diags
	}
	return ty, nil
}
