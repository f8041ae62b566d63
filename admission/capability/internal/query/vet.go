package query

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tacit/tacit/admission/spec"
)

// Vet finds the faults of an expression that no job could avoid: an unknown
// function, wrong arguments, or a result that is not of the wanted type.
func (d *Dialect) Vet(syntax hcl.Expression, want cty.Type) hcl.Diagnostics {
	if diags := vetCalls(syntax, &hcl.EvalContext{Functions: functions()}); diags.HasErrors() {
		return diags
	}
	// HCL drops the faults of an operand that it may not need, so each is tried alone.
	var diags hcl.Diagnostics
	_ = visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node.(type) {
		case *hclsyntax.FunctionCallExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.ScopeTraversalExpr,
			*hclsyntax.IndexExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.ForExpr, *hclsyntax.ConditionalExpr:
			if !diags.HasErrors() && !insideCall(syntax, node.Range(), "try", "can") {
				_, diags = d.sample(node.(hcl.Expression))
			}
		}
		return nil
	})
	if diags.HasErrors() {
		return diags
	}
	return d.vetType(syntax, want)
}

// sample evaluates an expression without a job.
func (d *Dialect) sample(syntax hcl.Expression) (cty.Value, hcl.Diagnostics) {
	ctx := &hcl.EvalContext{Variables: make(map[string]cty.Value), Functions: functions()}
	for _, traversal := range syntax.Variables() {
		ctx.Variables[traversal.RootName()] = cty.DynamicVal
	}
	if _, named := ctx.Variables["local"]; named && d != nil {
		locals := make(map[string]cty.Value, len(d.locals))
		for name, l := range d.locals {
			if l.value != cty.NilVal {
				locals[name] = l.value
			}
		}
		ctx.Variables["local"] = cty.ObjectVal(locals)
	}
	return syntax.Value(ctx)
}

func (d *Dialect) vetType(syntax hcl.Expression, want cty.Type) hcl.Diagnostics {
	if operands := logicalOperands(syntax); len(operands) > 0 {
		for _, operand := range operands {
			if diags := d.vetType(operand, cty.Bool); diags.HasErrors() {
				return diags
			}
		}
	}
	value, diags := d.sample(syntax)
	if diags.HasErrors() {
		return diags
	}
	if ref := wholeReference(syntax); ref != nil {
		value, _ = ref.value(&Scope{})
	}
	if _, err := convert.Convert(value, want); err != nil {
		return hcl.Diagnostics{invalid(syntax.Range(), "Wrong type", "The expression must give a %s.", want.FriendlyName())}
	}
	return nil
}

func logicalOperands(syntax hcl.Expression) []hcl.Expression {
	switch node := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return logicalOperands(node.Expression)
	case *hclsyntax.UnaryOpExpr:
		if node.Op == hclsyntax.OpLogicalNot {
			return []hcl.Expression{node.Val}
		}
	case *hclsyntax.BinaryOpExpr:
		if node.Op == hclsyntax.OpLogicalAnd || node.Op == hclsyntax.OpLogicalOr {
			return []hcl.Expression{node.LHS, node.RHS}
		}
	}
	return nil
}

// vetCalls checks what not even try may hide: that each function exists, has the
// right number of arguments, and is given a sound pattern.
func vetCalls(syntax hcl.Expression, ctx *hcl.EvalContext) hcl.Diagnostics {
	return visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		if !ok {
			return nil
		}
		f, known := ctx.Functions[call.Name]
		if !known {
			hint := spec.DidYouMean(call.Name, maps.Keys(ctx.Functions))
			if call.Name == "file" || call.Name == "yamldecode" {
				hint = " Call it in a local that does not read the job."
			}
			return hcl.Diagnostics{invalid(call.NameRange, "Call to unknown function", "A rule has no function named %q.%s", call.Name, hint)}
		}
		if least, got := len(f.Params()), len(call.Args); !call.ExpandFinal && (got < least || got > least && f.VarParam() == nil) {
			return hcl.Diagnostics{invalid(call.Range(), "Wrong number of arguments", "%s is given %d, and takes %d.", call.Name, got, least)}
		}
		if i, ok := patternArgument[call.Name]; ok && i < len(call.Args) {
			pattern, _ := stringLiteral(call.Args[i])
			if _, err := regexp.Compile(pattern); err != nil {
				return hcl.Diagnostics{invalid(call.Args[i].Range(), "Invalid pattern", "%v", err)}
			}
		}
		return nil
	})
}

// Option is a place where an expression reads a driver's option.
type Option struct {
	Path  []string // below task.config
	Range hcl.Range
}

// Options lists the options that an expression names, and the drivers to which it
// compares task.driver.
func Options(syntax hcl.Expression) (options []Option, drivers []string) {
	for _, traversal := range syntax.Variables() {
		if ref, _ := bind(traversal); ref != nil && ref.isOption() {
			options = append(options, Option{Path: ref.names[2:], Range: traversal.SourceRange()})
		}
	}
	_ = visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		if op, ok := node.(*hclsyntax.BinaryOpExpr); ok && op.Op == hclsyntax.OpEqual {
			if driver, ok := stringLiteral(op.RHS); ok && fmt.Sprint(wholeReference(op.LHS)) == "task.driver" {
				drivers = append(drivers, driver)
			}
		}
		return nil
	})
	return options, drivers
}

// Mismatch is a test of a field for equality with a constant of another type.
type Mismatch struct {
	Field     string
	Is, Other cty.Type
	Range     hcl.Range
}

// Mismatches lists those of an expression. A driver's options have none, being converted.
func (d *Dialect) Mismatches(syntax hcl.Expression) (found []Mismatch) {
	_ = visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		op, ok := node.(*hclsyntax.BinaryOpExpr)
		if !ok || op.Op != hclsyntax.OpEqual && op.Op != hclsyntax.OpNotEqual {
			return nil
		}
		ref, other := wholeReference(op.LHS), op.RHS
		if ref == nil {
			ref, other = wholeReference(op.RHS), op.LHS
		}
		if ref == nil || ref.isOption() || !slices.ContainsFunc(syntax.Variables(), func(t hcl.Traversal) bool { return op.Range().Overlaps(t.SourceRange()) }) {
			return nil // the last is for the variable of a for, which may have a block's name
		}
		field, _ := ref.value(&Scope{})
		constant, _ := d.sample(other)
		if is, other := field.Type(), constant.Type(); is.IsPrimitiveType() && other.IsPrimitiveType() && is != other {
			found = append(found, Mismatch{Field: ref.String(), Is: is, Other: other, Range: op.Range()})
		}
		return nil
	})
	return found
}
