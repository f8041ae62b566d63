package budget

import (
	"math"
	"math/big"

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
		size.Bytes += float64(len(v.AsString()))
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
			size.Cost = size.Plus(Cost{Steps: Element, Bytes: float64(len(key.AsString()))})
		}
		if !m.measure(element, depth, size) {
			return false
		}
	}
	if v.Type().IsSetType() { // every visit sorts a set anew
		once := size.Steps - before.Steps + (size.Bytes-before.Bytes)/16
		size.Steps += once * 2 * math.Log2(float64(v.LengthInt()+1))
	}
	return true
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
	const fraction = 60
	words := math.Abs(float64(n.MantExp(nil))) / 32
	if n.IsInt() {
		return words * words
	}
	return fraction + words*(words+fraction/4)
}
