package syntax

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// JSON parses a file in HCL's JSON syntax into the native syntax's tree, so that
// one evaluator serves both. Strings are templates if templates is set. The
// result is nil if it has errors.
func JSON(src []byte, name string, templates bool, meter *budget.Meter) (*hclsyntax.ObjectConsExpr, hcl.Diagnostics) {
	if !AffordJSON(src, name, 4*budget.Token, meter) {
		return nil, nil
	}
	if diags := CheckJSON(src, name); diags != nil {
		return nil, diags
	}
	root, diags := hcljson.ParseExpression(src, name)
	if diags.HasErrors() {
		return nil, problem.Coded(problem.InvalidJSON, diags)
	}
	t := translator{templates: templates, meter: meter}
	object, ok := t.expression(root).(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil, problem.At(root.StartRange(), problem.InvalidJSON, "Invalid JSON file", "The file must hold one JSON object.")
	}
	if t.diags.HasErrors() || meter.Exhausted() {
		return nil, t.diags
	}
	return object, nil
}

type translator struct {
	templates bool
	meter     *budget.Meter
	diags     hcl.Diagnostics
}

func (t *translator) expression(expr hcl.Expression) hclsyntax.Expression {
	if pairs := expr.(interface{ ExprMap() []hcl.KeyValuePair }).ExprMap(); pairs != nil {
		object := &hclsyntax.ObjectConsExpr{SrcRange: expr.Range(), OpenRange: expr.StartRange()}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: t.expression(pair.Key), ValueExpr: t.expression(pair.Value)})
		}
		return object
	}
	if items := expr.(interface{ ExprList() []hcl.Expression }).ExprList(); items != nil {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: expr.Range(), OpenRange: expr.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, t.expression(item))
		}
		return tuple
	}
	value, diags := expr.Value(nil)
	t.diags = append(t.diags, diags...)
	if t.templates && value.Type() == cty.String {
		if text := value.AsString(); strings.Contains(text, "${") || strings.Contains(text, "%{") {
			return t.template(value, expr.Range())
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
}

// JSONString is a string of HCL's JSON syntax that holds a template. As a name or
// a variable's value, it is only its text.
type JSONString struct {
	hclsyntax.Expression
	Text     cty.Value
	SrcRange hcl.Range
}

// Range implements hcl.Expression.
func (s *JSONString) Range() hcl.Range { return s.SrcRange }

// LiteralText returns the string that expr is, if it needs no evaluation.
func LiteralText(expr hclsyntax.Expression) (string, bool) {
	switch e := expr.(type) {
	case *JSONString:
		return e.Text.AsString(), true
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.String && e.Val.IsKnown() && !e.Val.IsNull() {
			return e.Val.AsString(), true
		}
	}
	return "", false
}

func (t *translator) template(text cty.Value, where hcl.Range) hclsyntax.Expression {
	s := &JSONString{Text: text, SrcRange: where}
	src := []byte(text.AsString())
	diags, ok := newSurvey(src, inTemplate, t.meter).pay(where)
	if ok {
		s.Expression, diags = hclsyntax.ParseTemplate(src, where.Filename, where.Start)
	}
	if !ok || diags.HasErrors() {
		s.Expression = &hclsyntax.ExprSyntaxError{Placeholder: cty.DynamicVal, ParseDiags: problem.Coded(problem.Syntax, diags), SrcRange: where}
	}
	return s
}
