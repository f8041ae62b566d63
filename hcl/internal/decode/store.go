package decode

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/eval"
)

var duration = reflect.TypeFor[time.Duration]()

// store puts a known value into a Go field. Its error completes a sentence whose
// subject is the attribute.
func (d *decoder) store(target reflect.Value, v cty.Value, where hcl.Range) error {
	switch target.Kind() {
	case reflect.Pointer:
		if v.IsNull() && target.Type().Elem() != duration {
			return nil
		}
		pointer := reflect.New(target.Type().Elem())
		err := d.store(pointer.Elem(), v, where)
		if err == nil {
			target.Set(pointer)
		}
		return err
	case reflect.Slice:
		return d.storeList(target, v, where)
	case reflect.Map:
		return d.storeMap(target, v, where)
	case reflect.String:
		text, ok := eval.Text(v)
		if !ok {
			return mustBe("a string", v)
		}
		target.SetString(text)
		return nil
	case reflect.Bool:
		b, err := d.Convert(v, cty.Bool, where)
		if err != nil || b.IsNull() {
			return mustBe("true or false", v)
		}
		target.SetBool(b.IsKnown() && b.True())
		return nil
	}
	if target.Type() == duration && v.Type() != cty.Number {
		return storeDuration(target, v)
	}
	return d.storeNumber(target, v, where)
}

func mustBe(want string, got cty.Value) error {
	const longestShown = 60
	if text, ok := eval.Text(got); ok && len(text) <= longestShown {
		if got.Type() == cty.String {
			return fmt.Errorf("must be %s, not %q", want, text)
		}
		return fmt.Errorf("must be %s, not %s", want, text)
	}
	return fmt.Errorf("must be %s, not %s", want, eval.Describe(got))
}

func storeDuration(target reflect.Value, v cty.Value) error {
	text, _ := eval.Text(v)
	parsed, err := time.ParseDuration(text)
	if err != nil {
		return mustBe(`a duration such as "30s", "5m" or "24h"`, v)
	}
	target.SetInt(int64(parsed))
	return nil
}

func (d *decoder) storeNumber(target reflect.Value, v cty.Value, where hcl.Range) error {
	number, err := d.Convert(v, cty.Number, where)
	if err != nil || number.IsNull() {
		return mustBe("a whole number", v)
	}
	if !number.IsKnown() {
		return nil
	}
	n, bits := number.AsBigFloat(), target.Type().Bits()
	if target.CanFloat() {
		f, _ := n.Float64()
		target.SetFloat(f)
		return nil
	}
	if !n.IsInt() {
		return mustBe("a whole number", v)
	}
	if target.CanUint() {
		u, accuracy := n.Uint64()
		if accuracy != big.Exact || target.OverflowUint(u) {
			return mustBe(fmt.Sprintf("between 0 and %d", uint64(math.MaxUint64)>>(64-bits)), v)
		}
		target.SetUint(u)
		return nil
	}
	i, accuracy := n.Int64()
	if largest := int64(math.MaxInt64) >> (64 - bits); accuracy != big.Exact || target.OverflowInt(i) {
		return mustBe(fmt.Sprintf("between %d and %d", -largest-1, largest), v)
	}
	target.SetInt(i)
	return nil
}

func (d *decoder) storeList(target reflect.Value, v cty.Value, where hcl.Range) error {
	if v.IsNull() {
		return nil
	}
	if !eval.IsList(v.Type()) {
		return mustBe("a list", v)
	}
	target.Set(reflect.MakeSlice(target.Type(), v.LengthInt(), v.LengthInt()))
	for i, element := range v.AsValueSlice() {
		if err := d.store(target.Index(i), element, where); err != nil {
			return fmt.Errorf("element %d %w", i, err)
		}
	}
	return nil
}

func (d *decoder) storeMap(target reflect.Value, v cty.Value, where hcl.Range) error {
	if v.IsNull() {
		return nil
	}
	if !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return mustBe("a map", v)
	}
	target.Set(reflect.MakeMapWithSize(target.Type(), v.LengthInt()))
	slot := reflect.New(target.Type().Elem()).Elem()
	for key, element := range v.Elements() {
		slot.SetZero()
		if err := d.store(slot, element, where); err != nil {
			return fmt.Errorf("key %q %w", key.AsString(), err)
		}
		target.SetMapIndex(reflect.ValueOf(key.AsString()), slot)
	}
	return nil
}
