package eval

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/hcl/internal/budget"
)

// regexReplace prices a replacement by rehearsing its searches. One search is
// linear, but each may read to the end of the text before it settles for a short
// match, and no look at the pattern tells which will.
func (s site) regexReplace(args []cty.Value) budget.Cost {
	const stepsPerState, stepsPerClass, statesPerStep = 8, 1000, 8
	input, pattern, replacement := text(args[0]), text(args[1]), text(args[2])
	if !s.Meter.Steps(len(pattern)*stepsPerState+largeClasses(pattern)*stepsPerClass, s.where) {
		return budget.Cost{}
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || !s.Meter.Spend(budget.Cost{Steps: states(tree) * (stepsPerState + float64(tree.MaxCap()))}, s.where) {
		return budget.Cost{}
	}
	// The first character is context, so that anchors see what precedes a search.
	search, err := regexp.Compile(`\A(?s:..*?)(?:` + tree.String() + `)`)
	if err != nil {
		return budget.Cost{Steps: states(tree) * float64(len(input)) * float64(len(input))}
	}
	reader := &paidReader{site: s, perRune: budget.Cost{Steps: states(tree) * (1 + float64(tree.MaxCap())/16) / statesPerStep}}
	perMatch := budget.Cost{Steps: budget.Call + float64(len(replacement))/16, Bytes: float64(len(replacement))}
	for rest := "\n" + input; rest != "" && s.Meter.Spend(perMatch, s.where); {
		reader.Reset(rest)
		match := search.FindReaderIndex(reader)
		if match == nil {
			break
		}
		_, first := utf8.DecodeRuneInString(rest)
		_, last := utf8.DecodeLastRuneInString(rest[:match[1]])
		rest = rest[max(first, match[1]-last):]
	}
	return budget.Cost{Bytes: float64(strings.Count(replacement, "$")) * float64(len(input))}
}

// largeClasses counts the character classes that are slow to parse: Unicode
// tables, and wide ranges under case folding.
func largeClasses(pattern string) int {
	const foldedRange = 100
	n := strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)
	if strings.Contains(pattern, "(?") {
		for _, after := range strings.Split(pattern, "-")[1:] {
			if strings.HasPrefix(after, `\x{`) || after != "" && after[0] >= utf8.RuneSelf {
				n += foldedRange
			}
		}
	}
	return n
}

// states bounds the size of a compiled pattern.
func states(re *syntax.Regexp) float64 {
	n := 1.0
	if re.Op == syntax.OpLiteral {
		n = float64(len(re.Rune))
	}
	for _, sub := range re.Sub {
		n += states(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= float64(max(re.Min, re.Max, 1))
	}
	return n
}

// A paidReader ends when the budget does.
type paidReader struct {
	strings.Reader
	site    site
	perRune budget.Cost
}

func (r *paidReader) ReadRune() (rune, int, error) {
	if !r.site.Meter.Spend(r.perRune, r.site.where) {
		return 0, 0, io.EOF
	}
	return r.Reader.ReadRune()
}
