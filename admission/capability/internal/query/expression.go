package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// expression is an HCL expression with its references bound.
type expression struct {
	syntax hcl.Expression
	refs   []*reference
	inputs input
}

// input is a tree of the names that an expression reads. Its variables are
// built from the tree, so no more of the job is converted than is read.
type input struct {
	ref     *reference
	literal string
	below   map[string]*input
}

// compile binds an expression's references. With targets, a node target such
// as ${attr.kernel.name} stands for itself, as it does in a jobspec.
func compile(syntax hcl.Expression, targets bool) (*expression, hcl.Diagnostics) {
	e := &expression{syntax: syntax}
	var diags hcl.Diagnostics
	for _, traversal := range syntax.Variables() {
		if targets && isNodeTarget(traversal.RootName()) {
			names := []string{traversal.RootName()}
			for _, step := range traversal[1:] {
				name, _ := stepName(step)
				names = append(names, name)
			}
			e.inputs.at(names).literal = "${" + strings.Join(names, ".") + "}"
			continue
		}
		ref, diag := bind(traversal)
		if diag != nil {
			diags = append(diags, diag)
			continue
		}
		in := e.inputs.at(ref.names)
		if in.ref == nil {
			in.ref = ref
			e.refs = append(e.refs, ref)
		}
		in.ref.noteUse(syntax, traversal.SourceRange())
	}
	return e, diags
}

// noteUse looks at what surrounds the reference, which decides how it reads when unset.
func (r *reference) noteUse(syntax hcl.Expression, at hcl.Range) {
	_ = visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			r.strict = r.strict || (node.Name == "try" || node.Name == "can") && node.Range().Overlaps(at)
		case *hclsyntax.BinaryOpExpr:
			r.nullable = r.nullable || node.LHS.Range() == at && isNull(node.RHS) || node.RHS.Range() == at && isNull(node.LHS)
		}
		return nil
	})
}

func isNull(syntax hcl.Expression) bool {
	literal, ok := syntax.(*hclsyntax.LiteralValueExpr)
	return ok && literal.Val.IsNull()
}

func (in *input) at(names []string) *input {
	for _, name := range names {
		if in.below == nil {
			in.below = make(map[string]*input)
		}
		if in.below[name] == nil {
			in.below[name] = &input{}
		}
		in = in.below[name]
	}
	return in
}

func (in *input) members(s *Scope) map[string]cty.Value {
	members := make(map[string]cty.Value, len(in.below))
	for name, next := range in.below {
		switch {
		case next.literal != "":
			members[name] = cty.StringVal(next.literal)
		case next.ref == nil:
			members[name] = cty.ObjectVal(next.members(s)) // HCL indexes an object by number too
		default:
			if value, found := next.ref.value(s); found {
				members[name] = value
			}
		}
	}
	return members
}

// evaluate returns the expression's value as the wanted type. It may be null.
func (e *expression) evaluate(s *Scope, want cty.Type) (cty.Value, error) {
	ctx := &hcl.EvalContext{Variables: e.inputs.members(s), Functions: functions()}
	value, diags := e.syntax.Value(ctx)
	if diags.HasErrors() {
		return cty.NilVal, diags[0]
	}
	value, err := convert.Convert(value, want)
	if err == nil && !value.IsKnown() {
		err = errors.New("the value is not known")
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("%s: %w", e.syntax.Range(), err)
	}
	return value, nil
}

// Vet finds the faults of an expression that no job could avoid: an unknown
// function, wrong arguments, or a result that is not of the wanted type.
func Vet(syntax hcl.Expression, want cty.Type) hcl.Diagnostics {
	ctx := &hcl.EvalContext{Variables: make(map[string]cty.Value), Functions: functions()}
	for _, traversal := range syntax.Variables() {
		ctx.Variables[traversal.RootName()] = cty.DynamicVal
	}
	value, diags := syntax.Value(ctx)
	if diags.HasErrors() {
		return diags
	}
	if diags := vetPatterns(syntax); diags.HasErrors() {
		return diags
	}
	if traversal, diags := hcl.AbsTraversalForExpr(syntax); !diags.HasErrors() {
		if ref, _ := bind(traversal); ref != nil && ref.free == nil {
			value, _ = ref.value(&Scope{})
		}
	}
	if _, err := convert.Convert(value, want); err != nil {
		return hcl.Diagnostics{invalid(syntax.Range(), "Wrong type", "The expression must give a %s.", want.FriendlyName())}
	}
	return nil
}

// vetPatterns compiles the regular expressions that are written out in calls.
func vetPatterns(syntax hcl.Expression) hcl.Diagnostics {
	return visit(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		if !ok {
			return nil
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

// visit calls f for every node of an expression in HCL's native syntax.
func visit(syntax hcl.Expression, f hclsyntax.VisitFunc) hcl.Diagnostics {
	if root, ok := syntax.(hclsyntax.Node); ok {
		return hclsyntax.VisitAll(root, f)
	}
	return nil
}

func kindsOf(refs []*reference) (kinds []Kind) {
	for _, ref := range refs {
		if !slices.Contains(kinds, ref.kind) {
			kinds = append(kinds, ref.kind)
		}
	}
	return kinds
}
