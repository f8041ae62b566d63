package syntax

import (
	"bytes"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// JSONShape is what reading a JSON text involves.
type JSONShape struct {
	Values  int // keys included
	Objects int // and nulls in arrays, which can stand for them
	Depth   int
	Deepest int     // the offset at which Depth is reached
	Numbers float64 // the steps that long numbers take
}

// SurveyJSON returns the shape of src, which need not be valid.
func SurveyJSON[Text string | []byte](src Text) JSONShape {
	shape, depth, afterColon := JSONShape{Values: 1}, 0, false
	for i := 0; i < len(src); i++ {
		switch c := src[i]; c {
		case ' ', '\n':
		case '"':
			for i++; i < len(src) && src[i] != '"' && src[i] >= ' '; i++ {
				if src[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			shape.Values++
			afterColon = false
			if c == '{' {
				shape.Objects++
			}
			if depth++; depth > shape.Depth {
				shape.Depth, shape.Deepest = depth, i
			}
		case '}', ']':
			depth = max(0, depth-1)
		case ',', ':':
			shape.Values++
			afterColon = c == ':'
		case 'n':
			if !afterColon {
				shape.Objects++
			}
		default:
			start := i
			for isDigit(c) && i+1 < len(src) && isDigit(src[i+1]) {
				i++
			}
			shape.Numbers += budget.Numeral(i - start)
		}
	}
	return shape
}

// AffordJSON pays for reading src at so many steps a value, and reports whether
// that may go ahead.
func AffordJSON(src []byte, name string, perValue int, meter *budget.Meter) bool {
	shape := SurveyJSON(src)
	if shape.Depth > meter.MaxDepth() {
		return meter.Nest(shape.Depth, Span(src, name, shape.Deepest, shape.Deepest+1))
	}
	steps := float64(shape.Values*perValue+shape.Objects*budget.Block) + shape.Numbers
	return meter.Spend(budget.Cost{Steps: steps}, Span(src, name, 0, 0))
}

// PlainlyAffordable reports, far quicker than a survey could, that AffordJSON would
// let src go ahead. It assumes the worst of every byte, so false says nothing.
func PlainlyAffordable(src []byte, perValue int, meter *budget.Meter) bool {
	deepest := bytes.Count(src, []byte{'{'}) + bytes.Count(src, []byte{'['})
	steps := float64((len(src)+1)*(perValue+budget.Block)) + budget.Numeral(len(src))
	return deepest <= meter.MaxDepth() && meter.Affords(budget.Cost{Steps: steps})
}
