package query

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// reference is a name such as task.resources.memory, bound to the job's types.
type reference struct {
	names []string // the block's, then one for each step
	kind  Kind
	steps []step
	typ   reflect.Type
	path  spec.Path // from the block

	// free holds the steps into a free-form value, which have no type to bind to.
	free []string

	nullable bool // it is compared with null, so reads as null when unset
	missed   bool // that comparison is with ==
	strict   bool // it is inside try or can, so an absent value is an error

	empty cty.Value // what an absent option reads as, where null would be a fault

	verbatim  bool // no client replaces a reference in or below it
	asWritten bool // the rule asks for it with its references in place
}

// step leads to a struct's field, a list's element or a map's entry.
type step struct {
	index int
	key   reflect.Value
}

func bind(traversal hcl.Traversal) (*reference, *hcl.Diagnostic) {
	r, diag := bindBlock(traversal)
	if diag != nil {
		return nil, diag
	}
	for _, next := range traversal[1:] {
		name, ok := stepName(next)
		switch {
		case !ok:
			return nil, invalid(next.SourceRange(), "Invalid index", "An index is a string or a number.")
		case r.typ.Kind() == reflect.Interface:
			r.names, r.free = append(r.names, name), append(r.free, name)
		case !r.descend(name):
			known := maps.Keys(fieldsOf(r.typ))
			return nil, invalid(next.SourceRange(), "Unknown field", "%s has no field %q.%s", r, name, spec.DidYouMean(name, known))
		}
	}
	return r, nil
}

func bindBlock(traversal hcl.Traversal) (*reference, *hcl.Diagnostic) {
	root := traversal.RootName()
	for kind := range Kinds {
		if kind.String() == root {
			return &reference{names: []string{root}, kind: kind, typ: kinds[kind].typ}, nil
		}
	}
	if isNodeTarget(root) {
		return nil, invalid(traversal.SourceRange(), "A rule cannot read a node",
			"Admission sees only the job. Put %s in a require block, which nodes are matched against.", root)
	}
	var known []string
	for kind := range Kinds {
		known = append(known, kind.String())
	}
	return nil, invalid(traversal[0].SourceRange(), "Unknown variable",
		"A rule cannot read %q.%s It can read: %s.", root, spec.DidYouMean(root, slices.Values(known)), strings.Join(known, ", "))
}

// descend extends the reference by one field, index or key.
func (r *reference) descend(name string) bool {
	switch r.typ.Kind() {
	case reflect.Struct:
		field, ok := fieldsOf(r.typ)[name]
		if !ok {
			return false
		}
		r.verbatim = r.verbatim || !slices.Contains(interpolated[r.typ], field.Name)
		r.steps, r.path, r.typ = append(r.steps, step{index: field.Index[0]}), r.path.Field(field.Name), field.Type
	case reflect.Slice:
		i, err := strconv.Atoi(name)
		if err != nil || i < 0 {
			return false
		}
		r.steps, r.path, r.typ = append(r.steps, step{index: i}), r.path.Index(i), r.typ.Elem()
	case reflect.Map:
		r.steps, r.path, r.typ = append(r.steps, step{key: reflect.ValueOf(name)}), r.path.Field(name), r.typ.Elem()
	default:
		return false
	}
	if r.names = append(r.names, name); r.typ.Kind() == reflect.Pointer {
		r.typ = r.typ.Elem()
	}
	return true
}

func stepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		switch step.Key.Type() {
		case cty.String:
			return step.Key.AsString(), true
		case cty.Number:
			return step.Key.AsBigFloat().Text('f', -1), true
		}
	}
	return "", false
}

func (r *reference) String() string { return strings.Join(r.names, ".") }

// find returns the value in scope, which is invalid if the job lacks it.
func (r *reference) find(s *Scope) reflect.Value {
	v := s.blocks[r.kind]
	resolving := s.resolving && !r.verbatim && !r.asWritten
	if resolving {
		v = s.resolved(r.kind)
	}
	for _, step := range r.steps {
		switch v = reflect.Indirect(v); {
		case v.Kind() == reflect.Struct:
			v = v.Field(step.index)
		case v.Kind() == reflect.Map:
			if resolving {
				if key := undecidedKey(v, step.key.String()); key.IsValid() {
					return key
				}
			}
			v = entry(v, step.key)
		case v.Kind() == reflect.Slice && step.index < v.Len():
			v = v.Index(step.index)
		default:
			return reflect.Value{}
		}
	}
	return v
}

