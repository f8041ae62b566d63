package eval

import (
	"math"
	"os"
	"strings"

	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// A site is one function call about to be made. Its methods price the call from
// arguments that are known and converted, but may be null or out of range.
type site struct {
	*Evaluator
	where hcl.Range
}

func text(v cty.Value) string {
	s, _ := Text(v)
	return s
}

func length(v cty.Value) float64 { return float64(len(text(v))) }

func number(v cty.Value) float64 {
	if v.IsNull() || v.Type() != cty.Number {
		return 0
	}
	n, _ := v.AsBigFloat().Float64()
	return n
}

func elements(v cty.Value) float64 {
	if v.IsNull() || !IsList(v.Type()) {
		return 0
	}
	return float64(v.LengthInt())
}

func occurrences(v cty.Value, part string) float64 { return float64(strings.Count(text(v), part)) }

// scan prices a function that works through a string a character at a time.
func (site) scan(args []cty.Value) budget.Cost { return budget.Cost{Steps: length(args[0]) / 2} }

func (site) parseint(args []cty.Value) budget.Cost {
	return budget.Cost{Steps: 4 * budget.Numeral(len(text(args[0])))}
}

func (site) indent(args []cty.Value) budget.Cost {
	return budget.Cost{Bytes: max(0, number(args[0])) * (occurrences(args[1], "\n") + 1)}
}

func (site) join(args []cty.Value) (cost budget.Cost) {
	separator := length(args[0])
	for _, list := range args[1:] {
		cost.Bytes += separator * elements(list)
	}
	return cost
}

// searching prices looking for one string in another.
func searching(in, part cty.Value) float64 { return length(in) * length(part) / 50_000 }

func (s site) replace(args []cty.Value) budget.Cost {
	if !s.Meter.Spend(budget.Cost{Steps: searching(args[0], args[1])}, s.where) {
		return budget.Cost{}
	}
	n := occurrences(args[0], text(args[1]))
	return budget.Cost{Steps: n / 8, Bytes: n * length(args[2])}
}

func (s site) split(args []cty.Value) budget.Cost {
	if !s.Meter.Spend(budget.Cost{Steps: searching(args[1], args[0])}, s.where) {
		return budget.Cost{}
	}
	return budget.Cost{Steps: occurrences(args[1], text(args[0])) * budget.Element}
}

func (site) trim(args []cty.Value) budget.Cost {
	return budget.Cost{Steps: length(args[0]) * length(args[1]) / 200}
}

func (s site) unify(args []cty.Value) budget.Cost { return s.unifying(args...) }

// concat unifies types only when all its arguments are lists.
func (s site) concat(args []cty.Value) budget.Cost {
	types := make([]cty.Value, len(args))
	for i, arg := range args {
		if !arg.Type().IsListType() {
			return budget.Cost{}
		}
		types[i] = cty.NullVal(arg.Type())
	}
	return s.unifying(types...).Plus(s.walking(args...))
}

func (s site) contains(args []cty.Value) budget.Cost {
	return s.walking(args[1]).Times(4 * elements(args[0]))
}

func (s site) distinct(args []cty.Value) budget.Cost {
	return s.walking(args...).Plus(budget.Cost{Steps: s.measure(args...).Bytes / 4096}).Times(elements(args[0]))
}

// lookup converts its default to the type of a map's elements.
func (s site) lookup(args []cty.Value) budget.Cost {
	if ty := args[0].Type(); ty.IsMapType() {
		_, _ = s.Convert(args[2], ty.ElementType(), s.where) // for its cost; lookup reports any error
	}
	return budget.Cost{}
}

// numberRange prices a range by its length, which go-cty caps. It compares
// fractions slowly.
func (s site) numberRange(args []cty.Value) budget.Cost {
	const longest = 1024
	start, end, step := 0.0, 0.0, 1.0
	switch len(args) {
	case 1:
		end = number(args[0])
	case 2:
		start, end = number(args[0]), number(args[1])
	case 3:
		start, end, step = number(args[0]), number(args[1]), number(args[2])
	}
	n := math.Abs((end - start) / step)
	if math.IsNaN(n) || n > longest || math.Abs(start) > 1<<53 {
		n = longest
	}
	return budget.Cost{Steps: n * s.measure(args...).Steps * 2}
}

func (s site) combineSets(args []cty.Value) budget.Cost {
	return s.walking(args...).Times(float64(len(args))).Plus(s.unifying(args...))
}

func (s site) setproduct(args []cty.Value) budget.Cost {
	rows, row, sets := 1.0, budget.Cost{Steps: budget.Iteration}, false
	for _, arg := range args {
		rows = min(rows*elements(arg), math.MaxInt64)
		row = row.Plus(s.Meter.Measure(arg).Times(1 / max(1, elements(arg))))
		sets = sets || arg.Type().IsSetType()
	}
	if sets {
		return budget.Set(row.Times(rows), rows).Plus(s.unifying(args...))
	}
	return row.Times(rows).Plus(s.unifying(args...))
}

func (s site) bcrypt(args []cty.Value) budget.Cost {
	const defaultCost, maxCost, stepsPerRound = 10, 31, 250
	cost := float64(defaultCost)
	if len(args) > 1 && number(args[1]) >= 4 {
		cost = min(number(args[1]), maxCost)
	}
	return budget.Cost{Steps: stepsPerRound * math.Exp2(cost)}
}

// rsadecrypt grows with the cube of the key's size.
func (site) rsadecrypt(args []cty.Value) budget.Cost {
	const pemBytesOf1024Bits, stepsFor1024Bits = 400, 300
	return budget.Cost{Steps: stepsFor1024Bits * math.Pow(length(args[1])/pemBytesOf1024Bits, 3)}
}

func (site) cidrsubnets(args []cty.Value) budget.Cost {
	return budget.Cost{Steps: float64(len(args) * budget.Call)}
}

func (site) stat([]cty.Value) budget.Cost { return budget.Cost{Steps: budget.Diagnostic} }

// file prices reading a file. A device or a pipe may never end.
func (s site) file(args []cty.Value) budget.Cost {
	cost := s.stat(args)
	path, err := filesystem.PathExpandFunc.Call(args)
	if err != nil {
		return cost
	}
	if info, err := os.Stat(path.AsString()); err == nil {
		cost.Bytes = float64(info.Size())
		if !info.Mode().IsRegular() && !info.IsDir() {
			cost.Bytes = math.MaxInt64
		}
	}
	return cost
}
