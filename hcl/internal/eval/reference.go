package eval

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
)

// reference resolves a name. One that the jobspec does not define is left for
// the node that runs the task.
func (ev *Evaluator) reference(e *hclsyntax.ScopeTraversalExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	root := e.Traversal.RootName()
	name, _ := secondName(e.Traversal)
	ev.Meter.Steps(budget.Name(root)+budget.Name(name), e.SrcRange)
	for ; scope != nil; scope = scope.Parent() {
		if value, ok := scope.Variables[root]; ok {
			return ev.traverse(value, e.Traversal[1:])
		}
		ev.Meter.Spend(budget.Cost{Steps: float64(1+budget.Name(root)) / 8}, e.SrcRange)
	}
	switch {
	case ev.constant:
		return cty.DynamicVal, problem.At(e.SrcRange, problem.InvalidExpression, "Variables not allowed",
			`A variable's value cannot refer to %q. Quote a string, and write "$${" for a literal "${".`, root)
	case root == "var":
		return member(ev, e, "variable", ev.variables, func(v cty.Value) cty.Value { return v })
	case root == "local":
		return member(ev, e, "local value", ev.locals, ev.resolve)
	case isWorkspaceName(e):
		return cty.StringVal(ev.Workspace), nil
	}
	ev.noteUnqualified(e)
	return cty.StringVal(ev.runtimeReference(e)), nil
}

// member resolves a reference into var or local.
func member[T any](ev *Evaluator, e *hclsyntax.ScopeTraversalExpr, kind string, declared map[string]T,
	valueOf func(T) cty.Value,
) (cty.Value, hcl.Diagnostics) {
	name, named := secondName(e.Traversal)
	if !named {
		if !ev.Meter.Steps(len(declared)*budget.Iteration, e.SrcRange) {
			return cty.DynamicVal, nil
		}
		all := make(map[string]cty.Value, len(declared))
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			all[name] = valueOf(declared[name])
		}
		return ev.traverse(cty.ObjectVal(all), e.Traversal[1:])
	}
	entry, ok := declared[name]
	if !ok {
		ev.Meter.Steps(budget.Diagnostic, e.SrcRange)
		diags := problem.At(e.SrcRange, problem.UndefinedName, "Undefined "+kind,
			"The jobspec declares no %s named %q.%s", kind, name, spec.DidYouMean(name, maps.Keys(declared)))
		where := e.SrcRange
		where.End.Byte = e.Traversal[1].SourceRange().End.Byte
		where.Start.Byte = where.End.Byte - len(name)
		return cty.DynamicVal, problem.Respell(diags, where, name, spec.Meant(name, maps.Keys(declared)))
	}
	return ev.traverse(valueOf(entry), e.Traversal[2:])
}

// secondName returns the b of a.b or a["b"].
func secondName(t hcl.Traversal) (string, bool) {
	if len(t) > 1 {
		switch step := t[1].(type) {
		case hcl.TraverseAttr:
			return step.Name, true
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return Text(step.Key)
			}
		}
	}
	return "", false
}

func isWorkspaceName(expr hclsyntax.Expression) bool {
	e, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(e.Traversal) != 2 || e.Traversal.RootName() != "workspace" {
		return false
	}
	name, _ := secondName(e.Traversal)
	return name == "name"
}

// runtimeReference returns a reference as the interpolation that the author
// wrote, with any spaces inside its braces.
func (ev *Evaluator) runtimeReference(e *hclsyntax.ScopeTraversalExpr) string {
	if ev.Source == nil {
		return "${" + ev.spell(e.Traversal) + "}"
	}
	start, end := e.SrcRange.Start.Byte, e.SrcRange.End.Byte
	before, after := bytes.TrimRight(ev.Source[:start], " "), bytes.TrimLeft(ev.Source[end:], " ")
	ev.Meter.Spend(budget.Cost{Bytes: float64(len(ev.Source) - len(before) - len(after))}, e.SrcRange)
	if bytes.HasSuffix(before, []byte("${")) && bytes.HasPrefix(after, []byte("}")) {
		start, end = len(before), len(ev.Source)-len(after)
	}
	return "${" + string(ev.Source[start:end]) + "}"
}

// spell writes a traversal whose source is inside a JSON string, where escapes
// hide its offsets.
func (ev *Evaluator) spell(t hcl.Traversal) string {
	var text strings.Builder
	text.WriteString(t.RootName())
	for _, step := range t[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			text.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			if !ev.Meter.Value(step.Key, step.SrcRange) {
				return ""
			}
			key, _ := Text(step.Key)
			if step.Key.Type() == cty.String {
				key = strconv.Quote(key)
			}
			text.WriteString("[" + key + "]")
		}
	}
	return text.String()
}
