package eval

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tacit/tacit/admission/spec"
	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/problem"
)

func (ev *Evaluator) call(e *hclsyntax.FunctionCallExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	fn, known := library()[e.Name]
	switch {
	case !ev.Meter.Steps(budget.Call, e.NameRange):
		return cty.DynamicVal, nil
	case ev.constant:
		return cty.DynamicVal, problem.At(e.NameRange, problem.InvalidExpression, "Function calls not allowed",
			"A variable's value cannot call %s. Work it out in a locals block.", e.Name)
	case !known:
		ev.Meter.Steps(budget.Diagnostic, e.NameRange)
		return cty.DynamicVal, problem.Respell(problem.At(e.NameRange, problem.UnknownFunction, "Call to unknown function",
			"There is no function named %q.%s", e.Name, spec.DidYouMean(e.Name, maps.Keys(library()))), e.NameRange, e.Name, spec.Meant(e.Name, maps.Keys(library())))
	case fn.files && !ev.Files:
		return cty.DynamicVal, problem.At(e.NameRange, problem.FileAccess, "File access is disabled",
			"%s would use the server's file system. Parse the job where its files are, with the command line, or pass the value as a variable.", e.Name)
	case fn.form != nil:
		return fn.form(ev, e, scope)
	}
	args, diags := ev.arguments(e, fn.Function, scope)
	if diags.HasErrors() || !cty.TupleVal(args).IsWhollyKnown() {
		return cty.DynamicVal, diags
	}
	if fn.files && e.Name != "pathexpand" {
		args[0] = ev.inDir(args[0])
	}
	if fn.check != nil {
		if err := fn.check(args); err != nil {
			return cty.DynamicVal, ev.callFailure(e, err)
		}
	}
	cost := ev.walking(args...) // go-cty checks every argument throughout
	if fn.price != nil {
		cost = cost.Plus(fn.price(site{ev, e.Range()}, args))
	}
	if !ev.Meter.Spend(cost, e.Range()) {
		return cty.DynamicVal, nil
	}
	result, err := fn.Call(args)
	if err != nil {
		return cty.DynamicVal, ev.callFailure(e, err)
	}
	return result, diags
}

// inDir makes a relative path start at the evaluator's folder.
func (ev *Evaluator) inDir(path cty.Value) cty.Value {
	if text, ok := Text(path); ok && ev.Dir != "" && !filepath.IsAbs(text) && !strings.HasPrefix(text, "~") {
		return cty.StringVal(filepath.Join(ev.Dir, text))
	}
	return path
}

// arguments evaluates a call's arguments and converts them to its parameters' types.
func (ev *Evaluator) arguments(e *hclsyntax.FunctionCallExpr, fn function.Function, scope *hcl.EvalContext) ([]cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	args := make([]cty.Value, len(e.Args))
	for i, arg := range e.Args {
		var argDiags hcl.Diagnostics
		args[i], argDiags = ev.Value(arg, scope)
		diags = append(diags, argDiags...)
	}
	if e.ExpandFinal {
		last := args[len(args)-1]
		if !last.IsKnown() {
			return args, diags
		}
		if last.IsNull() || !IsList(last.Type()) {
			return nil, append(diags, problem.At(argumentRange(e, len(args)), problem.InvalidExpression, "Invalid function argument",
				`The argument before "..." must be a list, not %s.`, Describe(last))...)
		}
		args = append(args[:len(args)-1], last.AsValueSlice()...)
	}
	params, rest := fn.Params(), fn.VarParam()
	if len(args) < len(params) || len(args) > len(params) && rest == nil {
		return nil, append(diags, wrongCount(e, len(params), rest != nil)...)
	}
	for i := range args {
		param := rest
		if i < len(params) {
			param = &params[i]
		}
		var err error
		if args[i], err = ev.Convert(args[i], param.Type, argumentRange(e, i)); err != nil {
			return nil, append(diags, ev.callFailure(e, function.NewArgError(i, err))...)
		}
	}
	return args, diags
}

func argumentRange(e *hclsyntax.FunctionCallExpr, i int) hcl.Range {
	if len(e.Args) == 0 {
		return e.Range()
	}
	return e.Args[min(i, len(e.Args)-1)].Range()
}

func wrongCount(e *hclsyntax.FunctionCallExpr, want int, orMore bool) hcl.Diagnostics {
	bound, plural := "", "s"
	if orMore {
		bound = "at least "
	}
	if want == 1 {
		plural = ""
	}
	return problem.At(e.Range(), problem.InvalidExpression, "Wrong number of arguments", "%s takes %s%d argument%s.", e.Name, bound, want, plural)
}

func (ev *Evaluator) callFailure(e *hclsyntax.FunctionCallExpr, err error) hcl.Diagnostics {
	if arg, ok := errors.AsType[function.ArgError](err); ok {
		return problem.At(argumentRange(e, arg.Index), problem.InvalidExpression, "Invalid function argument",
			"Argument %d of %s is unsuitable: %s.", arg.Index+1, e.Name, strings.TrimSuffix(err.Error(), "."))
	}
	if crash, ok := errors.AsType[function.PanicError](err); ok { // its text is a stack trace
		ev.Meter.Spend(budget.Cost{Steps: float64(len(crash.Stack))}, e.Range())
		return problem.At(e.Range(), problem.InvalidExpression, "Error in function call", "%s cannot use these arguments: %v.", e.Name, crash.Value)
	}
	return problem.At(e.Range(), problem.InvalidExpression, "Error in function call", "%s failed: %s.", e.Name, strings.TrimSuffix(err.Error(), "."))
}
