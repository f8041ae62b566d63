package templates

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/tacit/tacit/admission/spec"
)

// The codes of the faults in a template's text.
const (
	CodeSyntax          = "template-syntax"
	CodeUnknownFunction = "template-unknown-function"
	CodeCall            = "template-call"
	CodeEnv             = "template-env"
)

// Fault is something in a template that kills its task.
type Fault struct {
	Code    string
	Certain bool // otherwise it depends on data, as on which branch runs
	Span    spec.Span
	Detail  string
	Fix     *spec.Fix
}

// Call is one whose success depends on the task or the client.
type Call struct {
	*Function
	Certain bool // it runs whatever the data
	Span    spec.Span

	// Argument is the first one, if it is a literal string, and Role its role.
	Argument string
	Role     Role
}

// Report is what can be said of a template without running it.
type Report struct {
	Faults []Fault
	Calls  []Call

	// Opening is the start of the result, as far as no data decides it.
	Opening string

	// Sets are the variables of an env template. If it is Open it may set others.
	Sets []string
	Open bool
}

// Options are what bears on a template's text.
type Options struct {
	Env, ErrorOnMissingKey bool // the block's settings

	// Example, unless nil, gives the value of a variable of the task or, if only its
	// form is known, one of that form.
	Example func(name string) (string, bool)
}

// maxFaults is where the report on one template stops growing.
const maxFaults = 10

// Inspect parses a template. The caller bounds the work by [Text.Cost].
func Inspect(t Text, opts Options) Report {
	in := inspection{Text: t, Options: opts, trees: make(map[string]*parse.Tree)}
	left, right := t.delimiters()
	if !opts.Env && !strings.Contains(t.Data, left) {
		return Report{Opening: t.Data}
	}
	root := parse.New("")
	root.Mode = parse.SkipFuncCheck // so that one answer names every unknown function
	if _, err := root.Parse(t.Data, left, right, in.trees); err != nil {
		return Report{Faults: []Fault{in.syntaxFault(err)}, Open: true}
	}
	names := slices.Sorted(maps.Keys(in.trees))
	for _, name := range names {
		in.survey(in.trees[name].Root)
	}
	if len(in.Faults) > 0 {
		return Report{Faults: in.Faults, Open: true}
	}
	in.invoke("", value{kind: nothing}, surely)
	in.endLine(surely)
	if in.indirect {
		in.Env = false // what these give is a function's result
		for _, name := range names {
			in.invoke(name, value{}, perhaps)
		}
	}
	return in.Report
}

// inspection is the state of one call to Inspect.
type inspection struct {
	Text
	Options
	Report

	trees      map[string]*parse.Tree
	lineStarts []int
	reassigned map[string]bool // variables, whose values are therefore unknown
	indirect   bool            // a function may run the defined templates

	invoked    map[string]bool
	variables  []variable
	conditions int  // how many if, with and range blocks the walk is in
	written    bool // the result may have begun
	line       line
}

func (in *inspection) fault(f Fault) {
	if len(in.Faults) < maxFaults && !slices.ContainsFunc(in.Faults, func(old Fault) bool { return old.Span == f.Span }) {
		in.Faults = append(in.Faults, f)
	}
}

// span places words at an offset of the text.
func (in *inspection) span(pos parse.Pos, words string) spec.Span {
	if in.lineStarts == nil {
		offset := 0
		for line := range strings.Lines(in.Data) {
			in.lineStarts = append(in.lineStarts, offset)
			offset += len(line)
		}
	}
	return spec.Span{Line: sort.SearchInts(in.lineStarts, int(pos)+1), Text: words}
}

// syntaxFault reads the parser's error, which is "template: :LINE: message".
func (in *inspection) syntaxFault(err error) Fault {
	number, message, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: :"), ": ")
	if before, start, found := strings.Cut(message, " started at :"); found {
		message, number = before, start
	}
	line, _ := strconv.Atoi(number)
	line = min(line, strings.Count(strings.TrimSuffix(in.Data, "\n"), "\n")+1)
	left, right := in.delimiters()
	remedy := in.foreignHint()
	if message == "unexpected EOF" {
		message, remedy = "a block is never closed", fmt.Sprintf(" Each if, with and range needs its %s end %s.", left, right)
	}
	return Fault{
		Code: CodeSyntax, Certain: true, Span: spec.Span{Line: line},
		Detail: fmt.Sprintf("Line %d does not parse: %.200s.%s", line, message, remedy),
	}
}

func (in *inspection) foreignHint() string {
	left, _ := in.delimiters()
	return fmt.Sprintf(" If this %s is meant for another program, give the block a left_delimiter and a right_delimiter that the text does not use.", left)
}

// survey finds what the parser would refuse in any branch, and what the walk
// must know beforehand.
func (in *inspection) survey(node parse.Node) {
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range spec.Value(n).Nodes {
			in.survey(child)
		}
	case *parse.ActionNode:
		in.survey(n.Pipe)
	case *parse.TemplateNode:
		in.survey(n.Pipe)
	case *parse.ChainNode:
		in.survey(n.Node)
	case *parse.PipeNode:
		in.surveyPipe(spec.Value(n))
	case *parse.IdentifierNode:
		if f := lookup(n.Ident); f == nil {
			in.unknownFunction(n)
		} else if f.Name == "executeTemplate" {
			in.indirect = true
		}
	default:
		if b := branchOf(node); b != nil {
			in.survey(b.Pipe)
			in.survey(b.List)
			in.survey(b.ElseList)
		}
	}
}

func (in *inspection) surveyPipe(pipe parse.PipeNode) {
	for _, v := range pipe.Decl {
		if pipe.IsAssign {
			if in.reassigned == nil {
				in.reassigned = make(map[string]bool)
			}
			in.reassigned[v.Ident[0]] = true
		}
	}
	for _, command := range pipe.Cmds {
		for _, arg := range command.Args {
			in.survey(arg)
		}
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch n := node.(type) {
	case *parse.IfNode:
		return &n.BranchNode
	case *parse.WithNode:
		return &n.BranchNode
	case *parse.RangeNode:
		return &n.BranchNode
	}
	return nil
}

func (in *inspection) unknownFunction(n *parse.IdentifierNode) {
	if len(in.Faults) == maxFaults {
		return
	}
	f := Fault{Code: CodeUnknownFunction, Certain: true, Span: in.span(n.Pos, n.Ident)}
	f.Detail = fmt.Sprintf("Line %d calls %.80q, which is no function of a template.", f.Span.Line, n.Ident)
	near, names := SprigPrefix+n.Ident, slices.Values(Names())
	if lookup(near) == nil {
		near = spec.Closest(n.Ident, names)
	}
	switch {
	case near != "" && len(n.Ident) > 2:
		f.Detail += fmt.Sprintf(" Did you mean %q?", near)
		if strings.EqualFold(near, n.Ident) || len(n.Ident) > 4 && near == spec.Meant(n.Ident, names) {
			f.Fix = &spec.Fix{Title: "Call " + near, Old: n.Ident, New: near}
		}
	case n.Ident == strings.ToUpper(n.Ident):
		f.Detail += fmt.Sprintf(" To read a variable, write env %.80q.", n.Ident)
	default:
		f.Detail += in.foreignHint()
	}
	in.fault(f)
}
