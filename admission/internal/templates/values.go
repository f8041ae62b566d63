package templates

import (
	"strings"
	"text/template/parse"
)

// kind is what is known of a value without running the template: the types that it
// may have, a bit each.
type kind uint32

const unknown kind = 0

const (
	text    kind = 1 << iota
	integer      // Go's int
	long         // a whole number of 64 bits, which a template does not convert to an int
	float
	boolean
	list    // of strings
	anyList // of values of any type, as sprig makes it
	dict    // a map of values of any type
	stringMap
	object  // never empty: the template waits until there is one
	objects // a list of them, which may be empty
	nothing // a client gives a template no data, so this is dot and all its fields

	// These are told apart by their fields: see records.go.
	scratch
	nomadVariable
	item // of a variable
	tuples
	tuple
	nomadServices
	nomadService
	consulServices
	consulService
)

const (
	whole    = integer | long
	numeric  = whole | float
	scalar   = text | boolean | numeric
	services = nomadServices | consulServices
	sequence = list | anyList | objects | tuples | services
)

// results are the words for kinds in the tables of functions.
var results = map[string]kind{
	"string": text, "int": integer, "long": long, "float": float, "number": long | float, "bool": boolean,
	"list": list, "any-list": anyList, "dict": dict, "string-map": stringMap, "object": object, "objects": objects, "scratch": scratch,
	"variable": nomadVariable, "nomad-services": nomadServices, "consul-services": consulServices,
}

// is reports whether the kind is known to be among some.
func (k kind) is(some kind) bool { return k != unknown && k&^some == 0 }

func (k kind) String() string {
	if k != float && k.is(numeric) {
		return "a number"
	}
	return map[kind]string{
		text: "a string", float: "a floating-point number", boolean: "true or false",
		list: "a list", anyList: "a list of any values", dict: "a map", stringMap: "a map of strings", object: "an object", objects: "a list of objects", scratch: "the scratch pad",
		nothing: "a field of the template's data, of which a client gives none",

		nomadVariable: "a Nomad variable", item: "an item of a Nomad variable", tuples: "a list of tuples", tuple: "a tuple",
		nomadServices: "a list of services", consulServices: "a list of services", nomadService: "a service", consulService: "a service",
	}[k]
}

// numberKind leaves open a literal such as 2.0, which is whole where a parameter needs that.
func numberKind(n *parse.NumberNode) kind {
	switch {
	case strings.Trim(n.Text, "-0123456789") == "":
		return integer
	case n.IsFloat && !n.IsInt && !n.IsUint:
		return float
	}
	return integer | float
}

// value is an operand or a result.
type value struct {
	kind
	literal bool
	text    string    // of a literal, without quotes
	env     string    // the variable that it was read from, if any
	from    *Function // that gave it, if any
}

// truth says whether "if" would take the value, where that is known.
func (v value) truth() (truth, known bool) {
	switch {
	case v.kind == object, v.kind == nomadVariable, v.kind == nothing:
		return v.kind != nothing, true
	case v.literal && v.kind == text:
		return v.text != "", true
	case v.literal && v.kind == boolean:
		return v.text == "true", true
	}
	return false, false
}
