package eval

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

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
	rereading := length(args[0]) * float64(shape.Depth+2) / 16
	return budget.Cost{Steps: float64(shape.Values*4*budget.Token) + shape.Numbers + rereading}
}

func (s site) jsonencode(args []cty.Value) budget.Cost {
	size := s.measure(args...)
	return budget.Cost{Steps: size.Steps*float64(size.Depth)/2 + size.Bytes/8}
}

func (s site) yamlencode(args []cty.Value) budget.Cost {
	size := s.measure(args...)
	return budget.Cost{Steps: size.Steps*float64(size.Depth+4) + size.Bytes*float64(size.Depth+8)/32}
}

// yamldecode bounds the values in a document by its punctuation, and their depth
// by open brackets and by the indicators that start a line.
func (s site) yamldecode(args []cty.Value) budget.Cost {
	src := text(args[0])
	var values, aliases, open, depth, run int
	var numerals float64
	for line := range strings.Lines(src) {
		lead := len(line) - len(strings.TrimLeft(line, " -?:"))
		for _, c := range []byte(line) {
			switch c {
			case '[', '{':
				open++
				values++
			case ']', '}':
				open = max(0, open-1)
			case ',', ':', '-', '?', '\n':
				values++
			case '*':
				aliases++
			}
			if run++; c < '0' || c > '9' && c != '_' {
				numerals, run = numerals+budget.Numeral(run), 0
			}
			depth = max(depth, open+lead/2)
		}
	}
	s.Meter.Nest(depth, s.where)
	return budget.Cost{Steps: float64(values*(4*budget.Token+depth/4)+len(src)) + numerals + budget.Numeral(run)}
}
