package query

import (
	"reflect"
	"regexp"

	nomad "github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"

	"github.com/tacit/tacit/admission/internal/templates"
)

// Template returns the block of a scope of that kind.
func (s *Scope) Template() *nomad.Template {
	return reflect.Indirect(s.blocks[Template]).Addr().Interface().(*nomad.Template)
}

var templateType = cty.Object(map[string]cty.Type{"data": cty.String, "left_delimiter": cty.String, "right_delimiter": cty.String})

// calls reports whether a template calls a function whose whole name matches a
// pattern. A word in its plain text, its strings or its comments is no call.
func calls(args []cty.Value) (cty.Value, error) {
	pattern, err := regexp.Compile("^(?:" + args[1].AsString() + ")$")
	if err != nil {
		return cty.False, err
	}
	field := func(name string) string { return args[0].GetAttr(name).AsString() }
	text := templates.Text{Data: field("data"), Left: field("left_delimiter"), Right: field("right_delimiter")}
	return cty.BoolVal(text.MayCall(pattern.MatchString)), nil
}

// scannedTemplate spares each of the many rules on functions its own scan.
type scannedTemplate struct {
	template *nomad.Template
	words    []string
}

// TemplateWords returns the words in the actions of the template in scope, each once.
func (s *Scope) TemplateWords() []string {
	if template := s.Template(); s.scanned.template != template {
		seen, words := make(map[string]bool), s.scanned.words[:0]
		for word := range templates.Of(template).Words() {
			if !seen[word] {
				seen[word], words = true, append(words, word)
			}
		}
		s.scanned = scannedTemplate{template, words}
	}
	return s.scanned.words
}
