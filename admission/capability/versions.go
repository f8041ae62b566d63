package capability

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/tacit/tacit/admission/feasible"
	"github.com/tacit/tacit/admission/spec"
)

// stateRange returns the operator and right side of one Nomad constraint that
// admits a range of versions. Nomad has no "||", so where a range has
// alternatives, the releases between them are excluded one by one.
func stateRange(text string) (operator, value string, err error) {
	alternatives := strings.Split(text, "||")
	for _, alternative := range alternatives {
		if err := feasible.Validate(spec.Constraint{LTarget: "${attr.version}", Operand: "semver", RTarget: strings.TrimSpace(alternative)}); err != nil {
			return "", "", err
		}
	}
	if len(alternatives) == 1 {
		return "semver", strings.TrimSpace(text), nil
	}
	spans, err := parseSpans(alternatives)
	if err != nil {
		return "", "", err
	}
	terms := []string{">= " + spans[0].from.String()}
	for i, next := range spans[1:] {
		gap := span{from: *spans[i].below, below: &next.from}
		if !gap.short() {
			return "regexp", pattern(spans), nil
		}
		for r := gap.from; r != next.from; r[patch]++ {
			terms = append(terms, "!= "+r.String())
		}
	}
	if last := spans[len(spans)-1].below; last != nil {
		terms = append(terms, "< "+last.String())
	}
	return "semver", strings.Join(terms, ", "), nil
}

// release is a major, a minor and a patch number.
type release [3]int

const patch = 2

func (r release) String() string { return fmt.Sprintf("%d.%d.%d", r[0], r[1], r[2]) }

// span is the releases from one up to another, or without end.
type span struct {
	from  release
	below *release
}

// short reports whether the span is a few patches of one minor version.
func (s span) short() bool {
	return s.from[0] == s.below[0] && s.from[1] == s.below[1] && s.below[patch]-s.from[patch] <= 30
}

var spanPattern = regexp.MustCompile(`^\s*>=\s*(\d{1,3}(?:\.\d{1,3}){0,2})\s*(?:,\s*<\s*(\d{1,3}(?:\.\d{1,3}){0,2})\s*)?$`)

// parseSpans reads alternatives, which must rise and not overlap.
func parseSpans(alternatives []string) (spans []span, err error) {
	previous := version.Must(version.NewVersion("0"))
	for i, alternative := range alternatives {
		bounds := spanPattern.FindStringSubmatch(alternative)
		if bounds == nil || bounds[2] == "" && i < len(alternatives)-1 {
			return nil, fmt.Errorf(`around "||", write each range as ">= A, < B" with plain release numbers, and not as %q`, strings.TrimSpace(alternative))
		}
		var ends []release
		for _, bound := range bounds[1:] {
			if bound == "" {
				break
			}
			v := version.Must(version.NewVersion(bound)) // the pattern admits nothing else
			if v.LessThan(previous) || len(ends) > 0 && v.Equal(previous) {
				return nil, fmt.Errorf(`the ranges around "||" must rise, but %s follows %s`, v, previous)
			}
			previous, ends = v, append(ends, release(v.Segments()))
		}
		s := span{from: ends[0]}
		if len(ends) > 1 {
			s.below = &ends[1]
		}
		spans = append(spans, s)
	}
	return spans, nil
}

// pattern states spans whose gaps are too wide to list. A prerelease counts as
// its release here.
func pattern(spans []span) string {
	var terms []string
	for _, s := range spans {
		var below []int
		if s.below != nil {
			below = s.below[:]
		}
		terms = append(terms, between(s.from[:], below)...)
	}
	return `^v?(?:` + strings.Join(terms, "|") + `)(?:[-+].*)?$`
}

// between returns patterns for the dotted numbers from one up to another, which
// may be nil.
func between(from, below []int) (terms []string) {
	lead := func(number string, rests ...string) {
		for _, rest := range rests {
			terms = append(terms, number+`\.`+rest)
		}
	}
	first, end := from[0], -1
	if below != nil {
		end = below[0]
	}
	switch {
	case len(from) == 1:
		return numbers(first, end)
	case first == end:
		lead(fmt.Sprint(first), between(from[1:], below[1:])...)
		return terms
	}
	lead(fmt.Sprint(first), between(from[1:], nil)...)
	for _, middle := range numbers(first+1, end) {
		lead(middle, strings.Repeat(`\d+\.`, len(from)-2)+`\d+`)
	}
	if below != nil {
		lead(fmt.Sprint(end), between(make([]int, len(from)-1), below[1:])...)
	}
	return terms
}

// numbers returns at most one pattern, for the whole numbers from first up to
// end. A negative end is no end.
func numbers(first, end int) []string {
	var choices []string
	if end < 0 {
		digits := len(fmt.Sprint(first))
		choices = append(choices, fmt.Sprintf(`\d{%d,}`, digits+1))
		for end = 1; digits > 0; digits-- {
			end *= 10
		}
	}
	for n := first; n < end; n++ {
		choices = append(choices, fmt.Sprint(n))
	}
	if choices == nil {
		return nil
	}
	return []string{"(?:" + strings.Join(choices, "|") + ")"}
}
