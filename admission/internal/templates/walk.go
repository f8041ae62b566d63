package templates

import (
	"fmt"
	"slices"
	"text/template/parse"
)

// reach says whether a part of a template runs. One that cannot is not walked.
type reach bool

const (
	perhaps reach = false
	surely  reach = true
)

type variable struct {
	name string
	value
}

// fails reports a step that fails whenever it runs.
func (in *inspection) fails(r reach, at parse.Node, words, format string, args ...any) {
	if len(in.Faults) == maxFaults {
		return
	}
	span := in.span(at.Position(), words)
	detail := fmt.Sprintf("Line %d ", span.Line) + fmt.Sprintf(format, args...)
	in.fault(Fault{Code: CodeCall, Certain: bool(r), Span: span, Detail: detail})
}

// invoke walks a named template, the first time that it is asked for.
func (in *inspection) invoke(name string, dot value, r reach) {
	if in.invoked[name] {
		in.write(hole, 0, r)
		return
	}
	if in.invoked == nil {
		in.invoked = make(map[string]bool)
	}
	in.invoked[name] = true
	outer := in.variables
	in.variables = []variable{{"$", dot}}
	in.walk(in.trees[name].Root, dot, r)
	in.variables = outer
}

func (in *inspection) walk(list *parse.ListNode, dot value, r reach) {
	if list == nil {
		return
	}
	scope := len(in.variables)
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.TextNode:
			if in.Env || !in.written {
				in.write(string(n.Text), n.Pos, r)
			}
		case *parse.ActionNode:
			if v := in.pipeline(n.Pipe, dot, r); len(n.Pipe.Decl) == 0 {
				in.checkJSON(v.from, n.Pos, r)
				in.write(hole, n.Pos, r)
			}
		case *parse.TemplateNode:
			if in.trees[n.Name] == nil {
				in.fails(r, n, "template", "includes template %.80q, which it does not define.", n.Name)
			} else {
				in.invoke(n.Name, in.pipeline(n.Pipe, dot, r), r)
			}
		case *parse.IfNode, *parse.WithNode, *parse.RangeNode:
			in.branch(branchOf(n), dot, r)
		}
	}
	in.variables = in.variables[:scope]
}

func (in *inspection) branch(b *parse.BranchNode, dot value, r reach) {
	scope := len(in.variables)
	defer func() { in.variables = in.variables[:scope] }()
	subject, inner := in.pipeline(b.Pipe, dot, r), dot
	taken, known := subject.truth()
	switch b.NodeType {
	case parse.NodeWith:
		inner = subject
	case parse.NodeRange:
		if subject.is(text | boolean | item) {
			in.fails(r, b, "range", "ranges over %s. It needs a list or a map, such as split gives.", subject)
		}
		inner, known = value{kind: subject.element()}, subject.kind == nothing
		for i := scope; i < len(in.variables); i++ {
			in.variables[i].value = value{}
		}
		if len(b.Pipe.Decl) > 0 && b.ElseList == nil { // in else, the last is still the list
			in.variables[len(in.variables)-1].value = inner
		}
	}
	in.conditions++
	defer func() { in.conditions-- }()
	switch {
	case known && taken:
		in.walk(b.List, inner, r)
	case known:
		in.walk(b.ElseList, dot, r)
	default:
		before := in.line
		in.walk(b.List, inner, perhaps)
		after := in.line
		in.line = before
		in.walk(b.ElseList, dot, perhaps)
		in.join(after)
	}
}

func (in *inspection) pipeline(pipe *parse.PipeNode, dot value, r reach) value {
	if pipe == nil {
		return value{kind: nothing}
	}
	var piped []value // none, or the result so far
	for _, command := range pipe.Cmds {
		if command.Args[0].Type() == parse.NodeNil {
			in.fails(r, command, "nil", "has nil by itself, which can only be an argument.")
		}
		piped = []value{in.command(command.Args[0], command.Args[1:], piped, dot, r)}
	}
	for _, v := range pipe.Decl {
		in.variables = append(in.variables, variable{v.Ident[0], piped[0]})
	}
	return piped[0]
}

