package decode

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	nomad "github.com/hashicorp/nomad/api"
)

// A plan says how the body of one kind of block fills a struct.
type plan struct {
	typ      reflect.Type
	label    *field            // filled by the block's label
	byName   map[string]*field // as written in HCL
	byGoName map[string]*field // as named in a path
	required []*field
}

// A field is one attribute or nested block.
type field struct {
	name   string
	goName string
	index  []int
	typ    reflect.Type
	kind   kind
	plan   func() *plan // of a struct block, made on first use; else nil

	assignable bool // a map block that may be written as an attribute too
	nullable   bool // null leaves it unset, although it is no pointer
}

// labelled reports whether the field is a block that has a name.
func (f *field) labelled() bool { return f.plan != nil && f.plan().label != nil }

type kind int

const (
	attribute   kind = iota
	singleBlock      // *T
	listBlock        // []T or []*T
	keyedBlock       // map[string]*T, keyed by label
	mapBlock         // map[string]string or map[string][]string
	freeBlock        // map[string]any
)

var (
	jobPlan  = planOf(reflect.TypeFor[nomad.Job]())
	freeForm = reflect.TypeFor[map[string]any]()
)

// planOf makes a plan from the hcl tags of one of Nomad's own types.
func planOf(t reflect.Type) func() *plan {
	return sync.OnceValue(func() *plan {
		p := &plan{typ: writtenForm(t), byName: map[string]*field{}, byGoName: map[string]*field{}}
		p.addFields(p.typ, nil)
		return p
	})
}

// addFields adds the fields of t. Those of a written form replace those of the
// type that it embeds.
func (p *plan) addFields(t reflect.Type, prefix []int) {
	for sf := range t.Fields() {
		index := slices.Concat(prefix, sf.Index)
		if sf.Anonymous {
			p.addFields(sf.Type, index)
			continue
		}
		tag := sf.Tag.Get("hcl")
		if tag == "" {
			continue
		}
		name, role, _ := strings.Cut(tag, ",")
		f := &field{name: name, goName: sf.Name, index: index, typ: sf.Type}
		f.nullable = t == reflect.TypeFor[nomad.Constraint]() || t == reflect.TypeFor[nomad.Affinity]()
		switch role {
		case "label":
			p.label = f
			continue
		case "block":
			f.planBlock()
			f.assignable = assignable(t, name)
		case "":
			if sf.Type.Kind() != reflect.Pointer {
				p.required = append(p.required, f)
			}
		}
		p.byName[name], p.byGoName[sf.Name] = f, f
	}
}

func (f *field) planBlock() {
	element := f.typ.Elem()
	switch {
	case f.typ == freeForm:
		f.kind = freeBlock
		return
	case f.typ.Kind() == reflect.Pointer:
		f.kind = singleBlock
	case f.typ.Kind() == reflect.Slice:
		f.kind = listBlock
	case element.Kind() == reflect.Pointer:
		f.kind = keyedBlock
	default:
		f.kind = mapBlock
		return
	}
	if element.Kind() == reflect.Pointer {
		element = element.Elem()
	}
	f.plan = planOf(element)
}
