package eval

import (
	"math"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// format prices the widths that a format asks for, and lets every verb print
// the largest argument, since verbs can pick arguments by number.
func (s site) format(args []cty.Value) budget.Cost {
	return s.formatting(args, s.largest(args[1:]))
}

func (s site) formatlist(args []cty.Value) budget.Cost {
	rows := 1.0
	var cells []cty.Value
	for _, arg := range args[1:] {
		if n := elements(arg); n > 0 {
			rows, cells = max(rows, n), append(cells, arg.AsValueSlice()...)
		} else {
			cells = append(cells, arg)
		}
	}
	row := budget.Cost{Steps: float64(len(args)), Bytes: length(args[0])}
	return row.Plus(s.formatting(args, s.largest(cells))).Times(rows)
}

func (s site) largest(values []cty.Value) (cost budget.Cost) {
	for _, v := range values {
		size := s.Meter.Measure(v)
		cost = budget.Cost{Steps: max(cost.Steps, size.Steps*float64(size.Depth)), Bytes: max(cost.Bytes, size.Bytes)}
	}
	return cost
}

func (s site) formatting(args []cty.Value, perVerb budget.Cost) (cost budget.Cost) {
	numeric := false
	rest := text(args[0])
	cost.Steps = float64(len(rest)) / 16
	for {
		var found bool
		if _, rest, found = strings.Cut(rest, "%"); !found {
			break
		}
		options := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789.#+- []"))]
		rest = rest[len(options):]
		if rest != "" {
			numeric = numeric || strings.ContainsRune("bdoxXeEfgG", rune(rest[0]))
			rest = rest[1:]
		}
		width := widest(options)
		cost = cost.Plus(perVerb).Plus(budget.Cost{Steps: budget.Iteration + (width+perVerb.Bytes)/32, Bytes: width})
	}
	if numeric { // each verb may read a string as a number again
		verbs := occurrences(args[0], "%")
		before := s.Meter.Spent()
		s.affordNumbers(cty.TupleVal(args[1:]), s.where)
		cost.Steps += s.Meter.Spent().Minus(before).Steps * (verbs - 1)
	}
	return cost
}

// widest returns the largest number among a verb's options.
func widest(options string) (largest float64) {
	n := 0.0
	for _, c := range options {
		if c < '0' || c > '9' {
			n = 0
			continue
		}
		n = min(n*10+float64(c-'0'), math.MaxInt64)
		largest = max(largest, n)
	}
	return largest
}
