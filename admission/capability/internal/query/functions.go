package query

import (
	"errors"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are what a rule may call. All are pure.
var functions = sync.OnceValue(func() map[string]function.Function {
	text, anything := cty.String, cty.DynamicPseudoType
	return map[string]function.Function{
		"can":             canFunc(),
		"try":             tryFunc(),
		"coalesce":        stdlib.CoalesceFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"distinct":        stdlib.DistinctFunc,
		"flatten":         stdlib.FlattenFunc,
		"format":          stdlib.FormatFunc,
		"join":            stdlib.JoinFunc,
		"jsondecode":      stdlib.JSONDecodeFunc,
		"jsonencode":      stdlib.JSONEncodeFunc,
		"keys":            stdlib.KeysFunc,
		"lookup":          function.New(lookupSpec),
		"lower":           stdlib.LowerFunc,
		"max":             stdlib.MaxFunc,
		"merge":           stdlib.MergeFunc,
		"min":             stdlib.MinFunc,
		"regex":           stdlib.RegexFunc,
		"regex_replace":   stdlib.RegexReplaceFunc,
		"regexall":        stdlib.RegexAllFunc,
		"replace":         stdlib.ReplaceFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"sort":            stdlib.SortFunc,
		"split":           stdlib.SplitFunc,
		"substr":          stdlib.SubstrFunc,
		"tonumber":        stdlib.MakeToFunc(cty.Number),
		"tostring":        stdlib.MakeToFunc(cty.String),
		"trimprefix":      stdlib.TrimPrefixFunc,
		"trimspace":       stdlib.TrimSpaceFunc,
		"trimsuffix":      stdlib.TrimSuffixFunc,
		"upper":           stdlib.UpperFunc,
		"values":          stdlib.ValuesFunc,

		"length":        Define(cty.Number, length, anything),
		"sum":           Define(cty.Number, sum, cty.List(cty.Number)),
		"as_written":    Define(anything, func(args []cty.Value) (cty.Value, error) { return args[0], nil }, anything),
		"alltrue":       Define(cty.Bool, every(true), anything),
		"anytrue":       Define(cty.Bool, every(false), anything),
		"startswith":    ofText("startswith"),
		"endswith":      ofText("endswith"),
		"strcontains":   ofText("strcontains"),
		"matches":       ofText("matches"),
		"mentions":      Define(cty.Bool, mentionsValue, anything, text),
		"calls":         Define(cty.Bool, calls, templateType, text),
		"outside_alloc": function.New(outsideAllocSpec),
	}
})

// Functions returns what a rule may call, in a map that the caller may add to.
func Functions() map[string]function.Function { return maps.Clone(functions()) }

// patternArgument says which argument of a function is a regular expression.
var patternArgument = map[string]int{"regex": 0, "regexall": 0, "regex_replace": 1, "matches": 1, "calls": 1}

// emptyArgument returns the empty value of a function's argument, or null if it takes
// no text, list or map there.
func emptyArgument(name string, i int) cty.Value {
	f, known := functions()[name]
	switch {
	case !known:
		return null
	case name == "concat", name == "flatten", name == "alltrue", name == "anytrue", name == "contains" && i == 0:
		return cty.EmptyTupleVal
	case name == "keys", name == "values":
		return cty.EmptyObjectVal
	}
	param := f.VarParam()
	if params := f.Params(); i < len(params) {
		param = &params[i]
	}
	switch {
	case param != nil && param.Type == cty.String:
		return cty.StringVal("")
	case param != nil && param.Type.IsCollectionType():
		return cty.EmptyTupleVal
	}
	return null
}

type implementation func(args []cty.Value) (cty.Value, error)

// Define makes a function of so many parameters.
func Define(result cty.Type, impl implementation, types ...cty.Type) function.Function {
	params := make([]function.Parameter, len(types))
	for i, t := range types {
		free := t == cty.DynamicPseudoType // such an argument may be an absent option
		params[i] = function.Parameter{Name: t.FriendlyNameForConstraint(), Type: t, AllowNull: free, AllowDynamicType: free}
	}
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

// length also counts the characters of a string, and nothing in null.
func length(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.IsNull():
		return cty.Zero, nil
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	default:
		return stdlib.Strlen(v)
	}
}

func sum(args []cty.Value) (cty.Value, error) {
	total := cty.Zero
	for _, element := range args[0].Elements() {
		if element.IsNull() {
			return cty.NilVal, errors.New("null is no number")
		}
		total = total.Add(element)
	}
	return total, nil
}

// every gives want if each element is want, and otherwise its opposite. It converts
// the elements itself, since HCL takes quadratic time to make a list of a tuple.
func every(want bool) implementation {
	return func(args []cty.Value) (cty.Value, error) {
		if t := args[0].Type(); args[0].IsNull() || !t.IsTupleType() && !t.IsListType() && !t.IsSetType() {
			return cty.NilVal, function.NewArgErrorf(0, "list of bool required")
		}
		for _, element := range args[0].Elements() {
			element, err := convert.Convert(element, cty.Bool)
			if err != nil {
				return cty.NilVal, function.NewArgError(0, err)
			}
			if element.IsKnown() && element.RawEquals(cty.True) != want {
				return cty.BoolVal(!want), nil
			}
		}
		return answer(want, args[0].IsWhollyKnown()), nil
	}
}

func mentionsValue(args []cty.Value) (cty.Value, error) {
	for _, v := range cty.DeepValues(args[0]) {
		if v.Type() == cty.String && !v.IsNull() && strings.Contains(outlineOf(v)[0], args[1].AsString()) {
			return cty.True, nil
		}
	}
	return answer(false, args[0].IsWhollyKnown()), nil
}

var outsideAllocSpec = &function.Spec{
	Params: []function.Parameter{{Name: "path", Type: cty.String, AllowUnknown: true}},
	Type:   function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		volume := outlineOf(args[0])
		source, rest, cut := strings.Cut(volume[0], ":")
		return answer(outsideAlloc(source, rest), volume.whole() || cut && len(source) > 1), nil
	},
}

// outsideAlloc reports whether a host path, or the source of a "source:rest"
// volume, certainly lies outside the allocation's directory. A relative path
// starts at the task's directory, which is one level down.
func outsideAlloc(source, rest string) bool {
	switch climbs := strings.Contains(source, ".."); {
	case strings.HasPrefix(source, "${") && !climbs, strings.Contains(source, "NOMAD_ALLOC_ID") && !climbs:
		return false // only the client knows where this leads
	case path.IsAbs(source), strings.HasPrefix(source, `\`), len(source) == 1 && strings.HasPrefix(rest, `\`):
		return true
	}
	return strings.HasPrefix(path.Join("task", source)+"/", "../")
}
