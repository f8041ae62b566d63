package decode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// Place is where a path is written or, failing that, its nearest ancestor.
type Place struct {
	Range hcl.Range
	Block *hclsyntax.Block // the innermost that the path leads to or into

	// Key is the name of the argument, block or map key, and Value what it is set
	// to. A block has no Value, and a list's element no Key.
	Key   hcl.Range
	Value hclsyntax.Expression

	// Missing is the name, as a jobspec has it, of the first step that is not written.
	Missing string
}

func atBlock(b *hclsyntax.Block, missing string) Place {
	return Place{Range: b.DefRange(), Block: b, Key: b.TypeRange, Missing: missing}
}

func atAttribute(b *hclsyntax.Block, attr *hclsyntax.Attribute, rest spec.Path) Place {
	return Place{Range: attr.SrcRange, Block: b, Key: attr.NameRange, Value: attr.Expr}.find(rest)
}

// Find returns the place of a path below o.
func (o *Origin) Find(path spec.Path) Place {
	if o.plan == nil && o.children == nil {
		return findInBlock(o.block, path)
	}
	var origins []*Origin
	var below spec.Path
	for head, rest := range path.Splits() { // the longest wins: a runner block is Meta.tacit_runner
		if list := o.list(head); len(list) > 0 {
			origins, below = list, rest
		}
	}
	if origins != nil {
		return o.findAmong(origins, below)
	}
	name, rest := path.Cut()
	if o.plan == nil { // a group made for a lone task
		return atBlock(o.block, name)
	}
	if f, ok := o.plan.byGoName[name]; ok {
		name = f.name
	} else if _, ok := o.plan.byName[name]; !ok && name == "Name" && len(o.block.Labels) > 0 {
		return Place{Range: o.block.LabelRanges[0], Block: o.block}
	}
	if attr, ok := o.block.Body.Attributes[name]; ok {
		return atAttribute(o.block, attr, rest)
	}
	return atBlock(o.block, name)
}

// findAmong picks one of o's blocks by index or by label. Else it takes the first.
func (o *Origin) findAmong(origins []*Origin, path spec.Path) Place {
	if i, rest, ok := cutIndex(path); ok {
		if i < len(origins) {
			return origins[i].Find(rest)
		}
		return atBlock(o.block, origins[0].block.Type)
	}
	for _, origin := range slices.Backward(origins) {
		if rest, ok := cutName(path, label(origin.block)); ok {
			return origin.Find(rest)
		}
	}
	return origins[0].Find(path)
}

func findInBlock(b *hclsyntax.Block, path spec.Path) Place {
	for _, label := range b.Labels {
		if rest, ok := cutName(path, label); ok {
			_, path, _ = cutIndex(rest)
		}
	}
	name, rest := path.Cut()
	var same []*hclsyntax.Block
	for _, nested := range b.Body.Blocks {
		if nested.Type == name {
			same = append(same, nested)
		}
	}
	if i, after, _ := cutIndex(rest); i < len(same) {
		return findInBlock(same[i], after)
	}
	if attr, ok := b.Body.Attributes[string(path)]; ok { // a key with dots, in JSON
		return atAttribute(b, attr, "")
	}
	if attr, ok := b.Body.Attributes[name]; ok {
		return atAttribute(b, attr, rest)
	}
	return atBlock(b, name)
}

// find follows a path into the value.
func (p Place) find(path spec.Path) Place {
	switch e := p.Value.(type) {
	case *hclsyntax.TupleConsExpr:
		if i, rest, ok := cutIndex(path); ok && i < len(e.Exprs) {
			return Place{Range: e.Exprs[i].Range(), Block: p.Block, Value: e.Exprs[i]}.find(rest)
		}
	case *hclsyntax.ObjectConsExpr:
		_, path, _ = cutIndex(path) // a literal object is a list of one
		for _, item := range e.Items {
			if rest, ok := cutName(path, writtenKey(item.KeyExpr)); ok {
				key := item.KeyExpr.Range()
				return Place{Range: hcl.RangeBetween(key, item.ValueExpr.Range()), Block: p.Block, Key: key, Value: item.ValueExpr}.find(rest)
			}
		}
	}
	p.Missing, _ = path.Cut()
	return p
}

// writtenKey returns an object's key if it needs no evaluation.
func writtenKey(expr hclsyntax.Expression) string {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		expr = template.Parts[0]
	}
	if text, ok := syntax.LiteralText(expr); ok {
		return text
	}
	return hcl.ExprAsKeyword(expr)
}

// cutName removes a leading name, which may itself hold dots.
func cutName(path spec.Path, name string) (spec.Path, bool) {
	if name == "" || !path.Within(spec.Path(name)) {
		return path, false
	}
	return spec.Path(strings.TrimPrefix(string(path[len(name):]), ".")), true
}

// cutIndex removes a leading index. Without one, it gives 0 and the whole path.
func cutIndex(path spec.Path) (int, spec.Path, bool) {
	step, rest := path.Cut()
	i, err := strconv.Atoi(strings.Trim(step, "[]"))
	if err != nil || i < 0 || step[0] != '[' {
		return 0, path, false
	}
	return i, rest, true
}
