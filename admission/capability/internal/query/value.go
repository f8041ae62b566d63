package query

import (
	"cmp"
	"math"
	"reflect"
	"strings"
	"sync"
	"time"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/internal/taskenv"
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

func toValue(v reflect.Value) cty.Value { return Coercion(nil).value(v) }

// value converts part of a job. A block that was left out is null, any other
// field its zero value, a duration its seconds, and a text with a gap unknown.
func (c Coercion) value(v reflect.Value) cty.Value {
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
		return textValue(v.String())
	case reflect.Pointer:
		if v.IsNil() && v.Type().Elem().Kind() != reflect.Struct {
			return c.value(reflect.Zero(v.Type().Elem()))
		}
		return c.value(v.Elem())
	case reflect.Interface:
		return c.value(v.Elem())
	case reflect.Slice:
		elements := make([]cty.Value, v.Len())
		for i := range elements {
			elements[i] = c.value(v.Index(i))
		}
		return cty.TupleVal(elements)
	case reflect.Map, reflect.Struct:
		return c.object(v)
	}
	return null
}

func textValue(text string) cty.Value {
	if !taskenv.HasGap(text) {
		return cty.StringVal(text)
	}
	certain, gaps := taskenv.Split(text)
	if len(gaps) == 1 && certain[0]+certain[len(certain)-1] == "" && strings.ContainsAny(strings.TrimPrefix(gaps[0], "${"), "([{? ") || text == taskenv.Gap("${null}") {
		return cty.DynamicVal // a lone expression need not give a string
	}
	return cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull(certain[0]).NewValue()
}

func (c Coercion) object(v reflect.Value) cty.Value {
	members := make(map[string]cty.Value)
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			members[key.String()] = c.value(value)
		}
		return Object(members)
	}
	for name, field := range fieldsOf(v.Type()) {
		members[name] = c.value(v.Field(field.Index[0]))
	}
	if c != nil && v.Type() == reflect.TypeFor[nomad.Task]() {
		task := v.Interface().(nomad.Task)
		members["config"] = c.config(task.Driver, task.Config)
	}
	return cty.ObjectVal(members)
}

// config reads a task's config as its driver would.
func (c Coercion) config(driver string, config map[string]any) cty.Value {
	options := make(map[string]cty.Value, len(config))
	for name, value := range config {
		options[name] = c(driver, name, value)
	}
	return Object(options)
}

// Object makes an object of a map's entries. It is unknown if any key is undecided.
func Object(members map[string]cty.Value) cty.Value {
	for key := range members {
		if taskenv.HasGap(key) {
			return cty.DynamicVal
		}
	}
	return cty.ObjectVal(members)
}

// eachText calls found for each string within v, a key with a gap included, until
// that returns true. It reports whether it did.
func eachText(v reflect.Value, found func(string) bool) bool {
	switch v.Kind() {
	case reflect.String:
		return found(v.String())
	case reflect.Pointer, reflect.Interface:
		return eachText(v.Elem(), found)
	case reflect.Slice:
		for i := range v.Len() {
			if eachText(v.Index(i), found) {
				return true
			}
		}
	case reflect.Map:
		if v.Len() == 0 {
			return false
		}
		switch plain := v.Interface().(type) { // far quicker than reflection
		case map[string]string:
			return eachEntry(plain, found, found)
		case map[string]any:
			return eachEntry(plain, found, func(value any) bool { return eachText(reflect.ValueOf(value), found) })
		}
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for entry := v.MapRange(); entry.Next(); {
			key.SetIterKey(entry)
			if element.SetIterValue(entry); eachText(element, found) || taskenv.HasGap(key.String()) && found(key.String()) {
				return true
			}
		}
	case reflect.Struct:
		for _, field := range fieldsOf(v.Type()) {
			if eachText(v.Field(field.Index[0]), found) {
				return true
			}
		}
	}
	return false
}

// eachEntry is eachText for a map.
func eachEntry[V any](m map[string]V, inKey func(string) bool, inValue func(V) bool) bool {
	for key, value := range m {
		if inValue(value) || taskenv.HasGap(key) && inKey(key) {
			return true
		}
	}
	return false
}
