package jobdiff

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/spec"
)

// block is a part of a job reduced to text, so that one comparison serves
// every type, including those that Nomad has yet to add.
type block struct {
	name     string
	key      string            // tells it from its namesakes; without one, only content does
	fields   map[string]string // never holds an empty value
	items    []string          // a list of strings has these instead of fields
	children []*block
}

const (
	groupBlock = "TaskGroup"
	taskBlock  = "Task"
)

// bookkeeping lists, by type, the fields that say nothing of what was asked for.
var bookkeeping = map[reflect.Type][]string{
	reflect.TypeFor[nomad.Job](): {
		"ID", "Status", "StatusDescription", "Stable", "Version", "VersionTag", "SubmitTime",
		"CreateIndex", "ModifyIndex", "JobModifyIndex", "NomadTokenID",
	},
	reflect.TypeFor[nomad.TaskGroup]():     {"Name"},
	reflect.TypeFor[nomad.Task]():          {"Name"},
	reflect.TypeFor[nomad.ScalingPolicy](): {"ID", "Namespace", "Target", "CreateIndex", "ModifyIndex"},
}

// keyFields are the fields that can identify an element of a list, best first.
var keyFields = []string{"Name", "Label", "DestPath", "GetterSource", "DestinationName"}

func ofJob(job *spec.Job) *block {
	if job == nil {
		return nil
	}
	return reducer{job}.block("Job", reflect.ValueOf(&job.Job).Elem())
}

// reducer turns the parts of one job into blocks.
type reducer struct{ job *spec.Job }

func (r reducer) block(name string, v reflect.Value) *block {
	b := &block{name: name, fields: map[string]string{}}
	skip := bookkeeping[v.Type()]
	for field, value := range v.Fields() {
		if field.IsExported() && !slices.Contains(skip, field.Name) {
			r.add(b, field.Name, value)
		}
	}
	if v.CanAddr() {
		if c, ok := reflect.TypeAssert[*nomad.Constraint](v.Addr()); ok {
			b.set("Name", r.job.Label(c))
		}
	}
	return b
}

func (r reducer) add(b *block, name string, v reflect.Value) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		b.children = append(b.children, r.block(name, v))
	case kind != reflect.Slice && kind != reflect.Map:
		b.flatten(name, v)
	case v.Len() == 0:
	case holdsStructs(v.Type()):
		r.addEach(b, singular(name), v)
	default:
		b.addCollection(name, v)
	}
}

// addEach adds a block for each element of a list or map.
func (r reducer) addEach(b *block, name string, v reflect.Value) {
	for index, element := range v.Seq2() {
		if element = reflect.Indirect(element); !element.IsValid() {
			continue
		}
		child := r.block(name, element)
		if child.key = keyOf(element); v.Kind() == reflect.Map {
			child.key = index.String()
			child.set("Name", cmp.Or(child.fields["Name"], child.key))
		}
		b.children = append(b.children, child)
	}
}

func (b *block) addCollection(name string, v reflect.Value) {
	switch value := v.Interface().(type) {
	case []byte:
		b.set(name, string(value))
	case []string:
		b.children = append(b.children, &block{name: name, items: value})
	case map[string]any:
		child := &block{name: name, fields: map[string]string{}}
		for key, element := range v.Seq2() {
			child.flatten(key.String(), element)
		}
		b.children = append(b.children, child)
	default:
		b.flatten(name, v)
	}
}

// flatten gives each leaf of free-form data a field, named as in args[0].
func (b *block) flatten(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		b.flatten(name, v.Elem())
	case reflect.Slice, reflect.Map:
		for key, element := range v.Seq2() {
			b.flatten(fmt.Sprintf("%s[%v]", name, key), element)
		}
	case reflect.String:
		b.set(name, v.String())
	case reflect.Int64: // a duration too: Nomad shows nanoseconds
		b.set(name, strconv.FormatInt(v.Int(), 10))
	case reflect.Float64: // a number read from JSON must equal the same one read from HCL
		b.set(name, strconv.FormatFloat(v.Float(), 'f', -1, 64))
	default:
		b.set(name, fmt.Sprint(v))
	}
}

// set records a field. An empty value counts as absent, except under a key of
// the user's own, where being there at all has a meaning.
func (b *block) set(name, value string) {
	if value == "" && (b.name == "Config" || strings.HasSuffix(name, "]")) {
		value = `""`
	}
	if value != "" {
		b.fields[name] = value
	}
}

func holdsStructs(t reflect.Type) bool {
	if t = t.Elem(); t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct
}

func keyOf(v reflect.Value) string {
	for _, name := range keyFields {
		if field := reflect.Indirect(v.FieldByName(name)); field.Kind() == reflect.String {
			return field.String()
		}
	}
	return ""
}

func singular(plural string) string {
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(plural, "s")
}