func (in *inspection) command(head parse.Node, args []parse.Node, piped []value, dot value, r reach) value {
	var v value
	switch n := head.(type) {
	case *parse.IdentifierNode:
		return in.call(n, args, piped, dot, r)
	case *parse.FieldNode:
		return in.field(n, dot, n.Ident, args, dot, r)
	case *parse.ChainNode:
		if v = in.command(n.Node, nil, nil, dot, r); v.kind == scratch {
			in.checkScratch(n, len(args)+len(piped), r)
		}
		return in.field(n, v, n.Field, args, dot, r)
	case *parse.VariableNode:
		if v = in.variable(n.Ident[0]); len(n.Ident) > 1 {
			return in.field(n, v, n.Ident[1:], args, dot, r)
		}
	case *parse.PipeNode:
		v = in.pipeline(n, dot, r)
	case *parse.DotNode:
		v = dot
	case *parse.StringNode:
		v = value{kind: text, literal: true, text: n.Text}
	case *parse.NumberNode:
		v = value{kind: numberKind(n), literal: true, text: n.Text}
	case *parse.BoolNode:
		v = value{kind: boolean, literal: true, text: n.String()}
	}
	if len(args)+len(piped) > 0 {
		in.fails(r, head, "", "gives arguments to something that is no function. Put the function's name first, and parentheses around each inner call.")
		return value{}
	}
	return v
}

func (in *inspection) variable(name string) value {
	for _, v := range slices.Backward(in.variables) {
		if v.name == name && !in.reassigned[name] {
			return v.value
		}
	}
	return value{}
}

// field reads a field of a value, or calls its method.
func (in *inspection) field(at parse.Node, of value, names []string, args []parse.Node, dot value, r reach) value {
	for _, name := range names {
		of = in.member(at, of, name, r)
	}
	if of.kind != nothing {
		for _, arg := range args {
			in.command(arg, nil, nil, dot, perhaps)
		}
	}
	return of
}

func (in *inspection) call(name *parse.IdentifierNode, nodes []parse.Node, piped []value, dot value, r reach) value {
	f := lookup(name.Ident)
	if given := len(nodes) + len(piped); !f.takes(given) {
		hint := " An inner call needs parentheses."
		if len(piped) > 0 {
			hint = " The value that is piped in counts as the last."
		} else if given < f.required {
			hint = ""
		}
		in.fails(r, name, f.Name, "calls %s, which takes %s, with %d.%s", f.Name, f.arity(), given, hint)
		return value{}
	}
	args := make([]value, 0, len(nodes)+1)
	for i, node := range nodes {
		lazy := i > 0 && (f.Name == "and" || f.Name == "or")
		args = append(args, in.command(node, nil, nil, dot, r && reach(!lazy)))
	}
	args = append(args, piped...)
	if f.Name != "index" || len(args) > 1 { // without a key, it takes anything
		in.checkArguments(name, f, args, r)
	}

	call := Call{Function: f, Certain: bool(r)}
	if len(args) > 0 && args[0].literal {
		call.Argument, call.Role = args[0].text, f.parameter(0, len(args)).role
	}
	if f.Denied || f.Reads != "" || call.Role == NamesFile || call.Role == NamesVariable {
		call.Span = in.span(name.Pos, f.Name)
		in.Calls = append(in.Calls, call)
	}
	switch {
	case f.fails && r == surely:
		in.fails(r, name, f.Name, "calls %s outside any condition.", f.Name)
	case f.Name == "index" && len(args) == 2 && !in.tooEarly(name, args[0], r):
		return value{kind: args[0].element()}
	case f.Name == "env" || f.Name == "mustEnv":
		return value{kind: f.result, env: call.Argument}
	}
	return value{kind: f.result, from: f}
}
