package eval

import (
	"math/big"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// Text returns a string, number or bool as a string.
func Text(v cty.Value) (string, bool) {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		return v.AsString(), true
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True()), true
	case v.Type() == cty.Number:
		n := v.AsBigFloat()
		if i, accuracy := n.Int64(); accuracy == big.Exact && i != 0 {
			return strconv.FormatInt(i, 10), true
		}
		return n.Text('f', -1), true
	}
	return "", false
}

// Describe names the kind of a value for a message.
func Describe(v cty.Value) string {
	switch ty := v.Type(); {
	case v.IsNull():
		return "null"
	case ty.IsObjectType() || ty.IsMapType():
		return "a map"
	case IsList(ty):
		return "a list"
	default:
		return "a " + ty.FriendlyName()
	}
}

// IsList reports whether values of the type are sequences.
func IsList(ty cty.Type) bool { return ty.IsTupleType() || ty.IsListType() || ty.IsSetType() }

// Convert converts a value that has been paid for. The result is unknown if the
// budget does not reach.
func (ev *Evaluator) Convert(v cty.Value, to cty.Type, where hcl.Range) (cty.Value, error) {
	if to == cty.DynamicPseudoType || v.Type().Equals(to) {
		return v, nil
	}
	if list, ok := listOfStrings(v, to); ok {
		return list, nil
	}
	if collection, ok := ev.convertEach(v, to, where); ok {
		return collection, nil
	}
	cost := ev.unifying(v)
	if mentions(to, cty.Type.IsSetType) {
		cost = cost.Plus(ev.hashing(v))
	}
	isNumber := func(ty cty.Type) bool { return ty == cty.Number }
	if !ev.Meter.Spend(cost, where) || mentions(to, isNumber) && !ev.affordNumbers(v, where) {
		return cty.DynamicVal, nil
	}
	return convert.Convert(v, to)
}

// listOfStrings does the commonest conversion in linear time.
func listOfStrings(v cty.Value, to cty.Type) (cty.Value, bool) {
	if !to.IsListType() || !v.Type().IsTupleType() || !v.IsKnown() || v.IsNull() || v.LengthInt() == 0 {
		return v, false
	}
	if element := to.ElementType(); element != cty.String && element != cty.DynamicPseudoType {
		return v, false
	}
	for _, ty := range v.Type().TupleElementTypes() {
		if ty != cty.String {
			return v, false
		}
	}
	return cty.ListVal(v.AsValueSlice()), true
}

// convertEach makes a list or a map of a fixed type in linear time, where go-cty
// would compare every pair of elements. It leaves a fault for go-cty to describe.
func (ev *Evaluator) convertEach(v cty.Value, to cty.Type, where hcl.Range) (cty.Value, bool) {
	from := v.Type()
	fits := to.IsListType() && from.IsTupleType() || to.IsMapType() && from.IsObjectType()
	if !fits || to.HasDynamicTypes() || !v.IsKnown() || v.IsNull() || v.LengthInt() == 0 {
		return v, false
	}
	list, byKey := []cty.Value{}, map[string]cty.Value{}
	for key, element := range v.Elements() {
		converted, err := ev.Convert(element, to.ElementType(), where)
		switch {
		case err != nil || !ev.Meter.Steps(budget.Iteration, where) || !converted.Type().Equals(to.ElementType()):
			return v, false
		case to.IsListType():
			list = append(list, converted)
		default:
			byKey[key.AsString()] = converted
		}
	}
	if to.IsListType() {
		return cty.ListVal(list), true
	}
	return cty.MapVal(byKey), true
}

// mentions reports whether ty, or any type within it, matches.
func mentions(ty cty.Type, match func(cty.Type) bool) bool {
	found := match(ty)
	switch {
	case ty.IsCollectionType():
		found = found || mentions(ty.ElementType(), match)
	case ty.IsTupleType():
		for _, element := range ty.TupleElementTypes() {
			found = found || mentions(element, match)
		}
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			found = found || mentions(attribute, match)
		}
	}
	return found
}
