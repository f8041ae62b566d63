package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// measure returns the joint size of some values.
func (ev *Evaluator) measure(values ...cty.Value) (total budget.Size) {
	for _, v := range values {
		size := ev.Meter.Measure(v)
		total = budget.Size{Cost: total.Plus(size.Cost), Nodes: total.Nodes + size.Nodes, Depth: max(total.Depth, size.Depth)}
	}
	return total
}

// walking is the cost of going through values as go-cty does, which revisits
// each part at every level above it.
func (ev *Evaluator) walking(values ...cty.Value) budget.Cost {
	size := ev.measure(values...)
	return budget.Cost{Steps: size.Steps * float64(size.Depth) / 2}
}

// unifying is the cost of finding one type for values and converting them to it.
// go-cty compares the types of all elements pairwise, and again at each level.
func (ev *Evaluator) unifying(values ...cty.Value) budget.Cost {
	const pairsPerStep = 16
	size := ev.measure(values...)
	nodes, depth := float64(size.Nodes), float64(size.Depth)
	return budget.Cost{Steps: nodes*nodes/pairsPerStep + size.Steps*depth*depth}
}

// hashing is the cost of putting the elements of values into sets.
func (ev *Evaluator) hashing(values ...cty.Value) budget.Cost {
	size := ev.measure(values...)
	return budget.Set(size.Cost, float64(size.Nodes)).Times(float64(size.Depth) / 2)
}

// affordNumbers pays for reading the strings within v as numbers, and for the
// numbers that they spell: a short string can spell a vast one.
func (ev *Evaluator) affordNumbers(v cty.Value, where hcl.Range) bool {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		text := v.AsString()
		if ev.Meter.Spend(budget.Cost{Steps: budget.Numeral(leadingDigits(text))}, where) {
			if n, err := cty.ParseNumberVal(text); err == nil {
				ev.Meter.Value(n, where)
			}
		}
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			if !ev.affordNumbers(element, where) {
				break
			}
		}
	}
	return !ev.Meter.Exhausted()
}

func leadingDigits(text string) int {
	for i, c := range []byte(text) {
		if (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' {
			return i
		}
	}
	return len(text)
}
