package decode

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// JSON decodes a jobspec in HCL's JSON syntax.
func JSON(root *hclsyntax.ObjectConsExpr, ev *eval.Evaluator, inputs []eval.Input) (Result, hcl.Diagnostics) {
	d := &decoder{Evaluator: ev, job: new(spec.Job), json: true}
	return d.decode(syntax.Tree{Body: d.jsonBody(root, fileShape)}, inputs)
}

// JSONInputs returns the values in a variable file in JSON.
func JSONInputs(root *hclsyntax.ObjectConsExpr, ev *eval.Evaluator) ([]eval.Input, hcl.Diagnostics) {
	d := &decoder{Evaluator: ev}
	inputs, _ := Inputs(d.jsonBody(root, noBlocks))
	return inputs, d.diags
}

// JSON does not tell blocks from attributes, so a shape does. Given a key, it
// returns nil for an attribute, or else the shape of a block's body.
type shape func(key string) (body shape, labelled bool)

func noBlocks(string) (shape, bool) { return nil, false }

func fileShape(key string) (shape, bool) {
	switch key {
	case "job":
		return jobPlan().shape, true
	case "variable":
		return func(key string) (shape, bool) {
			if key == "validation" {
				return noBlocks, false
			}
			return nil, false
		}, true
	case "variables", "locals":
		return noBlocks, false
	}
	return nil, false
}

func (p *plan) shape(key string) (shape, bool) {
	switch f, known := p.byName[key]; {
	case !known || f.kind == attribute || f.assignable:
		return nil, false
	case f.plan == nil:
		return noBlocks, false
	default:
		return f.plan().shape, f.labelled()
	}
}

func (d *decoder) jsonBody(object *hclsyntax.ObjectConsExpr, of shape) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: object.SrcRange}
	for _, item := range object.Items {
		name, where := jsonKey(item), item.KeyExpr.Range()
		header := hclsyntax.Block{Type: name, TypeRange: where}
		inner, labelled := of(name)
		_, repeated := body.Attributes[name]
		switch {
		case name == "//": // a comment
		case name == "dynamic" && namesBlock(item.ValueExpr, of):
			d.jsonBlocks(body, header, item.ValueExpr, true, func(label string) shape { return dynamicShape(of, label) })
		case inner != nil:
			d.jsonBlocks(body, header, item.ValueExpr, labelled, func(string) shape { return inner })
		case repeated:
			d.fail(where, problem.Repeated, "Duplicate argument", "%q is set twice. Remove one of them.", name)
		default:
			body.Attributes[name] = &hclsyntax.Attribute{Name: name, NameRange: where, Expr: item.ValueExpr, SrcRange: hcl.RangeBetween(where, item.ValueExpr.Range())}
		}
	}
	return body
}

// namesBlock reports whether the value of a "dynamic" key names a block of the shape.
func namesBlock(expr hclsyntax.Expression, of shape) bool {
	if list, ok := expr.(*hclsyntax.TupleConsExpr); ok && len(list.Exprs) > 0 {
		expr = list.Exprs[0]
	}
	object, ok := expr.(*hclsyntax.ObjectConsExpr)
	if !ok || len(object.Items) == 0 {
		return false
	}
	inner, _ := of(jsonKey(object.Items[0]))
	return inner != nil
}

func dynamicShape(parent shape, generated string) shape {
	return func(key string) (shape, bool) {
		if key != "content" {
			return nil, false
		}
		if content, _ := parent(generated); content != nil {
			return content, false
		}
		return noBlocks, false
	}
}

// jsonBlocks adds the blocks that a key holds: an object or a list of objects,
// below a level of labels if the block has one.
func (d *decoder) jsonBlocks(body *hclsyntax.Body, header hclsyntax.Block, expr hclsyntax.Expression, labelled bool, of func(label string) shape) {
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, item := range e.Exprs {
			d.jsonBlocks(body, header, item, labelled, of)
		}
	case *hclsyntax.ObjectConsExpr:
		if !labelled {
			header.Body = d.jsonBody(e, of(label(&header)))
			d.parseQuotedSyntax(&header)
			body.Blocks = append(body.Blocks, &header)
			return
		}
		for _, item := range e.Items {
			header.Labels, header.LabelRanges = []string{jsonKey(item)}, []hcl.Range{item.KeyExpr.Range()}
			header.TypeRange = item.KeyExpr.Range() // the type's key is shared with other blocks
			d.jsonBlocks(body, header, item.ValueExpr, false, of)
		}
	default:
		if literal, ok := e.(*hclsyntax.LiteralValueExpr); !ok || !literal.Val.IsNull() {
			d.fail(e.Range(), problem.InvalidValue, "Unsuitable value", "%q is a block, so it must be an object or a list of objects.", header.Type)
		}
	}
}

// parseQuotedSyntax parses the attributes that hold a type or a name, which
// JSON can only write as strings.
func (d *decoder) parseQuotedSyntax(b *hclsyntax.Block) {
	attr, ok := b.Body.Attributes[map[string]string{"variable": "type", "dynamic": "iterator"}[b.Type]]
	if !ok || attr.Name == "" {
		return
	}
	if text, ok := syntax.LiteralText(attr.Expr); ok {
		expr, diags := syntax.Expression([]byte(text), attr.Expr.Range(), d.Meter)
		d.report(diags)
		if expr != nil {
			attr.Expr = expr
		}
	}
}

func jsonKey(item hclsyntax.ObjectConsItem) string {
	key, _ := syntax.LiteralText(item.KeyExpr)
	return key
}
