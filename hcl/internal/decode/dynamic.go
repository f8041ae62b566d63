package decode

import (
	"iter"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/eval"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// expand yields the blocks within one, each with its scope, with every dynamic block replaced
// by those that it generates.
func (d *decoder) expand(in *Origin, scope *hcl.EvalContext) iter.Seq2[*hclsyntax.Block, *hcl.EvalContext] {
	return func(yield func(*hclsyntax.Block, *hcl.EvalContext) bool) {
		for _, b := range in.block.Body.Blocks {
			if d.Meter.Exhausted() {
				return
			}
			if b.Type != "dynamic" {
				if !yield(b, scope) {
					return
				}
			} else if g, ok := d.generator(in, b); !ok {
				d.gap(g.content.Type, b.TypeRange)
			} else if !d.generate(g, scope, yield) {
				return
			}
		}
	}
}

// A generator is a dynamic block.
type generator struct {
	content  hclsyntax.Block // under the header of the blocks to generate
	forEach  hclsyntax.Expression
	labels   hclsyntax.Expression
	iterator string
}

func (d *decoder) generator(in *Origin, b *hclsyntax.Block) (g generator, ok bool) {
	before := len(d.diags)
	if !d.Meter.Steps(budget.Block, b.TypeRange) || !d.checkLabels(b, true) {
		return g, false
	}
	d.checkNames(b)
	g.iterator, g.forEach, g.labels = b.Labels[0], expression(b, "for_each"), expression(b, "labels")
	if g.forEach == nil {
		d.fail(b.DefRange(), problem.MissingArgument, "Missing required argument", `The dynamic block needs "for_each".`)
	}
	d.checkGenerated(in, b, g.labels)
	if expr := expression(b, "iterator"); expr != nil {
		if g.iterator = hcl.ExprAsKeyword(expr); g.iterator == "" {
			d.fail(expr.Range(), problem.InvalidValue, "Invalid iterator", "The iterator is a single name, without quotes.")
		}
	}
	if len(b.Body.Blocks) != 1 {
		d.fail(b.DefRange(), problem.MissingArgument, "Invalid dynamic block", "The dynamic block needs exactly one content block.")
		return g, false
	}
	d.checkLabels(b.Body.Blocks[0], false)
	g.content = hclsyntax.Block{Type: b.Labels[0], TypeRange: b.LabelRanges[0], Body: b.Body.Blocks[0].Body}
	return g, len(d.diags) == before && !d.Meter.Exhausted()
}

// checkGenerated judges a dynamic block's header, whether or not it yields anything.
func (d *decoder) checkGenerated(in *Origin, b *hclsyntax.Block, labels hclsyntax.Expression) {
	name := b.Labels[0]
	f, known := in.plan.byName[name]
	if !known || f.kind == attribute {
		d.report(noSuchBlock(name, b.LabelRanges[0], in.vocabulary()))
		return
	}
	_, listed := labels.(*hclsyntax.TupleConsExpr)
	switch labelled := f.labelled(); {
	case labels == nil && labelled:
		d.fail(b.DefRange(), problem.MissingArgument, "Missing required argument", `A %s block has a name, so the dynamic block needs "labels".`, name)
	case labels == nil:
	case !labelled && name != "constraint":
		d.fail(labels.Range(), problem.UnknownArgument, "Unsupported argument", `A %s block takes no label. Remove "labels".`, name)
	case !listed:
		d.fail(labels.Range(), problem.InvalidValue, "Unsuitable value", `"labels" must be written as a list, in brackets.`)
	}
}

func (d *decoder) generate(g generator, scope *hcl.EvalContext, yield func(*hclsyntax.Block, *hcl.EvalContext) bool) bool {
	collection, ok := d.value(g.forEach, scope)
	if ok && (collection.IsNull() || !collection.CanIterateElements()) {
		d.fail(g.forEach.Range(), problem.InvalidValue, "Unsuitable value", `"for_each" must be a list or a map, not %s.`, eval.Describe(collection))
		ok = false
	}
	if !ok {
		d.gap(g.content.Type, g.content.TypeRange)
		return true
	}
	for key, value := range collection.Elements() {
		if !d.Meter.Steps(budget.Call+budget.Name(g.iterator), g.forEach.Range()) {
			return false
		}
		inner := scope.NewChild()
		inner.Variables = map[string]cty.Value{g.iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		b := g.content
		if g.labels != nil && !d.setLabels(&b, g.labels, inner) {
			d.gap(b.Type, b.TypeRange)
			continue
		}
		if !yield(&b, inner) {
			return false
		}
	}
	return true
}

func (d *decoder) setLabels(b *hclsyntax.Block, expr hclsyntax.Expression, scope *hcl.EvalContext) bool {
	value, ok := d.value(expr, scope)
	if !ok {
		return false
	}
	if err := d.store(reflect.ValueOf(&b.Labels).Elem(), value, expr.Range()); err != nil {
		d.fail(expr.Range(), problem.InvalidValue, "Unsuitable value", `"labels" %v.`, err)
		return false
	}
	b.LabelRanges = slices.Repeat([]hcl.Range{expr.Range()}, len(b.Labels))
	return true
}
