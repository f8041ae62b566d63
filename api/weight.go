package api

import (
	"bytes"
	"reflect"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

// A weight is the memory that handling something is expected to take, in bytes.
// The rates are measured ones, rounded up; BenchmarkFloods checks their sum.
const (
	perTextByte   = 8    // copies of it: decoded, with defaults, quoted, encoded
	perBlockByte  = 12   // of a struct: the same, and the defaults that it gains
	perObject     = 3000 // of JSON, before it is known which struct it fills
	perValue      = 100  // of JSON, or of a map
	perConstraint = 1500 // and group: as a need, in the report and in the reply
	perStep       = 80   // of the evaluation of a jobspec
)

// jsonWeight weighs a JSON text before it is decoded. It need not be valid.
func jsonWeight(text []byte) int64 {
	weight := perTextByte * int64(len(text))
	if len(text) <= smallBody { // to count within strings too is far quicker, and overstates little
		return weight + perObject*int64(bytes.Count(text, []byte{'{'})) + perValue*int64(bytes.Count(text, []byte{','}))
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{':
			weight += perObject
		case ',':
			weight += perValue
		}
	}
	return weight
}

// valueWeight weighs what has been decoded.
func valueWeight(v reflect.Value) (weight int64) {
	switch v.Kind() {
	case reflect.String:
		return perTextByte * quotedLength(v.String())
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return perBlockByte*int64(v.Elem().Type().Size()) + valueWeight(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields describes each field too, which is slower
			weight += valueWeight(v.Field(i))
		}
	case reflect.Slice:
		element := v.Type().Elem()
		weight = perBlockByte * int64(element.Size()) * int64(v.Len())
		for i := 0; i < v.Len() && element.Kind() != reflect.Uint8; i++ {
			weight += valueWeight(v.Index(i))
		}
	case reflect.Map:
		if plain, ok := reflect.TypeAssert[map[string]string](v); ok { // most maps, and far quicker
			for key, value := range plain {
				weight += perValue + perTextByte*(quotedLength(key)+quotedLength(value))
			}
			break
		}
		for entry := v.MapRange(); entry.Next(); { // Seq2 would put weight on the heap, for every kind
			weight += perValue + valueWeight(entry.Key()) + valueWeight(entry.Value())
		}
	}
	return weight
}

// quotedLength is about the length of a text in JSON, where an escape takes six.
func quotedLength(text string) int64 {
	length := int64(len(text))
	for i := range len(text) {
		if c := text[i]; c == '<' || c == '>' || c == '&' || c < ' ' && c != '\n' && c != '\t' && c != '\r' {
			length += 5
		}
	}
	return length
}

// repeatedWeight weighs what admission repeats: the job's own settings for each
// group, and a name for each constraint. These are products, so they can be far
// larger than the job.
func repeatedWeight(job *spec.Job) (weight int64) {
	text := len(spec.Value(job.NodePool)) + len(spec.Value(job.Namespace))
	for _, datacenter := range job.Datacenters {
		text += len(datacenter) + len(" or ")
	}
	for _, c := range job.Constraints {
		if c != nil {
			text += len(c.LTarget) + len(c.Operand) + len(c.RTarget) + len(job.Label(c))
		}
	}
	inherited := perTextByte*int64(text) + perConstraint*int64(len(job.Constraints)) + runnerWeight(job.Meta)
	for _, g := range job.TaskGroups {
		if g == nil {
			continue
		}
		weight += inherited + runnerWeight(g.Meta) + nameWeight(spec.Value(g.Name))
		for _, t := range g.Tasks {
			if t != nil {
				weight += nameWeight(t.Name)
			}
		}
	}
	return weight
}

// runnerWeight counts a constraint for each comma, which may be written as an escape.
func runnerWeight(meta map[string]string) int64 {
	block := meta[spec.MetaRunner]
	return perTextByte*int64(len(block)) + perConstraint*int64(strings.Count(block, ",")+strings.Count(block, `\u`))
}

// nameWeight is for a name longer than perConstraint allows for, which may be
// quoted in the reasons of a hundred constraints.
func nameWeight(name string) int64 { return 100 * perTextByte * int64(max(len(name)-100, 0)) }
