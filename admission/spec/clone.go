package spec

import "reflect"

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
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				detach(field)
			}
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(copyOf(v.Elem()).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(copyOf(v.Elem()))
		}
	case reflect.Slice:
		if !v.IsNil() {
			s := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
			reflect.Copy(s, v)
			for i := range s.Len() {
				detach(s.Index(i))
			}
			v.Set(s)
		}
	case reflect.Map:
		if !v.IsNil() {
			m := reflect.MakeMapWithSize(v.Type(), v.Len())
			for key, value := range v.Seq2() {
				m.SetMapIndex(key, copyOf(value))
			}
			v.Set(m)
		}
	}
}

func copyOf(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	detach(c)
	return c
}
