package spec

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// Clone returns a copy of the job that shares no memory with it.
func (j *Job) Clone() *Job {
	clone := &Job{Job: j.Job}
	detach(reflect.ValueOf(&clone.Job).Elem())
	if len(j.labels) == 0 {
		return clone
	}
	labels := make(map[Path]string, len(j.labels))
	for path, c := range j.AllConstraints() {
		labels[path] = j.Label(c)
	}
	for path, c := range clone.AllConstraints() {
		clone.SetLabel(c, labels[path])
	}
	return clone
}

// detach replaces whatever v refers to with a copy. It works by reflection so
// that a field which Nomad adds cannot be forgotten.
func detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also describes each field, at several times the cost
			detach(v.Field(i))
		}
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if !v.IsNil() && v.CanSet() {
			v.Set(copyOf(v))
		}
	}
}

// copyOf returns a copy of a reference that is not nil.
func copyOf(v reflect.Value) reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		return reflect.ValueOf(copyOfPointer(v))
	case reflect.Interface:
		return reflect.ValueOf(copyOfFree(v.Interface()))
	case reflect.Slice:
		s := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(s, v) {
			detach(s.Index(i))
		}
		return s
	}
	switch plain := v.Interface().(type) {
	case map[string]string:
		return reflect.ValueOf(maps.Clone(plain))
	case map[string]any:
		return reflect.ValueOf(copyOfFree(plain))
	}
	m := reflect.MakeMapWithSize(v.Type(), v.Len())
	for entry := v.MapRange(); entry.Next(); {
		m.SetMapIndex(entry.Key(), detached(entry.Value()))
	}
	return m
}

// copyOfPointer does without reflection for the commonest types, which is far quicker.
func copyOfPointer(v reflect.Value) any {
	switch p := v.Interface().(type) {
	case *string:
		return new(*p)
	case *int:
		return new(*p)
	case *bool:
		return new(*p)
	case *time.Duration:
		return new(*p)
	}
	return detached(v.Elem()).Addr().Interface()
}

// copyOfFree copies a free-form value, such as a driver's config.
func copyOfFree(value any) any {
	switch v := value.(type) {
	case nil, string, bool, int, float64:
		return value
	case []any:
		list := slices.Clone(v)
		for i, element := range list {
			list[i] = copyOfFree(element)
		}
		return list
	case map[string]any:
		object := maps.Clone(v)
		for key, member := range v {
			object[key] = copyOfFree(member)
		}
		return object
	}
	return detached(reflect.ValueOf(value)).Interface()
}

func detached(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	detach(c)
	return c
}
