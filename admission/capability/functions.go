package capability

import (
	"strings"
	"sync"

	"github.com/tacit/tacit/admission/capability/internal/query"
	"github.com/tacit/tacit/admission/internal/templates"
)

// functionLibraries are topics whose rules come from package templates, so that a
// function is listed in one place.
var functionLibraries = []struct {
	topic string
	load  func() *templates.Library
}{{"template", templates.Standard}, {"sprig", templates.Sprig}}

// functionRules returns the rules that keep a template to the clients that have
// its functions.
func functionRules(library func() *templates.Library) func() *ruleSet {
	return sync.OnceValue(func() *ruleSet {
		var rules []*rule
		for _, r := range library().Rules {
			operator, value, err := stateRange(r.Clients)
			if err != nil {
				panic("built-in catalogue: " + err.Error())
			}
			needs := []need{{attribute: query.Literal("${attr.nomad.version}"), operator: operator, value: query.Literal(value)}}
			rules = append(rules, &rule{name: r.Name, label: r.Name, builtin: true, clauses: []clause{{functions: r.Functions, effect: effect{needs: needs}}}})
		}
		return newRuleSet(rules)
	})
}

// called returns the first of the clause's functions that the template uses, or "".
func (c clause) called(s *query.Scope) string {
	for _, word := range s.TemplateWords() {
		if c.functions[word] {
			return strings.ReplaceAll(word, "-", " ")
		}
	}
	return ""
}
