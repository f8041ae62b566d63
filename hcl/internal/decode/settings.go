package decode

import (
	"maps"
	"reflect"
	"slices"
)

// Setting is an argument or a nested block that a block takes.
type Setting struct {
	Name     string
	Type     string // of an argument, in words; empty for a block
	Labelled bool   // the block has a name
}

func (s Setting) isBlock() bool { return s.Type == "" }

// languageSettings are those of the blocks of the language itself, by the type of
// the block that takes them.
var languageSettings = map[string][]Setting{
	"":           {{Name: "job", Labelled: true}, {Name: "locals"}, {Name: "variable", Labelled: true}, {Name: "variables"}},
	"variable":   {{Name: "default", Type: "a value"}, {Name: "description", Type: "a string"}, {Name: "type", Type: "a type"}, {Name: "validation"}},
	"validation": {{Name: "condition", Type: "true or false"}, {Name: "error_message", Type: "a string"}},
	"dynamic":    {{Name: "content"}, {Name: "for_each", Type: "a list or a map"}, {Name: "iterator", Type: "a name"}, {Name: "labels", Type: "a list"}},
}

// Settings returns, by name, what the innermost of some nested blocks takes.
func Settings(blocks []string) (settings []Setting) {
	if len(blocks) == 0 {
		return slices.Clone(languageSettings[""])
	}
	if last := blocks[len(blocks)-1]; blocks[0] != "job" || last == "dynamic" {
		return slices.Clone(languageSettings[last])
	}
	p := jobPlan()
	for _, name := range blocks[1:] {
		f := p.byName[name]
		if f == nil || f.plan == nil {
			return nil
		}
		p = f.plan()
	}
	for _, name := range slices.Sorted(maps.Keys(p.byName)) {
		f := p.byName[name]
		s := Setting{Name: name, Labelled: f.labelled()}
		if f.kind == attribute {
			s.Type = inWords(f.typ)
		}
		settings = append(settings, s)
	}
	return settings
}

func inWords(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return inWords(t.Elem())
	case t == duration:
		return "a duration"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map:
		return "a map"
	}
	return "a number"
}
