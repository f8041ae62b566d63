// Package decode owns the way from a jobspec's syntax tree to Nomad's structs.
//
// One decoder serves every block. It follows a plan that is built once from the
// hcl tags of nomad/api, so a field that Nomad adds needs no code here.
package decode

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

type decoder struct {
	*eval.Evaluator
	job         *spec.Job
	json        bool // the source is in HCL's JSON syntax
	diags       hcl.Diagnostics
	failed      bool // an error has been reported
	gaps        map[syntax.Gap]bool
	overlooking bool // Nomad would drop a faulty setting here, and carry on
}

func (d *decoder) report(diags hcl.Diagnostics) {
	d.failed = d.failed || diags.HasErrors()
	for _, diag := range problem.Coded(problem.InvalidExpression, diags) {
		if d.Meter.Spend(budget.Cost{Steps: budget.Diagnostic, Bytes: float64(len(diag.Detail))}, spec.Value(diag.Subject)) {
			d.diags = append(d.diags, diag)
		}
	}
}

func (d *decoder) fail(where hcl.Range, code problem.Code, summary, detail string, args ...any) {
	d.report(problem.At(where, code, summary, detail, args...))
}

func (d *decoder) warn(where hcl.Range, code problem.Code, summary, detail string, args ...any) {
	d.report(problem.Warning(where, code, summary, detail, args...))
}

// value evaluates expr, and reports whether there is a result to use.
func (d *decoder) value(expr hclsyntax.Expression, scope *hcl.EvalContext) (cty.Value, bool) {
	value, diags := d.Value(expr, scope)
	d.report(diags)
	known := value.IsWhollyKnown()
	if !known && !d.failed {
		d.fail(expr.Range(), problem.InvalidValue, "Unsuitable value", "The result cannot be worked out. Check the expression for nulls.")
	}
	return value, known && !diags.HasErrors()
}

// inOrder returns a body's attributes as they are written, so that a budget
// runs out at the same place every time.
func inOrder(body *hclsyntax.Body) []*hclsyntax.Attribute {
	attrs := make([]*hclsyntax.Attribute, 0, len(body.Attributes))
	for _, attr := range body.Attributes {
		attrs = append(attrs, attr)
	}
	slices.SortFunc(attrs, func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	})
	return attrs
}

// block decodes one block into a new struct, and returns a pointer to it.
func (d *decoder) block(p *plan, b *hclsyntax.Block, scope *hcl.EvalContext) (reflect.Value, *Origin) {
	at := &Origin{block: b, plan: p}
	before := d.Meter.Spent()
	target := reflect.New(p.typ)
	if p.label != nil && len(b.Labels) > 0 {
		setLabel(target.Elem().FieldByIndex(p.label.index), b.Labels[0])
	}
	if d.affordHeader(b) {
		d.attributes(target.Elem(), at, scope)
		for nested, scope := range d.expand(at, scope) {
			d.nested(target.Elem(), at, nested, scope)
		}
	}
	at.cost = d.Meter.Spent().Minus(before)
	if written, ok := target.Interface().(form); ok {
		written.finish(d, at)
		target = target.Elem().Field(0).Addr()
	}
	return target, at
}

// affordHeader pays for a block and its names. Each label is a level in a free-form body.
func (d *decoder) affordHeader(b *hclsyntax.Block) bool {
	cost := budget.Cost{Steps: float64(budget.Block * max(1, len(b.Labels))), Bytes: float64(len(b.Type))}
	for _, label := range b.Labels {
		cost.Bytes += float64(len(label))
	}
	return d.Meter.Spend(cost, b.TypeRange)
}

func setLabel(target reflect.Value, label string) {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.ValueOf(&label))
	} else {
		target.SetString(label)
	}
}

func (d *decoder) attributes(target reflect.Value, at *Origin, scope *hcl.EvalContext) {
	for _, attr := range inOrder(at.block.Body) {
		if d.Meter.Exhausted() {
			return
		}
		if at.plan.byName[attr.Name] == nil {
			d.unknownArgument(at.block.Body, attr, at.vocabulary())
		}
		switch f, known := at.plan.byName[attr.Name]; {
		case !known:
		case f.kind != attribute && !f.assignable:
			d.gap(attr.Name, attr.SrcRange)
			d.fail(attr.NameRange, problem.UnknownArgument, "Unsupported argument", "%q is a block. Write it as %[1]s { ... }, without the equals sign.", attr.Name)
		default:
			d.assign(target.FieldByIndex(f.index), attr, f.nullable, scope)
		}
	}
	for _, f := range at.plan.required {
		if _, written := at.block.Body.Attributes[f.name]; !written {
			d.fail(at.block.DefRange(), problem.MissingArgument, "Missing required argument", "The %s block needs %q.", at.block.Type, f.name)
		}
	}
}

func (d *decoder) assign(target reflect.Value, attr *hclsyntax.Attribute, nullable bool, scope *hcl.EvalContext) {
	value, ok := d.value(attr.Expr, scope)
	if ok && (!nullable || !value.IsNull()) {
		if err := d.store(target, value, attr.Expr.Range()); err != nil {
			d.fail(attr.Expr.Range(), problem.InvalidValue, "Unsuitable value", "%q %v.", attr.Name, err)
			ok = false
		}
	}
	if !ok {
		d.gap(attr.Name, attr.SrcRange)
	}
}
