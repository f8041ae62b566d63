package query

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
)

// Condition is an expression that is true or false of a block. Null is false.
type Condition struct {
	test test
	refs []*reference
}

type test func(*Scope) (bool, error)

// CompileCondition compiles a condition.
func CompileCondition(syntax hcl.Expression) (*Condition, hcl.Diagnostics) {
	var c compiler
	test := c.compile(syntax)
	return &Condition{test: test, refs: c.refs}, c.diags
}

// Holds evaluates the condition.
func (c *Condition) Holds(s *Scope) (bool, error) { return c.test(s) }

// Reads lists the kinds of block that the condition names.
func (c *Condition) Reads() []Kind { return kindsOf(c.refs) }

// Fields lists the names that the condition reads, such as task.vault.role.
func (c *Condition) Fields() (fields []string) {
	for _, ref := range c.refs {
		if name := ref.String(); !slices.Contains(fields, name) {
			fields = append(fields, name)
		}
	}
	return fields
}

// Cause guesses which field made the condition hold: the last one that it reads
// of the block, among those that are set. It returns the name that the field has
// within its task or group, and its path; or, failing that, the block's own.
func (c *Condition) Cause(s *Scope) (string, spec.Path) {
	for _, ref := range slices.Backward(c.refs) {
		if ref.kind != s.Kind || len(ref.steps) == 0 || isUnset(ref.find(s)) {
			continue
		}
		names := ref.names
		if s.Kind == Job || s.Kind == Group || s.Kind == Task {
			names = names[1:]
		}
		return strings.Join(names, "."), s.Path().Field(string(ref.path))
	}
	return s.Kind.String(), s.Path()
}

// compiler turns a condition's logic and commonest comparisons into Go.
type compiler struct {
	refs  []*reference
	diags hcl.Diagnostics
}

func (c *compiler) compile(syntax hcl.Expression) test {
	var quick test
	switch node := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return c.compile(node.Expression)
	case *hclsyntax.UnaryOpExpr:
		if node.Op == hclsyntax.OpLogicalNot {
			return not(c.compile(node.Val))
		}
	case *hclsyntax.BinaryOpExpr:
		switch node.Op {
		case hclsyntax.OpLogicalAnd:
			return either(false, c.compile(node.LHS), c.compile(node.RHS))
		case hclsyntax.OpLogicalOr:
			return either(true, c.compile(node.LHS), c.compile(node.RHS))
		case hclsyntax.OpEqual:
			quick = c.equality(node, true)
		case hclsyntax.OpNotEqual:
			quick = c.equality(node, false)
		}
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "mentions" && len(node.Args) == 2 && !node.ExpandFinal {
			quick = c.mention(node.Args[0], node.Args[1])
		}
	}
	if quick != nil {
		return quick
	}
	return c.general(syntax)
}

func not(t test) test {
	return func(s *Scope) (bool, error) {
		holds, err := t(s)
		return !holds && err == nil, err
	}
}

// either is || when true decides and && when false does. As in HCL, a side
// that decides the result hides an error on the other.
func either(decides bool, left, right test) test {
	return func(s *Scope) (bool, error) {
		holds, leftErr := left(s)
		if leftErr == nil && holds == decides {
			return decides, nil
		}
		holds, err := right(s)
		if leftErr == nil || err == nil && holds == decides {
			return holds, err
		}
		return false, leftErr
	}
}

// equality compiles a field's comparison with null or with a string.
func (c *compiler) equality(node *hclsyntax.BinaryOpExpr, equal bool) test {
	ref := wholeReference(node.LHS)
	if ref == nil {
		return nil
	}
	if isNull(node.RHS) {
		c.refs = append(c.refs, ref)
		return func(s *Scope) (bool, error) { return isUnset(ref.find(s)) == equal, nil }
	}
	want, ok := stringLiteral(node.RHS)
	if !ok || ref.typ.Kind() != reflect.String {
		return nil
	}
	c.refs = append(c.refs, ref)
	return func(s *Scope) (bool, error) { return (ref.text(s) == want) == equal, nil }
}

func (c *compiler) mention(field, literal hcl.Expression) test {
	ref := wholeReference(field)
	text, ok := stringLiteral(literal)
	if ref == nil || !ok || text == "" {
		return nil
	}
	c.refs = append(c.refs, ref)
	return func(s *Scope) (bool, error) { return mentions(ref.find(s), text), nil }
}

// general leaves the expression to HCL. Most blocks set none of the fields
// that it reads, and for those the answer is worked out only once. If it then
// has none, as when an absent option is compared with a number, it is false.
func (c *compiler) general(syntax hcl.Expression) test {
	e, diags := compile(syntax, false)
	c.refs, c.diags = append(c.refs, e.refs...), append(c.diags, diags...)
	whenBlank := sync.OnceValue(func() bool {
		holds, _ := e.holds(&Scope{})
		return holds
	})
	return func(s *Scope) (bool, error) {
		for _, ref := range e.refs {
			if !ref.blank(s) {
				return e.holds(s)
			}
		}
		return whenBlank(), nil
	}
}

func (e *expression) holds(s *Scope) (bool, error) {
	value, err := e.evaluate(s, cty.Bool)
	return err == nil && !value.IsNull() && value.True(), err
}

// wholeReference returns the expression as a reference, if it is nothing more.
func wholeReference(syntax hcl.Expression) *reference {
	if node, ok := syntax.(*hclsyntax.ScopeTraversalExpr); ok {
		if ref, _ := bind(node.Traversal); ref != nil && ref.free == nil {
			return ref
		}
	}
	return nil
}

func stringLiteral(syntax hcl.Expression) (string, bool) {
	node, ok := syntax.(*hclsyntax.TemplateExpr)
	if !ok || !node.IsStringLiteral() {
		return "", false
	}
	value := node.Parts[0].(*hclsyntax.LiteralValueExpr).Val
	if value.Type() != cty.String {
		return "", false
	}
	return value.AsString(), true
}
