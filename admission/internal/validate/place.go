package validate

import (
	"strconv"

	"github.com/tacit/tacit/admission/spec"
)

// place is a spec.Path that is not spelled out until a finding needs it. Places
// stay on the stack, so a sound job is checked without building any.
type place struct {
	parent *place
	name   string
	nth    int // counts from 1; 0 is the field itself
}

func (p place) field(name string) place       { return place{parent: &p, name: name} }
func (p place) item(list string, i int) place { return place{parent: &p, name: list, nth: i + 1} }

func (p place) path() spec.Path { return spec.Path(p.appendTo(nil)) }

func (p *place) appendTo(path []byte) []byte {
	if p.parent == nil {
		return path
	}
	if path = p.parent.appendTo(path); len(path) > 0 {
		path = append(path, '.')
	}
	path = append(path, p.name...)
	if p.nth > 0 {
		path = append(strconv.AppendInt(append(path, '['), int64(p.nth-1), 10), ']')
	}
	return path
}

// within reports whether p lies in the named field.
func (p *place) within(name string) bool {
	return p != nil && (p.name == name || p.parent.within(name))
}
