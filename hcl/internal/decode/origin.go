package decode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// Origin ties a decoded struct to the block that it came from.
type Origin struct {
	block    *hclsyntax.Block
	plan     *plan // nil for a block whose keys are the author's own
	children []children
	cost     budget.Cost // of decoding it
}

// children are the origins of one field's blocks, in the field's order.
type children struct {
	field   string
	origins []*Origin
}

func (o *Origin) slot(field string) *[]*Origin {
	for i := range o.children {
		if o.children[i].field == field {
			return &o.children[i].origins
		}
	}
	o.children = append(o.children, children{field: field})
	return &o.children[len(o.children)-1].origins
}

func (o *Origin) list(field string) []*Origin {
	for _, c := range o.children {
		if c.field == field {
			return c.origins
		}
	}
	return nil
}

func (o *Origin) child(field string, i int) *Origin   { return o.list(field)[i] }
func (o *Origin) set(field string, origins []*Origin) { *o.slot(field) = origins }

func (o *Origin) add(field string, origin *Origin) {
	slot := o.slot(field)
	*slot = append(*slot, origin)
}

func (o *Origin) label() string {
	if len(o.block.Labels) == 0 {
		return ""
	}
	return o.block.Labels[0]
}

// attribute returns where an attribute is written, or else the block's header.
func (o *Origin) attribute(name string) hcl.Range {
	if attr, ok := o.block.Body.Attributes[name]; ok {
		return attr.SrcRange
	}
	return o.block.DefRange()
}

// Find returns where a path below o is written or, failing that, its nearest
// ancestor.
func (o *Origin) Find(path string) hcl.Range {
	if o.plan == nil && o.children == nil {
		return findInBlock(o.block, path)
	}
	var best children
	var rest string
	for _, c := range o.children {
		if after, ok := cutName(path, c.field); ok && len(c.origins) > 0 && len(c.field) > len(best.field) {
			best, rest = c, after
		}
	}
	if best.origins != nil {
		return findAmong(o, best.origins, rest)
	}
	name, rest := nextName(path)
	if o.plan == nil { // a group made for a lone task
		return o.block.DefRange()
	}
	if f, ok := o.plan.byGoName[name]; ok {
		name = f.name
	} else if _, ok := o.plan.byName[name]; !ok && name == "Name" && len(o.block.Labels) > 0 {
		return o.block.LabelRanges[0]
	}
	if attr, ok := o.block.Body.Attributes[name]; ok {
		return findInExpression(attr.Expr, rest, attr.SrcRange)
	}
	return o.block.DefRange()
}

// findAmong picks a block by index or by label. Else it takes the first.
func findAmong(parent *Origin, origins []*Origin, path string) hcl.Range {
	if i, rest, ok := cutIndex(path); ok {
		if i < len(origins) {
			return origins[i].Find(rest)
		}
		return parent.block.DefRange()
	}
	for _, o := range slices.Backward(origins) {
		if rest, ok := cutName(path, o.label()); ok {
			return o.Find(rest)
		}
	}
	return origins[0].Find(path)
}

func findInBlock(b *hclsyntax.Block, path string) hcl.Range {
	for _, label := range b.Labels {
		if rest, ok := cutName(path, label); ok {
			path = skipIndex(rest)
		}
	}
	name, rest := nextName(path)
	var same []*hclsyntax.Block
	for _, nested := range b.Body.Blocks {
		if nested.Type == name {
			same = append(same, nested)
		}
	}
	if i, after, _ := cutIndex(rest); i < len(same) {
		return findInBlock(same[i], after)
	}
	if attr, ok := b.Body.Attributes[path]; ok { // a key with dots, in JSON
		return attr.SrcRange
	}
	if attr, ok := b.Body.Attributes[name]; ok {
		return findInExpression(attr.Expr, rest, attr.SrcRange)
	}
	return b.DefRange()
}

func findInExpression(expr hclsyntax.Expression, path string, whole hcl.Range) hcl.Range {
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		if i, rest, ok := cutIndex(path); ok && i < len(e.Exprs) {
			return findInExpression(e.Exprs[i], rest, e.Exprs[i].Range())
		}
	case *hclsyntax.ObjectConsExpr:
		path = skipIndex(path) // a literal object is a list of one
		for _, item := range e.Items {
			if rest, ok := cutName(path, writtenKey(item.KeyExpr)); ok {
				return findInExpression(item.ValueExpr, rest, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
			}
		}
	}
	return whole
}

// writtenKey returns an object's key if it needs no evaluation.
func writtenKey(expr hclsyntax.Expression) string {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		expr = template.Parts[0]
	}
	if text, ok := literalText(expr); ok {
		return text
	}
	return hcl.ExprAsKeyword(expr)
}

func nextName(path string) (name, rest string) {
	end := strings.IndexAny(path, ".[")
	if end < 0 {
		return path, ""
	}
	return path[:end], strings.TrimPrefix(path[end:], ".")
}

// cutName removes a leading name, which may itself hold dots.
func cutName(path, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, name)
	if !ok || name == "" || rest != "" && rest[0] != '.' && rest[0] != '[' {
		return path, false
	}
	return strings.TrimPrefix(rest, "."), true
}

func cutIndex(path string) (i int, rest string, ok bool) {
	digits, rest, closed := strings.Cut(strings.TrimPrefix(path, "["), "]")
	i, err := strconv.Atoi(digits)
	if !strings.HasPrefix(path, "[") || !closed || err != nil || i < 0 {
		return 0, path, false
	}
	return i, strings.TrimPrefix(rest, "."), true
}

func skipIndex(path string) string {
	_, rest, _ := cutIndex(path)
	return rest
}
