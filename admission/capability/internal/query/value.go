package query

import (
	"cmp"
	"math"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
)

var null = cty.NullVal(cty.DynamicPseudoType)

var fieldCache sync.Map // of reflect.Type to the result of fieldsOf

// fieldsOf returns a struct's fields by the names that they have in a jobspec.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	if fields, ok := fieldCache.Load(t); ok {
		return fields.(map[string]reflect.StructField)
	}
	fields := make(map[string]reflect.StructField, t.NumField())
	for field := range t.Fields() {
		if tag, ok := field.Tag.Lookup("hcl"); ok {
			name, _, _ := strings.Cut(tag, ",")
			fields[cmp.Or(name, strings.ToLower(field.Name))] = field
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// Value converts free-form data, such as an option in a task's config.
func Value(data any) cty.Value { return toValue(reflect.ValueOf(data)) }

// toValue converts part of a job. A block that was left out is null, any other
// field its zero value, and a duration its seconds.
func toValue(v reflect.Value) cty.Value {
	switch {
	case !v.IsValid():
		return null
	case v.Type() == reflect.TypeFor[time.Duration]():
		return cty.NumberFloatVal(time.Duration(v.Int()).Seconds())
	case v.CanInt():
		return cty.NumberIntVal(v.Int())
	case v.CanUint():
		return cty.NumberUIntVal(v.Uint())
	case v.CanFloat() && !math.IsNaN(v.Float()):
		return cty.NumberFloatVal(v.Float())
	}
	switch v.Kind() {
	case reflect.Bool:
		return cty.BoolVal(v.Bool())
	case reflect.String:
		return cty.StringVal(v.String())
	case reflect.Pointer:
		if v.IsNil() && v.Type().Elem().Kind() != reflect.Struct {
			return toValue(reflect.Zero(v.Type().Elem()))
		}
		return toValue(v.Elem())
	case reflect.Interface:
		return toValue(v.Elem())
	case reflect.Slice:
		elements := make([]cty.Value, v.Len())
		for i := range elements {
			elements[i] = toValue(v.Index(i))
		}
		return cty.TupleVal(elements)
	case reflect.Map, reflect.Struct:
		return toObject(v)
	}
	return null
}

func toObject(v reflect.Value) cty.Value {
	members := make(map[string]cty.Value)
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			members[key.String()] = toValue(value)
		}
	}
	for name, field := range fieldsOf(v.Type()) {
		members[name] = toValue(v.Field(field.Index[0]))
	}
	return cty.ObjectVal(members)
}

// mentions reports whether any string within v contains text.
func mentions(v reflect.Value, text string) bool {
	switch v.Kind() {
	case reflect.String:
		return strings.Contains(v.String(), text)
	case reflect.Pointer, reflect.Interface:
		return mentions(v.Elem(), text)
	case reflect.Slice:
		for i := range v.Len() {
			if mentions(v.Index(i), text) {
				return true
			}
		}
	case reflect.Map:
		if v.Len() == 0 {
			return false
		}
		element := reflect.New(v.Type().Elem()).Elem()
		for entry := v.MapRange(); entry.Next(); {
			if element.SetIterValue(entry); mentions(element, text) {
				return true
			}
		}
	case reflect.Struct:
		for _, field := range fieldsOf(v.Type()) {
			if mentions(v.Field(field.Index[0]), text) {
				return true
			}
		}
	}
	return false
}