// entry is MapIndex, but quick to find that a config lacks an option, as it does most.
func entry(m, key reflect.Value) reflect.Value {
	if config, ok := reflect.TypeAssert[map[string]any](m); ok {
		if _, set := config[key.String()]; !set {
			return reflect.Value{}
		}
	}
	return m.MapIndex(key)
}

// undecidedKey returns a key of a map that may yet turn out to be the wanted one.
// It stands in for the entry's value, which is just as uncertain.
func undecidedKey(m reflect.Value, want string) reflect.Value {
	key := reflect.New(m.Type().Key()).Elem()
	for entry := m.MapRange(); entry.Next(); {
		if key.SetIterKey(entry); taskenv.HasGap(key.String()) {
			if certain, gaps := taskenv.Split(key.String()); strings.HasPrefix(want, certain[0]) {
				return reflect.ValueOf(taskenv.Gap(gaps[0]))
			}
		}
	}
	return reflect.Value{}
}

// writtenIn reports whether the job as written has the field.
func (r *reference) writtenIn(s *Scope) bool {
	written := *r
	written.asWritten = true
	return written.find(s).IsValid()
}

// isOption reports whether the reference leads into a driver's config.
func (r *reference) isOption() bool {
	return r.kind == Task && len(r.names) > 2 && r.names[1] == "config"
}

// text reads a reference to a string.
func (r *reference) text(s *Scope) string {
	if v := reflect.Indirect(r.find(s)); v.IsValid() {
		return v.String()
	}
	return ""
}

// blank reports whether the reference reads just as it would in an empty job.
func (r *reference) blank(s *Scope) bool {
	v := r.find(s)
	switch {
	case !v.IsValid():
		return true
	case r.strict:
		return false
	case r.nullable || r.typ.Kind() == reflect.Struct:
		return isUnset(v)
	}
	return isUnset(reflect.Indirect(v))
}

// isUnset is what a comparison with null asks.
func isUnset(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

// value reads the reference for HCL. What the job lacks is the zero value or,
// inside try and can, is not found.
func (r *reference) value(s *Scope) (_ cty.Value, found bool) {
	v := r.find(s)
	var value cty.Value
	switch {
	case s.probing && r.typ.Kind() == reflect.Interface:
		return cty.DynamicVal, true
	case !v.IsValid() && r.strict:
		return cty.NilVal, false
	case r.nullable && isUnset(v):
		return null, true
	case !v.IsValid() && r.isOption():
		return r.absent(), true
	case !v.IsValid():
		return toValue(reflect.Zero(reflect.PointerTo(r.typ))), true
	case r.isOption():
		value = s.coerce(s.Task.Driver, r.names[2], v.Interface())
	case r.kind == Task && len(r.names) == 2 && r.names[1] == "config":
		value = s.coerce.config(s.Task.Driver, v.Interface().(map[string]any))
	default:
		value = s.coerce.value(v)
	}
	for _, name := range r.free {
		if value, found = member(value, name); !found {
			return r.absent(), !r.strict
		}
	}
	return value, true
}

// absent is how a free-form value reads that the job lacks.
func (r *reference) absent() cty.Value {
	if r.nullable || r.empty.IsNull() {
		return null
	}
	return r.empty
}

// member steps into a free-form value. A name reaches through a list of one
// object, which is how a block is stored, and a lone block is its own first.
func member(value cty.Value, name string) (cty.Value, bool) {
	if !value.IsKnown() && value.Type() == cty.DynamicPseudoType {
		return value, true
	}
	if t := value.Type(); name == "0" && t.IsObjectType() && !t.HasAttribute(name) {
		return value, true
	}
	if _, err := strconv.Atoi(name); err != nil && value.Type().IsTupleType() && value.LengthInt() == 1 {
		value = value.Index(cty.Zero)
	}
	value, diags := hcl.Index(value, cty.StringVal(name), nil)
	return value, !diags.HasErrors()
}

// isNodeTarget reports whether root starts a target such as attr.kernel.name.
func isNodeTarget(root string) bool { return root == "attr" || root == "meta" || root == "node" }

func invalid(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}
}
