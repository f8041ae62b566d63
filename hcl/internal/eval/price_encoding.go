package eval

import (
	"strings"
	"unicode"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tacit/tacit/hcl/internal/budget"
	"github.com/tacit/tacit/hcl/internal/syntax"
)

// csvdecode repeats the header's names in every row.
func (site) csvdecode(args []cty.Value) budget.Cost {
	header, _, _ := strings.Cut(strings.TrimLeft(text(args[0]), "\r\n"), "\n")
	if strings.Count(header, `"`)%2 == 1 { // a quoted name goes on over the line break
		header = text(args[0])
	}
	rows := occurrences(args[0], "\n") + 1
	return budget.Cost{Steps: (rows*2 + occurrences(args[0], ",")) * budget.Token, Bytes: rows * float64(len(header))}
}

// jsondecode reads each value again at every level above it.
func (s site) jsondecode(args []cty.Value) budget.Cost {
	shape := syntax.SurveyJSON(text(args[0]))
	s.Meter.Nest(shape.Depth, s.where)
	rereading := length(args[0]) * float64(shape.Depth+2) / 8
	return budget.Cost{Steps: float64(shape.Values*4*budget.Token) + shape.Numbers + rereading}
}

func (s site) jsonencode(args []cty.Value) budget.Cost {
	size := s.measure(args...)
	return budget.Cost{Steps: size.Steps*float64(size.Depth) + size.Bytes/8}
}

func (s site) yamlencode(args []cty.Value) budget.Cost {
	size := s.measure(args...)
	return budget.Cost{Steps: size.Steps*float64(size.Depth+4) + size.Bytes*float64(size.Depth+8)/32}
}

// yamldecode bounds the values in a document by its punctuation. The scanner
// revisits every open level at each token, and a merge copies a whole mapping.
func (s site) yamldecode(args []cty.Value) budget.Cost {
	src := text(args[0])
	values, aliases := 1.0, float64(strings.Count(src, "*"))
	for _, mark := range []string{"[", "{", ",", ":", "-", "?", "\n"} {
		values += float64(strings.Count(src, mark))
	}
	cost := budget.Cost{Steps: values*(2*budget.Token+yamlDepth(src)/16) + float64(len(src))/2}
	if strings.Contains(src, "<<") || strings.Contains(src, "!") {
		cost.Steps += aliases * values / 2
	}
	if s.Meter.Affords(cost) { // a key that spells a number is printed at once
		for word := range strings.FieldsFuncSeq(src, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",:?[]{}\ufeff", r) }) {
			if leadingDigits(word) > 0 && !s.affordNumbers(cty.StringVal(strings.ReplaceAll(word, "_", "")), s.where) {
				break
			}
		}
	}
	return cost
}

// yamlDepth bounds how deeply a document nests. A closing bracket is trusted
// only if nothing since its opening one could have made it mere text.
func yamlDepth(src string) float64 {
	var open, trusted, indicators, deepest int
	for _, c := range []byte(src) {
		switch c {
		case '[', '{':
			open++
			trusted++
		case ']', '}':
			if trusted > 0 {
				open--
				trusted--
			}
		case '"', '\'', '#', '!':
			trusted = 0
		case '-', '?', ':':
			indicators++
		case ' ':
		default:
			indicators = 0
		}
		deepest = max(deepest, open+indicators)
	}
	return float64(deepest)
}

// decodeYAML is go-cty-yaml's function without its first pass for the result's
// type, which would visit every alias before the result could be measured.
func decodeYAML() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "src", Type: cty.String}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return yaml.Standard.Unmarshal([]byte(args[0].AsString()), cty.DynamicPseudoType)
		},
	})
}
