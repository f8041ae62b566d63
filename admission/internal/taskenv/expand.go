package taskenv

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// mark stands on both sides of a gap. No job's text has it, as it is not UTF-8.
const mark = "\xff"

// Gap returns what stands in a text for a reference that the job does not decide.
func Gap(reference string) string { return mark + reference + mark }

// HasGap reports whether some of a text is undecided.
func HasGap(text string) bool { return strings.Contains(text, mark) }

// Split returns the certain parts of a text, and the references between them.
func Split(text string) (certain, gaps []string) {
	for i, piece := range strings.Split(text, mark) {
		if i%2 == 0 {
			certain = append(certain, piece)
		} else {
			gaps = append(gaps, piece)
		}
	}
	return certain, gaps
}

// Plain fills in a text of env, a service or an artifact, where a client only
// replaces names. What the job does not decide becomes a [Gap].
func (e *Env) Plain(text string) string { return e.replace(text, anySource) }

func (e *Env) replace(text string, before source) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return patterns().plain.ReplaceAllStringFunc(text, func(reference string) string {
		if name, isPlain := strings.CutPrefix(reference, "${"); isPlain { // clients and agents differ on $${
			if value, decided := e.lookup(strings.TrimSuffix(name, "}"), before); decided {
				return value
			}
		}
		return Gap(reference)
	})
}

// Template fills in a text of a driver's config, which a client evaluates as HCL.
// What the job does not decide becomes a [Gap], and so does any expression but the
// simplest: evaluating those could cost without bound.
func (e *Env) Template(text string) string {
	if !strings.Contains(text, "${") && !strings.Contains(text, "%{") {
		return text
	}
	if name, ok := within(text, "${", "}"); ok && isName(name) { // as most are
		return e.sequence(text)
	}
	return patterns().template.ReplaceAllStringFunc(text, e.sequence)
}

// sequence fills in one escape, interpolation or directive.
func (e *Env) sequence(text string) string {
	if strings.HasPrefix(text, "$${") || strings.HasPrefix(text, "%%{") {
		return text[1:]
	}
	if body, ok := within(text, "${", "}"); ok && len(body) <= longestExpression {
		if value, decided := e.evaluate(body); decided {
			return value
		}
	}
	return Gap(text)
}

const longestExpression = 256

func (e *Env) evaluate(expression string) (string, bool) {
	expression = strings.TrimSpace(expression)
	if isName(expression) && !slices.Contains([]string{"true", "false", "null"}, expression) {
		return e.lookup(expression, anySource)
	}
	if patterns().literal.MatchString(expression) {
		return strings.Trim(expression, `"`), true
	}
	if name, ok := within(expression, `env["`, `"]`); ok {
		return e.lookup(name, anySource)
	}
	for call, change := range map[string]func(string) string{"upper(": strings.ToUpper, "lower(": strings.ToLower} {
		if argument, ok := within(expression, call, ")"); ok {
			value, decided := e.evaluate(argument)
			return change(value), decided && !HasGap(value)
		}
	}
	return "", false
}

func isName(text string) bool {
	return text != "" && Clean(text) == text && !strings.ContainsAny(text[:1], ".0123456789")
}

func within(text, open, end string) (string, bool) {
	text, opened := strings.CutPrefix(text, open)
	text, ended := strings.CutSuffix(text, end)
	return text, opened && ended
}

var patterns = sync.OnceValue(func() (p struct{ plain, template, literal *regexp.Regexp }) {
	p.plain = regexp.MustCompile(`\$?\$\{[^${}]+\}`)
	// An escape, a sequence without braces inside, or else all that is left. HCL
	// sees no sequence after a carriage return that no line feed follows.
	p.template = regexp.MustCompile(`\$\$\{|%%\{|\$\{(?:[^{}"#/<]|"[^{}"\\]*")*\}|(?s:(?:\r(?:[^\n].*)?)?[$%]\{.*)`)
	p.literal = regexp.MustCompile(`^(?:true|false|0|-?[1-9]\d{0,14}|"[^"\\]*")$`)
	return p
})
