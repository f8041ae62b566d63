package templates

import (
	"maps"
	"text/template/parse"

	"github.com/tacit/tacit/admission/spec"
)

// recordFields are the fields and methods of each kind, where they are known.
// Any other field of a Nomad variable is an item.
var recordFields = map[kind]map[string]kind{
	nomadVariable: {"Keys": list, "Values": unknown, "Tuples": tuples, "Metadata": unknown, "Parent": unknown, "ItemsMap": unknown},
	item:          {"Key": text, "Value": text, "String": text, "Metadata": unknown, "Parent": unknown, "MarshalJSON": unknown},
	tuple:         {"K": text, "V": text},
	nomadService: {
		"ID": text, "Name": text, "Node": text, "Address": text, "Port": integer, "Datacenter": text, "Tags": unknown, "JobID": text, "AllocID": text,
	},
	consulService: {
		"ID": text, "Name": text, "Address": text, "Port": integer, "Ports": unknown, "Tags": unknown, "Status": text, "Checks": unknown, "Weights": unknown,
		"Node": text, "NodeID": text, "NodeAddress": text, "NodeMeta": unknown, "NodeTaggedAddresses": unknown,
		"ServiceMeta": unknown, "ServiceTaggedAddresses": unknown,
	},
}

// element is the kind of what range or index takes from a value.
func (k kind) element() kind {
	switch k {
	case list, stringMap:
		return text
	case objects:
		return object
	case nomadVariable:
		return item
	case tuples:
		return tuple
	case nomadServices:
		return nomadService
	case consulServices:
		return consulService
	}
	return unknown
}

// member reads one field of a value.
func (in *inspection) member(at parse.Node, of value, name string, r reach) value {
	fields := recordFields[of.kind]
	field, found := fields[name]
	switch {
	case of.kind == nothing && in.ErrorOnMissingKey:
		in.fails(r, at, "."+name, "reads .%.80s, but a client gives a template no data, and the block sets error_on_missing_key.%s", name, in.foreignHint())
	case of.kind == nothing:
		return of
	case of.is(scalar):
		in.fails(r, at, "."+name, "reads .%.80s of %s, which has no fields.", name, of)
	case of.is(sequence):
		in.fails(r, at, "."+name, "reads .%.80s of %s. Go through the list with range.", name, of)
	case in.tooEarly(at, of, r):
	case of.kind == nomadVariable && !found:
		return value{kind: item}
	case fields != nil && !found:
		in.fails(r, at, "."+name, "reads .%.80s of %s, which has no such field.%s", name, of, spec.DidYouMean(name, maps.Keys(fields)))
	default:
		return value{kind: field}
	}
	return value{}
}

// scratchMethods has the number of arguments of each.
var scratchMethods = map[string]int{"Get": 1, "Key": 1, "MapSet": 3, "MapSetX": 3, "MapValues": 1, "Set": 2, "SetX": 2}

func (in *inspection) checkScratch(call *parse.ChainNode, given int, r reach) {
	name := call.Field[0]
	if wanted, found := scratchMethods[name]; !found {
		in.fails(r, call, "."+name, "calls scratch.%.80s, which the scratch pad does not have.%s", name, spec.DidYouMean(name, maps.Keys(scratchMethods)))
	} else if given != wanted {
		in.fails(r, call, "."+name, "calls scratch.%s, which takes %s, with %d.", name, arguments(wanted), given)
	}
}

// tooEarly reports a look inside fetched data that no condition guards. A client
// runs a template once before it has fetched anything.
func (in *inspection) tooEarly(at parse.Node, of value, r reach) bool {
	switch {
	case in.conditions > 0 || r != surely || !of.is(nomadVariable|services):
		return false
	case of.kind == nomadVariable:
		in.fails(r, at, "", `reads from a Nomad variable, which is nil until the client has fetched it. Read it inside "with nomadVar".`)
	default:
		in.fails(r, at, "", `takes one of a list of services, which is empty until the client has fetched it. Put the list in a "with", and use index inside.`)
	}
	return true
}
