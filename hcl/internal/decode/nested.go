package decode

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// nested decodes a block within the one that fills parent.
func (d *decoder) nested(parent reflect.Value, in *Origin, b *hclsyntax.Block, scope *hcl.EvalContext) {
	if in.plan.byName[b.Type] == nil {
		d.unknownBlock(b, in.vocabulary())
	}
	f, known := in.plan.byName[b.Type]
	switch {
	case !known:
		return
	case f.kind == attribute:
		d.gap(b.Type, b.TypeRange)
		d.fail(b.TypeRange, problem.UnknownBlock, "Unsupported block type", "%q is an argument. Write it as %[1]s = ..., with an equals sign.", b.Type)
		return
	}
	mayName := b.Type == "constraint" && in.block.Type != "device"
	if !mayName || len(b.Labels) > 1 {
		d.checkLabels(b, f.labelled() || mayName)
	}
	d.checkRepeat(in, f, b)

	target := parent.FieldByIndex(f.index)
	if f.plan == nil {
		d.mapBlock(target, f, b, scope)
		in.set(f.goName, []*Origin{{block: b}})
		return
	}
	before, overlooked := len(d.diags), in.block.Type == "group" && (b.Type == "vault" || b.Type == "secret")
	d.overlooking = d.overlooking || overlooked
	value, at := d.block(f.plan(), b, scope)
	if overlooked {
		d.overlooking = false
		overlook(d.diags[before:])
	}
	if mayName && len(b.Labels) == 1 {
		d.job.SetLabel(value.Interface().(*nomad.Constraint), b.Labels[0])
	}
	d.attach(target, f, value, in, at)
}

// overlook turns errors into warnings where Nomad carries on without a word, so
// that a job which runs today is not refused.
func overlook(diags hcl.Diagnostics) {
	for _, d := range diags {
		if d.Severity == hcl.DiagError && problem.NoteOf(d).Code != problem.FileAccess {
			d.Severity = hcl.DiagWarning
			d.Detail += " In this block Nomad silently drops it."
		}
	}
}

func (d *decoder) attach(target reflect.Value, f *field, value reflect.Value, in, at *Origin) {
	switch f.kind {
	case singleBlock:
		target.Set(value)
		in.set(f.goName, []*Origin{at})
		return
	case listBlock:
		if f.typ.Elem().Kind() != reflect.Pointer {
			value = value.Elem()
		}
		target.Set(reflect.Append(target, value))
	default:
		if target.IsNil() {
			target.Set(reflect.MakeMap(f.typ))
		}
		key := reflect.ValueOf(label(at.block))
		if target.MapIndex(key).IsValid() {
			d.warn(at.block.DefRange(), problem.Repeated, "Block is repeated", "This replaces the earlier %s %q. Remove or rename one of them.", f.name, label(at.block))
		}
		target.SetMapIndex(key, value)
	}
	in.add(f.goName, at)
}

func (d *decoder) checkLabels(b *hclsyntax.Block, labelled bool) bool {
	switch {
	case labelled && len(b.Labels) == 0:
		d.fail(b.TypeRange, problem.InvalidLabel, "Missing label", `The %s block needs a name: %[1]s "name" { ... }.`, b.Type)
	case labelled && len(b.Labels) > 1:
		d.fail(b.LabelRanges[1], problem.InvalidLabel, "Extraneous label", "The %s block takes one label.", b.Type)
	case !labelled && len(b.Labels) > 0:
		d.fail(b.LabelRanges[0], problem.InvalidLabel, "Extraneous label", "The %s block takes no label here.", b.Type)
	default:
		return true
	}
	d.gap(b.Type, b.DefRange())
	return false
}

// checkRepeat refuses a second block where there is room for one.
func (d *decoder) checkRepeat(in *Origin, f *field, b *hclsyntax.Block) {
	if f.kind == listBlock || f.kind == keyedBlock {
		return
	}
	if attr, ok := in.block.Body.Attributes[b.Type]; ok && f.assignable {
		d.fail(b.TypeRange, problem.Repeated, "Duplicate "+b.Type+" block", "%q is also set as an argument on line %d. Use one form.", b.Type, attr.NameRange.Start.Line)
	}
	switch earlier := in.list(f.goName); {
	case len(earlier) == 0:
	case b.Type == "vault" && in.block.Type == "group":
		d.warn(b.DefRange(), problem.Repeated, "Block is repeated", "This replaces the vault block on line %d. Merge them.", earlier[0].block.TypeRange.Start.Line)
	default:
		d.fail(b.TypeRange, problem.Repeated, "Duplicate "+b.Type+" block",
			"Only one is allowed here, and there is one on line %d. Merge them.", earlier[0].block.TypeRange.Start.Line)
	}
}

// affordCopies pays for using decoded blocks once more.
func (d *decoder) affordCopies(blocks []*Origin) bool {
	for _, at := range blocks {
		if !d.Meter.Spend(at.cost, at.block.TypeRange) {
			return false
		}
	}
	return true
}

// mapBlock decodes a block whose keys are the author's own.
func (d *decoder) mapBlock(target reflect.Value, f *field, b *hclsyntax.Block, scope *hcl.EvalContext) {
	if !d.affordHeader(b) {
		return
	}
	if f.kind == freeBlock {
		target.Set(reflect.ValueOf(d.freeForm(b.Body, scope, 0)))
		return
	}
	for _, nested := range b.Body.Blocks {
		d.fail(nested.TypeRange, problem.UnknownBlock, "Unsupported block type", "The %s block holds only arguments, not a %q block.", b.Type, nested.Type)
	}
	target.Set(reflect.MakeMapWithSize(f.typ, len(b.Body.Attributes)))
	element := reflect.New(f.typ.Elem()).Elem()
	for _, attr := range inOrder(b.Body) {
		d.Meter.Spend(budget.Cost{Steps: budget.Element, Bytes: float64(len(attr.Name))}, attr.NameRange)
		element.SetZero()
		d.assign(element, attr, false, scope)
		target.SetMapIndex(reflect.ValueOf(&attr.Name).Elem(), element)
	}
}
