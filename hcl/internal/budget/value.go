package budget

import (
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Size is the extent of a value with every shared part counted each time it
// appears, which is how comparing, converting and printing it meet it.
type Size struct {
	Cost      // of visiting and printing it once
	Nodes int // values and types within it, itself included
	Depth int
}

// Measure returns the size of v. It stops early once the size is beyond the
// meter, so it is quick even on a value that doubles itself many times.
func (m *Meter) Measure(v cty.Value) Size {
	var size Size
	m.measure(v, 1, &size)
	return size
}

// Value pays for v, and reports whether evaluation may go on.
func (m *Meter) Value(v cty.Value, where hcl.Range) bool {
	size := m.Measure(v)
	return m.Nest(size.Depth, where) && m.Spend(size.Cost, where)
}

func (m *Meter) count(depth int, size *Size) bool {
	size.Nodes++
	size.Steps += Element
	size.Depth = max(size.Depth, depth)
	return size.Depth <= m.maxDepth && m.Affords(size.Cost)
}

func (m *Meter) measure(v cty.Value, depth int, size *Size) bool {
	ty := v.Type()
	switch {
	case !v.IsKnown() || v.IsNull():
		return m.measureType(ty, depth, size)
	case ty == cty.String:
		size.Cost = size.Plus(text(v.AsString()))
	case ty == cty.Number:
		size.Steps += printing(v.AsBigFloat())
	case ty.IsCollectionType() && v.LengthInt() == 0:
		return m.measureType(ty, depth, size)
	case v.CanIterateElements():
		return m.count(depth, size) && m.measureElements(v, depth+1, size)
	}
	return m.count(depth, size)
}

func (m *Meter) measureElements(v cty.Value, depth int, size *Size) bool {
	before := size.Cost
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		if keyed {
			size.Cost = size.Plus(text(key.AsString())).Plus(Cost{Steps: 2 * Element})
		}
		if !m.measure(element, depth, size) {
			return false
		}
	}
	if v.Type().IsSetType() {
		size.Steps += Set(size.Minus(before), float64(v.LengthInt())).Steps
	}
	return true
}

// Set returns the cost of using a set of n members, which cost so much to visit
// once. Every use sorts them anew, and their hashes can be made to collide.
func Set(members Cost, n float64) Cost {
	return Cost{Steps: (members.Steps + members.Bytes/32) * (2*math.Log2(n+1) + n/3)}
}

// text returns the cost of a string, which go-cty normalises slowly beyond ASCII.
func text(s string) Cost {
	return Cost{Steps: float64(len(s)-utf8.RuneCountInString(s)) / 2, Bytes: float64(len(s))}
}

// measureType covers values that are small but whose type is not.
func (m *Meter) measureType(ty cty.Type, depth int, size *Size) bool {
	switch {
	case !m.count(depth, size):
		return false
	case ty.IsCollectionType():
		return m.measureType(ty.ElementType(), depth+1, size)
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			if !m.measureType(element, depth+1, size) {
				return false
			}
		}
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			if !m.measureType(attribute, depth+1, size) {
				return false
			}
		}
	}
	return true
}

// printing returns the steps needed to write a number in decimal, which is also
// how fractions are compared. It grows with the square of the exponent.
func printing(n *big.Float) float64 {
	const fraction = 100
	words := math.Abs(float64(n.MantExp(nil))) / 32
	if n.IsInt() {
		return words * words
	}
	return fraction + words*(words+fraction/4)
}
